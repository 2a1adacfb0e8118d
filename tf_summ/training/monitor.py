"""What follows each train step: logging, validating and saving, each when due."""

import time

from tf_summ.data.corpus import Corpus
from tf_summ.runs.run import Run
from tf_summ.training import schedule
from tf_summ.training.reporting import Report
from tf_summ.training.schedule import Position
from tf_summ.training.step import TrainStep
from tf_summ.training.validation import Validation

SAVE_EVERY_S = 60


class Monitor:
    """Follows one network's training. Of several workers, only the chief has one."""

    def __init__(
        self,
        run: Run,
        train_step: TrainStep,
        val_corpus: Corpus | None,
        corpus_size: int,
        start: Position,
        end: int,
    ) -> None:
        self._config, self._folder = run.config, run.folder
        self._train_step = train_step
        self._corpus_size = corpus_size
        self._end = end
        self._validation = val_corpus and Validation(
            train_step.network,
            run.vocab,
            val_corpus,
            run.folder.best,
            train_step.part_rows,
        )
        self._report = Report(run.folder, start.step, end, run.config.log_every_steps)
        self._saved_at = time.monotonic()

    def validate_start(self, position: Position) -> None:
        """Makes a run's starting weights its best, until training beats them."""
        if self._validation:
            with self._report.paused():
                self._report.validation(0, 0.0, self._validation(0, position.notes))

    def step(
        self,
        position: Position,
        figures: dict[str, float],
        tokens: int,
        until: int,
        stop: bool,
    ) -> None:
        """`until` is the last step of this network; `stop` means an interrupt came."""
        step = position.step
        last = stop or step == until
        self._report.step(step, figures, tokens, last)
        with self._report.paused():
            self._validate_if_due(position, until)
            # Saved after validating, so that a run that looks finished has its best.
            if last or self._save_is_due(step):
                stored = self._train_step.stored()
                self._folder.latest.save(stored, step, position.notes)
                self._saved_at = time.monotonic()

    def _validate_if_due(self, position: Position, until: int) -> None:
        config, folder = self._config, self._folder
        (step, epoch, example), notes = position, position.notes
        network = self._train_step.network
        if keep := config.keep_epochs and example == 0:
            folder.epochs.save(network.stored_weights(), step, notes)
        if not self._validation:
            # The watching eval loop's choice, which has an average, is left alone.
            best = folder.best.usable() if step == self._end else None
            if step == self._end and not (best and "average" in best.notes):
                folder.best.save(network.stored_weights(), step, notes)
        elif (
            keep
            or step == until
            or step % schedule.validation_interval(config, self._end) == 0
        ):
            epochs = epoch + example / self._corpus_size
            self._report.validation(step, epochs, self._validation(step, notes))

    def _save_is_due(self, step: int) -> bool:
        if every := self._config.save_every_steps:
            return step % every == 0
        return time.monotonic() - self._saved_at >= SAVE_EVERY_S
