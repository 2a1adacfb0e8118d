"""How long a summary may be."""

from collections.abc import Sequence
from typing import NamedTuple


class Limits(NamedTuple):
    """0 means no limit."""

    words: int = 0
    sentences: int = 0
    tokens: int = 0
    min_words: int = 0  # It gives way to the others.

    def fitting(self, lengths: Sequence[int]) -> range:
        """Which of a finished summary's sentences to keep, given the words of each.

        The first ones, since a later one may lean on them. If not even the first
        fits, the shortest stands alone.
        """
        count = total = 0
        for length in lengths[: self.sentences or None]:
            total += length
            if total > self.words > 0:
                break
            count += 1
        if count or not lengths:
            return range(count)
        shortest = lengths.index(min(lengths))
        return range(shortest, shortest + 1)
