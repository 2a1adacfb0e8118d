"""A network's losses on held-out data, and the best checkpoint by them."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import tensorflow as tf

from tf_summ.checkpoints import Store
from tf_summ.data.batcher import BATCH_SPEC, Batch, Batcher
from tf_summ.data.corpus import Corpus
from tf_summ.models.losses import batch_losses
from tf_summ.models.network import AnyNetwork


class Evaluator:
    def __init__(self, network: AnyNetwork) -> None:
        self._losses = tf.function(
            lambda batch: batch_losses(network, batch)[1:],
            input_signature=[BATCH_SPEC],
            autograph=False,
        )

    def __call__(self, batches: Iterable[Batch]) -> dict[str, float]:
        """The losses that one batch of all these examples would have."""
        sums: dict[str, float] = defaultdict(float)
        total = 0.0
        for batch in batches:
            terms, weight = self._losses(batch)
            total += float(weight)
            for name, term in terms.items():
                sums[name] += float(weight) * float(term)
        return {name: value / total for name, value in sums.items()}


class Validation:
    """Measures a network in training on a fixed sample, and keeps its best weights."""

    def __init__(
        self, network: AnyNetwork, batcher: Batcher, corpus: Corpus, best: Store
    ) -> None:
        config = network.config
        self._network = network
        self._best = best
        self._evaluate = Evaluator(network)
        sample = corpus.sample(config.val_examples)
        self._batches = batcher.one_pass(corpus, sample)
        # A score only competes with those measured the same way. So the best starts
        # afresh with coverage, which gives up some likelihood to avoid repeats.
        self._method = {
            "data": corpus.digest(sample),
            "coverage": config.coverage,
            "text": [
                config.max_enc_steps,
                config.max_dec_steps,
                config.strip_punctuation,
            ],
        }

    def __call__(self, step: int, notes: dict[str, Any]) -> dict[str, float]:
        figures = self._evaluate(self._batches)
        score = -figures["loss"]
        best = self._best.current()
        rival = best.notes if best and best.notes.get("method") == self._method else {}
        if score > rival.get("score", -math.inf):
            notes = notes | {"method": self._method, "score": score}
            self._best.save(self._network.stored_weights(), step, notes)
        return figures
