"""A network's losses and ROUGE on held-out data, and the best checkpoint by them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import tensorflow as tf

from tf_summ.config import Config, differences
from tf_summ.data.batcher import Batch, Batcher
from tf_summ.data.corpus import Corpus
from tf_summ.data.vocab import Vocab
from tf_summ.decoding import searches
from tf_summ.models.losses import batch_losses
from tf_summ.models.network import BATCH_SPEC, AnyNetwork
from tf_summ.runs.checkpoints import Store
from tf_summ.scoring import python
from tf_summ.training.selection import Figures, loss_name, merit


class Evaluator:
    def __init__(self, network: AnyNetwork) -> None:
        self.graph = tf.function(
            lambda batch: batch_losses(network, batch)[1:],
            input_signature=[BATCH_SPEC],
            autograph=False,
            jit_compile=network.config.compiles_whole,
        )

    def __call__(self, batches: Iterable[Batch]) -> Figures:
        """The losses that one batch of all these examples would have."""
        sums: Figures = defaultdict(float)
        total = 0.0
        for batch in batches:
            terms, weight = self.graph(batch)
            total += float(weight)
            for name, term in terms.items():
                sums[name] += float(weight) * float(term)
        return {name: value / total for name, value in sums.items()}


def rouge(decoder: searches.Search, corpus: Corpus, indices: Sequence[int]) -> Figures:
    """F1 of the decoder's summaries, under the default arguments."""
    texts = [
        (summary.text, "\n".join(summary.pair.reference))
        for summary in decoder(corpus[index] for index in indices)
    ]
    values = python.score([t[0] for t in texts], [t[1] for t in texts]).values
    return {f"rouge_{x}": values[f"rouge_{x}_f_score"] for x in "12l"}


def for_selection(config: Config) -> Config:
    """How both papers decode when they choose an epoch."""
    return config.replace(
        beam_size=config.val_beam_size, length_norm="mean", length_penalty=1.0
    )


class Validation:
    """Measures a network in training on a fixed sample, and keeps its best weights."""

    def __init__(
        self, network: AnyNetwork, vocab: Vocab, corpus: Corpus, best: Store, rows: int
    ) -> None:
        """`rows` is how many examples one device takes at a time."""
        config = for_selection(network.config)
        self._rows = rows
        self._network = network
        self._corpus = corpus
        self._best = best
        self._sample = corpus.sample(config.val_examples)
        self._batcher = Batcher(vocab, config)
        self._evaluate = Evaluator(network)
        self._decoder = None
        if config.select_by != "loss" or config.keep_epochs:
            self._decoder = searches.build(network, vocab, config)
        # A score only competes with those measured the same way. So the best starts
        # afresh with coverage, which gives up some likelihood to avoid repeats.
        # The loss is the same whichever search a run uses.
        measured = (
            config.replace(search="beam") if config.select_by == "loss" else config
        )
        self._method = measured.decoding_settings() | {
            "select_by": config.select_by,
            "max_dec_steps": config.max_dec_steps,
            "data": corpus.digest(self._sample),
        }

    def __call__(self, step: int, notes: dict[str, Any]) -> Figures:
        batches = self._batcher.one_pass(self._corpus, self._sample, self._rows)
        figures = self._evaluate(batches)
        if self._decoder:
            figures |= rouge(self._decoder, self._corpus, self._sample)
        select_by = self._network.config.select_by
        score = merit(figures, select_by)
        best = self._best.usable()
        rival = best.notes if best else {}
        method = self._method
        if select_by == "loss" and (name := loss_name(figures)) != "loss":
            method = method | {"loss": name}
        if differences(rival.get("method", {}), method):
            rival = {}
        if math.isfinite(figures["loss"]) and score > rival.get("score", []):
            notes = notes | {
                "selected_by": select_by,
                "method": method,
                "score": score,
            }
            self._best.save(self._network.stored_weights(), step, notes)
        return figures
