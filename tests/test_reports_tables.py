import csv
import io
import random
import re
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from tests.test_reports_inputs import REFERENCES, SUMMARIES, decode_folder
from tf_summ.cli import tables_command
from tf_summ.reports import rouge
from tf_summ.scoring import bootstrap, perl


@pytest.fixture
def rows(call):
    """A table's CSV rows, by system and what it is compared against."""

    def run(*args, **flags):
        text = call(tables_command.main, *args, format="csv", **flags).out
        return {
            (row["system"], row["against"], row["source"].split(":")[0]): row
            for row in csv.DictReader(io.StringIO(text))
        }

    return run


def scores(row):
    return [float(row[metric]) for metric in rouge.METRICS]


def test_scores_and_intervals_are_perls(rows):
    rng = random.Random(0)
    summaries, references = (
        [" ".join(rng.choices("abcdefg", k=9)) for _ in range(40)] for _ in range(2)
    )
    decode_folder("x", summaries, references, articles=[])
    row = rows("x", rouge_args="-n 3 -l 7")["x", "", "measured"]
    expected = perl.score(summaries, references, "-n 3 -l 7").values
    for metric in rouge.METRICS:
        for ours, theirs in [("", ""), ("_low", "_cb"), ("_high", "_ce")]:
            figure = 100 * expected[f"{metric}_f_score{theirs}"]
            assert float(row[metric + ours]) == pytest.approx(figure, abs=1e-9)
    assert (row["scorer"], row["documents"]) == ("ROUGE-1.5.5 -n 3 -l 7", "40")


@pytest.mark.parametrize("gain", [0, 0.0005, 0.001, -0.004])
def test_the_paired_bootstrap_agrees_with_a_paired_t_test(gain):
    rng = np.random.default_rng(0)
    # Documents vary far more than systems, so only a paired test sees the gain.
    baseline = rng.uniform(0.1, 0.7, (2000, 1))
    noise = rng.normal(0, 0.02, baseline.shape)
    system = baseline + noise - noise.mean() + gain
    [found] = rouge.paired_test(*map(bootstrap.resampled_means, (system, baseline)))
    expected = stats.ttest_rel(system[:, 0], baseline[:, 0])
    assert found.p == pytest.approx(expected.pvalue, rel=0.15, abs=0.015)
    assert [found.low / 100, found.high / 100] == pytest.approx(
        expected.confidence_interval(), abs=1.5e-4
    )


def test_equal_systems_do_not_differ(rows):
    Path("lines").write_text("".join(s.replace("\n", " ") + "\n" for s in SUMMARIES))
    row = rows(decode_folder("a"), "lines")["lines", "a", "measured"]
    assert (scores(row), float(row["rouge_l_p"])) == ([0, 0, 0], 1)


def test_comparison_sorts_and_bolds_measured_and_published_rows_apart(call):
    decode_folder("best", REFERENCES)
    decode_folder("worst", ["z"] * 3, model="pg", demo=True)
    text = call(tables_command.main, "best", "worst").out
    lines = re.findall(r"^\|.*", text.split(": gains")[0], re.MULTILINE)[2:]
    table = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]
    measured, published = table[:3], table[3:]
    assert [row[0] for row in measured] == ["pg (demo)", "Lead-3", "best"]
    assert measured[-1][1:4] == ["**100.00** (100.00, 100.00)"] * 3
    assert all(row[5] == "measured on 3 documents" for row in measured)
    assert all(row[5].startswith("published: ") for row in published)
    bold = {cell for row in published for cell in row if "**" in cell}
    assert bold == {"**41.75**", "**19.47**", "**39.08**"}
    assert "generated demo corpus" in text
    assert "published:" not in call(tables_command.main, "best", "--nopublished").out


def test_faithfulness_is_a_column_of_measured_rows(call, rows):
    articles, true, false = (
        ["dogs do not bark ."] * 4,
        "dogs do not bark .",
        "dogs bark",
    )
    decode_folder("a", [false] * 4, articles, articles)
    decode_folder("b", [true] * 3 + [false], articles, articles)
    found = rows("a", "b")
    figures = {key: row["faithfulness"] for key, row in found.items()}
    assert float(figures["a", "", "measured"]) == 0
    assert float(figures["Lead-3", "", "measured"]) == 100
    # Like ROUGE's, it is the mean of the bootstrap's samples.
    assert float(figures["b", "", "measured"]) == pytest.approx(75, abs=2)
    assert figures["b", "a", "measured"] == figures["b", "", "measured"]
    assert {x for key, x in figures.items() if key[2] == "published"} == {""}

    markdown = " ".join(call(tables_command.main, "a").out.split())
    assert "| ROUGE-L | Faithfulness | Source |" in markdown
    assert "| 0.00 (0.00, 0.00) | measured" in markdown
    assert "| n/a | published" in markdown
    latex = call(tables_command.main, "a", format="latex").out
    assert "ROUGE-L & Faithfulness & Source" in latex
    assert "& 0.00 (0.00, 0.00) & measured" in latex


def test_faithfulness_needs_articles(call, rows):
    decode_folder("a", articles=[])
    assert rows("a")["a", "", "measured"]["faithfulness"] == ""
    text = call(tables_command.main, "a").out
    assert "Faithfulness" not in text
    assert "faithfulness were not measured" in text


def test_ablation_gives_differences_from_the_first(rows):
    decode_folder("a", ["a b"], ["a b c d"], [], model="gcd")
    decode_folder("b", ["a b c d"], ["a b c d"], [], model="cal")
    found = rows("a", "b", table="ablation")
    assert scores(found["cal", "gcd", "measured"]) == [33.333, 50, 33.333]
    # The paper's text gives these, which are computed here from its table.
    assert scores(found["C", "Baseline (GCD)", "published"]) == [1.11, 0.91, 1.39]


def test_gcd_table_pairs_variants_that_differ_in_one_choice(rows):
    variants = [
        ("gcd", 0, "loss"),
        ("gcd", 3, "loss"),
        ("gcd", 3, "rouge_2"),
        ("gcdc", 0, "rouge_2"),
        ("gcdc", 0, None),
    ]
    folders = [
        decode_folder(str(i), model=model, block_ngrams=n, selected_by=criterion)
        for i, (model, n, criterion) in enumerate(variants)
    ]
    found = rows(*folders, table="gcd")
    blocked = "gcd, 3-gram blocking, chosen by "
    assert [(a, b) for a, b, source in found if b and source == "measured"] == [
        (blocked + "loss", "gcd, plain beam, chosen by loss"),
        (blocked + "ROUGE-2", blocked + "loss"),
    ]
    quoted = [r for (_, b, source), r in found.items() if b and source == "published"]
    assert [row["rouge_2"] for row in quoted] == ["1.26", "0.13", "0.15", "0.58"]
    assert {row["rouge_1"] for row in quoted} == {""}


def test_doubtful_figures_come_with_warnings(call):
    decode_folder("a", articles=["one two three", "a . b .", "five ; six"])
    result = call(tables_command.main, "a", table="gcd")
    for doubt in ("the whole of 2 of the", "under 30 documents", "No two systems"):
        assert doubt in result.out
        assert doubt in result.err


def test_runs_scored_with_other_arguments_are_refused(call, rows):
    decode_folder("a", model="pg", rouge_args="-n 2 -m")
    decode_folder("b", model="pgc", rouge_args="-m -n 2")
    decode_folder("c", model="cal", rouge_args="-n 2 -l 100 -m")
    assert "-l" not in rows("a", "b")["pgc", "", "measured"]["scorer"]
    error = call(tables_command.main, "a", "c", check=False).error
    assert "a with '-n 2 -m' and c with '-n 2 -l 100 -m'" in error
    anew = rows("a", "c", "--nopublished", rouge_args="-n 2")
    assert {row["scorer"] for row in anew.values()} == {"ROUGE-1.5.5 -n 2"}


@pytest.mark.parametrize(
    ("name", "format_", "expected"),
    [
        ("=1+1", "csv", '\n"\'=1+1",'),
        ('@a,"b"', "csv", '\n"\'@a,""b""",'),
        ("50%_&", "latex", "\n50\\%\\_\\& & "),
        ("[x]\\par$", "latex", "\n{[}x{]}\\textbackslash{}par\\$ & "),
        ("<b>|*a*\nb", "markdown", "\n| \\<b\\>\\|\\*a\\* b "),
    ],
)
def test_names_stay_text(call, name, format_, expected):
    text = call(tables_command.main, decode_folder(name), format=format_).out
    assert expected in text
    assert name not in text.replace(f"'{name}", "")


@pytest.mark.slow
def test_sees_outputs_score_as_published(rows, real_data):
    see = real_data / "see2017"
    found = rows(
        see / "pointer-gen-cov",
        reference=see / "reference",
        articles=see / "articles",
        rouge_args="-n 2 -m",
    )
    quoted = scores(found["Pointer-generator with coverage", "", "published"])
    measured = scores(found["pointer-gen-cov", "", "measured"])
    assert measured == pytest.approx(quoted, abs=0.0051)
    lead = scores(found["Lead-3", "", "measured"])
    assert lead == pytest.approx([40.36, 17.57, 36.59], abs=0.0051)
