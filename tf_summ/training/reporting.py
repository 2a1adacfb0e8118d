"""Where a run's figures go: metrics.jsonl, TensorBoard and the log."""

import contextlib
import logging
import time
from collections.abc import Iterator
from pathlib import Path

import tensorflow as tf

from tf_summ.common import files
from tf_summ.common.progress import Progress
from tf_summ.runs.run import RunFolder

log = logging.getLogger(__name__)


class Report:
    """Follows a stretch of training, and times it."""

    def __init__(self, folder: RunFolder, step: int, end: int, interval: int) -> None:
        self._training = Metrics(folder.latest.folder, step)
        self._validation = Metrics(folder.best.folder, step)
        self._progress = Progress("step", end)
        self._first = step + 1
        self._interval = interval
        self._tokens, self._since = 0, time.monotonic()

    def step(
        self, step: int, figures: dict[str, float], tokens: int, last: bool
    ) -> None:
        """A row has its own step's losses, and the speed since the row before."""
        self._tokens += tokens
        if last or step == self._first or step % self._interval == 0:
            speed = self._tokens / (time.monotonic() - self._since)
            self._tokens, self._since = 0, time.monotonic()
            self._training.write(step, figures | {"target_tokens_per_s": speed})
            self._progress.show(
                step, f"loss {figures['loss']:.4f}  {speed:,.0f} tokens/s"
            )

    def validation(self, step: int, epoch: float, figures: dict[str, float]) -> None:
        self._validation.write(step, {"epoch": epoch} | figures)
        log.info("step %s  validation: %s", f"{step:,}", describe(figures))

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """Keeps validating and saving out of the speed."""
        start = time.monotonic()
        yield
        self._since += time.monotonic() - start


class Metrics:
    """The figures of one folder, by step."""

    def __init__(self, folder: Path, after_step: int) -> None:
        """Drops rows past `after_step`: the steps since a checkpoint are redone."""
        self._path = folder / "metrics.jsonl"
        rows = files.read_rows(self._path)
        files.write_rows(self._path, [row for row in rows if row["step"] <= after_step])
        self._events = Events(folder)

    def write(self, step: int, figures: dict[str, float]) -> None:
        files.append_row(self._path, {"step": step} | figures)
        self._events.write(step, figures)


class Events:
    def __init__(self, folder: Path) -> None:
        self._writer = tf.summary.create_file_writer(str(folder))

    def write(self, step: int, figures: dict[str, float]) -> None:
        with self._writer.as_default():
            for tag, value in figures.items():
                tf.summary.scalar(tag, value, step)
        self._writer.flush()


def describe(figures: dict[str, float]) -> str:
    return "  ".join(f"{name} {value:.4f}" for name, value in figures.items())
