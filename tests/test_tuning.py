from pathlib import Path

import pytest

from tf_summ.cli import main_command
from tf_summ.common import files
from tf_summ.runs.run import RunFolder
from tf_summ.training import validation


@pytest.fixture
def trials(monkeypatch):
    """Scripts the ROUGE of each trial, and lists the trials that were run."""
    seen = []

    def rouge(decoder, corpus, indices):
        config = decoder.batcher.config
        assert [path.name for path in corpus.paths] == ["val_000.bin"]
        seen.append(config)
        return {
            "rouge_1": 0.0,
            # ROUGE-L ties on the penalties 1.2 and 1.4, and ROUGE-2 favours the first.
            "rouge_2": 0.5
            - abs(config.beam_size - 5) / 10
            - config.length_penalty / 10,
            "rouge_l": 0.5
            - config.suppression_weight
            + (config.length_penalty > 1) / 4,
        }

    monkeypatch.setattr(validation, "rouge", rouge)
    return seen


@pytest.mark.slow
def test_cal_chooses_a_weight_an_epoch_and_a_penalty(call, tiny, trials):
    flags = tiny | {"model": "cal", "epochs": 1, "suppression_weights": "0.1,0.5"}
    flags["length_penalties"] = "0.8,1.4,1.2"
    out = call(main_command.tune, **flags).out
    assert "--exp_name=cal_suppression0.1 now decodes step 5" in out
    assert {(config.beam_size, config.length_norm) for config in trials} == {
        (3, "mean"),
        (3, "wu"),
    }
    winner, other = (
        RunFolder(Path("log", name)) for name in ("cal_suppression0.1", "cal")
    )
    config = files.read_json(winner.config_file)
    assert (config["length_penalty"], config["beam_size"]) == (1.2, 10)
    assert winner.trained_at > other.trained_at

    trials.clear()
    assert call(main_command.tune, **flags).out == out
    assert not trials


@pytest.mark.slow
def test_gcd_chooses_an_epoch_by_loss_and_then_a_beam(call, tiny, trials):
    out = call(
        main_command.tune,
        model="gcd",
        select_by="loss",
        epochs=2,
        beam_sizes="4,5",
        **tiny,
    ).out
    folder = RunFolder(Path("log/gcd"))
    assert [checkpoint.step for checkpoint in folder.epochs.all()] == [5, 10]
    lowest = min(
        files.read_rows(folder.best.folder / "metrics.jsonl"), key=lambda r: r["loss"]
    )
    assert f"decodes step {lowest['step']} with --beam_size=5" in out
    assert folder.checkpoint().notes["selected_by"] == "loss"
    assert files.read_json(folder.config_file)["beam_size"] == 5


@pytest.mark.slow
def test_a_trained_run_keeps_its_best_unless_it_is_from_before_coverage(
    call, tf_summ, tiny, trials
):
    flags = {"model": "pgc", "coverage_from_step": 2, "val_every_steps": 1, "lr": 9}
    tf_summ("train", max_steps=6, **flags, **tiny)
    rows = files.read_rows(Path("log/pgc/eval/metrics.jsonl"))
    best = min(rows[2:], key=lambda row: row["loss"])
    assert rows[0]["loss"] < best["loss"] < rows[-1]["loss"]
    assert (
        f"decodes step {best['step']} "
        in call(main_command.tune, model="pgc", beam_sizes=4).out
    )


@pytest.mark.parametrize(
    ("flags", "message"),
    [({"beam_sizes": "3,x"}, "give numbers"), ({"beam_sizes": "0"}, "at least 1")],
)
def test_a_bad_grid_is_refused_before_training(call, tiny, flags, message):
    assert message in call(main_command.tune, check=False, **tiny, **flags).error
    assert not Path("log").exists()
