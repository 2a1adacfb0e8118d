"""Reads JSON Lines, and JSON that is an array of objects."""

import itertools
import json
import re
from collections.abc import Iterator
from typing import IO

from tf_summ.common import files
from tf_summ.common.errors import UserError
from tf_summ.text.columns import Columns, Rows, read_lines, read_rest

_FIX = "write one JSON object a line, or an array of objects."
_OPENING = re.compile(r'\s*(?P<array>\[\s*)?\{\s*"[^"\n]*"\s*:')


def rows(file: IO[bytes], name: str, columns: Columns) -> Rows:
    with files.as_text(file, name) as reader:
        for number, (place, row) in enumerate(_values(reader, name)):
            if not isinstance(row, dict):
                raise UserError(f"{name}, {place} is no object; {_FIX}")
            # Spark writes no key for a null. Only a summary can do without its text.
            if number and columns.whole and not columns.count_in(row):
                yield place, [None, row]
                continue
            positions = columns.positions(list(row), f"{name}, {place}")
            yield place, columns.cells(list(row), list(row.values()), positions)


def likely_format(text: str) -> str:
    """Gives "json" or "jsonl" if a text opens as one of them does."""
    if not (opening := _OPENING.match(text)):
        return ""
    return "json" if opening["array"] else "jsonl"


def _values(reader: IO[str], name: str) -> Iterator[tuple[str, object]]:
    """The content tells which form it is, as both are often named .json."""
    lines = ((n, s) for n, s in enumerate(read_lines(reader, name), 1) if s.strip())
    if not (first := next(lines, None)):
        return
    number, line = first
    if line.lstrip().startswith("[") or line.strip() == "{":
        value = _parse(line + read_rest(reader, name), name, number)
        for item, row in enumerate(value if isinstance(value, list) else [value], 1):
            yield f"item {item}", row
    else:
        for number, line in itertools.chain([first], lines):
            yield f"line {number}", _parse(line.rstrip(), name, number)


def _parse(text: str, name: str, first_line: int) -> object:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        number = first_line + error.lineno - 1
        raise UserError(f"{name}, line {number}: {error.msg}; {_FIX}") from error
    except (RecursionError, ValueError) as error:
        raise UserError(
            f"{name}, line {first_line}: a value is too deep or long; {_FIX}"
        ) from error
