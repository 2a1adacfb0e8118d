"""What the readers of all table formats share: named columns, rows and limits."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, NamedTuple

from tf_summ.common.errors import UserError

MAX_CHARACTERS = 1_000_000  # Of one text.
_MAX_HELD_CHARACTERS = 100_000_000  # Of a line or a JSON array, each parsed whole.
HEADER_ROWS = 50  # The header is among these; titles and notes may come before it.

Rows = Iterator[tuple[str, Sequence[object]]]  # Each row's place, and its cells.


class Columns(NamedTuple):
    required: Sequence[str]
    optional: Sequence[str] = ()
    whole: bool = False  # Whether the whole row follows the named cells.

    def cells(
        self, names: Sequence[str], row: Sequence[object], positions: list[int | None]
    ) -> list[object]:
        """What a reader gives of a row."""
        if not self.whole:
            return pick(row, positions)
        named: dict[str, object] = {}
        for name, cell in itertools.zip_longest(names, row, fillvalue=""):
            name = str(name)
            while name in named:  # A sheet may repeat a name, or have several blanks.
                name += "_"
            named[name] = cell
        return [*pick(row, positions), named]

    def count_in(self, names: Iterable[str]) -> int:
        """How many of the required columns are among `names`."""
        return len(set(map(_key, self.required)).intersection(map(_key, names)))

    def positions(self, names: Sequence[str], place: str) -> list[int | None]:
        """Where each column is among `names`; None for an absent optional one."""
        keys = list(map(_key, names))
        for column in self.required:
            if _key(column) not in keys:
                raise UserError(
                    f"{place}: no column '{column}' among {list(names)!r:.200}; "
                    "name the right one with its flag (see --help)."
                )
            if keys.count(_key(column)) > 1:
                raise UserError(
                    f"{place}: two columns are named '{column}'; rename one."
                )
        wanted = map(_key, [*self.required, *self.optional])
        return [keys.index(key) if key in keys else None for key in wanted]


def _key(name: str) -> str:
    return "_".join(name.casefold().replace("-", " ").split())


def pick(cells: Sequence[object], positions: Iterable[int | None]) -> list[object]:
    return [None if i is None or i >= len(cells) else cells[i] for i in positions]


def below_header(
    rows: Iterable[tuple[int, list[str]]], header: list[str]
) -> Iterator[tuple[int, list[str]]]:
    """The numbered rows of a sheet, less repeats of its header and its empty end.

    An empty row, which has no cells, stays before the end, so that results line up
    with the sheet's rows.
    """
    empty = 0
    for number, cells in rows:
        if not cells:
            empty += 1
        elif cells != header:
            yield from ((number - back, []) for back in range(empty, 0, -1))
            empty = 0
            yield number, cells


def read_lines(reader: IO[str], name: str) -> Iterator[str]:
    while line := reader.readline(_MAX_HELD_CHARACTERS + 1):
        yield _held(line, name)


def read_rest(reader: IO[str], name: str) -> str:
    return _held(reader.read(_MAX_HELD_CHARACTERS + 1), name)


def _held(text: str, name: str) -> str:
    if len(text) > _MAX_HELD_CHARACTERS:
        raise UserError(
            f"{name} has a line or JSON array of over {_MAX_HELD_CHARACTERS:,} "
            "characters; save it as JSON Lines, one article a line."
        )
    return text
