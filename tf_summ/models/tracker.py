"""Our own network, which `--model=best` uses. docs/models.md has its equations."""

import math
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from tf_summ.config import TrackerConfig
from tf_summ.data.batcher import Article
from tf_summ.kernels.compiling import compiled
from tf_summ.kernels.products import weighted_sum
from tf_summ.layers import (
    Affine,
    BiLSTM,
    Features,
    LSTMCell,
    LSTMState,
    PointerMixture,
    general_context,
    tracking,
)
from tf_summ.layers.affine import in_vocab
from tf_summ.layers.attention import MASKED
from tf_summ.layers.base import serializable
from tf_summ.layers.output import p_gen
from tf_summ.layers.selectors import WORD_SHARE, CountSelector, Selection, WordSelector
from tf_summ.layers.tracking import Text, Track
from tf_summ.models.network import Network

# A word's embedding is its column of the output layer's kernel, times this.
EMBEDDING_SCALE = 3
# The marks' gains are scaled up, so that Adam's small steps soon make one marked word
# outweigh hundreds of others.
MARK_SCALE = 4.0
# The search favours copying a word whose chance of being selected is above this.
NEUTRAL = 0.2


class Memory(NamedTuple):
    text: Text
    keys: tf.Tensor  # [batch, units, src_len]
    values: tf.Tensor  # [batch, src_len, 2 hidden]
    selection: tf.Tensor  # [batch, src_len], z_i; MASKED on padding
    initial: LSTMState  # [batch, 2 hidden]


class State(NamedTuple):
    track: Track
    lstm: LSTMState
    power: tf.Tensor  # [..., 1], selection_power when decoding, else 0


@serializable
class Tracker(Network[Memory, State]):
    config_class = TrackerConfig
    config: TrackerConfig

    def __init__(self, config: TrackerConfig, vocab_size: int, **kwargs: Any) -> None:
        super().__init__(config, vocab_size, **kwargs)
        _, normal, glorot = self.initializers
        hidden, width = config.hidden_dim, 2 * config.hidden_dim
        one_loop = self.config.compiles_whole

        self.encoder = BiLSTM(hidden, glorot, one_loop=one_loop)
        self.W_k = Affine(config.attention_dim, glorot, bias_initializer=None)
        self.selector = (
            WordSelector(vocab_size, hidden, glorot)
            if config.selector == "words"
            else CountSelector(vocab_size, hidden, glorot, one_loop)
        )
        self.W_0 = Affine(2 * width, glorot)
        self.decoder = LSTMCell(width, glorot)
        self.W_q = Affine(config.attention_dim, glorot)
        self.W_g = Affine(tracking.MARKS, glorot) if config.track_copying else None
        self.W_o = Affine(width, glorot)
        self.W_e = Affine(config.emb_dim, glorot)
        self.w_gen = Affine(1, glorot) if config.pointer_gen else None
        # Words are listed by frequency, so Zipf's law gives a good first guess.
        zipf = keras.initializers.Constant(-np.log(np.arange(vocab_size) + 10))
        self.mixture = PointerMixture(vocab_size, normal, zipf, config.min_prob)
        # The encoder reads this kernel before the output layer is first called.
        self.mixture.W_V.build((config.emb_dim,))

    def importance(self, article: Article) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        found = self._read(article)[-1]
        length = WORD_SHARE * tf.exp(found.log_length)
        return tf.sigmoid(found.words), tf.sigmoid(found.bigrams), length

    def encode(self, article: Article) -> Memory:
        return self._memory(*self._read(article), article.mask)

    def _read(self, article: Article) -> tuple[Text, tf.Tensor, tf.Tensor, Selection]:
        """The text, its embeddings, the encoder's states and the selector's logits."""
        text = Text.of(article.ids, self.period)
        x = inputs = self.dropout(self._embed(article.ids, by_rows=True))
        if self.config.word_facts:
            facts = text.facts(article.mask, self.vocab_size)
            inputs = tf.concat([x, facts], axis=-1)
        h = self.dropout(self.encoder(inputs, article.mask)[0].h)
        return text, x, h, self.selector(inputs, h, text, article.mask)

    def _memory(
        self, text: Text, x: tf.Tensor, h: tf.Tensor, found: Selection, mask: tf.Tensor
    ) -> Memory:
        initial = tf.tanh(self.W_0(general_context(h, mask)))
        return Memory(
            text,
            tf.transpose(self.W_k(h, x), [0, 2, 1]),
            h,
            tf.where(mask, found.z, MASKED),
            LSTMState(*tf.split(initial, 2, axis=-1)),
        )

    def start(self, memory: Memory, decoding: bool = False) -> State:
        power = self.config.selection_power * decoding
        column = tf.zeros_like(memory.selection[:, :1])
        return State(Track.first(memory.text), memory.initial, column + power)

    def step(
        self, memory: Memory, state: State, token: tf.Tensor
    ) -> tuple[State, Features]:
        track = state.track.after(memory.text, token)
        lstm = self.decoder(self._input(memory, track, token), state.lstm)
        features = self._features(memory, track, lstm.h)
        return State(track, lstm, state.power), _favouring(
            features, memory, state.power
        )

    def teacher_force(
        self, article: Article, inputs: tf.Tensor, decoding: bool = False
    ) -> Features:
        """Only the track and the LSTM feed back; the rest takes all steps at once."""
        read = self._read(article)
        memory, tokens = self._memory(*read, article.mask), tf.transpose(inputs)
        first = self.start(memory, decoding)
        after = compiled(Track.after)
        track = tf.scan(lambda old, y: after(old, memory.text, y), tokens, first.track)
        x = self._input(memory, track, tokens)
        lstm = self.decoder.read(x, first.lstm)
        features = self._features(memory, track, lstm.h)
        if self.config.selection_weight:
            loss = self.selector.loss(read[-1], article, inputs)
            features.losses["selection_loss"] = tf.broadcast_to(loss, tf.shape(tokens))
        return _favouring(features, memory, first.power) if decoding else features

    def _embed(self, ids: tf.Tensor, by_rows: bool = False) -> tf.Tensor:
        """The embedding is tied to the output layer, whose columns are words.

        Rows are faster to gather, which for many words repays the transpose.
        """
        table, ids = self.mixture.W_V.kernel, in_vocab(ids, self.vocab_size)
        if by_rows:
            return EMBEDDING_SCALE * tf.gather(tf.transpose(table), ids)
        x = tf.gather(table, ids, axis=1)
        return EMBEDDING_SCALE * tf.transpose(x, [*range(1, x.shape.rank), 0])

    def _input(self, memory: Memory, track: Track, token: tf.Tensor) -> tf.Tensor:
        """The last word, and the encoder's state where it was copied from."""
        place = track.place if self.config.track_copying else 0 * track.place
        return tf.concat([self._embed(token), weighted_sum(memory.values, place)], -1)

    def _features(self, memory: Memory, track: Track, h: tf.Tensor) -> Features:
        query = self.W_q(h) / math.sqrt(self.config.attention_dim)
        e = weighted_sum(memory.keys, query) + memory.selection
        if self.W_g is not None:
            marks = compiled(Track.marks)(track, memory.text)
            e += _weigh(tf.stop_gradient(tf.stack(marks, -2)), MARK_SCALE * self.W_g(h))
        a = tf.nn.softmax(e)
        o = tf.tanh(self.W_o(h, weighted_sum(memory.values, a)))
        return Features(self.W_e(o), p_gen(self.w_gen, o), a, {})

    def set_word_vectors(self, ids: np.ndarray, vectors: np.ndarray) -> None:
        kernel = self.mixture.W_V.kernel.numpy()
        kernel[:, ids] = vectors.T / EMBEDDING_SCALE
        self.mixture.W_V.kernel.assign(kernel)

    def stored_name(self, path: str) -> str:
        for layer in ("encoder/", "selector/", "mixture/", "gates/"):
            path = path.replace(layer, "")
        return f"tracker/{path.replace('sentences/', 'sentences_')}"


def _favouring(features: Features, memory: Memory, power: tf.Tensor) -> Features:
    """Weighs the pointer towards the words that the selector likes.

    By likelihood alone, the search copies what is easy to predict and not what
    matters. With these weights, P no longer sums to 1.
    """
    log_ratio = tf.math.log_sigmoid(memory.selection) - math.log(NEUTRAL)
    return features._replace(attention=features.attention * tf.exp(power * log_ratio))


def _weigh(marks: tf.Tensor, gains: tf.Tensor) -> tf.Tensor:
    return (gains[..., None, :] @ marks)[..., 0, :]
