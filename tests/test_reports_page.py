import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.test_reports_inputs import decode_folder
from tf_summ.cli import report_command
from tf_summ.common import files
from tf_summ.reports import grids, page


def sections(markup):
    """The page's entries, through a parser that forgives no stray < or &."""
    return list(ElementTree.fromstring(re.search("(?s)<main>.*</main>", markup)[0]))


def written():
    return sections(Path("report.html").read_text(encoding="utf-8"))


def text(element):
    return "".join(element.itertext())


def article(section, start=0, stop=10**9):
    """The text that the script would shade for these ends."""
    pieces = section.findall(".//span[@data-at]")
    return "".join(text(p) for p in pieces if start <= int(p.get("data-at")) < stop)


def copies(section):
    return [
        (text(mark), article(section, *json.loads(mark.get("data-source"))))
        for mark in section.iter("mark")
    ]


def test_readable_text_with_overlapping_sources_and_no_reference():
    summaries = [
        page.SummaryPanel(
            "one", "So, Cats sleep.", [page.Copy(range(4, 14), range(2, 12))]
        ),
        page.SummaryPanel("two", "Sleep well", [page.Copy(range(10), range(7, 17))]),
    ]
    entry = page.Entry("a.txt", "🐈 cats sleep well.", summaries)
    [section] = sections(page.render("Title", [entry]))
    assert article(section) == entry.article
    assert copies(section) == [
        ("Cats sleep", "cats sleep"),
        ("Sleep well", "sleep well"),
    ]
    underlined = [section.findall(f".//u[@class='lane{n}']") for n in (0, 1)]
    assert ["".join(map(text, u)) for u in underlined] == ["cats sleep", "sleep well"]


def test_text_stays_text():
    odd = '</p><script>alert("&amp;")</script> $title'
    summary = page.SummaryPanel(
        odd, odd, [page.Copy(range(2, 9), range(1, 8))], note=odd
    )
    summary = summary._replace(scores={odd: 1}, warnings=[odd])
    grid = grids.Grid(odd, [odd], [[[grids.Cell(odd, odd, bold=True)]]], [odd])
    markup = page.render(odd, [page.Entry(odd, odd, [summary], summary)], [odd], grid)
    assert markup.count("<script") == 1
    [section] = sections(markup)
    assert text(section) == odd * 8
    assert json.loads(section.get("data-facts")) == [[odd, {odd: 1}, [odd]]]
    assert not re.search(r"src=|url\(|https?:", markup)  # It fetches nothing.


def test_a_page_of_decode_folders(call):
    story = "The cat , a tabby , sat . It  slept ."
    texts = ["the cat a tabby ran\nit slept ."] * 3, ["it slept ."] * 3, [story] * 3
    decode_folder("a", *texts, model="gcd", demo=True)
    assert "2 of 3 documents" in call(report_command.main, "a", max_examples=2).err
    _, section = written()
    assert copies(section) == [
        ("it slept .", "It  slept ."),
        ("the cat a tabby", "The cat , a tabby"),
        ("it slept .", "It  slept ."),
    ]
    assert list(map(text, section.iter("h3"))) == ["Reference", "gcd (demo)"]
    assert "ROUGE-1 44.4, ROUGE-2 28.6, ROUGE-L 44.4" in text(section)


def test_the_page_opens_with_scores_of_all_and_has_each_documents_facts(call):
    story = "the dog did not bark . it slept ."
    decode_folder(
        "a", ["the dog did bark .", "it slept ."], ["it slept"] * 2, [story] * 2
    )
    call(report_command.main, "a", max_examples=1)
    markup = Path("report.html").read_text(encoding="utf-8")
    table = ElementTree.fromstring(re.search("<table>.*</table>", markup)[0])
    _, ours, lead = ([text(cell) for cell in row] for row in table.iter("tr"))
    assert (ours[0], lead[0], ours[5]) == ("a", "Lead-3", "measured on 2 documents")
    assert float(ours[1].split()[0]) == pytest.approx(50, abs=2)
    assert markup.index("<table>") < markup.index("<main>")
    [section] = written()
    zeros = {"ROUGE-1": 0, "ROUGE-2": 0, "ROUGE-L": 0}
    assert json.loads(section.get("data-facts")) == [["a", zeros, ["negation"]]]
    assert "Warnings: negation" in text(section)


@pytest.mark.parametrize(("stripped", "attended"), [(True, "c"), (False, "<b>")])
def test_attention_falls_on_the_words_that_the_model_read(call, stripped, attended):
    texts = ["<b> z"], ["r"], ["a , <b> c d"]
    decode_folder("a", *texts, model="gcd", strip_punctuation=stripped)
    saved = {
        "article_lst": ["a", *[","] * (not stripped), "__&lt;b&gt;__", "c", "d"],
        "decoded_lst": ["&lt;b&gt;", "z"],
        "attn_dists": [[0.29, 0.01, 0.7], [1, 0, 0], [0, 1, 0]],
        "p_gens": [[0.25], [0.5], [1]],
    }
    path = Path("a/attention/000000_attn_vis_data.json")
    files.write_json(path, saved)
    call(report_command.main, "a")
    [section] = written()
    first, _ = section.findall(".//span[@data-attention]")
    assert (text(first), first.get("data-pgen")) == ("<b>", "0.25")
    weights = json.loads(first.get("data-attention"))
    found = [(article(section, start, stop), w) for start, stop, w in weights]
    assert found == [(attended, 0.7), ("a", 0.29)]

    files.write_json(path, saved | {"decoded_lst": ["other"]})
    assert "another summary" in call(report_command.main, "a", check=False).error
