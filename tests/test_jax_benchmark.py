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

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"


def output(*args):
    result = subprocess.run(args, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.slow
def test_jax_trains_and_decodes_as_tensorflow_does(tf_summ, tiny):
    if not (python := os.environ.get("TF_SUMM_JAX_PYTHON")):
        pytest.skip("TF_SUMM_JAX_PYTHON is unset")
    tiny |= {"model": "gcd", "batch_size": 12, "max_steps": 6, "precision": "float32"}
    pack = [sys.executable, BENCHMARKS / "jax_pack.py"]
    output(*pack, *(f"--{name}={value}" for name, value in tiny.items()))
    assert (
        json.loads(output(python, BENCHMARKS / "jax_run.py", "pack", "out"))["steps"]
        == 6
    )
    verdict = output(*pack, "--action=check")
    assert float(re.search(r"differ by (\S+);", verdict)[1]) < 1e-4
    assert "8 of 8 summaries" in verdict

    assert output(*pack, "--action=unpack") == "log/gcd\n"
    stored = tf.train.load_checkpoint("log/gcd/train")
    for name, value in np.load("out/weights.00").items():
        np.testing.assert_equal(stored.get_tensor(name).ravel(), value.ravel())
    first, *_ = json.loads(Path("out/results.json").read_text())["losses"]
    found = json.loads(tf_summ("eval").out)
    assert found["step"] == 6
    assert found["loss"] < first
