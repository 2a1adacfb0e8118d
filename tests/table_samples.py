"""One small table in each format."""

import io
import json
from pathlib import Path

import openpyxl
import pyarrow
from pyarrow import parquet

CASES = Path(__file__).with_name("tables")
COLUMNS = ("article", "highlights")
ROWS = [('Zoë said "go, now"; she left.', "One\nTwo"), ("Второй.", "")]
CSV = 'article,highlights\n"Zoë said ""go, now""; she left.","One\nTwo"\nВторой.,\n'  # noqa: RUF001
JSONL = "".join(json.dumps(dict(zip(COLUMNS, r, strict=True))) + "\n" for r in ROWS)


def save(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def as_parquet(rows):
    buffer = io.BytesIO()
    parquet.write_table(pyarrow.table(list(zip(*rows, strict=True)), COLUMNS), buffer)
    return buffer.getvalue()


def as_workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()
