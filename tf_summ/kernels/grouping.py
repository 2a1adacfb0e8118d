"""Teacher forcing on a batch whose summaries differ much in length.

A decoder runs to the end of its batch's longest summary, which in an unsorted batch is
nearly twice the mean. The shortest three quarters of the rows can stop far sooner.
"""

import tensorflow as tf

from tf_summ.kernels.compiling import Function, Nest

# Steps come in multiples of this, since each new shape costs a compilation.
STEP_BUCKET = 8


def by_length(
    force: Function, memory: Nest, inputs: tf.Tensor, lengths: tf.Tensor
) -> Nest:
    """What `force(memory, inputs)` gives, but 0 at some steps past a row's length.

    Args:
        force: Gives a nest of [steps, batch, width], and treats each row by itself.
        memory: A nest of [batch, ...].
        inputs: [batch, steps].
        lengths: How many of its steps each row needs, [batch].
    """
    each = tf.nest.map_structure
    size, steps = tf.unstack(tf.shape(inputs))
    order = tf.argsort(lengths, stable=True)

    def group(rows: tf.Tensor) -> Nest:
        longest = tf.maximum(tf.reduce_max(tf.gather(lengths, rows)), 1)
        own = tf.gather(inputs, rows)[:, : longest + -longest % STEP_BUCKET]
        found = force(each(lambda x: tf.gather(x, rows), memory), own)
        rest = [[0, steps - tf.shape(own)[1]], [0, 0], [0, 0]]
        return each(lambda x: tf.pad(x, rest), found)

    # No group may be empty, so a single row is in both.
    cut = size * 3 // 4
    back = tf.math.invert_permutation(order)
    return each(
        lambda *both: tf.gather(tf.concat(both, axis=1), back, axis=1),
        group(order[: tf.maximum(cut, 1)]),
        group(order[cut:]),
    )
