"""Reads raw articles and their highlights from story files, archives and tables."""

import gzip
import io
import tarfile
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath
from typing import IO, NamedTuple

from tf_summ.common import files
from tf_summ.common.errors import UserError
from tf_summ.text import compressed, stories, tables


class Story(NamedTuple):
    """Raw text, in passages that each end a sentence."""

    article: list[str]
    highlights: list[str]
    name: str = ""  # A .story file's name without the suffix, or a row's `id`.
    # What in its source may name a split: its folders, or its row's `split`.
    labels: Sequence[str] = ()
    split: str = ""  # Empty while it is left to chance.


def find(path: Path) -> list[Path]:
    """The sources that an input stands for. A folder of stories is one source."""
    if not path.exists():
        raise UserError(f"--input={path} does not exist.")
    if not path.is_dir():
        found = [path] if stories.is_story(path) or _holds_many(path) else []
    elif any(_story_files(path)):
        found = [path]
    else:
        found = list(filter(_holds_many, files.children(path)))
    if not found:
        raise UserError(
            f"--input={path} is not a .story, .tgz, .csv, .tsv, .json, .jsonl, "
            ".parquet or .xlsx file, nor a folder with any."
        )
    return found


def read(source: Path, columns: Sequence[str]) -> Iterator[Story]:
    """`columns` are those of a table's article and highlights."""
    if source.is_dir() or stories.is_story(source):
        for path in _story_files(source):
            with path.open("rb") as file:
                yield _story(file, source, path.relative_to(source))
    elif tables.is_table(source):
        rows = tables.read(source, columns, optional=["id", "split"])
        for article, highlights, id_, split in rows:
            yield Story([article], _lines(highlights), id_.strip(), [split])
    else:
        yield from _read_archive(source)


def _holds_many(path: Path) -> bool:
    return tables.is_table(path) or path.name.lower().endswith((".tgz", ".tar.gz"))


def _story_files(path: Path) -> Iterator[Path]:
    if path.is_dir():
        for child in files.children(path):
            yield from _story_files(child)
    elif stories.is_story(path):
        yield path


def _read_archive(path: Path) -> Iterator[Story]:
    """Reads members in memory; nothing is ever unpacked."""
    count = 0
    try:
        with gzip.open(path) as stream, tarfile.open(fileobj=stream, mode="r:") as tar:
            while member := tar.next():
                tar.members.clear()  # type: ignore[attr-defined]  # Else it keeps all.
                if member.isfile() and stories.is_story(Path(member.name)):
                    file = tar.extractfile(member)
                    assert file
                    count += 1
                    yield _story(file, path, PurePath(member.name.lstrip("/")))
            # tarfile takes a damaged header for the end; gzip's checksum tells.
            stream.seek(0, io.SEEK_END)
    except (tarfile.TarError, *compressed.DAMAGE) as error:
        raise UserError(
            f"{path} is damaged or not a .tgz archive ({error}); fetch it again."
        ) from error
    if not count:
        raise UserError(f"{path} holds no .story files.")


def _story(file: IO[bytes], source: Path, inside: PurePath) -> Story:
    """As in the original, each line is a passage, even one that was only wrapped."""
    path = source / inside
    article, highlights = stories.parse(files.decode(file, path, tables.MAX_CHARACTERS))
    return Story(_lines(article), _lines(highlights), path.stem, inside.parent.parts)


def _lines(text: str) -> list[str]:
    return [stripped for line in text.splitlines() if (stripped := line.strip())]
