"""Reads a traced step's graph, to tell whether `scan`'s fast gradient is right."""

from collections.abc import Callable, Iterator, Sequence

import tensorflow as tf

_NO_GRADIENT = ("StopGradient", "ZerosLike", "OnesLike")
_READS = ("ReadVariableOp", "ResourceGather")


def obstacle(
    operations: Sequence[tf.Operation],
    arguments: Sequence[tf.Tensor],
    results: Sequence[tf.Tensor],
    shared: Sequence[tf.Tensor],
) -> str:
    """Why the step needs plain autodiff; empty if it does not.

    Args:
        operations: All that the step added to the graph.
        arguments: Its state and input.
        results: Its new state and output.
        shared: The tensors that it gave to `shared`, which hid them from gradients.
    """
    # A placeholder stands for something that the graph captured, such as a weight.
    inside = {op for op in operations if op.type != "Placeholder"}
    own = {tensor.op for tensor in arguments}
    for op in inside:
        # The backward loop runs the step again, and must get the same values.
        if op.op_def.is_stateful and op.type not in _READS:
            return "is random or changes a variable"
    if own.intersection(_origins(shared, inside, lambda _: True)):
        return "gives `shared` a tensor that changes from step to step"
    if set(_origins(results, inside, _carries_gradient)) - own:
        return "reads a weight or the memory without `shared`"
    return ""


def _carries_gradient(tensor: tf.Tensor) -> bool:
    is_numeric = tensor.dtype.is_floating or tensor.dtype.is_complex
    differentiable = is_numeric or tensor.dtype in (tf.resource, tf.variant)
    return differentiable and tensor.op.type not in _NO_GRADIENT


def _origins(
    tensors: Sequence[tf.Tensor],
    inside: set[tf.Operation],
    follow: Callable[[tf.Tensor], bool],
) -> Iterator[tf.Operation]:
    """The operations outside the step that these tensors are computed from."""
    waiting, seen = list(tensors), set()
    while waiting:
        if follow(tensor := waiting.pop()) and tensor.op not in seen:
            seen.add(tensor.op)
            if tensor.op in inside:
                waiting += tensor.op.inputs
            else:
                yield tensor.op
