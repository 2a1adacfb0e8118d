"""A SavedModel from raw strings to summary tokens.

It needs only tensorflow and tensorflow-text, so what `Batcher` and `Decoder` do in
Python around the search is done here in TensorFlow's operations.
"""

import re
from pathlib import Path

import tensorflow as tf

from tf_summ.common.errors import UserError
from tf_summ.data import tokens
from tf_summ.data.batcher import ARTICLE_BUCKET, Article
from tf_summ.data.vocab import PAD, STOP, UNK
from tf_summ.decoding.beam_search import BeamSearch
from tf_summ.decoding.blocking import NOTHING
from tf_summ.export import graph_extraction
from tf_summ.extraction.selection import BIGRAM_WEIGHT
from tf_summ.kernels.tokenizer import Tokens, tokenize
from tf_summ.models.network import AnyNetwork
from tf_summ.runs.run import Run


def export(run: Run, network: AnyNetwork, folder: Path) -> None:
    config = network.config
    if not config.extracts and (config.max_words or config.max_sentences):
        raise UserError(
            "An exported beam search cannot keep to --max_words or --max_sentences; "
            "limit it with --max_dec_steps."
        )
    pipeline = _Pipeline(run, network)
    module = tf.Module()
    module.state = [pipeline.ids, *(weight.value for weight in network.weights)]
    module.__call__ = tf.function(
        pipeline.summarize,
        input_signature=[tf.TensorSpec([None], tf.string, "articles")],
        autograph=False,
    )
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    tf.saved_model.save(module, str(folder), module.__call__, options)


class _Pipeline:
    def __init__(self, run: Run, network: AnyNetwork) -> None:
        self.config = network.config
        self.style = run.token_style
        self.words = run.vocab.words
        self.network = network
        pairs = tf.lookup.KeyValueTensorInitializer(
            self.words, tf.range(len(self.words))
        )
        self.ids = tf.lookup.StaticHashTable(pairs, default_value=UNK)

    def summarize(self, articles: tf.Tensor) -> dict[str, tf.Tensor]:
        """`tokens` [articles, longest], padded with ""; `summary`, the same joined."""
        text = tokenize(articles, self.style)
        shown = text.words.with_values(tf.ones_like(text.words.values, tf.bool))
        if self.config.strip_punctuation:
            shown = _is_no_punctuation(text.words)
        words = tf.ragged.boolean_mask(text.words, shown)[
            :, : self.config.max_enc_steps
        ]
        ids, oovs = self._extended_ids(words)

        # An empty article is read as one PAD, and its summary is dropped later.
        lengths = tf.cast(words.row_lengths(), tf.int32)
        longest = tf.reduce_max(tf.concat([lengths, [1]], 0))
        width = tf.minimum(
            longest + -longest % ARTICLE_BUCKET, self.config.max_enc_steps
        )
        mask = tf.sequence_mask(tf.maximum(lengths, 1), width)
        article = Article(ids.to_tensor(PAD, shape=tf.shape(mask)), mask)
        if self.config.extracts:
            summary = self._extracted(text, shown, self.network.importance(article))
        else:
            summary = self._searched(article, oovs, lengths)
        return {
            "tokens": summary.to_tensor(""),
            "summary": tf.strings.reduce_join(summary, axis=1, separator=" "),
        }

    def _extracted(
        self, text: Tokens, shown: tf.RaggedTensor, importance: tuple[tf.Tensor, ...]
    ) -> tf.RaggedTensor:
        words, bigrams, _ = importance
        worth = words[..., 0] + BIGRAM_WEIGHT * bigrams

        def of_article(row: tf.Tensor) -> tf.Tensor:
            # Where each token stands among those that the network was shown.
            places = tf.cumsum(tf.cast(shown[row], tf.int32), exclusive=True)
            read = places < self.config.max_enc_steps
            own = tf.gather(worth[row], tf.minimum(places, tf.shape(worth)[1] - 1))
            columns = (tf.boolean_mask(x, read) for x in [*(y[row] for y in text), own])
            return graph_extraction.choose(self.config.limits, *columns)

        rows = tf.range(tf.shape(worth)[0])
        return tf.strings.split(
            tf.map_fn(of_article, rows, fn_output_signature=tf.string)
        )

    def _searched(
        self, article: Article, oovs: tf.RaggedTensor, lengths: tf.Tensor
    ) -> tf.RaggedTensor:
        history, _ = BeamSearch(self.network, self.config).graph(article)
        size = len(self.words)
        found = tf.where(
            history < size,
            tf.gather(self.words, tf.clip_by_value(history, 0, size - 1)),
            tf.gather(
                oovs.to_tensor("", shape=tf.shape(article.mask)),
                tf.maximum(history - size, 0),
                batch_dims=1,
            ),
        )
        is_word = (history != NOTHING) & (history != STOP) & (lengths > 0)[:, None]
        summary = tf.ragged.boolean_mask(found, is_word)
        return summary[:, : self.config.max_summary_words or None]

    def _extended_ids(
        self, words: tf.RaggedTensor
    ) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
        """The ids, and each article's unknown words in the order of theirs."""
        ids, row = self.ids.lookup(words.values), words.value_rowids()
        places = tf.where((ids == UNK) & self.config.pointer_gen)
        unknown, row = tf.gather_nd(words.values, places), tf.gather_nd(row, places)
        distinct, index = tf.unique(tf.strings.as_string(row) + " " + unknown)
        first = tf.math.unsorted_segment_min(
            tf.range(tf.size(index)), index, tf.size(distinct)
        )
        oovs = tf.RaggedTensor.from_value_rowids(
            tf.gather(unknown, first), tf.gather(row, first), words.nrows()
        )
        within = index - tf.cast(tf.gather(oovs.row_starts(), row), tf.int32)
        ids = tf.tensor_scatter_nd_update(ids, places, len(self.words) + within)
        return words.with_values(ids), oovs


def _is_no_punctuation(words: tf.RaggedTensor) -> tf.RaggedTensor:
    """Which words `tokens.without_punctuation` keeps."""

    def among(marks: frozenset[str], *patterns: str) -> tf.RaggedTensor:
        pattern = "|".join([*map(re.escape, sorted(marks)), *patterns])
        return tf.strings.regex_full_match(words, pattern)

    kept = among(tokens.KEPT_MARKS, r".*[\pL\pN].*") & ~among(tokens.SPELLED_MARKS)
    none = ~tf.reduce_any(kept, axis=1, keepdims=True)
    return kept | none
