"""The part of a network that extraction needs, as an ONNX graph.

tf2onnx converts what `network.importance` traces. Three of its operations would come
out slow, and are mapped here to the ONNX operators that are made for them.
"""

import dataclasses
import logging
import zlib
from pathlib import Path
from typing import Any

import keras
import numpy as np
import onnx
import tensorflow as tf
import tf2onnx

from tf_summ.common import files
from tf_summ.common.errors import UserError
from tf_summ.data.batcher import Article
from tf_summ.inference import portable
from tf_summ.kernels import lstm
from tf_summ.kernels.compiling import Nest
from tf_summ.models.loading import load_network
from tf_summ.models.network import AnyNetwork
from tf_summ.runs.checkpoints import Checkpoint
from tf_summ.runs.run import Run, RunFolder

log = logging.getLogger(__name__)

OPSET = 18


def write_beside(run: Run, checkpoint: Checkpoint) -> bytes:
    """Stores the checkpoint's model, which is small as it shares the weights."""
    model = convert(_network(run, checkpoint), portable.data_file(checkpoint.prefix))
    try:
        files.write_bytes(portable.model_file(checkpoint.prefix), model)
    except OSError as error:
        log.warning(
            "Cannot write to %s (%s), so it will load TensorFlow again next time.",
            *(checkpoint.prefix.parent, error.strerror),
        )
    return model


def export(run: Run, checkpoint: Checkpoint, folder: Path) -> None:
    """A folder that opens as a run, with the weights inside its model.onnx."""
    if not (run.config.is_portable and run.config.extracts):
        raise UserError(
            "Only extraction by best has an ONNX form; leave out --export_format."
        )
    target = RunFolder(folder)
    config = run.config.replace(data_path="", val_path="", embeddings="")
    dataclasses.replace(run, folder=target, config=config).save()
    files.write_bytes(target.portable_file, convert(_network(run, checkpoint)))


def _network(run: Run, checkpoint: Checkpoint) -> AnyNetwork:
    config = run.config.replace(precision="float32")
    return load_network(dataclasses.replace(run, config=config), checkpoint)


def convert(network: AnyNetwork, data_file: Path | None = None) -> bytes:
    """A model from `ids` and `mask` to `words`, `bigrams` and `length`.

    Args:
        network: In float32.
        data_file: That of the network's checkpoint. The model then holds no weights,
            but points at their bytes in that file.
    """
    weights = {f"w{i}": w for i, w in enumerate(network.stored_weights().values())}
    model = _traced(network, weights)
    graph, used = model.graph, {name for n in model.graph.node for name in n.input}
    data = data_file.read_bytes() if data_file else b""
    for name in sorted(weights.keys() & used):
        tensor = onnx.numpy_helper.from_array(weights[name].numpy(), name)
        if data_file:
            offset, length = data.index(tensor.raw_data), len(tensor.raw_data)
            onnx.external_data_helper.set_external_data(
                tensor, portable.DATA_NAME, offset, length
            )
            tensor.ClearField("raw_data")
        graph.initializer.append(tensor)
    del graph.input[2:]
    graph.doc_string = ""
    if data_file:
        onnx.helper.set_model_props(model, {portable.CHECKSUM: str(zlib.crc32(data))})
    return model.SerializeToString()


def _traced(network: AnyNetwork, weights: dict[str, keras.Variable]) -> onnx.ModelProto:
    """The weights are inputs, so that the converter cannot fold them into copies."""

    def importance(ids: tf.Tensor, mask: tf.Tensor, *values: tf.Tensor) -> Nest:
        scope = keras.StatelessScope(list(zip(weights.values(), values, strict=True)))
        with scope, lstm.replaced_by(_bidirectional_lstm):
            found = network.importance(Article(ids, mask))
        return dict(zip(portable.OUTPUTS, found, strict=True))

    signature = [
        tf.TensorSpec([None, None], tf.int32, "ids"),
        tf.TensorSpec([None, None], tf.bool, "mask"),
        *(tf.TensorSpec(w.shape, w.dtype, name) for name, w in weights.items()),
    ]
    # Each has the operator to use, and then what the function gets as `args`.
    handlers = {
        "PyFunc": (_as_lstm, ["LSTM"]),
        "UnsortedSegmentSum": (_as_scatter, ["ScatterND", "add", 0]),
        "UnsortedSegmentMin": (
            _as_scatter,
            ["ScatterND", "min", np.iinfo(np.int32).max],
        ),
    }
    logging.getLogger("tf2onnx").setLevel(logging.ERROR)
    return tf2onnx.convert.from_function(
        tf.function(importance, autograph=False),
        signature,
        opset=OPSET,
        custom_op_handlers=handlers,
    )[0]


def _bidirectional_lstm(cells: Any, zeros: Nest, x: tf.Tensor, mask: tf.Tensor) -> Nest:
    """Stands in for `lstm.in_two_loops`, with a placeholder for ONNX's LSTM.

    That operator has no cell states but the last, so only hidden states are given.
    """

    def reordered(gates: tf.Tensor, forget_bias: float = 0.0) -> tf.Tensor:
        i, j, f, o = tf.split(gates, 4, axis=-1)
        return tf.concat([i, o, f + forget_bias, j], axis=-1)

    inputs, units = x.shape[-1], cells[0].units
    kernels = tf.stack([tf.transpose(reordered(c.gates.kernel)) for c in cells])
    biases = tf.stack([reordered(c.gates.bias, c.forget_bias) for c in cells])
    arguments = [
        x,
        kernels[..., :inputs],
        kernels[..., inputs:],
        tf.concat([biases, tf.zeros_like(biases)], axis=-1),
        tf.reduce_sum(tf.cast(mask, tf.int32), axis=0),
    ]
    (h,) = tf.raw_ops.PyFunc(input=arguments, token=str(units), Tout=[tf.float32])
    h = tf.ensure_shape(h, [None, 2, None, units])
    # No operator matches this one, so the export fails if anything reads it.
    (absent,) = tf.raw_ops.PyFuncStateless(input=[x], token="", Tout=[tf.float32])
    last = type(zeros)(*[tf.ensure_shape(absent, [None, units])] * 2)
    cell_states = tf.ensure_shape(absent, [None, None, units])
    return tuple((last, type(zeros)(cell_states, h[:, way])) for way in range(2))


def _as_lstm(graph: Any, node: Any, name: str, args: Any) -> None:
    units = int(node.get_attr_value("token"))
    node.attr.clear()
    node.set_attr("hidden_size", units)
    node.set_attr("direction", "bidirectional")


def _as_scatter(graph: Any, node: Any, name: str, args: Any) -> None:
    """For segment ids of [batch, src_len]. `args` is the reduction and its identity."""

    def op(kind: str, *inputs: str, **attributes: Any) -> str:
        return graph.make_node(kind, list(inputs), attributes).output[0]

    def constant(*values: int) -> str:
        unique = tf2onnx.utils.make_name("constant")
        return graph.make_const(unique, np.array(values, np.int64)).output[0]

    (values, segments, count), (reduction, identity) = node.input, args
    rows = op("Reshape", op("Cast", count, to=onnx.TensorProto.INT64), constant(1))
    shape = op("Concat", rows, op("Shape", values, start=2), axis=0)
    fill = onnx.helper.make_tensor("fill", graph.get_dtype(values), [1], [identity])
    places = op("Cast", segments, to=onnx.TensorProto.INT64)
    empty, places = (
        op("ConstantOfShape", shape, value=fill),
        op("Unsqueeze", places, constant(-1)),
    )
    graph.replace_inputs(node, [empty, places, values])
    node.attr.clear()
    node.set_attr("reduction", reduction)
