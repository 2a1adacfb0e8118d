"""What is stored stays whole, and stays readable by later releases."""

import json
import resource
import shutil
import signal
from pathlib import Path

import keras
import numpy as np
import pytest

from tf_summ.common import files
from tf_summ.common.errors import UserError
from tf_summ.data import tokens
from tf_summ.runs import settings
from tf_summ.runs.checkpoints import Store

RELEASED = Path(__file__).with_name("released_runs")


@pytest.fixture
def store(tmp_path):
    """Three checkpoints, each holding its own step, in a folder with an odd name."""
    store = Store(tmp_path / "a [1] *", "checkpoint", "model.ckpt")
    for step in (1, 2, 3):
        save(store, step)
    return store


def save(store, step, value=None):
    store.save({"w": keras.Variable(np.full(1000, value or step, "float32"))}, step, {})


def stored(store):
    variable = keras.Variable(np.zeros(1000, "float32"))
    store.current().restore({"w": variable})
    return variable.numpy()[0]


@pytest.mark.parametrize("part", ["index", "data-00000-of-00001"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:50],
        lambda data: data[:60] + b"!" + data[61:],
        lambda data: b"",
    ],
    ids=["cut", "changed", "empty"],
)
def test_a_damaged_checkpoint_falls_back_with_a_message(store, part, damage, caplog):
    path = store.folder / f"model.ckpt-3.{part}"
    path.write_bytes(damage(path.read_bytes()))
    assert stored(store) == 2
    assert "model.ckpt-3 is damaged, so model.ckpt-2 stands in" in caplog.text


def test_damage_after_a_first_look_is_still_seen(store):
    assert stored(store) == 3
    path = store.folder / "model.ckpt-3.data-00000-of-00001"
    path.write_bytes(path.read_bytes()[:-1] + b"!")
    assert stored(store) == 2


def test_with_no_whole_checkpoint_a_run_does_not_start_over(store):
    for path in store.folder.glob("*.data-*"):
        path.unlink()
    with pytest.raises(UserError, match=r"Cannot read the checkpoint .*ckpt-3"):
        store.current()


def test_a_full_disk_loses_nothing(store):
    before = sorted(store.folder.iterdir())
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))
    try:
        with pytest.raises(UserError, match=r"Cannot write .*ckpt-4: File too large\."):
            save(store, 4)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert sorted(store.folder.iterdir()) == before
    assert stored(store) == 3


@pytest.mark.parametrize("renames", [0, 1, 2])
def test_a_crash_at_any_point_of_a_save_loses_nothing(store, monkeypatch, renames):
    publish, allowed = files.publish, iter(range(renames))

    def crashing(*paths):
        if next(allowed, None) is None:
            raise SystemExit
        publish(*paths)

    with monkeypatch.context() as patch:
        patch.setattr(files, "publish", crashing)
        with pytest.raises(SystemExit):
            save(store, 4)
    assert stored(store) == 3
    save(store, 4)
    assert [checkpoint.step for checkpoint in store.all()] == [2, 3, 4]
    assert len(list(store.folder.glob("model.*"))) == 6


def test_weights_that_are_not_finite_are_never_saved(store):
    with pytest.raises(UserError, match="not finite"):
        save(store, 4, np.inf)
    assert stored(store) == 3


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("v1_gcdc", {}),
        pytest.param("v1_cal", {}, marks=pytest.mark.slow),
        pytest.param("v1_cal", {"model": "cal"}, marks=pytest.mark.slow),
        pytest.param("v1_best", {}, marks=pytest.mark.slow),
        pytest.param("v1_best", {"model": "best"}, marks=pytest.mark.slow),
    ],
)
def test_released_runs_open_whole(tf_summ, name, given):
    """Never regenerate these: they stand for what users have on their disks."""
    shutil.copytree(RELEASED / name, "run")
    shutil.copytree(RELEASED / "data", "data")
    expected = files.read_json(Path("run/expected.json"))
    found = json.loads(tf_summ("eval", log_root="run", data_path="data/val_*").out)
    assert found == pytest.approx(expected["eval"], rel=1e-4)
    tf_summ(
        "decode", log_root="run", data_path="data/val_*", scorer="python", search="beam"
    )
    rows = files.read_rows(next(Path("run").glob("decode_*/summaries.jsonl")))
    assert [" ".join(row["tokens"]) for row in rows] == expected["summaries"]

    # The second step's loss depends on the optimiser's state and the data's order.
    flags = {"data_path": "data/train_*", "val_path": "data/val_*", "select_by": "loss"}
    tf_summ("train", log_root="run", max_steps=found["step"] + 2, **flags, **given)
    last = files.read_rows(Path("run/train/metrics.jsonl"))[-1]
    assert last["loss"] == pytest.approx(expected["loss_two_steps_on"], rel=1e-4)


def test_a_released_run_of_best_extracts(tf_summ):
    shutil.copytree(RELEASED / "v1_best", "run")
    flags = {"data_path": RELEASED / "data/val_000.bin", "scorer": "python"}
    tf_summ("decode", log_root="run", max_dec_steps=100, **flags)
    (folder,) = Path("run").glob("decode_*_extract*")
    for path in (folder / "decoded").iterdir():
        article = folder / "articles" / path.name.replace("decoded", "article")
        sentences = tokens.sentences(article.read_text().split())
        assert path.read_text()
        for line in path.read_text().splitlines():
            words = line.split()
            assert any(
                all(w in rest for w in words)
                for rest in map(iter, map(str.split, sentences))
            )


def test_a_sister_preset_keeps_a_runs_activation(tmp_path):
    data = str(RELEASED / "data")
    flags = {"model": "ca", "data_path": data, "log_root": str(tmp_path)}
    assert settings.for_training(flags).config.activation == "sigmoid"
    run = settings.for_training(flags | {"init_from": str(RELEASED / "v1_cal")})
    assert (run.config.activation, run.config.suppression_weight) == ("tanh", 0)
