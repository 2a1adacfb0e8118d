"""The output layer's work in training: on real tokens only, a chunk at a time.

That layer is most of a step's work, and its logits would be most of its memory.
"""

from collections.abc import Sequence

import tensorflow as tf

from tf_summ.kernels.compiling import Function, Nest, constant, with_gradient

# A chunk has at most this many logits.
MAX_LOGITS = 320 * 50_000
# Rows come in multiples of this, since each new shape costs a compilation.
ROW_BUCKET = 64


def token_rows(mask: tf.Tensor, fixed_shape: bool) -> tuple[tf.Tensor, tf.Tensor]:
    """The tokens to work on: their indices into `mask`, [rows, 2], and 1 where real.

    The padding is left out, unless the result must have a `fixed_shape`.
    """
    real = tf.cast(tf.reshape(mask, [-1]), tf.float32)
    rows = tf.range(tf.size(mask))
    if not fixed_shape:
        rows = tf.boolean_mask(rows, real > 0)
        count = tf.size(rows)
        fill = [[0, tf.where(count > 0, -count % ROW_BUCKET, ROW_BUCKET)]]
        rows, real = tf.pad(rows, fill), tf.pad(tf.ones([count]), fill)
    return tf.stack([rows // tf.shape(mask)[1], rows % tf.shape(mask)[1]], 1), real


def rows_per_chunk(vocab_size: int) -> int:
    return max(1, MAX_LOGITS // vocab_size // ROW_BUCKET) * ROW_BUCKET


def sum_in_chunks(
    function: Function,
    weights: Sequence[tf.Variable],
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
