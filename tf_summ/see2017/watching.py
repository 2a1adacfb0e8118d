"""The original's eval and decode loops, which watch a run until they are stopped."""

import itertools
import logging
import math
import time
from collections.abc import Callable

import numpy as np

from tf_summ.data.batcher import Batcher
from tf_summ.data.corpus import Corpus
from tf_summ.decoding import searches
from tf_summ.kernels import hardware
from tf_summ.models.loading import load_network
from tf_summ.runs.checkpoints import Checkpoint
from tf_summ.runs.paths import check_writable
from tf_summ.runs.run import Run
from tf_summ.scoring.folder import ATTENTION_FILE
from tf_summ.see2017 import attention_file
from tf_summ.training.reporting import Events, describe
from tf_summ.training.schedule import Position
from tf_summ.training.validation import Evaluator

log = logging.getLogger(__name__)

DECAY = 0.99
MAX_AVERAGE = 12.0
RELOAD_EVERY_S = 60


def evaluate(run: Run, corpus: Corpus) -> None:
    """Scores the newest checkpoint a batch at a time, until it is interrupted."""
    check_writable(run.folder)
    config = hardware.resolved(run.config)
    batcher = Batcher(run.vocab, config.replace(batch_size=config.part_size))
    events = Events(run.folder.best.folder)
    loaded, average = None, None
    for batch in batcher.batches(corpus, batcher.epochs(corpus)):
        latest = run.folder.checkpoint("latest")
        if latest.prefix != loaded:
            loaded, network = latest.prefix, load_network(run, latest)
            evaluator = Evaluator(network)
        losses = evaluator([batch])
        old = losses["loss"] if average is None else average
        average = min(DECAY * old + (1 - DECAY) * losses["loss"], MAX_AVERAGE)
        figures = losses | {f"running_avg_loss/decay={DECAY:f}": average}
        events.write(latest.step, figures)
        log.info("step %d  %s", latest.step, describe(figures))

        best = run.folder.best.usable()
        notes = best.notes if best else {}
        # A noisy average never displaces weights that training's validation chose.
        if "selected_by" not in notes and average < notes.get("average", math.inf):
            notes = Position.of(latest).notes | {"average": average}
            run.folder.best.save(network.stored_weights(), latest.step, notes)


def decode(run: Run, corpus: Corpus, choose: Callable[[], Checkpoint]) -> None:
    """Prints summaries of random articles until it is interrupted."""
    random = np.random.default_rng(run.config.seed)
    pairs = (
        corpus[i] for _ in itertools.count() for i in random.permutation(len(corpus))
    )
    while True:
        search = searches.build(load_network(run, choose()), run.vocab)
        loaded_at = time.monotonic()
        for summary in searches.run(search, pairs, attention=True):
            if summary.attention is not None:
                path = run.folder.decodes / "decode" / ATTENTION_FILE
                attention_file.write(path, summary, search.batcher)
            print(f"ARTICLE: {summary.pair.article}")
            print(f"REFERENCE SUMMARY: {' '.join(summary.pair.reference)}")
            print(f"GENERATED SUMMARY: {' '.join(summary.words)}\n", flush=True)
            if time.monotonic() - loaded_at > RELOAD_EVERY_S:
                break
