"""XLA for single kernels and single steps, and gradients of our own for them.

On a CPU, a graph that calls small compiled pieces is faster than one compiled whole.
"""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

Function = Callable[..., Any]
Nest = Any  # Tensors in tuples, lists and dicts.


def compiled(function: Function) -> Function:
    """Compiles a function, once for each set of shapes that it meets."""
    return tf.function(function, jit_compile=True, autograph=False)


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

    return kernel


def constant(nest: Nest) -> Nest:
    """The same tensors, hidden from every gradient tape."""
    return tf.nest.map_structure(tf.stop_gradient, nest)


def with_gradient(value: Nest, sources: Nest, backward: Function) -> Nest:
    """Returns `value`; `backward` maps its gradient to the gradients of `sources`."""
    flat = constant(tf.nest.flatten(value))

    @tf.custom_gradient
    def attach(*_: tf.Tensor) -> tuple[list[tf.Tensor], Function]:
        return list(map(tf.identity, flat)), lambda *d: tf.nest.flatten(
            backward(tf.nest.pack_sequence_as(value, d))
        )

    return tf.nest.pack_sequence_as(value, attach(*tf.nest.flatten(sources)))
