"""The suppression loss (C-A-L, equation 6): the mean log P of all the wrong words.

It never builds P. A word that is not in the article has P = p_gen P_vocab, so one
pass over the softmax sums the whole vocabulary as if none were, and the article's
words are then corrected one by one.
"""

from typing import NamedTuple

import tensorflow as tf

from tf_summ.data.batcher import Batch
from tf_summ.kernels.indexing import add_at, first_places
from tf_summ.layers.output import Features, PointerMixture


class Counts(NamedTuple):
    """What the loss needs to know of each example."""

    first: tf.Tensor  # [batch, src_len], where each position's word first stands
    oovs: tf.Tensor  # [batch], the article's distinct unknown words
    wrong: tf.Tensor  # [batch], what the sum is divided by

    @classmethod
    def of(cls, batch: Batch, vocab_size: int, count_summary_oovs: bool) -> Counts:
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
    uncopied: tf.Tensor,
    p_vocab: tf.Tensor,
    log_p_target: tf.Tensor,
    counts: Counts,
) -> tf.Tensor:
    """The loss of each row, [rows].

    Args:
        mixture: The output layer.
        features: Leading axis [rows].
        uncopied: Σ log P over the vocabulary, were no word copied, [rows].
        p_vocab: The vocabulary's softmax at the article's words, [rows, src_len].
        log_p_target: log P of the right word, [rows].
        counts: Of each row's example.
    """
    uncopied += counts.oovs * tf.math.log(mixture.floor)
    # A word's attention is gathered at its first position; the others add nothing.
    copied = add_at(tf.zeros_like(p_vocab), counts.first, features.attention)
    correction = mixture.log_prob(features.p_gen, p_vocab, copied)
    correction -= mixture.log_prob(features.p_gen, p_vocab, 0.0)
    return (uncopied + tf.reduce_sum(correction, axis=1) - log_p_target) / counts.wrong
