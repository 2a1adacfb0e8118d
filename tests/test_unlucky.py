"""Mistakes and mishaps that users of this lineage have reported."""

import json
import os
import shutil
import signal
import struct
import subprocess
import sys
from pathlib import Path

import pytest
import tensorflow as tf

import tf_summ as package
from tests.test_training import SCRIPT, logged
from tf_summ.cli import main_command
from tf_summ.common import files
from tf_summ.data import records
from tf_summ.data.corpus import Corpus
from tf_summ.data.records import Pair
from tf_summ.data.vocab import Vocab
from tf_summ.training.step import TrainStep
from tf_summ.training.validation import Validation


@pytest.fixture(scope="module")
def trained(tmp_path_factory, chunks):
    log = tmp_path_factory.mktemp("log")
    flags = "--hidden_dim=8 --emb_dim=6 --max_enc_steps=30 --max_dec_steps=4"
    flags += f" --max_steps=2 --log_root={log} --data_path={chunks}"
    assert main_command.main(flags.split()) == 0
    return log


@pytest.fixture
def run(trained, tf_summ):
    return shutil.copytree(trained / "pg", Path("log/pg"))


def capped(*args, **environment):
    """Runs Python with 4 GB of address space."""
    command = ["bash", "-c", 'ulimit -v 4000000; exec "$@"', "-", sys.executable, *args]
    return subprocess.run(
        command, capture_output=True, text=True, env=os.environ | environment
    )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--data_path=huge.bin", "claims 1,152,921,504,606,846,976 bytes"),
        ("--mode=summarize --input=huge.txt", "over 1,000,000 characters"),
    ],
)
@pytest.mark.slow
def test_limits_hold_under_a_memory_cap(tf_summ, flags, message):
    Path("huge.bin").write_bytes(struct.pack("<q", 2**60))
    with Path("huge.txt").open("w") as file:
        file.write("word " * 1_000_000)
        file.truncate(8 << 30)  # Sparse.
    result = capped(SCRIPT, *flags.split())
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    assert message in result.stderr.splitlines()[-1]


def test_a_long_text_is_refused_in_python(run):
    with pytest.raises(package.UserError, match="over 1,000,000"):
        package.Summarizer.load().summarize("a" * 1_000_001)


def test_running_out_of_memory_is_one_line(tf_summ, run, monkeypatch):
    def exhausted(*_):
        raise tf.errors.ResourceExhaustedError(None, None, "OOM")

    monkeypatch.setattr(TrainStep, "__call__", exhausted)
    assert "--accumulation_steps" in tf_summ("train", max_steps=3, check=False).error


def test_a_vocabulary_loads_in_an_ascii_locale(tf_summ):
    Path("vocab").write_text("2\xa01/2 124\nnot a line\ncafé 3\n", "utf-8")
    code = """
from pathlib import Path
from tf_summ.data.vocab import Vocab
print(Vocab.load(Path("vocab")).to_ids(["2\\xa01/2", "caf\\xe9"]))
"""
    result = capped("-c", code, LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
    assert result.stdout == "[4, 5]\n"
    assert "skipped 1 lines" in result.stderr


@pytest.mark.slow
def test_a_story_needs_no_java_and_may_end_a_line_in_a_quote(tf_summ):
    Path("a.story").write_text("He said “no”\n\n@highlight\n\nHe refused", "utf-8")
    args = ["-m", "data_prep", "--input=a.story", "--split=test"]
    subprocess.run([sys.executable, *args], env={"PATH": ""}, check=True)
    ((_, pair),) = records.read(Path("data/test_000.bin"))
    assert pair == Pair('he said " no "', "<s> he refused . </s>")


def test_empty_texts_are_counted(tmp_path, caplog):
    pairs = [
        Pair("a", ""),
        Pair(" ", "<s> b </s>"),
        Pair("", ""),
        Pair("c", "<s> c </s>"),
    ]
    records.write(tmp_path / "a.bin", pairs)
    with caplog.at_level("INFO"):
        Corpus([tmp_path / "a.bin"])
    assert "2 examples (1 with an empty abstract; 2 empty articles" in caplog.text


@pytest.mark.parametrize("mode", ["eval", "decode"])
@pytest.mark.parametrize("single_pass", [0, 1])
def test_an_empty_train_folder_is_an_error_and_no_wait(tf_summ, mode, single_pass):
    Path("log/run/train").mkdir(parents=True)
    result = tf_summ(mode, exp_name="run", single_pass=single_pass, check=False)
    assert "has no checkpoint" in result.error


def test_another_vocabulary_is_refused(tf_summ, run):
    Vocab.build(reversed(Vocab.load(run / "vocab").words[4:]), 10_000).save(Path("v"))
    error = tf_summ("decode", vocab_path="v", check=False).error
    assert "--vocab_path=v contradicts" in error


@pytest.mark.slow
def test_another_optimiser_starts_afresh_from_the_weights(tf_summ, run):
    before = json.loads(tf_summ("eval").out)["loss"]
    result = tf_summ("train", optimizer="adam", lr=1e-9, max_steps=3)
    assert "no state of this optimiser" in result.err
    assert logged("pg", "eval")[-1]["loss"] == pytest.approx(before, rel=1e-5)


@pytest.mark.slow
def test_training_goes_on_from_before_a_damaged_checkpoint(tf_summ, run):
    tf_summ("train", max_steps=4, log_every_steps=1)
    expected = logged("pg")[-1]["loss"]
    (run / "train/model.ckpt-4.data-00000-of-00001").write_bytes(b"")
    assert "from step 2" in tf_summ("train").err
    assert logged("pg")[-1]["loss"] == expected


@pytest.mark.usefixtures("fake_step")
def test_coverage_from_the_start_draws_a_warning(tf_summ, tiny):
    result = tf_summ("train", coverage=1, max_steps=1, **tiny)
    assert "Coverage from step 0" in result.err


@pytest.mark.usefixtures("fake_step")
def test_ctrl_c_in_the_validation_before_coverage_stops(tf_summ, run, monkeypatch):
    def interrupted(*_):
        os.kill(os.getpid(), signal.SIGINT)
        return {"loss": 1.0}

    monkeypatch.setattr(Validation, "__call__", interrupted)
    assert (
        tf_summ("train", coverage_from_step=3, max_steps=9, check=False).status == 130
    )
    assert (run / "train/model.ckpt-3.index").exists()
    assert logged("pg")[-1]["step"] == 3


def test_a_decode_never_mixes_precisions(tf_summ, run):
    flags = {"min_dec_steps": 1, "max_dec_steps": 3, "scorer": "python"}
    tf_summ("decode", **flags)
    (folder,) = run.glob("decode_*")
    assert files.read_json(folder / "settings.json")["mixed_precision"] is None
    (folder / "ROUGE_results.txt").unlink()
    result = tf_summ("decode", precision="mixed_bfloat16", check=False, **flags)
    assert "other mixed_precision" in result.error
