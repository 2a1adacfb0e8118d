"""Summaries, references and articles as users keep them: in folders or in lines."""

import itertools
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from tf_summ.common import files
from tf_summ.common.errors import UserError
from tf_summ.data import tokens

_SENTENCE_TAG = re.compile(r"</?[st]>")


def read_aligned(paths: Sequence[Path]) -> list[list[str]]:
    """Each path's documents, matched up, with a sentence a line."""
    sources = list(map(_read, paths))
    # Blank lines at the end of a file are documents only if another path has them.
    count = max(
        len(source) if path.is_dir() else _up_to_last_text(source.values())
        for path, source in zip(paths, sources, strict=True)
    )
    first, *_ = sources = [
        source if path.is_dir() else dict(itertools.islice(source.items(), count))
        for path, source in zip(paths, sources, strict=True)
    ]
    for path, other in zip(paths, sources, strict=True):
        if not other:
            raise UserError(f"{path} holds no documents; check the path.")
        if odd := first.keys() ^ other.keys():
            raise UserError(
                f"{paths[0]} ({len(first):,} documents) and {path} ({len(other):,}) do "
                f"not match: only one has document {min(map(str, odd))}."
            )
    return [[source[key] for key in first] for source in sources]


def _up_to_last_text(documents: Iterable[str]) -> int:
    return max((i for i, text in enumerate(documents, 1) if text), default=0)


def lead(article: str, count: int = 3) -> str:
    """The Lead-3 baseline: an article's first sentences."""
    return "\n".join(tokens.sentences(tokens.split(article), (".", "!", "?"))[:count])


def _read(path: Path) -> dict[int | str, str]:
    """Documents by their line from 0, or by the number (else name) of their file."""
    if not path.is_dir():
        text = files.read_text(path)
        lines = text.removesuffix("\n").split("\n") if text else []
        return dict(enumerate(map(_line_to_sentences, lines)))
    found: dict[int | str, Path] = {}
    for file in path.iterdir():
        if file.is_file() and not file.name.startswith("."):
            numbers = re.findall(r"[0-9]+", file.stem)
            key = int(numbers[0]) if len(numbers) == 1 else file.stem
            if found.setdefault(key, file) != file:
                raise UserError(f"{found[key]} and {file} are both document {key}.")
    order = sorted(found, key=lambda key: (isinstance(key, str), key))
    return {key: files.read_text(found[key]) for key in order}


def _line_to_sentences(line: str) -> str:
    if _SENTENCE_TAG.search(line):
        parts = (" ".join(tokens.split(part)) for part in _SENTENCE_TAG.split(line))
        return "\n".join(filter(None, parts))
    return "\n".join(tokens.sentences(tokens.split(line)))
