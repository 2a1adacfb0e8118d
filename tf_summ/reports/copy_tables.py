"""The numbers behind the figures of copying."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from tf_summ.reports import published
from tf_summ.reports.copying import ORDERS, Copying, p_value
from tf_summ.reports.grids import Cell, Grid


def span_captions(copies: Mapping[str, Copying]) -> dict[str, list[str]]:
    """The spread of each system's positions and lengths, tested against the first."""
    first, *_ = copies.values()
    return {
        name: [
            _spread(sample) + ("" if each is first else f", {_test(sample, baseline)}")
            for sample, baseline in [
                (each.positions, first.positions),
                (each.lengths, first.lengths),
            ]
        ]
        for name, each in copies.items()
    }


def spans(copies: Mapping[str, Copying], notes: Sequence[str]) -> Grid:
    measured = [
        [name, f"{len(copies[name].lengths):,}", *captions, "measured"]
        for name, captions in span_captions(copies).items()
    ]
    paper = published.read("copying")
    quoted = [
        [
            entry["system"],
            "n/a",
            *(_plus_minus(*entry[key]) for key in ("position", "length")),
            f"published: {paper['source']}",
        ]
        for entry in paper["spans"]
    ]
    header = ["System", "Spans", "Position", "Length", "Source"]
    return Grid("Copied spans", header, [_cells(measured), _cells(quoted)], notes)


def rates(copies: Mapping[str, Copying]) -> Grid:
    rows = [
        [name, kind, *(f"{100 * share:.2f}" for share in getattr(each, kind))]
        for kind in ("novel", "repeated")
        for name, each in copies.items()
    ]
    header = ["System", "% that are", *(f"{n}-grams" for n in ORDERS), "Sentences"]
    return Grid("Novel and repeated n-grams", header, [_cells(rows)])


def _cells(rows: list[list[str]]) -> list[list[Cell]]:
    return [list(map(Cell, row)) for row in rows]


def _spread(sample: np.ndarray) -> str:
    return _plus_minus(sample.mean(), sample.std()) if len(sample) else "no spans"


def _plus_minus(mean: float, deviation: float) -> str:
    return f"{mean:.2f} ± {deviation:.2f}"


def _test(sample: np.ndarray, baseline: np.ndarray) -> str:
    if math.isnan(p := p_value(sample, baseline)):
        return "no test"
    return "p < 0.0001" if p < 0.0001 else f"p = {p:.4f}"
