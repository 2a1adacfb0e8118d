"""Prose, tokens, tags and other scripts: the form of a text must not move its score."""

import json
from pathlib import Path

import pytest

import tf_summ
from tests.test_reports_inputs import decode_folder
from tf_summ.cli import figures_command, score_command, tables_command
from tf_summ.scoring import documents, perl, python
from tf_summ.text import styles, tokenizer
from tf_summ.text.tokenizer import cased_words

CASES = Path(__file__).parent / "scores"
PROSE = [
    "Mr. Li didn't pay the U.S. firm $2.5 million (in cash).",
    "It's a well-known trick, police said.",
    'He called it "a joke" on Jan. 5.',
    "Nobody laughed.",
]
TOKENS = [
    "mr. li did n't pay the u.s. firm $ 2.5 million -lrb- in cash -rrb- .",
    "it 's a well-known trick , police said .",
    "he called it `` a joke '' on jan. 5 .",
    "nobody laughed .",
]


def scores(call, *args, **flags):
    return json.loads(call(score_command.main, "--json", *args, **flags).out)


@pytest.mark.parametrize("scorer", ["perl", "python"])
@pytest.mark.parametrize(
    ("decoded", "reference", "expected"),
    [
        ("prose_decoded.txt", "prose_reference.txt", {"rouge_l_f_score": 1}),
        ("q_decoded.txt", "q_reference.txt", {"rouge_l_f_score": 1}),
        (
            "table_decoded.csv",
            "table_reference.csv",
            {"rouge_1_f_score": 0, "documents": 2},
        ),
        (
            "russian_decoded.txt",
            "russian_reference.txt",
            {"rouge_1_f_score": 0.5, "other_script": 1},
        ),
        (
            "several_references/dec",
            "several_references/ref",
            {"rouge_1_f_score": 0.5, "documents": 1},
        ),
    ],
)
def test_cases(call, scorer, decoded, reference, expected):
    paths = {"decoded": CASES / decoded, "reference": CASES / reference}
    assert scores(call, scorer=scorer, **paths).items() >= expected.items()


def test_lead_3_of_prose(call):
    lead, article = CASES / "lead_reference.txt", CASES / "lead_article.txt"
    found = scores(call, "--lead3", decoded=lead, reference=lead, articles=article)
    assert found["lead3"]["rouge_1_f_score"] == found["lead3"]["rouge_l_f_score"] == 1


@pytest.mark.parametrize("name", styles.STYLES)
def test_prose_gets_the_models_tokens(name):
    lines = [*PROSE, "“Zoë’s 5km, 2 1/2 £3…” cannot go to Acme Inc. The end."]
    expected = tokenizer.tokenize(lines, name).words.to_list()
    for line, words in zip(lines, expected, strict=True):
        found = cased_words(line, styles.STYLES[name])
        assert [word.lower().encode() for word in found] == words


@pytest.mark.parametrize(
    ("sentences", "separator"),
    [(PROSE, " "), (PROSE, "<n>"), (TOKENS, "<q>"), (TOKENS, " </s> <s> ")],
)
def test_every_form_gives_the_same_tables_and_copying(
    call, monkeypatch, sentences, separator
):
    monkeypatch.setattr("tf_summ.reports.figures.save", lambda *_: None)
    Path("reference").write_text(" ".join(TOKENS[:3]))

    def results(lines, between):
        Path("system").write_text(between.join([lines[2], lines[0]]))
        Path("articles").write_text(between.join(lines))
        flags = {"reference": "reference", "articles": "articles"}
        mains = tables_command.main, figures_command.main
        return [call(main, "system", **flags).out for main in mains]

    assert results(sentences, separator) == results(TOKENS, " ")


@pytest.mark.parametrize(
    "summary",
    [
        "Who won? The reds won it all.",
        "who won ?<q>the reds won it all .",
        "Who won? The reds\nwon it all.",
        "who won. the reds won it all.",
    ],
)
def test_the_api_finds_the_sentences(summary):
    found = tf_summ.rouge([summary], ["the reds won it all\nwho won"])
    assert found["rouge_l_f_score"] == 1


@pytest.mark.parametrize(
    "text", ["[UNK] of calif. won .\ni cannot go", "mr. li in the u.s.", "a . b ."]
)
def test_tokens_in_a_folder_stay_as_they_are(tmp_path, text):
    decode_folder(tmp_path, [text])
    assert documents.read_aligned([tmp_path / "decoded"]) == [[text]]


def test_tokens_that_run_on_draw_a_warning(caplog):
    assert tf_summ.rouge(["a . b ."], ["b . a ."])["rouge_l_f_score"] == 0.5
    assert "summaries: each text is one line" in caplog.text


@pytest.mark.parametrize(
    ("summary", "reference", "expected"),
    [
        ("भारत ने मैच जीता।", "भारत ने मैच जीता।", 1),
        ("भारत ने मैच जीता", "भारत ने मैच जीती", 0.75),  # Vowel signs are parts of words.
        ("Дождь идёт", "дождь кончился", 0.5),
        ("北京下雨。", "北 京 晴 天 。", 0.5),
        ("Дождь 2020", "rain 2020", 0.5),
    ],
)
def test_other_scripts_are_scored_by_their_own_words(summary, reference, expected):
    found = python.score([summary], [reference])
    assert (found.values["rouge_1_f_score"], found.other_script) == (expected, 1)
    assert found == perl.score([summary], [reference], found.args)
    assert "another script" in found.as_results_file()


def test_accents_are_no_other_script():
    assert "other_script" not in tf_summ.rouge(["été à zürich"], ["été"])


def test_other_scripts_are_labelled_or_refused(call):
    decode_folder("a", ["дождь"], ["дождь"], [])
    for main in (score_command.main, tables_command.main):
        assert "Documents in another script: 1." in call(main, "a").out
    result = call(score_command.main, "a", rouge_args="-n 1 -b 75", check=False)
    assert "-b cannot limit" in result.error
    with pytest.raises(tf_summ.UserError, match="without spaces"):
        tf_summ.rouge(["ฝนตกหนักในกรุงเทพ" * 3], ["a"])
