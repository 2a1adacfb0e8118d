"""Streams the text in named columns of CSV, JSON Lines and Parquet files."""

import csv
import itertools
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from tf_summ.common.errors import UserError

MAX_CHARACTERS = 1_000_000  # Of one text.
_HEADER_LINES = 50
# The first is in no text, so the commas in a table of one column stay in their cell.
_DELIMITERS = "\x1f,;\t|"

_Rows = Iterator[tuple[str, Sequence[object]]]  # Each row's place, and its cells.


def is_table(path: Path) -> bool:
    return path.suffix.lower() in _READERS


def read(path: Path, columns: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Yields the named cells of each row of a file for which `is_table` holds.

    Names match in any case. A missing value gives "", and a list of strings gives a
    line for each. Blank lines are no rows, but a row whose text is empty is one.
    """
    try:
        for place, cells in _READERS[path.suffix.lower()](path, columns):
            yield tuple(
                _text(cell, f"{path}, {place}: '{column}'")
                for column, cell in zip(columns, cells, strict=True)
            )
    except UnicodeError as error:
        raise UserError(f"{path} is not UTF-8 text; save it as UTF-8.") from error


def _text(cell: object, place: str) -> str:
    if cell is None:
        return ""
    if isinstance(cell, list):
        cell = "\n".join(_text(line, place) for line in cell)
    if not isinstance(cell, str):
        raise UserError(f"{place} holds {cell!r:.40}, not text; name another column.")
    if len(cell) > MAX_CHARACTERS:
        raise UserError(f"{place} is over {MAX_CHARACTERS:,} characters; shorten it.")
    cell.encode()  # JSON can spell half of a surrogate pair, which is no character.
    return cell


def _key(name: str) -> str:
    return "_".join(name.casefold().replace("-", " ").split())


def _positions(names: Sequence[str], columns: Sequence[str], place: str) -> list[int]:
    keys = list(map(_key, names))
    for column in columns:
        if _key(column) not in keys:
            raise UserError(
                f"{place}: no column '{column}' among {list(names)!r:.200}; "
                "name the right one with its flag (see --help)."
            )
        if keys.count(_key(column)) > 1:
            raise UserError(f"{place}: two columns are named '{column}'; rename one.")
    return [keys.index(_key(column)) for column in columns]


def _csv_rows(path: Path, columns: Sequence[str]) -> _Rows:
    # Above our own limit, whose message is the clearer.
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_CHARACTERS))
    with path.open(encoding="utf-8-sig", newline="") as file:
        head = list(itertools.islice(file, _HEADER_LINES))
        if not "".join(head).strip():
            raise UserError(f"{path} is empty.")
        top, delimiter, header = _header(head, columns)
        positions = _positions(header, columns, f"{path}, line {top}")
        lines = itertools.chain(head[top:], file)
        reader = csv.reader(
            lines, delimiter=delimiter, skipinitialspace=True, strict=True
        )
        number = top + 1
        try:
            for cells in reader:
                # In a table of one column, "" is how an empty text is written.
                is_row = "".join(cells).strip() or len(cells) == len(header) == 1
                if is_row and cells != header:
                    _check_width(cells, len(header))
                    yield f"line {number}", [cells[i] for i in positions]
                number = top + reader.line_num + 1
        except csv.Error as error:
            raise UserError(
                f"{path}, line {number}: {error}. Put a cell that holds a delimiter, "
                "a line break or a quote in quotes, and double the quotes inside it."
            ) from error


def _header(lines: Iterable[str], columns: Sequence[str]) -> tuple[int, str, list[str]]:
    """The number, delimiter and cells of the first line to name the most columns."""
    wanted = set(map(_key, columns))
    readings = [
        (number, mark, next(csv.reader([line], delimiter=mark, skipinitialspace=True)))
        for number, line in enumerate((line[:10_000] for line in lines), 1)
        for mark in _DELIMITERS
    ]
    found = max(readings, key=lambda r: len(wanted.intersection(map(_key, r[2]))))
    if wanted.isdisjoint(map(_key, found[2])):
        # No header fits, so the error should list the first line's cells.
        return max(readings[: len(_DELIMITERS)], key=lambda r: len(r[2]))
    return found


def _check_width(cells: list[str], width: int) -> None:
    if len(cells) < width or "".join(cells[width:]).strip():
        raise csv.Error(f"the header has {width} cells, but this row {len(cells)}")


def _json_rows(path: Path, columns: Sequence[str]) -> _Rows:
    with path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            place, fix = f"{path}, line {number}", "write one JSON object a line."
            try:
                row = json.loads(line, strict=False)
            except json.JSONDecodeError as error:
                raise UserError(f"{place}: {error.msg}; {fix}") from error
            if not isinstance(row, dict):
                raise UserError(f"{place} is no object; {fix}")
            cells = list(row.values())
            positions = _positions(list(row), columns, place)
            yield f"line {number}", [cells[i] for i in positions]


def _parquet_rows(path: Path, columns: Sequence[str]) -> _Rows:
    import pyarrow  # Slow to load, and few inputs need it.
    from pyarrow import parquet

    with path.open("rb") as file:
        try:
            # Without a buffer size, a whole row group is read at once.
            table = parquet.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
            names = table.schema_arrow.names
            names = [names[i] for i in _positions(names, columns, str(path))]
            batches = table.iter_batches(256, columns=names)
            rows = (row for batch in batches for row in batch.to_pylist())
            for number, row in enumerate(rows, 1):
                yield f"row {number}", [row[name] for name in names]
        except (pyarrow.ArrowException, OSError) as error:
            raise UserError(
                f"{path} is damaged or not Parquet; fetch or save it again."
            ) from error


_READERS = {
    ".csv": _csv_rows,
    ".tsv": _csv_rows,
    ".json": _json_rows,
    ".jsonl": _json_rows,
    ".ndjson": _json_rows,
    ".parquet": _parquet_rows,
}
