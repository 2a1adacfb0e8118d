"""Precision, whole compilation and accumulation, against the plain float32 path."""

import json
import logging
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

from tests import reference
from tf_summ.common import files
from tf_summ.config import Config
from tf_summ.decoding.decoder import Decoder
from tf_summ.kernels import hardware
from tf_summ.runs.run import RunFolder
from tf_summ.testing import toys
from tf_summ.training.step import FIRST_LOSS_SCALE, LOSS_SCALE, TrainStep

SEARCH = {"beam_size": 3, "min_dec_steps": 2, "max_summary_steps": 8}


def trained(model, **changes):
    """The figures of three steps, and the network after them."""
    network = toys.network(model, batch_size=4, optimizer="adagrad", lr=0.1, **changes)
    step = TrainStep(network)
    batch = toys.batch(network, size=step.rows)
    return [step(batch) for _ in range(3)], network


def assert_same_training(one, other):
    assert one[0] == [pytest.approx(figures, rel=1e-4) for figures in other[0]]
    expected = reference.weights_of(other[1])
    for name, weight in reference.weights_of(one[1]).items():
        np.testing.assert_allclose(weight, expected[name], atol=1e-5, err_msg=name)


@pytest.mark.parametrize(
    "model",
    ["cal", "gcdc", "best"],
)
@pytest.mark.slow
def test_compiling_whole_changes_neither_training_nor_search(model):
    whole, kernels = (trained(model, xla=x, **SEARCH) for x in ("whole", "kernels"))
    assert_same_training(whole, kernels)
    found, expected = (
        list(Decoder(network, toys.VOCAB)(toys.PAIRS[:3]))
        for _, network in (whole, kernels)
    )
    assert [s.words for s in found] == [s.words for s in expected]
    assert [s.log_prob for s in found] == pytest.approx(
        [s.log_prob for s in expected], abs=1e-3
    )


@pytest.mark.parametrize(
    ("model", "parts", "xla"),
    [("seq2seq", 3, "kernels"), ("pg", 5, "whole")],
)
@pytest.mark.slow
def test_accumulation_gives_the_whole_batchs_update(model, parts, xla):
    """The parts are unequal, and one of five holds nothing but a filler."""
    in_parts = trained(model, accumulation_steps=parts, xla=xla)
    assert_same_training(in_parts, trained(model))


@pytest.mark.parametrize(
    ("precision", "error"),
    [
        ("mixed_bfloat16", 2e-2),
        ("mixed_float16", 3e-3),
    ],
)
@pytest.mark.slow
def test_only_products_are_in_half_precision(precision, error):
    exact, _ = trained("cal")
    found, network = trained("cal", precision=precision)
    assert found != exact
    # The norm is that of the unscaled gradient.
    assert found == [pytest.approx(row, rel=error, abs=error) for row in exact]
    assert {weight.dtype for weight in network.weights} == {"float32"}

    graph = tf.function(network.teacher_force, autograph=False).get_concrete_function(
        *toys.batch(network)[:2]
    )
    body = graph.graph.as_graph_def()
    nodes = [*body.node, *(n for f in body.library.function for n in f.node_def)]
    half = tf.as_dtype(precision.removeprefix("mixed_")).as_datatype_enum
    ops = {n.op for n in nodes for t in ("T", "Ta") if n.attr[t].type == half}
    assert ops - {"Identity", "StopGradient"} == {"BatchMatMulV3"}


@pytest.mark.slow
def test_an_overflow_skips_the_update_and_halves_the_scale():
    network = toys.network("pg", precision="mixed_float16")
    step, batch = TrainStep(network), toys.batch(network)
    scale = step.stored()[LOSS_SCALE]
    scale.assign(2.0**30)
    before = {name: v.numpy() for name, v in step.stored().items()}
    figures = step(batch)
    assert "global_norm" not in figures
    assert np.isfinite(figures["loss"])
    after = {name: v.numpy() for name, v in step.stored().items()}
    np.testing.assert_equal(after, before | {LOSS_SCALE: 2.0**29})

    scale.assign(4.0)
    assert "global_norm" in step(batch)
    assert scale.numpy() > 4


@pytest.mark.slow
def test_a_run_opens_in_any_precision_and_keeps_none(tf_summ, tiny):
    first = tf_summ("train", max_steps=2, precision="mixed_float16", **tiny)
    assert first.err.startswith("Device: CPU; mixed_float16.")
    folder = RunFolder(Path("log/pg"))
    assert "precision" not in files.read_json(folder.config_file)

    def stored(name):
        return tf.train.load_variable(str(folder.latest.current().prefix), name)

    assert stored(LOSS_SCALE) != FIRST_LOSS_SCALE
    sums = stored("seq2seq/output_projection/v/Adagrad")
    assert tf_summ("train", max_steps=3).err.startswith("Device: CPU; float32.")
    assert (stored("seq2seq/output_projection/v/Adagrad") >= sums).all()
    exact, half = (
        json.loads(tf_summ("eval", **flags).out)
        for flags in ({}, {"precision": "mixed_bfloat16", "xla": "whole"})
    )
    assert half == pytest.approx(exact, rel=1e-2)


@pytest.mark.parametrize(
    ("capabilities", "precision"),
    [
        ([], "float32"),
        ([(9, 0)], "mixed_bfloat16"),
        ([(7, 5)], "mixed_float16"),
        ([(8, 0), (7, 5)], "mixed_float16"),
    ],
)
def test_what_auto_means(monkeypatch, capabilities, precision):
    gpus = [{"compute_capability": capability} for capability in capabilities]
    monkeypatch.setattr(hardware, "_gpu_details", lambda: gpus)
    config = hardware.resolved(Config())
    assert (config.precision, config.compiles_whole) == (precision, bool(gpus))


@pytest.mark.parametrize(("visible", "warned"), [("0", True), ("", False)])
def test_an_unusable_gpu_is_named(tmp_path, monkeypatch, caplog, visible, warned):
    (tmp_path / "nvidia0").touch()
    monkeypatch.setattr(hardware, "NVIDIA_DEVICES", tmp_path)
    monkeypatch.setattr(hardware, "_gpu_details", list)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    with caplog.at_level(logging.INFO):
        hardware.announce(Config())
    assert ("TensorFlow cannot use" in caplog.text) == warned
