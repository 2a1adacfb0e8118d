import hashlib
import http.server
import io
import json
import os
import subprocess
import sys
import tarfile
import threading
from pathlib import Path

import pyarrow
import pytest
from pyarrow import parquet

from data_prep import cli, download, preparation
from tf_summ.common import files
from tf_summ.common.errors import UserError
from tf_summ.data import records, tokens
from tf_summ.data.records import Pair
from tf_summ.text import tables

COLUMNS = ("article", "highlights")
ROWS = [('Zoë said "go, now"; she left.', "One\nTwo"), ("Второй.", "")]
CSV = 'article,highlights\n"Zoë said ""go, now""; she left.","One\nTwo"\nВторой.,\n'  # noqa: RUF001
JSONL = "".join(json.dumps(dict(zip(COLUMNS, r, strict=True))) + "\n" for r in ROWS)


@pytest.fixture
def prep(call):
    return lambda *args, **flags: call(cli.main, *args, **flags)


def save(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def numbered(count):
    rows = (f"Story {i} is here.,Point {i}\n" for i in range(count))
    return "article,highlights\n" + "".join(rows)


def as_parquet(rows):
    buffer = io.BytesIO()
    parquet.write_table(pyarrow.table(list(zip(*rows, strict=True)), COLUMNS), buffer)
    return buffer.getvalue()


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
    "blank.csv": CSV.replace('Two"\n', 'Two"\n\n,\n  \narticle,highlights\n'),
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


@pytest.mark.parametrize(
    "text", ['article\nA, b\n""\n\nC\n', 'id,article\n1,"A, b"\n2,\n\n3,C\n']
)
def test_an_empty_text_keeps_its_row(tmp_path, text):
    path = save(tmp_path / "a.csv", text)
    assert list(tables.read(path, ["article"])) == [("A, b",), ("",), ("C",)]


BAD_TABLES = {
    "latin.csv": ("article,highlights\né,b".encode("latin-1"), "is not UTF-8"),
    "wide.csv": (CSV.encode("utf-16"), "is not UTF-8"),
    "empty.csv": ("", "is empty"),
    "other.csv": ("text;gist\na;b", r"no column 'article' among \['text', 'gist'\]"),
    "twice.csv": ("article,Article,highlights\n", "two columns are named 'article'"),
    "comma.csv": (CSV + "a, b,c\n", "line 5: the header has 2 cells, but this row 3"),
    "break.csv": (CSV + "a\nb,c\n", "line 5: the header has 2 cells, but this row 1"),
    "quote.csv": (CSV + 'a,"b\nc,d\n', "line 5: unexpected end of data"),
    "long.csv": (CSV + "a" * 1_000_001 + ",b", "line 5: .*over 1,000,000 characters"),
    "long.jsonl": (JSONL.replace("One", "a" * 10**6), "line 1: 'highlights' is over"),
    "cut.jsonl": (JSONL[:-9], "line 2: .*one JSON object a line"),
    "array.json": ("[]", "line 1 is no object"),
    "key.jsonl": (JSONL + '{"article": ""}', "line 3: no column 'highlights'"),
    "number.jsonl": (JSONL.replace(': ""', ": 7"), "line 2: 'highlights' holds 7"),
    "half.jsonl": (JSONL.replace("One", r"\ud83d"), "is not UTF-8"),
    "cut.parquet": (as_parquet(ROWS)[:-9], "is damaged or not Parquet"),
}


@pytest.mark.parametrize("name", BAD_TABLES)
def test_a_bad_table_is_named_with_its_cause(tmp_path, name):
    content, message = BAD_TABLES[name]
    with pytest.raises(UserError, match=f"{name}.*{message}"):
        list(tables.read(save(tmp_path / name, content), COLUMNS))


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
    assert f"not in the input, such as {name('lost')}" in result.err
    assert sorted(os.listdir()) == ["a.tgz", "data", "lists", "more"]
    assert not Path("../up").exists()


def test_a_data_set_that_is_split_already_stays_so(prep):
    save("set/Train.csv", numbered(30))
    save("set/dev.jsonl", JSONL)
    result = prep(input="set")
    assert result.out.startswith("Kept 32 (30 train, 2 val)")
    assert "1 without highlights" in result.out
    assert "nothing fell to test" in result.err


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
        ({"input": "a.csv", "url_lists": "."}, "splits only stories"),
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
    save("a.story", "café".encode("latin-1"))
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
