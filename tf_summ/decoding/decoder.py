"""From pairs of text to summaries as words."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tf_summ.data import tokens
from tf_summ.data.batcher import BATCH_SPEC, Batcher, Example
from tf_summ.data.records import Pair
from tf_summ.data.vocab import STOP, Vocab
from tf_summ.decoding.beam_search import BATCH_STEP, BeamSearch
from tf_summ.models.network import AnyNetwork

# Enough hypotheses at a time to keep the output layer's product efficient.
HYPOTHESES = 320
MAX_ARTICLES = 32


class Summary(NamedTuple):
    pair: Pair
    words: list[str]  # Without STOP.
    log_prob: float  # With STOP.
    oovs: list[str]
    attention: np.ndarray | None = None  # [steps, article tokens], with STOP's step
    p_gen: np.ndarray | None = None  # [steps, 1]

    @property
    def text(self) -> str:
        """A sentence a line."""
        return "\n".join(tokens.sentences(self.words))


class Decoder:
    def __init__(self, network: AnyNetwork, vocab: Vocab) -> None:
        config = network.config
        self.batcher = Batcher(vocab, config)
        self._search = BeamSearch(network, config)
        steps = max(1, HYPOTHESES // config.beam_size // BATCH_STEP)
        self._batch_size = min(steps * BATCH_STEP, MAX_ARTICLES)
        self._replay = tf.function(
            lambda batch: network.teacher_force(batch.article, batch.inputs, True),
            input_signature=[BATCH_SPEC],
            autograph=False,
        )

    def __call__(
        self, pairs: Iterable[Pair], attention: bool = False
    ) -> Iterator[Summary]:
        """Yields a summary for each pair, in order."""
        pairs = iter(pairs)
        while group := list(itertools.islice(pairs, self._batch_size)):
            yield from self._decode(group, attention)

    def _decode(self, pairs: list[Pair], attention: bool) -> Iterator[Summary]:
        examples = list(map(self.batcher.example, pairs))
        found = self._search(self.batcher.batch(examples).article)
        if attention:
            # Reading the summaries back is cheaper than keeping every hypothesis's.
            decoded: list[Example] = [
                example._replace(target=ids or [STOP])
                for example, (ids, _) in zip(examples, found, strict=True)
            ]
            features = self._replay(self.batcher.batch(decoded))
        for i, (example, (ids, log_prob)) in enumerate(
            zip(examples, found, strict=True)
        ):
            words = self.batcher.vocab.to_words(
                (w for w in ids if w != STOP), example.oovs
            )
            summary = Summary(pairs[i], words, log_prob, example.oovs)
            if attention:
                summary = summary._replace(
                    attention=features.attention[
                        : len(ids), i, : len(example.article)
                    ].numpy(),
                    p_gen=features.p_gen[: len(ids), i].numpy(),
                )
            yield summary
