"""Tokenises a stream of stories on all cores, in order."""

import itertools
import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import tensorflow as tf

from data_prep.sources import Story
from tf_summ.data.records import Pair
from tf_summ.text.tokenizer import tokenize

# Large enough that most words of a batch are repeats, which cost the tokenizer little.
_BATCH_CHARACTERS = 500_000


def tokenized(stories: Iterable[Story], style: str) -> Iterator[tuple[str, Pair]]:
    """Yields each story's split and pair, reading only a few batches ahead."""

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)
    def spaced(texts: tf.Tensor) -> tf.Tensor:
        return tf.strings.reduce_join(tokenize(texts, style).words, 1, separator=" ")

    def work(batch: list[Story]) -> list[tuple[str, Pair]]:
        texts = [text for s in batch for text in (*s.article, *s.highlights)]
        done = map(bytes.decode, spaced(tf.constant(texts, tf.string)).numpy())

        def take(passages: list[str]) -> Iterator[str]:
            return filter(None, itertools.islice(done, len(passages)))

        return [(s.split, _pair(take(s.article), take(s.highlights))) for s in batch]

    # Threads suffice, as TensorFlow's ops run without the interpreter's lock.
    cores = os.cpu_count() or 1
    with ThreadPoolExecutor(cores) as pool:
        pending: deque[Future[list[tuple[str, Pair]]]] = deque()
        for batch in _batches(stories):
            pending.append(pool.submit(work, batch))
            if len(pending) > cores:
                yield from pending.popleft().result()
        for future in pending:
            yield from future.result()


def _pair(article: Iterable[str], highlights: Iterable[str]) -> Pair:
    return Pair(" ".join(article), " ".join(f"<s> {h} </s>" for h in highlights))


def _batches(stories: Iterable[Story]) -> Iterator[list[Story]]:
    batch, size = [], 0
    for story in stories:
        batch.append(story)
        size += 1 + sum(map(len, story.article + story.highlights))
        if size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
