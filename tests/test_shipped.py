"""The model that ships in the package."""

import json
from pathlib import Path

import pytest

import tf_summ as package
from tf_summ.common import files
from tf_summ.config import preset
from tf_summ.runs.paths import SHIPPED
from tf_summ.runs.run import RunFolder
from tf_summ.scoring import documents, python

ARTICLE = Path(__file__).parents[1] / "docs/article.txt"


def contents():
    return {path: path.stat().st_mtime_ns for path in SHIPPED.rglob("*")}


def test_with_no_run_the_readmes_summary_comes_out(tf_summ):
    before = contents()
    result = tf_summ("summarize", input=ARTICLE)
    assert "shipped model" in result.err
    readme = (ARTICLE.parents[1] / "README.md").read_text("utf-8")
    quoted = " ".join(x[2:] for x in readme.splitlines() if x.startswith("> "))
    assert result.out == quoted + "\n"
    assert package.Summarizer.load().summarize(ARTICLE.read_text("utf-8")) == quoted
    assert contents() == before
    assert sum(path.stat().st_size for path in before) < 20e6


def test_a_named_run_never_falls_back(tf_summ):
    for flags, message in [
        ({"exp_name": "typo"}, "log/typo has no checkpoint"),
        ({"model": "gcd"}, "--log_root=log holds no trained gcd"),
    ]:
        assert (
            message in tf_summ("summarize", input=ARTICLE, check=False, **flags).error
        )
    with pytest.raises(package.UserError, match="typo has no checkpoint"):
        package.Summarizer.load("typo")


def test_it_beats_lead_3_on_validation_articles(tf_summ, real_data):
    path = real_data / "cnndm/val_002.bin"
    tf_summ(
        "decode", exp_name="shipped", data_path=path, max_examples=192, scorer="python"
    )
    (folder,) = Path("log/shipped").glob("decode_*")
    paths = [folder / name for name in ("decoded", "reference", "articles")]
    summaries, references, articles = documents.read_aligned(paths)
    ours, lead = (
        python.score(texts, references).values
        for texts in (summaries, list(map(documents.lead, articles)))
    )
    for key in ("rouge_1_f_score", "rouge_2_f_score", "rouge_l_f_score"):
        assert ours[key] > lead[key]


def test_its_loss_is_what_it_was_when_it_was_trained(tf_summ, real_data):
    path = real_data / "cnndm/val_001.bin"
    found = tf_summ("eval", log_root=SHIPPED, data_path=path, max_examples=192)
    assert json.loads(found.out)["loss"] == pytest.approx(3.104, abs=1e-3)


@pytest.mark.slow
def test_training_starts_from_it(tf_summ, chunks):
    before = contents()
    flags = {"data_path": chunks, "batch_size": 8, "max_enc_steps": 50}
    tf_summ("train", init_from="shipped", max_steps=1, lr=1e-9, **flags)
    assert Path("log/best/vocab").read_bytes() == (SHIPPED / "vocab").read_bytes()
    own, shipped = (
        json.loads(tf_summ("eval", log_root=root, checkpoint=which, **flags).out)
        for root, which in [("log/best", "latest"), (SHIPPED, "best")]
    )
    assert own["step"] == 1
    assert own["loss"] == pytest.approx(shipped["loss"], rel=1e-4)
    assert contents() == before
    assert Path("log/best/train/model.ckpt-0.index").exists()


@pytest.mark.slow
def test_fine_tuning_keeps_the_start_unless_training_beats_it(tf_summ, chunks):
    flags = {"data_path": chunks, "batch_size": 8, "max_enc_steps": 50}
    flags |= {"init_from": "shipped", "max_steps": 2, "select_by": "loss"}
    tf_summ("train", exp_name="gentle", **flags)
    tf_summ("train", exp_name="ruinous", lr=10, **flags)
    for name, best in [("gentle", 2), ("ruinous", 0)]:
        run = RunFolder(Path("log", name))
        rows = files.read_rows(run.best.folder / "metrics.jsonl")
        assert [row["step"] for row in rows] == [0, 2]
        assert run.checkpoint("best").step == best
    assert RunFolder(Path("log/gentle")).saved_settings()["lr"] < preset("best").lr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"init_from": "nowhere"}, "--init_from=nowhere has no checkpoint"),
        ({"hidden_dim": 8}, "--hidden_dim=8 contradicts"),
        ({"model": "gcd"}, "--model=gcd contradicts"),
        ({"data_path": ""}, "give --data_path"),
    ],
)
def test_mistakes_in_starting_from_it(tf_summ, chunks, flags, message):
    flags = {"init_from": "shipped", "data_path": chunks} | flags
    assert message in tf_summ("train", check=False, **flags).error
