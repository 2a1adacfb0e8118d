"""From a summary's tokens to text: case, spacing and marks as the article has them."""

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
_QUOTES = {"``": '"', "''": '"', '"': '"', "`": "'", "'": "'"}
_CURLY = {'"': "”“", "'": "’‘"}
_JOINS_LEFT = re.compile(r"[.,;:!?]+|[%)\]}/-]|-r[rsc]b-|'(s|re|ve|ll|d|m)|n't")
_JOINS_RIGHT = re.compile(r"[(\[{$£€#/-]|-l[rsc]b-")
_CLOSERS = ("''", "'", ")", "-rrb-")


class Phrase(NamedTuple):
    """Words of a summary that stand together in the article, or one that is new."""

    words: Sequence[str]
    sources: Sequence[int] = ()  # The index of each in the article's words.


class Placed(NamedTuple):
    phrase: Phrase
    place: range  # Its characters in the summary.


def sentences(words: Sequence[str]) -> list[list[str]]:
    """Cuts after each closing mark, and the quotes and brackets that follow it."""
    found: list[list[str]] = []
    ended, quoting = True, False
    for word in words:
        closes = word in _CLOSERS or (word == '"' and quoting)
        quoting ^= word == '"'
        if not found or (ended and not closes):
            found.append([])
        found[-1].append(word)
        ended = word in (".", "!", "?") or (ended and closes)
    return found


def write(
    summary: Sequence[Sequence[Phrase]], article: RawArticle
) -> tuple[str, list[list[Placed]]]:
    """The text of a summary's sentences, and where each phrase stands in it."""
    text, placed, joins = "", [], True
    for sentence in summary:
        row, leads = [], True
        for phrase in sentence:
            piece = _Piece.of(phrase, article, text, leads)
            body = piece.text
            if leads and any(map(str.isalnum, body)):
                body, leads = _capitalised(body), False
            if text.endswith(".") and phrase.words[0] == ".":  # As after "U.S.".
                body = body[1:]
            text += "" if joins or piece.joins_left else " "
            row.append(Placed(phrase, range(len(text), len(text) + len(body))))
            text, joins = text + body, piece.joins_right
        placed.append(row)
    return text, placed


class _Piece(NamedTuple):
    text: str
    joins_left: bool
    joins_right: bool

    @classmethod
    def of(
        cls, phrase: Phrase, article: RawArticle, before: str, leads: bool
    ) -> "_Piece":
        first, last = phrase.words[0], phrase.words[-1]
        if len(phrase.words) > 1:
            text = "".join(_copy(phrase.sources, article, leads))
            opens = [article.opens_quote(phrase.sources[i]) for i in (0, -1)]
        elif first in _QUOTES:
            # Alone, a straight quote opens unless one is open already.
            is_open = sum(map(before.count, '"“”')) % 2
            opens = [first in ("`", "``") or (first == '"' and not is_open)] * 2
            text, curly = _QUOTES[first], _CURLY[_QUOTES[first]]
            text = curly[opens[0]] if curly[1] in article.text else text
        else:
            opens = [False, False]
            source = phrase.sources[0] if phrase.sources else None
            text = _alone(first, article, source)
        return cls(
            text,
            joins_left=not opens[0]
            if first in _QUOTES
            else bool(_JOINS_LEFT.fullmatch(first)),
            joins_right=opens[1] or bool(_JOINS_RIGHT.fullmatch(last)),
        )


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
    if word in article.forms:
        return article.forms[word].most_common(1)[0][0]
    fallback = _BRACKETS.get(word, word) if source is None else article.written(source)
    return usual_forms().get(word, fallback)


def _capitalised(text: str) -> str:
    """Leaves a word such as "iPhone" alone."""
    return re.sub(
        r"\w+", lambda m: m[0].capitalize() if m[0].islower() else m[0], text, count=1
    )
