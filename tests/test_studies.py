"""eval/reproduce.py, run whole at a toy size, and the verdicts on made-up summaries."""

import json
import shutil
from pathlib import Path

import pytest

from tf_summ.cli import reproduce_command
from tf_summ.common.errors import UserError
from tf_summ.config import PRESETS, preset
from tf_summ.reports import published
from tf_summ.reports.rouge import Estimate
from tf_summ.runs import settings
from tf_summ.studies import protocol, results, scores
from tf_summ.studies.protocol import Claim, Study, System
from tf_summ.studies.running import Runner
from tf_summ.training.selection import Grid


@pytest.fixture
def reproduce(tmp_path, chunks, tiny, capsys):
    toy = tiny | {"epochs": 2, "min_dec_steps": 2, "max_summary_steps": 8}
    toy |= {"beam_sizes": "3", "length_penalties": "0.7", "batch_size": 20}
    del toy["data_path"]

    def run(*more, **changes):
        flags = [f"--{name}={x}" for name, x in (toy | changes).items()]
        out = tmp_path / "my study"
        status = reproduce_command.main([str(chunks), str(out), *flags, *more])
        return status, out, *capsys.readouterr()

    return run


def cells(text, first):
    rows = ([c.strip() for c in line.split("|")[1:-1]] for line in text.splitlines())
    return next(row for row in rows if row[:1] == [first])


@pytest.mark.parametrize("study", protocol.STUDIES.values())
def test_a_study_names_only_what_exists(study):
    assert {name.partition("-")[0] for name in study.models} <= PRESETS.keys()
    assert {system.model for system in study.systems.values()} == study.models.keys()
    named = [name for claim in study.claims for name in claim[1:3]]
    named += [
        n for x in [*study.tables.values(), study.curves, study.copying] for n in x
    ]
    assert set(named) <= study.systems.keys()
    rows = {system.published for system in study.systems.values()}
    assert rows <= {"", *published.rows("scores")}
    assert {claim.published for claim in study.claims} <= {"", *published.rows("gains")}


@pytest.mark.parametrize(
    ("low", "high", "theirs", "expected"),
    [
        (0.1, 0.5, 1.0, "Holds"),
        (-0.5, -0.1, 1.0, "Reversed"),
        (-0.5, 0.5, 1.0, "Not seen; below the published gain"),
        (-0.5, 0.5, 0.2, "Cannot tell"),
        (0, 0, 1.0, "Cannot tell; the scores are the same"),
        (-0.5, 0.5, None, "Cannot tell"),
    ],
)
def test_verdicts(low, high, theirs, expected):
    assert results.verdict(Estimate((low + high) / 2, low, high), theirs) == expected


def test_only_the_standard_test_set_in_its_order_is_split_by_outlet():
    articles = ["( cnn ) news ."] * 1093 + ["mail ."] * 10_397
    parts = scores.outlets(articles)
    assert {name: set(articles[part]) for name, part in parts.items()} == {
        "CNN": {"( cnn ) news ."},
        "Daily Mail": {"mail ."},
    }
    assert not scores.outlets(articles[::-1])
    assert not scores.outlets(articles[:-1])


def test_results_stand_beside_the_published_gain(tmp_path):
    def folder(name, summary):
        texts = {"decoded": summary, "reference": "a b c d", "articles": "a b c d ."}
        for kind, text in texts.items():
            (tmp_path / name / kind).mkdir(parents=True)
            for index in range(3):
                (tmp_path / name / kind / f"{index:06d}.txt").write_text(text)
        return tmp_path / name

    study = Study(
        {"c": {}, "cl": {}},
        {"c": System("c", "C"), "cl": System("cl", "C-L")},
        [Claim("It helps", "cl", "c")],
        "test",
    )
    runs = {"c-1": "a x y z", "cl-1": "a b c d", "c-2": "a x y z", "cl-2": "a b c z"}
    for run, summary in runs.items():
        card = scores.measure({run[:-2]: folder(run, summary)}, {})
        scores.write(tmp_path / f"{run}.npz", card)
    cards = [scores.read(tmp_path / f"{run}.npz") for run in runs]
    text = results.Results(study, cards).markdown()
    # The mean gain is 62.5, its standard error 12.5, and t at one degree is 12.706.
    _, _, _, theirs, ours, visible, verdict = cells(text, "It helps")
    assert (theirs, ours[:6], verdict) == ("+0.66", "+62.50", "Cannot tell")
    assert float(visible) == pytest.approx(12.5 * 12.706, abs=0.01)
    assert cells(text, "cl")[-2:] == ["100.00, 75.00", "41.70/19.00/38.67"]

    uneven = results.Results(study, cards[:3]).markdown()
    assert cells(uneven, "It helps")[-1] == "One seed: holds"
    unfinished = results.Results(study, cards[:1]).markdown()
    assert cells(unfinished, "It helps")[3:] == ["+0.66", "", "", "Not run yet"]
    assert cells(unfinished, "c")[1] == "25.00/0.00/25.00"


def test_the_documented_results_are_those_of_their_scorecards():
    folder = Path(__file__).parents[1] / "docs" / "study"
    cards = list(map(scores.read, folder.glob("scores/test/*.npz")))
    cards.sort(key=lambda card: card.settings["seed"])
    text = results.Results(protocol.PAPERS, cards).markdown()
    assert (folder / "results.md").read_text(encoding="utf-8") == text


@pytest.mark.parametrize("content", [b"", b"version 1", b"PK\x03\x04 cut short"])
def test_a_damaged_scorecard_is_named(tmp_path, content):
    (path := tmp_path / "cal-1.npz").write_bytes(content)
    with pytest.raises(UserError, match=r"cal-1\.npz is damaged"):
        scores.read(path)


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--model=cal", "sets --model itself"),
        ("--only=cal-2", "matches no run"),
        ("--seeds=0", "at least 1"),
        ("--length_penalties=17", "at most 10"),
    ],
)
def test_bad_flags_are_refused(reproduce, flag, message):
    status, out, _, err = reproduce(flag)
    assert (status, out.exists()) == (1, False)
    assert message in err


def test_the_quick_recipe_keeps_each_presets_equations():
    sizes = {"recipe", "hidden_dim", "emb_dim", "coverage_last_steps"}
    for model in PRESETS:
        paper, quick = preset(model), preset(model, recipe="quick")
        for name, setting in paper.settings().items():
            if (setting.fixed or setting.defines_preset) and name not in sizes:
                assert getattr(quick, name) == getattr(paper, name)
    assert preset("gcd", recipe="quick").optimizer == "adam"
    pgc = preset("pgc", recipe="quick")
    assert 0 < pgc.coverage_last_steps < pgc.max_steps


def test_epochs_that_are_given_outlast_the_quick_recipes_steps(tmp_path, chunks):
    flags = {"recipe": "quick", "data_path": str(chunks), "log_root": str(tmp_path)}
    assert settings.for_training(flags).config.max_steps == 3000
    assert settings.for_training(flags | {"epochs": 50}).config.max_steps == 0


def test_a_long_run_on_a_cpu_names_the_quick_recipe(tf_summ, tiny, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("tf_summ.training.loop.Trainer._next_network", stop)
    for recipe, named in [("paper", True), ("quick", False)]:
        flags = tiny | {"max_steps": 5000, "recipe": recipe, "exp_name": recipe}
        err = tf_summ("train", check=False, **flags).err
        assert ("5,000 steps" in err and "--recipe=quick" in err) == named


@pytest.mark.slow
def test_a_dry_run_gives_the_cost_and_writes_nothing(reproduce):
    status, out, printed, _ = reproduce("--dry_run", "--recipe=quick", seeds=3)
    assert (status, out.exists()) == (0, False)
    assert cells(printed, "gcdc")[:4] == ["gcdc", "3", "4", "12"]
    assert "Training on 40 pairs will take about 0:" in printed


@pytest.mark.slow
def test_the_protocol_runs_and_resumes(reproduce, chunks, monkeypatch):
    """With one model for each way of choosing weights."""
    whole, models = protocol.PAPERS, ["pgc", "gcd", "cal"]
    systems = {n: s for n, s in whole.systems.items() if s.model in models}
    study = whole._replace(
        models={name: whole.models[name] for name in models},
        systems=systems,
        claims=[c for c in whole.claims if {c.system, c.against} <= systems.keys()],
        tables=dict.fromkeys(whole.tables, models),
        curves=models,
    )
    monkeypatch.setitem(protocol.STUDIES, "papers", study)
    status, out, _, err = reproduce("--only=pgc-*")
    assert status == 0, err
    assert "Still to run: gcd-1, cal-1." in err
    assert err.count("Vocabulary: ") == 1
    assert {path.name for path in out.iterdir()} == {"pgc-1", "scores", "results.md"}
    status, out, _, err = reproduce()
    assert status == 0, err
    text = (out / "results.md").read_text()
    assert cells(text, "Trigram blocking helps GCD")[3] == "+1.26"
    for claim in study.claims:
        assert cells(text, claim.text)[-1].startswith("One seed: ")
    assert "published: C-A-L, Table 4" in text
    assert len(list((out / "figures").iterdir())) == 4
    assert (out / "samples.html").exists()
    assert (out / "copying.md").exists()
    assert "length\\_penalty" in (out / "cal-1" / "selection.md").read_text()

    # Kim and Lee's table: each criterion's own step, with and without blocking.
    trials = (out / "gcd-1" / "tuning.jsonl").read_text().splitlines()
    trials = [t for t in map(json.loads, trials) if t["trial"]["beam_size"] == 4]
    by_loss = min(trials, key=lambda t: t["figures"]["loss"])["trial"]["step"]
    decodes = [json.loads(p.read_text()) for p in out.glob("gcd-1/*/settings.json")]
    assert {d["block_ngrams"] for d in decodes if d["step"] == by_loss} == {0, 3}
    pgc = json.loads((out / "pgc-1" / "config.json").read_text())
    assert (pgc["coverage"], pgc["coverage_last_steps"]) == (True, 1)

    # A run that came back from a GPU has its summaries and metrics, but no weights.
    for path in [*out.glob("pgc-1/*/*.index"), *out.glob("pgc-1/*/checkpoint*")]:
        path.unlink()
    shutil.rmtree(out / "pgc-1" / "train")
    (out / "scores" / "test" / "pgc-1.npz").unlink()
    status, _, printed, err = reproduce()
    assert status == 0, err
    assert "about 0:00:00 here" in printed
    assert "Training " not in err
    assert (out / "results.md").read_text() == text

    status, _, _, err = reproduce(lr=0.5)
    assert status == 1
    assert "has lr=0.15, not 0.5" in err
    status, _, _, err = reproduce("--dry_run", accumulation_steps=2)
    assert status == 0, err

    # Another machine needs only the scorecards.
    for path in out.iterdir():
        if path.name != "scores":
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    status, _, _, err = reproduce("--only=*-1", seeds=2)
    assert status == 0, err
    assert {p.name for p in out.iterdir()} == {"scores", "results.md"}
    assert (out / "results.md").read_text() == text
    words = (chunks / "vocab").read_text().splitlines(keepends=True)
    (backwards := out / "vocab").write_text("".join(reversed(words)))
    for changed, message in [
        ({"lr": 0.5}, "pgc-1.npz has lr=0.15, not 0.5"),
        ({"beam_sizes": "4"}, "pgc-1.npz has beam_sizes=[3], not [4]"),
        ({"vocab_path": backwards}, "pgc-1.npz has vocabulary="),
    ]:
        status, _, _, err = reproduce(**changed)
        assert status == 1
        assert message in err


def runner(chunks, out, weights=(), **flags):
    grid = Grid(weights, [1.0], [3], [])
    return Runner(protocol.PAPERS, chunks, out, flags, [1], grid)


def test_a_flag_that_is_left_out_on_resuming_is_refused(tmp_path, chunks):
    runner(chunks, tmp_path, recipe="quick").jobs[0].run.save()
    with pytest.raises(UserError, match="has recipe=quick, not paper"):
        runner(chunks, tmp_path)


def test_a_run_that_began_on_other_data_is_refused(tmp_path, chunks):
    begun = runner(chunks, tmp_path)
    begun.jobs[0].run.folder.record.add(begun.decoded)
    with pytest.raises(UserError, match="seq2seq-1 was trained on other data"):
        runner(chunks, tmp_path)


def test_flags_leave_the_controls_alone(tmp_path, chunks):
    flags = {"suppression_weight": 0.3, "coverage_from_step": 1, "epochs": 1}
    jobs = runner(chunks, tmp_path, weights=[0.1, 0.2], **flags).jobs
    assert {j.model for j in jobs if j.run.config.suppression_weight} == {"cl", "cal"}
    covered = {j.model for j in jobs if j.run.config.coverage}
    assert covered == {"pgc", "gcdc", "c", "ca", "cl", "cal"}
    assert {j.model for j in jobs if j.steps_left == 2 * j.steps} == {"cl", "cal"}
