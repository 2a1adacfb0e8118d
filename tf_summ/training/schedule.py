"""How far a run has come, and at which steps things fall due."""

import math
from typing import NamedTuple

from tf_summ.config import Config
from tf_summ.runs.checkpoints import Checkpoint

WARM_UP = 100  # Steps.


class Position(NamedTuple):
    step: int = 0
    epoch: int = 0  # Finished epochs.
    example: int = 0  # Examples seen in the present epoch.

    @classmethod
    def of(cls, checkpoint: Checkpoint | None) -> Position:
        if checkpoint is None:
            return cls()
        return cls(checkpoint.step, *checkpoint.notes.get("position", ()))

    @property
    def notes(self) -> dict[str, object]:
        """What a checkpoint must hold for `of`, beside its step."""
        return {"position": [self.epoch, self.example]}

    def within(self, corpus_size: int) -> Position:
        """Turns to the next epoch if this one's examples are used up."""
        if self.example < corpus_size:
            return self
        return Position(self.step, self.epoch + 1)

    def after(self, examples: int, corpus_size: int) -> Position:
        moved = Position(self.step + 1, self.epoch, self.example + examples)
        return moved.within(corpus_size)


def last_step(config: Config, position: Position, corpus_size: int) -> int:
    ends = [config.max_steps] if config.max_steps else []
    if config.epochs:
        in_this = math.ceil((corpus_size - position.example) / config.batch_size)
        in_each = math.ceil(corpus_size / config.batch_size)
        ends += [
            position.step + in_this + (config.epochs - position.epoch - 1) * in_each
        ]
    return min(ends)


def coverage_start(config: Config, end: int) -> int:
    """The number of steps that a run with coverage takes without it."""
    if config.coverage_from_step >= 0:
        return config.coverage_from_step
    return max(0, end - (config.coverage_last_steps or end))


def learning_rate(config: Config, step: int, end: int) -> float:
    """For the update that follows `step`."""
    if config.lr_schedule == "constant":
        return config.lr
    return config.lr * min((step + 1) / min(WARM_UP, end / 10), 1 - step / end)


def validation_interval(config: Config, end: int) -> int:
    """Often enough to show a short run's trend, and to cost a long one little."""
    return config.val_every_steps or min(max(100, math.ceil(end / 2)), 2000)
