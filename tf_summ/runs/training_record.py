"""Which articles a run has been given to train on, known by their content."""

import logging
from pathlib import Path

import numpy as np

from tf_summ.common import files
from tf_summ.data.corpus import Corpus

log = logging.getLogger(__name__)


class TrainingRecord:
    """Holds a digest of the present data, and a hash of each article of all so far."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def exists(self) -> bool:
        return self._path.exists()

    def digest(self) -> str:
        """`Corpus.content_digest` of the present data, or nothing before training."""
        return self._read()[0]

    def _read(self) -> tuple[str, set[str]]:
        lines = files.read_text(self._path).split() if self._path.exists() else [""]
        return "".join(lines[:1]), set(lines[1:])

    def add(self, corpus: Corpus, earlier: TrainingRecord | None = None) -> None:
        """`earlier` is the record of the run whose weights this one starts from."""
        digest, seen = self._read()
        if digest == corpus.content_digest:
            return
        hashes = set(_hashes(corpus))
        if digest:
            log.warning(
                "The training data has changed: %s has %d articles, of which %d are "
                "new to this run. It keeps its weights and vocabulary; for a fresh "
                "run, give another --exp_name.",
                *(corpus.name, len(hashes), len(hashes - seen)),
            )
        seen |= hashes | (earlier._read()[1] if earlier else set())
        lines = [corpus.content_digest, *sorted(seen)]
        files.write_text(self._path, "\n".join(lines) + "\n")

    def overlap(self, corpus: Corpus) -> int:
        """How many of the corpus's articles it holds. Any draw a warning."""
        seen = self._read()[1]
        if count := sum(article in seen for article in _hashes(corpus)):
            log.warning(
                "%s: %d of its %d articles have been in this run's training data, so "
                "scores on it are too good.",
                *(corpus.name, count, len(corpus)),
            )
        return count


def _hashes(corpus: Corpus) -> list[str]:
    return [f"{value:016x}" for value in corpus.article_hashes.view(np.uint64).tolist()]
