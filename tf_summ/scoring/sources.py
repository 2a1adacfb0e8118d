"""Summaries, references and articles as users keep them: in folders, lines, tables."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tf_summ.common import files
from tf_summ.common.errors import UserError
from tf_summ.scoring.forms import Layout
from tf_summ.text import tables

# The usual names of each kind's column, of which the first that a table has is read.
COLUMNS = {
    "decoded": ("decoded", "prediction", "generated", "hypothesis", "summary"),
    "reference": ("reference", "references", "highlights", "abstract", "target"),
    "articles": ("article", "document", "text"),
}
BY_ORDER = "none"  # As the name of the column of ids.
# As the A of DUC's "bridge.A.001.txt", which tells a document's references apart.
_WRITER = re.compile(r"(?<![A-Za-z])[A-Za-z](?![A-Za-z])")

Key = int | str


class Source(NamedTuple):
    path: Path
    kind: str = "decoded"  # A key of COLUMNS. Only references may be several.
    column: str = ""  # Of a table; for several references, names between commas.
    id_column: str = ""


class Documents(NamedTuple):
    source: Source
    texts: dict[Key, list[str]]  # By id, else by place from 0.
    layout: Layout
    has_ids: bool
    columns: Sequence[str] = ()  # Those that were read, if it is a table.


def read(source: Source) -> Documents:
    if source.path.is_dir():
        return Documents(source, _folder(source), "sentence a line", has_ids=True)
    if tables.is_table(source.path):
        return _table(source)
    return Documents(source, _lines(source.path), "one line", has_ids=False)


def own_references(source: Source) -> bool:
    """Whether a table has the column that `source` would read, beside its summaries."""
    if source.path.is_dir() or not tables.is_table(source.path):
        return False
    names = source.column.split(",")[:1] if source.column else COLUMNS["reference"]
    return any(_has(source.path, name) for name in names)


def _folder(source: Source) -> dict[Key, list[str]]:
    """Documents by the number, or else the name, of their files."""
    found: dict[Key, list[Path]] = {}
    for file in source.path.iterdir():
        if file.is_file() and not file.name.startswith("."):
            numbers = re.findall(r"[0-9]+", file.stem)
            key = int(numbers[0]) if len(numbers) == 1 else file.stem
            found.setdefault(key, []).append(file)
    for key, (first, *others) in found.items():
        for other in others:
            alike = _WRITER.sub("", first.name) == _WRITER.sub("", other.name)
            if not (alike and source.kind == "reference"):
                raise UserError(
                    f"{first} and {other} are both document {key}; remove one. Only "
                    "references may be several, named as x.A.1.txt and x.B.1.txt are."
                )
    order = sorted(found, key=lambda key: (isinstance(key, str), key))
    return {key: list(map(files.read_text, sorted(found[key]))) for key in order}


def _lines(path: Path) -> dict[Key, list[str]]:
    text = files.read_text(path)
    lines = text.removesuffix("\n").split("\n") if text else []
    # A header or JSON's keys would be scored as words that all documents share.
    cells = {
        cell.strip('" ') for cell in re.split("[\t,;]", "".join(lines[:1]).lower())
    }
    headings = {"id", *(name for names in COLUMNS.values() for name in names)}
    is_header = cells <= headings or len(cells & headings) > 1
    if lines and (is_header or re.match(r'[\s\[]*\{\s*"', text)):
        raise UserError(
            f"{path} looks like a table; end its name in .csv, .tsv or .jsonl."
        )
    return {place: [line] for place, line in enumerate(lines)}


def _table(source: Source) -> Documents:
    path, columns = source.path, _columns(source)
    ids = _ids(source, columns[0])
    rows = list(tables.read(path, columns))
    texts: dict[Key, list[str]] = {}
    for place, cells in enumerate(rows):
        key = ids[place] if ids else place
        if key in texts and source.kind != "reference":
            # In a table with a row for each reference, the other cells repeat.
            if texts[key] == list(cells):
                continue
            raise UserError(
                f"{path} has different texts with the id {key}; keep one, or give "
                f"--id_column={BY_ORDER} to match rows by their order."
            )
        # Documents need not all have as many references as there are columns.
        texts.setdefault(key, []).extend(list(filter(str.strip, cells)) or cells[:1])
    return Documents(source, texts, "unknown", bool(ids), columns)


def _columns(source: Source) -> list[str]:
    if source.column:
        several = source.kind == "reference"
        return source.column.split(",") if several else [source.column]
    names = [*COLUMNS[source.kind], *["summary"] * (source.kind == "reference")]
    if name := next((name for name in names if _has(source.path, name)), None):
        return [name]
    raise UserError(
        f"{source.path} has no column named {' or '.join(names)}; name the right one "
        f"with --{source.kind.removesuffix('s')}_column."
    )


def _ids(source: Source, text_column: str) -> list[Key]:
    """Empty for a table that has none."""
    if (column := source.id_column or "id") == BY_ORDER:
        return []
    ids = [id_.strip() for _, id_ in tables.read(source.path, [text_column], [column])]
    if not any(ids) and not source.id_column:
        return []
    if "" in ids:
        raise UserError(
            f"{source.path}: row {ids.index('') + 1} has no {column}; fill it in, or "
            f"give --id_column={BY_ORDER} to match rows by their order."
        )
    # Files are named 000042, and a data frame with a gap writes 42.0.
    numbers = (re.fullmatch(r"([0-9]+)(?:\.0+)?", each) for each in ids)
    return [int(n[1]) if n else each for n, each in zip(numbers, ids, strict=True)]


def _has(path: Path, column: str) -> bool:
    try:
        next(tables.read(path, [column]), None)
    except UserError as error:
        if f"no column '{column}'" not in str(error):
            raise
        return False
    return True
