import errno
import hashlib
import http.server
import io
import os
import subprocess
import sys
import tarfile
import threading
from pathlib import Path

import pytest

from data_prep import cli, download, preparation, sources, splits
from tests.table_samples import CSV, JSONL, as_parquet, save
from tf_summ.common import files
from tf_summ.data import records, tokens
from tf_summ.data.records import Pair


@pytest.fixture
def prep(call):
    return lambda *args, **flags: call(cli.main, *args, **flags)


def numbered(count):
    rows = (f"Story {i} is here.,Point {i}\n" for i in range(count))
    return "article,highlights\n" + "".join(rows)


def as_archive(members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        for name, text in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            tar.addfile(member, io.BytesIO(text.encode()))
    return buffer.getvalue()


def written(split, folder="data"):
    paths = records.find(f"{folder}/{split}_*.bin")
    return [pair for path in paths for _, pair in records.read(path)]


def articles(split, folder="data"):
    return [pair.article for pair in written(split, folder)]


def listing(folder="data"):
    return sorted(set(os.listdir(folder)) - {".lock"})


def test_stories_follow_the_original(prep):
    story = "\ufeffHello, café\r\n(Again)\r\n\r\n@highlight\r\n\r\n<s> [STOP]\r\n"
    save("my stories/cnn/a.story", story + "@highlight\nHello!")
    save("my stories/cnn/._a.story", b"\xff")
    save("my stories/b.story", "@highlight\nHello")
    result = prep(input="my stories", split="train", token_style="corenlp3")
    assert written("train") == [
        Pair("", "<s> hello . </s>"),
        Pair(
            "hello , café . -lrb- again -rrb- .",
            "<s> < s > -lsb- stop -rsb- . </s> <s> hello ! </s>",
        ),
    ]
    assert Path("data/vocab").read_text("utf-8").startswith(". 4\nhello 3\n! 1\n, 1\n")
    assert result.out == (
        "Kept 2 (2 train); 19 corenlp3 tokens.\n"
        "Incomplete but kept 1 (1 with an empty article).\n"
        "Skipped 0.\n"
    )


def test_chunks_keep_the_order_of_repeated_inputs(prep, monkeypatch):
    monkeypatch.setattr("data_prep.pairs._BATCH_CHARACTERS", 2000)
    monkeypatch.setattr(preparation, "_PROGRESS_INTERVAL_S", 0)
    save("b.csv", numbered(1999).replace("article,highlights", "Full Text,gist"))
    save("a.jsonl", '{"gist": "Last", "full_text": "End"}')
    flags = {"article_column": "full_text", "highlights_column": "gist"}
    result = prep("--input=b.csv", "--input=a.jsonl", split="val", **flags)
    assert listing() == ["val_000.bin", "val_001.bin"]
    assert articles("val") == [f"story {i} is here ." for i in range(1999)] + ["end ."]
    assert "tokenised 2,000" in result.err


def test_the_random_split_hangs_on_the_seed_and_keeps_copies_together(prep):
    save("a.csv", numbered(400) * 2)
    prep(input="a.csv")
    prep(input="a.csv", output="same")
    prep(input="a.csv", output="other", seed=1)
    assert articles("test") == articles("test", "same") != articles("test", "other")
    train, val, test = (set(articles(split)) for split in ("train", "val", "test"))
    assert len(train) + len(val) + len(test) == 400
    assert 10 < len(val) < 30
    assert 10 < len(test) < 30
    vocab = set(Path("data/vocab").read_text().split("\n"))
    assert {f"{i} 4" for i in range(400) if f"story {i} is here ." in train} == {
        line for line in vocab if line[:1].isdigit()
    }


@pytest.mark.parametrize(
    ("train_list", "train", "skipped"),
    [(None, ["e .", "d ."], "1 ("), ("d\n", ["d ."], "2 (1 in no URL list, ")],
)
def test_url_lists_give_the_split_and_the_order(prep, train_list, train, skipped):
    def name(url):
        return hashlib.sha1(url.encode()).hexdigest() + ".story"

    save("a.tgz", as_archive({f"../up/{name(url)}": url + " ." for url in "edcba"}))
    save(f"more/{name('a')}", "Another")
    save("lists/all_test.txt", "a\r\nlost\r\nb\r\n")
    save("lists/all_val.txt", "c")
    if train_list:
        save("lists/all_train.txt", train_list)
    result = prep("--input=a.tgz", "--input=more", url_lists="lists")
    assert articles("test") == ["a .", "b ."]
    assert articles("val") == ["c ."]
    assert articles("train") == train
    assert f"Skipped {skipped}1 named like an earlier story)." in result.out
    assert f"not in the input, such as {name('lost')[:40]}" in result.err
    assert sorted(os.listdir()) == ["a.tgz", "data", "lists", "more"]
    assert not Path("../up").exists()


def test_a_data_set_that_is_split_already_stays_so(prep):
    save("set/Train.csv", numbered(30))
    save("set/dev.jsonl", JSONL)
    result = prep(input="set")
    assert result.out.startswith("Kept 32 (30 train, 2 val)")
    assert "1 without highlights" in result.out
    assert "nothing fell to test" in result.err


def test_url_lists_order_a_table_by_its_ids(prep):
    rows = (f"{hashlib.sha1(url.encode()).hexdigest()},{url} .,x\n" for url in "abcd")
    save("test.csv", "id,article,highlights\n" + "".join(rows))
    save("lists/all_test.txt", "c\r\na\r\n".encode("utf-16"))
    save("lists/all_val.txt", "d\n")
    prep(input="test.csv", url_lists="lists")
    assert list(map(articles, splits.SPLITS)) == [["b ."], ["d ."], ["c .", "a ."]]


def own_splits(*inputs):
    paths = [path for name in inputs for path in sources.find(Path(name))]
    found = {path: sources.read(path, ["article", "highlights"]) for path in paths}
    return {story.article[0]: story.split for story in splits.as_named(found)}


def save_named(names):
    """Saves an article in each place; its text is the place's name."""
    for name in names:
        table = f"article,highlights\n{name},x\n"
        save(f"dev/{name}", name if name.endswith(".story") else table)


@pytest.mark.parametrize(
    "names",
    [
        ("news_train.csv", "news_val.csv", "news_test.csv"),
        ("Training Data.csv", "newsDev.tsv", "news.TEST.v2.csv"),
        ("train1.csv", "latest-valid (1).csv", "testset.csv"),
        ("train/a.story", "cnn/validation/b.story", "test/train_crash.story"),
    ],
)
def test_names_keep_splits(tmp_path, monkeypatch, names):
    monkeypatch.chdir(tmp_path)
    save_named(names)
    save("dev/~$open.xlsx", "Excel keeps this beside an open workbook.")
    expected = dict(zip(names, splits.SPLITS, strict=True))
    assert own_splits("dev") == expected
    assert own_splits(*(f"dev/{name}" for name in names)) == expected


def test_a_column_or_an_archive_keeps_splits(tmp_path):
    table = save(tmp_path / "a.csv", "article,highlights,Split\na,x,train\nb,x,dev\n")
    archive = save(tmp_path / "c.tgz", as_archive({"set/test/c.story": "c"}))
    assert own_splits(table, archive) == {"a": "train", "b": "val", "c": "test"}


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["train.csv", "val.csv", "test.csv", "more.csv"], "but not dev/more.csv"),
        (["news.csv", "test.csv"], "but not dev/news.csv"),
        (["dev_train.csv", "dev_test.csv"], "names more than one split"),
        (["train/a.story", "b.story"], "but not the rest"),
    ],
)
def test_doubt_about_splits_is_an_error(prep, names, message):
    save_named(names)
    assert message in prep(input="dev", check=False).error
    assert prep(input="dev", split="random").out.startswith(f"Kept {len(names)} (")


def test_a_lone_split_is_divided_with_a_warning(prep):
    save("test.csv", numbered(100))
    assert "to keep it whole, give --split=test" in prep(input="test.csv").err
    assert len(articles("train")) > 80


def test_a_full_disk_is_named_and_leaves_nothing(prep, monkeypatch):
    def fail(*args):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(records, "write", fail)
    save("a.csv", CSV)
    assert "Cannot write data: No space left" in prep(input="a.csv", check=False).error
    assert listing() == []


def test_splits_can_be_added_but_nothing_is_overwritten(prep):
    save("a.csv", CSV)
    prep(input="a.csv", split="train", token_style="corenlp3")
    before = Path("data/vocab").read_bytes()
    assert "data/train_000.bin exists" in prep(input="a.csv", check=False).error
    refused = prep(input="a.csv", split="test", check=False)
    assert "give --token_style=corenlp3" in refused.error
    prep(input="a.csv", split="test", token_style="corenlp3")
    assert listing() == ["test_000.bin", "train_000.bin", "vocab"]
    assert Path("data/vocab").read_bytes() == before
    with files.locked(Path("data")):
        assert "Another process" in prep(input="a.csv", split="val", check=False).error


@pytest.mark.parametrize("moment", ["writing", "moving"])
def test_an_interrupted_run_leaves_nothing(prep, monkeypatch, moment):
    save("a.csv", numbered(100))
    save("data/.unfinished/train_007.bin", "Left by a run that was killed.")
    owner, name = (records, "write") if moment == "writing" else (Path, "rename")
    real, calls = getattr(owner, name), []

    def second_fails(*args):
        calls.append(real(*args))
        if len(calls) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(owner, name, second_fails)
    assert prep(input="a.csv", check=False).status == 130
    assert listing() == []
    prep(input="a.csv")
    assert listing() == ["test_000.bin", "train_000.bin", "val_000.bin", "vocab"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"input": "none.csv"}, "--input=none.csv does not exist"),
        ({"input": ""}, "--input is empty"),
        ({"input": "a.txt"}, "--input=a.txt is not a .story"),
        ({"input": "a.csv", "split": "dev"}, "--split is dev"),
        ({"input": "a.csv", "token_style": "ptb"}, "one of corenlp3, corenlp4"),
        ({"input": "b.csv", "url_lists": "lists"}, "row has no 'id'"),
        ({"input": "ids.csv", "url_lists": "lists"}, "is the SHA-1 of a URL in lists"),
        ({"input": "a.story", "url_lists": "."}, "has no all_val.txt"),
        ({"input": "a.story", "url_lists": ".", "split": "val"}, "would mix"),
        ({"input": "a.story"}, "a.story is not UTF-8"),
        ({"input": "long.story"}, "long.story is over 1,000,000 characters"),
        ({"input": "cut.tgz"}, "cut.tgz is damaged"),
        ({"input": "other.tgz"}, "other.tgz holds no .story files"),
        ({"input": "a.csv"}, "gives no articles"),
    ],
)
def test_mistakes_get_one_line_and_leave_no_data(prep, flags, message):
    save("a.txt", "")
    save("a.csv", "article,highlights\n")
    save("a.story", b"\x89PNG\r\n\x1a\n\0\0")
    save("b.csv", CSV)
    save("ids.csv", "id,article,highlights\n1,A,B\n")
    save("lists/all_val.txt", "a")
    save("lists/all_test.txt", "b")
    save("long.story", "a " * 500_001)
    save("cut.tgz", as_archive({"a.story": "A"})[:-4])
    save("other.tgz", as_archive({"a.txt": "A"}))
    assert message in prep(**flags, check=False).error
    assert not list(Path().glob("data/**/*.bin"))


@pytest.fixture
def hub(tmp_path):
    """A stand-in for the Hugging Face Hub, and a command that knows no other."""
    served = {
        f"/datasets/abisee/cnn_dailymail/resolve/main/{name}": as_parquet(
            [(f"File {number}", "Gist")]
        )
        for number, name in enumerate(download.FILES)
    }

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            body = served.get(self.path, b"")
            self.send_response(200 if body else 404)
            self.send_header("X-Repo-Commit", "0" * 40)
            self.send_header("ETag", hashlib.sha1(body).hexdigest())
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(served.get(self.path, b""))

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        environment = {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(tmp_path / "cache"),
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "PYTHONPATH": str(Path(cli.__file__).parents[1]),
        }
        yield (
            served,
            lambda: subprocess.run(
                [sys.executable, "-m", "data_prep"],
                cwd=tmp_path,
                env=environment,
                capture_output=True,
                text=True,
            ),
        )
        server.shutdown()


@pytest.mark.slow
def test_downloads_the_official_splits(hub, tmp_path):
    served, run = hub
    last = served.popitem()
    failed = run()
    assert failed.returncode == 1
    assert failed.stderr.splitlines()[-1].startswith("error: Cannot download abisee/")
    assert listing(tmp_path / "data") == []

    served.update([last])
    assert run().returncode == 0
    assert articles("train", tmp_path / "data") == ["file 0 .", "file 1 .", "file 2 ."]
    assert articles("val", tmp_path / "data") == ["file 3 ."]
    assert articles("test", tmp_path / "data") == ["file 4 ."]


def test_the_real_table_gives_the_real_chunks(prep, real_data):
    prep(input=real_data / "raw/test_first500.csv", split="test")

    def summary(pair):
        return [[w for w in tokens.split(s) if w.isalnum()] for s in pair.reference]

    theirs = [summary(pair) for pair in written("test", real_data / "cnndm")]
    same = sum(summary(pair) in theirs for pair in written("test"))
    assert same == 500
