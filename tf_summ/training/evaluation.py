"""Eval mode: one pass over the data, or the original's watching loop."""

import logging
import math

from tf_summ.data.batcher import Batcher
from tf_summ.data.corpus import Corpus
from tf_summ.runs.checkpoints import Checkpoint
from tf_summ.runs.run import Run, RunFolder
from tf_summ.training.reporting import Events, describe
from tf_summ.training.schedule import Position
from tf_summ.training.validation import Evaluator

log = logging.getLogger(__name__)

DECAY = 0.99
MAX_AVERAGE = 12.0


def evaluate(run: Run, checkpoint: Checkpoint, corpus: Corpus) -> dict[str, float]:
    batches = Batcher(run.vocab, run.config).one_pass(corpus, range(len(corpus)))
    losses = Evaluator(run.network(checkpoint))(batches)
    return {"step": checkpoint.step, "examples": len(corpus)} | losses


def has_chosen(folder: RunFolder) -> bool:
    """Whether the best checkpoint is one that the watching loop saved."""
    best = folder.best.current()
    return best is not None and "average" in best.notes


def watch(run: Run, corpus: Corpus) -> None:
    """Scores the newest checkpoint a batch at a time, until it is interrupted."""
    batcher = Batcher(run.vocab, run.config.replace(batch_size=run.config.part_size))
    events = Events(run.folder.best.folder)
    loaded, average = None, None
    for batch in batcher.batches(corpus, batcher.epochs(corpus)):
        latest = run.folder.checkpoint("latest")
        if latest.prefix != loaded:
            loaded, network = latest.prefix, run.network(latest)
            evaluator = Evaluator(network)
        losses = evaluator([batch])
        old = losses["loss"] if average is None else average
        average = min(DECAY * old + (1 - DECAY) * losses["loss"], MAX_AVERAGE)
        figures = losses | {f"running_avg_loss/decay={DECAY:f}": average}
        events.write(latest.step, figures)
        log.info("step %d  %s", latest.step, describe(figures))

        best = run.folder.best.current()
        notes = best.notes if best else {}
        # A noisy average never displaces weights that training's validation chose.
        if "selected_by" not in notes and average < notes.get("average", math.inf):
            notes = Position.of(latest).notes | {"average": average}
            run.folder.best.save(network.stored_weights(), latest.step, notes)
