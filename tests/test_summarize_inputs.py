import gzip
import io
import os
import sys
from pathlib import Path

import pytest

from tests.table_samples import CASES, COLUMNS, ROWS, as_parquet, as_workbook, save
from tf_summ.cli import inputs
from tf_summ.common.errors import UserError
from tf_summ.text import tables

CRASH = "A man was hurt in a crash on Monday."
RACE = "A woman won the city marathon on Sunday."


def texts(source, input_format=""):
    return [
        item.text
        for item in inputs.Source(str(source), "article", input_format).survey().inputs
    ]


@pytest.fixture
def pipe(monkeypatch):
    def fill(content):
        reader, writer = os.pipe()
        with open(writer, "wb") as file:
            file.write(content)
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(open(reader, "rb")))  # noqa: SIM115
        return "-"

    return fill


def test_an_empty_row_keeps_the_later_ones_in_place():
    found = list(inputs.Source(str(CASES / "empty_row.csv"), "article"))
    assert [(item.row, item.text) for item in found] == [(1, CRASH), (2, ""), (3, RACE)]


def test_a_table_named_as_text():
    path = CASES / "excel_tabs.txt"
    with pytest.raises(UserError, match="looks like a table; give --input_format=tsv"):
        texts(path)
    assert texts(path, "tsv") == [CRASH, RACE]
    assert texts(path, "text") == [path.read_text()]


@pytest.mark.parametrize(
    ("name", "input_format", "count"),
    [("piped.jsonl", "jsonl", 2), ("array.json", "json", 3), ("utf_16.csv", "csv", 3)],
)
def test_a_piped_table_needs_its_format(pipe, name, input_format, count):
    content = (CASES / name).read_bytes()
    with pytest.raises(UserError, match=f"Standard input .*_format={input_format},"):
        texts(pipe(content))
    assert len(texts(pipe(content), input_format)) == count


@pytest.mark.parametrize("input_format", ["parquet", "xlsx"])
def test_a_piped_binary_table(pipe, input_format):
    content = {"parquet": as_parquet(ROWS), "xlsx": as_workbook(a=[COLUMNS, *ROWS])}
    assert texts(pipe(content[input_format]), input_format) == [row[0] for row in ROWS]


@pytest.mark.parametrize(
    "text",
    [
        "id,text\n1,A\n",
        "article\nA\nB\n",
        "Our news\n\nThe Id;Article\n1;A\n",
        "id, article\n1, A\n",
        "\nid|article\n\n1|A\n",
    ],
)
def test_what_looks_like_a_table(text):
    assert tables.likely_format(text, "article") == "csv"


def test_prose_does_not_look_like_a_table():
    samples = [
        p.read_text("utf-8") for p in Path(__file__).with_name("texts").iterdir()
    ]
    samples += [
        "Hello, world\nIt is me, Ann\n",
        "Any book, article, or film\nmay be sold, lent, or given\n",
        "[Updated] A man was hurt.\n",
        "\tIndented\n\tlines\n",
        "Article\nA man was hurt.\n",
    ]
    assert [text for text in samples if tables.likely_format(text, "article")] == []


def test_stories_lose_their_highlights(tmp_path, pipe):
    story = f"{CRASH}\r\n\r\n @Highlight\r\n\r\nMan hurt".encode()
    assert texts(save(tmp_path / "A.STORY", story)) == [f"{CRASH}\n\n"]
    assert texts(save(tmp_path / "a.story.gz", gzip.compress(story))) == [
        f"{CRASH}\n\n"
    ]
    assert texts(pipe(story), "story") == [f"{CRASH}\n\n"]


def test_an_unknown_format_is_refused():
    with pytest.raises(UserError, match="is xml, but must be one of text, story, csv"):
        texts("-", "xml")
