"""Word association (C-A-L, equation 4)."""

import functools
from typing import Any, NamedTuple

import tensorflow as tf

from tf_summ.kernels.compiling import Function, fused
from tf_summ.layers.affine import Affine
from tf_summ.layers.attention import MASKED, energy
from tf_summ.layers.base import Initializer, Layer, Shape, serializable


class Words(NamedTuple):
    """The decoder's steps k, each already mapped; the last axis runs over them."""

    keys: tf.Tensor  # [..., units, steps], W_f1 h_k
    values: tf.Tensor  # [..., width, steps], W_r1 h_k
    visible: tf.Tensor  # [..., steps], whether k ≤ t


@serializable
class WordAssociation(Layer):
    """c_A = Σ_{k ≤ t} β_kt act(W_r1 h_k + W_r2 h_t + b_r).

    β_kt is the softmax over k of w_f · tanh(W_f1 h_k + W_f2 h_t + b_f). `width` is
    that of h and c_A, `units` that of w_f, and `activation` a name in `tf.nn`.
    """

    def __init__(
        self,
        width: int,
        units: int,
        activation: str = "sigmoid",
        attention_initializer: Initializer = "glorot_uniform",
        initializer: Initializer = "glorot_uniform",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.width = width
        self.units = units
        self.activation = activation
        self.attention_initializer = attention_initializer
        self.initializer = initializer
        self.W_f1 = Affine(units, attention_initializer, None, dtype=self.dtype_policy)
        self.W_f2 = Affine(units, attention_initializer, dtype=self.dtype_policy)
        self.W_r1 = Affine(width, initializer, None, dtype=self.dtype_policy)
        self.W_r2 = Affine(width, initializer, dtype=self.dtype_policy)

    def build(self, input_shape: Shape) -> None:
        self.w_f = self.add_weight(
            (self.units,), self.attention_initializer, name="w_f"
        )

    def call(self, words: Words, h: tf.Tensor) -> tf.Tensor:
        """c_A [..., width] for the hidden state `h` [..., width]."""
        f = energy(self.w_f, words.keys, self.W_f2(h))
        beta = tf.nn.softmax(tf.where(words.visible, f, MASKED))
        return _weighted_update(self.activation)(words.values, self.W_r2(h), beta)

    def all_words(self, h: tf.Tensor) -> Words:
        """For all steps at once: `h` is [steps, batch, width]."""
        keys, values = (tf.transpose(W(h), [1, 2, 0]) for W in (self.W_f1, self.W_r1))
        steps = tf.range(tf.shape(h)[0])
        return Words(keys, values, steps <= steps[:, None, None])

    def no_words(self, batch: tf.Tensor, steps: int) -> Words:
        """An empty cache for decoding, with room for `steps`."""
        keys, values = (
            tf.zeros([batch, size, steps], self.dtype)
            for size in (self.units, self.width)
        )
        return Words(keys, values, tf.zeros([batch, steps], tf.bool))

    def with_word(self, words: Words, h: tf.Tensor) -> Words:
        """Shifts the present step into a cache, from the right."""
        new = Words(self.W_f1(h), self.W_r1(h), tf.ones_like(h[..., 0], tf.bool))
        return tf.nest.map_structure(
            lambda cache, x: tf.concat([cache[..., 1:], x[..., None]], -1), words, new
        )


@functools.cache
def _weighted_update(activation: str) -> Function:
    @fused
    def kernel(values: tf.Tensor, query: tf.Tensor, beta: tf.Tensor) -> tf.Tensor:
        updated = getattr(tf.nn, activation)(values + query[..., None])
        return tf.reduce_sum(beta[..., None, :] * updated, axis=-1)

    return kernel
