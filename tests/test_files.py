import errno
import io
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

from tf_summ.common import files
from tf_summ.common.errors import UserError


def decode(data):
    return files.decode(io.BytesIO(data), "a.txt")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_short_texts_in_each_encoding(encoding, caplog):
    texts = ["", "a", "é", "£5", "5 €", "“Hi”", "ÉÉ", "2\xa01/2", "\x1b[1mé\x07"]
    assert [decode(text.encode(encoding)) for text in texts] == texts
    assert {record.name for record in caplog.records} <= {files.__name__}
    assert ("read as Windows-1252" in caplog.text) == (encoding == "cp1252")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_the_sample_may_end_inside_a_character(monkeypatch, encoding):
    text = "é東😀 ਅ\n" * 9
    mark = "" if encoding == "utf-8" else "\ufeff"
    for size in range(20, 40):
        monkeypatch.setattr(files, "_SAMPLE_BYTES", size)
        assert decode((mark + text).encode(encoding)) == text


def test_a_stray_nul_is_no_junk():
    text = "A long enough text. " * 9 + "\0"
    assert decode(text.encode()) == text


def test_binary_junk_is_refused():
    samples = [random.Random(seed).randbytes(100) for seed in range(50)]
    for data in [*samples, bytes(9), b"\xff\xd8\xff\xe0\x00\x10JFIF", b"\x81"]:
        with pytest.raises(UserError, match=r"a\.txt is not UTF-8"):
            decode(data)


@pytest.mark.parametrize(
    "data", [b"\xef\xbb\xbfcaf\xe9", "abc".encode("utf-16")[:-1], b"a" * 99 + b"\xe9 "]
)
def test_an_encoding_that_breaks_off_is_refused(monkeypatch, data):
    monkeypatch.setattr(files, "_SAMPLE_BYTES", 50)
    with pytest.raises(UserError, match="is cut short or changes encoding"):
        decode(data)


def test_read_object(tmp_path):
    files.write_json(path := tmp_path / "config.json", {"a": 1})
    assert files.read_object(path) == {"a": 1}
    for text in ["[]", "null", '"a"', "1"]:
        path.write_text(text)
        with pytest.raises(UserError, match=r"config\.json holds .*not a JSON object"):
            files.read_object(path)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_named_and_keeps_the_old_text(tmp_path):
    files.write_text(path := tmp_path / "a.txt", "old")
    (tmp_path / f".a.txt.{os.getpid()}.part").symlink_to("/dev/full")
    with pytest.raises(UserError, match=r"Cannot write .*/a\.txt: No space left"):
        files.write_text(path, "new")
    assert os.listdir(tmp_path) == ["a.txt"]
    assert path.read_text() == "old"
    with pytest.raises(UserError, match="Cannot write /dev/full: No space left"):
        files.append_row(Path("/dev/full"), {})


@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_disk_without_locks_blocks_no_work(tmp_path, monkeypatch, caplog, number):
    def flock(*args):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr("fcntl.flock", flock)
    for wait in [False, True]:
        with files.locked(tmp_path, wait):
            pass
    assert caplog.text.count("without file locks") == 1


def test_a_lock_ends_with_its_process(tmp_path):
    code = """
import pathlib, sys
from tf_summ.common import files
with files.locked(pathlib.Path(sys.argv[1])):
    print(flush=True)
    input()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code, tmp_path], **pipes) as holder:
        holder.stdout.readline()
        with pytest.raises(UserError, match="Another process"), files.locked(tmp_path):
            pass
        holder.kill()
    with files.locked(tmp_path):
        assert holder.returncode
