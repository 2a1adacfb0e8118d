"""Matrix products over any leading axes, such as a beam's or all steps'."""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar

import tensorflow as tf

from tf_summ.kernels.compiling import Function, constant

_cast_graph: ContextVar[tf.Graph | None] = ContextVar("cast_graph", default=None)


def operand(kernel: tf.Variable, rows: slice, dtype: str) -> tf.Tensor:
    """Those rows of a weight matrix, in the precision of products."""
    graph = _cast_graph.get()
    with (
        graph.as_default()
        if graph and kernel.dtype != dtype
        else contextlib.nullcontext()
    ):
        return tf.cast(kernel if rows == slice(None) else kernel[rows], dtype)


def casts_here() -> Callable[[], contextlib.AbstractContextManager[None]]:
    """A context for a later loop's body, in which `operand` casts here instead, once.

    Casting the output layer's kernel takes nearly as long as a beam's product with it.
    """
    graph = None if tf.executing_eagerly() else tf.compat.v1.get_default_graph()

    @contextlib.contextmanager
    def context() -> Iterator[None]:
        token = _cast_graph.set(graph)
        try:
            yield
        finally:
            _cast_graph.reset(token)

    return context


def affine(kernel: tf.Tensor, *rest: tf.Tensor) -> tf.Tensor:
    """x W + b over the last axis. `rest` is b and x, or x alone."""
    *bias, x = rest
    y = _product(tf.reshape(x, [-1, kernel.shape[0]]), kernel)
    return _unflatten(tf.nn.bias_add(y, *bias) if bias else y, like=x)


def side_by_side(kernels: tf.Tensor, x: tf.Tensor) -> tf.Tensor:
    """The n products of `x` [..., n, batch, in] and `kernels` [n, in, out]."""
    n, inputs, outputs = kernels.shape
    batch = tf.shape(x)[-2]
    rows = tf.transpose(tf.reshape(x, [-1, n, batch, inputs]), [1, 0, 2, 3])
    y = _product(tf.reshape(rows, [n, -1, inputs]), kernels)
    y = tf.transpose(tf.reshape(y, [n, -1, batch, outputs]), [1, 0, 2, 3])
    return _unflatten(y, like=x)


def weighted_sum(values: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
    """Σ_i weights [..., batch, i] values [batch, i, width]."""
    # With "..." in its equation, einsum's gradient would tile the values.
    stack = tf.reshape(weights, [-1, *tf.unstack(tf.shape(weights))[-2:]])
    return _unflatten(tf.einsum("kbi,biw->kbw", stack, values), like=weights)


def _unflatten(y: tf.Tensor, like: tf.Tensor) -> tf.Tensor:
    """Gives `y` the leading axes of `like`."""
    return tf.reshape(
        y, [*tf.unstack(tf.shape(like))[:-1], y.shape[-1] or tf.shape(y)[-1]]
    )


def _product(x: tf.Tensor, kernel: tf.Tensor) -> tf.Tensor:
    """A kernel in half precision rounds both operands, but not the result."""
    if x.dtype == kernel.dtype:
        return x @ kernel
    return _half_product(tf.cast(x, kernel.dtype), kernel)


@tf.custom_gradient
def _half_product(a: tf.Tensor, b: tf.Tensor) -> tuple[tf.Tensor, Function]:
    def backward(dy: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        dy = tf.cast(dy, a.dtype)
        return tf.matmul(dy, b, transpose_b=True), tf.matmul(a, dy, transpose_a=True)

    return _into_float32(*constant((a, b))), backward


# Only XLA implements this operation for a result that is wider than its operands.
@tf.function(jit_compile=True, autograph=False)
def _into_float32(a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
    return tf.raw_ops.BatchMatMulV3(x=a, y=b, Tout=tf.float32)
