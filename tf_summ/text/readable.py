"""A summary for a person to read, with what it copied and what is doubtful in it."""

import itertools
from dataclasses import dataclass
from typing import NamedTuple

from tf_summ.text import grounding, restore
from tf_summ.text.article import RawArticle
from tf_summ.text.restore import Phrase
from tf_summ.text.spans import copied_spans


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
    phrases = [
        _phrases(sentence, article, read) for sentence in restore.sentences(words)
    ]
    text, sentences = restore.write(phrases, article)
    copies = [
        Copy(place, range(places[sources[0]].start, places[sources[-1]].stop))
        for (_, sources), place in itertools.chain(*sentences)
        if sources
    ]
    doubts = [doubt for row in sentences for doubt in grounding.doubts(row, article)]
    return Summary(
        text, words, copies, doubts, places[read[-1]].stop if shown[limit:] else None
    )


def _phrases(sentence: list[str], article: RawArticle, read: list[int]) -> list[Phrase]:
    """Cuts a sentence into runs of the words that the model read, and new words."""
    phrases = {start: Phrase([word]) for start, word in enumerate(sentence)}
    for start, source, length in copied_spans(
        sentence, [article.words[i] for i in read]
    ):
        if not any(map(str.isalnum, "".join(sentence[start:][:length]))):
            continue  # Marks alone stand anywhere, and a quote may face either way.
        for within in range(start + 1, start + length):
            del phrases[within]
        phrases[start] = Phrase(sentence[start:][:length], read[source:][:length])
    return list(phrases.values())
