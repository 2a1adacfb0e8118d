import gzip
import json
import subprocess
import sys

import pytest

from tests.table_samples import (
    CASES,
    COLUMNS,
    CSV,
    JSONL,
    ROWS,
    as_parquet,
    as_workbook,
    save,
)
from tf_summ.common.errors import UserError
from tf_summ.text import tables

OBJECTS = list(map(json.loads, JSONL.splitlines()))
SHEET = [COLUMNS, *ROWS]
TABLES = {
    "plain.csv": CSV,
    "bom and spaces.CSV": "\ufeff" + CSV,
    "crlf.csv": CSV.replace('"\n', '"\r\n').replace("s\n", "s\r\n"),
    "semicolons.csv": CSV.replace("e,h", "e;h")
    .replace('","', '";"')
    .replace(".,", ".;"),
    "tabs.tsv": CSV.replace("e,h", "e\th").replace('","', '"\t"').replace(".,", ".\t"),
    "header.csv": CSV.replace("article,highlights", '" Article ", HIGHLIGHTS'),
    "title.csv": 'Our "news", by article\n\n' + CSV,
    "blank.csv": CSV.replace('Two"\n', 'Two"\n\n  \narticle,highlights\n') + ",\n,\n",
    "windows.csv": CSV.replace("\n", "\r\n").encode("utf-16"),
    "packed.csv.gz": gzip.compress(CSV.encode("utf-16")),
    "packed.JSONL.GZ": gzip.compress(JSONL.encode()),
    "packed.parquet.gz": gzip.compress(as_parquet(ROWS)),
    "indented.json": json.dumps(OBJECTS, indent=2),
    "plain.xlsx": as_workbook(news=SHEET),
    "untidy.xlsx": as_workbook(
        notes=[["About the article"]],
        news=[["Title"], [], COLUMNS, (ROWS[0][0], "One_x000D_\nTwo"), ROWS[1], [" "]],
    ),
    "plain.jsonl": JSONL,
    "untidy.jsonl": "\ufeff\r\n" + JSONL.replace("article", "Article"),
    "lists.jsonl": JSONL.replace('"One\\nTwo"', '["One", "Two"]').replace(
        ': ""', ": null"
    ),
    "plain.parquet": as_parquet(ROWS),
}


@pytest.mark.parametrize("name", TABLES)
def test_tables_as_people_save_them(tmp_path, name):
    path = save(tmp_path / name, TABLES[name])
    assert list(tables.read(path, COLUMNS)) == ROWS
    assert list(tables.read(path, ["highlights"])) == [row[1:] for row in ROWS]


WITH_AN_EMPTY_ROW = {
    "quotes.csv": 'article\nA, b\n""\nC\n\n',
    "blank.csv": "article\nA, b\n\nC\n",
    "cell.csv": 'id,article\n1,"A, b"\n2,\n\n3,C\n',
    "row.tsv": "id\tarticle\n1\tA, b\n\t\n3\tC\n\t\n",
    "row.xlsx": as_workbook(news=[["article"], ["A, b"], [], ["C"]]),
}


@pytest.mark.parametrize("name", WITH_AN_EMPTY_ROW)
def test_an_empty_text_keeps_its_row(tmp_path, name):
    path = save(tmp_path / name, WITH_AN_EMPTY_ROW[name])
    assert list(tables.read(path, ["article"])) == [("A, b",), ("",), ("C",)]


BAD_TABLES = {
    "binary.csv": (as_workbook(news=SHEET), "is not UTF-8"),
    "cut.csv.gz": (gzip.compress(CSV.encode())[:-9], "is damaged or not gzipped"),
    "bomb.csv.gz": (gzip.compress(CSV.encode() + b"a" * 2**24), "expands more than"),
    "bomb.xlsx": (
        as_workbook(a=[[f"{i}" + "a" * 30_000] for i in range(300)]),
        "expands",
    ),
    "text.xlsx": (CSV, "is not an .xlsx workbook"),
    "empty.xlsx": (as_workbook(), "is empty"),
    "other.xlsx": (as_workbook(a=[["text"]]), r"no column 'article' among \['text'\]"),
    "sheets.xlsx": (
        as_workbook(train=SHEET, test=SHEET),
        r"sheets \['train', 'test'\]",
    ),
    "error.xlsx": (as_workbook(a=[*SHEET, ["#NAME?"]]), "row 4 holds Excel's error"),
    "deep.json": ("[" * 100_000, "too deep"),
    "cut.json": ("\n" + json.dumps(OBJECTS, indent=2)[:-2], "line 10: Expecting"),
    "empty.csv": ("", "is empty"),
    "other.csv": ("text;gist\na;b", r"no column 'article' among \['text', 'gist'\]"),
    "twice.csv": ("article,Article,highlights\n", "two columns are named 'article'"),
    "comma.csv": (CSV + "a, b,c\n", "line 5: the header has 2 cells, but this row 3"),
    "break.csv": (CSV + "a\nb,c\n", "line 5: the header has 2 cells, but this row 1"),
    "quote.csv": (CSV + 'a,"b\nc,d\n', "line 5: unexpected end of data"),
    "long.csv": (CSV + "a" * 1_000_001 + ",b", "line 5: .*over 1,000,000 characters"),
    "long.jsonl": (JSONL.replace("One", "a" * 10**6), "line 1: 'highlights' is over"),
    "cut.jsonl": (JSONL[:-9], "line 2: .*one JSON object a line"),
    "array.json": ('["a"]', "item 1 is no object"),
    "key.jsonl": (JSONL + '{"article": ""}', "line 3: no column 'highlights'"),
    "number.jsonl": (JSONL.replace(': ""', ": 7"), "line 2: 'highlights' holds 7"),
    "half.jsonl": (JSONL.replace("One", r"\ud83d"), "line 1: .*half of a character"),
    "cut.parquet": (as_parquet(ROWS)[:-9], "is damaged or not Parquet"),
}


@pytest.mark.parametrize("name", BAD_TABLES)
def test_a_bad_table_is_named_with_its_cause(tmp_path, name):
    content, message = BAD_TABLES[name]
    with pytest.raises(UserError, match=f"{name}.*{message}"):
        list(tables.read(save(tmp_path / name, content), COLUMNS))


CAFE = [
    ("Café owner José said “yes”, at £5.\nSecond line; ok.", "Sum one.\nSum two."),
    ("Second article, here.", "Sum B."),
    ("Third article.", "Sum C."),
]


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("windows_1252.csv", CAFE),
        ("utf_16.csv", CAFE),
        ("array.json", CAFE),
        ("opening_quote.tsv", [('"We won," he said.', "They won.")]),
        ("nan.jsonl", [("a", "b"), ("", "b")]),
    ],
)
def test_saved_files(name, rows):
    assert list(tables.read(CASES / name, COLUMNS)) == rows


def test_stray_quotes_never_merge_rows():
    with pytest.raises(UserError, match="line 2: a quote joins 3 lines"):
        list(tables.read(CASES / "stray_quotes.tsv", COLUMNS))


def test_a_tsv_that_never_quotes(tmp_path):
    rows = [('"We won, he said.', "A"), ('He said "no".', '"No" it is'), ("B", '"C')]
    text = "".join("\t".join(row) + "\n" for row in [COLUMNS, *rows])
    assert list(tables.read(save(tmp_path / "a.tsv", text), COLUMNS)) == rows


@pytest.mark.parametrize(
    "name", ["plain.csv", "plain.jsonl", "plain.parquet", "plain.xlsx"]
)
def test_optional_columns_may_be_absent(tmp_path, name):
    rows = tables.read(
        save(tmp_path / name, TABLES[name]), ["article"], ["id", "highlights"]
    )
    assert list(rows) == [(article, "", gist) for article, gist in ROWS]


def test_a_line_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("tf_summ.text.columns._MAX_HELD_CHARACTERS", 50)
    for name in ["plain.jsonl", "indented.json"]:
        with pytest.raises(
            UserError, match="over 50 characters; save it as JSON Lines"
        ):
            list(tables.read(save(tmp_path / name, TABLES[name]), COLUMNS))


def test_a_csv_file_loads_no_heavy_library():
    code = f"""
import pathlib, sys
from tf_summ.text import tables
list(tables.read(pathlib.Path({str(CASES / "utf_16.csv")!r}), ["article"]))
print(*{{"tensorflow", "pyarrow", "openpyxl", "filelock"}} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "\n"
