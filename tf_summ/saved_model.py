"""A SavedModel from raw strings to summary tokens.

It needs only tensorflow and tensorflow-text, so what `Batcher` and `Decoder` do in
Python around the search is done here in TensorFlow's operations.
"""

import re
import tempfile
from pathlib import Path

import tensorflow as tf

from tf_summ.data import tokens
from tf_summ.data.batcher import ARTICLE_BUCKET, Article
from tf_summ.data.vocab import PAD, STOP, UNK
from tf_summ.decoding.beam_search import BeamSearch
from tf_summ.decoding.blocking import NOTHING
from tf_summ.errors import UserError
from tf_summ.models.network import AnyNetwork
from tf_summ.run import Run
from tf_summ.text.tokenizer import tokenize


def export(run: Run, network: AnyNetwork, folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise UserError(f"--export_dir={folder} is not empty; give a new folder.")
    pipeline = _Pipeline(run, network)
    module = tf.Module()
    module.state = [pipeline.ids, *(weight.value for weight in network.weights)]
    module.__call__ = tf.function(
        pipeline.summarize,
        input_signature=[tf.TensorSpec([None], tf.string, "articles")],
        autograph=False,
    )
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch, "model")
        tf.saved_model.save(module, str(draft), module.__call__, options)
        draft.replace(folder)


class _Pipeline:
    def __init__(self, run: Run, network: AnyNetwork) -> None:
        self.config = network.config
        self.style = run.token_style
        self.words = run.vocab.words
        self.search = BeamSearch(network, network.config).graph
        pairs = tf.lookup.KeyValueTensorInitializer(
            self.words, tf.range(len(self.words))
        )
        self.ids = tf.lookup.StaticHashTable(pairs, default_value=UNK)

    def summarize(self, articles: tf.Tensor) -> dict[str, tf.Tensor]:
        """`tokens` [articles, longest], padded with ""; `summary`, the same joined."""
        words = tokenize(articles, self.style).words
        if self.config.strip_punctuation:
            words = _without_punctuation(words)
        words = words[:, : self.config.max_enc_steps]
        ids, oovs = self._extended_ids(words)

        # An empty article is read as one PAD, and its summary is dropped below.
        lengths = tf.cast(words.row_lengths(), tf.int32)
        longest = tf.reduce_max(tf.concat([lengths, [1]], 0))
        width = tf.minimum(
            longest + -longest % ARTICLE_BUCKET, self.config.max_enc_steps
        )
        mask = tf.sequence_mask(tf.maximum(lengths, 1), width)
        history, _ = self.search(
            Article(ids.to_tensor(PAD, shape=tf.shape(mask)), mask)
        )

        size = len(self.words)
        found = tf.where(
            history < size,
            tf.gather(self.words, tf.clip_by_value(history, 0, size - 1)),
            tf.gather(
                oovs.to_tensor("", shape=tf.shape(mask)),
                tf.maximum(history - size, 0),
                batch_dims=1,
            ),
        )
        is_word = (history != NOTHING) & (history != STOP) & (lengths > 0)[:, None]
        summary = tf.ragged.boolean_mask(found, is_word)
        summary = summary[:, : self.config.max_summary_words or None]
        return {
            "tokens": summary.to_tensor(""),
            "summary": tf.strings.reduce_join(summary, axis=1, separator=" "),
        }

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


def _without_punctuation(words: tf.RaggedTensor) -> tf.RaggedTensor:
    def among(marks: frozenset[str], *patterns: str) -> tf.RaggedTensor:
        pattern = "|".join([*map(re.escape, sorted(marks)), *patterns])
        return tf.strings.regex_full_match(words, pattern)

    kept = among(tokens.KEPT_MARKS, r".*[\pL\pN].*") & ~among(tokens.SPELLED_MARKS)
    none = ~tf.reduce_any(kept, axis=1, keepdims=True)
    return tf.ragged.boolean_mask(words, kept | none)
