"""From raw text to a model's tokens, by the patterns of `rules`.

Two engines run those patterns: Python's here, and TensorFlow's in `kernels.tokenizer`,
which a SavedModel can hold. A property test keeps them equal.
"""

import functools
import itertools
import re
import unicodedata
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from tf_summ.text import rules
from tf_summ.text.patterns import Rewrites, compiled
from tf_summ.text.styles import STYLES, Style

if TYPE_CHECKING:
    from tf_summ.kernels.tokenizer import Tokens

# A word, its start and end, and whether its period also ends the sentence.
Token = tuple[str, int, int, bool]

_RUN = re.compile(r"[^ \n]+")
_CACHED_RUNS = 2**16
_LONGEST_CACHED_RUN = 40


def tokenize(texts: Any, style: str) -> Tokens:
    """`kernels.tokenizer.tokenize`, which loads TensorFlow and gives byte offsets."""
    from tf_summ.kernels import tokenizer

    return tokenizer.tokenize(texts, style)


def words_and_places(text: str, style: str) -> tuple[list[str], list[range]]:
    """A text's lower-cased tokens, and the characters of each.

    A line with no closing mark gets a period, unless it was only wrapped. An added
    period has no characters.
    """
    words: list[str] = []
    places: list[range] = []
    shape, start = shape_of(text, STYLES[style]), 0
    lines = shape.split("\n")
    for line, is_wrapped in zip(lines, _wrapped(lines), strict=True):
        count, closed = len(words), False
        for run in _RUN.finditer(shape, start, start + len(line)):
            at, stop = run.span()
            cut = _cached_tokens if stop - at <= _LONGEST_CACHED_RUN else _tokens
            for word, first, last, closed in cut(run[0], text[at:stop], style):
                words.append(word)
                places.append(range(at + first, at + last))
                if closed:
                    words.append(".")
                    places.append(range(at + last, at + last))
        is_open = len(words) > count and not (closed or is_wrapped)
        if is_open and not compiled(rules.CLOSED).fullmatch(words[-1]):
            words.append(".")
            places.append(range(places[-1].stop, places[-1].stop))
        start += len(line) + 1
    return words, places


def cased_words(line: str, style: Style) -> list[str]:
    """The tokens with their case kept, and no period added at the end."""
    return [
        token
        for run in _RUN.finditer(shape_of(line, style))
        for word, *_, closed in _cut(run[0], line[slice(*run.span())], style, False)
        for token in [word, "."][: 1 + closed]
    ]


def shape_of(text: str, style: Style) -> str:
    return _marks(style.splits_compounds)(text)


def _tokens(shape: str, run: str, style: str) -> tuple[Token, ...]:
    return tuple(_cut(shape, run, STYLES[style], lower=True))


# Most of what lies between spaces repeats.
_cached_tokens = functools.lru_cache(_CACHED_RUNS)(_tokens)


def _cut(shape: str, run: str, style: Style, lower: bool) -> Iterator[Token]:
    for start, stop in _spans(shape, style.splits_compounds):
        piece, word = shape[start:stop], run[start:stop]
        if piece in rules.OPENING_QUOTES:
            word = style.opening_quotes[rules.OPENING_QUOTES.index(piece)]
        else:
            if not (word.isascii() and word.isalnum()):  # No rule changes those.
                word = _spellings()(word)
            word = unicodedata.normalize("NFC", word.lower() if lower else word)
            word = style.spellings.get(word, word)
        yield word, start, stop, piece.endswith(rules.LAST_DOT) and word != "."


def _spans(shape: str, splits_compounds: bool) -> Iterator[tuple[int, int]]:
    pieces = _token_pattern(splits_compounds).finditer(shape)
    return (piece.span() for piece in pieces if piece[0][0] != rules.GLUE)


def _wrapped(lines: list[str]) -> Iterator[bool]:
    """Whether each line runs on into the next; `kernels.tokenizer` has the reasons."""
    for has_text, group in itertools.groupby(map(str.strip, lines), bool):
        block = list(group)
        width = max(rules.NARROWEST_WRAP, *map(len, block))
        for line, following in itertools.pairwise(block):
            yield has_text and (2 * len(line) >= width or following[0].islower())
        yield False


@functools.cache
def _marks(splits_compounds: bool) -> Rewrites:
    return Rewrites(rules.marks(splits_compounds))


@functools.cache
def _spellings() -> Rewrites:
    return Rewrites([*rules.PLAIN_FORMS, *rules.SPELLINGS])


@functools.cache
def _token_pattern(splits_compounds: bool) -> Any:
    return compiled(rules.token_pattern(splits_compounds))
