"""Text that is already tokenised: words, sentences and punctuation."""

import re
from collections.abc import Collection, Iterable

# ASCII white space only: tokens such as "2 1/2" hold a no-break space.
_TOKEN = re.compile(r"\S+", re.ASCII)
_SENTENCE = re.compile(r"<s>(.*?)</s>", re.DOTALL)

KEPT_MARKS = frozenset((".", "(", ")", "'", "''", "`", "``", *'"‘’“”'))
SPELLED_MARKS = frozenset(("-lsb-", "-rsb-", "-lcb-", "-rcb-"))


def split(text: str) -> list[str]:
    return _TOKEN.findall(text)


def abstract_sentences(abstract: str) -> list[str]:
    """The text between each <s> and </s>; anything else is dropped."""
    return [sentence.strip(" \t\r\n\f\v") for sentence in _SENTENCE.findall(abstract)]


def sentences(tokens: Iterable[str], ends: Collection[str] = (".",)) -> list[str]:
    """Cuts after each token in `ends`; any remainder is a last sentence."""
    found: list[list[str]] = [[]]
    for token in tokens:
        found[-1].append(token)
        if token in ends:
            found.append([])
    return [" ".join(sentence) for sentence in found if sentence]


def without_punctuation(tokens: list[str]) -> list[str]:
    """Kim and Lee's cleaning (section 4.1): keeps periods, quotes and parentheses.

    A text of punctuation alone stays as it is, so that every model sees the same
    set of examples.
    """
    return [token for token in tokens if token.isalnum() or _kept(token)] or tokens


def _kept(token: str) -> bool:
    if token in SPELLED_MARKS:
        return False
    return token in KEPT_MARKS or any(map(str.isalnum, token))
