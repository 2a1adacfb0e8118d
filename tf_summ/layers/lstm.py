"""The LSTM cell, and the bidirectional encoder built on it."""

from typing import Any, NamedTuple

import tensorflow as tf

from tf_summ.kernels import lstm as kernels
from tf_summ.layers.affine import Affine
from tf_summ.layers.base import Initializer, Layer, Shape, serializable


class LSTMState(NamedTuple):
    """As in the papers, s is the cell state and h the hidden state."""

    s: tf.Tensor
    h: tf.Tensor


def attention_query(state: LSTMState, which: str) -> tf.Tensor:
    """What attention reads of a decoder: "both" states, or the "cell" state alone."""
    return tf.concat(state, -1) if which == "both" else state.s


@serializable
class LSTMCell(Layer):
    """Kim and Lee's equation 1, with its gates in TensorFlow 1's order.

    `forget_bias` is a constant that is added to the forget gate, not a weight.
    """

    def __init__(
        self,
        units: int,
        initializer: Initializer = "glorot_uniform",
        forget_bias: float = 1.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.units = units
        self.initializer = initializer
        self.forget_bias = forget_bias
        self.gates = Affine(4 * units, initializer, dtype=self.dtype_policy)

    def build(self, input_shape: Shape) -> None:
        self.gates.build([input_shape, (self.units,)])

    def call(self, x: tf.Tensor, state: LSTMState) -> LSTMState:
        """Steps from `state` [..., units] on the input `x` [..., inputs]."""
        return self.update(self.gates(x, state.h), state)

    def update(self, gates: tf.Tensor, state: LSTMState) -> LSTMState:
        """The new state, from `gates` = W [x; h] + b."""
        i, j, f, o = tf.split(gates, 4, axis=-1)
        s = tf.sigmoid(f + self.forget_bias) * state.s + tf.sigmoid(i) * tf.tanh(j)
        return LSTMState(s, tf.sigmoid(o) * tf.tanh(s))

    def read(self, x: tf.Tensor, state: LSTMState) -> LSTMState:
        """The state after each step along `x` [steps, batch, inputs]."""
        if not self.built:
            self.build(tuple(x.shape))
        return kernels.read(self, state, x, tf.ones(tf.shape(x)[:2], tf.bool))[1]


@serializable
class BiLSTM(Layer):
    """Reads an article both ways, and gives cell states as well as hidden ones.

    `one_loop` steps both directions together, which is faster on a GPU.
    """

    def __init__(
        self,
        units: int,
        initializer: Initializer = "glorot_uniform",
        forget_bias: float = 1.0,
        one_loop: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.units = units
        self.initializer = initializer
        self.forget_bias = forget_bias
        self.one_loop = one_loop
        self.forward, self.backward = (
            LSTMCell(units, initializer, forget_bias, dtype=self.dtype_policy)
            for _ in range(2)
        )

    def build(self, input_shape: Shape) -> None:
        self.forward.build(input_shape)
        self.backward.build(input_shape)

    def call(
        self, x: tf.Tensor, mask: tf.Tensor | None = None
    ) -> tuple[LSTMState, LSTMState]:
        """Encodes `x` [batch, src_len, inputs] where `mask` [batch, src_len] is true.

        Returns:
            The states at each position, [batch, src_len, 2 units], and at the end
            of each direction's reading, [batch, 2 units]; forward comes first.
        """
        if mask is None:
            mask = tf.ones(tf.shape(x)[:2], tf.bool)
        zeros = tf.zeros([tf.shape(x)[0], self.units], x.dtype)
        forward, backward = kernels.bidirectional(self.one_loop)(
            (self.forward, self.backward),
            LSTMState(zeros, zeros),
            tf.transpose(x, [1, 0, 2]),
            tf.transpose(mask),
        )
        last, states = tf.nest.map_structure(
            lambda *both: tf.concat(both, axis=-1), forward, backward
        )
        return LSTMState(*(tf.transpose(y, [1, 0, 2]) for y in states)), last

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        return LSTMState(mask, mask), LSTMState(None, None)
