"""The training loop: it resumes, validates, saves and ends by itself."""

import contextlib
import itertools
import logging
import math
import signal
import threading
import time
from collections.abc import Iterator
from typing import NamedTuple

from tf_summ import files, models
from tf_summ.checkpoints import Checkpoint, is_coverage
from tf_summ.config import Config
from tf_summ.data import demo_corpus
from tf_summ.data.batcher import Batch, Batcher
from tf_summ.data.corpus import Corpus
from tf_summ.errors import UserError
from tf_summ.progress import Progress
from tf_summ.run import Run
from tf_summ.training.reporting import Metrics, describe
from tf_summ.training.step import TrainStep
from tf_summ.training.validation import Validation

log = logging.getLogger(__name__)

SAVE_EVERY_S = 60


class Position(NamedTuple):
    """How far a run has come."""

    step: int = 0
    epoch: int = 0  # Finished epochs.
    example: int = 0  # Examples seen in the present epoch.

    @classmethod
    def of(cls, checkpoint: Checkpoint | None) -> "Position":
        if checkpoint is None:
            return cls()
        return cls(checkpoint.step, *checkpoint.notes.get("position", ()))

    @property
    def notes(self) -> dict[str, object]:
        return {"position": [self.epoch, self.example]}

    def after(self, examples: int, corpus_size: int) -> "Position":
        if self.example + examples >= corpus_size:
            return Position(self.step + 1, self.epoch + 1, 0)
        return Position(self.step + 1, self.epoch, self.example + examples)

    def end(self, config: Config, corpus_size: int) -> int:
        """The run's last step."""
        ends = [config.max_steps] if config.max_steps else []
        if config.epochs:
            in_this = math.ceil((corpus_size - self.example) / config.batch_size)
            in_each = math.ceil(corpus_size / config.batch_size)
            ends += [self.step + in_this + (config.epochs - self.epoch - 1) * in_each]
        return min(ends)


def train(run: Run, debug: bool = False) -> None:
    """Trains up to the run's end. SIGINT or SIGTERM saves, then interrupts."""
    with files.locked(run.folder.path):
        Trainer(run, debug).train()


def coverage_start(config: Config, end: int) -> int:
    """The number of steps that a run with coverage takes without it."""
    if config.coverage_from_step >= 0:
        return config.coverage_from_step
    return max(0, end - (config.coverage_last_steps or end))


def resume(run: Run, coverage: bool, checkpoint: Checkpoint | None) -> TrainStep:
    """A train step, with the weights and optimiser state that a checkpoint holds."""
    network = models.build(run.config.replace(coverage=coverage), len(run.vocab))
    step = TrainStep(network)
    if checkpoint is None:
        return step
    weights, slots = network.stored_weights(), step.stored_slots()
    if coverage and not checkpoint.has_coverage:
        # The original's conversion also resets the optimiser, which is part of its
        # recipe: the steps grow large again, just as coverage has to be learnt.
        checkpoint.restore({n: w for n, w in weights.items() if not is_coverage(n)})
    elif slots.keys() <= checkpoint.shapes.keys():
        checkpoint.restore(weights | slots)
    else:
        checkpoint.restore(weights)
    return step


class Trainer:
    def __init__(self, run: Run, debug: bool) -> None:
        self.run = run
        self.debug = debug
        config = run.config
        self.batcher = Batcher(run.vocab, config)
        data_path, val_path = config.data_path, config.val_path
        if run.demo:
            log.info("No --data_path or data/: training on a generated demo corpus.")
            data_path, demo_val = demo_corpus.write(run.folder.demo_data)
            val_path = val_path or demo_val
        self.corpus = Corpus.open(
            data_path, "data_path", run.vocab, config.max_examples
        )
        self.val_corpus = val_path and Corpus.open(val_path, "val_path", run.vocab)
        if not val_path:
            log.warning(
                "No val_* data and no --val_path: the last weights count as best."
            )
        self.position = Position.of(run.folder.latest.current())
        if self.position.example >= len(self.corpus):  # It had more data before.
            self.position = Position(self.position.step, self.position.epoch + 1)
        self.end = self.position.end(config, len(self.corpus))

    def train(self) -> None:
        run, config, folder = self.run, self.run.config, self.run.folder
        if self.position.step < self.end:
            run.save()
            log.info("Training %s in %s.", config.model, folder.path)
        while self.position.step < self.end:
            latest = folder.latest.current()
            start = coverage_start(config, self.end)
            due = self.position.step >= start or bool(latest and latest.has_coverage)
            until = min(start, self.end) if config.coverage and not due else self.end
            if config.coverage and due:
                log.info("Coverage is on.")
            self._train(resume(run, config.coverage and due, latest), until)
        log.info(
            "%s is finished at step %d; raise --%s to train on.",
            *(folder.path, self.position.step),
            "max_steps" if self.end == config.max_steps else "epochs",
        )

    def _train(self, train_step: TrainStep, until: int) -> None:
        config, folder = self.run.config, self.run.folder
        network = train_step.network
        validation = self.val_corpus and Validation(
            network, self.batcher, self.val_corpus, folder.best
        )
        val_every = config.val_every_steps or min(max(100, self.end // 10), 2000)
        metrics = Metrics(folder.latest.folder, self.position.step)
        val_metrics = Metrics(folder.best.folder, self.position.step)
        progress = Progress("step", self.end)
        first = self.position.step + 1
        plan = itertools.islice(self._plan(self.position), until - self.position.step)
        tokens, seconds = 0, 0.0
        saved_at = ready_at = time.monotonic()

        with _deferred_signals() as interrupted:
            for batch in self.batcher.dataset(self.corpus, plan):
                figures = train_step(batch)
                self._stop_unless_finite(figures, train_step, batch)
                mask = batch.mask.numpy()
                self.position = self.position.after(
                    int(mask[:, 0].sum()), len(self.corpus)
                )
                step, notes = self.position.step, self.position.notes
                stop = interrupted.is_set()
                tokens += int(mask.sum())
                seconds += time.monotonic() - ready_at

                if stop or step in (first, until) or step % config.log_every_steps == 0:
                    speed = tokens / seconds
                    metrics.write(step, figures | {"target_tokens_per_s": speed})
                    progress.show(
                        step, f"loss {figures['loss']:.4f}  {speed:,.0f} tokens/s"
                    )
                    tokens, seconds = 0, 0.0
                if validation and (step == until or step % val_every == 0):
                    figures = validation(step, notes)
                    val_metrics.write(step, figures)
                    log.info("step %d  validation: %s", step, describe(figures))
                elif step == self.end:
                    folder.best.save(network.stored_weights(), step, notes)
                # Last, so that a run that looks finished has been validated.
                if stop or step == until or self._save_is_due(saved_at):
                    folder.latest.save(train_step.stored(), step, notes)
                    saved_at = time.monotonic()
                if stop:
                    log.info("Saved at step %d; the same command resumes.", step)
                    raise KeyboardInterrupt
                ready_at = time.monotonic()

    def _plan(self, position: Position) -> Iterator[list[int]]:
        yield from self.batcher.epoch(self.corpus, position.epoch, position.example)
        for epoch in itertools.count(position.epoch + 1):
            yield from self.batcher.epoch(self.corpus, epoch)

    def _save_is_due(self, saved_at: float) -> bool:
        if every := self.run.config.save_every_steps:
            return self.position.step % every == 0
        return time.monotonic() - saved_at >= SAVE_EVERY_S

    def _stop_unless_finite(
        self, figures: dict[str, float], train_step: TrainStep, batch: Batch
    ) -> None:
        if all(map(math.isfinite, figures.values())):
            return
        if self.debug:
            log.error(train_step.first_non_finite(batch))
        raise UserError(
            f"Step {self.position.step + 1} is not finite ({describe(figures)}), so "
            "training stops with its checkpoints untouched. Lower --lr, or find the "
            "operation at fault with --debug."
        )


@contextlib.contextmanager
def _deferred_signals() -> Iterator[threading.Event]:
    """Notes the first SIGINT or SIGTERM; a second has its usual effect."""
    interrupted = threading.Event()
    usual = {s: signal.getsignal(s) for s in (signal.SIGINT, signal.SIGTERM)}

    def restore() -> None:
        for number, handler in usual.items():
            signal.signal(number, handler)

    def note(*_: object) -> None:
        interrupted.set()
        restore()

    for number in usual:
        signal.signal(number, note)
    try:
        yield interrupted
    finally:
        restore()
