"""Word vectors in GloVe's or word2vec's text form: a word and its numbers a line."""

import contextlib
import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tf_summ.common.errors import UserError
from tf_summ.data.vocab import Vocab

log = logging.getLogger(__name__)

# No vector has a longer line, so a binary file is refused before it fills the memory.
MAX_LINE = 100_000


def width(path: Path) -> int:
    """How many numbers a vector has, by the first one."""
    for number, fields in _rows(path):
        return len(_vector(fields[1:], path, number))
    raise UserError(f"--embeddings={path} holds no vectors.")


def read(path: Path, vocab: Vocab) -> tuple[np.ndarray, np.ndarray]:
    """The ids of the words that have a vector, and those vectors.

    The vocabulary is lower-cased, so a word that the file has only with capitals takes
    the first such vector.
    """
    size, found = width(path), {}
    for number, fields in _rows(path):
        if len(fields) <= size:
            raise UserError(
                f"{path}, line {number}: {len(fields) - 1} numbers, where the first "
                f"vector has {size}; the file may be cut short."
            )
        word = " ".join(fields[:-size])  # Some of GloVe's words have spaces.
        if (key := word.lower()) in vocab and (key == word or key not in found):
            found[key] = _vector(fields[-size:], path, number)
    if not found:
        raise UserError(f"--embeddings={path} has no word of the vocabulary.")
    log.info("%s has vectors for %d of %d words.", path, len(found), len(vocab))
    return np.array(vocab.to_ids(found)), np.stack(list(found.values()))


def _rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    """These files run to gigabytes, so they are read a line at a time."""
    if not path.is_file():
        raise UserError(f"--embeddings={path} is no file.")
    # word2vec cuts long words inside a character.
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE), ""), 1):
            # Not split(): a word may hold a no-break space.
            fields = list(filter(None, line.rstrip().replace("\t", " ").split(" ")))
            is_header = number == 1 and len(fields) == 2 and "".join(fields).isdigit()
            if fields and not is_header:
                yield number, fields


def _vector(fields: list[str], path: Path, number: int) -> np.ndarray:
    with contextlib.suppress(ValueError):
        if fields and np.isfinite(vector := np.array(fields, np.float32)).all():
            return vector
    raise UserError(
        f"{path}, line {number}: not a word and then numbers, with spaces between. "
        "Give the vectors as UTF-8 text, not in a binary or compressed form."
    )
