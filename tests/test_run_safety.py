"""A run never loses its weights, and never hides what it has trained on."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format
from tensorboard.plugins.projector import ProjectorConfig

import tf_summ as package
from tf_summ.common import files
from tf_summ.data import demo_corpus, records
from tf_summ.decoding.beam_search import BeamSearch
from tf_summ.runs.run import RunFolder
from tf_summ.training.step import TrainStep

RUN = RunFolder(Path("log/pg"))


@pytest.fixture(autouse=True)
def _four_steps(tf_summ, tiny, chunks, fake_step):
    shutil.copytree(chunks, "data")
    tf_summ("train", **tiny | {"data_path": "data", "max_steps": 4}, save_every_steps=2)


def steps_in_the_weights(which="latest"):
    bias = tf.train.load_variable(
        str(RUN.checkpoint(which).prefix), "seq2seq/output_projection/v"
    )
    return round(float(bias[0]))


@pytest.mark.parametrize(
    "lost",
    [
        ["train/checkpoint", "eval/checkpoint_best"],
        ["train/checkpoint", "eval/*"],
        ["train/*"],
        ["train/*", "eval/checkpoint_best"],
    ],
)
def test_training_goes_on_from_whatever_weights_are_left(tf_summ, lost):
    for path in [path for pattern in lost for path in RUN.path.glob(pattern)]:
        path.unlink()
    assert "from step 4" in tf_summ("train", max_steps=6).err
    assert steps_in_the_weights() == 6


def test_weights_without_their_settings_are_refused_and_kept(tf_summ, tiny):
    for path in (RUN.config_file, RUN.latest.index, RUN.best.index):
        path.unlink()
    before = {path: path.read_bytes() for path in RUN.path.glob("*/*model*")}
    assert "config.json is missing" in tf_summ("train", check=False, **tiny).error
    assert {path: path.read_bytes() for path in before} == before


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"")])
def test_a_lost_best_costs_no_steps(tf_summ, damage):
    for path in RUN.best.folder.glob("bestmodel-*.data-*"):
        damage(path)
    assert "has no whole checkpoint left" in tf_summ("train", max_steps=6).err
    assert steps_in_the_weights() == steps_in_the_weights("best") == 6


def test_data_that_was_prepared_anew_is_said_and_so_is_a_leak(tf_summ, monkeypatch):
    assert "data has changed" not in tf_summ("train", max_steps=5).err
    train, val = (list(demo_corpus.pairs(*x)) for x in [("train", 40), ("val", 8)])
    records.write(Path("data/train_000.bin"), train[5:] + val[:5])
    records.write(Path("data/val_000.bin"), val[5:] + train[:2])
    records.write(Path("data/test_000.bin"), train[2:5] + val[5:])

    log = tf_summ("train", max_steps=6).err
    assert "has 40 articles, of which 5 are new to this run" in log
    assert "2 of its 5 articles have been in this run's training data" in log
    assert json.loads(tf_summ("eval").out)["trained_on"] == 2

    found = lambda self, article: [([5], 0.0)] * len(article.ids)  # noqa: E731
    monkeypatch.setattr(BeamSearch, "__call__", found)
    out = tf_summ("decode", scorer="python").out
    assert "pg (trained on 3 of these)" in out
    (results,) = RUN.path.glob("decode_*/ROUGE_results.txt")
    assert "3 of these 6 articles were in" in results.read_text()

    tf_summ("train", init_from=RUN.path, exp_name="next", max_steps=1, max_examples=8)
    assert json.loads(tf_summ("eval", exp_name="next").out)["trained_on"] == 2


@pytest.mark.parametrize("mode", ["train", "eval", "decode"])
def test_data_that_has_moved(tf_summ, mode):
    Path("data").rename("moved")
    error = tf_summ(
        mode, check=False, **{"max_steps": 6} if mode == "train" else {}
    ).error
    assert "which is gone; if it has moved, give its new place as --data_path" in error
    log = tf_summ("train", data_path="moved", max_steps=6).err
    assert "from step 4" in log
    assert "changed" not in log


def test_a_log_root_without_runs_is_not_the_shipped_model(tf_summ):
    Path("a.txt").write_text("It rained all day.")
    error = tf_summ("summarize", input="a.txt", log_root="lgo", check=False).error
    assert "--log_root=lgo holds no trained summariser" in error


def test_moving_a_linear_schedules_end_says_what_the_rate_does(tf_summ):
    flags = {"exp_name": "linear", "lr_schedule": "linear", "hidden_dim": 4, "lr": 1}
    tf_summ("train", max_steps=10, **flags)
    log = tf_summ("train", max_steps=40, **flags).err
    assert "at step 40, not 10, so the learning rate goes from 0.1 to 0.75" in log
    rows = files.read_rows(Path("log/linear/train/metrics.jsonl"))
    rates = {row["step"]: row["lr"] for row in rows}
    assert [rates[10], rates[11]] == pytest.approx([0.1, 0.75])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[]", "not a JSON object"),
        ('{"format_version": 1, "lr": "high"}', "has lr as 'high'"),
        ('{"format_version": 1, "network": []}', "needs the network"),
    ],
)
def test_a_damaged_config(text, message):
    RUN.config_file.write_text(text)
    with pytest.raises(package.UserError, match=message):
        package.Summarizer.load(RUN.path)


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (
            tf.errors.ResourceExhaustedError(
                None, None, "{{node SaveV2}} out/part-0; No space left on device [Op:S]"
            ),
            "Cannot write out/part-0; No space left on device.",
        ),
        (tf.errors.InternalError(None, None, "libdevice not found"), "[gpu] extra"),
    ],
)
def test_tensorflows_failures_are_told_by_their_cause(
    tf_summ, monkeypatch, error, message
):
    def fail(*_):
        raise error

    monkeypatch.setattr(TrainStep, "__call__", fail)
    assert message in tf_summ("train", max_steps=6, check=False).error


def test_the_projector_finds_the_embedding_and_its_words():
    text = (RUN.latest.folder / "projector_config.pbtxt").read_text()
    (embedding,) = text_format.Parse(text, ProjectorConfig()).embeddings
    table = tf.train.load_variable(str(RUN.latest.folder), embedding.tensor_name)
    words = (RUN.latest.folder / embedding.metadata_path).read_text().splitlines()
    assert np.shape(table) == (len(words), 6)
