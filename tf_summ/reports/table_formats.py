"""A table of scores as Markdown, LaTeX or CSV."""

import csv
import io
from collections.abc import Callable, Iterable

from tf_summ.reports import grids
from tf_summ.reports.grids import Cell, Grid
from tf_summ.reports.measures import COLUMNS, FAITHFUL
from tf_summ.reports.rouge import METRICS, Estimate
from tf_summ.reports.tables import Row, Table
from tf_summ.scoring.score import FAITHFULNESS_NOTE, percent

_SCORES_NOTE = (
    "In parentheses: 95% intervals. Bold: the best of the measured rows, and of any "
    "published ones."
)


def as_markdown(table: Table) -> str:
    return "\n".join(map(grids.markdown, as_grids(table)))


def as_latex(table: Table) -> str:
    return "\n".join(map(grids.latex, as_grids(table)))


def as_csv(table: Table) -> str:
    """A line for each score, then for each gain, with a column for every number."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    # Faithfulness comes last, so that programs find the other columns in their places.
    origin = ["source", "documents", "scorer"]
    writer.writerow(
        ["system", "against", *_headings(METRICS), *origin, *_headings([FAITHFUL])]
    )
    scores = [row for part in table.parts for row in part.scores]
    for row in scores + [row for part in table.parts for row in part.gains]:
        writer.writerow(
            [
                *map(_not_a_formula, (row.system, row.against)),
                *_numbers(row, METRICS),
                *(row.source, row.documents, row.scorer),
                *_numbers(row, [FAITHFUL]),
            ]
        )
    return text.getvalue()


FORMATS: dict[str, Callable[[Table], str]] = {
    "markdown": as_markdown,
    "latex": as_latex,
    "csv": as_csv,
}


def _headings(metrics: Iterable[str]) -> list[str]:
    return [metric + end for metric in metrics for end in ("", "_low", "_high", "_p")]


def _numbers(row: Row, metrics: Iterable[str]) -> list[float | None]:
    return [
        None if number is None else round(number, 3)
        for metric in metrics
        for number in row.figures.get(metric, [None] * len(Estimate._fields))
    ]


def _not_a_formula(text: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, even in quotes."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def as_grids(table: Table) -> list[Grid]:
    """The scores, then any gains."""
    checked = any(FAITHFUL in r.figures for part in table.parts for r in part.scores)
    metrics = list(COLUMNS if checked else METRICS)
    columns = [*map(COLUMNS.__getitem__, metrics), "Source"]
    scores = [
        [_score_row(row, part.scores, metrics) for row in part.scores]
        for part in table.parts
    ]
    gains = [[_gain_row(row, metrics) for row in part.gains] for part in table.parts]
    notes = [_SCORES_NOTE, *[FAITHFULNESS_NOTE] * checked]
    notes += [note for part in table.parts for note in part.notes]
    found = [Grid(table.title, ["System", *columns, "Scorer"], scores, notes)]
    if any(gains):
        header = ["System", "Against", *columns]
        found.append(Grid(f"{table.title}: gains", header, gains, [table.method]))
    return found


def _score_row(row: Row, rivals: list[Row], metrics: list[str]) -> list[Cell]:
    cells = []
    for metric in metrics:
        if metric not in row.figures:
            cells.append(Cell("n/a"))
            continue
        value, low, high, _ = row.figures[metric]
        best = max(rival.figures[metric].value for rival in rivals)
        ends = [_points(end) for end in (low, high) if end is not None]
        interval = f"({', '.join(ends)})" if ends else ""
        bold = len(rivals) > 1 and _points(value) == _points(best)
        cells.append(Cell(_points(value), interval, bold))
    count = f"on {row.documents:,} documents" if row.documents else ""
    return [Cell(row.system), *cells, Cell(row.source, count), Cell(row.scorer)]


def _gain_row(row: Row, metrics: list[str]) -> list[Cell]:
    cells = (gain_text(row.figures[m]) if m in row.figures else "n/a" for m in metrics)
    return list(map(Cell, (row.system, row.against, *cells, row.source)))


def gain_text(gain: Estimate) -> str:
    text = f"{gain.value:+z.2f}"
    if gain.p is not None:
        p = "< 0.001" if gain.p < 0.001 else f"= {gain.p:.3f}"
        text += f" ({gain.low:+z.2f}, {gain.high:+z.2f}), p {p}"
    return text.replace("-", grids.MINUS)


def _points(value: float) -> str:
    return f"{percent(value / 100):.2f}"
