"""The Python scorer against Perl: its stored results, and the script itself."""

import random

import numpy as np
import pytest

import tf_summ
from tf_summ.common.errors import UserError
from tf_summ.scoring import documents, perl, python, resources, scorers

ARGS = ["-n 2 -l 100 -m", "-n 2 -m", "-a -n 4 -l 7", "-l 1 -m"]
SUFFIXES = (
    "s sses ies ss eed ed ing y e ll ational tional enci izer bli alli eli ization "
    "iveness biliti logi icate ative ical ful ness al ance er ible ement ment ent sion "
    "tion ion ou ism iti ize at bl iz yy tt"
)
ODD = [
    "",
    " ",
    "\t",
    "\r",
    "-",
    "a-b",
    "--",
    ".",
    "$5",
    "É",
    "\u212a",
    "\xa0",
    "\x85",
    "\x1f",
    "<s>",
    "0",
]


def odd_texts(source, count):
    """Few enough words for many tied subsequences."""
    words = [
        *["a", "b", "c", "The", "THE", "cats", "cat", "geese", "goose", "running"],
        *ODD,
    ]

    def line():
        return " ".join(source.choices(words, k=source.randint(0, 14)))

    return [
        "\n".join(line() for _ in range(source.randint(0, 5))) for _ in range(count)
    ]


@pytest.mark.parametrize("args", ARGS)
@pytest.mark.parametrize("count", [1, 2, 300])
def test_equals_perl_on_odd_texts(args, count):
    source = random.Random(f"{args}{count}")
    texts = odd_texts(source, count), odd_texts(source, count)
    assert python.score(*texts, args) == perl.score(*texts, args)


@pytest.mark.parametrize("args", [*ARGS, "-n 2 -m -f B", "-n 3 -l 9 -f B"])
def test_equals_perl_with_several_references(args):
    source = random.Random(args)
    summaries = odd_texts(source, 150)
    references = [odd_texts(source, source.randint(1, 4)) for _ in summaries]
    texts = summaries, references
    assert python.score(*texts, args) == perl.score(*texts, args)


def test_stems_invented_words_as_perl_does():
    """Two endings on one base match only if stemming makes them the same."""
    source = random.Random(0)
    bases = [
        "".join(source.choices("aeiouyybclstnrw1", k=source.randint(1, 7)))
        for _ in range(6000)
    ]
    bases += list(resources.stem_exceptions())[::10]

    def inflected():
        words = [
            b + "".join(source.choices(SUFFIXES.split(), k=source.randint(0, 2)))
            for b in bases
        ]
        return [" ".join(words[i : i + 20]) for i in range(0, len(words), 20)]

    texts = inflected(), inflected()
    assert python.score(*texts, "-n 1 -m") == perl.score(*texts, "-n 1 -m")


@pytest.mark.parametrize(("name", "args"), [("n2_l100_m", ARGS[0]), ("n2_m", ARGS[1])])
def test_equals_perl_on_the_whole_test_set(real_data, name, args):
    see, stem = real_data / "see2017", real_data / f"rouge/pointer-gen-cov_{name}"
    texts = documents.read_aligned([see / "pointer-gen-cov", see / "reference"])
    found = python.per_document(*texts, python.Options.parse(args))
    expected = np.loadtxt(f"{stem}.tsv", skiprows=1)[:, 1:]
    np.testing.assert_array_equal(found.reshape(11_490, 9), expected)

    values = tf_summ.rouge(*texts, args)
    keys = [f"rouge_{x}_{measure}" for x in "12l" for measure in python.MEASURES]
    np.testing.assert_array_equal(
        [[values[key + end] for end in ("", "_cb", "_ce")] for key in keys],
        np.loadtxt(f"{stem}.summary.tsv", skiprows=1, usecols=(2, 3, 4)),
    )


@pytest.mark.parametrize(
    "args", ["-n 2 -w 1.2", "-c 90", "-f C", "-n x", "-l -1", "-n 2 stray"]
)
def test_arguments_that_only_perl_has_are_refused(args):
    with pytest.raises(UserError, match="--scorer=perl"):
        tf_summ.rouge(["a"], ["a"], args)


def test_the_api_refuses_what_would_misalign():
    with pytest.raises(TypeError):
        tf_summ.rouge("a b", "a c")
    with pytest.raises(ValueError, match="2 summaries and 1 references"):
        tf_summ.rouge(["a", "b"], ["a"])


@pytest.mark.parametrize("bad", [None, float("nan"), 3, b"a", {"a": 1}, "a \ud83d"])
def test_the_api_names_an_item_that_is_no_text(bad):
    for texts, place in [
        ((["a", bad], ["a", "b"]), r"summaries\[1\] "),
        ((["a", "b"], ["a", bad]), r"references\[1\] "),
        ((["a"], [["a", bad]]), r"references\[0\]\[1\] "),
    ]:
        with pytest.raises(UserError, match=place):
            tf_summ.rouge(*texts)


def test_the_api_takes_several_references_but_not_none():
    assert tf_summ.rouge(["a b"], [("a b", "c d")])["rouge_1_f_score"] == 0.5
    with pytest.raises(UserError, match="empty list"):
        tf_summ.rouge(["a"], [[]])


def test_python_stands_in_only_where_perl_is_missing(monkeypatch):
    assert scorers.choose() is perl.score
    monkeypatch.setenv("PATH", "")
    assert scorers.choose() is python.score
    assert scorers.choose("perl") is perl.score
