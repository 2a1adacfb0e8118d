"""A loss over many rows, in memory that does not grow with their number."""

from collections.abc import Sequence

import keras
import tensorflow as tf

from tf_summ.kernels.compiling import Function, Nest, constant, with_gradient


def sum_in_chunks(
    function: Function,
    weights: Sequence[keras.Variable],
    inputs: Nest,
    extras: Nest,
    max_rows: int,
) -> tuple[tf.Tensor, Nest]:
    """Adds up `objective, figures = function(inputs, extras)` over chunks of rows.

    Each chunk's gradient is taken at once, so its intermediates are freed before the
    next chunk begins. A graph that asks for no gradient leaves that work out.

    Args:
        function: Gives a scalar to differentiate and a nest of scalars to report.
        weights: The variables that `function` reads.
        inputs: Float tensors [rows, ...] that need gradients.
        extras: Other tensors [rows, ...].
        max_rows: The size of a chunk.
    """
    rows = constant((inputs, extras))
    count = tf.shape(tf.nest.flatten(rows)[0])[0]

    def chunk(start: tf.Tensor) -> tuple[Nest, Nest]:
        x, rest = tf.nest.map_structure(lambda r: r[start : start + max_rows], rows)
        with tf.GradientTape() as tape:
            tape.watch(x)
            objective, figures = function(x, rest)
        d_weights, d_x = tape.gradient(objective, (weights, x), None, "zero")
        return (objective, figures, d_weights), d_x

    def add_chunk(start: tf.Tensor, sums: Nest, d_inputs: Nest) -> Nest:
        terms, d_x = chunk(start)
        return (
            start + max_rows,
            tf.nest.map_structure(tf.add, sums, terms),
            tf.nest.map_structure(lambda a, b: tf.concat([a, b], 0), d_inputs, d_x),
        )

    # The loop must wait for the first chunk, or both would be in memory together.
    first = chunk(0)
    with tf.control_dependencies([first[0][0]]):
        second = tf.identity(max_rows)
    _, (objective, figures, d_weights), d_inputs = tf.while_loop(
        lambda start, *_: start < count,
        add_chunk,
        (second, *first),
        parallel_iterations=1,
    )
    sources = ([tf.convert_to_tensor(weight) for weight in weights], inputs)
    gradients = tf.nest.flatten((d_weights, d_inputs))
    return (
        with_gradient(objective, sources, lambda d: [d * g for g in gradients]),
        constant(figures),
    )
