"""What the entailment judge asks of its model, which is not loaded here."""

import importlib.util
from pathlib import Path

PATH = Path(__file__).parents[1] / "benchmarks/entailment_judge.py"
spec = importlib.util.spec_from_file_location(PATH.stem, PATH)
judge = importlib.util.module_from_spec(spec)
spec.loader.exec_module(judge)

SENTENCES = [
    "Dr. Rao flew to the U.S.",
    "She met Bo Lund.",
    '"Why?" he asked.',
    "Rain fell on the town all day.",
]


def test_sentences():
    assert judge.sentences("Headline\n" + " ".join(SENTENCES)) == [
        "Headline",
        *SENTENCES,
    ]


def test_a_missing_space_still_ends_a_sentence():
    assert judge.sentences("It broke.Rao left.") == ["It broke.", "Rao left."]


def test_premises_are_the_closest_sentence_and_then_a_cover():
    assert list(judge.premises("Rao met Bo Lund in rain.", SENTENCES)) == [
        SENTENCES[1],
        " ".join(SENTENCES[index] for index in (0, 1, 3)),
    ]


def test_either_premise_may_support_a_sentence():
    def entails(premise, hypothesis):
        return all(word in premise for word in hypothesis.strip(".").split())

    summary = "Rain fell. Rao met Lund. Snow fell."
    assert judge.unsupported(" ".join(SENTENCES), summary, entails) == ["Snow fell."]
    assert judge.unsupported("", "Rain fell.", entails) == ["Rain fell."]
