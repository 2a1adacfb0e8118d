"""Coverage by noise injection (C-A-L, equation 3)."""

from typing import Any, NamedTuple

import tensorflow as tf

from tf_summ.layers.affine import Affine
from tf_summ.layers.base import Initializer, Layer, serializable


class Contexts(NamedTuple):
    """One attention's past contexts, as they stand before step t."""

    last: tf.Tensor  # [..., width], ctx_{t-1}
    noise: tf.Tensor  # [..., width], ε_t = Σ_{k ≤ t-2} ctx_k
    steps: tf.Tensor  # [..., 1], t - 1
    noisy: tf.Tensor  # [..., 1], false where ε is held at 0

    @classmethod
    def first(cls, zeros: tf.Tensor, noisy: bool) -> Contexts:
        """Before the first step. `zeros` has a context's shape."""
        column = zeros[..., :1]
        steps = tf.zeros_like(column, tf.int32)
        return cls(zeros, zeros, steps, tf.fill(tf.shape(column), noisy))

    def after(self, context: tf.Tensor) -> Contexts:
        """As they stand once step t has made `context`."""
        noise = tf.where(self.noisy, self.noise + self.last, 0.0)
        return Contexts(context, noise, self.steps + 1, self.noisy)


@serializable
class NoiseCoverage(Layer):
    """The attention's term W_e1 r_t, with r_t = ctx_{t-1} + ε_t for t > 2, else 0."""

    def __init__(
        self, units: int, initializer: Initializer = "glorot_uniform", **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.units = units
        self.initializer = initializer
        self.W_e1 = Affine(units, initializer, None, dtype=self.dtype_policy)

    def call(self, past: Contexts) -> tf.Tensor:
        return self.W_e1(tf.where(past.steps >= 2, past.last + past.noise, 0.0))
