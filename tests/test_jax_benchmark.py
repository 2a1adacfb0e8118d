"""The programs that JAX runs without TensorFlow, against TensorFlow."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

from tf_summ.common import files

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"
# From the default weights, or once the state has settled in a long summary, any order
# of the same words ties, and rounding picks one.
UNEQUAL_WORDS = {"trunc_norm_init_std": 0.3, "min_dec_steps": 6, "max_summary_steps": 8}


def output(*args):
    result = subprocess.run(args, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture
def run_in_jax(call):
    if not (python := os.environ.get("TF_SUMM_JAX_PYTHON")):
        pytest.skip("TF_SUMM_JAX_PYTHON is unset")
    return lambda *args: output(python, BENCHMARKS / "jax_run.py", "pack", "out", *args)


def jax_pack(**flags):
    args = (f"--{name}={value}" for name, value in flags.items())
    return output(sys.executable, BENCHMARKS / "jax_pack.py", *args)


def assert_agreement(jobs):
    verdicts = re.findall(r"differ by (\S+); (\d+) of 8", jax_pack(action="check"))
    assert len(verdicts) == jobs
    assert all(float(gap) < 1e-4 and same == "8" for gap, same in verdicts)


@pytest.mark.slow
def test_jax_trains_and_decodes_as_tensorflow_does(run_in_jax, tf_summ, tiny):
    tiny |= {"model": "gcd", "batch_size": 12, "max_steps": 6, "precision": "float32"}
    tiny |= UNEQUAL_WORDS
    jax_pack(**tiny)
    assert json.loads(run_in_jax())["steps"] == 6
    assert_agreement(jobs=1)

    folder, run = jax_pack(action="unpack").splitlines()
    assert run == "log/gcd"
    assert Path(folder, "ROUGE_results.txt").exists()
    stored = tf.train.load_checkpoint("log/gcd/train")
    for name, value in np.load("out/gcd.weights.00").items():
        np.testing.assert_equal(stored.get_tensor(name).ravel(), value.ravel())
    came_back = np.load("out/gcd.npz")
    rows = files.read_rows(Path(folder, "summaries.jsonl"))
    assert [row["log_prob"] for row in rows] == came_back[
        f"{Path(folder).name.replace('ckpt-6', 'ckpt-')}.6.log_prob"
    ][0].tolist()
    found = json.loads(tf_summ("eval").out)
    assert found["step"] == 6
    assert found["loss"] < came_back["losses"][0]
    (validated,) = files.read_rows(Path(run, "eval/metrics.jsonl"))
    # The weights came back in half precision.
    assert validated["loss"] == pytest.approx(found["loss"], rel=1e-3)


@pytest.mark.slow
def test_jobs_run_side_by_side_and_start_coverage_late(run_in_jax, tiny):
    tiny |= {"model": "pgc", "max_steps": 6, "coverage_last_steps": 3}
    tiny |= UNEQUAL_WORDS
    jax_pack(**tiny, precision="float32", seeds=2)
    assert len(run_in_jax("--lanes=2").splitlines()) == 2
    assert_agreement(jobs=2)
    one, other = (np.load(f"out/pgc-{seed}.npz")["losses"] for seed in (111, 112))
    assert (one != other).all()
    assert run_in_jax() == ""  # Nothing is left to do.
