"""The columns of a table: ROUGE and, where there are articles, faithfulness."""

from collections.abc import Sequence

import numpy as np

from tf_summ.reports import rouge
from tf_summ.reports.rouge import Estimate
from tf_summ.reports.systems import Outputs
from tf_summ.scoring import bootstrap, faithfulness
from tf_summ.scoring.score import FAITHFULNESS

FAITHFUL = "faithfulness"
COLUMNS = rouge.METRICS | {FAITHFUL: FAITHFULNESS}


def per_document(
    systems: Sequence[Sequence[str]], outputs: Outputs, args: str
) -> list[np.ndarray]:
    """The scores of each system's summaries, [documents, columns]."""
    scores = [rouge.f1(summaries, outputs.references, args) for summaries in systems]
    if outputs.articles:
        unflagged = faithfulness.unflagged(outputs.articles, systems)
        scores = list(map(np.column_stack, zip(scores, unflagged, strict=True)))
    return scores


def resampled(
    systems: Sequence[Sequence[str]], outputs: Outputs, args: str
) -> list[np.ndarray]:
    """`bootstrap.resampled_means` of those, [samples, columns]."""
    return list(map(bootstrap.resampled_means, per_document(systems, outputs, args)))


def by_column(figures: Sequence[Estimate]) -> dict[str, Estimate]:
    """Names the figures that came of `resampled`, which may lack the last column."""
    return dict(zip(COLUMNS, figures, strict=False))
