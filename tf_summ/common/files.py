"""Reading and writing text files."""

import contextlib
import fcntl
import io
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from tf_summ.common.errors import UserError


def read_text(path: Path, limit: int = 0) -> str:
    with path.open("rb") as file:
        return decode(file, path, limit)


def decode(file: IO[bytes], name: object, limit: int = 0) -> str:
    """Reads UTF-8, with or without a byte-order mark, whatever the line ends.

    A text of more than `limit` characters, if that is set, is refused unread.
    """
    try:
        with io.TextIOWrapper(file, "utf-8-sig") as reader:
            text = reader.read(limit + 1 if limit else -1)
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:  # As in UTF-16, which may otherwise pass for UTF-8.
        raise UserError(f"{name} is not UTF-8 text; save it as UTF-8.")
    if len(text) > limit > 0:
        raise UserError(f"{name} is over {limit:,} characters; shorten it.")
    return text


def read_json(path: Path) -> Any:
    return _parse(read_text(path), path)


def _parse(text: str, path: Path) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise UserError(f"{path} is not valid JSON: {error}.") from error


def write_text(path: Path, text: str) -> None:
    """Writes a file so that a reader sees the old text or the new, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    draft.write_text(text, encoding="utf-8")
    publish(draft, path)


def publish(draft: Path, path: Path) -> None:
    """Renames a file once it is on the disk, so that a power cut cannot empty it."""
    with draft.open("rb") as file:
        os.fsync(file.fileno())
    draft.replace(path)


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def append_row(path: Path, row: dict[str, Any]) -> None:
    """Adds one object to a JSON Lines file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.write(json.dumps(row) + "\n")


def read_rows(path: Path) -> list[dict[str, Any]]:
    """Reads what `append_row` wrote, less a last line that a crash cut short."""
    if not path.exists():
        return []
    return [_parse(line, path) for line in read_text(path).split("\n")[:-1]]


def write_rows(path: Path, rows: list[dict[str, Any]]) -> None:
    write_text(path, "".join(json.dumps(row) + "\n" for row in rows))


@contextlib.contextmanager
def locked(folder: Path, wait: bool = False) -> Iterator[None]:
    """Keeps a second writer out of a folder. The lock ends with the process."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ".lock").open("w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            raise UserError(
                f"Another process is writing to {folder}; wait for it or stop it."
            ) from None
        yield
