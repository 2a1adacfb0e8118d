"""What the losses read of the softmax over the vocabulary, in few passes over it.

The logits are the largest matrix of a train step, so each pass over them counts.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import tensorflow as tf

from tf_summ.kernels.compiling import compiled, constant, with_gradient
from tf_summ.kernels.indexing import add_at


class Softmax(NamedTuple):
    logits: tf.Tensor  # [rows, vocab_size]
    p: tf.Tensor  # [rows, vocab_size]

    def at(self, words: tf.Tensor) -> tf.Tensor:
        """p of extended ids [rows, n]; 0 for those past the vocabulary.

        Its gradient takes one pass, where autodiff takes four.
        """
        words, p = self._gather(words)

        def d_logits(dp: tf.Tensor) -> tf.Tensor:
            total = tf.reduce_sum(dp * p, axis=1, keepdims=True)
            return add_at(self.p * -total, words, dp * p)

        return with_gradient(p, self.logits, d_logits)

    def at_and_sum_of_logs(
        self, words: tf.Tensor, scale: tf.Tensor, floor: float
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """What `at` gives, and Σ_w log max(floor, scale p(w)), [rows].

        The two share one pass for their gradient. The sum comes from the logits, as
        logarithms are slow.
        """
        words, p_words = self._gather(words)
        logits, p, gate = constant((self.logits, self.p, scale))
        # Words whose p is under this lie on the floor; at 2, they all do.
        least = tf.minimum(floor / gate, 2.0)
        log_z = tf.reduce_max(logits, 1, True) - tf.math.log(tf.reduce_max(p, 1, True))
        logs = _excess(logits, tf.math.log(least) + log_z)
        logs += p.shape[1] * math.log(floor)

        def backward(d_both: Sequence[tf.Tensor]) -> tuple[tf.Tensor, tf.Tensor]:
            d_words, d_logs = d_both[0] * p_words, d_both[1][:, None]
            d_level = d_logs * _count(p, least)
            total = d_level + tf.reduce_sum(d_words, axis=1, keepdims=True)
            d_logits = add_at(_d_logits(p, least, d_logs, total), words, d_words)
            return d_logits, tf.math.divide_no_nan(d_level, gate)

        return with_gradient((p_words, logs), (self.logits, scale), backward)

    def _gather(self, words: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The ids with 0 for those past the vocabulary, and their p or 0."""
        known = words < self.p.shape[1]
        words = tf.where(known, words, 0)
        return words, tf.where(known, tf.gather(self.p, words, batch_dims=1), 0.0)


# One kernel each: in a shared one, XLA would write what they share to memory.
@compiled
def _excess(logits: tf.Tensor, level: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(tf.maximum(logits, level) - level, axis=1)


@compiled
def _count(p: tf.Tensor, least: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(tf.cast(p >= least, p.dtype), axis=1, keepdims=True)


@compiled
def _d_logits(
    p: tf.Tensor, least: tf.Tensor, d: tf.Tensor, total: tf.Tensor
) -> tf.Tensor:
    return d * tf.cast(p >= least, p.dtype) - total * p
