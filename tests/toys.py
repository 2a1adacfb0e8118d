"""Tiny networks and examples with every awkward case in them."""

import numpy as np

from tf_summ import models
from tf_summ.config import preset
from tf_summ.data.batcher import Batcher
from tf_summ.data.records import Pair
from tf_summ.data.vocab import Vocab

VOCAB = Vocab.build(["a", "b", "c", "d", "e", "f", "g", "h", "."], 100)
# Repeated words, copyable and uncopyable unknown words, and an empty abstract.
PAIRS = [
    Pair("a b x a y x . c", "<s> x a z . </s> <s> y b </s>"),
    Pair("d", "<s> d e </s>"),
    Pair("p q r h g . f f f e q", "<s> r q h q f . g g </s>"),
    Pair("c b a", ""),
]


def network(model, scale=0.5, **changes):
    """Its weights are all large enough for a mistake in any term to show."""
    config = preset(model, **{"hidden_dim": 6, "emb_dim": 5} | changes)
    built = models.build(config, len(VOCAB), *VOCAB.to_ids(["."]))
    random = np.random.default_rng(0)
    for weight in built.stored_weights().values():
        weight.assign(random.normal(0, scale, weight.shape))
    return built


def examples(network, pairs=PAIRS):
    return list(map(Batcher(VOCAB, network.config).example, pairs))


def batch(network, pairs=PAIRS, size=0):
    return Batcher(VOCAB, network.config).batch(examples(network, pairs), size)
