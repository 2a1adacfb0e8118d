"""The LSTM cell, and the bidirectional encoder built on it."""

import functools
from typing import NamedTuple

import tensorflow as tf

from tf_summ.kernels.compiling import Function, Nest
from tf_summ.kernels.recurrence import scan, shared
from tf_summ.layers.base import Initializer, Layer
from tf_summ.layers.dense import Affine, side_by_side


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
        self.x_rows, self.h_rows = slice(inputs), slice(inputs, None)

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
        from_x = self.gates(x, rows=self.x_rows)
        return self.recur(
            state, from_x, lambda h: self.gates(h, rows=self.h_rows), real, reverse
        )

    def recur(
        self,
        state: LSTMState,
        from_x: tf.Tensor,
        from_h: Function,
        real: tf.Tensor,
        reverse: bool = False,
    ) -> tuple[LSTMState, LSTMState]:
        """As `read`, given the gates' share from x and the function for h's."""

        def step(old: LSTMState, inputs: Nest) -> tuple[LSTMState, LSTMState]:
            from_x, real = inputs
            new = self.update(from_x + from_h(old.h), old)
            new = LSTMState(tf.where(real, new.s, old.s), tf.where(real, new.h, old.h))
            return new, new

        return tuple(scan(step, state, (from_x, real[..., None]), reverse))


class BiLSTM(Layer):
    """Reads an article both ways, and gives cell states as well as hidden ones.

    A CPU gives each direction's loop a core. A GPU runs loops one after the other and
    pays by the kernel launched, so there it is best to have `one_loop` for both.
    """

    def __init__(
        self,
        inputs: int,
        units: int,
        init: Initializer,
        forget_bias: float,
        one_loop: bool,
    ) -> None:
        super().__init__()
        self.one_loop = one_loop
        self.forward = LSTMCell(inputs, units, init, forget_bias)
        self.backward = LSTMCell(inputs, units, init, forget_bias)

    def call(self, x: tf.Tensor, real: tf.Tensor) -> tuple[LSTMState, LSTMState]:
        """Encodes `x` [batch, src_len, inputs] where `real` [batch, src_len] is true.

        Returns:
            The states at each position, [batch, src_len, 2 units], and at the end
            of each direction's reading, [batch, 2 units]; forward comes first.
        """
        read = self._in_one_loop if self.one_loop else self._in_two_loops
        last, states = tf.nest.map_structure(
            lambda *directions: tf.concat(directions, axis=-1),
            *read(tf.transpose(x, [1, 0, 2]), tf.transpose(real)),
        )
        return LSTMState(*(tf.transpose(y, [1, 0, 2]) for y in states)), last

    def _in_two_loops(self, x: tf.Tensor, real: tf.Tensor) -> Nest:
        """What `LSTMCell.read` gives, for each direction."""
        zeros = tf.zeros([tf.shape(x)[1], self.forward.units])
        inputs = LSTMState(zeros, zeros), x, real
        return self.forward.read(*inputs), self.backward.read(*inputs, reverse=True)

    def _in_one_loop(self, x: tf.Tensor, real: tf.Tensor) -> Nest:
        """The same, with an axis for the direction before that of the batch."""
        cells = self.forward, self.backward
        zeros = tf.zeros([2, tf.shape(x)[1], self.forward.units])
        ahead, back = (cell.gates(x, rows=cell.x_rows) for cell in cells)
        kernels = tf.stack([cell.gates.operand(cell.h_rows) for cell in cells])
        last, states = self.forward.recur(
            LSTMState(zeros, zeros),
            tf.stack([ahead, tf.reverse(back, [0])], axis=1),
            functools.partial(shared, side_by_side, [kernels]),
            tf.stack([real, tf.reverse(real, [0])], axis=1),
        )
        ends = map(LSTMState, *map(tf.unstack, last))
        ahead, back = map(LSTMState, *(tf.unstack(y, axis=1) for y in states))
        return zip(ends, [ahead, LSTMState(*(y[::-1] for y in back))], strict=True)
