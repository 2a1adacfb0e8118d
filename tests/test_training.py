import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tf_summ.common import files
from tf_summ.config import preset
from tf_summ.data.records import Pair
from tf_summ.decoding.decoder import Decoder
from tf_summ.runs.run import RunFolder
from tf_summ.testing import toys
from tf_summ.training import schedule, validation
from tf_summ.training.step import TrainStep

SCRIPT = Path(__file__).parents[1] / "run_summarization.py"


def tensors(prefix):
    reader = tf.train.load_checkpoint(str(prefix))
    return {
        name: reader.get_tensor(name) for name in reader.get_variable_to_shape_map()
    }


def logged(run, split="train"):
    return files.read_rows(Path("log", run, split, "metrics.jsonl"))


def test_a_run_leaves_its_files_and_ends_by_itself(tf_summ, tiny):
    result = tf_summ(
        "train", model="gcd", epochs=3, save_every_steps=2, val_every_steps=5, **tiny
    )
    assert result.out == ""
    run = Path("log/gcd")
    assert sorted(p.stem for p in run.glob("train/*.index")) == [
        f"model.ckpt-{step}" for step in (12, 14, 15)
    ]
    assert tf.train.latest_checkpoint(str(run / "train")).endswith("model.ckpt-15")
    assert (run / "train/vocab_metadata.tsv").read_text().startswith("[UNK]\n[PAD]\n")
    assert [row["step"] for row in logged("gcd")] == [1, 10, 15]
    assert logged("gcd")[-1].keys() == {
        "step",
        "loss",
        "global_norm",
        "lr",
        "target_tokens_per_s",
    }
    events = EventAccumulator(str(run / "train")).Reload()
    assert [event.step for event in events.Tensors("loss")] == [1, 10, 15]

    validations = logged("gcd", "eval")
    assert [row["step"] for row in validations] == [5, 10, 15]
    assert [row["epoch"] for row in validations] == [1, 2, 3]
    assert validations[-1]["loss"] < validations[0]["loss"]
    assert "finished at step 15" in tf_summ("train", model="gcd").err

    shutil.move(run, "log/moved")
    found = json.loads(tf_summ("eval").out)
    best = max(validations, key=lambda row: (row["rouge_2"], -row["loss"]))
    assert found == pytest.approx(
        {"step": best["step"], "loss": best["loss"], "examples": 8}
    )


@pytest.mark.parametrize(("model", "dropout"), [("pg", 0.3), ("cal", 0)])
@pytest.mark.slow
def test_an_interrupted_run_reaches_the_same_weights(
    tf_summ, tiny, monkeypatch, model, dropout
):
    tiny |= {"model": model, "select_by": "loss", "dropout": dropout}
    tf_summ("train", exp_name="whole", max_steps=12, **tiny)
    step, calls = TrainStep.__call__, []

    def interrupted_at_the_seventh(self, *args):
        calls.append(1)
        if len(calls) == 7:
            os.kill(os.getpid(), signal.SIGTERM)
        return step(self, *args)

    monkeypatch.setattr(TrainStep, "__call__", interrupted_at_the_seventh)
    assert (
        tf_summ("train", exp_name="parts", max_steps=12, check=False, **tiny).status
        == 130
    )
    assert RunFolder(Path("log/parts")).latest.current().step == 7
    tf_summ("train", exp_name="parts")
    np.testing.assert_equal(tensors("log/parts/train"), tensors("log/whole/train"))


@pytest.mark.slow
def test_a_restart_remembers_the_best_and_can_return_to_it(tf_summ, tiny):
    tf_summ("train", max_steps=10, **tiny)
    tf_summ("train", max_steps=11, lr=50)
    before, after = logged("pg", "eval")
    assert after["loss"] > before["loss"]
    folder = RunFolder(Path("log/pg"))
    assert [folder.checkpoint(which).step for which in ("", "latest", "10")] == [
        10,
        11,
        10,
    ]

    tf_summ("train", restore_best_model=1)
    assert folder.latest.current().prefix.name == "model-10"
    restored, name = tensors("log/pg/train"), "seq2seq/output_projection/w"
    np.testing.assert_equal(restored[name], tensors("log/pg/eval/bestmodel-10")[name])
    assert (restored[f"{name}/Adagrad"] == np.float32(0.1)).all()


@pytest.mark.usefixtures("fake_step")
def test_coverage_starts_by_itself_and_takes_over_the_best(tf_summ, tiny):
    tf_summ(
        "train",
        model="pgc",
        max_steps=6,
        coverage_last_steps=2,
        log_every_steps=1,
        lr=9,
        **tiny,
    )
    assert ["total_loss" in row for row in logged("pgc")] == [False] * 4 + [True] * 2
    assert RunFolder(Path("log/pgc")).checkpoint("best").has_coverage
    early = tf_summ("decode", checkpoint=4, max_examples=1, scorer="python")
    assert "pgc without coverage" in early.out
    assert (
        "contradicts" in tf_summ("train", exp_name="pgc", model="pg", check=False).error
    )


@pytest.mark.usefixtures("fake_step")
def test_the_best_by_loss_counts_the_coverage_loss(tf_summ, tiny, monkeypatch):
    """As in a real run, the likelihood gets worse while coverage is learnt."""
    figures = (
        {"loss": loss, "coverage_loss": coverage, "total_loss": loss + coverage}
        for loss, coverage in [(3.42, 0.50), (3.44, 0.39), (3.60, 0.38), (3.5, 0.5)]
    )
    monkeypatch.setattr(
        "tf_summ.training.validation.Evaluator.__call__", lambda *_: next(figures)
    )
    flags = tiny | {"model": "pgc", "coverage": True, "val_every_steps": 1}
    for steps in (3, 4):  # A resumed run remembers its best.
        tf_summ("train", max_steps=steps, **flags)
        assert RunFolder(Path("log/pgc")).checkpoint("best").step == 2


@pytest.mark.usefixtures("fake_step")
def test_coverage_needs_no_conversion(tf_summ, tiny):
    tf_summ("train", exp_name="run", max_steps=1, **tiny)
    assert "No steps are left" in tf_summ("train", exp_name="run", coverage=True).err
    tf_summ("train", exp_name="run", max_steps=2, coverage=True)
    assert ["coverage_loss" in row for row in logged("run")] == [False, True]
    assert files.read_json(Path("log/run/config.json"))["model"] == "pgc"


@pytest.mark.parametrize(
    ("config", "end", "start"),
    [
        (preset("pgc"), 10_000, 7000),
        (preset("pgc"), 300, 0),
        (preset("pgc", coverage_from_step=5), 10_000, 5),
        (preset("gcdc"), 10_000, 0),
    ],
)
def test_when_coverage_starts(config, end, start):
    assert schedule.coverage_start(config, end) == start


@pytest.mark.usefixtures("fake_step")
def test_max_steps_outlasts_a_presets_epochs_but_not_the_users(tf_summ, tiny):
    tiny["max_examples"] = 8
    tf_summ("train", exp_name="steps", max_steps=20, **tiny)
    tf_summ("train", exp_name="both", max_steps=20, epochs=3, **tiny)
    assert [logged(run)[-1]["step"] for run in ("steps", "both")] == [20, 3]


@pytest.mark.slow
def test_a_non_finite_loss_stops_training_and_is_not_saved(tf_summ, tiny):
    tf_summ("train", max_steps=2, **tiny)
    before = tensors("log/pg/train")
    assert "not finite" in tf_summ("train", max_steps=9, lr=1e38, check=False).error
    np.testing.assert_equal(tensors("log/pg/train"), before)


def test_two_trainers_cannot_share_a_folder(tf_summ, tiny):
    with files.locked(Path("log/pg")):
        assert "Another process" in tf_summ("train", check=False, **tiny).error


@pytest.mark.usefixtures("fake_step")
def test_without_data_training_uses_the_demo_corpus_and_says_so(tf_summ):
    assert "demo corpus" in tf_summ("train", max_steps=1).err
    assert Path("log/demo-pg/config.json").exists()
    assert json.loads(tf_summ("eval").out)["demo"]
    assert "demo corpus" in tf_summ("decode", max_examples=2, max_dec_steps=12).out


@pytest.mark.usefixtures("fake_step")
def test_data_is_found_in_the_working_directory(tf_summ, tiny, chunks):
    shutil.copytree(chunks, "data")
    Path("data/val_000.bin").unlink()
    del tiny["data_path"]
    assert "No val_*" in tf_summ("train", max_steps=1, **tiny).err
    assert Path("log/pg/vocab").read_text() == Path("data/vocab").read_text()
    assert RunFolder(Path("log/pg")).checkpoint("best").step == 1


@pytest.mark.usefixtures("fake_step")
def test_the_watching_eval_keeps_the_originals_average(tf_summ, tiny, monkeypatch):
    tf_summ("train", max_steps=1, **tiny)
    shutil.rmtree("log/pg/eval")
    losses = iter([20.0, 2.0, 30.0])

    def scripted(self, batches):
        if (loss := next(losses, None)) is None:
            raise KeyboardInterrupt
        return {"loss": loss}

    monkeypatch.setattr(validation.Evaluator, "__call__", scripted)
    lines = tf_summ("eval", single_pass=0, check=False).err.splitlines()
    assert [line.split()[-1] for line in lines[-3:]] == [
        "12.0000",
        "11.9000",
        "12.0000",
    ]
    assert RunFolder(Path("log/pg")).checkpoint("best").notes[
        "average"
    ] == pytest.approx(11.9)


@pytest.mark.slow
def test_the_script_is_quiet_and_debug_finds_the_first_inf(tmp_path, tiny):
    def run(*extra):
        command = [
            sys.executable,
            SCRIPT,
            *(f"--{k}={v}" for k, v in tiny.items()),
            *extra,
        ]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    result = run("--max_steps=1")
    assert (result.returncode, result.stdout) == (0, "")
    assert result.stderr.startswith("Device: ")
    assert "tensorflow" not in result.stderr.lower()
    assert (
        "Detected Infinity or NaN"
        in run("--max_steps=9", "--lr=1e38", "--debug").stderr
    )


@pytest.mark.slow
def test_other_lengths_trace_nothing_again():
    network = toys.network("gcd", min_dec_steps=1, max_summary_steps=3)
    step, decoder = TrainStep(network), Decoder(network, toys.VOCAB)
    for pairs in (toys.PAIRS[1:2], [*toys.PAIRS, Pair("a " * 70, "<s> b </s>")]):
        step(toys.batch(network, pairs))
        list(decoder(pairs))
    for graph in (step.graph, decoder.search.graph):
        assert graph.experimental_get_tracing_count() == 1
