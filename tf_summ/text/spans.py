"""What a summary copies from its article."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

# A lone word, such as "the", is found in an article whether or not it was copied.
SHORTEST_PHRASE = 2


class Span(NamedTuple):
    """`summary[start:][:length] == article[source:][:length]`."""

    start: int
    source: int
    length: int


def copied_spans(summary: Sequence[str], article: Sequence[str]) -> list[Span]:
    """Cuts a summary, from the left, into the longest runs that the article holds.

    A run that the article holds twice is taken from its first place. A token that
    the article lacks is in no span.
    """
    wanted = set(summary)
    places = defaultdict(list)
    for place, token in enumerate(article):
        if token in wanted:
            places[token].append(place)

    spans, start = [], 0
    while start < len(summary):
        sources, length = places[summary[start]], 1
        for token in summary[start + 1 :]:
            longer = [
                source
                for source in sources
                if source + length < len(article) and article[source + length] == token
            ]
            if not longer:
                break
            sources, length = longer, length + 1
        if sources:
            spans.append(Span(start, sources[0], length))
        start += length
    return spans
