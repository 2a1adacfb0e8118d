"""Reads CSV and TSV, whatever the delimiter, and tells them from prose."""

import csv
import io
import itertools
import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import IO

from tf_summ.common import files
from tf_summ.common.errors import UserError
from tf_summ.text.columns import (
    HEADER_ROWS,
    MAX_CHARACTERS,
    Columns,
    Rows,
    below_header,
    read_lines,
)

_ONE_COLUMN = "\x1f"  # In no text, so that the commas of a lone column stay in it.
_DELIMITERS = f"{_ONE_COLUMN},;\t|"
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_NAME = re.compile(r'"?[\w.-]*"?')


def rows(file: IO[bytes], name: str, columns: Columns) -> Rows:
    # Above our own limit, whose message is the clearer.
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_CHARACTERS))
    with files.as_text(file, name) as reader:
        lines = read_lines(reader, name)
        head = list(itertools.islice(lines, HEADER_ROWS))
        if not "".join(head).strip():
            raise UserError(f"{name} is empty.")
        top, delimiter, header = _header(head, columns)
        positions = columns.positions(header, f"{name}, line {top}")
        body = itertools.chain(head[top:], lines)
        records = _records(body, top + 1, delimiter, len(header), name)
        for number, cells in below_header(records, header):
            yield f"line {number}", columns.cells(header, cells, positions)


def likely_format(text: str, column: str) -> str:
    """Gives "csv" or "tsv" if a text opens with a header and a row to match."""
    lines = list(filter(str.strip, io.StringIO(text[:100_000])))
    if len(lines) > 1 and lines[0].strip() in (column, f'"{column}"'):
        return "csv"
    for mark, top in itertools.product(_DELIMITERS, range(min(5, len(lines) - 1))):
        names = lines[top].rstrip("\n").split(mark)
        if len(names) > 1 and _is_header(names, column, is_first=top == 0):
            below = next(csv.reader(lines[top + 1 :], delimiter=mark))
            if len(names) in (len(below), lines[top + 1].count(mark) + 1):
                return "tsv" if mark == "\t" else "csv"
    return ""


def _is_header(names: list[str], column: str, is_first: bool) -> bool:
    if is_first and all(map(_NAME.fullmatch, names)) and sum(map(bool, names)) > 1:
        return True
    # Prose has a space after its commas, so such a header must be single words.
    is_spaced = names[-1].startswith(" ")
    if is_spaced and not all(_NAME.fullmatch(name.strip()) for name in names):
        return False
    return bool(Columns([column]).count_in(name.strip(' "') for name in names))


def _header(lines: Iterable[str], columns: Columns) -> tuple[int, str, list[str]]:
    """The number, delimiter and cells of the first line to name the most columns."""
    readings = [
        (number, mark, next(csv.reader([line], delimiter=mark, skipinitialspace=True)))
        for number, line in enumerate((line[:10_000] for line in lines), 1)
        for mark in _DELIMITERS
    ]
    found = max(readings, key=lambda r: columns.count_in(r[2]))
    if not columns.count_in(found[2]):
        # No header fits, so the error should list the first line's cells.
        return max(readings[: len(_DELIMITERS)], key=lambda r: len(r[2]))
    return found


def _records(
    lines: Iterator[str], number: int, delimiter: str, width: int, name: str
) -> Iterator[tuple[int, list[str]]]:
    """Each record's first line number, counted from `number`, and its cells."""
    unread: deque[str] = deque()
    taken: list[str] = []  # The lines of the current record.

    def feed() -> Iterator[str]:
        while line := unread.popleft() if unread else next(lines, ""):
            taken.append(line)
            yield line

    while True:
        reader = csv.reader(
            feed(), delimiter=delimiter, skipinitialspace=True, strict=True
        )
        try:
            cells = next(reader, [])
            if not taken:
                return
            _check_width(cells, width)
        except csv.Error as error:
            # Many writers of TSV never quote, so there a quote may be mere text.
            is_plain = delimiter == "\t" or (width == len(taken) == 1)
            if not is_plain or len(cells := _split(taken[0], delimiter)) != width:
                raise UserError(
                    f"{name}, line {number}: {error}. Put a cell that holds a "
                    "delimiter, a line break or a quote in quotes, and double the "
                    "quotes inside it."
                ) from error
            unread.extendleft(reversed(taken[1:]))
            del taken[1:]
        if delimiter == "\t" and len(taken) > 1:
            _check_not_merged(taken, width, f"{name}, line {number}")
        # A lone column's empty cell is "" from a script, a blank line from Excel.
        is_blank = not taken[0].strip() and len(cells) < 2
        if "".join(cells).strip() or (width == 1 and not is_blank):
            yield number, cells
        elif width == 1 or not is_blank:
            yield number, []
        number += len(taken)
        taken.clear()


def _split(line: str, delimiter: str) -> list[str]:
    return [
        quoted[1].replace('""', '"') if (quoted := _QUOTED.fullmatch(cell)) else cell
        for cell in line.rstrip("\n").split(delimiter)
    ]


def _check_width(cells: list[str], width: int) -> None:
    is_short = len(cells) < width and "".join(cells).strip()
    if is_short or "".join(cells[width:]).strip():
        raise csv.Error(f"the header has {width} cells, but this row {len(cells)}")


def _check_not_merged(lines: list[str], width: int, place: str) -> None:
    if all(line.count("\t") == width - 1 for line in lines if line.strip()):
        raise UserError(
            f"{place}: a quote joins {len(lines)} lines that each look like a row. Put "
            "its cell in quotes and double the quotes inside it, or save as JSON Lines."
        )
