import csv
import io
import json
import random
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from tests.test_reports_inputs import decode_folder
from tf_summ.cli import tables_command
from tf_summ.reports import seeds
from tf_summ.scoring import bootstrap, python


def resampled(scores):
    """From [seeds, documents]."""
    return bootstrap.resampled_means(scores.T).T[..., None]


def test_where_only_seeds_vary_it_is_welchs_test():
    ours, theirs = np.array([0.40, 0.43, 0.41]), np.array([0.38, 0.39, 0.35, 0.40])
    means = [resampled(np.tile(x[:, None], 50)) for x in (ours, theirs)]
    expected = stats.ttest_ind(100 * ours, 100 * theirs, equal_var=False)
    [gain] = seeds.estimates(*means)
    assert gain.p == pytest.approx(expected.pvalue)
    assert gain[1:3] == pytest.approx(tuple(expected.confidence_interval()))
    [score] = seeds.estimates(means[0])
    interval = stats.ttest_1samp(100 * ours, 0).confidence_interval()
    assert score == pytest.approx((100 * ours.mean(), *interval, None))


def test_two_searches_of_the_same_runs_get_a_paired_test():
    theirs = np.array([0.370, 0.355, 0.380])
    ours = theirs + np.array([0.011, 0.010, 0.012])
    means = [resampled(np.tile(x[:, None], 50)) for x in (ours, theirs)]
    [gain] = seeds.estimates(*means, paired=True)
    assert gain.p == pytest.approx(stats.ttest_rel(ours, theirs).pvalue)


def test_a_table_pairs_by_run_and_marks_demo_runs(call):
    words = ["a", "b", "c", "d", "e", "f", "g", "h"]
    for run, known in enumerate([1, 3, 6]):
        for search, more in [("plain", 0), ("better", 1)]:
            summary = " ".join(words[: known + more] + ["x"] * (8 - known - more))
            texts = [summary] * 30, [" ".join(words)] * 30, []
            decode_folder(f"{run}/{search}", *texts, demo=True)
    args = ["plain=*/plain", "better=2/better", "better=[01]/better"]
    text = call(tables_command.main, *args, table="seeds").out
    assert r"(demo) | plain (demo) | +12.50 (+12.50, +12.50), p \< 0.001" in text


@pytest.mark.parametrize(("luck", "taste"), [(0.02, 0.0), (0.0, 0.1), (0.01, 0.05)])
def test_intervals_hold_the_true_gain_19_times_in_20(luck, taste):
    """Runs differ by `luck`, and systems suit each document by `taste`."""
    rng, documents, held = np.random.default_rng(0), 60, []
    for _ in range(300):
        ease = rng.normal(0.4, 0.1, documents)
        ours, theirs = (
            resampled(
                ease
                + gain
                + rng.normal(0, luck, (3, 1))
                + rng.normal(0, taste, documents)
                + rng.normal(0, 0.01, (3, documents))
            )
            for gain in (0.01, 0)
        )
        [found] = seeds.estimates(ours, theirs)
        held.append(found.low < 1 < found.high)
    assert 0.91 < np.mean(held) < 0.99


def test_a_row_is_the_mean_of_its_runs(call):
    rng = random.Random(0)

    def texts():
        return [" ".join(rng.choices("abcdefg", k=9)) for _ in range(40)]

    references, articles, scores = texts(), texts(), {}
    for run in ["a-1", "a-2", "b-1", "b-2", "b-3"]:
        summaries = texts()
        decode_folder(f"{run}/decode_test", summaries, references, articles, model="pg")
        scores[run] = (
            100 * python.score(summaries, references).values["rouge_2_f_score"]
        )
    args = ["a=a-1/decode_test", "b=b-*/decode_*", "a=a-2/decode_test"]
    text = call(tables_command.main, *args, table="seeds", format="csv").out
    rows = {(r["system"], r["against"]): r for r in csv.DictReader(io.StringIO(text))}
    assert list(rows) == [
        ("a", ""),
        ("b", ""),
        ("Lead-3", ""),
        ("b", "a"),
        ("Lead-3", "a"),
    ]
    a, b = (np.mean([x for run, x in scores.items() if run[0] == s]) for s in "ab")
    assert float(rows["b", ""]["rouge_2"]) == pytest.approx(b, abs=2e-3)
    assert float(rows["b", "a"]["rouge_2"]) == pytest.approx(b - a, abs=2e-3)
    assert rows["b", ""]["source"] == "measured, 3 seeds"


def test_faithfulness_is_the_mean_of_the_runs_too(call):
    articles = ["dogs do not bark ."] * 3
    for run, summaries in enumerate([articles, ["dogs bark ."] * 3]):
        decode_folder(f"a-{run}/decode_test", summaries, articles, articles, model="pg")
    text = call(
        tables_command.main, "a=a-*/decode_test", table="seeds", format="csv"
    ).out
    rows = csv.DictReader(io.StringIO(text))
    assert [float(row["faithfulness"]) for row in rows] == [50, 100, 50]


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("a-1/decode_x", "write NAME=GLOB"),
        ("Lead-3=a-*/decode_x", "write NAME=GLOB"),
        ("a=b-*", "matches nothing"),
        ("a=a-1/decode_x", "give two seeds"),
        ("a=a-*/decode_*", "several decodes of"),
        ("a=a*/decode_x", "differs in activation"),
        ("a=*1/decode_x", "differs in model"),
    ],
)
def test_what_is_not_several_seeds_is_refused(call, argument, message):
    for path in ["a-1/decode_x", "a-2/decode_x", "a-2/decode_y"]:
        decode_folder(path, model="pg")
    decode_folder("c-1/decode_x", model="pgc")
    decode_folder("a_relu/decode_x", model="pg")
    for run, activation in [("a-1", "tanh"), ("a-2", "tanh"), ("a_relu", "relu")]:
        config = {"activation": activation, "seed": run}
        Path(run, "config.json").write_text(json.dumps(config))
    assert (
        message in call(tables_command.main, argument, table="seeds", check=False).error
    )
