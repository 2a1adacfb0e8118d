"""The LSTM cell, and the bidirectional encoder built on it."""

from typing import NamedTuple

import tensorflow as tf

from tf_summ.layers.base import Initializer, Layer
from tf_summ.layers.compiling import Nest
from tf_summ.layers.dense import Affine
from tf_summ.layers.recurrence import scan


class LSTMState(NamedTuple):
    """As in the papers, s is the cell state and h the hidden state."""

    s: tf.Tensor
    h: tf.Tensor


class LSTMCell(Layer):
    """Kim and Lee's equation 1, laid out as in TensorFlow 1's LSTMCell."""

    def __init__(
        self, inputs: int, units: int, init: Initializer, forget_bias: float
    ) -> None:
        super().__init__()
        self.units = units
        self.forget_bias = forget_bias  # A constant, added as it runs.
        self.gates = Affine(inputs + units, 4 * units, init)

    def call(self, x: tf.Tensor, state: LSTMState) -> LSTMState:
        """Steps from `state` [..., units] on the input `x` [..., inputs]."""
        return self.update(self.gates(x, state.h), state)

    def update(self, gates: tf.Tensor, state: LSTMState) -> LSTMState:
        i, j, f, o = tf.split(gates, 4, axis=-1)
        s = tf.sigmoid(f + self.forget_bias) * state.s + tf.sigmoid(i) * tf.tanh(j)
        return LSTMState(s, tf.sigmoid(o) * tf.tanh(s))

    def read(
        self, state: LSTMState, x: tf.Tensor, real: tf.Tensor, reverse: bool = False
    ) -> tuple[LSTMState, LSTMState]:
        """The last state and every state, along `x` [steps, batch, inputs].

        Where `real` [steps, batch] is false, the state stays as it was. As all of
        `x` is known, its share of the gates is one product before the loop.
        """
        split = self.gates.kernel.shape[0] - self.units

        def step(old: LSTMState, inputs: Nest) -> tuple[LSTMState, LSTMState]:
            from_x, real = inputs
            new = self.update(from_x + self.gates(old.h, rows=slice(split, None)), old)
            new = LSTMState(tf.where(real, new.s, old.s), tf.where(real, new.h, old.h))
            return new, new

        inputs = (self.gates(x, rows=slice(split)), real[..., None])
        return tuple(scan(step, state, inputs, reverse))


class BiLSTM(Layer):
    """Reads an article both ways, and gives cell states as well as hidden ones."""

    def __init__(
        self, inputs: int, units: int, init: Initializer, forget_bias: float
    ) -> None:
        super().__init__()
        self.forward = LSTMCell(inputs, units, init, forget_bias)
        self.backward = LSTMCell(inputs, units, init, forget_bias)

    def call(self, x: tf.Tensor, real: tf.Tensor) -> tuple[LSTMState, LSTMState]:
        """Encodes `x` [batch, src_len, inputs] where `real` [batch, src_len] is true.

        Returns:
            The states at each position, [batch, src_len, 2 units], and at the end
            of each direction's reading, [batch, 2 units]; forward comes first.
        """
        zeros = tf.zeros([tf.shape(x)[0], self.forward.units])
        inputs = LSTMState(zeros, zeros), tf.transpose(x, [1, 0, 2]), tf.transpose(real)
        last, states = tf.nest.map_structure(
            lambda *directions: tf.concat(directions, axis=-1),
            self.forward.read(*inputs),
            self.backward.read(*inputs, reverse=True),
        )
        return LSTMState(*(tf.transpose(y, [1, 0, 2]) for y in states)), last
