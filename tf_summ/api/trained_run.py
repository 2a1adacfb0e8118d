"""`tf_summ.train`, and the run that it returns. TensorFlow loads at the first use."""

import contextlib
import functools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

from tf_summ.common import backend, files, progress
from tf_summ.config import Config, Flags
from tf_summ.inference.summarizer import Summarizer
from tf_summ.runs import paths, settings
from tf_summ.runs.keywords import as_flags
from tf_summ.scoring import documents

if TYPE_CHECKING:
    from tf_summ.models.network import AnyNetwork


class Decoding(NamedTuple):
    path: Path  # Of the decode folder, which the tables and reports take.
    summaries: list[str]  # Tokenised, a sentence a line.
    scores: dict[str, float]  # As `tf_summ.rouge` gives them; none without abstracts.


def train(**flags: Any) -> TrainedRun:
    """Trains as `--mode=train` does, with its flags as keywords, and returns the run.

    A run that exists is resumed, and one that is finished returns at once. An
    interrupt saves it first.
    """
    given = as_flags(flags, settings.TRAINING_FLAGS)
    progress.show_logs()
    with _operations(given) as operations:
        run = operations.train(given)
    hardware = {n: v for n, v in given.items() if n in _unsaved(run.config)}
    return TrainedRun(run.folder.path, **hardware)


class TrainedRun:
    """A run's folder, at its best checkpoint unless the flags name another."""

    def __init__(self, path: str | os.PathLike[str], **flags: Any) -> None:
        """`flags` apply to all that is done with it; each method takes more."""
        backend.load_tensorflow()
        self._given, self._naming = flags, paths.as_flags(path)
        self._run = settings.for_inference(self._flags({}))
        self.path = self._run.folder.path

    def __repr__(self) -> str:
        return f"TrainedRun({str(self.path)!r})"

    @property
    def config(self) -> Config:
        return self._run.config

    @functools.cached_property
    def model(self) -> AnyNetwork:
        """A `keras.Model`. The other methods read the checkpoint, and not this copy."""
        from tf_summ.models.loading import load_network

        return load_network(self._run, settings.checkpoint(self._run, self._flags({})))

    @property
    def vocabulary(self) -> list[str]:
        """The word of each id."""
        return self._run.vocab.words

    def history(self, validation: bool = False) -> list[dict[str, float]]:
        """The rows of metrics.jsonl, for training or for validation."""
        store = self._run.folder.best if validation else self._run.folder.latest
        return files.read_rows(store.folder / "metrics.jsonl")

    def evaluate(self, **flags: Any) -> dict[str, Any]:
        """What `--mode=eval` prints."""
        with _operations(given := self._flags(flags)) as operations:
            return operations.evaluate(given)

    def decode(self, **flags: Any) -> Decoding:
        """Does what `--mode=decode` does, but a finished decode is simply read."""
        given = self._flags(flags, settings.DECODING_FLAGS)
        progress.show_logs()
        with _operations(given) as operations:
            folder, score = operations.decode(given, reuse=True)
        (summaries,) = documents.read_aligned([folder.decoded])
        return Decoding(folder.path, summaries, dict(score.values) if score else {})

    @functools.cached_property
    def summarizer(self) -> Summarizer:
        return Summarizer.load(self.path, **self._given)

    def summarize(self, texts: str | Iterable[str], **limits: Any) -> str | list[str]:
        """Of raw text, as `Summarizer.summarize` does."""
        return self.summarizer.summarize(texts, **limits)

    def _flags(self, more: Flags, own: Flags = settings.OPENING_FLAGS) -> Flags:
        given = as_flags({**self._given, **more}, own)
        return given | self._naming


@contextlib.contextmanager
def _operations(flags: Flags) -> Iterator[ModuleType]:
    backend.load_tensorflow()
    from tf_summ.api import operations
    from tf_summ.kernels import hardware

    with hardware.used(flags):
        yield operations


def _unsaved(config: Config) -> set[str]:
    return config.settings().keys() - config.saved().keys()
