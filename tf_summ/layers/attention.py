"""Additive attention over the article."""

from typing import NamedTuple

import tensorflow as tf

from tf_summ.kernels.compiling import constant, fused, with_gradient
from tf_summ.kernels.recurrence import shared
from tf_summ.layers.base import Initializer, Layer
from tf_summ.layers.dense import Affine, weighted_sum

# Finite, so that no gradient through a masked softmax is NaN.
MASKED = -1e30
# On a CPU, XLA writes a sum's terms to fresh memory once they outgrow about 100,000
# for one article, and is then five times as slow.
BLOCK = 128


class Source(NamedTuple):
    """What attention needs of an article, worked out once for all steps."""

    # Positions come last: the query's gradient sums over them, and XLA does that
    # twice as fast along the last axis.
    keys: tf.Tensor  # [batch, units, src_len]
    values: tf.Tensor  # [batch, src_len, width]
    mask: tf.Tensor  # [batch, src_len]


class Attention(Layer):
    """e_ti = v · tanh(W_h h_i + W_s q_t + b + w_c cov_ti + W_G c_G).

    See et al.'s equations 1 to 3 and, with coverage, 11. The general context's term
    is Kim and Lee's equation 16.
    """

    def __init__(
        self,
        width: int,
        query_width: int,
        units: int,
        init: Initializer,
        coverage: bool = False,
        general_context: bool = False,
    ) -> None:
        super().__init__()
        self.W_h = Affine(width, units, init, bias_init=None)
        self.W_s = Affine(query_width, units, init)
        self.v = self.add_weight((units,), init, name="v")
        self.w_c = self.add_weight((1, units), init, name="w_c") if coverage else None
        self.W_G = Affine(width, units, init, None) if general_context else None

    def source(self, keys: tf.Tensor, values: tf.Tensor, mask: tf.Tensor) -> Source:
        """Prepares the encoder's states, both [batch, src_len, width]."""
        keys = tf.transpose(self.W_h(keys), [0, 2, 1])
        if self.W_G is not None:
            keys += self.W_G(general_context(values, mask))[..., None]
        return Source(keys, values, mask)

    def call(
        self,
        source: Source,
        query: tf.Tensor,
        coverage: tf.Tensor | None = None,
        term: tf.Tensor = 0.0,
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Attends from `query` [..., batch, query_width].

        `coverage` is See et al.'s, [..., batch, src_len]. `term` is anything else to
        add inside the tanh at every position, [..., batch, units].

        Returns:
            The weights a_t [..., batch, src_len] and context [..., batch, width].
        """
        query = self.W_s(query) + term
        if self.w_c is None:
            e = shared(energy, [self.v, source.keys], query)
        else:
            v, w_c = (shared(_for_each, [w], query) for w in (self.v, self.w_c))
            e = shared(_energy_with_coverage, [source.keys], v, w_c, query, coverage)
        a = tf.nn.softmax(tf.where(source.mask, e, MASKED))
        return a, shared(weighted_sum, [source.values], a)


def general_context(states: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
    """c_G [batch, width], the mean of an article's states (Kim and Lee's eq. 15)."""
    weights = tf.cast(mask, states.dtype)
    return weighted_sum(states, weights / tf.reduce_sum(weights, -1, keepdims=True))


def _tanh(keys: tf.Tensor, query: tf.Tensor, *coverage: tf.Tensor) -> tf.Tensor:
    """[..., units, src_len]. `coverage` is w_c and cov, or nothing."""
    inner = keys + query[..., None]
    if coverage:
        w_c, cov = coverage
        inner += w_c[..., None] * cov[..., None, :]
    return tf.tanh(inner)


@fused
def energy(
    v: tf.Tensor, keys: tf.Tensor, query: tf.Tensor, *coverage: tf.Tensor
) -> tf.Tensor:
    """v · tanh(...), [..., src_len], summed a block of units at a time."""
    units = keys.shape[-2]
    blocks = [units // BLOCK, BLOCK] if units % BLOCK == 0 else [1, units]

    def cut(x: tf.Tensor, axis: int = -1) -> tf.Tensor:
        shape = tf.unstack(tf.shape(x))
        return tf.reshape(x, [*shape[:axis], *blocks, *shape[axis:][1:]])

    if coverage:
        coverage = cut(coverage[0]), coverage[1][..., None, :]
    terms = cut(v)[..., None] * _tanh(cut(keys, -2), cut(query), *coverage)
    return tf.add_n(tf.unstack(tf.reduce_sum(terms, axis=-2), axis=-2))


def _energy_with_coverage(keys: tf.Tensor, *args: tf.Tensor) -> tf.Tensor:
    """Takes v, w_c, the query and the coverage, each with the query's leading axes.

    A kernel for each of the four gradients would work out the tanh four times. It is
    2.5 times as fast to work it out once in each step, and read all four off it.
    """
    v, w_c, query, cov = constant(args)

    def d_args(de: tf.Tensor) -> tuple[tf.Tensor, ...]:
        tanh = _tanh(constant(keys), query, w_c, cov)
        slope = 1 - tanh * tanh
        sums = v[..., None] * (slope @ tf.stack([de * cov, de], axis=-1))
        d_cov = de * ((v * w_c)[..., None, :] @ slope)[..., 0, :]
        return (tanh @ de[..., None])[..., 0], sums[..., 0], sums[..., 1], d_cov

    e = energy(v, keys, query, w_c, cov)
    return with_gradient(e, (e, *args), lambda de: (de, *d_args(de)))


def _for_each(weight: tf.Tensor, query: tf.Tensor) -> tf.Tensor:
    return tf.broadcast_to(tf.reshape(weight, [-1]), tf.shape(query))
