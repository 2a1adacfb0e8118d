"""Summarize mode's input: files, folders, tables and standard input."""

import io
import itertools
import os
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, NamedTuple

from tf_summ.common import files
from tf_summ.common.errors import UserError
from tf_summ.text import compressed, markup, stories, tables

INPUT_FORMATS = ("text", "story", *tables.FORMATS)


class Input(NamedTuple):
    text: str
    file: str
    row: int | None = None  # In a table, from 1.
    column: str = ""  # The text's, as the table spells it.
    cells: Mapping[str, object] = {}  # The whole row.

    @property
    def name(self) -> str:
        file = " ".join(markup.without_controls(self.file).splitlines())
        return file if self.row is None else f"{file}, row {self.row}"


class Survey(NamedTuple):
    inputs: Iterator[Input]
    total: int  # 0 for a stream, which can be read only once.
    columns: list[str]  # Of all its tables; none for a stream.
    is_table: bool


class Source:
    """What --input names. A file's name tells its format, unless one is given."""

    def __init__(self, name: str, column: str, input_format: str = "") -> None:
        if input_format and input_format not in INPUT_FORMATS:
            raise UserError(
                f"--input_format is {input_format}, but must be one of "
                f"{', '.join(INPUT_FORMATS)}."
            )
        if name == "-" and sys.stdin.isatty():
            raise UserError("Give --input, or pipe an article in.")
        self._name, self._column, self._format = name, column, input_format
        self.paths = [] if name == "-" else [*_files(Path(name).expanduser(), set())]
        self.is_folder = name != "-" and Path(name).expanduser().is_dir()

    def __iter__(self) -> Iterator[Input]:
        if self._name == "-":
            yield from _from_stream(_standard_input(), "-", self._column, self._format)
        for path in self.paths:
            yield from _from_path(path, self._column, self._format)

    def holds(self, path: Path) -> bool:
        if self._name == "-":
            return path.is_file() and files.is_open_as(path, sys.stdin)
        return path.exists() and any(map(path.samefile, self.paths))

    def survey(self) -> Survey:
        """Reads files through, so that a bad one is named before any time is spent."""
        inputs = iter(self)
        if (first := next(inputs, None)) is None:
            raise UserError(f"--input={self._name} holds no articles.")
        inputs, is_table = itertools.chain([first], inputs), first.row is not None
        if not (self.paths and all(map(Path.is_file, self.paths))):
            return Survey(inputs, 0, [], is_table)
        count, columns = 0, dict[str, None]()
        for item in inputs:
            count += 1
            columns |= dict.fromkeys(item.cells)
        return Survey(
            iter(self) if count > 1 else iter([first]), count, [*columns], is_table
        )


def _standard_input() -> IO[bytes]:
    """Not through sys.stdin, whose lock a reading thread would hold as Python exits."""
    try:
        return io.FileIO(os.dup(sys.stdin.fileno()))
    except io.UnsupportedOperation:  # A caller has replaced it.
        return sys.stdin.buffer


def _files(path: Path, seen: set[Path]) -> Iterator[Path]:
    """A folder's files to any depth. `seen` stops a loop of links."""
    if not path.is_dir():
        yield path
    elif path.resolve() not in seen:
        seen.add(path.resolve())
        for child in files.children(path):
            if child.is_dir() or child.is_file():
                yield from _files(child, seen)


def _from_path(path: Path, column: str, input_format: str) -> Iterator[Input]:
    suffix = compressed.inner_suffix(path)
    if suffix == ".bin" and not input_format:
        raise UserError(
            f"{path} is prepared data; give it to --mode=decode as --data_path."
        )
    by_name = "story" if suffix == ".story" else tables.format_of(path)
    with compressed.opened(path) as file:
        yield from _from_stream(file, str(path), column, input_format or by_name)


def _from_stream(
    file: IO[bytes], source: str, column: str, input_format: str
) -> Iterator[Input]:
    name = "Standard input" if source == "-" else source
    if input_format in tables.FORMATS:
        rows = tables.read_whole(file, name, input_format, column)
        for row, (text, spelling, cells) in enumerate(rows, 1):
            yield Input(text, source, row, spelling, cells)
        return
    with files.as_text(file, name) as reader:
        text = reader.read(tables.MAX_CHARACTERS + 1)
    # Before the length, as "shorten it" is the wrong advice for a long table.
    if not input_format and (likely := tables.likely_format(text, column)):
        raise UserError(
            f"{name} looks like a table; give --input_format={likely}, or "
            "--input_format=text if it is one article."
        )
    files.check_length(text, name, tables.MAX_CHARACTERS)
    # A story's own summary must not be there to copy.
    yield Input(stories.parse(text)[0] if input_format == "story" else text, source)
