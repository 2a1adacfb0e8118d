"""The output folder: chunks and a vocabulary that appear only when all are done."""

import contextlib
import shutil
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path

from data_prep.splits import SPLITS
from tf_summ.common import files
from tf_summ.common.errors import UserError
from tf_summ.data import records
from tf_summ.data.records import Pair
from tf_summ.data.vocab import Vocab
from tf_summ.text import styles

CHUNK_SIZE = 1000
VOCAB_SIZE = 200_000


@contextlib.contextmanager
def draft(folder: Path, splits: Collection[str], style: str) -> Iterator[Path]:
    """Gives a hidden folder, whose files move up into `folder` if all goes well."""
    unfinished = folder / ".unfinished"
    with files.locked(folder), files.writing(folder), contextlib.ExitStack() as undo:
        _check_free(folder, splits, style)
        shutil.rmtree(unfinished, ignore_errors=True)  # What a killed run left.
        unfinished.mkdir()
        undo.callback(shutil.rmtree, unfinished)
        yield unfinished
        for path in list(unfinished.iterdir()):
            undo.callback((folder / path.name).unlink, missing_ok=True)
            path.rename(folder / path.name)
        undo.pop_all()
        unfinished.rmdir()


def _check_free(folder: Path, splits: Collection[str], style: str) -> None:
    vocab = folder / "vocab"
    taken = [path for split in splits for path in sorted(folder.glob(f"{split}_*.bin"))]
    if vocab.exists() and "train" in splits:
        taken.append(vocab)
    if taken:
        raise UserError(f"{taken[0]} exists; move it away, or give another --output.")
    if vocab.exists():
        other = styles.detect(Vocab.load(vocab).words, default=style)
        if other != style:
            raise UserError(f"{vocab} is in another style; give --token_style={other}.")


class Writer:
    """Writes pairs to their split's chunks, and counts the words of train."""

    def __init__(self, folder: Path) -> None:
        self.pairs: Counter[str] = Counter()  # By split.
        self.tokens = 0
        self._folder = folder
        self._chunks: dict[str, list[Pair]] = {split: [] for split in SPLITS}
        self._words: Counter[str] = Counter()

    def add(self, split: str, pair: Pair) -> None:
        words = pair.summary_tokens + (pair.article.split(" ") if pair.article else [])
        self.tokens += len(words)
        if split == "train":
            self._words.update(words)
        self.pairs[split] += 1
        self._chunks[split].append(pair)
        if len(self._chunks[split]) == CHUNK_SIZE:
            self._flush(split)

    def finish(self) -> None:
        for split in SPLITS:
            self._flush(split)
        if self._words:
            Vocab.build(self._words, VOCAB_SIZE).save(self._folder / "vocab")

    def _flush(self, split: str) -> None:
        if chunk := self._chunks[split]:
            number = (self.pairs[split] - 1) // CHUNK_SIZE
            records.write(self._folder / f"{split}_{number:03}.bin", chunk)
            chunk.clear()
