"""Against checkpoints of See et al.'s code, and what it computed from them."""

import json
import shutil

import numpy as np
import pytest
import tensorflow as tf

from tf_summ.common import files
from tf_summ.data import records
from tf_summ.data.batcher import Batcher
from tf_summ.runs import settings
from tf_summ.training import loop

LIMITS = {"max_enc_steps": 120, "max_dec_steps": 40}


@pytest.fixture
def tf1(real_data, tmp_path):
    return shutil.copytree(real_data / "tf1", tmp_path / "tf1")


@pytest.fixture(params=["seq2seq", "pg", "pgc"])
def model(request):
    return request.param


@pytest.fixture
def expected(tf1, model):
    return files.read_json(tf1 / model / "expected.json")


def flags(tf1, model):
    paths = {
        "data_path": tf1 / "test_000.bin",
        "vocab_path": tf1 / "vocab",
        "log_root": tf1,
    }
    return (
        {name: str(path) for name, path in paths.items()} | {"exp_name": model} | LIMITS
    )


def test_losses_gradients_and_updates(tf1, model, expected):
    run = settings.for_training(flags(tf1, model))
    step = loop.resume(run, run.config.coverage, run.folder.checkpoint())
    batcher = Batcher(run.vocab, run.config)
    pairs = [pair for _, pair in records.read(tf1 / "test_000.bin")]
    batch = batcher.batch(list(map(batcher.example, pairs[:16])))

    terms, gradients = tf.function(step.gradients, autograph=False)(batch)
    for name in ("loss", "coverage_loss"):
        assert float(terms.get(name, 0)) == pytest.approx(
            expected.get(name, 0), abs=1e-4
        )
    norms = {name: np.linalg.norm(gradient) for name, gradient in gradients.items()}
    assert norms == pytest.approx(expected["gradient_norms"], rel=1e-3)
    after = [step(batch)["loss"] for _ in range(6)][1:]
    assert after == pytest.approx(expected["loss_after_each_update"], abs=1e-3)


@pytest.mark.parametrize("beam", [1, 4, 10])
def test_summaries(tf_summ, tf1, model, expected, beam):
    tf_summ(
        "decode", single_pass=1, beam_size=beam, min_dec_steps=10, **flags(tf1, model)
    )
    (folder,) = (tf1 / model).glob(
        f"decode_test_120maxenc_{beam}beam_10mindec_40maxdec_ckpt-*"
    )
    rows = files.read_rows(folder / "summaries.jsonl")
    same = [
        " ".join(row["tokens"]) == original["tokens"].removesuffix(" [STOP]")
        and abs(row["log_prob"] - original["log_prob"]) < 1e-3
        for row, original in zip(rows, expected[f"beam_{beam}"], strict=True)
    ]
    assert sum(same) >= 47


def test_eval_reads_the_network_off_the_checkpoint(tf_summ, tf1, model, expected):
    found = json.loads(
        tf_summ("eval", max_examples=16, batch_size=5, **flags(tf1, model)).out
    )
    assert found["loss"] == pytest.approx(expected["loss"], abs=1e-4)


def test_the_originals_coverage_recipe(tf_summ, tf1):
    """It ends in a checkpoint laid out like one of the original's, and keeps hers."""
    common = flags(tf1, "pg") | {"coverage": "True", "vocab_size": 50000}
    (source,) = (tf1 / "pg/train").glob("*.index")
    start = int(source.stem.split("-")[1])
    tf_summ("train", convert_to_coverage_model=1, **common)
    assert (tf1 / f"pg/train/{source.stem}_cov_init.index").exists()
    out = tf_summ("train", max_steps=start + 4, save_every_steps=1, **common)
    assert f"finished at step {start + 4}" in out.err
    assert source.exists()

    (theirs,) = (tf1 / "pgc/train").glob("*.index")
    ours = dict(tf.train.list_variables(str(tf1 / "pg/train")))
    del ours["tf_summ/notes"]
    assert ours == dict(tf.train.list_variables(str(theirs.with_suffix(""))))
    assert files.read_json(tf1 / "pg/config.json")["initial_attention"]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"hidden_dim": 256}, "--hidden_dim=256 contradicts"),
        ({"pointer_gen": 0}, "--pointer_gen=False contradicts"),
        ({"model": "gcd"}, "--model=gcd contradicts"),
        ({"vocab_size": 2000}, "trained on 3,000 words"),
        ({"coverage": 1}, "was trained without it"),
    ],
)
def test_flags_that_contradict_a_checkpoint(tf_summ, tf1, mistake, message):
    assert (
        message in tf_summ("decode", check=False, **flags(tf1, "pg"), **mistake).error
    )
