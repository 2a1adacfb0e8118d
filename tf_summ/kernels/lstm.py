"""An LSTM over inputs that are all known, as an encoder's are.

The inputs' share of the gates is then one large product before the loop. `cell` is a
`layers.LSTMCell`. Sequences are time-major, [steps, batch, ...], and where `mask`
[steps, batch] is false the state stays as it was.
"""

import contextlib
import functools
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

import tensorflow as tf

from tf_summ.kernels.compiling import Function, Nest
from tf_summ.kernels.products import side_by_side
from tf_summ.kernels.recurrence import scan, shared

_replacement: ContextVar[Function | None] = ContextVar("replacement", default=None)


def bidirectional(one_loop: bool) -> Function:
    """`in_one_loop` or `in_two_loops`, unless an export has its own."""
    return _replacement.get() or (in_one_loop if one_loop else in_two_loops)


@contextlib.contextmanager
def replaced_by(function: Function) -> Iterator[None]:
    token = _replacement.set(function)
    try:
        yield
    finally:
        _replacement.reset(token)


def read(
    cell: Any, state: Nest, x: tf.Tensor, mask: tf.Tensor, reverse: bool = False
) -> Nest:
    """The last state, and the state after each step."""
    x_rows, h_rows = _rows(x)
    from_h = functools.partial(cell.gates.share, rows=h_rows)
    return _recur(cell, state, cell.gates.share(x, x_rows), from_h, mask, reverse)


def in_two_loops(cells: Any, zeros: Nest, x: tf.Tensor, mask: tf.Tensor) -> Nest:
    """What `read` gives for each direction. A CPU gives each loop a core."""
    return read(cells[0], zeros, x, mask), read(cells[1], zeros, x, mask, reverse=True)


def in_one_loop(cells: Any, zeros: Nest, x: tf.Tensor, mask: tf.Tensor) -> Nest:
    """The same for a GPU, which pays for each kernel that it launches."""
    each, (x_rows, h_rows) = tf.nest.map_structure, _rows(x)
    ahead, back = (cell.gates.share(x, x_rows) for cell in cells)
    kernels = tf.stack([cell.gates.operand(h_rows) for cell in cells])
    # An axis for the direction comes before that of the batch.
    last, states = _recur(
        cells[0],
        each(lambda y: tf.stack([y, y]), zeros),
        tf.stack([ahead, tf.reverse(back, [0])], axis=1),
        functools.partial(shared, side_by_side, [kernels]),
        tf.stack([mask, tf.reverse(mask, [0])], axis=1),
    )
    ends = map(type(zeros), *map(tf.unstack, last), strict=True)
    ahead, back = map(
        type(zeros), *(tf.unstack(y, axis=1) for y in states), strict=True
    )
    return tuple(zip(ends, [ahead, each(lambda y: y[::-1], back)], strict=True))


def _rows(x: tf.Tensor) -> tuple[slice, slice]:
    """The rows of the gates' kernel that multiply x, and those that multiply h."""
    return slice(x.shape[-1]), slice(x.shape[-1], None)


def _recur(
    cell: Any,
    state: Nest,
    from_x: tf.Tensor,
    from_h: Function,
    mask: tf.Tensor,
    reverse: bool = False,
) -> Nest:
    def step(old: Nest, inputs: Nest) -> Nest:
        from_x, real = inputs
        new = cell.update(from_x + from_h(old.h), old)
        new = tf.nest.map_structure(functools.partial(tf.where, real), new, old)
        return new, new

    return scan(step, state, (from_x, mask[..., None]), reverse)
