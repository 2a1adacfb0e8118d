import json
import re
import shutil
from pathlib import Path

import pytest

from tf_summ.cli import main_command, score_command
from tf_summ.common import files
from tf_summ.config import Config, preset
from tf_summ.data import demo_corpus, records
from tf_summ.data.records import Pair
from tf_summ.data.vocab import UNK
from tf_summ.decoding import corpus_decoding
from tf_summ.decoding.beam_search import BeamSearch
from tf_summ.see2017 import attention_file

SHORT = {"min_dec_steps": 5, "max_dec_steps": 10}
FOLDER = Path("log/pg/decode_test_400maxenc_4beam_5mindec_10maxdec_ckpt-20")


@pytest.fixture(scope="module")
def trained(tmp_path_factory, chunks):
    log = tmp_path_factory.mktemp("log")
    sizes = ["--hidden_dim=8", "--emb_dim=6", "--batch_size=8", "--max_steps=20"]
    assert (
        main_command.main(
            [f"--log_root={log}", f"--data_path={chunks}/train_*", *sizes]
        )
        == 0
    )
    return log


@pytest.fixture(autouse=True)
def _copy_of_the_run(trained, tmp_path):
    shutil.copytree(trained, tmp_path / "log")


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*.txt")}


def test_files_of_a_decode_folder(tf_summ, call):
    result = tf_summ("decode", **SHORT)
    assert "ROUGE-1.5.5 -n 2 -l 100 -m" in result.out
    assert "one line of tokens" not in result.err
    rows = files.read_rows(FOLDER / "summaries.jsonl")
    assert [row["id"] for row in rows] == list(range(6))
    for row, pair in zip(rows, demo_corpus.pairs("test", 6), strict=True):
        number = f"{row['id']:06d}"
        assert (FOLDER / f"articles/{number}_article.txt").read_text() == pair.article
        reference = (FOLDER / f"reference/{number}_reference.txt").read_text()
        assert reference.split("\n") == pair.reference
        assert (FOLDER / f"decoded/{number}_decoded.txt").read_text().split() == row[
            "tokens"
        ]
        assert 5 <= len(row["tokens"]) <= 10

    line = r"rouge_{}_{}: # with confidence interval \(#, #\)\n"
    block = "".join(line.format("[12l]", m) for m in ("f_score", "recall", "precision"))
    block = block.replace("#", r"\d\.\d{4}")
    results = (FOLDER / "ROUGE_results.txt").read_text()
    assert re.fullmatch(f"(\nROUGE-[12l]:\n{block}){{3}}", results)
    again = json.loads(call(score_command.main, FOLDER, "--json").out)
    assert f"rouge_1_f_score: {again['rouge_1_f_score']:.4f} " in results
    assert files.read_json(FOLDER / "settings.json")["rouge_args"] == "-n 2 -l 100 -m"
    assert "is finished" in tf_summ("decode", check=False, **SHORT).error


def test_an_unfinished_folder_is_resumed_but_never_mixed(tf_summ, call, chunks):
    tf_summ("decode", **SHORT)
    whole, summaries = contents(FOLDER), FOLDER / "summaries.jsonl"
    lines = summaries.read_text().splitlines(keepends=True)
    summaries.write_text("".join(lines[:2]) + lines[2][:9])
    for path in [FOLDER / "ROUGE_results.txt", *FOLDER.glob("*/00000[345]*")]:
        path.unlink()
    assert "only 2 of its 6" in call(score_command.main, FOLDER, check=False).error

    shutil.copy(chunks / "val_000.bin", "test_other.bin")
    assert (
        "with other articles, data;"
        in tf_summ("decode", data_path="test_other.bin", check=False, **SHORT).error
    )
    assert "from article 2" in tf_summ("decode", **SHORT).err
    assert contents(FOLDER) == whole
    assert len(files.read_rows(summaries)) == 6


@pytest.mark.slow
def test_without_perl_a_second_decode_gives_the_same_files(tf_summ, monkeypatch):
    tf_summ("decode", **SHORT)
    first = contents(FOLDER)
    shutil.rmtree(FOLDER)
    monkeypatch.setenv("PATH", "")
    assert "Python scorer stands in" in tf_summ("decode", **SHORT).err
    assert contents(FOLDER) == first


def test_summaries_of_unk_draw_a_warning(tf_summ, monkeypatch):
    def unknowns(self, article):
        return [([UNK] * 5, -1.0)] * len(article.ids)

    monkeypatch.setattr(BeamSearch, "__call__", unknowns)
    assert "30 of 30 words are [UNK]" in tf_summ("decode", **SHORT).err


def test_articles_without_references_are_decoded_and_not_scored(tf_summ):
    records.write(
        Path("test_a.bin"), [Pair("the fire", ""), Pair("", ""), Pair("a", "")]
    )
    assert "nothing to score" in tf_summ("decode", data_path="test_a.bin", **SHORT).err
    assert len(list((FOLDER / "decoded").iterdir())) == 2


def test_attention_is_saved_for_the_viewer_with_text_kept_as_text(tf_summ):
    records.write(Path("test_a.bin"), [Pair("the <b> fire .", "<s> the <b> zz </s>")])
    tf_summ("decode", "--save_attention", data_path="test_a.bin", **SHORT)
    data = files.read_json(
        Path(f"{FOLDER}_attention/attention/000000_attn_vis_data.json")
    )
    assert data["article_lst"] == ["the", "__&lt;b&gt;__", "fire", "."]
    assert data["abstract_str"] == "the __&lt;b&gt;__ !!__zz__!!"
    assert len(data["p_gens"]) == len(data["attn_dists"]) >= len(data["decoded_lst"])
    assert {len(row) for row in data["attn_dists"]} == {4}
    # The file's values are clipped to [0, 1], so only these would show a wrong one.
    assert all(sum(row) == pytest.approx(1, abs=1e-5) for row in data["attn_dists"])
    assert all(0 < p < 1 for (p,) in data["p_gens"])
    assert (
        Path(f"{FOLDER}_attention/reference/000000_reference.txt").read_text()
        == "the <b> zz"
    )


@pytest.mark.slow
def test_the_watching_decode_goes_round_the_data(tf_summ, monkeypatch):
    write, calls = attention_file.write, []

    def stop_at_the_ninth(*args):
        calls.append(write(*args))
        if len(calls) == 9:
            raise KeyboardInterrupt

    monkeypatch.setattr(attention_file, "write", stop_at_the_ninth)
    result = tf_summ("decode", single_pass=0, check=False, **SHORT)
    assert result.out.count("GENERATED SUMMARY") == 8
    assert "attn_dists" in files.read_json(Path("log/pg/decode/attn_vis_data.json"))


@pytest.mark.parametrize(
    ("config", "data", "name"),
    [
        (
            Config(),
            "pretrained/test_0.bin",
            "test_400maxenc_4beam_35mindec_100maxdec_ckpt-7",
        ),
        (Config(), "val/a.bin", "val_400maxenc_4beam_35mindec_100maxdec_ckpt-7"),
        (
            preset("gcd", max_examples=9),
            "a.bin",
            "data_400maxenc_3beam_35mindec_100maxdec_ckpt-7_block3_nopunct_first9",
        ),
    ],
)
def test_folder_names(config, data, name):
    assert corpus_decoding.folder_name(config, Path(data), "7") == f"decode_{name}"


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("decode stray", "Unexpected argument 'stray'"),
        ("decode --beam=3", "Unknown command line flag 'beam'"),
        ("decode --beam_size=0", "--beam_size is 0, but must be at least 1"),
        ("decode --beam_size=101", "at most 100"),
        ("decode --max_enc_steps=99999999", "at most 10000"),
        ("train --log_root=log/pg/vocab --exp_name=new", "Not a directory"),
        ("decode --rouge_args=-Q", "check --rouge_args"),
        ("summarize --input=a.bin", "give it to --mode=decode"),
        ("train --lr=nan", "finite"),
        ("train --model=big", "must be one of"),
        ("train --single_pass=1", "--single_pass is for eval and decode"),
        ("train --epochs=0 --max_steps=0", "give training an end"),
        ("train --convert_to_coverage_model=1", "needs --coverage=1"),
        ("train --data_path=nowhere/*", "--data_path=nowhere/* matches no file"),
        ("train --emb_dim=7", "--emb_dim=7 contradicts log/pg"),
        ("train --exp_name=new --data_path=log/pg/vocab", "not a .bin"),
        ("decode --noise_at_decode", "--noise_at_decode does nothing in pg"),
        ("train --model=best --coverage=1", "--coverage does nothing in best"),
        ("train --init_from=log/pg", "would train log/pg itself"),
        ("decode --exp_name=pg --model=pgc", "--model=pgc contradicts log/pg"),
        ("decode --vocab_size=20", "--vocab_size=20 contradicts"),
        ("decode --vocab_path=missing", "missing: No such file"),
        ("decode --exp_name=other", "log/other has no checkpoint"),
        ("decode --log_root=other", "holds no trained"),
        ("decode --model=gcd", "holds no trained gcd"),
        (
            "decode --checkpoint=3",
            "no checkpoint '3'; it has bestmodel-20, model.ckpt-20",
        ),
        (
            "decode --min_dec_steps=35 --max_dec_steps=20",
            "--min_dec_steps (35) is above",
        ),
    ],
)
def test_mistakes_get_one_line(tf_summ, args, message):
    assert message in tf_summ(*args.split(), check=False).error


def test_data_of_the_other_token_style_is_refused(tf_summ):
    records.write(Path("train_a.bin"), [Pair("the -lrb- old -rrb- fire", "")])
    error = tf_summ("train", exp_name="new", data_path="train_a.bin", check=False).error
    assert "corenlp3 style, but the vocabulary in corenlp4" in error


def test_data_that_does_not_fit_the_vocabulary_is_refused(tf_summ):
    records.write(Path("test_a.bin"), [Pair("The Fire, Again the", "")])
    assert (
        "75% of the tokens"
        in tf_summ("decode", data_path="test_a.bin", check=False).error
    )
