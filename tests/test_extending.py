"""A network of the user's own, and the contract that all networks keep."""

import json
import runpy
import shutil
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

import tf_summ as package
from tf_summ import config, layers, models
from tf_summ.cli import tables_command
from tf_summ.models.registry import NETWORKS
from tf_summ.testing import check_network, contract, toys

EXAMPLE = Path(__file__).parents[1] / "examples/bilinear_attention.py"


def forget_extensions():
    for name in NETWORKS.keys() - {"pg", "cal", "tracker"}:
        del NETWORKS[name], config.CONFIG_CLASSES[name], config.PRESETS[name]


@pytest.fixture(autouse=True)
def _registry():
    yield
    forget_extensions()


@pytest.mark.parametrize("model", ["gcdc", "cal", "best"])
@pytest.mark.slow
def test_our_networks_keep_the_contract_on_the_fast_path(model, caplog):
    with caplog.at_level("INFO"):
        check_network(model)
    assert "plain gradient" not in caplog.text


def test_the_example_is_short_and_keeps_the_contract():
    assert len(EXAMPLE.read_text("utf-8").splitlines()) < 60
    runpy.run_path(EXAMPLE)
    check_network("bilinear")


@pytest.mark.slow
def test_the_example_trains_resumes_decodes_and_is_in_the_tables(tf_summ, call, tiny):
    own = {"extension": EXAMPLE}
    tf_summ("train", model="bilinear", temperature=2, max_steps=5, **own, **tiny)
    forget_extensions()
    assert "needs the network 'bilinear'" in tf_summ("eval", check=False).error
    assert "from step 5" in tf_summ("train", model="bilinear", max_steps=9, **own).err
    run = package.TrainedRun("log/bilinear")
    first, last = run.history(validation=True)
    assert last["loss"] < first["loss"]
    assert run.config.temperature == 2
    assert "bilinear/attention/W/kernel" in run.model.stored_weights()

    tf_summ("decode", max_dec_steps=6, scorer="python", **own)
    (folder,) = Path("log/bilinear").glob("decode_*_temperature2.0")
    assert json.loads((folder / "settings.json").read_text())["temperature"] == 2
    assert "| bilinear " in call(tables_command.main, folder).out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"model": "gcd", "temperature": 2}, "--temperature does nothing in gcd"),
        ({"model": "bilinear", "coverage": 1}, "--coverage does nothing in bilinear"),
        ({"model": "bilinear", "temperature": 0}, "must be above 0"),
        ({"network": "other"}, "There is no network 'other'"),
        ({"extension": "nowhere.py"}, "nowhere.py is no file"),
        ({"extension": "nowhere"}, "nowhere is no installed module"),
    ],
)
def test_mistakes(tf_summ, tiny, flags, message):
    flags = {"extension": EXAMPLE} | flags
    assert message in tf_summ("train", check=False, **flags, **tiny).error


def test_a_built_in_name_cannot_be_taken():
    with pytest.raises(package.UserError, match="cannot be named 'gcd'"):
        models.register("gcd")


def test_opening_a_run_runs_none_of_its_code(tf_summ):
    run = shutil.copytree(Path(__file__).with_name("released_runs") / "v1_gcdc", "run")
    saved = json.loads(Path(run, "config.json").read_text())
    Path(run, "config.json").write_text(json.dumps(saved | {"network": "mine"}))
    for folder in (run, "."):
        Path(folder, "mine.py").write_text("open('ran', 'w')")
    assert "--extension" in tf_summ("eval", log_root=run, check=False).error
    assert not Path("ran").exists()


class Unmasked(models.PointerGenerator):
    def encode(self, article):
        return super().encode(article._replace(mask=tf.ones_like(article.mask)))


class MixesTheBeam(models.PointerGenerator):
    def step(self, memory, state, token):
        if token.shape.rank > 1:
            token = tf.reverse(token, [0])
        return super().step(memory, state, token)


class CutsAGradient(models.PointerGenerator):
    def start(self, memory, decoding=False):
        initial = layers.LSTMState(tf.stop_gradient(memory.initial.s), memory.initial.h)
        return super().start(memory._replace(initial=initial), decoding)


@pytest.mark.parametrize(
    ("faulty", "check", "message"),
    [
        (Unmasked, contract.check_padding_does_not_matter, "Padding or other rows"),
        (
            MixesTheBeam,
            contract.check_steps_equal_teacher_forcing,
            "differs from teach",
        ),
        (CutsAGradient, contract.check_gradients, "differs from finite differences"),
    ],
)
def test_the_contract_catches(faulty, check, message):
    models.register("faulty")(faulty)
    network = toys.network("faulty")
    with pytest.raises(AssertionError, match=message):
        check(network, toys.batch(network))


@pytest.mark.parametrize("model", ["gcdc", "cal", "best"])
def test_a_network_comes_back_from_a_keras_file(tmp_path, model):
    network = toys.network(model)
    batch = toys.batch(network)
    inputs = batch.article.ids, batch.inputs
    p = network(inputs)
    assert p.shape == (*batch.inputs.shape, len(toys.VOCAB) + inputs[0].shape[1])
    network.save(tmp_path / "network.keras")
    copy = keras.saving.load_model(tmp_path / "network.keras")
    assert copy.config == network.config
    assert_allclose(copy(inputs), p)


@pytest.mark.slow
def test_a_network_trains_under_fit():
    network = toys.network("gcd")
    batch = toys.batch(network)
    network.compile("adam", "sparse_categorical_crossentropy")
    history = network.fit(
        (batch.article.ids, batch.inputs),
        batch.targets,
        sample_weight=batch.mask.astype(np.float32),
        epochs=5,
        verbose=0,
    )
    assert history.history["loss"] == sorted(history.history["loss"], reverse=True)
