"""A loop over time whose gradient is fast, for any step written the plain way.

Autodiff of a loop adds up, at every step, a full-size gradient for each tensor that
the steps share: the weights, the encoder's states, its attention features. For an
attentional decoder that memory traffic costs more than the arithmetic.

Here a step reads such tensors through `shared`. Going backwards, `scan` follows only
what changes from step to step, and notes the gradient at each `shared` result. After
the loop, one call of each operation on all the steps at once gives the gradients of
the shared tensors: one large matrix product in place of hundreds of thin ones.

A step that does not keep to this, such as one with a stock Keras layer in it, is still
right: `scan` sees it in the step's graph, and leaves the loop to plain autodiff.
"""

import logging
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple

import tensorflow as tf

from tf_summ.kernels import dependencies
from tf_summ.kernels.compiling import Function, Nest, compiled, constant, with_gradient

log = logging.getLogger(__name__)

Step = Callable[[Nest, Nest], tuple[Nest, Nest]]


class _Call(NamedTuple):
    """One use of `shared` in a step."""

    op: Function
    tensors: Sequence[tf.Tensor]
    args: Sequence[tf.Tensor]

    def run(self) -> tf.Tensor:
        return self.op(*self.tensors, *self.args)


_handler: ContextVar[Callable[[_Call], tf.Tensor]] = ContextVar(
    "handler", default=_Call.run
)


def shared(op: Function, tensors: Sequence[tf.Tensor], *args: tf.Tensor) -> tf.Tensor:
    """Returns `op(*tensors, *args)`, where `tensors` are the same at every step.

    `op` must broadcast over leading axes of `args`. Beam search relies on the same
    broadcasting to share an article's memory among its hypotheses.
    """
    return _handler.get()(_Call(op, tensors, args))


def scan(step: Step, state: Nest, inputs: Nest, reverse: bool = False) -> Nest:
    """Runs `state, output = step(state, x)` along the first axis of `inputs`.

    Returns:
        The last state, and the outputs stacked in the order of `inputs`.
    """
    if tf.executing_eagerly():
        return _plain_scan(step, state, inputs, reverse)
    calls, obstacle = _trace(step, state, _at(inputs, 0))
    if obstacle:
        log.info("A step %s, so its loop takes the slower, plain gradient.", obstacle)
        return _plain_scan(step, state, inputs, reverse)
    sources = (state, inputs, [call.tensors for call in calls])
    state, inputs, tensors = constant(sources)
    loop = _Recurrence(step, [call.op for call in calls], tensors, inputs, reverse)
    result = loop.forward(state)
    return with_gradient(
        result, _floats(sources), lambda d_result: loop.backward(result, d_result)
    )


def _plain_scan(step: Step, state: Nest, inputs: Nest, reverse: bool) -> Nest:
    length = _length(inputs)
    state, outputs = _loop(
        lambda old, t: step(old, _at(inputs, t)),
        state,
        length,
        reverse,
        # XLA needs a bound to keep the steps' intermediates for autodiff.
        maximum_iterations=length,
    )
    return state, _stack(outputs)


def _trace(step: Step, state: Nest, x: Nest) -> tuple[list[_Call], str]:
    """A step's uses of `shared`, and what rules out the fast gradient, if anything.

    Nothing uses this step's result, so it is traced but never run.
    """
    calls: list[_Call] = []

    def note(call: _Call) -> tf.Tensor:
        tensors = [tf.convert_to_tensor(tensor) for tensor in call.tensors]
        calls.append(call._replace(tensors=tensors))
        return call._replace(tensors=constant(tensors)).run()

    arguments = tf.nest.map_structure(tf.identity, (state, x))
    graph = tf.nest.flatten(arguments)[0].graph
    before = len(graph.get_operations())
    results = _handling(note, step, *arguments)
    return calls, dependencies.obstacle(
        graph.get_operations()[before:],
        *map(tf.nest.flatten, (arguments, results, [call.tensors for call in calls])),
    )


class _Recurrence:
    """The two loops of one `scan`, each with one compiled call per step."""

    def __init__(
        self,
        step: Step,
        ops: list[Function],
        tensors: list[list[tf.Tensor]],
        inputs: Nest,
        reverse: bool,
    ) -> None:
        self.step = step
        self.ops = ops
        self.tensors = tensors
        self.inputs = inputs
        self.reverse = reverse
        self.length = _length(inputs)

    def forward(self, state: Nest) -> tuple[Nest, Nest]:
        """Runs the steps, keeping each one's state and `shared` results."""

        @compiled
        def forward_step(state: Nest, x: Nest) -> Nest:
            (new_state, output), _, results = self._step(state, x)
            return new_state, (output, results)

        def body(state: Nest, t: tf.Tensor) -> Nest:
            new_state, (output, results) = forward_step(state, _at(self.inputs, t))
            return new_state, (output, (state, results))

        state, (outputs, self._saved) = _loop(body, state, self.length, self.reverse)
        return state, _stack(outputs)

    def backward(self, result: Nest, d_result: Nest) -> list[tf.Tensor]:
        """The gradients of the floats in the first state, inputs and shared tensors."""
        d_state, d_outputs = map(_floats, d_result, result, strict=True)

        @compiled
        def backward_step(d_new: Nest, x: Nest, state: Nest, results: Nest) -> Nest:
            sources = (_floats(state), _floats(x), results)
            with tf.GradientTape() as tape:
                tape.watch(sources)
                new, args, _ = self._step(state, x, results)
                # A tensor may be both a state and an output.
                targets = [tf.identity(tensor) for tensor in _floats(new)]
            d_state, d_x, d_results = tape.gradient(targets, sources, d_new, "zero")
            return d_state, (d_x, args, d_results)

        def body(d_state: Nest, t: tf.Tensor) -> Nest:
            saved = tf.nest.map_structure(lambda array: array.read(t), self._saved)
            d_new = d_state + _at(d_outputs, t)
            return backward_step(d_new, _at(self.inputs, t), *saved)

        d_state, arrays = _loop(body, d_state, self.length, not self.reverse)
        d_inputs, args, d_results = _stack(arrays)
        with tf.GradientTape() as tape:
            tape.watch(self.tensors)
            results = list(
                map(_Call.run, map(_Call, self.ops, self.tensors, args, strict=True))
            )
        d_tensors = tape.gradient(results, self.tensors, d_results)
        return tf.nest.flatten((d_state, d_inputs, d_tensors))

    def _step(self, state: Nest, x: Nest, known: Nest = None) -> Nest:
        """Runs one step; `shared` operations with `known` results are not rerun.

        Returns:
            What the step returns, and the arguments and result of each operation.
        """
        args: list[Sequence[tf.Tensor]] = []
        results: list[tf.Tensor] = []

        def handle(call: _Call) -> tf.Tensor:
            index = len(results)
            result = call._replace(tensors=self.tensors[index]).run()
            args.append(call.args)
            results.append(result)
            return result if known is None else _stand_in(result, known[index])

        return _handling(handle, self.step, state, x), args, results


def _stand_in(result: tf.Tensor, known: tf.Tensor) -> tf.Tensor:
    """Has the value of `known`, so that XLA drops `result`; both get the gradient."""
    return with_gradient(known, [result, known], lambda gradient: [gradient] * 2)


def _loop(
    body: Function, carry: Nest, length: tf.Tensor, reverse: bool, **options: Any
) -> Nest:
    """Runs `carry, output = body(carry, t)`; the outputs go to TensorArrays."""
    arrays = tf.nest.map_structure(
        lambda y: tf.TensorArray(
            y.dtype, length, clear_after_read=False, element_shape=y.shape
        ),
        body(carry, 0)[1],
    )

    def iterate(i: tf.Tensor, carry: Nest, arrays: Nest) -> Nest:
        t = length - 1 - i if reverse else i
        new, output = body(carry, t)
        return (
            i + 1,
            tf.nest.map_structure(lambda x, y: tf.ensure_shape(y, x.shape), carry, new),
            tf.nest.map_structure(lambda array, y: array.write(t, y), arrays, output),
        )

    start = (0, carry, arrays)
    return tf.while_loop(lambda i, *_: i < length, iterate, start, **options)[1:]


def _handling(handler: Callable[[_Call], tf.Tensor], step: Step, *args: Nest) -> Nest:
    token = _handler.set(handler)
    try:
        return step(*args)
    finally:
        _handler.reset(token)


def _length(sequences: Nest) -> tf.Tensor:
    return tf.shape(tf.nest.flatten(sequences)[0])[0]


def _at(sequences: Nest, t: tf.Tensor) -> Nest:
    return tf.nest.map_structure(lambda sequence: sequence[t], sequences)


def _stack(arrays: Nest) -> Nest:
    return tf.nest.map_structure(lambda array: array.stack(), arrays)


def _floats(nest: Nest, like: Nest = None) -> list[tf.Tensor]:
    """The leaves that are floats, or that stand where `like` has floats."""
    leaves = tf.nest.flatten(nest)
    kinds = leaves if like is None else tf.nest.flatten(like)
    return [x for x, kind in zip(leaves, kinds, strict=True) if kind.dtype.is_floating]
