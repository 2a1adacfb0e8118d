"""ROUGE-N and ROUGE-L in Python, equal to ROUGE-1.5.5 in every printed digit.

docs/scoring.md states the rules.
"""

import getopt
import itertools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tf_summ.common.errors import UserError
from tf_summ.scoring import bootstrap, scripts
from tf_summ.scoring.score import DEFAULT_ARGS, Score
from tf_summ.scoring.scripts import References
from tf_summ.scoring.stemmer import stem

MEASURES = ("recall", "precision", "f_score")
_SPACE = re.compile(r"\s+", re.ASCII)
_TOKEN = re.compile(r"[A-Za-z0-9]+")

Sentences = list[list[str]]


class _Overlap(NamedTuple):
    """Counts of n-grams, or of words, for a summary and one reference."""

    hits: int
    found: int
    wanted: int


@dataclass(frozen=True)
class Options:
    max_n: int
    word_limit: int
    stem: bool
    best_reference: bool = False  # Or else the counts of all references are pooled.

    @classmethod
    def parse(cls, args: str) -> Options:
        try:
            pairs, rest = getopt.getopt(args.split(), "amn:l:c:r:f:")
            given = {"-c": "95", "-r": "1000", "-n": "0", "-l": "0"} | dict(pairs)
            best = {"A": False, "B": True}[given.get("-f", "A")]
            options = cls(int(given["-n"]), int(given["-l"]), "-m" in given, best)
            usual = (given["-c"], given["-r"], rest) == ("95", "1000", [])
            if usual and min(options.max_n, options.word_limit) >= 0:
                return options
        except getopt.GetoptError, KeyError, ValueError:
            pass
        raise UserError(
            f"--rouge_args={args}: the Python scorer takes only -n N, -l N, -m, -a, "
            "-f A or B, -c 95 and -r 1000; the rest need --scorer=perl."
        )

    @property
    def metrics(self) -> list[str]:
        return [*map(str, range(1, self.max_n + 1)), "l"]


def score(
    summaries: Sequence[str], references: Sequence[References], args: str = DEFAULT_ARGS
) -> Score:
    """Scores texts of one sentence a line."""
    options = Options.parse(args)
    means = bootstrap.resampled_means(per_document(summaries, references, options))
    keys = itertools.product(("", "_cb", "_ce"), options.metrics, MEASURES)
    figures = bootstrap.mean_and_interval(means).ravel().tolist()
    values = {
        f"rouge_{metric}_{measure}{end}": round(figure, 5)
        for (end, metric, measure), figure in zip(keys, figures, strict=True)
    }
    foreign = scripts.count_foreign(summaries, references)
    return Score(values, args, len(summaries), foreign)


def per_document(
    summaries: Sequence[str], references: Sequence[References], options: Options
) -> np.ndarray:
    """Scores as [documents, options.metrics, MEASURES]."""
    pairs = zip(summaries, references, strict=True)
    return np.array([_document(*pair, options) for pair in pairs])


def _document(
    summary: str, references: References, options: Options
) -> list[list[float]]:
    texts = scripts.for_rouge(summary, references)
    found, *wanted = (_sentences(text, options) for text in texts)
    by_metric = zip(*(_overlaps(found, each, options) for each in wanted), strict=True)
    scores = []
    for metric, overlaps in zip(options.metrics, by_metric, strict=True):
        if options.best_reference:
            overlaps = (_best(overlaps, rounded=metric != "l"),)
        scores.append(_measures(*map(sum, zip(*overlaps, strict=True))))
    return scores


def _overlaps(found: Sentences, wanted: Sentences, options: Options) -> list[_Overlap]:
    # N-grams run across the ends of sentences.
    found_words, wanted_words = ([*itertools.chain(*text)] for text in (found, wanted))
    overlaps = []
    for n in range(1, options.max_n + 1):
        grams, goal = _ngrams(found_words, n), _ngrams(wanted_words, n)
        overlaps.append(_Overlap(_hits(grams, goal), grams.total(), goal.total()))
    marked = Counter(word for line in wanted for word in _union_lcs(line, found))
    hits = _hits(marked, Counter(found_words))
    return [*overlaps, _Overlap(hits, len(found_words), len(wanted_words))]


def _best(overlaps: Sequence[_Overlap], rounded: bool) -> _Overlap:
    """The first with the highest recall, which Perl rounds for ROUGE-N alone."""
    recalls = [each.hits / max(each.wanted, 1) for each in overlaps]
    ranks = [round(x, 5) for x in recalls] if rounded else recalls
    return overlaps[ranks.index(max(ranks))]


def _sentences(text: str, options: Options) -> Sentences:
    lines = text.split("\n")
    if options.word_limit:
        lines = _first_words(lines, options.word_limit)
    sentences = [" ".join(_TOKEN.findall(line)).lower().split() for line in lines]
    return (
        [list(map(stem, words)) for words in sentences] if options.stem else sentences
    )


def _first_words(lines: list[str], limit: int) -> list[str]:
    """Cuts before any cleaning, so punctuation counts, and so does an indent."""
    kept = []
    for line in lines:
        line = line.rstrip(" \t\r\f\v")
        words = _SPACE.split(line)[:limit] if line else []
        kept.append(" ".join(words))
        limit -= len(words)
    return kept


def _ngrams(words: list[str], n: int) -> Counter[tuple[str, ...]]:
    return Counter(zip(*(words[start:] for start in range(n)), strict=False))


def _hits(a: Counter[Any], b: Counter[Any]) -> int:
    return sum(min(a[key], b[key]) for key in a.keys() & b.keys())


def _union_lcs(reference: list[str], summary: Sentences) -> list[str]:
    """The words of a sentence that lie on its LCS with any sentence of the summary.

    Each column of the LCS table is one integer, whose bit i is 0 where the length
    grows from the reference's word i - 1 to its word i (Hyyrö, 2004). Ties between
    subsequences fall as in Perl's trace: a match first, then back in the reference.
    """
    places: dict[str, int] = {}
    for i, word in enumerate(reference):
        places[word] = places.get(word, 0) | 1 << i
    everything = (1 << len(reference)) - 1
    marked = 0
    for sentence in summary:
        columns, column = [], everything
        for word in sentence:
            if matches := places.get(word, 0):
                taken = column & matches
                column = (column + taken) | (column - taken)
            columns.append((matches, column))
        left = everything  # The reference's words that the trace has not passed.
        for matches, column in reversed(columns):
            if not (stops := (matches | ~column) & left):
                break
            place = 1 << stops.bit_length() - 1
            marked |= place & matches
            left = place - 1 if place & matches else 2 * place - 1
    return [word for i, word in enumerate(reference) if marked >> i & 1]


def _measures(hits: int, found: int, wanted: int) -> list[float]:
    """Perl computes F from the rounded recall and precision."""
    recall, precision = (round(hits / n, 5) if n else 0.0 for n in (wanted, found))
    mean = 0.5 * precision + 0.5 * recall
    return [recall, precision, round(precision * recall / mean, 5) if mean else 0.0]
