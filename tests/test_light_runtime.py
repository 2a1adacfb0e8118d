"""Summaries without TensorFlow: equal to Keras's, and at home in other processes."""

import json
import pickle
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tf_summ as package
from tf_summ.export import onnx_model
from tf_summ.inference.portable import PortableNetwork
from tf_summ.runs.paths import SHIPPED
from tf_summ.testing import toys
from tf_summ.text import tokenizer
from tf_summ.text.styles import STYLES

ROOT = Path(__file__).parents[1]
ARTICLE = (ROOT / "docs/article.txt").read_text("utf-8")
RELEASED = ROOT / "tests/released_runs"


def python(code, *args):
    command = [sys.executable, "-c", textwrap.dedent(code), *map(str, args)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=200)
    assert result.returncode == 0, result.stderr
    return result.stdout


def loads_tensorflow(run):
    code = """
        import sys, tf_summ
        assert tf_summ.Summarizer.load(sys.argv[1]).summarize("The dam has held.")
        print(bool({"tensorflow", "keras"} & sys.modules.keys()))
    """
    return python(code, run) == "True\n"


def test_the_shipped_model_needs_no_tensorflow():
    assert not loads_tensorflow("shipped")


def test_the_shipped_onnx_model_is_that_of_the_shipped_network(real_data):
    lines = (real_data / "outlets/xsum.jsonl").read_text("utf-8").splitlines()[:32]
    texts = [json.loads(line)["article"] for line in lines]
    light, keras = (
        package.Summarizer.load("shipped", runtime=name).summarize(texts)
        for name in ("auto", "keras")
    )
    assert light == keras


@pytest.mark.parametrize(
    "changes", [{}, {"selector": "words", "word_facts": False}], ids=["counts", "words"]
)
def test_onnx_gives_the_networks_importance(changes):
    network = toys.network("best", **changes)
    article = toys.batch(network).article
    found = PortableNetwork(onnx_model.convert(network)).importance(article)
    for ours, expected in zip(found, network.importance(article), strict=True):
        real = article.mask if ours.ndim > 1 else ...
        # ONNX Runtime's sigmoid has an absolute error of about 1e-7.
        np.testing.assert_allclose(ours[real], expected.numpy()[real], 1e-4, 1e-6)


def test_a_stored_run_is_converted_once_and_again_if_that_is_damaged(call):
    run = shutil.copytree(RELEASED / "v1_best", Path("run"))
    expected = package.Summarizer.load(run).summarize(ARTICLE)
    assert not loads_tensorflow(run)
    (model,) = run.glob("*/*.onnx")
    model.write_bytes(model.read_bytes()[:100])
    assert package.Summarizer.load(run).summarize(ARTICLE) == expected

    for data in run.glob("*/*.data-*"):
        data.write_bytes(data.read_bytes()[:-1] + b"!")
    with pytest.raises(package.UserError, match="Cannot read the checkpoint"):
        package.Summarizer.load(run)


@pytest.mark.usefixtures("fake_step")
@pytest.mark.slow
def test_training_and_export_leave_a_portable_model(tf_summ, tiny):
    tf_summ("train", model="best", max_steps=1, select_by="loss", **tiny)
    assert not loads_tensorflow("log/best")
    tf_summ("export", export_dir="out", export_format="onnx", max_sentences=1)
    expected = package.Summarizer.load("log/best", max_sentences=1).summarize(ARTICLE)
    shutil.rmtree("log")
    assert {p.name for p in Path("out").iterdir()} == {
        "config.json",
        "model.onnx",
        "vocab",
    }
    assert package.Summarizer.load("out").summarize(ARTICLE) == expected
    assert "is an export" in tf_summ("eval", log_root="out", check=False, **tiny).error


def test_shipped_names_the_packaged_model_whatever_is_in_log(tf_summ, tiny):
    shutil.copytree(RELEASED / "v1_gcdc", "log/shipped")
    assert package.Summarizer.load("shipped").run.folder.path == SHIPPED
    assert package.Summarizer.load("log/shipped").run.config.model == "gcdc"
    out = tf_summ("summarize", exp_name="shipped", input=ROOT / "docs/article.txt").out
    assert out.startswith("A lifeboat crew rescued")
    assert "does not change" in tf_summ("train", exp_name="shipped", check=False).error


def test_a_row_is_no_list_of_texts():
    with pytest.raises(package.UserError, match="not a dict"):
        package.Summarizer.load("shipped").summarize({"article": ARTICLE})


def test_a_copy_keeps_its_flags_in_another_folder(call, monkeypatch):
    summarizer = package.Summarizer.load(max_sentences=1)
    pickled = pickle.dumps(summarizer)
    shutil.copytree(RELEASED / "v1_gcdc", "other/log/gcdc")
    monkeypatch.chdir("other")
    assert len(pickled) < 1000
    assert pickle.loads(pickled).summarize(ARTICLE) == summarizer.summarize(ARTICLE)
    assert summarizer.summarize(ARTICLE).count(".") == 1


@pytest.mark.parametrize(
    "run", ["shipped", pytest.param(RELEASED / "v1_gcdc", marks=pytest.mark.slow)]
)
def test_a_summarizer_survives_a_fork(run):
    code = """
        import multiprocessing, sys, tf_summ
        summarizer = tf_summ.Summarizer.load(sys.argv[1])
        expected = summarizer.summarize(sys.argv[2])

        def inherited(text):
            return summarizer.summarize(text)

        with multiprocessing.get_context("fork").Pool(1) as pool:
            for function in (inherited, summarizer.summarize):
                print(pool.apply(function, sys.argv[2:]) == expected != "")
    """
    assert python(code, run, ARTICLE) == "True\nTrue\n"


WORDS = """
    a The it won't cannot gonna Mr. U.S. Inc. No. etc. A. 5 12 1/2 3,000.5 -4 5km °C
    anti-war 22-year-old o'clock '90s y'all cnn.com http://a.b/c a@b.c #tag $ £ ½ … _
    . ... ! ? , : ; - -- — ( ) [ " ' “ ” ’ ` * É ß İ 中 。 😀 (12) 555-1234
"""
GAPS = [*"   \n\t\r\xa0\xad\u200d\u0301\x1b\u2028", "\n\n", "word " * 8]
PIECES = st.sampled_from(WORDS.split()) | st.sampled_from(GAPS)


@pytest.mark.parametrize("style", STYLES)
@settings(derandomize=True, database=None, deadline=None, max_examples=25)
@given(st.lists(st.lists(PIECES, max_size=30), min_size=20, max_size=20), st.booleans())
def test_both_engines_give_the_same_tokens(style, pieces, spaced):
    assert_same_tokens([(" " * spaced).join(row) for row in pieces], style)


@pytest.mark.parametrize("style", STYLES)
def test_both_engines_agree_on_real_articles(real_data, style):
    for outlet in ("bbc", "inshorts", "xsum"):
        lines = (real_data / f"outlets/{outlet}.jsonl").read_text("utf-8").splitlines()
        assert_same_tokens([json.loads(line)["article"] for line in lines[:60]], style)


def assert_same_tokens(texts, style):
    rows = (ragged.to_list() for ragged in tokenizer.tokenize(texts, style))
    for text, words, starts, ends in zip(texts, *rows, strict=True):
        ours, places = tokenizer.words_and_places(text, style)
        assert ours == [word.decode() for word in words], text
        offsets = np.cumsum([0, *(len(character.encode()) for character in text)])
        assert [offsets[place.start] for place in places] == starts, text
        assert [offsets[place.stop] for place in places] == ends, text


@pytest.mark.slow
def test_the_recipe_for_spark(tmp_path, monkeypatch):
    pytest.importorskip("pyspark")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    page = (ROOT / "docs/summarizing.md").read_text("utf-8")
    (recipe,) = (
        b.partition("```")[0] for b in page.split("```python")[1:] if "rdd" in b
    )
    rows = [
        {"id": number, "article": f"The dam held {number} days."} for number in (2, 3)
    ]
    Path("news.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    session = """
from pyspark.sql import SparkSession
spark = SparkSession.builder.master("local[2]").config("spark.ui.enabled", False)
spark = spark.getOrCreate()
"""
    python(session + recipe)
    lines = [
        x for p in Path("summaries").glob("*.json") for x in p.read_text().splitlines()
    ]
    found = sorted(map(json.loads, lines), key=lambda row: row["id"])
    assert found == [row | {"summary": row["article"]} for row in rows]


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_light_install(tmp_path, source):
    def run(*command, check=True):
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert (result.returncode == 0) == check, result.stderr
        return result.stdout + result.stderr

    if not (ROOT / ".git").exists():
        pytest.skip("This is no clone")
    pip, url = [sys.executable, "-m", "pip"], f"git+{ROOT.as_uri()}#subdirectory=light"
    if source == "wheel":
        run(*pip, "wheel", "--no-deps", url)
        (url,) = tmp_path.glob("*.whl")
    run(sys.executable, "-m", "venv", "--without-pip", "env")
    run(*pip, "--python", "env/bin/python", "install", url)
    files = [path for path in (tmp_path / "env").rglob("*") if not path.is_symlink()]
    assert sum(path.stat().st_size for path in files) < 300e6

    article = ROOT / "docs/article.txt"
    run("env/bin/tf-summ", "--mode=summarize", f"--input={article}", "--output=a.txt")
    assert "rescued 14 passengers" in (tmp_path / "a.txt").read_text()
    scores = run("env/bin/tf-summ-score", "--decoded=a.txt", "--reference=a.txt")
    assert "100.00" in scores
    assert "100.00" in run("env/bin/tf-summ-tables", "a.txt", "--reference=a.txt")
    assert "needs TensorFlow" in run("env/bin/tf-summ", "--mode=train", check=False)
    assert "install matplotlib" in run("env/bin/tf-summ-figures", "a.txt", check=False)
    assert "pip install fastapi" in run("env/bin/tf-summ", "--mode=serve", check=False)
