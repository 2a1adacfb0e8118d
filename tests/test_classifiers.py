"""The sentence classifiers: their features, their fitting, and what they change."""

import math
import os
import subprocess
import sys

import numpy as np
import pytest

from data_prep import build_classifiers
from tf_summ.extraction import classifiers, document
from tf_summ.extraction.document import Document
from tf_summ.extraction.limits import Limits
from tf_summ.extraction.selection import COUNTS, Importance
from tf_summ.text import article, quoting, styles

FIRES = (
    "a wildfire has destroyed ten homes in colorado , officials said on monday . "
    "a second fire broke out in utah in 2011 . "
    "the small fire is now contained . "
    "officials in colorado expect the wildfire to destroy more homes ."
)


def flat(tokens):
    return Importance(np.full((len(tokens), COUNTS), 0.2), np.zeros(len(tokens)), 40.0)


def outline(text):
    return Document(text.split()).outline(flat(text.split()))


def test_features_tell_where_a_sentences_words_come_from():
    found = outline(FIRES)
    leaning, alone = found.of_sentence(2), found.of_sentence(3)
    assert leaning["heads seen"] == 1
    assert leaning["year before"]
    assert alone["heads in lead"] == alone["names in lead"] == 1
    assert "heads seen" not in alone
    assert found.of_pair(2, 1)["introduces heads"] == 1
    assert found.of_pair(2, 0)["introduces heads"] == 0


def test_chances_are_those_of_the_table_of_weights():
    header, *lines = classifiers.PATH.read_text("utf-8").splitlines()
    table = {
        name: dict(zip(header.split("\t")[1:], map(float, weights), strict=True))
        for name, *weights in (line.split("\t") for line in lines)
    }

    def chance(features, question):
        logit = sum(table[n][question] * x for n, x in features.items() if n in table)
        return pytest.approx(1 / (1 + math.exp(-logit)))

    found = outline(FIRES)
    judged = classifiers.judge(found, [0, 1, 2, 3])[2]
    for question in ("news", "misleads", "junk"):
        assert getattr(judged, question) == chance(found.of_sentence(2), question)
    assert judged.antecedents[1] == chance(found.of_pair(2, 1), "antecedent")


def test_the_weights_have_learnt_the_plain_cases():
    judged = classifiers.judge(outline(FIRES), [0, 1, 2, 3])
    assert judged[0].news > 2 * max(judged[n].news for n in (1, 2, 3))
    assert judged[0].misleads == 0
    assert judged[2].misleads > 2 * judged[3].misleads
    assert judged[2].antecedents[1] > 5 * judged[2].antecedents[0]


def test_a_teaser_is_less_likely_to_be_the_news_than_a_lead():
    rest = " six homes were lost in the town . the dam was built in 1920 ."
    teaser, lead = (
        classifiers.judge(outline(first + rest), [0])[0].news
        for first in ("it was a dark day .", "a dam broke on monday , police said .")
    )
    assert lead > 2 * teaser


def test_a_sentence_that_would_mislead_is_left_out_for_its_cost(monkeypatch):
    """No rule sees that the admission is the elephant's."""
    text = (
        "Atlantic City has more to offer than its casinos, and much of it is cheap.\n\n"
        "Its dive bars sell beer for a dollar, and the bars stay open all night.\n\n"
        "A wooden elephant called Lucy was built in Margate in 1881.\n\n"
        "Admission is $8 for adults and $4 for children."
    )
    (source,) = quoting.sources([text], article.reader(styles.DEFAULT))
    tokens, rated = source.document.tokens, flat(source.document.tokens)
    rated.words[:] = [[0.2 * (t != "."), 0, 0, 0] for t in tokens]
    rated.words[tokens.index("wooden") : tokens.index("admission")] = 0
    rated.words[tokens.index("admission") :] *= 0.7

    def summary():
        return source.summary(source.document.summary(rated, Limits(), 0)).text

    assert "Admission" not in summary()
    monkeypatch.setattr(document, "MISLEADING_COST", 0)
    assert "Admission" in summary()
    assert "Lucy" not in summary()


def test_features_do_not_depend_on_the_order_of_a_set():
    program = (
        "from tests.test_classifiers import FIRES, outline\n"
        "print(sorted(outline(FIRES).of_sentence(3).items()))"
    )
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", program],
            cwd=classifiers.PATH.parents[2],
            env=os.environ | {"PYTHONHASHSEED": seed},
        )
        for seed in "12"
    )
    assert first == second


def test_fitting_recovers_known_weights_and_drops_rare_features():
    random = np.random.default_rng(0)
    x = random.normal(size=(400, 2))
    known = [{"sentence": 1, "a": a, "b": b} for a, b in x]
    known[0]["rare"] = 1
    chances = 1 / (1 + np.exp(1 - x @ [2, -0.5]))
    found = build_classifiers.fit(known, chances, l2=0)
    assert found == pytest.approx({"sentence": -1, "a": 2, "b": -0.5}, abs=1e-3)
    assert build_classifiers.fit(known, chances, l2=20)["a"] < 1.5


def test_labels_reach_their_sentences_past_a_dateline():
    text = "LEEDS (AP) -- A dam has burst. A bus was lost. The driver is safe."
    first, second, third = (i for i, mark in enumerate(text) if mark == ".")
    labels = {"outlet": "cnn", "asked": [first, third], "news": [first], "junk": []}
    labels |= {"leans": [[third, second]], "misleads": []}
    (source,) = quoting.sources([text], article.reader(styles.DEFAULT))
    found = build_classifiers.examples(source, flat(source.document.tokens), labels)
    answers = {question: [] for question in classifiers.QUESTIONS}
    for question, _, answer in found:
        answers[question].append(answer)
    assert answers == {
        "news": [1, 0, 0],
        "junk": [0, 0],
        "misleads": [build_classifiers.PUZZLES],
        "antecedent": [0, 1],
    }


def test_fitting_refuses_to_go_on_without_all_its_articles(call):
    assert "lack labelled articles" in call(build_classifiers.main, check=False).error
