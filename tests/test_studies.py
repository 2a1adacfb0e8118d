"""The study scripts, run whole at a toy size."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

EVAL = Path(__file__).parents[1] / "eval"


def bash(*args, cwd, **env):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    env = os.environ | {"PATH": path} | env
    return subprocess.run(
        ["bash", *args], cwd=cwd, env=env, capture_output=True, text=True
    )


def toy_flags(tiny):
    tiny |= {"max_steps": 2, "min_dec_steps": 2, "max_summary_steps": 8}
    return [f"--{name}={x}" for name, x in tiny.items() if name != "data_path"]


@pytest.mark.parametrize("script", ["reproduce.sh", "open_points.sh"])
def test_a_script_without_arguments_prints_its_usage(tmp_path, script):
    result = bash(EVAL / script, cwd=tmp_path)
    assert result.returncode == 1
    assert f"eval/{script} DATA OUT" in result.stderr


@pytest.mark.slow
def test_reproduce_writes_every_table(tmp_path, chunks, tiny):
    args = [EVAL / "reproduce.sh", chunks, "my study", *toy_flags(tiny)]
    result = bash(*args, cwd=tmp_path, PGC_COVERAGE_STEPS="1")
    assert result.returncode == 0, result.stderr
    out = tmp_path / "my study"
    assert len(list(out.glob("*/decode_test_*/ROUGE_results.txt"))) == 11
    tables = {p.stem: " ".join(p.read_text().split()) for p in out.glob("*.md")}
    assert "| gcdc | pgc |" in tables["comparison"]
    assert "| c without coverage | c |" in tables["ablation"]
    assert "| gcdc | gcd, without general context |" in tables["general_context"]
    assert "published:" not in tables["general_context"]
    assert (out / "figures" / "validation.png").exists()


@pytest.mark.slow
def test_a_study_of_two_seeds_resumes_and_stops_at_an_error(tmp_path, chunks, tiny):
    (tmp_path / "study.sh").write_text(
        f'source "{EVAL}/runs.sh"\n'
        "train pg; decode a pg; decode a pg; over_seeds a\n"
        "decode b pg --beam_size=0; echo went on\n"
    )
    result = bash(
        "study.sh", chunks, "out", *toy_flags(tiny), cwd=tmp_path, SEEDS="1 2"
    )
    assert "measured, 2 seeds" in result.stdout
    assert "went on" not in result.stdout
    assert result.returncode == 1
    assert result.stderr.count("error:") == 1
    assert "--beam_size is 0" in result.stderr
