"""The training loop: it resumes, validates, saves and ends by itself."""

import contextlib
import dataclasses
import itertools
import logging
import math
from pathlib import Path

from tf_summ.common import files
from tf_summ.common.errors import UserError
from tf_summ.config import Flags, preset
from tf_summ.data import demo_corpus, word_vectors
from tf_summ.data.batcher import Batch, Batcher
from tf_summ.data.corpus import Corpus
from tf_summ.kernels import hardware
from tf_summ.models.loading import new_network
from tf_summ.runs.checkpoints import Checkpoint
from tf_summ.runs.run import Run
from tf_summ.see2017 import projector
from tf_summ.see2017.weight_names import is_coverage
from tf_summ.training import schedule, signals
from tf_summ.training.distribution import Workers
from tf_summ.training.monitor import Monitor
from tf_summ.training.reporting import describe
from tf_summ.training.schedule import Position
from tf_summ.training.step import TrainStep

log = logging.getLogger(__name__)

HOURS_ON_A_CPU = 3000  # Steps, at the papers' sizes.


def train(run: Run, debug: bool = False, workers: Workers | None = None) -> None:
    """Trains up to the run's end. SIGINT or SIGTERM saves, then interrupts."""
    workers = workers or Workers.local()
    if workers.replicas > 1:
        log.info("Each batch is shared among %d devices.", workers.replicas)
    lock = (
        files.locked(run.folder.path) if workers.is_chief else contextlib.nullcontext()
    )
    with lock, workers.watching():
        Trainer(run, workers, debug).train()


def resume(
    run: Run,
    coverage: bool,
    checkpoint: Checkpoint | None,
    workers: Workers | None = None,
) -> TrainStep:
    """A train step, with the weights and optimiser state that a checkpoint holds."""
    with workers.strategy.scope() if workers else contextlib.nullcontext():
        step = TrainStep(new_network(run, coverage), workers)
    if checkpoint is None:
        if path := run.config.embeddings:
            step.network.set_word_vectors(*word_vectors.read(Path(path), run.vocab))
        return step
    weights = step.network.stored_weights()
    if coverage and not checkpoint.has_coverage:
        # The original's conversion also resets the optimiser, which is part of its
        # recipe: the steps grow large again, just as coverage has to be learnt.
        checkpoint.restore({n: w for n, w in weights.items() if not is_coverage(n)})
    elif step.stored_slots().keys() <= checkpoint.shapes.keys():
        # A checkpoint of another precision has no loss scale.
        stored = step.stored().items()
        checkpoint.restore(
            weights | {n: v for n, v in stored if n in checkpoint.shapes}
        )
    else:
        log.info(
            "%s has no state of this optimiser; it starts afresh.", checkpoint.prefix
        )
        checkpoint.restore(weights)
    return step


class Trainer:
    def __init__(self, run: Run, workers: Workers, debug: bool) -> None:
        self.run = run = dataclasses.replace(run, config=hardware.resolved(run.config))
        self.workers = workers
        self.debug = debug
        config = run.config
        self.batcher = Batcher(run.vocab, config)
        if run.demo:
            log.info("No --data_path or data/: training on a generated demo corpus.")
            if workers.is_chief:
                demo_corpus.write(run.folder.demo_data)
            workers.wait()
        self.corpus = Corpus.open(
            run.train_path, "data_path", run.vocab, config.max_examples
        )
        self.val_corpus = None
        if run.val_path:
            self.val_corpus = Corpus.open(run.val_path, "val_path", run.vocab)
        else:
            log.warning(
                "No val_* data and no --val_path: the last weights count as best."
            )
        point = run.folder.resume_point()
        if point and point.prefix.parent != run.folder.latest.folder:
            log.warning("There is no latest checkpoint, so %s stands in.", point.prefix)
        self.position = Position.of(point).within(len(self.corpus))
        self.end = schedule.last_step(config, self.position, len(self.corpus))

    def train(self) -> None:
        config, folder = self.run.config, self.run.folder
        if self.position.step < self.end:
            self._begin()
        elif config.coverage and not folder.checkpoint().has_coverage:
            log.warning(
                "No steps are left for coverage; give --epochs=0 --max_steps=%d.",
                self.position.step + preset("pgc").coverage_last_steps,
            )
        while self.position.step < self.end:
            self._train(*self._next_network())
            self.workers.wait()  # For the chief's checkpoint.
        log.info(
            "%s is finished at step %d; raise --%s to train on.",
            *(folder.path, self.position.step),
            "max_steps" if self.end == config.max_steps else "epochs",
        )

    def _begin(self) -> None:
        """Says what is about to happen, and records the settings and the data."""
        run, step = self.run, self.position.step
        log.info(
            "Training %s in %s, from step %d.", run.config.model, run.folder.path, step
        )
        if not self.workers.is_chief:
            return
        is_slow = run.config.recipe == "paper" and not run.config.extracts
        if is_slow and self.end - step > HOURS_ON_A_CPU and not hardware.has_gpu():
            log.info(
                "On a CPU the paper's recipe is slow: %s steps, whose time is given "
                "below. --recipe=quick trains a small model in 10 to 20 minutes.",
                f"{self.end - step:,}",
            )
        if step and (saved := run.folder.saved_settings()):
            self._announce_rate(saved)
        run.save()
        run.folder.record.add(self.corpus, run.source.record if run.source else None)
        if self.val_corpus:
            run.folder.record.overlap(self.val_corpus)

    def _announce_rate(self, saved: Flags) -> None:
        """A linear schedule depends on the run's end, so moving that moves the rate."""
        config, step = self.run.config, self.position.step
        names = ("epochs", "max_steps", "lr", "lr_schedule")
        old = config.replace(**{name: saved[name] for name in names if name in saved})
        old_end = max(step, schedule.last_step(old, self.position, len(self.corpus)))
        if config.lr_schedule == "linear" and old_end != self.end:
            log.warning(
                "The linear schedule now ends at step %d, not %d, so the learning rate "
                "goes from %.2g to %.2g; --lr scales it.",
                *(self.end, old_end, schedule.learning_rate(old, step - 1, old_end)),
                schedule.learning_rate(config, step, self.end),
            )

    def _next_network(self) -> tuple[TrainStep, int]:
        """The step to train with now, and until when: coverage makes a new network."""
        run, config, workers = self.run, self.run.config, self.workers
        own = run.folder.resume_point()
        checkpoint = own or (run.source.checkpoint() if run.source else None)
        if workers.count > 1:
            workers.require_same(self._facts(checkpoint))
        start = schedule.coverage_start(config, self.end)
        due = self.position.step >= start or bool(
            checkpoint and checkpoint.has_coverage
        )
        prefers_late = preset(config.model).coverage_last_steps
        if config.coverage and due and start:
            log.info("Coverage is on.")
        elif config.coverage and due and prefers_late and not checkpoint:
            log.warning("Coverage from step 0 often makes a model repeat itself.")
        train_step = resume(run, config.coverage and due, checkpoint, workers)
        if workers.is_chief:
            table = train_step.network.stored_name("embedding/table")
            has_table = table in train_step.network.stored_weights()
            projector.write(run.folder, run.vocab, table if has_table else "")
            if checkpoint and not own:
                # Save the initial weights now, so that a run that is killed before
                # its first checkpoint still resumes from them.
                run.folder.latest.save(train_step.stored(), 0, self.position.notes)
        until = min(start, self.end) if config.coverage and not due else self.end
        return train_step, until

    def _facts(self, latest: Checkpoint | None) -> object:
        """What all workers must have in common; their paths may differ."""
        return (
            self.run.config.replace(data_path="", val_path="", embeddings=""),
            self.workers.local_replicas,
            self.run.vocab.words,
            self.corpus.content_digest,
            latest and latest.digest(),
        )

    def _train(self, train_step: TrainStep, until: int) -> None:
        config, workers, size = self.run.config, self.workers, len(self.corpus)
        monitor = None
        if workers.is_chief:
            monitor = Monitor(
                self.run, train_step, self.val_corpus, size, self.position, self.end
            )
            # Only a run that starts from another's weights has a checkpoint at step 0.
            folder = self.run.folder
            if (
                not self.position.step
                and folder.trained_at
                and not folder.best.usable()
            ):
                monitor.validate_start(self.position)
        step, epoch, example = self.position
        coming = self.batcher.epochs(self.corpus, epoch, example)
        plan = itertools.islice(coming, until - step)
        batches = self.batcher.batches(
            self.corpus, map(workers.share, plan), train_step.rows
        )
        with signals.deferred() as interrupted:
            for batch in batches:
                rate = schedule.learning_rate(config, self.position.step, self.end)
                figures = train_step(batch, rate)
                tokens = int(figures.pop("tokens"))
                self._stop_unless_finite(figures, train_step, batch)
                self.position = self.position.after(config.batch_size, size)
                stop = workers.any(interrupted.is_set())
                if monitor:
                    monitor.step(
                        self.position, figures | {"lr": rate}, tokens, until, stop
                    )
                if stop:
                    workers.wait()  # A worker that left now would cut the save short.
                    log.info(
                        "Saved at step %d; the same command resumes.",
                        self.position.step,
                    )
                    raise KeyboardInterrupt
        # The signal came during this network's last validation, which a save followed.
        if workers.any(interrupted.is_set()) and until < self.end:
            raise KeyboardInterrupt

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
