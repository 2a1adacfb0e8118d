"""Attention over the article."""

from typing import Any, NamedTuple

import tensorflow as tf

from tf_summ.kernels import additive
from tf_summ.kernels.products import weighted_sum
from tf_summ.kernels.recurrence import shared
from tf_summ.layers.affine import Affine
from tf_summ.layers.base import Initializer, Layer, Shape, serializable

# Finite, so that no gradient through a masked softmax is NaN.
MASKED = -1e30


class Source(NamedTuple):
    """What attention needs of an article, worked out once for all steps."""

    keys: tf.Tensor  # [batch, ...], as the layer's `source` lays them out
    values: tf.Tensor  # [batch, src_len, width]
    mask: tf.Tensor  # [batch, src_len], false on padding


class Attention(Layer):
    """a_t = softmax(e_t) and ctx_t = Σ_i a_ti h_i (See et al.'s equations 2 and 3).

    A subclass gives the energies e_t. A query may have axes before the batch, such as
    a beam's, which a source never has.
    """

    def source(self, keys: tf.Tensor, values: tf.Tensor, mask: tf.Tensor) -> Source:
        """Prepares the encoder's states, both [batch, src_len, width]."""
        return Source(keys, values, mask)

    def energies(
        self, source: Source, query: tf.Tensor, coverage: tf.Tensor | None = None
    ) -> tf.Tensor:
        """e_t [..., batch, src_len]. The arguments are those of `call`."""
        raise NotImplementedError

    def call(
        self, source: Source, query: tf.Tensor, coverage: tf.Tensor | None = None
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Attends from `query` [..., batch, query_width].

        `coverage` is the sum of the earlier steps' weights, [..., batch, src_len].

        Returns:
            The weights a_t [..., batch, src_len] and context [..., batch, width].
        """
        return _attend(source, self.energies(source, query, coverage))


def _attend(source: Source, energies: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    a = tf.nn.softmax(tf.where(source.mask, energies, MASKED))
    return a, shared(weighted_sum, [source.values], a)


@additive.in_blocks
def energy(
    v: tf.Tensor,
    keys: tf.Tensor,
    query: tf.Tensor,
    w_c: tf.Tensor | None = None,
    coverage: tf.Tensor | None = None,
) -> tf.Tensor:
    """v · tanh(key_i + query + w_c coverage_i), [..., src_len].

    `keys` is [..., units, src_len]. Positions come last because the query's gradient
    sums over them, which XLA does twice as fast along the last axis.
    """
    inner = keys + query[..., None]
    if w_c is not None and coverage is not None:
        inner += w_c[..., None] * coverage[..., None, :]
    return tf.reduce_sum(v[..., None] * tf.tanh(inner), axis=-2)


_energy_in_step = additive.in_recurrence(energy)


@serializable
class AdditiveAttention(Attention):
    """e_ti = v · tanh(W_h h_i + W_s q_t + b + w_c cov_ti + W_G c_G).

    See et al.'s equation 1 and, with `coverage`, 11. The term of the `general_context`
    is Kim and Lee's equation 16.
    """

    def __init__(
        self,
        units: int,
        initializer: Initializer = "glorot_uniform",
        coverage: bool = False,
        general_context: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.units = units
        self.initializer = initializer
        self.coverage = coverage
        self.general_context = general_context
        self.W_h = Affine(units, initializer, None, dtype=self.dtype_policy)
        self.W_s = Affine(units, initializer, dtype=self.dtype_policy)
        if general_context:
            self.W_G = Affine(units, initializer, None, dtype=self.dtype_policy)

    def build(self, input_shape: Shape) -> None:
        self.v = self.add_weight((self.units,), self.initializer, name="v")
        if self.coverage:
            self.w_c = self.add_weight((1, self.units), self.initializer, name="w_c")

    def source(self, keys: tf.Tensor, values: tf.Tensor, mask: tf.Tensor) -> Source:
        """The keys hold the terms that no step changes: [batch, units, src_len]."""
        keys = tf.transpose(self.W_h(keys), [0, 2, 1])
        if self.general_context:
            keys += self.W_G(general_context(values, mask))[..., None]
        return Source(keys, values, mask)

    def energies(
        self,
        source: Source,
        query: tf.Tensor,
        coverage: tf.Tensor | None = None,
        term: tf.Tensor | None = None,
    ) -> tf.Tensor:
        query = self.W_s(query) if term is None else self.W_s(query) + term
        if not self.coverage:
            return _energy_in_step(self.v, source.keys, query)
        if coverage is None:
            raise ValueError(f"{self.name} has coverage=True, but was given none.")
        return _energy_in_step(self.v, source.keys, query, self.w_c, coverage)

    def call(
        self,
        source: Source,
        query: tf.Tensor,
        coverage: tf.Tensor | None = None,
        term: tf.Tensor | None = None,
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """`term` [..., batch, units] is added inside the tanh at every position."""
        # A subclass's `energies` need not take a term if its network gives none.
        more = {} if term is None else {"term": term}
        return _attend(source, self.energies(source, query, coverage, **more))


def general_context(states: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
    """c_G [batch, width], the mean of an article's states (Kim and Lee's eq. 15)."""
    weights = tf.cast(mask, states.dtype)
    return weighted_sum(states, weights / tf.reduce_sum(weights, -1, keepdims=True))
