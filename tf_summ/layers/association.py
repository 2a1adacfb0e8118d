"""Word association (C-A-L, equation 4)."""

import functools
from typing import NamedTuple

import tensorflow as tf

from tf_summ.kernels.compiling import Function, fused
from tf_summ.layers.attention import MASKED, energy
from tf_summ.layers.base import Initializer, Layer
from tf_summ.layers.dense import Affine


class Words(NamedTuple):
    """The decoder's steps k, each already mapped; the last axis runs over them."""

    keys: tf.Tensor  # [..., units, steps], W_f1 h_k
    values: tf.Tensor  # [..., width, steps], W_r1 h_k
    visible: tf.Tensor  # [..., steps], whether k ≤ t


class WordAssociation(Layer):
    """c_A = Σ_{k ≤ t} β_kt act(W_r1 h_k + W_r2 h_t + b_r).

    β_kt is the softmax over k of w_f · tanh(W_f1 h_k + W_f2 h_t + b_f).
    """

    def __init__(
        self,
        width: int,
        units: int,
        activation: Function,
        attention_init: Initializer,
        init: Initializer,
    ) -> None:
        super().__init__()
        self.W_f1 = Affine(width, units, attention_init, bias_init=None)
        self.W_f2 = Affine(width, units, attention_init)
        self.w_f = self.add_weight((units,), attention_init, name="w_f")
        self.W_r1 = Affine(width, width, init, bias_init=None)
        self.W_r2 = Affine(width, width, init)
        self._weighted_update = _weighted_update(activation)

    def call(self, words: Words, h: tf.Tensor) -> tf.Tensor:
        """c_A [..., width] for the hidden state `h` [..., width]."""
        f = energy(self.w_f, words.keys, self.W_f2(h))
        beta = tf.nn.softmax(tf.where(words.visible, f, MASKED))
        return self._weighted_update(words.values, self.W_r2(h), beta)

    def all_words(self, h: tf.Tensor) -> Words:
        """For all steps at once: `h` is [steps, batch, width]."""
        keys, values = (tf.transpose(W(h), [1, 2, 0]) for W in (self.W_f1, self.W_r1))
        steps = tf.range(tf.shape(h)[0])
        return Words(keys, values, steps <= steps[:, None, None])

    def no_words(self, batch: tf.Tensor, steps: int) -> Words:
        """An empty cache for decoding, with room for `steps`."""
        keys, values = (
            tf.zeros([batch, W.kernel.shape[1], steps]) for W in (self.W_f1, self.W_r1)
        )
        return Words(keys, values, tf.zeros([batch, steps], tf.bool))

    def with_word(self, words: Words, h: tf.Tensor) -> Words:
        """Shifts the present step into a cache, from the right."""
        new = Words(self.W_f1(h), self.W_r1(h), tf.ones_like(h[..., 0], tf.bool))
        return tf.nest.map_structure(
            lambda cache, x: tf.concat([cache[..., 1:], x[..., None]], -1), words, new
        )


@functools.cache
def _weighted_update(activation: Function) -> Function:
    @fused
    def kernel(values: tf.Tensor, query: tf.Tensor, beta: tf.Tensor) -> tf.Tensor:
        updated = activation(values + query[..., None])
        return tf.reduce_sum(beta[..., None, :] * updated, axis=-1)

    return kernel
