"""The C-A-L network. Equation numbers are its paper's; see docs/models.md."""

import itertools
import re
from typing import Any, NamedTuple

import tensorflow as tf

from tf_summ.config import CALConfig
from tf_summ.data.batcher import Article
from tf_summ.data.vocab import PAD
from tf_summ.kernels import grouping
from tf_summ.layers import (
    AdditiveAttention,
    Affine,
    BiLSTM,
    Contexts,
    Embedding,
    Features,
    LSTMCell,
    LSTMState,
    NoiseCoverage,
    PointerMixture,
    Source,
    WordAssociation,
    Words,
    general_context,
    scan,
)
from tf_summ.layers.base import serializable
from tf_summ.layers.lstm import attention_query
from tf_summ.layers.output import p_gen
from tf_summ.models.network import Network

# From a weight's path to its name in checkpoints, where the paper's symbols are used.
_STORED_NAMES = [
    (r"embedding/table", "embedding"),
    (r"encoders/(\d+)", r"layer_\1"),
    (r"attentions/(\d+)/W_s", r"layer_\1/W_e2"),
    (r"attentions/(\d+)/W_h", r"layer_\1/W_e3"),
    (r"attentions/(\d+)/v$", r"layer_\1/w_e"),
    (r"coverages/(\d+)", r"layer_\1/coverage"),
    (r"mixture/W_V", "W_v4"),
    (r"association/|gates/", ""),
]


class Memory(NamedTuple):
    sources: list[Source]  # One for each layer of the encoder.
    general: tf.Tensor  # [batch, layers · 2 n_E], c_G; of width 0 when it is off
    initial: LSTMState  # [batch, n_D]


class Reader(NamedTuple):
    """The part of the state that feeds back."""

    lstm: LSTMState
    contexts: list[Contexts]


class Reading(NamedTuple):
    """What one step takes from the article."""

    lstm: LSTMState  # [..., n_D]
    local: tf.Tensor  # [..., layers · 2 n_E], c_L
    pointer: tf.Tensor  # [..., src_len]


class State(NamedTuple):
    reader: Reader
    words: Words | tuple[()]  # Word association's cache.


@serializable
class CAL(Network[Memory, State]):
    config_class = CALConfig
    config: CALConfig

    def __init__(self, config: CALConfig, vocab_size: int, **kwargs: Any) -> None:
        super().__init__(config, vocab_size, **kwargs)
        uniform, normal, glorot = self.initializers
        layers = range(config.encoder_layers)
        n_e, n_a, n_d = config.hidden_dim // 2, config.attention_dim, config.hidden_dim

        self.embedding = Embedding(vocab_size, config.emb_dim, normal)
        self.encoders = [
            BiLSTM(n_e, glorot, forget_bias=0.0, one_loop=self.config.compiles_whole)
            for _ in layers
        ]
        self.reduce_s = Affine(n_d, normal)
        self.reduce_h = Affine(n_d, normal)
        self.decoder = LSTMCell(n_d, glorot, forget_bias=0.0)
        self.attentions = [AdditiveAttention(n_a, uniform) for _ in layers]
        self.coverages = [
            NoiseCoverage(n_a, uniform) for _ in layers if config.coverage
        ]
        self.association = None
        if config.decoder_context == "association":
            self.association = WordAssociation(
                n_d, n_a, config.activation, uniform, normal
            )
        self.W_v = Affine(n_d, normal)
        self.w_g = Affine(1, normal) if config.pointer_gen else None
        self.mixture = PointerMixture(vocab_size, normal, "zeros", config.min_prob)

    def encode(self, article: Article) -> Memory:
        x = inputs = self.dropout(self.embedding(article.ids))
        sources, lasts = [], []
        for encoder, attention in zip(self.encoders, self.attentions, strict=True):
            states, last = encoder(inputs, article.mask)
            h = self.dropout(states.h)
            inputs = tf.concat([h, x], axis=-1)
            # Attention weighs the hidden states by what it finds in the cell states.
            sources.append(attention.source(states.s, h, article.mask))
            lasts.append(last)
        general = tf.concat([general_context(s.values, s.mask) for s in sources], -1)
        cells, hiddens = zip(*lasts, strict=True)
        return Memory(
            sources,
            general if self.config.general_context else general[:, :0],
            LSTMState(self.reduce_s(*cells), self.reduce_h(*hiddens)),
        )

    def start(self, memory: Memory, decoding: bool = False) -> State:
        noisy = self.config.noise_at_decode or not decoding
        zeros = tf.zeros_like(memory.sources[0].values[:, 0])
        reader = Reader(
            memory.initial, [Contexts.first(zeros, noisy)] * len(self.encoders)
        )
        if self.association is None:
            return State(reader, ())
        steps = self.config.max_summary_steps
        return State(reader, self.association.no_words(tf.shape(zeros)[0], steps))

    def step(
        self, memory: Memory, state: State, token: tf.Tensor
    ) -> tuple[State, Features]:
        reader, reading = self._read(memory, state.reader, token)
        words = state.words
        if self.association and words:
            words = self.association.with_word(words, reading.lstm.h)
        return State(reader, words), self._features(memory, reading, words)

    def teacher_force(
        self, article: Article, inputs: tf.Tensor, decoding: bool = False
    ) -> Features:
        return self._force(self.encode(article), inputs, decoding)

    def features_for_losses(self, article: Article, inputs: tf.Tensor) -> Features:
        if self.config.compiles_whole or self.config.pool_batches > 1:
            return self.teacher_force(article, inputs)
        counts = tf.range(tf.shape(inputs)[1]) + 1
        lengths = tf.reduce_max(tf.where(inputs == PAD, 0, counts), axis=1)
        return grouping.by_length(self._force, self.encode(article), inputs, lengths)

    def _force(
        self, memory: Memory, inputs: tf.Tensor, decoding: bool = False
    ) -> Features:
        """Nothing in `_features` feeds back, so it takes all steps at once."""
        _, reading = scan(
            lambda reader, token: self._read(memory, reader, token),
            self.start(memory, decoding).reader,
            tf.transpose(inputs),
        )
        words = self.association.all_words(reading.lstm.h) if self.association else ()
        return self._features(memory, reading, words)

    def _read(
        self, memory: Memory, reader: Reader, token: tf.Tensor
    ) -> tuple[Reader, Reading]:
        """Equations 1 and 3."""
        lstm = self.decoder(self.embedding(token), reader.lstm)
        query = attention_query(lstm, self.config.attention_query)
        weights, contexts = [], []
        for attention, source, coverage, past in itertools.zip_longest(
            self.attentions, memory.sources, self.coverages, reader.contexts
        ):
            a, context = attention(
                source, query, term=coverage(past) if coverage else None
            )
            weights.append(a)
            contexts.append(past.after(context))
        # The paper sums the layers' weights, which leaves P summing to more than 1.
        join = tf.reduce_mean if self.config.pointer_layers == "mean" else tf.reduce_sum
        local = tf.concat([past.last for past in contexts], axis=-1)
        return Reader(lstm, contexts), Reading(lstm, local, join(weights, axis=0))

    def _features(
        self, memory: Memory, reading: Reading, words: Words | tuple[()]
    ) -> Features:
        """Equation 2."""
        s, h = reading.lstm
        contexts = [memory.general + tf.zeros_like(h[..., :1]), reading.local]
        c_a = [] if self.config.decoder_context == "none" else [h]
        if self.association is not None:
            c_a = [self.association(words, h)]
        hidden = getattr(tf.nn, self.config.activation)(self.W_v(*contexts, *c_a))
        return Features(hidden, p_gen(self.w_g, *contexts, s), reading.pointer, {})

    def stored_name(self, path: str) -> str:
        for pattern, name in _STORED_NAMES:
            path = re.sub(pattern, name, path)
        return f"cal/{path}"
