"""An index over .bin files, so that any example can be read when it is needed."""

import hashlib
import itertools
import logging
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from tf_summ.common.errors import UserError
from tf_summ.data import records, tokens
from tf_summ.data.records import Pair
from tf_summ.data.vocab import Vocab
from tf_summ.text import styles

log = logging.getLogger(__name__)


class Corpus:
    """The pairs of some files, in order, less those with an empty article.

    One pass checks every record and keeps 32 bytes for it; the text stays on disk.
    """

    def __init__(self, paths: Sequence[Path], max_examples: int = 0) -> None:
        self.paths = list(paths)
        self.name = f"{paths[0]}" + (f" and {len(paths) - 1} more" if paths[1:] else "")
        self._empty_articles = 0
        rows = array("q")
        for row in itertools.islice(self._index(), max_examples or None):
            rows.extend(row)
        columns = np.reshape(rows, (-1, 4)).T.copy()
        self._file, self._offset, self.summary_lengths, self.article_hashes = columns
        # Tells this data, in this order, from other data, wherever its files are.
        self.content_digest = hashlib.sha256(columns[2:].tobytes()).hexdigest()[:16]
        if not rows:
            raise UserError(f"{self.name}: no articles; give other data.")
        log.info(
            "%s: %d examples (%d with an empty abstract; %d empty articles skipped).",
            *(self.name, len(self), sum(self.summary_lengths == 0)),
            self._empty_articles,
        )

    @classmethod
    def open(
        cls, pattern: str, flag: str, vocab: Vocab, max_examples: int = 0
    ) -> Corpus:
        """The data that a flag names, if it suits the vocabulary."""
        corpus = cls(records.require(pattern, flag), max_examples)
        corpus.check_fits(vocab)
        return corpus

    def _index(self) -> Iterator[tuple[int, int, int, int]]:
        for number, path in enumerate(self.paths):
            for offset, pair in records.read(path):
                if article := pair.article.encode().strip():
                    digest = hashlib.sha256(article).digest()[:8]
                    hashed = int.from_bytes(digest, signed=True)
                    yield number, offset, len(pair.summary_tokens), hashed
                else:
                    self._empty_articles += 1

    def __len__(self) -> int:
        return len(self._offset)

    def __getitem__(self, index: int) -> Pair:
        return records.read_at(self.paths[self._file[index]], self._offset[index])

    def sample(self, count: int) -> list[int]:
        """Evenly spaced indices, since CNN's articles precede the Daily Mail's."""
        count = min(count or len(self), len(self))
        return [i * len(self) // count for i in range(count)]

    def digest(self, indices: Iterable[int]) -> str:
        """Tells these examples from others, wherever their files are."""
        digest = hashlib.sha256()
        for index in indices:
            digest.update("\0".join(self[index]).encode() + b"\0")
        return digest.hexdigest()[:16]

    def check_fits(self, vocab: Vocab) -> None:
        words = [w for i in self.sample(200) for w in tokens.split(self[i].article)]
        ours = styles.detect(vocab.words, default="")
        found = styles.detect(
            (w for w, _ in Counter(words).most_common()), default=ours
        )
        if ours and found != ours:
            raise UserError(
                f"{self.name} is tokenised in the {found} style, but the vocabulary in "
                f"{ours}; give the data's own --vocab_path to a new run, or prepare it "
                f"with --token_style={ours}."
            )
        unknown = sum(word not in vocab for word in words) / len(words)
        if unknown > 0.5:
            raise UserError(
                f"{self.name}: {unknown:.0%} of the tokens are not in the vocabulary; "
                "the data must be tokenised and lower-cased, and match --vocab_path."
            )
