"""What the losses read of the softmax over the vocabulary, in few passes over it.

The logits are the largest matrix of a train step, so each pass over them counts.
"""

import math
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
        known = words < self.p.shape[1]
        words = tf.where(known, words, 0)
        p = tf.where(known, tf.gather(self.p, words, batch_dims=1), 0.0)

        def d_logits(dp: tf.Tensor) -> tf.Tensor:
            total = tf.reduce_sum(dp * p, axis=1, keepdims=True)
            return add_at(self.p * -total, words, dp * p)

        return with_gradient(p, self.logits, d_logits)

    def sum_of_logs(self, scale: tf.Tensor, floor: float) -> tf.Tensor:
        """Σ_w log max(floor, scale p(w)), from the logits, as logarithms are slow."""
        logits, p, gate = constant((self.logits, self.p, scale))
        # Words whose p is under this lie on the floor; at 2, they all do.
        least = tf.minimum(floor / gate, 2.0)
        log_z = tf.reduce_max(logits, 1, True) - tf.math.log(tf.reduce_max(p, 1, True))
        total = _excess(logits, tf.math.log(least) + log_z)
        total += p.shape[1] * math.log(floor)

        def backward(d: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            d, count = d[:, None], _count(p, least)
            return _d_logits(p, least, d, count), tf.math.divide_no_nan(d * count, gate)

        return with_gradient(total, (self.logits, scale), backward)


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
