"""The suppression loss (C-A-L, equation 6): the mean log P of all the wrong words.

It never builds P. A word that is not in the article has P = p_gen P_vocab, so one
pass over the softmax sums the whole vocabulary as if none were, and the article's
words are then corrected one by one.
"""

import math
from typing import NamedTuple

import tensorflow as tf

from tf_summ.data.batcher import Batch
from tf_summ.kernels.compiling import compiled, constant, with_gradient
from tf_summ.layers.output import (
    Features,
    PointerMixture,
    Softmax,
    add_at,
    first_places,
)


class Counts(NamedTuple):
    """What the loss needs to know of each example."""

    first: tf.Tensor  # [batch, src_len], where each position's word first stands
    oovs: tf.Tensor  # [batch], the article's distinct unknown words
    wrong: tf.Tensor  # [batch], what the sum is divided by

    @classmethod
    def of(cls, batch: Batch, vocab_size: int, count_summary_oovs: bool) -> "Counts":
        ids = batch.article.ids
        first = first_places(ids, vocab_size)
        oovs = tf.maximum(tf.reduce_max(ids, axis=1) + 1 - vocab_size, 0)
        counted = batch.summary_oovs if count_summary_oovs else oovs
        return cls(
            first, *(tf.cast(n, tf.float32) for n in (oovs, vocab_size + counted - 1))
        )


def suppression_loss(
    mixture: PointerMixture,
    features: Features,
    softmax: Softmax,
    p_vocab: tf.Tensor,
    log_p_target: tf.Tensor,
    counts: Counts,
) -> tf.Tensor:
    """The loss of each row, [rows].

    Args:
        mixture: The output layer.
        features: Leading axis [rows].
        softmax: Over the vocabulary, for those features.
        p_vocab: That softmax at the article's words, [rows, src_len].
        log_p_target: log P of the right word, [rows].
        counts: Of each row's example.
    """
    uncopied = _sum_log_generated(softmax, features.p_gen, mixture.floor)
    uncopied += counts.oovs * tf.math.log(mixture.floor)
    # A word's attention is gathered at its first position; the others add nothing.
    copied = add_at(tf.zeros_like(p_vocab), counts.first, features.attention)
    correction = mixture.log_prob(features.p_gen, p_vocab, copied)
    correction -= mixture.log_prob(features.p_gen, p_vocab, 0.0)
    return (uncopied + tf.reduce_sum(correction, axis=1) - log_p_target) / counts.wrong


def _sum_log_generated(softmax: Softmax, p_gen: tf.Tensor, floor: float) -> tf.Tensor:
    """Σ_w log max(floor, p_gen P_vocab(w)), from the logits, as logs are slow."""
    logits, p, gate = constant((softmax.logits, softmax.p, p_gen))
    # Words whose P_vocab is under this lie on the floor; at 2, they all do.
    least = tf.minimum(floor / gate, 2.0)
    log_z = tf.reduce_max(logits, 1, True) - tf.math.log(tf.reduce_max(p, 1, True))
    total = _excess(logits, tf.math.log(least) + log_z) + p.shape[1] * math.log(floor)

    def backward(d: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        d, count = d[:, None], _count(p, least)
        return _d_logits(p, least, d, count), tf.math.divide_no_nan(d * count, gate)

    return with_gradient(total, (softmax.logits, p_gen), backward)


# One kernel each: in a shared one, XLA would write what they share to memory.
@compiled
def _excess(logits: tf.Tensor, level: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(tf.maximum(logits, level) - level, axis=1)


@compiled
def _count(p: tf.Tensor, least: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(tf.cast(p >= least, p.dtype), axis=1, keepdims=True)


@compiled
def _d_logits(
    p: tf.Tensor, least: tf.Tensor, d: tf.Tensor, count: tf.Tensor
) -> tf.Tensor:
    return d * (tf.cast(p >= least, p.dtype) - count * p)
