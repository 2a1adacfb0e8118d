"""From pairs of text to summaries as words."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import tensorflow as tf

from tf_summ.config import Config
from tf_summ.data import tokens
from tf_summ.data.batcher import Article, Batcher, Example
from tf_summ.data.records import Pair
from tf_summ.data.vocab import STOP, Vocab
from tf_summ.decoding.beam_search import BATCH_STEP, BeamSearch
from tf_summ.decoding.decoded import Decoded
from tf_summ.extraction.lexicon import is_word
from tf_summ.models.network import BATCH_SPEC, AnyNetwork

# Enough hypotheses at a time to keep the output layer's product efficient.
HYPOTHESES = 320
MAX_ARTICLES = 32
# A search that is compiled whole is meant for a GPU, which wants this much more.
WHOLE_FACTOR = 8


class Decoder:
    def __init__(
        self, network: AnyNetwork, vocab: Vocab, config: Config | None = None
    ) -> None:
        """`config` may give other rules of search than the network's own."""
        config = config or network.config
        self.batcher = Batcher(vocab, config)
        self.search = BeamSearch(network, config)
        steps = max(1, HYPOTHESES // config.beam_size // BATCH_STEP)
        self.batch_size = min(steps * BATCH_STEP, MAX_ARTICLES)
        if self.search.whole:
            self.batch_size *= WHOLE_FACTOR
        self.batch_size = config.search_batch or self.batch_size
        self._replay = tf.function(
            lambda batch: network.teacher_force(batch.article, batch.inputs, True),
            input_signature=[BATCH_SPEC],
            autograph=False,
        )

    def __call__(
        self, pairs: Iterable[Pair], attention: bool = False
    ) -> Iterator[Decoded]:
        """Yields a summary for each pair, in order."""
        pairs = iter(pairs)
        while group := list(itertools.islice(pairs, self.batch_size)):
            examples = list(map(self.batcher.example, group))
            found = self.search(self._article(examples))[: len(group)]
            outputs = [
                e._replace(target=self._limited(ids, e.oovs))
                for e, (ids, _) in zip(examples, found, strict=True)
            ]
            traces = self._traces(outputs) if attention else [(None, None)] * len(group)
            for pair, output, (_, log_prob), trace in zip(
                group, outputs, found, traces, strict=True
            ):
                ids = [id_ for id_ in output.target if id_ != STOP]
                words = self.batcher.vocab.to_words(ids, output.oovs)
                yield Decoded(pair, words, log_prob, output.oovs, *trace)

    def _limited(self, ids: list[int], oovs: list[str]) -> list[int]:
        config = self.batcher.config
        ids = ids[: config.max_summary_words or None]
        if not (config.max_words or config.max_sentences):
            return ids
        words = self.batcher.vocab.to_words((i for i in ids if i != STOP), oovs)
        sentences = list(map(tokens.split, tokens.sentences(words)))
        kept = config.limits.fitting([sum(map(is_word, s)) for s in sentences])
        start, stop = (sum(map(len, sentences[:n])) for n in (kept.start, kept.stop))
        return ids[start:stop] or ids

    def _article(self, examples: list[Example]) -> Article:
        """A whole search gets few sizes of batch, filled up by repeating examples."""
        if self.search.whole:
            size = min(1 << (len(examples) - 1).bit_length(), self.batch_size)
            examples = (examples * 2)[:size]
        return self.batcher.batch(examples).article

    def _traces(self, outputs: list[Example]) -> list[tuple[Any, Any]]:
        """Reads summaries back: cheaper than keeping every hypothesis's attention."""
        features = self._replay(self.batcher.batch(outputs))
        attention, p_gen = features.attention.numpy(), features.p_gen.numpy()
        return [
            (attention[: len(x.target), i, : len(x.article)], p_gen[: len(x.target), i])
            for i, x in enumerate(outputs)
        ]
