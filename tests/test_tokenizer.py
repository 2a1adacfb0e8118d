import difflib
import functools
import json
import re
import subprocess
import sys
import textwrap
import unicodedata

import pytest
import tensorflow as tf
from hypothesis import given, settings, strategies

from tf_summ.data import tokens
from tf_summ.data.vocab import DEFAULT_PATH, Vocab
from tf_summ.text import styles
from tf_summ.text.tokenizer import tokenize

each_style = pytest.mark.parametrize("style", styles.STYLES)
TEXT = (
    "\"Zoë's café won't open,\" said Mr. O'Neill, 54, of the co-op on Monday.\n\n"
    "The owner told Judge Élise Marchand that 'the ovens' and a well-known Swiss "
    "Army Band had cost £1,200.50 (plus tax) since Easter Sunday."
)


@functools.cache
def traced(style):
    return tf.function(
        lambda texts: tokenize(texts, style),
        input_signature=[tf.TensorSpec([None], tf.string)],
    )


def words(texts, style):
    rows = traced(style)(texts).words.to_list()
    return [[word.decode() for word in row] for row in rows]


def spaced(text, style="corenlp4"):
    return " ".join(words([text], style)[0])


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ("Hello, world.", "hello , world ."),
        ("I can't, won't and cannot.", "i ca n't , wo n't and can not ."),
        ("They're gonna; she'd've.", "they 're gon na ; she 'd 've ."),
        ("O'Dell's dogs' rock 'n' roll", "o'dell 's dogs ' rock 'n' roll ."),
        ("Dr. J. Kim paid $3.50, 5%?!", "dr. j. kim paid $ 3.50 , 5 % ?!"),
        ("At 10:30 a.m. No. 7 said no. So?", "at 10:30 a.m. no. 7 said no . so ?"),
        ("In the U.S. The U.S. Army left.", "in the u.s. . the u.s. army left ."),
        ("It sold Acme Inc. Nobody knew.", "it sold acme inc. . nobody knew ."),
        ("Try plan B. It works... AT&T!", "try plan b . it works ... at&t !"),
        ("Wait 2 1/2 days.", "wait 2\xa01/2 days ."),
        ("See http://a.org/b-c, a@b.org.", "see http://a.org/b-c , a@b.org ."),
        ("ÉCOLE Привет, мир. 東京 😀!", "école привет , мир . 東京 😀 !"),
        ("a <s> b </s> c.", "a < s > b < / s > c ."),
    ],
)
@each_style
def test_rules_of_both_styles(raw, expected, style):
    assert spaced(raw, style) == expected


@pytest.mark.parametrize(
    ("raw", "corenlp3", "corenlp4"),
    [
        ("[STOP] (a)", "-lsb- stop -rsb- -lrb- a -rrb- .", "[ stop ] ( a )"),
        ("\"A 'big' day\"", "`` a ` big ' day ''", "\" a ' big ' day \""),
        ("£5 — or €6.", "# 5 -- or $ 6 .", "£ 5 — or € 6 ."),
        ("A 22-year-old.", "a 22-year-old .", "a 22 - year - old ."),
        ("Ex-cop and/or.", "ex-cop and/or .", "ex-cop and / or ."),
    ],
)
def test_rules_of_each_style(raw, corenlp3, corenlp4):
    assert spaced(raw, "corenlp3") == corenlp3
    assert spaced(raw, "corenlp4") == corenlp4


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + TEXT,
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.replace(" ", "\xa0"),
        TEXT.replace(" ", " \u200b\t"),
        TEXT.replace("owner", "own\xader").replace("-", "\u2011"),
        re.sub(r"\B'\b", "\u2018", re.sub(r'"\b', "“", TEXT)).translate(
            {ord("'"): "\u2019", ord('"'): "”"}
        ),
        unicodedata.normalize("NFD", TEXT),
    ],
    ids=["bom", "crlf", "cr", "no-break", "zero-width", "hyphens", "curly", "nfd"],
)
@each_style
def test_typography_changes_no_token(saved, style):
    assert spaced(saved, style) == spaced(TEXT, style)


def test_wrapped_lines_get_no_period():
    wrapped = [
        "\r\n\r\n".join(
            "\r\n".join(textwrap.wrap(paragraph, width, break_on_hyphens=False))
            for paragraph in TEXT.split("\n\n")
        )
        for width in range(40, 121)
    ]
    assert words(wrapped, "corenlp4") == words([TEXT] * len(wrapped), "corenlp4")


def test_headings_get_a_period():
    assert spaced("Ovens go cold\nBy Ann Lee\n\nIt shut\n") == (
        "ovens go cold . by ann lee . it shut ."
    )
    headline = "A headline of a length that a wrapped line might have"
    assert "have . the owner" in spaced(f"{headline}\n{TEXT.splitlines()[2]}")


def test_offsets_count_bytes_and_an_added_period_has_none():
    found = traced("corenlp3")(["", "É “can't”\n\nGo", " \n"])
    assert found.words[1].numpy().tolist() == "é `` ca n't '' go .".encode().split()
    assert found.starts.to_list() == [[], [0, 3, 6, 8, 11, 16, 18], []]
    assert found.ends.to_list() == [[], [2, 6, 8, 11, 14, 18, 18], []]


@settings(max_examples=200, deadline=None)
@given(
    texts=strategies.lists(
        strategies.text() | strategies.text("aN1'\".-/_ \n\r\xad\xa0t…é\x03"),
        max_size=4,
    )
)
@each_style
def test_any_text_is_tiled_by_tokens_that_a_vocabulary_can_hold(texts, style):
    found = traced(style)(tf.constant(texts, tf.string))
    for text, *row in zip(texts, *(part.to_list() for part in found), strict=True):
        raw, gaps, at = text.encode(), b"", 0
        for word, start, end in zip(*row, strict=True):
            assert tokens.split(word.decode()) == [word.decode()]
            assert at <= start < end or (at == start == end and word == b".")
            gaps, at = gaps + raw[at:start], end
        assert not re.search(r"[\w!-~]", (gaps + raw[at:]).decode(), re.ASCII)


def test_bytes_that_are_not_utf8_are_refused():
    with pytest.raises(tf.errors.InvalidArgumentError):
        tokenize(tf.constant(["café".encode("latin-1")]), "corenlp4")


def test_a_saved_model_gives_the_same_tokens(tmp_path):
    module = tf.Module()
    module.tokenize = traced("corenlp3")
    tf.saved_model.save(module, tmp_path)
    loaded = tf.saved_model.load(tmp_path).tokenize([TEXT, ""])
    eager = tokenize(tf.constant([TEXT, ""]), "corenlp3")
    assert [part.to_list() for part in loaded] == [part.to_list() for part in eager]


@each_style
def test_detects_the_style_of_tokens(style):
    assert styles.detect(spaced(TEXT, style).split()) == style
    assert styles.detect(["no", "marks", "."], default=style) == style


def test_detects_the_style_of_vocabularies(real_data):
    for path, style in [
        (real_data / "see2017/vocab", "corenlp3"),
        (real_data / "cnndm/vocab", "corenlp4"),
        (DEFAULT_PATH, "corenlp4"),
    ]:
        assert styles.detect(Vocab.load(path, 1000).words, default="") == style


def test_styles_and_tables_load_without_tensorflow():
    code = "import sys, tf_summ.text.styles, tf_summ.text.tables; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "tensorflow" not in loaded.split()


def f1(ours, theirs):
    """Of the tokens that align, in percent."""
    matched = sum(
        len(a) if a == b else sum(block.size for block in _blocks(a, b))
        for a, b in zip(ours, theirs, strict=True)
    )
    return 200 * matched / sum(map(len, ours + theirs))


def _blocks(a, b):
    return difflib.SequenceMatcher(None, a, b, autojunk=False).get_matching_blocks()


def comparable(row):
    """Without periods, which hang on lost line breaks, and with one kind of quote."""
    return [re.sub("[\"'`\u2018\u2019“”]+", "'", word) for word in row if word != "."]


@pytest.mark.parametrize(("style", "least"), [("corenlp3", 99.8), ("corenlp4", 99.6)])
def test_agrees_with_corenlp(real_data, style, least):
    with (real_data / f"raw/tokens_{style}.jsonl").open(encoding="utf-8") as file:
        rows = [json.loads(line) for line in file]
    ours = [comparable(row) for row in words([row["raw"] for row in rows], style)]
    theirs = [comparable(tokens.split(row["tokenized"])) for row in rows]
    # The rules were tuned on the even rows alone.
    even, odd = (f1(ours[half::2], theirs[half::2]) for half in (0, 1))
    print(f"{style}: F1 {even:.2f} on even rows, {odd:.2f} on odd rows")
    assert min(even, odd) >= least


def test_agrees_with_corenlp3_on_whole_stories(real_data):
    ours, theirs = [], []
    for path in (real_data / "raw/stories_tokenized/cnn").iterdir():
        raw = (real_data / "raw/stories/cnn" / path.name).read_text("utf-8")
        ours += words([raw.replace("@highlight", "")], "corenlp3")
        theirs.append([])
        for line in path.read_text("utf-8").lower().split("\n"):
            if line and line != "@highlight":
                theirs[-1] += tokens.split(line) + ["."] * (line[-1] not in ".!?'`\")")
    print(f"stories: F1 {f1(ours, theirs):.2f} on {sum(map(len, theirs))} tokens")
    assert len(theirs) == 4
    assert f1(ours, theirs) >= 99.5
