"""Logistic regressions for what the rules cannot tell, fitted to a model's labels.

The network has learnt what a reference shares with its article, which is not always the
main news, and says nothing of whether a sentence is true out of its context.
`data_prep/build_classifiers.py` makes the table of weights.
"""

import functools
import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tf_summ.common import files
from tf_summ.extraction.features import Features, Outline

PATH = Path(__file__).with_name("classifier_weights")
# The table's columns. The last is for pairs of sentences, and the others for one.
QUESTIONS = ("news", "misleads", "junk", "antecedent")
# An antecedent is looked for among this many sentences.
REACH = 6


class Judgement(NamedTuple):
    """The chances of each, for one sentence."""

    news: float = 0.0  # It tells the article's main news.
    misleads: float = 0.0  # It does so without the sentence that it leans on.
    junk: float = 0.0  # It is a caption, a heading or a fragment.
    antecedents: Mapping[int, float] = {}  # Each is the one, if it leans on any.


def judge(outline: Outline, numbers: Sequence[int]) -> dict[int, Judgement]:
    """Of those sentences, which come in order, with antecedents among them."""
    pairs = [(n, k) for n in numbers for k in numbers if 0 < n - k <= REACH]
    antecedents: dict[int, dict[int, float]] = {number: {} for number in numbers}
    chances = _chances([outline.of_pair(*pair) for pair in pairs])
    for (number, earlier), (*_, chance) in zip(pairs, chances, strict=True):
        antecedents[number][earlier] = chance
    chances = _chances(list(map(outline.of_sentence, numbers)))
    return {
        # The first sentence has nothing to lean on.
        number: Judgement(news, misleads * bool(number), junk, antecedents[number])
        for number, (news, misleads, junk, _) in zip(numbers, chances, strict=True)
    }


def _chances(examples: Sequence[Features]) -> list[list[float]]:
    """[examples, QUESTIONS]."""
    if not examples:
        return []
    rows, weights = _table()
    names = itertools.chain(*examples)
    found = np.fromiter(map(rows.get, names, itertools.repeat(-1), strict=False), int)
    values = np.fromiter(itertools.chain(*map(dict.values, examples)), float)
    starts = np.cumsum([0, *map(len, examples[:-1])])
    logits = np.add.reduceat(weights[found] * values[:, None], starts)
    return (0.5 + 0.5 * np.tanh(logits / 2)).tolist()


@functools.cache
def _table() -> tuple[dict[str, int], np.ndarray]:
    """Each feature's row, and the weights. A last row of zeros is for all others."""
    _, *lines = (line.split("\t") for line in files.read_text(PATH).splitlines())
    weights = np.array([*(line[1:] for line in lines), [0] * len(QUESTIONS)], float)
    return {line[0]: row for row, line in enumerate(lines)}, weights
