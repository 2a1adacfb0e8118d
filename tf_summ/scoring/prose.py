"""Sentences and words that come out alike from prose and from tokenised text.

Tokenising lower-cases a text, respells its quotes and brackets, and adds spaces, so
nothing here depends on any of those.
"""

import itertools
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tf_summ.scoring import cues

# Letters and digits part, as in "5km", and so do "did|n't", "can|not" and "gon|na".
_WORD = (
    r"n['’]t\b|can(?=not\b)|[gw][oa]n(?=na\b)|got(?=ta\b)"
    r"|[^\W\d_]+(?!['’]t\b)|\d+(?:[.,]\d+)*"
)
# A lone hyphen is no pause, as one style writes "22 - year - old".
_PAUSE = r"-[lr][rsc]b-|--|[.,;:()\[\]{}\N{EN DASH}\N{EM DASH}…]"
_TOKEN = re.compile(f"{_PAUSE}|({_WORD})", re.IGNORECASE)
_PLAIN_FORMS = {
    "’": "'",
    "¼": " 1/4",
    "½": " 1/2",
    "¾": " 3/4",
    "\N{COMBINING DOT ABOVE}": "",  # lower() leaves it of a dotted I, cutting the word.
}
# Tokenising may give an abbreviation that ends a sentence a second period.
_STOP = re.compile(r"""\.(?: ?\.)*|[!?]+|\n|["'`“”‘’]+""")
_NEXT_WORD = re.compile(r"\W{0,8}(?:-[lr][rsc]b-\W{0,8})?([^\W\d_]+|\d+)", re.I)
_LAST_WORD = re.compile(r"(?:[^\W\d_]+|\d+)\Z")
_CLOSERS = re.compile(r"""["'”’)\]]*""")
_NARROWEST_WRAP = 60  # Columns.
_LONGEST_WORD = 24

Adjacent = Callable[[str, str], bool]


class Word(NamedTuple):
    text: str  # In lower case.
    place: range  # Its characters.
    paused: bool  # Whether a comma, bracket, dash or the like comes before it.


def spellings(text: str) -> list[str]:
    """The `text` of each of `words`, at a fraction of the cost."""
    text = text.lower()
    for form, plain in _PLAIN_FORMS.items():
        text = text.replace(form, plain)
    return list(filter(None, _TOKEN.findall(text)))


def words(text: str, sentence: range) -> list[Word]:
    found, paused = [], False
    for match in _TOKEN.finditer(text, sentence.start, sentence.stop):
        if match[1]:
            place = range(*match.span())
            found += [Word(word, place, paused) for word in spellings(match[1])]
        paused = not match[1]
    return found


def unwrapped(text: str) -> str:
    """Makes spaces of the line breaks within sentences, by the tokenizer's rule."""
    paragraphs = []
    for paragraph in re.split(r"\n\s*\n", text):
        lines = [line.strip() for line in paragraph.split("\n")]
        width = max(_NARROWEST_WRAP, *map(len, lines))
        joined = (
            line + (" " if 2 * len(line) >= width or following[:1].islower() else "\n")
            for line, following in itertools.pairwise(lines)
        )
        paragraphs.append("".join(joined) + lines[-1])
    return "\n".join(paragraphs)


def sentences(text: str, adjacent: Adjacent | None = None) -> Iterator[range]:
    """The characters of each sentence. A line break always ends one.

    Args:
        text: Prose or tokens.
        adjacent: For a summary, whether two words stand side by side in its article.
            If not, an abbreviation's period or a quote between them may be an end.
    """
    start = 0
    for stop in _STOP.finditer(text):
        mark = stop[0][0]
        if mark == ".":
            ends = _period_ends(text, stop, adjacent)
        else:
            ends = mark in "!?\n" or bool(
                adjacent and _quote_ends(text, stop, adjacent)
            )
        if ends and stop.start() >= start:
            closers = _CLOSERS.match(text, stop.end()) if mark != "\n" else None
            end = (closers or stop).end()
            yield range(start, end)
            start = end
    yield range(start, len(text))


def _period_ends(text: str, stop: re.Match[str], adjacent: Adjacent | None) -> bool:
    if stop[0].count(".") > 2:  # An ellipsis.
        return False
    before, after = _last_word(text, stop.start()), _next_word(text, stop.end())
    if before in cues.TITLES or (before == "no" and after.isdigit()):
        return False
    abbreviated = before in cues.ABBREVIATIONS or (
        len(before) == 1 and before.isalpha()
    )
    # As in "2.3", "u.s" and "cnn.com", or where a space was lost.
    if text[stop.end() : stop.end() + 1].isalnum():
        return not (abbreviated or after.isdigit() or after in cues.DOMAINS)
    if not abbreviated or after in cues.OPENERS:
        return True
    return adjacent is not None and not adjacent(before, after)


def _quote_ends(text: str, stop: re.Match[str], adjacent: Adjacent) -> bool:
    """CNN/Daily Mail's highlights, and so its models, put no period after a quote."""
    start = stop.start() - text.endswith(" ", 0, stop.start())
    before, after = _last_word(text, start), _next_word(text, stop.end())
    if not before or before in cues.REPORTS or after not in cues.OPENERS:
        return False
    return not adjacent(before, after)


def _last_word(text: str, end: int) -> str:
    match = _LAST_WORD.search(text, max(end - _LONGEST_WORD, 0), end)
    return match[0].lower() if match else ""


def _next_word(text: str, start: int) -> str:
    match = _NEXT_WORD.match(text, start)
    return match[1].lower() if match else ""
