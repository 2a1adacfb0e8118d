"""Reads the sheet of an Excel workbook that has the wanted columns."""

import datetime
import io
import itertools
import re
import warnings
import zipfile
from collections.abc import Iterator
from typing import IO, Any

import openpyxl
from openpyxl.utils.escape import unescape

from tf_summ.common.errors import UserError
from tf_summ.text import compressed
from tf_summ.text.columns import HEADER_ROWS, Columns, Rows, below_header

_MAX_ROWS = 2**20  # Excel's own limit.
# openpyxl passes on what its zip and XML readers raise, which share no class.
_DAMAGE = (
    *(zipfile.BadZipFile, *compressed.DAMAGE, OSError),
    *(SyntaxError, LookupError, TypeError, ValueError),
)


class _ErrorValue(str):
    """Such as #NAME?, which Excel makes of a text that starts with "-" or "="."""


def rows(file: IO[bytes], name: str, columns: Columns) -> Rows:
    try:
        sheet, top, header = _table(_sheets(file, name), name, columns)
        positions = columns.positions(header, f"{name}, sheet '{sheet.title}'")
        body = itertools.islice(enumerate(_cells(sheet), 1), top, None)
        for number, cells in below_header(body, header):
            picked = columns.cells(header, cells, positions)
            for cell in picked[: len(columns.required)]:
                if isinstance(cell, _ErrorValue):
                    raise UserError(
                        f"{name}, row {number} holds Excel's error {cell}; format the "
                        "cell as text and enter it again."
                    )
            yield f"row {number}", picked
    except _DAMAGE as error:
        raise UserError(
            f"{name} is damaged, has a password or is not an .xlsx workbook; save it "
            "again from Excel."
        ) from error


def _sheets(file: IO[bytes], name: str) -> list[Any]:
    with zipfile.ZipFile(file) as archive:
        unpacked = sum(part.file_size for part in archive.infolist())
    compressed.check_expansion(name, file.seek(0, io.SEEK_END), unpacked)
    with warnings.catch_warnings(action="ignore"):  # About styles, which we ignore.
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
    return [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]


def _table(
    sheets: list[Any], name: str, columns: Columns
) -> tuple[Any, int, list[str]]:
    """The sheet, number and cells of the first row to name the most columns."""
    heads = [
        (sheet, number, cells)
        for sheet in sheets
        for number, cells in enumerate(itertools.islice(_cells(sheet), HEADER_ROWS), 1)
        if cells
    ]
    if not heads:
        raise UserError(f"{name} is empty.")
    fitting = {
        sheet.title: None
        for sheet, _, cells in heads
        if columns.count_in(cells) == columns.count_in(columns.required)
    }
    if len(fitting) > 1:
        raise UserError(
            f"{name} has such a table on the sheets {list(fitting)!r:.200}; save each "
            "as a file of its own."
        )
    return max(heads, key=lambda head: columns.count_in(head[2]))


def _cells(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Some writers state too few rows.
    for row in itertools.islice(sheet.iter_rows(), _MAX_ROWS):
        cells = list(map(_text, row))
        yield cells if "".join(cells).strip() else []


def _text(cell: Any) -> str:
    if cell.value is None:
        return ""
    if cell.data_type == "e":
        return _ErrorValue(cell.value)
    if isinstance(cell.value, datetime.datetime):
        return str(cell.value).removesuffix(" 00:00:00")
    # As for a postal code, whose leading zeros are only in its format.
    if isinstance(cell.value, int) and re.fullmatch("0{2,}", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))
    # A carriage return is stored as _x000D_.
    return unescape(str(cell.value)).replace("\r\n", "\n")
