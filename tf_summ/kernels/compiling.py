"""XLA for single kernels and single steps, and hand-written gradients for them.

On a CPU, a graph that calls small compiled pieces is faster than one compiled whole.
"""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

Function = Callable[..., Any]
Nest = Any  # Tensors in tuples, lists and dicts.


def compiled(function: Function) -> Function:
    """Compiles a function, once for each set of shapes that it meets."""
    graph = tf.function(function, jit_compile=True, autograph=False)
    return in_graphs(graph, otherwise=function)


def in_graphs(kernel: Function, otherwise: Function) -> Function:
    """Runs `kernel` inside a `tf.function`, and its plain form in eager mode."""
    return lambda *args: (otherwise if tf.executing_eagerly() else kernel)(*args)


def fused(function: Function) -> Function:
    """Compiles a function of float tensors whose intermediates are too big to keep.

    The gradient of each argument is a kernel of its own that recomputes them. One
    kernel for all would have XLA write them to memory, to share them.
    """
    forward = compiled(function)

    @compiled
    def backward(args: tuple[tf.Tensor, ...], dy: tf.Tensor, index: int) -> tf.Tensor:
        with tf.GradientTape() as tape:
            tape.watch(args[index])
            y = function(*args)
        return tape.gradient(y, args[index], dy)

    def kernel(*tensors: tf.Tensor) -> tf.Tensor:
        sources = tuple(map(tf.convert_to_tensor, tensors))
        args = constant(sources)
        return with_gradient(
            forward(*args),
            sources,
            lambda dy: [backward(args, dy, index) for index in range(len(args))],
        )

    return in_graphs(kernel, otherwise=function)


def constant(nest: Nest) -> Nest:
    """The same tensors, hidden from every gradient tape."""
    return tf.nest.map_structure(tf.stop_gradient, nest)


def with_gradient(value: Nest, sources: Nest, backward: Function) -> Nest:
    """Returns `value`; `backward` maps its gradient to the gradients of `sources`.

    `backward` works on constants, so a second derivative through it would be wrong.
    Asking for one is an error.
    """
    flat = constant(tf.nest.flatten(value))

    def gradients(*d_flat: tf.Tensor) -> list[tf.Tensor]:
        found = backward(tf.nest.pack_sequence_as(value, d_flat))
        return list(map(_first_order_only, tf.nest.flatten(found)))

    @tf.custom_gradient
    def attach(*_: tf.Tensor) -> tuple[list[tf.Tensor], Function]:
        return list(map(tf.identity, flat)), gradients

    return tf.nest.pack_sequence_as(value, attach(*tf.nest.flatten(sources)))


def _first_order_only(gradient: Any) -> Any:
    if not isinstance(gradient, tf.Tensor):  # None, or an embedding's sparse gradient.
        return gradient
    message = "tf_summ's kernels have no second derivative; take it in eager mode."
    return tf.raw_ops.PreventGradient(input=gradient, message=message)
