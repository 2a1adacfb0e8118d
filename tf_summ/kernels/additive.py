"""Additive attention's energies, without ever storing their tanh.

That tensor is [steps, batch, units, src_len], by far the largest in a decoder. Both
functions take the plain `energy(v, keys, query[, w_c, coverage])` of
`layers.attention`, and return a faster function with the same results.
"""

import tensorflow as tf

from tf_summ.kernels.compiling import (
    Function,
    constant,
    fused,
    in_graphs,
    with_gradient,
)
from tf_summ.kernels.recurrence import shared

# On a CPU, XLA writes a sum's terms to fresh memory once they outgrow about 100,000
# for one article, and is then five times as slow.
BLOCK = 128


def in_blocks(energy: Function) -> Function:
    """Sums over a block of units at a time, by giving the blocks a leading axis."""

    def kernel(
        v: tf.Tensor, keys: tf.Tensor, query: tf.Tensor, *coverage: tf.Tensor
    ) -> tf.Tensor:
        units = keys.shape[-2]
        blocks = [units // BLOCK, BLOCK] if units % BLOCK == 0 else [1, units]

        def cut(x: tf.Tensor, axis: int = -1) -> tf.Tensor:
            shape = tf.unstack(tf.shape(x))
            return tf.reshape(x, [*shape[:axis], *blocks, *shape[axis:][1:]])

        if coverage:
            coverage = cut(coverage[0]), coverage[1][..., None, :]
        sums = energy(cut(v), cut(keys, -2), cut(query), *coverage)
        return tf.add_n(tf.unstack(sums, axis=-2))

    return in_graphs(fused(kernel), otherwise=energy)


def in_recurrence(energy: Function) -> Function:
    """For a decoder's step, where v, the keys and w_c are the same at every step."""

    def energies(keys: tf.Tensor, *args: tf.Tensor) -> tf.Tensor:
        # A kernel for each argument's gradient would work out the tanh again. With
        # coverage's four, it is 2.5 times as fast to read them all off one.
        v, query, *coverage = constant(args)

        def d_args(de: tf.Tensor) -> tuple[tf.Tensor, ...]:
            inner = constant(keys) + query[..., None]
            if coverage:
                w_c, cov = coverage
                inner += w_c[..., None] * cov[..., None, :]
            tanh = tf.tanh(inner)
            slope, d_v = 1 - tanh * tanh, (tanh @ de[..., None])[..., 0]
            if not coverage:
                return d_v, v * (slope @ de[..., None])[..., 0]
            sums = v[..., None] * (slope @ tf.stack([de, de * cov], axis=-1))
            d_cov = de * ((v * w_c)[..., None, :] @ slope)[..., 0, :]
            return d_v, sums[..., 0], sums[..., 1], d_cov

        e = energy(v, keys, query, *coverage)
        return with_gradient(e, (e, *args), lambda de: (de, *d_args(de)))

    def kernel(
        v: tf.Tensor, keys: tf.Tensor, query: tf.Tensor, *coverage: tf.Tensor
    ) -> tf.Tensor:
        v = shared(_for_each, [v], query)
        if coverage:
            coverage = shared(_for_each, [coverage[0]], query), coverage[1]
        return shared(energies, [keys], v, query, *coverage)

    return in_graphs(kernel, otherwise=energy)


def _for_each(weight: tf.Tensor, query: tf.Tensor) -> tf.Tensor:
    """Gives a vector the query's leading axes, as `shared` wants of an argument."""
    return tf.broadcast_to(tf.reshape(weight, [-1]), tf.shape(query))
