"""Summarize mode's output: text, JSON Lines, CSV or a page."""

import contextlib
import csv
import json
import logging
import math
import os
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from tf_summ.cli.inputs import Input
from tf_summ.common import files
from tf_summ.common.errors import UserError
from tf_summ.inference import rows
from tf_summ.text import language, markup
from tf_summ.text.grounding import DESCRIPTIONS
from tf_summ.text.readable import Summary

log = logging.getLogger(__name__)

FORMATS = ("text", "jsonl", "csv", "html")
_BY_SUFFIX = {".jsonl": "jsonl", ".ndjson": "jsonl", ".csv": "csv"}
_BY_SUFFIX |= {".html": "html", ".htm": "html"}
_NOT_WRITTEN = (".json", ".tsv", ".xls", ".xlsx", ".parquet", ".gz")

Results = Iterable[tuple[Input, Summary]]


def format_of(output: str) -> str:
    if (suffix := Path(output).suffix.lower()) in _NOT_WRITTEN:
        raise UserError(
            f"--output={output}: we write no {suffix}; end it in .csv, .jsonl, .html "
            "or .txt, or give --output_format."
        )
    return _BY_SUFFIX.get(suffix, "text")


@contextlib.contextmanager
def opened(output: str, output_format: str) -> Iterator[IO[str]]:
    """Standard output, or a file that takes its name only when it is whole."""
    path = Path(output).expanduser()
    if output == "-" or files.is_open_as(path, sys.stdout):
        yield sys.stdout
        return
    if path.is_dir() or output.endswith(("/", os.sep)):
        raise UserError(f"--output={output} is a folder; give a file's name.")
    # Excel takes a CSV file for UTF-8 only if it has a byte-order mark.
    encoding = "utf-8-sig" if output_format == "csv" else "utf-8"
    is_special = path.exists() and not path.is_file()  # A device or a named pipe.
    path = path if is_special else path.resolve()
    target = contextlib.nullcontext(path) if is_special else files.replacing(path)
    with target as draft, draft.open("w", encoding=encoding, newline="") as file:
        yield file


def as_text(results: Results, out: IO[str], headed: bool) -> None:
    for item, summary in results:
        heading = [f"==> {item.name} <=="] * headed
        print(*heading, summary.text, sep="\n", file=out, flush=True)
        for warning in _warnings(summary):
            log.warning("%s: %s", item.name, warning)


def as_jsonl(results: Results, out: IO[str]) -> None:
    renamed = _renamer(rows.KEYS)
    for item, summary in results:
        row = {
            renamed(name, item.cells): _finite(value)
            for name, value in item.cells.items()
            if name != item.column
        } | rows.as_row(summary, item.text, item.file, item.row)
        line = json.dumps(row, ensure_ascii=False, default=str)
        # Half of a surrogate pair can be written only as an escape.
        print(line.encode(errors="backslashreplace").decode(), file=out, flush=True)


def as_csv(results: Results, out: IO[str], columns: list[str], by_file: bool) -> None:
    """`columns` are the inputs', if known; else the first row has them."""
    writer = csv.writer(out, lineterminator="\n")

    def write(values: list[Any]) -> None:
        cells = map(_cell, values)
        writer.writerow(map(markup.without_controls, cells) if out.isatty() else cells)
        out.flush()

    renamed = _renamer(["summary", *["file"] * by_file])
    for number, (item, summary) in enumerate(results):
        if not number:
            columns = columns or list(item.cells)
            names = [renamed(name, columns) for name in columns]
            write([*["file"] * by_file, *names, "summary"])
        if new := item.cells.keys() - set(columns):
            raise UserError(
                f"{item.name} has the key '{min(new)}', which the first row lacks; "
                "give the table as a file, or use --output_format=jsonl."
            )
        cells = [*[item.file] * by_file, *map(item.cells.get, columns), summary.text]
        write(cells)


def as_html(results: Results, out: IO[str], title: str) -> None:
    from tf_summ.reports import page

    entries = []
    for item, summary in results:
        notes = _warnings(summary) + [language.NOTICE] * summary.foreign
        if summary.cut_at is not None:
            notes.append(f"Only the first {summary.cut_at:,} characters were read")
        panel = page.SummaryPanel(
            "Summary",
            summary.text,
            [page.Copy(*copy) for copy in summary.copies],
            note=". ".join(notes),
            warnings=[doubt.kind for doubt in summary.doubts],
        )
        entries.append(page.Entry(item.name, summary.article, [panel]))
    print(page.render(title, entries), file=out)


def _warnings(summary: Summary) -> list[str]:
    return [
        f"{DESCRIPTIONS[kind]}: “{summary.text[at.start : at.stop]}”"
        for kind, at in summary.doubts
    ]


def _renamer(ours: Collection[str]) -> Callable[[str, Collection[str]], str]:
    """Gives an input's column another name where it has one of ours, and says so."""
    told = set()

    def renamed(name: str, others: Collection[str]) -> str:
        new = name
        while new in ours or (new != name and new in others):
            new = f"input_{new}"
        if new != name and name not in told:
            told.add(name)
            log.warning("The input's column '%s' is '%s' in the output.", name, new)
        return new

    return renamed


def _finite(value: Any) -> Any:
    """JSON has no NaN, which is what pandas writes for a missing value."""
    if isinstance(value, list):
        return list(map(_finite, value))
    if isinstance(value, dict):
        return {key: _finite(inner) for key, inner in value.items()}
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _cell(value: Any) -> str:
    """A spreadsheet runs a cell that starts like a formula, even in quotes."""
    if (value := _finite(value)) is None:
        return ""
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False, default=str)
    text = str(value).encode(errors="replace").decode()
    is_formula = re.match(r"\s*[=+@-].", markup.without_controls(text), re.DOTALL)
    is_number = re.fullmatch(r"[+-]?[\d.,]*\d(?:[eE][+-]?\d+)?%?", text)
    return f"'{text}" if is_formula and not is_number else text
