"""`tf_summ.train`, and the settings that researchers expect."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import keras
import numpy as np
import pytest

import tf_summ as package
from tests import reference
from tf_summ.data import word_vectors
from tf_summ.data.vocab import Vocab
from tf_summ.models import build
from tf_summ.models.losses import batch_losses
from tf_summ.testing import toys

EMBEDDING = "seq2seq/embedding/embedding"


@pytest.mark.slow
def test_a_run_from_python_evaluates_decodes_and_summarises(tf_summ, tiny):
    first, second = Vocab.load(tiny["data_path"].parent / "vocab").words[4:6]
    Path("vectors.txt").write_text(f"{first} 1 2 3\n{second} 4 5 6\nunknown 7 8 9\n")
    del tiny["emb_dim"]
    flags = tiny | {"max_steps": 3, "embeddings": Path("vectors.txt")}
    # Off the main thread, where no signal can be handled.
    with ThreadPoolExecutor() as pool:
        run = pool.submit(package.train, freeze="embedding,encoder", **flags).result()

    assert isinstance(run.model, keras.Model)
    trained = reference.weights_of(run.model)
    assert trained[EMBEDDING][4:6].tolist() == [[1, 2, 3], [4, 5, 6]]
    for name, old in reference.weights_of(
        build(run.config, len(run.vocabulary))
    ).items():
        if name != EMBEDDING:
            assert np.array_equal(trained[name], old) == ("/encoder/" in name), name

    assert [row["step"] for row in run.history()] == [1, 3]
    figures = run.evaluate()
    assert figures["loss"] == pytest.approx(run.history(validation=True)[0]["loss"])
    decoding = run.decode(max_dec_steps=5, scorer="python")
    assert len(decoding.summaries) == 6
    assert 0 <= decoding.scores["rouge_1_f_score"] <= 1
    assert run.decode(max_dec_steps=5, scorer="python") == decoding
    assert json.loads((decoding.path / "settings.json").read_text())["step"] == 3
    assert package.train(**flags).config == run.config
    assert "is for a new run" in tf_summ("train", embeddings="other", check=False).error
    short = package.TrainedRun(run.path, max_dec_steps=4, min_dec_steps=2)
    assert short.summarize(["", "The library was closed."])[0] == ""


@pytest.mark.parametrize(
    ("flags", "error", "message"),
    [
        ({"steps": 3}, TypeError, "no setting named steps"),
        ({"max_steps": "3"}, package.UserError, "must be a whole number"),
        ({"coverage": "no"}, package.UserError, "must be True or False"),
        ({"lr": -1}, package.UserError, "must be above 0"),
        ({"freeze": "encoders"}, package.UserError, "layers of pg are embedding, enc"),
        ({"embeddings": "none.txt"}, package.UserError, "none.txt is no file"),
    ],
)
def test_mistakes(call, tiny, flags, error, message):
    with pytest.raises(error, match=message):
        package.train(**tiny | flags)


@pytest.mark.parametrize("model", ["gcd", "cal", "best"])
@pytest.mark.slow
def test_dropout_is_on_in_training_alone(model):
    plain, dropping = (toys.network(model, dropout=rate) for rate in (0.0, 0.5))
    batch = toys.batch(plain)

    def loss(network, training):
        return float(batch_losses(network, batch, training).objective)

    assert loss(dropping, False) == loss(plain, False) == loss(plain, True)
    assert len({loss(dropping, True), loss(dropping, True), loss(plain, True)}) == 3


def test_the_tied_embedding_takes_word_vectors():
    network, vectors = toys.network("best"), np.ones((2, 5), np.float32)
    network.set_word_vectors(np.array([4, 6]), vectors)
    found = network._embed(np.array([[4, 5, 6]]))[0].numpy()
    assert np.isclose(found, 1).all(axis=1).tolist() == [True, False, True]


@pytest.mark.parametrize(
    "text",
    [
        "a 1 2\nb 3 4",
        "\ufeff3 2\r\nB 9 9 \r\na 1 2 \r\nb 3 4 \r\n\r\n",
        "a\t1\t2\nB 3.0 4e0\nA 9 9\n. . . 9 9\nx\xa0y 9 9\n",
    ],
    ids=["GloVe", "word2vec on Windows", "cased"],
)
def test_word_vectors_as_they_are_published(tmp_path, text):
    (path := tmp_path / "vectors").write_bytes(text.encode())
    ids, vectors = word_vectors.read(path, toys.VOCAB)
    found = dict(zip(toys.VOCAB.to_words(ids), vectors.tolist(), strict=True))
    assert found == {"a": [1, 2], "b": [3, 4]}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"a 1 2\nb 3", "line 2: 1 numbers"),
        (b"2 2\na \x00\x00\x80?\x00\x00\x00@\n", "not in a binary"),
        ("a 1 2\n".encode("utf-16"), "as UTF-8 text"),
        (b"a,1,2\n", "with spaces between"),
        (b"a nan 2\n", "line 1: not a word and then numbers"),
        (b"zebra 1 2\n", "no word of the vocabulary"),
        (b"", "holds no vectors"),
    ],
)
def test_word_vectors_that_cannot_be_read(tmp_path, data, message):
    (path := tmp_path / "vectors").write_bytes(data)
    with pytest.raises(package.UserError, match=message):
        word_vectors.read(path, toys.VOCAB)


def test_the_light_packages_import_no_tensorflow():
    code = """
import importlib, pkgutil, sys
for name in "common config text extraction data scoring reports runs inference".split():
    package = importlib.import_module(f"tf_summ.{name}")
    for module in pkgutil.walk_packages(package.__path__, f"tf_summ.{name}."):
        importlib.import_module(module.name)
import tf_summ.cli.main_command, tf_summ.cli.summarize
print({"tensorflow", "keras"} & sys.modules.keys())
"""
    result = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True
    )
    assert result.stdout == "set()\n", result.stderr
