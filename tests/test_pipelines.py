"""Tables in and out of summarize mode, folders, streams and several processes."""

import csv
import datetime
import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import openpyxl
import pyarrow
import pytest
from pyarrow import parquet

from tf_summ.common import files
from tf_summ.inference import workers

COMMAND = [sys.executable, Path(__file__).parents[1] / "run_summarization.py"]
COMMAND += ["--mode=summarize"]
ROWS = [
    {"id": "007", "Article": "The dam has held.", "note": 'a, "b"\nc', "summary": "x"},
    {"id": "8", "Article": "", "note": "=SUM(A1)", "summary": ""},
    {"id": "-9", "Article": "Prices rose in Köln.", "note": "@home", "summary": "z"},
]


def save(name, rows=ROWS):
    if name.endswith(".csv"):
        with open(name, "w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    elif name.endswith(".xlsx"):
        book = openpyxl.Workbook()
        for row in [rows[0], *(row.values() for row in rows)]:
            book.active.append(list(row))
        book.active["C3"].data_type = "s"
        book.save(name)
    elif name.endswith(".parquet"):
        parquet.write_table(pyarrow.Table.from_pylist(rows), name)
    else:
        files.write_rows(Path(name), rows)
    return name


def table(name):
    with open(name, encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("name", ["in.csv", "in.jsonl", "in.xlsx", "in.parquet"])
def test_other_columns_pass_through_and_stay_text(tf_summ, name):
    result = tf_summ("summarize", input=save(name), output="out.csv")
    assert result.out == ""
    assert "column 'summary' is 'input_summary'" in result.err
    assert table("out.csv") == [
        ["id", "Article", "note", "input_summary", "summary"],
        ["007", "The dam has held.", 'a, "b"\nc', "x", "The dam has held."],
        ["8", "", "'=SUM(A1)", "", ""],
        ["-9", "Prices rose in Köln.", "'@home", "z", "Prices rose in Köln."],
    ]
    tf_summ("summarize", input=name, output="out.jsonl")
    for found, row in zip(files.read_rows(Path("out.jsonl")), ROWS, strict=True):
        expected = row["id"], row["note"], row["summary"], row["Article"]
        assert (
            tuple(map(found.get, ["id", "note", "input_summary", "summary"]))
            == expected
        )


def test_json_keeps_its_types_and_late_keys(tf_summ):
    rows = [
        {"article": "It rained.", "n": 1},
        {"article": "", "tags": ["a"], "n": None},
    ]
    out = tf_summ("summarize", input=save("in.jsonl", rows), output_format="jsonl").out
    first, second = map(json.loads, out.splitlines())
    assert (first["n"], second["n"], second["tags"]) == (1, None, ["a"])
    tf_summ("summarize", input="in.jsonl", output="out.csv")
    assert table("out.csv")[::2] == [
        ["article", "n", "tags", "summary"],
        ["", "", '["a"]', ""],
    ]


def test_nulls_as_spark_and_pandas_write_them(tf_summ):
    rows = [{"article": "It rained.", "v": {"x": [float("nan")]}}, {"id": 2}]
    result = tf_summ("summarize", input=save("in.jsonl", rows), output_format="jsonl")
    first, second = map(json.loads, result.out.splitlines())
    assert (first["v"], second["id"], second["summary"]) == ({"x": [None]}, 2, "")
    assert "1 of 2 articles are empty" in result.err


def test_typed_cells_read_as_they_are_shown(tf_summ):
    book = openpyxl.Workbook()
    book.active.append(["article", "zip", "day", "none"])
    book.active.append(["It rained.", 501, datetime.date(2024, 3, 1), "-"])
    book.active["B2"].number_format = "00000"
    book.save("in.xlsx")
    tf_summ("summarize", input="in.xlsx", output="out.csv")
    assert table("out.csv")[1][1:4] == ["00501", "2024-03-01", "-"]
    times = pyarrow.array([1], pyarrow.timestamp("ns"))
    parquet.write_table(pyarrow.table({"article": ["Hi."], "at": times}), "in.parquet")
    tf_summ("summarize", input="in.parquet", output="out.csv")
    assert table("out.csv")[1][1] == "1970-01-01 00:00:00.000000001"


def test_a_pipe_may_pause_inside_a_character():
    data, (reading, writing) = "A café’s owner".encode(), os.pipe()
    os.write(writing, data[:9])
    with open(reading, "rb", 0) as pipe, files.as_text(pipe, "pipe") as reader:
        os.write(writing, data[9:])
        os.close(writing)
        assert reader.read() == data.decode()


def test_an_output_keeps_its_privacy_and_what_a_shell_has_opened(tf_summ):
    path = Path("a.txt")
    path.write_text("The dam has held.")
    with path.open() as file:
        result = subprocess.run(
            [*COMMAND, "--output=a.txt"], stdin=file, capture_output=True, text=True
        )
    assert "is one of the inputs" in result.stderr
    with path.open("a") as file:
        flags = [f"--input={save('in.csv', ROWS[:1])}", "--output=/dev/stdout"]
        subprocess.run([*COMMAND, *flags], stdout=file, check=True)
    assert path.read_text() == "The dam has held.The dam has held.\n"
    path.chmod(0o600)
    tf_summ("summarize", input="in.csv", output=path)
    assert path.stat().st_mode & 0o777 == 0o600


def test_folders_are_read_to_any_depth(tf_summ):
    for name in ("a/1.txt", "a/b/c/2.txt", "a/.git/3.txt", "a/desktop.ini"):
        files.write_text(Path(name), f"The dam held {name[-5]} days.")
    Path("a/b/loop").symlink_to("..")
    tf_summ("summarize", input="a", output="out.csv")
    assert table("out.csv") == [
        ["file", "summary"],
        ["a/1.txt", "The dam held 1 days."],
        ["a/b/c/2.txt", "The dam held 2 days."],
    ]


def test_no_file_is_lost_to_a_mistake(tf_summ):
    before = Path(save("in.csv")).read_bytes()
    Path("bad.jsonl").write_text('{"article": "It rained."}\n{')
    for flags, message in [
        ({"input": "in.csv", "output": "./in.csv"}, "is one of the inputs"),
        ({"input": ".", "output": "in.csv"}, "is one of the inputs"),
        ({"input": "bad.jsonl", "output": "in.csv"}, "line 2"),
        ({"input": "in.csv", "output": "out.xlsx"}, "we write no .xlsx"),
    ]:
        assert message in tf_summ("summarize", check=False, **flags).error
    assert Path("in.csv").read_bytes() == before


def test_several_processes_keep_the_order_and_show_progress(call):
    rows = [{"article": f"The dam held {n} days."} for n in range(3 * workers.FEW)]
    ours, terminal = pty.openpty()
    flags = [f"--input={save('in.jsonl', rows)}", "--output=out.txt", "--workers=2"]
    size = {"TQDM_NCOLS": "80", "TQDM_NROWS": "24"}
    subprocess.run(
        [*COMMAND, *flags], stderr=terminal, check=True, env=os.environ | size
    )
    assert Path("out.txt").read_text().splitlines() == [r["article"] for r in rows]
    assert f"/{len(rows)}" in os.read(ours, 1 << 16).decode()


def test_a_stream_is_answered_line_by_line(call):
    flags = ["--input_format=jsonl", "--output_format=jsonl"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, *flags], text=True, **pipes) as process:
        for number in range(workers.FEW + 3):
            row = {"id": number, "article": "It rained all day."}
            print(json.dumps(row), file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline())["id"] == number
        _, log = process.communicate("{\n", timeout=60)
    assert process.returncode == 1
    assert f"Standard input, line {workers.FEW + 4}" in log.splitlines()[-1]
