"""The shipped model on texts as users have them."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tf_summ as package
from tf_summ.runs.paths import SHIPPED
from tf_summ.text import language, layout, markup

TEXTS = Path(__file__).with_name("texts")
ARTICLE = (Path(__file__).parents[1] / "docs/article.txt").read_text("utf-8")


def text(name):
    return (TEXTS / name).read_text("utf-8")


@pytest.fixture(scope="module")
def shipped():
    return package.Summarizer.load(SHIPPED)


@pytest.mark.parametrize(
    ("name", "wanted", "unwanted"),
    [
        ("denial.txt", "has denied taking bribes", r"admitted|(?<!that )she accepted"),
        (
            "false_rumour.txt",
            "did not cause the deaths",
            r"(?<!claimed that the )Respivax|(?<!said that the drug maker )Norvell",
        ),
        (
            "court.txt",
            "cleared former teacher Daniel Reeve.*convicted his neighbour, Paul G",
            r"(?<!alleged that Reeve, 47, )(?<!alleged that Reeve )strangled"
            r"|(?<!fingernails\.)(?<!2011\.)(?<!arrested\.) He ",
        ),
        ("wire.txt", "^Kenya's .* resigned", "NAIROBI|Newswire|Reporting"),
        ("email.txt", "Denver office will close", "From:|Subject|Hi all|bake|Karen"),
        (
            "meeting.txt",
            r"Priya: Then we move the launch to March 17\.",
            r"(^|[.?] )(?!(Priya|Tom|Lena): )",
        ),
        (
            "press_release.txt",
            "^Lumenfield.* to acquire GridPilot",
            "IMMEDIATE|Contact|PRNewswire|Founded in|orward-looking|Actual results",
        ),
        (
            "page.html",
            "^About 12,000 people were ordered",
            "[<>{}]|&quot|cookies|Subscribe|Ortega|rights|forces 12,000",
        ),
        ("notes.md", "^The Portsea City Council voted 9-4", r"[*#_\[\]>]|http|Posted"),
        (
            "headline_caption_advert.txt",
            "^Police have recovered a painting",
            "recovers|Staff Reporter|on show at|Advertisement|Officers carry|Photo",
        ),
        (
            "dash_list.txt",
            r"four changes: Main roads will be gritted from 4am on every frosty day\.",
            r"- |[^.:] (Two|Libraries|Pensioners)",
        ),
        ("five_words.txt", r"^The shop is closed today\.$", "$^"),
        ("two_sentences.txt", r"^The Bank of England held .* 3\.5%", "$^"),
        ("terminal_escapes.txt", "after a ferry lost power", r"[\x00-\x1f]|pwn|\[2J"),
    ],
)
def test_cases(shipped, name, wanted, unwanted):
    (summary,) = shipped.explain(text(name))
    assert re.search(wanted, summary.text)
    assert not re.search(unwanted, summary.text)
    assert len(summary.text) <= len(text(name))
    assert not summary.foreign
    for place, source in summary.copies:
        copied = " ".join(summary.article[source.start : source.stop].split())
        assert summary.text[place.start : place.stop].lower() == copied.lower()


@pytest.mark.parametrize(
    "resaved",
    [
        text("no_space_after_period.txt"),
        re.sub(r"(.{50,70}) ", "\\1\r\n", text("flood_plain.txt")),
        text("flood_plain.txt").replace(". ", ".\n"),
        "<p>" + text("flood_plain.txt").replace("£", "&pound;") + "</p>",
    ],
    ids=["no spaces", "wrapped", "a sentence a line", "html"],
)
def test_the_form_of_a_text_changes_nothing(shipped, resaved):
    assert shipped.summarize(resaved) == shipped.summarize(text("flood_plain.txt"))


@pytest.mark.parametrize("name", ["german.txt", "chinese_news.txt"])
def test_another_language_gets_its_first_sentences_and_a_line(tf_summ, name):
    result = tf_summ("summarize", input=TEXTS / name)
    assert text(name).startswith(result.out.strip())
    assert re.search(r"\D[.。]$", result.out)
    assert f"{name}: The model is for English" in result.err


def test_limits_keep_sentences_whole(shipped, tf_summ):
    flood = text("flood_plain.txt")
    for limit in (1, 8, 15, 30):
        found = shipped.summarize(flood, max_words=limit)
        assert len(found.split()) <= max(limit, 14)
        assert found.endswith(".")
        assert "£5." not in found
    assert shipped.summarize(flood, max_sentences=2).count(".") == 2
    assert shipped.summarize(flood).count(".") > 2
    with pytest.raises(package.UserError, match="max_words is -1"):
        shipped.summarize(flood, max_words=-1)
    out = tf_summ("summarize", input=TEXTS / "flood_plain.txt", max_words=15).out
    assert out == shipped.summarize(flood, max_words=15) + "\n"


@pytest.mark.slow
def test_the_beam_search_stays_behind_its_flag(tf_summ):
    flags = {"input": TEXTS / "denial.txt"}
    assert "--beam_size does nothing" in tf_summ("summarize", beam_size=2, **flags).err
    row = json.loads(
        tf_summ("summarize", search="beam", output_format="jsonl", **flags).out
    )
    free = tf_summ("summarize", search="beam", **flags)
    assert free.err.count("denial.txt: ") == len(row["flags"]) > 0
    # The run's minimum of 50 tokens gives way.
    short = tf_summ("summarize", search="beam", max_dec_steps=20, **flags)
    assert 0 < len(short.out.split()) <= 20
    first = tf_summ("summarize", search="beam", max_sentences=1, **flags).out
    assert free.out.startswith(first.strip())
    assert len(first) < len(free.out)


def test_a_quoted_title_with_a_question_mark_ends_no_sentence(shipped):
    news = 'Orders for the new book "What Pet Should I Get?" continue to climb today.'
    assert shipped.summarize(f"{news} Shops are glad.", max_sentences=1) == news


def test_the_end_of_a_long_text_can_be_chosen(shipped):
    news = "A lifeboat crew has rescued 14 passengers from a ferry in a winter storm."
    (summary,) = shipped.explain("Was it a good day? " * 2000 + news)
    assert summary.text == news
    assert summary.cut_at is None


@settings(max_examples=60, deadline=None)
@given(
    st.lists(
        st.sampled_from(
            [
                *["Ann won", "He left", "But it is", "the U.S.", "Tom: ", "(CNN)", "é"],
                *".\n?!:,\"'“()-#*\x1b\u200b\xad。",
                *[" ", "<p>", "\n\n", "\n- ", "&#27;"],
            ]
        ),
        max_size=25,
    ).map("".join)
)
def test_any_text_gives_a_clean_summary_no_longer_than_itself(shipped, anything):
    found = shipped.summarize(anything)
    assert len(found) <= len(anything)
    assert not re.search(r"[\x00-\x1f]", found)


@pytest.mark.slow
def test_the_export_gives_whole_sentences_of_the_article(tf_summ):
    tf_summ("export", export_dir="model")
    code = """
import json, sys
import tensorflow as tf, tensorflow_text
found = tf.saved_model.load("model")(json.load(sys.stdin))["summary"].numpy()
print(json.dumps([text.decode() for text in found]))
"""
    texts = [ARTICLE, "", *map(text, ["court.txt", "denial.txt", "wire.txt"])]
    result = subprocess.run(
        [sys.executable, "-c", code],
        input=json.dumps(texts),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    rescue, empty, court, denial, wire = summaries = json.loads(result.stdout)
    for article, summary in zip(texts, summaries, strict=True):
        whole = re.findall(r"[^\n]+?[a-z\d]\.(?=\"?\s)", article.lower() + " ")
        whole = [re.sub(r"^.*\) - |\W", "", sentence) for sentence in whole]
        for sentence in filter(None, re.split(r' \.(?: "|$| )', summary)):
            assert re.sub(r"\W", "", sentence) in [*whole, ""]
    assert "rescued 14 passengers" in rescue
    assert empty == ""
    assert ". he " not in court + denial
    assert wire.startswith("kenya 's central bank governor")


@pytest.mark.parametrize(
    ("source", "prose"),
    [
        ("3 < 5 and 2 * 3 * 4 > 1, said AT&T_x.", None),
        ("pass&#233; &amp; gone", "passé & gone"),
        ("It is **not** ~~safe~~ [true](http://a.example).", "It is not  true."),
        ("<p>One<br>two</p><ul><li><p>Three</p></li></ul>", "One\ntwo\n\n- Three"),
        ("<div><blockquote>It lies.</blockquote></div>", "“It lies.”"),
        ("<p>10<sup>9</sup> <span class='related'>tonnes</span></p>", "10^9 tonnes"),
        ("It killed 40 in 2019.[1][2] It broke.", "It killed 40 in 2019. It broke."),
        ("    A dam killed *forty* people.", "A dam killed forty people."),
        ("<html><pre>A dam burst.</pre></html>", "A dam burst."),
        ('> It is "off".\n\nThat is wrong.', "“It is 'off'.”\n\nThat is wrong."),
        ("<p>a&#27;[2Jb</p>", "ab"),
    ],
)
def test_markup(source, prose):
    assert markup.prose(source) == (prose or source)


@pytest.mark.parametrize(
    ("source", "wanted"),
    [
        (
            "In a statement the rebels said:\n\nThe army killed forty civilians. The "
            "general gave the order.\n\nThe army has denied the killings.",
            "The army has denied the killings.",
        ),
        (
            "The court heard that there is no evidence that\nJohn Smith killed her.\n"
            + "Why? " * 30,
            "The court heard that there is no evidence that John Smith killed her.",
        ),
        (
            "FYI, see below.\n\n-----Original Message-----\n\nThe dam has burst.",
            "The dam has burst.",
        ),
        ("He called it a ?mistake?.Nobody agrees, do they?", "a ?mistake?."),
        ("Shares in the well-\nknown Amazon.Com fell.", "well-known Amazon.Com fell."),
        (
            "The virus is in a file called 7610.theme.zip today.",
            "7610.theme.zip today.",
        ),
    ],
)
def test_layouts_that_mislead(shipped, source, wanted):
    found = shipped.summarize(source)
    assert found.endswith(wanted)
    assert "general" not in found


def test_plain_english_is_english():
    assert language.is_english(
        "Three people died in a house fire in Leeds on Monday. Police arrested a man "
        "on suspicion of arson. He remains in custody."
    )


def test_notes_without_periods_are_all_body():
    notes = (
        "the launch has moved to the middle of March\n\nthe budget is now twice as big"
    )
    assert len(layout.passages(notes)) == 2


@pytest.mark.parametrize(
    "foreign",
    [
        "Le gouvernement a annoncé lundi une hausse des impôts sur les carburants, "
        "qui entrera en vigueur au mois de janvier dans tout le pays.",
        "De regering heeft maandag een verhoging van de belasting op brandstof "
        "aangekondigd, die in januari in het hele land van kracht is of wordt.",
        "Правительство повысило налоги.",
    ],
)
def test_other_languages_are_told_from_english(foreign):
    assert not language.is_english(foreign)


@pytest.mark.parametrize(
    ("text", "passages"),
    [
        (
            "It is big in the UK.Police shut it.",
            ["It is big in the UK.", "Police shut it."],
        ),
        (
            "It ended. Long protestThe men left.",
            ["It ended. Long protest", "The men left."],
        ),
        (
            "She flew easyJet to see ASP.NET fans.",
            ["She flew easyJet to see ASP.NET fans."],
        ),
    ],
)
def test_lost_line_breaks(text, passages):
    assert [
        text[p.place.start : p.place.stop] for p in layout.passages(text)
    ] == passages
