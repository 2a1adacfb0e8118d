"""Affine maps and the embedding, for use inside and outside a recurrence."""

from typing import Any

import tensorflow as tf

from tf_summ.data.vocab import UNK
from tf_summ.kernels import products
from tf_summ.kernels.recurrence import shared
from tf_summ.layers.base import Initializer, Layer, Shape, serializable


@serializable
class Affine(Layer):
    """W [x_1; x_2; ...] + b over the last axis, with W stored as [in, units].

    It is Keras's Dense for any number of inputs, and is fast inside a decoder's step.
    With `bias_initializer=None` there is no b.
    """

    def __init__(
        self,
        units: int,
        kernel_initializer: Initializer = "glorot_uniform",
        bias_initializer: Initializer | None = "zeros",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.units = units
        self.kernel_initializer = kernel_initializer
        self.bias_initializer = bias_initializer

    def build(self, input_shape: Shape) -> None:
        """Takes one input's shape, or a list of them."""
        one = isinstance(input_shape[-1], int)
        width = sum(shape[-1] for shape in ([input_shape] if one else input_shape))
        self.kernel = self.add_weight(
            (width, self.units), self.kernel_initializer, name="kernel"
        )
        self.bias = None
        if self.bias_initializer is not None:
            self.bias = self.add_weight(
                (self.units,), self.bias_initializer, name="bias"
            )

    def call(self, *inputs: tf.Tensor) -> tf.Tensor:
        return self.share(tf.concat(inputs, axis=-1), slice(None))

    def share(self, x: tf.Tensor, rows: slice) -> tf.Tensor:
        """What `x` adds through those rows of W. The first rows' share includes b."""
        bias = [] if rows.start or self.bias is None else [self.bias]
        return shared(products.affine, [self.operand(rows), *bias], x)

    def operand(self, rows: slice) -> tf.Tensor:
        """Those rows of W, in the precision of products."""
        return products.operand(self.kernel, rows, self.compute_dtype)


@serializable
class Embedding(Layer):
    """Looks up extended ids: [...] to [..., units]."""

    def __init__(
        self,
        vocab_size: int,
        units: int,
        initializer: Initializer = "uniform",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.vocab_size = vocab_size
        self.units = units
        self.initializer = initializer

    def build(self, input_shape: Shape) -> None:
        shape = (self.vocab_size, self.units)
        self.table = self.add_weight(shape, self.initializer, name="table")

    def call(self, ids: tf.Tensor) -> tf.Tensor:
        ids = tf.cast(ids, tf.int32)  # Keras rebuilds a saved model on floats.
        return shared(tf.gather, [self.table], in_vocab(ids, self.vocab_size))


def in_vocab(ids: tf.Tensor, vocab_size: int) -> tf.Tensor:
    """A network reads an extended id past the vocabulary as UNK."""
    return tf.where(ids < vocab_size, ids, UNK)
