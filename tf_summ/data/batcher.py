"""From pairs of text to padded batches of ids, in a seeded order."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from tf_summ.config import Config
from tf_summ.data import tokens
from tf_summ.data.corpus import Corpus
from tf_summ.data.records import Pair
from tf_summ.data.vocab import PAD, START, STOP, Vocab

Tensor = Any  # A NumPy array here, and a tensor once a graph has it.

# Each new shape costs a compilation, so lengths are padded to multiples of these.
ARTICLE_BUCKET = 50
SUMMARY_BUCKET = 4
# A whole step takes far longer to compile than its kernels do, so it gets fewer.
WHOLE_BUCKETS = (200, 20)


class Example(NamedTuple):
    """A pair as extended ids: `oovs[i]` has the id len(vocab) + i."""

    article: list[int]
    target: list[int]
    oovs: list[str]
    summary_oovs: int = 0  # Distinct unknown words, copyable or not.


class Article(NamedTuple):
    ids: Tensor  # [batch, src_len], extended
    mask: Tensor  # [batch, src_len], false on padding


class Batch(NamedTuple):
    """Rows that only fill the batch have no target tokens."""

    article: Article
    inputs: Tensor  # [batch, tgt_len], START and then the targets
    targets: Tensor  # [batch, tgt_len], extended
    mask: Tensor  # [batch, tgt_len], false on padding
    summary_oovs: Tensor  # [batch]


class Batcher:
    def __init__(self, vocab: Vocab, config: Config, buckets: bool = True) -> None:
        """Without `buckets`, a batch is only as long as its longest row."""
        self.vocab = vocab
        self.config = config
        whole = config.compiles_whole
        sizes = WHOLE_BUCKETS if whole else (ARTICLE_BUCKET, SUMMARY_BUCKET)
        self._buckets = sizes if buckets else (1, 1)

    def clean(self, words: list[str]) -> list[str]:
        """The words that the model is shown, before any cut for length."""
        if self.config.strip_punctuation:
            return tokens.without_punctuation(words)
        return words

    def article_ids(self, words: list[str]) -> tuple[list[int], list[str]]:
        """Their extended ids, and the unknown words that those stand for."""
        oovs = self.vocab.oovs(words) if self.config.pointer_gen else []
        return self.vocab.to_ids(words, oovs), oovs

    def example(self, pair: Pair) -> Example:
        article = self.clean(tokens.split(pair.article))[: self.config.max_enc_steps]
        ids, oovs = self.article_ids(article)
        summary = self.clean(pair.summary_tokens)[: self.config.max_dec_steps]
        target = [*self.vocab.to_ids(summary, oovs), STOP][: self.config.max_dec_steps]
        return Example(ids, target, oovs, len(self.vocab.oovs(summary)))

    def batch(self, examples: Sequence[Example], size: int = 0) -> Batch:
        """Pads examples into arrays of at least `size` rows."""
        filler = Example(article=[PAD], target=[], oovs=[])
        rows = [*examples, *[filler] * (size - len(examples))]
        article = _pad(
            [row.article for row in rows], self._buckets[0], self.config.max_enc_steps
        )
        targets, mask = _pad(
            [row.target for row in rows], self._buckets[1], self.config.max_dec_steps
        )
        inputs = np.insert(targets[:, :-1], 0, START, axis=1)
        oovs = np.array([row.summary_oovs for row in rows], np.int32)
        return Batch(Article(*article), inputs, targets, mask, oovs)

    def epoch(self, corpus: Corpus, number: int, start: int = 0) -> list[list[int]]:
        """The batches of an epoch as indices, from its `start`-th example on.

        The seed and the epoch's number decide the order, so a resumed run sees the
        batches that it would have seen. Nearly all articles reach the length limit,
        so it is the summaries that are matched in length.
        """
        random = np.random.default_rng([self.config.seed, number])
        size = self.config.batch_size
        order: list[int] = []
        for pool in _chunks(
            random.permutation(len(corpus)), self.config.pool_batches * size
        ):
            whole = len(pool) // size * size
            batches = np.reshape(_by_length(corpus, pool[:whole]), (-1, size))
            order += [*random.permutation(batches).flat, *pool[whole:]]
        return _chunks(order[start:], size)

    def epochs(
        self, corpus: Corpus, number: int = 0, start: int = 0
    ) -> Iterator[list[int]]:
        """The rest of that epoch, and then all that follow it."""
        yield from self.epoch(corpus, number, start)
        for following in itertools.count(number + 1):
            yield from self.epoch(corpus, following)

    def one_pass(
        self, corpus: Corpus, indices: Iterable[int], rows: int = 0
    ) -> Iterator[Batch]:
        """Batches of `rows`, or a part's size, that hold each of `indices` once."""
        rows = rows or self.config.part_size
        return self.batches(corpus, _chunks(_by_length(corpus, indices), rows), rows)

    def batches(
        self, corpus: Corpus, plan: Iterable[list[int]], rows: int = 0
    ) -> Iterator[Batch]:
        """Reads and pads each planned batch while the one before is in use.

        Not through tf.data's from_generator: that pins glibc's mmap threshold at 128
        KiB, after which XLA's scratch costs page faults in every step of a recurrence.
        """

        def read(indices: list[int]) -> Batch:
            examples = [self.example(corpus[index]) for index in indices]
            return self.batch(examples, rows or self.config.batch_size)

        with ThreadPoolExecutor(max_workers=1) as reader:
            coming = (reader.submit(read, indices) for indices in plan)
            following = next(coming, None)
            while present := following:
                following = next(coming, None)
                yield present.result()


def _by_length(corpus: Corpus, indices: Iterable[int]) -> list[int]:
    return sorted(indices, key=corpus.summary_lengths.__getitem__)


def _chunks(items: Any, size: int) -> list[Any]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _pad(
    rows: list[list[int]], bucket: int, limit: int
) -> tuple[np.ndarray, np.ndarray]:
    lengths = np.array([len(row) for row in rows])
    longest = max(lengths.max(), 1)
    width = max(longest, min(limit, -(-longest // bucket) * bucket))
    mask = np.arange(width) < lengths[:, None]
    ids = np.full(mask.shape, PAD, np.int32)
    ids[mask] = np.concatenate(rows)
    return ids, mask
