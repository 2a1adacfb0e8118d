"""Several devices and several workers, against one device on the same batches."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from tests.test_training import SCRIPT, logged, tensors
from tf_summ.common import files

TWO_DEVICES = """
import sys
from tf_summ.common import backend
from tf_summ.cli import main_command
backend.load_tensorflow()
import tensorflow as tf
cpu = tf.config.list_physical_devices("CPU")[0]
tf.config.set_logical_device_configuration(
    cpu, [tf.config.LogicalDeviceConfiguration()] * 2
)
sys.exit(main_command.main())
"""


@pytest.fixture
def flags(tiny):
    """An epoch's last batch has one example, so one device then has none."""
    return tiny | {
        "model": "gcdc",
        "select_by": "loss",
        "batch_size": 13,
        "max_steps": 6,
        "log_every_steps": 1,
    }


def as_args(flags):
    return [f"--{name}={value}" for name, value in flags.items()]


def assert_same_run(name, other):
    found, expected = tensors(f"log/{name}/train"), tensors(f"log/{other}/train")
    assert found.pop("tf_summ/notes") == expected.pop("tf_summ/notes")
    assert found.keys() == expected.keys()
    for key, value in expected.items():
        np.testing.assert_allclose(found[key], value, atol=2e-5, err_msg=key)
    for split in ("train", "eval"):
        assert [row["loss"] for row in logged(name, split)] == pytest.approx(
            [row["loss"] for row in logged(other, split)], rel=1e-4
        )


@pytest.mark.slow
def test_two_devices_train_in_float16_with_dropout(tf_summ, flags):
    """Two T4s get float16 by default."""
    flags |= {"model": "pg", "precision": "mixed_float16", "dropout": 0.01}
    command = [sys.executable, "-c", TWO_DEVICES, "--exp_name=two", *as_args(flags)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    tf_summ("train", exp_name="one", **flags)
    for name in ("loss", "global_norm"):
        assert [row[name] for row in logged("two")] == pytest.approx(
            [row[name] for row in logged("one")], rel=0.05
        )


# From weights of 1e-4, the gradient of the attention's bias is little but rounding
# error, which Adam scales up to a full step.
ADAM = {"optimizer": "adam", "lr": 0.001, "trunc_norm_init_std": 0.1}


@pytest.mark.slow
@pytest.mark.parametrize("changes", [{}, {"xla": "whole", **ADAM}])
def test_two_devices_give_the_weights_of_one(tf_summ, flags, changes):
    flags |= changes
    command = [sys.executable, "-c", TWO_DEVICES, "--exp_name=two", *as_args(flags)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "among 2 devices" in result.stderr
    tf_summ("train", exp_name="one", **flags | {"xla": "kernels"})
    assert_same_run("two", "one")


@pytest.fixture
def start_workers():
    started = []

    def start(*each_flags):
        addresses = []
        for _ in each_flags:
            with socket.create_server(("127.0.0.1", 0)) as probe:
                addresses.append(f"127.0.0.1:{probe.getsockname()[1]}")
        for index, flags in enumerate(each_flags):
            task = {"type": "worker", "index": index}
            config = json.dumps({"cluster": {"worker": addresses}, "task": task})
            started.append(
                subprocess.Popen(
                    [sys.executable, SCRIPT, "--exp_name=two", *as_args(flags)],
                    env=os.environ | {"TF_CONFIG": config, "no_proxy": "127.0.0.1"},
                    stderr=subprocess.PIPE,
                    text=True,
                )
            )
        return started[-len(each_flags) :]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def ending(process):
    return process.communicate(timeout=200)[1], process.returncode


@pytest.mark.slow
def test_two_workers_resume_after_a_kill_and_give_the_weights_of_one(
    tf_summ, flags, start_workers
):
    flags |= {"save_every_steps": 2, "max_steps": 40, "lr": 0.02}
    chief, other = start_workers(flags, flags)
    while not Path("log/two/train/checkpoint").exists():
        assert chief.poll() is None, ending(chief)
        time.sleep(0.01)
    other.kill()
    log, status = ending(chief)
    assert status == 1
    assert log.splitlines()[-1].startswith("error: Another worker has stopped")

    (log, status), (other_log, other_status) = map(ending, start_workers(flags, flags))
    assert (status, other_status) == (0, 0), log + other_log
    assert "from step 0" not in log
    assert "validation" in log
    assert "validation" not in other_log
    tf_summ("train", exp_name="one", **flags)
    assert_same_run("two", "one")


@pytest.mark.slow
def test_a_signal_to_any_worker_saves_and_stops_all(tf_summ, flags, start_workers):
    flags |= {"model": "pg", "max_steps": 100_000, "val_every_steps": 100_000}
    chief, other = start_workers(flags, flags)
    while not files.read_rows(Path("log/two/train/metrics.jsonl")):
        assert chief.poll() is None, ending(chief)
        time.sleep(0.05)
    other.send_signal(signal.SIGINT)
    assert [ending(process)[1] for process in (chief, other)] == [130, 130]
    assert tensors("log/two/train")["global_step"] == logged("two")[-1]["step"]


@pytest.mark.slow
def test_workers_that_differ_are_refused(tf_summ, flags, start_workers):
    logs = []
    for log, status in map(ending, start_workers(flags, flags | {"seed": 5})):
        assert status == 1
        assert "error: The workers differ" in log or "Another worker" in log
        logs.append(log)
    # The first to leave may cut the other short, but one of them names the cause.
    assert "error: The workers differ" in "".join(logs)
    assert not files.read_rows(Path("log/two/train/metrics.jsonl"))


@pytest.mark.parametrize(
    "text", ["{", '{"cluster": {"worker": ["a:1"]}}', '{"cluster": {}, "task": 1}']
)
def test_a_bad_tf_config_is_named(tf_summ, tiny, monkeypatch, text):
    monkeypatch.setenv("TF_CONFIG", text)
    assert "TF_CONFIG must be" in tf_summ("train", check=False, **tiny).error
