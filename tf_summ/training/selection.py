"""Model selection: which validation of a run is the best."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

Figures = dict[str, float]


class Grid(NamedTuple):
    """The values to choose among."""

    suppression_weights: Sequence[float]
    length_penalties: Sequence[float]
    beam_sizes: Sequence[int]
    lead_bonuses: Sequence[float]


def loss_name(figures: Figures) -> str:
    """Which loss a choice by loss reads.

    Coverage gives up likelihood to avoid repeats, so the likelihood alone would choose
    the weights that have learnt the least of it.
    """
    return "total_loss" if "coverage_loss" in figures else "loss"


def merit(figures: Figures, select_by: str) -> list[float]:
    """Higher is better. ROUGE-2 breaks ties, and then the loss."""
    if select_by == "loss":
        return [-figures[loss_name(figures)]]
    return [figures[select_by], figures["rouge_2"], -figures["loss"]]


def best_step(rows: Iterable[Figures], select_by: str) -> int:
    """Among rows of a run's validation metrics."""
    return int(max(rows, key=lambda row: merit(row, select_by))["step"])
