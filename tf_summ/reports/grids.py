"""A table of text, written as Markdown, LaTeX or HTML. Its cells stay text."""

import re
from collections.abc import Callable, Sequence
from html import escape
from typing import NamedTuple

MINUS = "\N{MINUS SIGN}"
_MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]<>|&~$]")
_LATEX = str.maketrans(
    {c: rf"\{c}" for c in "#$%&_{}"}
    # At the start of a row, the \\ before it would take [ or * as its argument.
    | {c: f"{{{c}}}" for c in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        MINUS: "$-$",
    }
)


class Cell(NamedTuple):
    text: str
    detail: str = ""  # Follows the text, and is never bold.
    bold: bool = False


class Grid(NamedTuple):
    title: str
    header: Sequence[str]
    groups: Sequence[Sequence[Sequence[Cell]]]  # Of rows. LaTeX rules them apart.
    notes: Sequence[str] = ()


def markdown(grid: Grid) -> str:
    """Padded, so that it also reads as a table in a terminal."""
    rows = [list(map(_markdown, grid.header))]
    for group in grid.groups:
        rows += [[_cell(cell, _markdown, "**%s**") for cell in row] for row in group]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    lines = (
        f"| {' | '.join(map(str.ljust, row, widths, strict=True))} |" for row in rows
    )
    title = f"### {_markdown(grid.title)}"
    return "\n\n".join([title, "\n".join(lines), *map(_markdown, grid.notes)]) + "\n"


def latex(grid: Grid) -> str:
    """A float as wide as the page, which needs booktabs and graphicx."""
    lines = [
        r"\begin{table*}",
        rf"\caption{{{_latex(' '.join([grid.title + '.', *grid.notes]))}}}",
        r"\resizebox{\textwidth}{!}{%",
        rf"\begin{{tabular}}{{{'l' * len(grid.header)}}}",
        r"\toprule",
        " & ".join(map(_latex, grid.header)) + r" \\",
    ]
    for group in filter(None, grid.groups):
        lines.append(r"\midrule")
        for row in group:
            cells = (_cell(cell, _latex, r"\textbf{%s}") for cell in row)
            lines.append(" & ".join(cells) + r" \\")
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}}", r"\end{table*}", ""])


def html(grid: Grid) -> str:
    rows = ["".join(f"<th>{escape(heading)}</th>" for heading in grid.header)]
    for group in grid.groups:
        rows += [
            "".join(f"<td>{_cell(cell, escape, '<b>%s</b>')}</td>" for cell in row)
            for row in group
        ]
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    notes = "".join(f"<p>{escape(note)}</p>" for note in grid.notes)
    return f"<table><caption>{escape(grid.title)}</caption>{body}</table>{notes}"


def _cell(cell: Cell, quote: Callable[[str], str], bold: str) -> str:
    text = bold % quote(cell.text) if cell.bold else quote(cell.text)
    return f"{text} {quote(cell.detail)}".rstrip()


def _markdown(text: str) -> str:
    return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", " ".join(text.split()))


def _latex(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX)
