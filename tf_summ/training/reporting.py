"""Where a run's figures go: metrics.jsonl, TensorBoard and the log."""

from pathlib import Path

import tensorflow as tf

from tf_summ import files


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
