"""What a study will take, told before it starts."""

import dataclasses
import datetime
import itertools
import statistics
import time
from collections.abc import Sequence

from tf_summ.data.batcher import Batcher
from tf_summ.data.corpus import Corpus
from tf_summ.kernels import hardware
from tf_summ.models.loading import new_network
from tf_summ.reports.grids import Cell, Grid
from tf_summ.studies.running import Job
from tf_summ.training.step import TrainStep

_TIMED_BATCHES = 3


def estimate(jobs: Sequence[Job], corpus: Corpus) -> Grid:
    """Times a few steps of each network, and takes its other models to be alike."""
    measured: dict[tuple[str, int], tuple[float, int]] = {}
    rows, total_s, total_bytes = [], 0.0, 0
    for model in dict.fromkeys(job.model for job in jobs):
        own = [job for job in jobs if job.model == model]
        config, left = own[0].run.config, sum(job.steps_left for job in own)
        seconds = size = 0.0
        if left:
            if (kind := (config.network, config.batch_size)) not in measured:
                measured[kind] = _measure(own[0], corpus)
            step_s, weight_bytes = measured[kind]
            epochs = left * config.batch_size / len(corpus)
            seconds, size = left * step_s, epochs * weight_bytes
        total_s, total_bytes = total_s + seconds, total_bytes + round(size)
        rows.append(
            [model, str(len(own)), f"{own[0].steps:,}", f"{left:,}", _time(seconds)]
        )
    header = ["Model", "Seeds", "Steps in each", "Steps left", "Time left"]
    note = (
        f"Training on {len(corpus):,} pairs will take about {_time(total_s)} here, and "
        f"the kept epochs {total_bytes / 1e9:.1f} GB. Validation, selection and "
        "decoding come on top."
    )
    return Grid("Cost", header, [[list(map(Cell, row)) for row in rows]], [note])


def _measure(job: Job, corpus: Corpus) -> tuple[float, int]:
    """Seconds in a step, and bytes in the weights."""
    config = hardware.resolved(job.run.config)
    network = new_network(dataclasses.replace(job.run, config=config), config.coverage)
    step, batcher, seconds = TrainStep(network), Batcher(job.run.vocab, config), []
    plan = itertools.islice(batcher.epochs(corpus), _TIMED_BATCHES)
    for batch in batcher.batches(corpus, plan, step.rows):
        step(batch, 0.0)  # A new shape is compiled first.
        start = time.perf_counter()
        step(batch, 0.0)
        seconds.append(time.perf_counter() - start)
    weights = network.stored_weights().values()
    return statistics.mean(seconds), sum(weight.numpy().nbytes for weight in weights)


def _time(seconds: float) -> str:
    return str(datetime.timedelta(seconds=round(seconds)))
