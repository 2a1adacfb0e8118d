"""How much of its articles a system copies, from where, and how often it repeats."""

import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tf_summ.data import tokens
from tf_summ.text.spans import copied_spans

ORDERS = (1, 2, 3, 4)


class Copying(NamedTuple):
    positions: np.ndarray  # [spans]: how many of the article's words come before each.
    lengths: np.ndarray  # [spans], in words.
    novel: np.ndarray  # [ORDERS, then sentences]: the share that the article lacks.
    repeated: np.ndarray  # Likewise, the share that came earlier in the same summary.

    def at_least(self, length: int) -> Copying:
        """The same, without the shorter spans."""
        kept = self.lengths >= length
        return self._replace(positions=self.positions[kept], lengths=self.lengths[kept])


def words(text: str) -> list[str]:
    """The tokens that count: Kim and Lee's, in lower case.

    Their models write no commas, so a comma in the article must not end a span.
    """
    return tokens.without_punctuation(tokens.split(text.lower()))


def measure(summaries: Sequence[str], articles: Sequence[list[str]]) -> Copying:
    """Pools the counts of all summaries. No span or n-gram leaves its sentence.

    Args:
        summaries: A sentence a line.
        articles: The `words` of each.
    """
    spans = []
    counts = np.zeros((len(ORDERS) + 1, 3))
    for summary, article in zip(summaries, articles, strict=True):
        sentences = list(filter(None, map(words, summary.split("\n"))))
        spans += [span for line in sentences for span in copied_spans(line, article)]
        text = f" {' '.join(article)} "
        counts += [_tally(grams, text) for grams in _units(sentences)]
    _, positions, lengths = np.array(spans, int).reshape(-1, 3).T
    total, novel, repeated = counts.T
    total = np.maximum(total, 1)
    return Copying(positions, lengths, novel / total, repeated / total)


def p_value(a: np.ndarray, b: np.ndarray) -> float:
    """Of Welch's two-sided t-test; NaN where the samples cannot support one."""
    from scipy import stats  # It takes a second to import.

    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return float(stats.ttest_ind(a, b, equal_var=False).pvalue)


def _units(sentences: list[list[str]]) -> Iterator[Counter[str]]:
    """The n-grams of each order, then the sentences."""
    for n in ORDERS:
        yield Counter(
            " ".join(line[start : start + n])
            for line in sentences
            for start in range(len(line) - n + 1)
        )
    yield Counter(map(" ".join, sentences))


def _tally(grams: Counter[str], article: str) -> tuple[int, int, int]:
    """How many there are, how many are novel, and how many are repeats."""
    novel = sum(count for gram, count in grams.items() if f" {gram} " not in article)
    return grams.total(), novel, grams.total() - len(grams)
