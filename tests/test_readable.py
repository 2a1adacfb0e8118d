"""From tokens back to text, with what was copied and what is doubtful."""

import typing

import pytest

from tf_summ.scoring.faithfulness import Kind
from tf_summ.text import article as raw
from tf_summ.text import grounding, readable

ARTICLE = (
    "Storm hits Île Verte\n\n"
    "The mayor, Ana O’Neil, didn’t leave the U.S. base (built in 1,990 days) "
    "on Friday. “We lost a well-known boat,” she said. Repairs will cost $5 million. "
    "Rescuers from the FBI found an iPhone. Bo Lund thanked the mayor."
)


@pytest.fixture(scope="module")
def readers():
    return {style: raw.reader(style) for style in ("corenlp3", "corenlp4")}


@pytest.fixture
def summary(readers):
    def make(words, style="corenlp4", hidden=(), limit=400):
        (article,) = readers[style]([ARTICLE])
        shown = [i for i, word in enumerate(article.words) if word not in hidden]
        return readable.summary(article, shown, limit, words.split())

    return make


@pytest.mark.parametrize(
    ("style", "words", "text"),
    [
        ("corenlp4", "ana o'neil , did n't leave .", "Ana O’Neil, didn’t leave."),
        (
            "corenlp4",
            "storm hits île verte . bo lund thanked the fbi .",
            "Storm hits Île Verte. Bo Lund thanked the FBI.",
        ),
        (
            "corenlp4",
            "she said the mayor , ana o'neil",
            "She said the mayor, Ana O’Neil",
        ),
        (
            "corenlp4",
            "iphone found in london on monday !",
            "iPhone found in London on Monday!",
        ),
        (
            "corenlp4",
            'she said " boat lost . " repairs will cost $ 5 million',
            "She said “boat lost.” Repairs will cost $5 million",
        ),
        (
            "corenlp4",
            "a well - known mayor 's ( old ) base",
            "A well-known mayor's (old) base",
        ),
        ("corenlp4", "she left the u.s. .", "She left the U.S."),
        (
            "corenlp3",
            "base -lrb- built in 1,990 days -rrb- lost",
            "Base (built in 1,990 days) lost",
        ),
        (
            "corenlp3",
            "`` we lost a well-known boat '' -lsb- sic -rsb-",
            "“We lost a well-known boat” [sic]",
        ),
        (
            "corenlp4",
            "he felt like ' a boat ' of the rescuers ' making",
            "He felt like 'a boat' of the rescuers' making",
        ),
        ("corenlp4", 'lost a boat , " she said', "Lost a boat,” she said"),
        ("corenlp4", "here the storm hit the u.k.", "Here the storm hit the U.K."),
        ("corenlp4", "", ""),
    ],
)
def test_case_spacing_and_marks_are_restored(summary, style, words, text):
    assert summary(words, style).text == text


def test_marks_hidden_from_the_model_come_back_within_a_copy(summary):
    found = summary(
        "the mayor ana o'neil said repairs will cost 5 million .", hidden=",$"
    )
    assert found.text == "The mayor, Ana O’Neil said repairs will cost $5 million."


def test_a_number_keeps_the_unit_that_the_model_never_saw(summary):
    assert summary("it is 5 million", hidden="$").text == "It is $5 million"
    assert summary("it is 5", hidden="$").text == "It is $5"
    assert summary("it is 5").text == "It is 5"


def test_copies_point_at_characters_of_both_texts(summary):
    found = summary("île verte has lost a well - known boat")
    assert [
        (found.text[place.start : place.stop], ARTICLE[source.start : source.stop])
        for place, source in found.copies
    ] == [("Île Verte",) * 2, ("lost a well-known boat",) * 2]


@pytest.mark.parametrize(
    ("words", "doubts"),
    [
        ("bo lund thanked the mayor . repairs will cost $ 5 million .", []),
        ("the mayor has not left the u.s. base .", []),
        (
            "the mayor has left the u.s. base .",
            [("negation", "The mayor has left the U.S. base.")],
        ),
        ("obama thanked the mayor 12 times .", [("name", "Obama"), ("number", "12")]),
        ("repairs will cost seven million .", [("number", "seven")]),
        ("bo lund found an iphone .", [("stitched", "Bo Lund found an iPhone.")]),
    ],
)
def test_doubts(summary, words, doubts):
    found = summary(words)
    assert [
        (kind, found.text[at.start : at.stop]) for kind, at in found.doubts
    ] == doubts


def test_every_kind_of_doubt_has_a_description():
    assert grounding.DESCRIPTIONS.keys() == set(typing.get_args(Kind))


def test_a_cut_article_is_marked(summary):
    assert summary("storm").cut_at is None
    assert ARTICLE[: summary("storm", limit=3).cut_at] == "Storm hits Île"
