"""Reading and writing text files."""

import contextlib
import errno
import functools
import io
import json
import logging
import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from tf_summ.common.errors import UserError

log = logging.getLogger(__name__)

_SAMPLE_BYTES = 4 * 2**20  # A longer file's encoding is told from this much of it.
# Nearly any bytes decode as Windows-1252, but no text holds these.
_BINARY = re.compile(r"[\x00-\x06\x0e-\x19]")
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT)
_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.ENOTSUP, errno.EOPNOTSUPP)


def children(folder: Path) -> list[Path]:
    """What a folder holds, in order, less hidden files and Windows' and Office's."""
    # Not a glob, which passes over a folder that it may not read.
    names = sorted({*os.listdir(folder)} - {"desktop.ini", "Thumbs.db"})
    return [folder / name for name in names if not name.startswith((".", "~$"))]


def read_text(path: Path, limit: int = 0) -> str:
    with path.open("rb") as file:
        return decode(file, path, limit)


def decode(file: IO[bytes], name: object, limit: int = 0) -> str:
    """A text of more than `limit` characters, if that is set, is refused unread."""
    with as_text(file, name) as reader:
        text = reader.read(limit + 1 if limit else -1)
    check_length(text, name, limit)
    return text


def check_length(text: str, name: object, limit: int) -> None:
    if len(text) > limit > 0:
        raise UserError(f"{name} is over {limit:,} characters; shorten it.")


@contextlib.contextmanager
def as_text(file: IO[bytes], name: object) -> Iterator[IO[str]]:
    """Streams UTF-8, UTF-16 or Windows-1252, with every line end as a line feed."""
    from bs4 import UnicodeDammit

    stream: io.BufferedReader[Any] = io.BufferedReader(file, _SAMPLE_BYTES)
    sample = stream.peek()
    # A pipe gives only what has come so far. Such a part may end inside a character.
    if len(sample) == _SAMPLE_BYTES or not file.seekable():
        sample = sample.rstrip(bytes(range(0x80, 0x100))) or sample
    sample += b"  "  # The library takes an empty text for a failure.
    # It tries a byte-order mark, then these in order. Latin-1 fits any bytes, which
    # keeps it from going on to guess by statistics.
    found = UnicodeDammit(sample, user_encodings=["utf-8", "cp1252", "latin-1"])
    encoding = found.detector.sniffed_encoding or found.original_encoding
    text = found.unicode_markup or ""
    if (
        encoding == "latin-1"
        or (encoding == "cp1252" and _BINARY.search(text))
        # Exports leave a stray NUL, but UTF-16 without its mark is full of them.
        or (encoding == "utf-8" and text.count("\0") > len(text) / 100)
    ):
        raise UserError(
            f"{name} is not UTF-8, Windows-1252 or UTF-16 with a byte-order mark: it "
            "is binary, or in another encoding. Save it as UTF-8 text."
        )
    if encoding == "cp1252":
        log.warning(
            "warning: %s is not UTF-8, so it is read as Windows-1252; if its letters "
            "come out wrong, save it as UTF-8.",
            name,
        )
    stream.read(len(sample) - len(found.markup))  # The byte-order mark.
    try:
        with io.TextIOWrapper(stream, encoding) as reader:
            yield reader
    except UnicodeDecodeError as error:
        raise UserError(
            f"{name} starts as {str(encoding).upper()}, but is cut short or changes "
            "encoding; save it as UTF-8."
        ) from error


def read_json(path: Path) -> Any:
    return _parse(read_text(path), path)


def read_object(path: Path) -> dict[str, Any]:
    """Reads a JSON file that must hold one object, such as config.json."""
    if not isinstance(value := read_json(path), dict):
        raise UserError(
            f"{path} holds {json.dumps(value):.40}, not a JSON object; restore the "
            "file."
        )
    return value


def _parse(text: str, path: Path) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise UserError(f"{path} is not valid JSON: {error}.") from error


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Names `path` in the error of a failed write, which comes without a name."""
    try:
        yield
    except OSError as error:
        if error.errno in _DISK_FULL:
            raise UserError(
                f"Cannot write {path}: {error.strerror}; free some space, or write to "
                "another disk."
            ) from error
        if error.errno and not error.filename:
            error.filename = str(path)
        raise


def write_text(path: Path, text: str) -> None:
    """Writes a file so that a reader sees the old text or the new, never a part."""
    write_bytes(path, text.encode())


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(data)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A hidden file to write, which takes the place of `path` if no error comes."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            # Before it has content, so that a private file stays private.
            draft.touch(path.stat().st_mode | stat.S_IWUSR if path.exists() else 0o666)
            yield draft
            publish(draft, path)
        finally:
            draft.unlink(missing_ok=True)


def is_open_as(path: Path, stream: IO[Any]) -> bool:
    """Whether a stream, such as standard input, is that file."""
    try:
        return os.path.samestat(path.stat(), os.fstat(stream.fileno()))
    except OSError:
        return False


def publish(draft: Path, path: Path) -> None:
    """Renames a file once it is on the disk, so that a power cut cannot empty it."""
    with writing(path), draft.open("r+b") as file:  # Windows syncs only for a writer.
        os.fsync(file.fileno())
    draft.replace(path)


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def append_row(path: Path, row: dict[str, Any]) -> None:
    """Adds one object to a JSON Lines file."""
    with writing(path):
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
    import filelock

    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        file = (folder / ".lock").open("a")
    with file:
        try:
            # Not FileLock, whose fallback is a marker file that outlives a killed job.
            is_free = filelock.lock_descriptor(file.fileno(), blocking=wait)
        except OSError as error:
            if error.errno not in _NO_LOCKS:
                raise
            is_free = True
            _warn_of_no_locks(folder)
        if not is_free:
            raise UserError(
                f"Another process is writing to {folder}; wait for it or stop it."
            )
        yield


@functools.cache  # Once for a folder, though it is locked at every checkpoint.
def _warn_of_no_locks(folder: Path) -> None:
    log.warning(
        "warning: %s is on a disk without file locks; let only one process write to "
        "it at a time.",
        folder,
    )
