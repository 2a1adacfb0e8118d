"""Reads raw articles and their highlights from story files, archives and tables."""

import gzip
import io
import os
import tarfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, NamedTuple

from tf_summ.common import files
from tf_summ.common.errors import UserError
from tf_summ.text import tables


class Story(NamedTuple):
    """Raw text, in passages that each end a sentence."""

    article: list[str]
    highlights: list[str]
    name: str = ""  # Of a .story file, without the suffix.
    split: str = ""  # Empty while it is left to chance.


def find(path: Path) -> list[Path]:
    """The sources that an input stands for. A folder of stories is one source."""
    if not path.exists():
        raise UserError(f"--input={path} does not exist.")
    if not path.is_dir():
        found = [path] if _is_story(path) or _holds_many(path) else []
    elif any(_story_files(path)):
        found = [path]
    else:
        found = list(filter(_holds_many, _children(path)))
    if not found:
        raise UserError(
            f"--input={path} is not a .story, .tgz, .csv, .tsv, .jsonl or .parquet "
            "file, nor a folder with any."
        )
    return found


def read(source: Path, columns: Sequence[str]) -> Iterator[Story]:
    """`columns` are those of a table's article and highlights."""
    if source.is_dir() or _is_story(source):
        for path in _story_files(source):
            with path.open("rb") as file:
                yield _parse(file, path)
    elif tables.is_table(source):
        for article, highlights in tables.read(source, columns):
            yield Story([article], _lines(highlights))
    else:
        yield from _read_archive(source)


def _is_story(path: Path) -> bool:
    # macOS puts a hidden "._a.story" of binary attributes beside "a.story".
    return path.suffix.lower() == ".story" and not path.name.startswith(".")


def _holds_many(path: Path) -> bool:
    return tables.is_table(path) or path.name.lower().endswith((".tgz", ".tar.gz"))


def _children(folder: Path) -> Iterator[Path]:
    # Not a glob, which passes over a folder that it may not read.
    return (folder / name for name in sorted(os.listdir(folder)) if name[0] != ".")


def _story_files(path: Path) -> Iterator[Path]:
    if path.is_dir():
        for child in _children(path):
            yield from _story_files(child)
    elif _is_story(path):
        yield path


def _read_archive(path: Path) -> Iterator[Story]:
    """Reads members in memory; nothing is ever unpacked."""
    count = 0
    try:
        with gzip.open(path) as stream, tarfile.open(fileobj=stream, mode="r:") as tar:
            while member := tar.next():
                tar.members.clear()  # type: ignore[attr-defined]  # Else it keeps all.
                if member.isfile() and _is_story(Path(member.name)):
                    file = tar.extractfile(member)
                    assert file
                    count += 1
                    yield _parse(file, Path(f"{path}/{member.name}"))
            # tarfile takes a damaged header for the end; gzip's checksum tells.
            stream.seek(0, io.SEEK_END)
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise UserError(
            f"{path} is damaged or not a .tgz archive ({error}); fetch it again."
        ) from error
    if not count:
        raise UserError(f"{path} holds no .story files.")


def _parse(file: IO[bytes], path: Path) -> Story:
    """As in the original, each line is a passage, even one that was only wrapped."""
    text = files.decode(file, path, tables.MAX_CHARACTERS)
    story = Story([], [], path.stem)
    part = story.article
    for line in _lines(text):
        if line.lower().startswith("@highlight"):
            part = story.highlights
        else:
            part.append(line)
    return story


def _lines(text: str) -> list[str]:
    return [stripped for line in text.splitlines() if (stripped := line.strip())]
