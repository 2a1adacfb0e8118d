"""Where the time of a train step goes, on a batch of 32 of middling length.

    python benchmarks/step_profile.py --data_path='chunked/train_*'

Each part is timed with its gradient, as what it adds to the parts before it.
"""

import functools
import sys
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np

from tf_summ.common import backend, command
from tf_summ.common.command import Arguments, Flag
from tf_summ.config import preset

backend.quiet = True
backend.load_tensorflow()

import tensorflow as tf

from tf_summ import models
from tf_summ.data import records
from tf_summ.data.batcher import Batch, Batcher
from tf_summ.data.corpus import Corpus
from tf_summ.data.vocab import DEFAULT_PATH, Vocab
from tf_summ.models.network import BATCH_SPEC
from tf_summ.training.step import TrainStep

_FLAGS = [
    Flag("data_path", "", "Glob of .bin files of real news."),
    Flag("models", "pgc,gcd,cal", "The presets, with commas between."),
]


def _main(arguments: Arguments) -> None:
    corpus = Corpus(records.require(arguments.values["data_path"], "data_path"))
    middle = np.argsort(corpus.summary_lengths)[len(corpus) // 2 :][:32]
    print("| ms | Encoder | Decoder | Output layer, losses | Update | Step |")
    print("|---" * 6 + "|")
    for model in arguments.values["models"].split(","):
        config = preset(model, batch_size=32, strip_punctuation=False)
        batcher = Batcher(Vocab.load(DEFAULT_PATH, config.vocab_size), config)
        step = TrainStep(models.build(config, len(batcher.vocab)))
        times = _times(
            step, batcher.batch([batcher.example(corpus[i]) for i in middle])
        )
        cells = (f"{1000 * t:,.0f}" for t in [*np.diff(times, prepend=0), times[-1]])
        print(f"| {model} | {' | '.join(cells)} |", flush=True)


def _times(step: TrainStep, batch: Batch) -> list[float]:
    network = step.network

    def with_gradient(forward: Callable[[Batch], Any]) -> Callable[[Batch], Any]:
        def both(batch: Batch) -> Any:
            with tf.GradientTape() as tape:
                floats = [
                    x for x in tf.nest.flatten(forward(batch)) if x.dtype.is_floating
                ]
            return tape.gradient(floats, network.weights)

        return both

    graphs = [
        tf.function(function, input_signature=[BATCH_SPEC], autograph=False)
        for function in (
            with_gradient(lambda batch: network.encode(batch.article)),
            with_gradient(lambda batch: network.teacher_force(*batch[:2])),
            step.gradients,
        )
    ]
    return [
        min(timeit.repeat(functools.partial(graph, batch), number=1, repeat=5))
        for graph in [*graphs, step]
    ]


if __name__ == "__main__":
    sys.exit(command.run(_main, __doc__, _FLAGS, None))
