"""Tiny networks, and examples with every awkward case in them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tf_summ import models
from tf_summ.config import preset
from tf_summ.data.batcher import Batch, Batcher, Example
from tf_summ.data.records import Pair
from tf_summ.data.vocab import Vocab
from tf_summ.models.network import AnyNetwork

VOCAB = Vocab.build(["a", "b", "c", "d", "e", "f", "g", "h", "."], 100)
# Repeated words, copyable and uncopyable unknown words, and an empty abstract.
PAIRS = [
    Pair("a b x a y x . c", "<s> x a z . </s> <s> y b </s>"),
    Pair("d", "<s> d e </s>"),
    Pair("p q r h g . f f f e q", "<s> r q h q f . g g </s>"),
    Pair("c b a", ""),
]


def network(model: str, scale: float = 0.5, **changes: Any) -> AnyNetwork:
    """Its weights are all large enough for a mistake in any term to show."""
    config = preset(model, **{"hidden_dim": 6, "emb_dim": 5} | changes)
    built = models.build(config, len(VOCAB), *VOCAB.to_ids(["."]))
    random = np.random.default_rng(0)
    for _, weight in sorted(built.stored_weights().items()):
        if weight.trainable:
            weight.assign(random.normal(0, scale, weight.shape))
    return built


def examples(network: AnyNetwork, pairs: Sequence[Pair] = PAIRS) -> list[Example]:
    return list(map(Batcher(VOCAB, network.config).example, pairs))


def batch(network: AnyNetwork, pairs: Sequence[Pair] = PAIRS, size: int = 0) -> Batch:
    return Batcher(VOCAB, network.config).batch(examples(network, pairs), size)
