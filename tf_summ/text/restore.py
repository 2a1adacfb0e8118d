"""From a summary's tokens to text: case, spacing and marks as the article has them."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tf_summ.text.article import RawArticle
from tf_summ.text.cases import usual_forms

_BRACKETS = {
    "-lrb-": "(",
    "-rrb-": ")",
    "-lsb-": "[",
    "-rsb-": "]",
    "-lcb-": "{",
    "-rcb-": "}",
}
QUOTES = {"``": '"', "''": '"', '"': '"', "`": "'", "'": "'"}
_CURLY = {'"': "”“", "'": "’‘"}
_JOINS_LEFT = re.compile(r"[.,;:!?]+|[%)\]}/-]|-r[rsc]b-|'(s|re|ve|ll|d|m)|n't")
_JOINS_RIGHT = re.compile(r"[(\[{$£€#/-]|-l[rsc]b-")
_CLOSING_BRACKETS = (")", "-rrb-")


class Phrase(NamedTuple):
    """Words of a summary that stand together in the article, or one that is new."""

    words: Sequence[str]
    sources: Sequence[int] = ()  # The index of each in the article's words.
    opens: bool = False  # Of a quote, which is always a phrase of its own at an edge.


class Placed(NamedTuple):
    phrase: Phrase
    place: range  # Its characters in the summary.


def opening_quotes(words: Sequence[str]) -> set[int]:
    """The places of the quotes that open. A straight one goes by the others."""
    opening = {i for i, word in enumerate(words) if word in ("`", "``")}
    for mark in "\"'" if not opening else "":
        places = [i for i, word in enumerate(words) if word == mark]
        is_open = False
        for count, place in enumerate(places):
            left = len(places) - count
            before = words[place - 1] if place else ""
            # With no partner to come, it may end a quotation or mark a possessive.
            stray = left % 2 and (
                before.endswith("s") if mark == "'" else before in tuple(",.!?")
            )
            is_open = not (is_open or stray or place == len(words) - 1)
            opening |= {place} if is_open else set()
    return opening


def sentences(words: Sequence[str], opening: set[int]) -> list[range]:
    """Cuts after each closing mark, and the quotes and brackets that follow it."""
    starts: list[int] = []
    ended = True
    for place, word in enumerate(words):
        closes = word in _CLOSING_BRACKETS or (word in QUOTES and place not in opening)
        if not starts or (ended and not closes):
            starts.append(place)
        ended = word in (".", "!", "?") or (ended and closes)
    return list(itertools.starmap(range, itertools.pairwise([*starts, len(words)])))


def write(
    summary: Sequence[Sequence[Phrase]], article: RawArticle
) -> tuple[str, list[list[Placed]]]:
    """The text of a summary's sentences, and where each phrase stands in it."""
    text, placed, joins = "", [], True
    for sentence in summary:
        row, leads = [], True
        for phrase in sentence:
            body = _text(phrase, article, leads)
            if leads and any(map(str.isalnum, body)):
                body, leads = capitalised(body), False
            if text.endswith(".") and phrase.words[0] == ".":  # As after "U.S.".
                body = body[1:]
            first = phrase.words[0]
            closes = (
                not phrase.opens if first in QUOTES else _JOINS_LEFT.fullmatch(first)
            )
            text += "" if joins or closes else " "
            row.append(Placed(phrase, range(len(text), len(text) + len(body))))
            text += body
            joins = phrase.opens or bool(_JOINS_RIGHT.fullmatch(phrase.words[-1]))
        placed.append(row)
    return text, placed


def _text(phrase: Phrase, article: RawArticle, leads: bool) -> str:
    if len(phrase.words) > 1:
        return "".join(_copy(phrase.sources, article, leads))
    (word,) = phrase.words
    if word in QUOTES:
        curly = _CURLY[QUOTES[word]]
        return curly[phrase.opens] if curly[1] in article.text else QUOTES[word]
    return _alone(word, article, next(iter(phrase.sources), None))


def _copy(sources: Sequence[int], article: RawArticle, leads: bool) -> Iterator[str]:
    """The article's own text, with any marks that the model was not shown."""
    places = article.places
    for previous, index in zip([None, *sources], sources, strict=False):
        if previous is not None:
            yield re.sub(
                r"\s+", " ", article.text[places[previous].stop : places[index].start]
            )
        if previous is None and index in article.leading and not leads:
            yield _alone(article.words[index], article, index)
        elif places[index] or previous is None or article.written(previous)[-1] != ".":
            yield article.written(index)


def _alone(word: str, article: RawArticle, source: int | None) -> str:
    """How the article writes a word within a sentence, or else how news does."""
    if forms := article.forms.get(word):
        form, count = forms.most_common(1)[0]
        # A common word is a name here only if it has a capital again and again.
        if usual_forms().get(word) != word or (count > 1 and word not in forms):
            return form
    fallback = _BRACKETS.get(word, word) if source is None else article.written(source)
    return usual_forms().get(word, fallback)


def capitalised(text: str) -> str:
    """Leaves a word such as "iPhone" alone."""
    return re.sub(
        r"\w+", lambda m: m[0].capitalize() if m[0].islower() else m[0], text, count=1
    )
