"""The training loop: it resumes, validates, saves and ends by itself."""

import contextlib
import itertools
import logging
import math

from tf_summ.common import files
from tf_summ.common.errors import UserError
from tf_summ.config import preset
from tf_summ.data import demo_corpus
from tf_summ.data.batcher import Batch, Batcher
from tf_summ.data.corpus import Corpus
from tf_summ.kernels import hardware
from tf_summ.runs.checkpoints import Checkpoint, is_coverage
from tf_summ.runs.run import Run
from tf_summ.training import schedule, signals
from tf_summ.training.distribution import Workers
from tf_summ.training.monitor import Monitor
from tf_summ.training.reporting import describe
from tf_summ.training.schedule import Position
from tf_summ.training.step import TrainStep

log = logging.getLogger(__name__)


def train(run: Run, debug: bool = False, team: Workers | None = None) -> None:
    """Trains up to the run's end. SIGINT or SIGTERM saves, then interrupts."""
    team = team or Workers.local()
    if team.replicas > 1:
        log.info("Each batch is shared among %d devices.", team.replicas)
    lock = files.locked(run.folder.path) if team.is_chief else contextlib.nullcontext()
    with lock, team.watching():
        Trainer(run, team, debug).train()


def resume(
    run: Run, coverage: bool, checkpoint: Checkpoint | None, team: Workers | None = None
) -> TrainStep:
    """A train step, with the weights and optimiser state that a checkpoint holds."""
    with team.strategy.scope() if team else contextlib.nullcontext():
        step = TrainStep(run.new_network(coverage), team)
    if checkpoint is None:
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
    def __init__(self, run: Run, team: Workers, debug: bool) -> None:
        self.run = run
        self.team = team
        self.debug = debug
        config = run.config
        self.batcher = Batcher(run.vocab, config)
        if run.demo:
            log.info("No --data_path or data/: training on a generated demo corpus.")
            if team.is_chief:
                demo_corpus.write(run.folder.demo_data)
            team.wait()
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
        if run.folder.trained_at and not run.folder.latest.index.exists():
            log.warning(
                "%s has a best checkpoint but no latest, so it starts over; "
                "--restore_best_model=1 would go on from the best.",
                run.folder.path,
            )
        self.position = Position.of(run.folder.latest.current()).within(
            len(self.corpus)
        )
        self.end = schedule.last_step(config, self.position, len(self.corpus))

    def train(self) -> None:
        run, config, folder = self.run, self.run.config, self.run.folder
        if self.position.step < self.end:
            if self.team.is_chief:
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
                self.position.step + preset("pgc").coverage_last_steps,
            )
        while self.position.step < self.end:
            latest = folder.latest.current() or run.initial
            if self.team.workers > 1:
                self.team.require_same(self._facts(latest))
            start = schedule.coverage_start(config, self.end)
            due = self.position.step >= start or bool(latest and latest.has_coverage)
            until = min(start, self.end) if config.coverage and not due else self.end
            if config.coverage and due and start:
                log.info("Coverage is on.")
            elif config.model == "pgc" and not latest and due:
                log.warning("Coverage from step 0 often makes a model repeat itself.")
            train_step = resume(run, config.coverage and due, latest, self.team)
            if latest is run.initial is not None and self.team.is_chief:
                # Or a kill before the first save would lose the start it was given.
                folder.latest.save(train_step.stored(), 0, self.position.notes)
            self._train(train_step, until)
            self.team.wait()  # For the chief's checkpoint.
        log.info(
            "%s is finished at step %d; raise --%s to train on.",
            *(folder.path, self.position.step),
            "max_steps" if self.end == config.max_steps else "epochs",
        )

    def _facts(self, latest: Checkpoint | None) -> object:
        """What all workers must have in common; their paths may differ."""
        return (
            self.run.config.replace(data_path="", val_path=""),
            hardware.precision(self.run.config),
            self.team.local_replicas,
            self.run.vocab.words,
            len(self.corpus),
            self.corpus.digest(self.corpus.sample(100)),
            latest and latest.digest(),
        )

    def _train(self, train_step: TrainStep, until: int) -> None:
        """Trains one network; coverage, when it starts, makes another."""
        config, team, size = self.run.config, self.team, len(self.corpus)
        monitor = None
        if team.is_chief:
            monitor = Monitor(
                self.run, train_step, self.val_corpus, size, self.position, self.end
            )
            # Only a run that starts from another's weights has a checkpoint at step 0.
            folder = self.run.folder
            if (
                not self.position.step
                and folder.trained_at
                and not folder.best.current()
            ):
                monitor.validate_start(self.position)
        step, epoch, example = self.position
        coming = self.batcher.epochs(self.corpus, epoch, example)
        plan = itertools.islice(coming, until - step)
        batches = self.batcher.batches(
            self.corpus, map(team.share, plan), train_step.rows
        )
        with signals.deferred() as interrupted:
            for batch in batches:
                rate = schedule.learning_rate(config, self.position.step, self.end)
                figures = train_step(batch, rate)
                tokens = int(figures.pop("tokens"))
                self._stop_unless_finite(figures, train_step, batch)
                self.position = self.position.after(config.batch_size, size)
                stop = team.any(interrupted.is_set())
                if monitor:
                    monitor.step(self.position, figures, tokens, until, stop)
                if stop:
                    team.wait()  # A worker that left now would cut the save short.
                    log.info(
                        "Saved at step %d; the same command resumes.",
                        self.position.step,
                    )
                    raise KeyboardInterrupt
        # A signal during the stretch's last validation; the save has followed it.
        if team.any(interrupted.is_set()) and until < self.end:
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
