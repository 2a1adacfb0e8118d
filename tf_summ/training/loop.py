"""The training loop: it resumes, validates, saves and ends by itself."""

import itertools
import logging
import math
import time
from collections.abc import Iterator

from tf_summ import files
from tf_summ.checkpoints import Checkpoint, is_coverage
from tf_summ.data import demo_corpus
from tf_summ.data.batcher import Batch, Batcher
from tf_summ.data.corpus import Corpus
from tf_summ.errors import UserError
from tf_summ.models.network import AnyNetwork
from tf_summ.run import Run
from tf_summ.training import evaluation, schedule, signals
from tf_summ.training.reporting import Report, describe
from tf_summ.training.schedule import Position
from tf_summ.training.step import TrainStep
from tf_summ.training.validation import Validation

log = logging.getLogger(__name__)

SAVE_EVERY_S = 60


def train(run: Run, debug: bool = False) -> None:
    """Trains up to the run's end. SIGINT or SIGTERM saves, then interrupts."""
    with files.locked(run.folder.path):
        Trainer(run, debug).train()


def resume(run: Run, coverage: bool, checkpoint: Checkpoint | None) -> TrainStep:
    """A train step, with the weights and optimiser state that a checkpoint holds."""
    network = run.new_network(coverage)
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
        if run.demo:
            log.info("No --data_path or data/: training on a generated demo corpus.")
            demo_corpus.write(run.folder.demo_data)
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
        self.position = Position.of(run.folder.latest.current()).within(
            len(self.corpus)
        )
        self.end = schedule.last_step(config, self.position, len(self.corpus))

    def train(self) -> None:
        run, config, folder = self.run, self.run.config, self.run.folder
        if self.position.step < self.end:
            run.save()
            log.info(
                "Training %s in %s, from step %d.",
                config.model,
                folder.path,
                self.position.step,
            )
        elif config.coverage and not folder.checkpoint().has_coverage:
            log.warning(
                "No steps are left for coverage; give --epochs=0 --max_steps=%d.",
                self.position.step + 3000,
            )
        while self.position.step < self.end:
            latest = folder.latest.current()
            start = schedule.coverage_start(config, self.end)
            due = self.position.step >= start or bool(latest and latest.has_coverage)
            until = min(start, self.end) if config.coverage and not due else self.end
            if config.coverage and due and start:
                log.info("Coverage is on.")
            self._train(resume(run, config.coverage and due, latest), until)
        log.info(
            "%s is finished at step %d; raise --%s to train on.",
            *(folder.path, self.position.step),
            "max_steps" if self.end == config.max_steps else "epochs",
        )

    def _train(self, train_step: TrainStep, until: int) -> None:
        """Trains one network; coverage, when it starts, makes another."""
        run, network = self.run, train_step.network
        validation = None
        if self.val_corpus:
            validation = Validation(
                network, run.vocab, self.val_corpus, run.folder.best
            )
        report = Report(
            run.folder, self.position.step, self.end, run.config.log_every_steps
        )
        plan = itertools.islice(self._plan(self.position), until - self.position.step)
        saved_at = time.monotonic()

        with signals.deferred() as interrupted:
            for batch in self.batcher.dataset(self.corpus, plan):
                rate = schedule.learning_rate(run.config, self.position.step, self.end)
                figures = train_step(batch, rate)
                self._stop_unless_finite(figures, train_step, batch)
                mask = batch.mask.numpy()
                self.position = self.position.after(
                    int(mask[:, 0].sum()), len(self.corpus)
                )
                step, stop = self.position.step, interrupted.is_set()
                last = stop or step == until
                report.step(step, figures, int(mask.sum()), last)
                with report.paused():
                    self._validate_if_due(network, validation, report, until)
                    # After that, so that a run that looks finished has its best.
                    if last or self._save_is_due(saved_at):
                        run.folder.latest.save(
                            train_step.stored(), step, self.position.notes
                        )
                        saved_at = time.monotonic()
                if stop:
                    log.info("Saved at step %d; the same command resumes.", step)
                    raise KeyboardInterrupt

    def _validate_if_due(
        self,
        network: AnyNetwork,
        validation: Validation | None,
        report: Report,
        until: int,
    ) -> None:
        config, folder = self.run.config, self.run.folder
        (step, epoch, example), notes = self.position, self.position.notes
        if keep := config.keep_epochs and example == 0:
            folder.epochs.save(network.stored_weights(), step, notes)
        if not validation:
            if step == self.end and not evaluation.has_chosen(folder):
                folder.best.save(network.stored_weights(), step, notes)
        elif (
            keep
            or step == until
            or step % schedule.validation_interval(config, self.end) == 0
        ):
            epochs = epoch + example / len(self.corpus)
            report.validation(step, epochs, validation(step, notes))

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
