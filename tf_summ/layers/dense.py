"""Affine maps and the embedding, for use inside and outside a recurrence."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar

import tensorflow as tf

from tf_summ.data.vocab import UNK
from tf_summ.kernels.recurrence import shared
from tf_summ.layers.base import Initializer, Layer

_product_dtype = ContextVar("product_dtype", default="float32")


@contextlib.contextmanager
def products_in(dtype: str) -> Iterator[None]:
    """Sets the precision of the affine maps that are made inside it."""
    token = _product_dtype.set(dtype)
    try:
        yield
    finally:
        _product_dtype.reset(token)


class Affine(Layer):
    """W [x_1; x_2; ...] + b over the last axis, with W stored as [in, out].

    Mixed precision is here and nowhere else: the product takes its operands in
    `product_dtype`, and all that goes in or comes out is float32.
    """

    def __init__(
        self,
        inputs: int,
        units: int,
        kernel_init: Initializer,
        bias_init: Initializer | None = "zeros",
    ) -> None:
        super().__init__()
        self.product_dtype = _product_dtype.get()
        self.kernel = self.add_weight((inputs, units), kernel_init, name="kernel")
        self.bias = bias_init and self.add_weight((units,), bias_init, name="bias")

    def call(self, *inputs: tf.Tensor, rows: slice = slice(None)) -> tf.Tensor:
        """With `rows`, only those inputs' share; the first inputs' includes b."""
        tensors = [self.operand(rows), *([] if rows.start else self.weights[1:])]
        return shared(_affine, tensors, tf.concat(inputs, axis=-1))

    def operand(self, rows: slice) -> tf.Tensor:
        """Those rows of W, in the precision of products."""
        kernel = self.kernel if rows == slice(None) else self.kernel[rows]
        return tf.cast(kernel, self.product_dtype)


def _affine(kernel: tf.Tensor, *rest: tf.Tensor) -> tf.Tensor:
    *bias, x = rest
    rows = tf.cast(tf.reshape(x, [-1, kernel.shape[0]]), kernel.dtype)
    y = tf.cast(rows @ kernel, tf.float32)
    return unflatten(tf.nn.bias_add(y, *bias) if bias else y, like=x)


def side_by_side(kernels: tf.Tensor, x: tf.Tensor) -> tf.Tensor:
    """The n products of `x` [..., n, batch, in] and `kernels` [n, in, out]."""
    stack = tf.reshape(x, [-1, *tf.unstack(tf.shape(x))[-3:]])
    y = tf.einsum("knbi,nio->knbo", tf.cast(stack, kernels.dtype), kernels)
    return unflatten(tf.cast(y, tf.float32), like=x)


def weighted_sum(values: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
    """Σ_i weights [..., batch, i] values [batch, i, width]."""
    # With "..." in its equation, einsum's gradient would tile the values.
    stack = tf.reshape(weights, [-1, *tf.unstack(tf.shape(weights))[-2:]])
    return unflatten(tf.einsum("kbi,biw->kbw", stack, values), like=weights)


def unflatten(y: tf.Tensor, like: tf.Tensor) -> tf.Tensor:
    """Gives `y` the leading axes of `like`."""
    return tf.reshape(
        y, [*tf.unstack(tf.shape(like))[:-1], y.shape[-1] or tf.shape(y)[-1]]
    )


class Embedding(Layer):
    """Looks up extended ids."""

    def __init__(self, vocab_size: int, units: int, init: Initializer) -> None:
        super().__init__()
        self.table = self.add_weight((vocab_size, units), init, name="table")

    def call(self, ids: tf.Tensor) -> tf.Tensor:
        return shared(tf.gather, [self.table], in_vocab(ids, self.table.shape[0]))


def in_vocab(ids: tf.Tensor, vocab_size: int) -> tf.Tensor:
    """A network reads an extended id past the vocabulary as UNK."""
    return tf.where(ids < vocab_size, ids, UNK)
