"""Extractive summaries: a network rates the words, and `extraction` picks sentences."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from tf_summ.config import Config
from tf_summ.data import tokens
from tf_summ.data.batcher import Article, Batcher, Example
from tf_summ.data.records import Pair
from tf_summ.data.vocab import Vocab
from tf_summ.decoding.decoded import Decoded
from tf_summ.extraction.document import Document, Extract
from tf_summ.extraction.limits import Limits
from tf_summ.extraction.selection import Importance
from tf_summ.text import language

BATCH = 32
# Where any shape will do, the network is fastest on this many windows of like length.
SMALL_BATCH = 4
# Each later window of a long text starts with this share of the text's opening.
OPENING_SHARE = 0.25
# The network takes such a window's words for earlier than they are, and overrates them.
LATER_WINDOW = 0.7


class Extractor:
    def __init__(
        self,
        importance: Callable[[Article], Sequence[Any]],
        vocab: Vocab,
        config: Config,
        fixed_shapes: bool = True,
    ) -> None:
        """`importance` is a network's. With `fixed_shapes` it gets few shapes."""
        self.batcher = Batcher(vocab, config, fixed_shapes)
        self.batch_size = config.search_batch or BATCH
        self._rows = self.batch_size if fixed_shapes else SMALL_BATCH
        self._fixed_shapes = fixed_shapes
        self._english = language.is_english_vocabulary(vocab.words)
        self._importance = importance

    def __call__(self, pairs: Iterable[Pair]) -> Iterator[Decoded]:
        """Yields a summary for each pair, in order."""
        pairs, limits = iter(pairs), self.batcher.config.limits
        while group := list(itertools.islice(pairs, self.batch_size)):
            documents = [
                Document(tokens.split(pair.article), self._english) for pair in group
            ]
            found = self.summaries(documents, limits)
            for pair, document, extracts in zip(group, documents, found, strict=True):
                lines = [extract.words(document.tokens) for extract in extracts]
                yield Decoded(pair, [*itertools.chain(*lines)], lines=lines)

    def summaries(
        self, documents: Sequence[Document], limits: Limits
    ) -> Iterator[list[Extract]]:
        bonus = self.batcher.config.lead_bonus
        for document, rated in zip(documents, self.rate(documents), strict=True):
            yield document.summary(rated, limits, bonus)

    def rate(self, documents: Sequence[Document]) -> list[Importance]:
        """Rates every word of each document's body, however long it is."""
        windows = [
            (number, opening, own)
            for number, document in enumerate(documents)
            for opening, own in self._windows(document)
        ]
        windows.sort(key=lambda window: len(window[1]) + len(window[2]))
        rated = [Importance.zeros(len(document.tokens)) for document in documents]
        for start in range(0, len(windows), self._rows):
            group = windows[start : start + self._rows]
            texts = [[documents[n].tokens[i] for i in (*a, *b)] for n, a, b in group]
            for (number, opening, own), words, bigrams, length in zip(
                group, *self._run(texts), strict=False
            ):
                part = slice(len(opening), len(opening) + len(own))
                scale = LATER_WINDOW if opening else 1
                rated[number].words[own] = scale * words[part]
                rated[number].bigrams[own] = scale * bigrams[part]
                if not opening:
                    rated[number] = rated[number]._replace(length=float(length))
        return rated

    def _run(self, texts: list[list[str]]) -> list[np.ndarray]:
        examples = [Example(self.batcher.article_ids(t)[0], [], []) for t in texts]
        size = min(1 << (len(examples) - 1).bit_length(), self._rows)
        article = self.batcher.batch(examples, size * self._fixed_shapes).article
        return list(map(np.asarray, self._importance(article)))

    def _windows(self, document: Document) -> Iterator[tuple[list[int], list[int]]]:
        """Indices of tokens, at most `max_enc_steps` at a time: (opening, own).

        With the opening before it, a later part reads as part of the same story, and
        the network never meets a longer text than it was trained on.
        """
        limit = self.batcher.config.max_enc_steps
        shown = set(self.batcher.clean(list(document.tokens)))
        sentences = [
            [i for i in sentence.places if document.tokens[i] in shown]
            for sentence in document.body
        ]
        room = int(OPENING_SHARE * limit)
        pieces = [
            sentence[start : start + limit - room]
            for sentence in sentences
            for start in range(0, len(sentence), limit - room)
        ]
        ends = itertools.accumulate(map(len, pieces))
        cut = max((end for end in ends if end <= room), default=room)
        opening: list[int] = []
        own: list[int] = []
        for piece in pieces:
            if len(opening) + len(own) + len(piece) > limit:
                yield opening, own
                opening, own = opening or own[:cut], []
            own += piece
        if own:
            yield opening, own
