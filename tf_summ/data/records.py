"""See et al.'s .bin files: an 8-byte length and a tf.Example, repeated."""

import functools
import glob
import struct
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from google.protobuf.message import DecodeError

from tf_summ.common.errors import UserError
from tf_summ.data import tokens

MAX_RECORD_BYTES = 16 * 2**20
_LENGTH = struct.Struct("<q")


class Pair(NamedTuple):
    """A tokenised article, and its abstract with each sentence in <s> and </s>."""

    article: str
    abstract: str

    @property
    def reference(self) -> list[str]:
        return tokens.abstract_sentences(self.abstract)

    @property
    def summary_tokens(self) -> list[str]:
        return tokens.split(" ".join(self.reference))


@functools.cache
def _example_class() -> Any:
    """tf.Example, imported late because it loads all of TensorFlow."""
    from tensorflow.core.example import example_pb2

    return example_pb2.Example


def find(pattern: str) -> list[Path]:
    """The files that a glob matches, sorted."""
    pattern = str(Path(pattern).expanduser())
    if Path(pattern).is_file():  # Its name may hold a glob's characters.
        return [Path(pattern)]
    return sorted(Path(name) for name in glob.glob(pattern) if Path(name).is_file())


def require(pattern: str, flag: str) -> list[Path]:
    if files := find(pattern):
        return files
    raise UserError(
        f"--{flag}={pattern} matches no file; give a glob of .bin files, "
        "such as 'chunked/train_*'."
    )


def write(path: Path, pairs: Iterable[Pair]) -> None:
    with path.open("wb") as file:
        for pair in pairs:
            example = _example_class()()
            for name, text in pair._asdict().items():
                example.features.feature[name].bytes_list.value.append(text.encode())
            record = example.SerializeToString(deterministic=True)
            file.write(_LENGTH.pack(len(record)) + record)


def read(path: Path) -> Iterator[tuple[int, Pair]]:
    """Yields each record of a file, after its byte offset."""
    with path.open("rb") as file:
        while file.peek(1):
            yield file.tell(), _read_record(file)


def read_at(path: Path, offset: int) -> Pair:
    with path.open("rb") as file:
        file.seek(offset)
        return _read_record(file)


def _read_record(file: BinaryIO) -> Pair:
    offset = file.tell()

    def refusal(cause: str) -> UserError:
        return UserError(
            f"{file.name}: the record at byte {offset} {cause}. The file is damaged "
            "or not a .bin of articles and abstracts; fetch or prepare it again, or "
            "narrow the glob."
        )

    def take(size: int) -> bytes:
        if len(data := file.read(size)) < size:
            raise refusal("is cut short")
        return data

    (length,) = _LENGTH.unpack(take(_LENGTH.size))
    if not 0 <= length <= MAX_RECORD_BYTES:
        raise refusal(f"claims {length:,} bytes (the limit is {MAX_RECORD_BYTES:,})")
    try:
        features = _example_class().FromString(take(length)).features.feature
        if "article" not in features:
            raise refusal("has no article")
        texts = (b"".join(features[n].bytes_list.value[:1]) for n in Pair._fields)
        return Pair(*(text.decode() for text in texts))
    except DecodeError as error:
        raise refusal("is not a tf.Example") from error
    except UnicodeDecodeError as error:
        raise refusal("is not UTF-8") from error
