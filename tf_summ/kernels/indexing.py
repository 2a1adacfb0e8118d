"""Sums and look-ups by word id, without a one-hot matrix of the vocabulary's size."""

import tensorflow as tf


def add_at(x: tf.Tensor, ids: tf.Tensor, amounts: tf.Tensor) -> tf.Tensor:
    """Adds `amounts` [..., n] to `x` [..., words] at `ids`, which may repeat."""
    shape = tf.unstack(tf.shape(x))
    starts = tf.reshape(tf.range(0, tf.size(x), shape[-1]), [*shape[:-1], 1])
    places = (starts + ids)[..., None]
    return tf.reshape(
        tf.tensor_scatter_nd_add(tf.reshape(x, [-1]), places, amounts), shape
    )


def first_places(ids: tf.Tensor, vocab_size: int) -> tf.Tensor:
    """The position of each word's first use; [batch, src_len], as `ids` is."""
    size, length = tf.unstack(tf.shape(ids))
    words = ids + (vocab_size + length) * tf.range(size)[:, None]
    positions = tf.broadcast_to(tf.range(length), [size, length])
    count = size * (vocab_size + length)
    return tf.gather(tf.math.unsorted_segment_min(positions, words, count), words)
