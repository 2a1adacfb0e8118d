"""Streams the text in named columns of CSV, JSON, Parquet and Excel files."""

import io
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

from tf_summ.common import files
from tf_summ.common.errors import UserError
from tf_summ.text import compressed, csv_tables, json_tables
from tf_summ.text.columns import MAX_CHARACTERS as MAX_CHARACTERS
from tf_summ.text.columns import Columns, Rows, pick


def format_of(path: Path) -> str:
    """The one of `FORMATS` that a file's name tells, else ""."""
    suffix = compressed.inner_suffix(path)[1:].replace("ndjson", "jsonl")
    return suffix if suffix in FORMATS else ""


def is_table(path: Path) -> bool:
    return bool(format_of(path))


def likely_format(text: str, column: str) -> str:
    """The format of a text that looks like a table and not like prose, else ""."""
    return json_tables.likely_format(text) or csv_tables.likely_format(text, column)


def read(
    path: Path, columns: Sequence[str], optional: Sequence[str] = ()
) -> Iterator[tuple[str, ...]]:
    """Yields the named cells of each row of a file for which `is_table` holds.

    Names match in any case. A missing value gives "", and a list of strings gives a
    line for each. A row whose text is empty keeps its place. The `optional` columns,
    such as an id, come last; they may be absent, and may hold numbers.
    """
    with compressed.opened(path) as file:
        yield from read_stream(file, str(path), format_of(path), columns, optional)


def read_stream(
    file: IO[bytes],
    name: str,
    table_format: str,
    columns: Sequence[str],
    optional: Sequence[str] = (),
) -> Iterator[tuple[str, ...]]:
    """As `read`, from a stream that errors call `name`."""
    for place, cells in _READERS[table_format](file, name, Columns(columns, optional)):
        texts = (
            _text(cell, f"{name}, {place}: '{column}'")
            for column, cell in zip(columns, cells, strict=False)
        )
        extras = ("" if _is_missing(c) else str(c) for c in cells[len(columns) :])
        yield (*texts, *extras)


def read_whole(
    file: IO[bytes], name: str, table_format: str, column: str
) -> Iterator[tuple[str, str, dict[str, object]]]:
    """Yields each row's text, the column's name as it is spelled, and the row."""
    columns = Columns([column], whole=True)
    for place, (cell, row) in _READERS[table_format](file, name, columns):
        assert isinstance(row, dict)
        spelling = next((key for key in row if columns.count_in([key])), column)
        yield _text(cell, f"{name}, {place}: '{column}'"), spelling, row


def _is_missing(cell: object) -> bool:
    return cell is None or (isinstance(cell, float) and math.isnan(cell))  # pandas'.


def _text(cell: object, place: str) -> str:
    if _is_missing(cell):
        return ""
    if isinstance(cell, list):
        cell = "\n".join(_text(line, place) for line in cell)
    if not isinstance(cell, str):
        raise UserError(f"{place} holds {cell!r:.40}, not text; name another column.")
    files.check_length(cell, place, MAX_CHARACTERS)
    try:
        cell.encode()
    except UnicodeEncodeError as error:  # JSON can spell half of a surrogate pair.
        raise UserError(
            f"{place} holds {cell[error.start]!a}, half of a character; remove it."
        ) from error
    return cell


def _seekable(file: IO[bytes]) -> IO[bytes]:
    """Parquet and Excel files are read from their end, which a pipe does not allow."""
    return file if file.seekable() else io.BytesIO(file.read())


def _excel_rows(file: IO[bytes], name: str, columns: Columns) -> Rows:
    from tf_summ.text import excel_tables  # Slow to load, and few inputs need it.

    return excel_tables.rows(_seekable(file), name, columns)


def _parquet_rows(file: IO[bytes], name: str, columns: Columns) -> Rows:
    import pyarrow  # Slow to load, and few inputs need it.
    from pyarrow import parquet

    try:
        # Without a buffer size, a whole row group is read at once.
        table = parquet.ParquetFile(
            _seekable(file), buffer_size=2**20, pre_buffer=False
        )
        names = table.schema_arrow.names
        positions = columns.positions(names, name)
        wanted = names if columns.whole else filter(None, pick(names, positions))
        batches = table.iter_batches(256, columns=list(wanted))
        rows = (row for batch in batches for row in _as_dicts(batch))
        for number, row in enumerate(rows, 1):
            yield (
                f"row {number}",
                columns.cells(names, [*map(row.get, names)], positions),
            )
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        raise UserError(
            f"{name} is damaged or not Parquet; fetch or save it again."
        ) from error


def _as_dicts(batch: Any) -> list[dict[str, object]]:
    """Times in nanoseconds become text, as Python's own cannot hold them."""
    for index, field in enumerate(batch.schema):
        if getattr(field.type, "unit", "") == "ns":
            batch = batch.set_column(index, field.name, batch[index].cast("string"))
    return batch.to_pylist()


_READERS = {
    "csv": csv_tables.rows,
    "tsv": csv_tables.rows,
    "json": json_tables.rows,
    "jsonl": json_tables.rows,
    "parquet": _parquet_rows,
    "xlsx": _excel_rows,
}
FORMATS = tuple(_READERS)
