"""Our own network, which `--model=best` uses. docs/models.md has its equations."""

import math
from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf

from tf_summ.config import Config
from tf_summ.data.batcher import Article
from tf_summ.kernels.compiling import compiled
from tf_summ.layers import tracking
from tf_summ.layers.attention import MASKED, general_context
from tf_summ.layers.dense import Affine, in_vocab, weighted_sum
from tf_summ.layers.lstm import LSTMCell, LSTMState
from tf_summ.layers.output import Features, PointerMixture, p_gen
from tf_summ.layers.selectors import WORD_SHARE, CountSelector, Selection, WordSelector
from tf_summ.layers.tracking import Text, Track
from tf_summ.models.network import Network, initializers

# Adam moves a weight little at each step, and a mark must come to outweigh the
# hundreds of words that do not have it.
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


class Tracker(Network[Memory, State]):
    def __init__(self, config: Config, vocab_size: int, period: int) -> None:
        super().__init__(config)
        _, normal, glorot = initializers(config)
        emb, width = config.emb_dim, 2 * config.hidden_dim
        self.period = period
        facts = tracking.FACTS * config.word_facts
        self.encoder = self.new_encoder(
            emb + facts, config.hidden_dim, glorot, forget_bias=1.0
        )
        self.W_k = Affine(width + emb, config.attention_dim, glorot, bias_init=None)
        self.selector: WordSelector | CountSelector
        if config.selector == "words":
            self.selector = WordSelector(width, config.hidden_dim, glorot, vocab_size)
        else:
            self.selector = CountSelector(
                emb + facts,
                width,
                config.hidden_dim,
                glorot,
                self.new_encoder,
                vocab_size,
            )
        self.W_0 = Affine(width, 2 * width, glorot)
        self.decoder = LSTMCell(emb + width, width, glorot, forget_bias=1.0)
        self.W_q = Affine(width, config.attention_dim, glorot)
        self.W_g = Affine(width, tracking.MARKS, glorot)
        self.W_o = Affine(2 * width, width, glorot)
        self.W_e = Affine(width, emb, glorot)
        self.w_gen = Affine(width, 1, glorot) if config.pointer_gen else None
        # Words are listed by frequency, so Zipf's law gives a good first guess.
        zipf = keras.initializers.Constant(-np.log(np.arange(vocab_size) + 10))
        self.mixture = PointerMixture(emb, vocab_size, normal, zipf, config.min_prob)

    def importance(self, article: Article) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """The fields of `extraction.selection.Importance`, for a batch."""
        found = self._read(article)[-1]
        length = WORD_SHARE * tf.exp(found.log_length)
        return tf.sigmoid(found.words), tf.sigmoid(found.bigrams), length

    def encode(self, article: Article) -> Memory:
        return self._memory(*self._read(article), article.mask)

    def _read(self, article: Article) -> tuple[Text, tf.Tensor, tf.Tensor, Selection]:
        """The text, its embeddings, the encoder's states and the selector's logits."""
        text = Text.of(article.ids, self.period)
        x = inputs = self._embed(article.ids)
        if self.config.word_facts:
            facts = text.facts(article.mask, self.mixture.vocab_size)
            inputs = tf.concat([x, facts], axis=-1)
        h = self.encoder(inputs, article.mask)[0].h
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
        # By likelihood alone, the search copies what is easy to foretell and not
        # what matters. These weights leave P summing to more or less than 1.
        log_ratio = tf.math.log_sigmoid(memory.selection) - math.log(NEUTRAL)
        weighted = features.attention * tf.exp(state.power * log_ratio)
        return State(track, lstm, state.power), features._replace(attention=weighted)

    def teacher_force(
        self, article: Article, inputs: tf.Tensor, decoding: bool = False
    ) -> Features:
        """Only the track and the LSTM feed back; the rest takes all steps at once."""
        read = self._read(article)
        memory, tokens = self._memory(*read, article.mask), tf.transpose(inputs)
        first = self.start(memory)
        after = compiled(Track.after)
        track = tf.scan(lambda old, y: after(old, memory.text, y), tokens, first.track)
        x = self._input(memory, track, tokens)
        _, lstm = self.decoder.read(first.lstm, x, tf.ones_like(tokens, tf.bool))
        features = self._features(memory, track, lstm.h)
        if self.config.selection_weight:
            loss = self.selector.loss(read[-1], article, inputs)
            features.losses["selection_loss"] = tf.broadcast_to(loss, tf.shape(tokens))
        return features

    def _embed(self, ids: tf.Tensor) -> tf.Tensor:
        """The embedding is tied to the output layer."""
        table = self.mixture.W_V.kernel
        x = tf.gather(table, in_vocab(ids, table.shape[1]), axis=1)
        return 3 * tf.transpose(x, [*range(1, x.shape.rank), 0])

    def _input(self, memory: Memory, track: Track, token: tf.Tensor) -> tf.Tensor:
        """The last word, and the encoder's state where it was copied from."""
        place = track.place if self.config.track_copying else 0 * track.place
        return tf.concat([self._embed(token), weighted_sum(memory.values, place)], -1)

    def _features(self, memory: Memory, track: Track, h: tf.Tensor) -> Features:
        query = self.W_q(h) / math.sqrt(self.config.attention_dim)
        e = weighted_sum(memory.keys, query) + memory.selection
        if self.config.track_copying:
            marks = compiled(Track.marks)(track, memory.text)
            e += _weigh(tf.stop_gradient(tf.stack(marks, -2)), MARK_SCALE * self.W_g(h))
        a = tf.nn.softmax(e)
        o = tf.tanh(self.W_o(h, weighted_sum(memory.values, a)))
        return Features(self.W_e(o), p_gen(self.w_gen, o), a, {})

    def stored_weights(self) -> dict[str, keras.Variable]:
        names = ("W_k", "W_0", "W_q", "W_o", "W_e", "w_gen")
        affines = {name: getattr(self, name) for name in names} | {
            **self.selector.parts(),
            "W_g": self.W_g if self.config.track_copying else None,
            "forward": self.encoder.forward.gates,
            "backward": self.encoder.backward.gates,
            "decoder": self.decoder.gates,
            "W_V": self.mixture.W_V,
        }
        return {
            f"tracker/{scope}/{weight.name}": weight
            for scope, layer in affines.items()
            if layer is not None
            for weight in layer.weights
        }


def _weigh(marks: tf.Tensor, gains: tf.Tensor) -> tf.Tensor:
    return (gains[..., None, :] @ marks)[..., 0, :]
