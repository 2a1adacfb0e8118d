"""The original's two checkpoint utilities. Each writes a new latest checkpoint."""

import logging

from tf_summ.common import files
from tf_summ.common.errors import UserError
from tf_summ.models.loading import load_network
from tf_summ.runs.checkpoints import Checkpoint
from tf_summ.runs.run import Run
from tf_summ.training.loop import resume
from tf_summ.training.schedule import Position
from tf_summ.training.step import TrainStep

log = logging.getLogger(__name__)


def convert_to_coverage(run: Run) -> None:
    if not run.config.coverage:
        raise UserError("--convert_to_coverage_model needs --coverage=1 as well.")
    latest = run.folder.checkpoint("latest")
    if latest.has_coverage:
        raise UserError(
            f"{latest.prefix} has coverage already; to train it, leave out "
            "--convert_to_coverage_model."
        )
    _save(run, resume(run, True, latest), latest, f"{latest.prefix.name}_cov_init")


def restore_best(run: Run) -> None:
    best = run.folder.checkpoint("best")
    _save(run, TrainStep(load_network(run, best)), best, f"model-{best.step}")


def _save(run: Run, step: TrainStep, source: Checkpoint, name: str) -> None:
    with files.locked(run.folder.path):
        run.save()
        notes = Position.of(source).notes
        saved = run.folder.latest.save(step.stored(), source.step, notes, name)
    log.info("Saved %s, with a fresh optimiser.", saved)
