import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.test_reports_inputs import decode_folder
from tf_summ.cli import figures_command
from tf_summ.common import files
from tf_summ.reports import colours, copying, figures
from tf_summ.text.spans import copied_spans

ARTICLE = copying.words("The cat , a tabby , sat on the mat . The dog sat down .")


def by_exhaustive_search(summary, article):
    start = 0
    while start < len(summary):
        matches = [
            (start, source, length)
            for length in range(len(summary) - start, 0, -1)
            for source in range(len(article))
            if article[source : source + length] == summary[start : start + length]
        ]
        yield from matches[:1]
        start += matches[0][2] if matches else 1


@given(st.text("abcd", max_size=12), st.text("abc", max_size=20))
def test_spans_are_the_longest_then_the_earliest(summary, article):
    expected = list(by_exhaustive_search(summary, article))
    assert copied_spans(list(summary), list(article)) == expected


def test_spans_pass_over_commas_and_end_with_the_sentence():
    found = copying.measure(["the cat a tabby slept on the mat .\nthe dog"], [ARTICLE])
    assert (found.positions.tolist(), found.lengths.tolist()) == ([0, 5, 9], [4, 4, 2])
    assert found.at_least(3).positions.tolist() == [0, 5]


def test_rates_worked_out_by_hand():
    # "at" is a part of two of the article's words, but none of them.
    summaries = ["the dog sat\nthe dog sat\nthe at", "", "the dog sat"]
    found = copying.measure(summaries, [ARTICLE] * 3)
    assert found.novel.tolist() == [1 / 11, 1 / 7, 0, 0, 1 / 4]
    assert found.repeated.tolist() == [4 / 11, 2 / 7, 1 / 3, 0, 1 / 4]


def test_t_test_is_welchs():
    # t = 5 / sqrt(1 + 0) with one degree of freedom, where t is Cauchy's.
    p = copying.p_value(np.array([4, 6]), np.array([0, 0, 0]))
    assert p == pytest.approx(1 - 2 * math.atan(5) / math.pi)


def test_figure_3_shows_each_lengths_share():
    spans = copying.measure([], [])._replace(lengths=np.array([1, 1, 3, 40]))
    [panel] = figures.copied_ngrams({"x": spans}).axes
    assert [bar.get_height() for bar in panel.patches] == [50, 0, 25, *[0] * 7, 25]


def test_figure_2_marks_the_best_epochs():
    rows = [
        {"epoch": 0.5, "loss": math.nan},
        {"epoch": 1.0, "loss": 3.0, "rouge_2": 0.25},
        {"epoch": 2.0, "loss": 2.0, "rouge_2": 0.125},
    ]
    panels = figures.validation({"run": rows}, ["red"]).axes
    assert [panel.get_ylabel() for panel in panels] == ["Loss per token", "ROUGE-2 F1"]
    assert panels[1].lines[0].get_xydata().tolist() == [[1, 25], [2, 12.5]]
    assert [panel.lines[1].get_xdata()[0] for panel in panels] == [2, 1]


@pytest.mark.parametrize("epochs", [[0.1, 0.3], [1], [1, 2], [0.5, 2.5], [1, 35]])
def test_epochs_have_whole_ticks(epochs):
    rows = [{"epoch": epoch, "loss": 2.0, "rouge_1": 0.1} for epoch in epochs]
    for panel in figures.validation({"run": rows}, ["red"]).axes:
        low, high = panel.get_xlim()
        ticks = [tick for tick in panel.get_xticks() if low <= tick <= high]
        assert len(ticks) >= 2
        assert all(tick == round(tick) for tick in ticks)
        assert low < min(epochs) <= max(epochs) < high


def test_a_system_keeps_its_colour_in_every_figure(call, monkeypatch):
    drawn = {}
    monkeypatch.setattr(figures, "save", lambda f, p, _: drawn.update({p.stem: f}))
    for run in ("undecoded", "pg", "gcd"):
        files.write_rows(Path(run, "eval/metrics.jsonl"), [{"epoch": 1, "loss": 2}])
    folders = ["see", "gcd/x", "pg/x"]
    for folder in folders:
        decode_folder(folder, model=folder.split("/")[0])
    call(figures_command.main, "undecoded", "pg", "gcd", *folders)
    pairs = {
        (text.get_text(), patch.get_facecolor())
        for figure in drawn.values()
        for legend in figure.legends
        for text, patch in zip(legend.get_texts(), legend.get_patches(), strict=True)
    }
    assert len(pairs) == len(dict(pairs)) == len(set(dict(pairs).values())) == 5
    assert len(set(colours.of_systems(30))) == 30


def test_one_command_draws_all_with_names_as_text_and_demos_marked(call):
    name = r"_$\x$"
    files.write_json(Path(name, "config.json"), {"demo": True})
    files.write_rows(Path(name, "eval/metrics.jsonl"), [{"epoch": 1.0, "loss": 2.0}])
    decode_folder("a", model=name, demo=True)
    decode_folder("silent", [""] * 3)
    out = call(figures_command.main, name, "a", "silent", output="o", format="svg").out
    pictures = {path.stem: path.read_text() for path in Path("o").iterdir()}
    assert len(pictures) == 4
    for picture in pictures.values():
        assert f"<!-- {name} (demo) -->" in picture
        assert "generated demo corpus" in picture
    # The first system's spans are "a b", "d e f .", "k l m ." and "s t u .".
    assert "| 1.00 ± 1.73 " in out
    assert "| 3.50 ± 0.87 " in out
    assert "no spans, no test" in out


def test_a_run_without_validations_is_refused(call):
    files.write_json(Path("run/config.json"), {})
    assert (
        "holds no validations" in call(figures_command.main, "run", check=False).error
    )
