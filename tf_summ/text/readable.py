"""A summary for a person to read, with what it copied and what is doubtful in it."""

import itertools
from dataclasses import dataclass
from typing import NamedTuple

from tf_summ.text import grounding, restore
from tf_summ.text.article import RawArticle
from tf_summ.text.restore import Phrase
from tf_summ.text.spans import copied_spans

_UNITS = {-1: ("$", "£", "€", "#"), 1: ("%",)}  # Before a number, and after.


class Copy(NamedTuple):
    place: range  # Characters of the summary.
    source: range  # Characters of the article.


@dataclass(frozen=True)
class Summary:
    text: str
    tokens: list[str]  # As the model produced them.
    copies: list[Copy]
    doubts: list[grounding.Doubt]
    cut_at: int | None  # The model read this many characters, if not all.
    article: str = ""  # What places refer to: the text, less markup and controls.
    foreign: bool = False  # It is not English, though the model is.


def summary(
    article: RawArticle, shown: list[int], limit: int, words: list[str]
) -> Summary:
    """Makes text of a model's `words`.

    Args:
        article: What it summarised.
        shown: The indices of the article's words that this kind of model is given.
        limit: How many of those it reads.
        words: Its output.
    """
    read, places = shown[:limit], article.places
    opening = restore.opening_quotes(words)
    phrases = [
        [
            _with_units(p, article, read)
            for p in _phrases(words, sentence, opening, article, read)
        ]
        for sentence in restore.sentences(words, opening)
    ]
    text, sentences = restore.write(phrases, article)
    copies = [
        Copy(place, range(places[sources[0]].start, places[sources[-1]].stop))
        for (_, sources, _), place in itertools.chain(*sentences)
        if sources
    ]
    doubts = grounding.doubts(text, article.text)
    return Summary(
        text, words, copies, doubts, places[read[-1]].stop if shown[limit:] else None
    )


def _phrases(
    words: list[str],
    sentence: range,
    opening: set[int],
    article: RawArticle,
    read: list[int],
) -> list[Phrase]:
    """Cuts a sentence into runs of the words that the model read, and single words."""
    phrases = {i: Phrase([words[i]], opens=i in opening) for i in sentence}
    seen = [article.words[index] for index in read]
    for start, source, length in copied_spans([words[i] for i in sentence], seen):
        run = list(zip(sentence[start:][:length], read[source:], strict=False))
        # A quote at an edge may face the other way in the article.
        for edge in (0, -1):
            while run and words[run[edge][0]] in restore.QUOTES:
                del run[edge]
        copied = [words[place] for place, _ in run]
        if any(map(str.isalnum, "".join(copied))):
            for place, _ in run[1:]:
                del phrases[place]
            phrases[run[0][0]] = Phrase(copied, [index for _, index in run])
    return list(phrases.values())


def _with_units(phrase: Phrase, article: RawArticle, read: list[int]) -> Phrase:
    """Gives a number at either end the $ or % that the model was never shown."""
    words, sources = article.words, list(phrase.sources)

    def unit(index: int, side: int) -> str:
        beside = index + side
        hidden = 0 <= beside < len(words) and beside not in read
        return words[beside] if hidden and words[beside] in _UNITS[side] else ""

    for edge, side in [(0, -1), (-1, 1)] if sources else []:
        index = phrase.sources[edge]
        # A number alone may be any of its kind in the article, so they must agree.
        alike = (
            [i for i in read if words[i] == words[index]]
            if len(phrase.words) == 1
            else [index]
        )
        if words[index][0].isdigit() and all(
            unit(i, side) == unit(index, side) != "" for i in alike
        ):
            sources = sorted([*sources, index + side])
    return Phrase([words[i] for i in sources], sources) if sources else phrase
