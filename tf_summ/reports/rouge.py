"""ROUGE F1 with intervals, and the paired bootstrap test between two systems."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from tf_summ.common.command import Flag
from tf_summ.common.errors import UserError
from tf_summ.scoring import bootstrap, python
from tf_summ.scoring.folder import DecodeFolder
from tf_summ.scoring.score import DEFAULT_ARGS
from tf_summ.scoring.scripts import References

METRICS = {"rouge_1": "ROUGE-1", "rouge_2": "ROUGE-2", "rouge_l": "ROUGE-L"}
FLAG = Flag(
    "rouge_args",
    "",
    "ROUGE-1.5.5's -n, -l, -m and -f. By default, those that the decode folders were "
    f"scored with, else '{DEFAULT_ARGS}'.",
)


class Estimate(NamedTuple):
    """A score, or a difference of two, in points. A published one has no interval."""

    value: float
    low: float | None = None
    high: float | None = None
    p: float | None = None


def shared_args(folders: Iterable[DecodeFolder], given: str) -> str:
    """The one set of arguments that all systems are to be scored with."""
    stored = {
        args: folder.path
        for folder in folders
        if (args := folder.settings.get("rouge_args"))
    }
    if not given and len({_options(args) for args in stored}) > 1:
        each = " and ".join(f"{path} with '{args}'" for args, path in stored.items())
        raise UserError(
            f"ROUGE arguments differ ({each}); give --rouge_args to score "
            "all of them anew."
        )
    args = given or next(iter(stored), DEFAULT_ARGS)
    _options(args)
    return args


def f1(
    summaries: Sequence[str], references: Sequence[References], args: str
) -> np.ndarray:
    """Fractions, [documents, METRICS]."""
    scores = python.per_document(summaries, references, _options(args))
    return scores[:, [0, 1, -1], python.MEASURES.index("f_score")]


def estimates(means: np.ndarray) -> list[Estimate]:
    """From `bootstrap.resampled_means`: what ROUGE-1.5.5 prints, for each metric."""
    return [
        Estimate(*(100 * round(figure, 5) for figure in figures))
        for figures in bootstrap.mean_and_interval(means).T.tolist()
    ]


def paired_test(means: np.ndarray, baseline: np.ndarray) -> list[Estimate]:
    """The gain over a baseline whose means are over the same samples of documents.

    The two-sided p is twice the share of samples on the rarer side of zero. One is
    added to both counts, since a finite number of samples cannot show that p is 0.
    """
    gains = means - baseline
    rarer = np.minimum((gains <= 0).sum(axis=0), (gains >= 0).sum(axis=0))
    p_values = np.minimum(1, 2 * (rarer + 1) / (len(gains) + 1)).tolist()
    return [e._replace(p=p) for e, p in zip(estimates(gains), p_values, strict=True)]


def _options(args: str) -> python.Options:
    try:
        if (options := python.Options.parse(args)).max_n >= 2:
            return options
    except UserError:
        pass  # Its advice is to use Perl, which gives no scores to pair.
    raise UserError(
        f"A report cannot use the ROUGE arguments '{args}'; give --rouge_args with "
        "-n 2, and -l N and -m as you wish."
    )
