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


def merit(figures: Figures, select_by: str) -> list[float]:
    """Higher is better. ROUGE-2 breaks ties, and then the loss."""
    if select_by == "loss":
        return [-figures["loss"]]
    return [figures[select_by], figures["rouge_2"], -figures["loss"]]


def best_step(rows: Iterable[Figures], select_by: str) -> int:
    """Among rows of a run's validation metrics."""
    return int(max(rows, key=lambda row: merit(row, select_by))["step"])
