import functools
import random

import numpy as np
import pytest
import tensorflow as tf

from tests import reference
from tf_summ.config import Config
from tf_summ.data.batcher import Article
from tf_summ.data.records import Pair
from tf_summ.data.vocab import START, STOP, UNK
from tf_summ.decoding.beam_search import BeamSearch
from tf_summ.decoding.decoder import Decoder
from tf_summ.kernels.softmax import Softmax
from tf_summ.testing import toys

A, B = 4, 5
ALL_RULES = {"block_ngrams": 3, "block_repeats": True, "block_unk": True}


def mixed(state, token):
    return (31 * state + token) % 1009


def scripted(table, so_far):
    *earlier, last = START, *so_far
    return table[functools.reduce(mixed, earlier, 0) % len(table), last].astype(float)


class Scripted:
    """A network whose P is tables[article, hash of the earlier tokens, last token]."""

    def __init__(self, tables):
        self.tables = tf.constant(tables, tf.float32)

    def encode(self, article):
        return article.ids[:, 0]

    def start(self, memory, decoding):
        return tf.zeros_like(memory)

    def step(self, memory, state, token):
        place = [memory + 0 * token, state % self.tables.shape[1], token]
        return mixed(state, token), tf.stack(place, axis=-1)

    @property
    def mixture(self):
        return self

    def softmax(self, features):
        return Softmax(logits=None, p=tf.gather_nd(self.tables, features))

    def mix(self, p_vocab, features, article, block):
        return tf.pad(p_vocab, [[0, 0], [0, 0], [0, -p_vocab.shape[-1] % block]])


def search(tables, config):
    ids = np.arange(len(tables), dtype=np.int32)[:, None]
    return BeamSearch(Scripted(tables), config)(Article(ids, ids >= 0))


def by_hand(rows, **settings):
    """Searches one article whose P depends on the last token alone."""
    table = np.zeros((6, 6))
    for last, row in rows.items():
        table[last, list(row)] = list(row.values())
    config = Config(**{"min_dec_steps": 0, "max_summary_steps": 6} | settings)
    ((tokens, log_prob),) = search([[table] * 6], config)
    return tokens, pytest.approx(np.exp(log_prob))


def test_a_wider_beam_finds_what_greedy_search_misses():
    rows = {START: {A: 0.6, B: 0.4}, A: {STOP: 0.4, A: 0.3, B: 0.3}, B: {STOP: 1.0}}
    assert by_hand(rows, beam_size=1) == ([A, STOP], 0.24)
    assert by_hand(rows, beam_size=2) == ([B, STOP], 0.4)


def test_an_early_stop_is_dropped():
    rows = {START: {A: 1.0}, A: {STOP: 0.9, A: 0.1}}
    assert by_hand(rows, beam_size=1, min_dec_steps=3) == ([A, A, A, STOP], 0.009)


def test_ties_go_to_the_earlier_parent_then_the_lower_id():
    rows = {last: {A: 0.5, B: 0.5} for last in (START, A, B)}
    assert by_hand(rows, beam_size=3) == ([A] * 6, 0.5**6)


def test_a_search_with_every_candidate_blocked_ends():
    rows = {START: {A: 1.0}, A: {A: 1.0}}
    assert by_hand(rows, beam_size=2, block_ngrams=3) == ([A, A, A], 1.0)
    assert by_hand({START: {UNK: 1.0}}, **ALL_RULES) == ([], 1.0)


@pytest.mark.parametrize(
    ("words", "settings"),
    [
        (7, {"beam_size": 1}),
        (7, {"beam_size": 4, "min_dec_steps": 6}),
        (7, {"beam_size": 10, "block_ngrams": 3, "min_dec_steps": 12}),
        (7, {"beam_size": 3, "block_ngrams": 2, "min_dec_steps": 8}),
        (7, {"beam_size": 3, "block_ngrams": 1, "min_dec_steps": 8}),
        (7, {"beam_size": 4, "length_norm": "wu", "length_penalty": 1.7}),
        (9, {"beam_size": 4, "min_dec_steps": 10} | ALL_RULES),
        (300, {"beam_size": 5, "min_dec_steps": 3}),
    ],
)
def test_equals_a_plain_search_on_random_probabilities(words, settings):
    """Twenty articles finish at different steps, so the batch shrinks on the way."""
    config = Config(**{"min_dec_steps": 0, "max_summary_steps": 16} | settings)
    source = np.random.default_rng(words)
    tables = source.gamma(0.5, size=(20, 23, words, words)).astype(np.float32)
    tables[..., STOP] *= words / 7
    tables /= tables.sum(axis=-1, keepdims=True)
    for table, (tokens, log_prob) in zip(tables, search(tables, config), strict=True):
        expected = reference.beam_search(functools.partial(scripted, table), config)
        assert log_prob == pytest.approx(expected[1], abs=1e-4)
        assert tokens == expected[0]


@pytest.mark.parametrize(
    "model", ["gcd", "gcdc", pytest.param("cal", marks=pytest.mark.slow)]
)
def test_decoding_equals_the_equations_in_any_batch(model):
    network = toys.network(model, min_dec_steps=5, max_summary_steps=9)
    decode = Decoder(network, toys.VOCAB)
    together = list(decode(toys.PAIRS, attention=True))
    for pair, example, summary in zip(
        toys.PAIRS, toys.examples(network), together, strict=True
    ):

        def distribution(so_far, article=example.article):
            *_, (p, _) = reference.steps(network, article, [START, *so_far], True)
            return p

        ids, log_prob = reference.beam_search(distribution, network.config)
        words = toys.VOCAB.to_words([i for i in ids if i != STOP], example.oovs)
        for found in (summary, *decode([pair])):
            assert found.words == words
            assert found.log_prob == pytest.approx(log_prob, abs=1e-4)
        assert summary.attention.shape == (len(ids), len(example.article))
        assert summary.attention.sum(axis=1) == pytest.approx(1, abs=1e-5)


def test_no_summary_breaks_a_rule_even_in_copied_unknown_words():
    """This network mostly copies, from articles of few distinct words."""
    network = toys.network(
        "cal", min_dec_steps=25, max_summary_steps=30, max_summary_words=28, beam_size=3
    )
    network.w_g.bias.assign([-8.0])
    source = random.Random(0)
    pairs = [
        Pair(" ".join(source.choices(["x", "y", "z", "a"], k=n)), "")
        for n in range(1, 33)
    ]
    summaries = [summary.words for summary in Decoder(network, toys.VOCAB)(pairs)]
    assert sum(words.count("x") for words in summaries) > 100
    assert max(map(len, summaries)) == 28
    for words in summaries:
        ids = toys.VOCAB.to_ids(words, ["x", "y", "z"])
        assert not any(
            reference.breaks_a_rule(ids[: n + 1], network.config)
            for n in range(len(ids))
        )
