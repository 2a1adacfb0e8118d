import io
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import data_prep.cli
import tf_summ as package
from tf_summ.cli import main_command

TEXTS = [
    "A fire broke out at the school in Zoëville on Monday. "
    "Ana O’Neil, a local nurse, led six people to safety!",
    "",
    "<s> [STOP] <script>alert(1)</script> 東京 won the chess title — on Friday",
    "?!",
]


@pytest.fixture(scope="module")
def trained(tmp_path_factory, chunks):
    log = tmp_path_factory.mktemp("log")
    flags = "--model=gcd --hidden_dim=8 --emb_dim=6 --batch_size=8 --max_steps=30"
    flags += " --select_by=loss --max_enc_steps=18"
    flags += " --min_dec_steps=8 --max_summary_steps=12"
    assert (
        main_command.main(
            [f"--log_root={log}", f"--data_path={chunks}/train_*", *flags.split()]
        )
        == 0
    )
    return log


@pytest.fixture(scope="module")
def expected(trained):
    summarizer = package.Summarizer.load(trained / "gcd")
    found = list(summarizer.explain(TEXTS))
    assert summarizer.summarize(iter(TEXTS)) == [summary.text for summary in found]
    assert summarizer.summarize(TEXTS[0]) == found[0].text
    assert [bool(summary.text) for summary in found] == [True, False, True, True]
    assert found[0].copies
    return found


@pytest.fixture(autouse=True)
def _copy_of_the_run(trained, tmp_path):
    shutil.copytree(trained, tmp_path / "log")


def test_a_table_keeps_its_rows_in_place(tf_summ, expected):
    Path("in.jsonl").write_text("".join(json.dumps({"Text": t}) + "\n" for t in TEXTS))
    result = tf_summ(
        "summarize", input="in.jsonl", article_column="text", output_format="jsonl"
    )
    rows = list(map(json.loads, result.out.splitlines()))
    assert [row["summary"] for row in rows] == [summary.text for summary in expected]
    assert [row["row"] for row in rows] == [1, 2, 3, 4]
    for copy in rows[0]["copied"]:
        source = TEXTS[0][copy["article_start"] : copy["article_end"]]
        assert source.lower() == rows[0]["summary"][copy["start"] : copy["end"]].lower()
    assert TEXTS[0][: rows[0]["cut_at"]].endswith("nurse, led")
    assert "1 of 4 articles ran past --max_enc_steps=18" in result.err


def test_a_folder_and_standard_input(tf_summ, expected, monkeypatch):
    Path("my news").mkdir()
    Path("my news/a.txt").write_bytes(f"{TEXTS[0]}\r\n".encode("utf-8-sig"))
    Path("my news/b.story").write_text(
        f"{TEXTS[2]}\n\n@highlight\n\nthe answer", "utf-8"
    )
    assert tf_summ("summarize", input="my news").out.splitlines() == [
        *("==> my news/a.txt <==", expected[0].text),
        *("==> my news/b.story <==", expected[2].text),
    ]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TEXTS[2].encode())))
    page = tf_summ("summarize", output_format="html").out
    assert "&lt;" in page
    assert "<script>alert" not in page


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (bytes(range(256)), "not UTF-8"),
        ("a".encode("utf-16-le"), "not UTF-8"),
        (b"a " * 500_001, "over 1,000,000"),
    ],
    ids=["binary", "utf-16 without a mark", "long"],
)
def test_bad_files_are_named(tf_summ, content, message):
    Path("a.txt").write_bytes(content)
    assert (
        f"a.txt is {message}" in tf_summ("summarize", input="a.txt", check=False).error
    )


def test_a_piped_table(tf_summ, expected, monkeypatch):
    piped = "".join(json.dumps({"article": text}) + "\n" for text in TEXTS)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(piped.encode())))
    lines = tf_summ("summarize", input_format="jsonl").out.splitlines()
    assert lines == [summary.text for summary in expected]


def test_a_demo_run_gives_way_to_the_shipped_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = Path("log/gcd/config.json")
    config.write_text(json.dumps(json.loads(config.read_text()) | {"demo": True}))
    assert package.Summarizer.load().run.folder.path.name == "shipped"


@pytest.mark.slow
def test_the_export_gives_the_same_tokens_without_our_package(tf_summ, expected):
    tf_summ("export", export_dir="out/model")
    assert "not empty" in tf_summ("export", export_dir="out/model", check=False).error
    code = """
import json, sys
sys.modules["tf_summ"] = None
import tensorflow as tf, tensorflow_text
found = tf.saved_model.load("out/model")(json.load(sys.stdin))["summary"].numpy()
print(json.dumps([text.decode().split() for text in found]))
"""
    result = subprocess.run(
        [sys.executable, "-c", code],
        input=json.dumps(TEXTS),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout) == [summary.tokens for summary in expected]


@pytest.mark.slow
def test_real_rows_go_from_a_table_to_summaries(tf_summ, call, real_data):
    table = real_data / "raw/test_first500.csv"
    call(data_prep.cli.main, input=table)
    tf_summ("train", hidden_dim=8, emb_dim=6, max_enc_steps=50, max_steps=2)
    assert "F1 on 32 documents" in tf_summ("decode", max_dec_steps=36).out
    lines = tf_summ("summarize", input=table, max_dec_steps=36, max_examples=32).out
    assert [bool(line) for line in lines.splitlines()] == [True] * 32


def test_importing_the_package_changes_no_global_state():
    code = """
import logging, os, sys
before = dict(os.environ), list(logging.root.handlers)
import tf_summ
assert before == (dict(os.environ), logging.root.handlers)
assert not {"tensorflow", "absl"} & sys.modules.keys()
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_missing_values_among_a_callers_texts(call):
    summarizer, text = (
        package.Summarizer.load("shipped"),
        "The dam held \ud83d in the storm.",
    )
    found = summarizer.summarize([None, float("nan"), text])
    assert found == ["", "", text.replace("\ud83d", "\ufffd")]
    assert summarizer.summarize(None) == ""
    with pytest.raises(package.UserError, match="Text 1 is int; give strings"):
        summarizer.summarize(["It rained.", 3])
    with pytest.raises(package.UserError, match="Text 0 is bytes"):
        summarizer.summarize(b"It rained.")
