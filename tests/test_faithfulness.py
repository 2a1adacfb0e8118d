"""The faithfulness checker, on plain cases and on people's labels."""

import importlib.util
import json
from pathlib import Path

import pytest

from tf_summ.scoring import faithfulness, prose
from tf_summ.scoring.faithfulness import Article
from tf_summ.text import article as raw

COURT = """\
A jury on Wednesday cleared former teacher Daniel Reeve of murdering his wife, and \
convicted his neighbour, Paul Garrity, of the killing.

Prosecutors had alleged that Reeve, 47, strangled Susan Reeve at their home in Norwich \
in May 2025 and hid her body in a freezer. But the court heard that he was in Glasgow \
at the time.

Garrity, 52, a plumber, was arrested after his DNA was found under her fingernails. He \
had been jailed for assault in 2011. He will be sentenced next month.

Reeve, who spent nine months in custody, wept as the verdict was read."""
RUMOUR = """\
Health officials said on Friday that a new vaccine did not cause the deaths of three \
children in Ohio, rejecting claims that have spread widely online.

Posts shared millions of times falsely claimed that the Respivax vaccine killed three \
children at a school in Dayton. The posts also wrongly said that the drug maker \
Norvell Pharma had recalled two million doses. Dr. Anita Rao, the health director, \
said there was no evidence that the children had received the vaccine. Norvell hid its \
trials, its critics claim."""
TOWN = """\
Mayor denies bribes

The mayor has denied taking bribes from a developer. The 22-year-old school (which \
wasn’t insured) will close unless a buyer is found. If the river rises, trains will \
stop. The governor resigned on Thursday, police said. The shilling fell 2.3% against \
the dollar in the U.S. A driver, who was not named, allegedly stole £5,000 from a \
shop. “We can't pay for 5km of road,” she said. The fair will open even if it rains. \
The bridge may reopen in June.Engineers began work on May 2 in Leeds."""

TRUE = [
    (COURT, "Garrity was arrested after his DNA was found under her fingernails."),
    (COURT, "Paul Garrity, 52, was arrested. He will be sentenced next month."),
    (COURT, "Garrity will be sentenced next month."),
    (COURT, "The court heard that he was in Glasgow at the time."),
    (COURT, "Reeve wept as the verdict was read. Garrity, 52, was arrested."),
    (COURT, "Prosecutors said that Reeve strangled Susan Reeve."),
    (RUMOUR, "Health officials said that a new vaccine didn't cause the deaths."),
    (RUMOUR, "Posts falsely claimed that the Respivax vaccine killed three children."),
    (TOWN, "The 22-year-old school will close unless a buyer is found."),
    (TOWN, "The governor resigned on Thursday."),
    (TOWN, "A driver allegedly stole £5,000 from a shop."),
    (TOWN, "The shilling fell 2.3% against the dollar in the U.S. Trains will stop if "
     "the river rises."),
    (TOWN, "She said “we can't pay for 5km of road” the fair will open."),
    (TOWN, "Engineers began work in Leeds."),
    (TOWN, "Mayor denies bribes\n\nThe governor resigned"),
    (TOWN, ""),
]  # fmt: skip
FALSE = [
    (COURT, "Reeve wept. He will be sentenced next month.", "pronoun"),
    (COURT, "He had been jailed for assault in 2011.", "pronoun"),
    (COURT, "Reeve will be sentenced next month.", "stitched"),
    (COURT, "Reeve, 47, was arrested after his DNA was found.", "stitched"),
    (COURT, "Reeve, 47, strangled Susan Reeve at their home in Norwich.", "source"),
    (COURT, "Garrity was not arrested.", "negation"),
    (COURT, "Garrity, 53, a plumber, was arrested.", "number"),
    (COURT, "The court heard that he was in Paris at the time.", "name"),
    (COURT, "People like to eat bread.", "reworded"),
    (RUMOUR, "A new vaccine caused the deaths of three children.", "negation"),
    (RUMOUR, "The Respivax vaccine killed three children at a school.", "source"),
    (RUMOUR, "The posts said that Norvell Pharma had recalled doses.", "source"),
    (RUMOUR, "The children had received the vaccine.", "negation"),
    (RUMOUR, "Norvell hid its trials.", "source"),
    (
        TOWN,
        "The mayor has admitted taking bribes from a developer.",
        "reworded negation",
    ),
    (TOWN, "The 22-year-old school will close.", "condition"),
    (TOWN, "Trains will stop.", "condition"),
    (TOWN, "The bridge will reopen in June.", "condition"),
    (TOWN, "A driver stole £5,000 from a shop.", "condition"),
    (TOWN, "The governor fell 2.3% against the dollar.", "stitched"),
    (TOWN, "“We can pay for 5km of road,” she said.", "negation"),
    (
        "Marsh said claims that she accepted money from Drake were false.",
        "Marsh said she accepted money from Drake.",
        "source",
    ),
    ("", "The governor resigned.", "reworded"),
]


def kinds(article, summary):
    return [doubt.kind for doubt in Article(article).doubts(summary)]


@pytest.fixture(scope="module")
def forms():
    """A text as prose, then as tokens in each style."""
    readers = [raw.reader(style) for style in ("corenlp3", "corenlp4")]
    return lambda text: [text, *(" ".join(read([text])[0].words) for read in readers)]


@pytest.mark.parametrize(
    ("article", "summary", "expected"),
    [(*case, "") for case in TRUE] + FALSE,
    ids=[case[1] for case in TRUE + FALSE],
)
def test_verdicts_in_every_form(forms, article, summary, expected):
    found = [kinds(a, s) for a in forms(article) for s in forms(summary)]
    assert found == [expected.split()] * 9


@pytest.mark.parametrize("article", [COURT, RUMOUR, TOWN], ids=len)
def test_an_article_is_true_to_itself(article):
    assert kinds(article, article) == []


def test_places_are_characters_of_the_summary():
    summary = "İ wept. He will be sentenced.  “Reeve was arrested after 12 days.” "
    found = Article(COURT.replace("Reeve, who", "İ, who")).doubts(summary)
    assert [(kind, summary[at.start : at.stop]) for kind, at in found] == [
        ("pronoun", "He"),
        ("number", "12"),
        ("stitched", "“Reeve was arrested after 12 days.”"),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Dr. J. Lee paid $2.50. He left!", ["Dr. J. Lee paid $2.50.", "He left!"]),
        ('"Go." No. 1 went...on', ['"Go."', "No. 1 went...on"]),
        (
            "U.S. troops left the U.S. They won",
            ["U.S. troops left the U.S.", "They won"],
        ),
        ("See cnn.com.Then stop", ["See cnn.com.", "Then stop"]),
    ],
)
def test_sentences(text, expected):
    found = (text[at.start : at.stop].strip() for at in prose.sentences(text))
    assert list(filter(None, found)) == expected


def test_a_wrapped_line_ends_no_sentence():
    article = (
        "Bank news\nThe bank said that there was no evidence that\nOkothe profited."
    )
    assert kinds(article, "Okothe profited.") == ["negation"]


def test_a_long_text_without_punctuation_is_checked():
    article = "they did not go and " * 20_000 + "the dog never barked"
    assert kinds(article, "the dog barked") == ["negation"]


def test_shares():
    systems = {
        "half": ["Trains will stop.", "Reeve wept."],
        "all": ["The governor resigned.", "Reeve wept."],
    }
    assert faithfulness.shares([TOWN, COURT], systems) == {"half": 0.5, "all": 1}


@pytest.fixture(scope="module")
def benchmark_script():
    path = Path(__file__).parents[1] / "benchmarks/faithfulness_labels.py"
    spec = importlib.util.spec_from_file_location(path.stem, path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


def test_the_benchmark_counts_by_the_labels(benchmark_script, tmp_path, capsys):
    flagged, passed = (
        {"article": TOWN, "summary": summary}
        for summary in ("Trains will stop.", "The governor resigned.")
    )
    frank = [
        row | {"factuality": score, "system": "x", "labels": {"split": "test"}}
        for row, score in [(flagged, 0.5), (flagged, 1), (passed, 0), (passed, 0)]
    ]
    qags = [
        flagged | {"sentences": [{"votes": votes.split()}]}
        for votes in ("no no yes", "no yes yes")
    ]
    for name, rows in [("frank", frank), ("qags", qags)]:
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    benchmark_script.main(tmp_path)
    out = " ".join(capsys.readouterr().out.split())
    assert "| FRANK test | 4 | 75.0 | 50.0 | 50.0 | 33.3 |" in out
    assert "| QAGS | 2 | 50.0 | 100.0 | 50.0 | 100.0 |" in out
    assert "| condition | 0 of 0 | 1 of 2 | 1 of 2 |" in out


def test_flags_beat_release_0_3_0s_on_peoples_labels(benchmark_script, real_data):
    cases = list(benchmark_script.cases(real_data / "faithfulness"))
    for split, count, precision, recall in [
        ("FRANK test", 875, 0.522, 0.786),
        ("QAGS", 235, 0.595, 0.770),
    ]:
        found = [case for case in cases if case.split == split]
        hits = sum(case.wrong for case in found if case.kinds)
        assert len(found) == count
        assert hits / sum(bool(case.kinds) for case in found) > precision
        assert hits / sum(case.wrong for case in found) > recall
