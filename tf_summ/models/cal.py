"""The C-A-L network. Equation numbers are its paper's; see docs/models.md."""

import itertools
from typing import NamedTuple

import keras
import tensorflow as tf

from tf_summ.config import Config
from tf_summ.data.batcher import Article
from tf_summ.kernels.recurrence import scan
from tf_summ.layers.association import WordAssociation, Words
from tf_summ.layers.attention import Attention, Source, general_context
from tf_summ.layers.dense import Affine, Embedding
from tf_summ.layers.lstm import LSTMCell, LSTMState
from tf_summ.layers.noise_coverage import Contexts, NoiseCoverage
from tf_summ.layers.output import Features, PointerMixture, p_gen
from tf_summ.models.network import Network, initializers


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


class CAL(Network[Memory, State]):
    def __init__(self, config: Config, vocab_size: int) -> None:
        super().__init__(config)
        uniform, normal, glorot = initializers(config)
        emb, layers = config.emb_dim, range(config.encoder_layers)
        n_e, n_a, n_d = config.hidden_dim // 2, config.attention_dim, config.hidden_dim
        joined = len(layers) * 2 * n_e
        contexts = 2 * joined if config.general_context else joined

        self.embedding = Embedding(vocab_size, emb, normal)
        self.encoders = [
            self.new_encoder(emb + 2 * n_e * (i > 0), n_e, glorot, forget_bias=0.0)
            for i in layers
        ]
        self.reduce_s = Affine(joined, n_d, normal)
        self.reduce_h = Affine(joined, n_d, normal)
        self.decoder = LSTMCell(emb, n_d, glorot, forget_bias=0.0)
        self.attentions = [
            Attention(2 * n_e, config.query_dim, n_a, uniform) for _ in layers
        ]
        self.coverages = [
            NoiseCoverage(2 * n_e, n_a, uniform) for _ in layers if config.coverage
        ]
        self.activation = getattr(tf.nn, config.activation)
        self.association = None
        if config.decoder_context == "association":
            self.association = WordAssociation(
                n_d, n_a, self.activation, uniform, normal
            )
        self.W_v = Affine(
            contexts + n_d * (config.decoder_context != "none"), n_d, normal
        )
        self.w_g = Affine(contexts + n_d, 1, normal) if config.pointer_gen else None
        self.mixture = PointerMixture(n_d, vocab_size, normal, "zeros", config.min_prob)

    def encode(self, article: Article) -> Memory:
        x = inputs = self.embedding(article.ids)
        sources, lasts = [], []
        for encoder, attention in zip(self.encoders, self.attentions, strict=True):
            states, last = encoder(inputs, article.mask)
            inputs = tf.concat([states.h, x], axis=-1)
            # Attention weighs the hidden states by what it finds in the cell states.
            sources.append(attention.source(states.s, states.h, article.mask))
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
        """Nothing in `_features` feeds back, so it takes all steps at once."""
        memory = self.encode(article)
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
        weights, contexts = [], []
        for attention, source, coverage, past in itertools.zip_longest(
            self.attentions, memory.sources, self.coverages, reader.contexts
        ):
            a, context = attention(
                source, self.query(lstm), term=coverage(past) if coverage else 0.0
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
        hidden = self.activation(self.W_v(*contexts, *c_a))
        return Features(hidden, p_gen(self.w_g, *contexts, s), reading.pointer, {})

    def stored_weights(self) -> dict[str, keras.Variable]:
        affines = {
            "reduce_s": self.reduce_s,
            "reduce_h": self.reduce_h,
            "decoder": self.decoder.gates,
            "W_v": self.W_v,
            "w_g": self.w_g,
            "W_v4": self.mixture.W_V,
        }
        weights = {"embedding": self.embedding.table}
        for i, (encoder, attention) in enumerate(
            zip(self.encoders, self.attentions, strict=True)
        ):
            affines[f"layer_{i}/forward"] = encoder.forward.gates
            affines[f"layer_{i}/backward"] = encoder.backward.gates
            affines[f"layer_{i}/W_e2"] = attention.W_s
            affines[f"layer_{i}/W_e3"] = attention.W_h
            weights[f"layer_{i}/w_e"] = attention.v
        for i, coverage in enumerate(self.coverages):
            affines[f"layer_{i}/coverage/W_e1"] = coverage.W_e1
        if self.association is not None:
            names = ("W_f1", "W_f2", "W_r1", "W_r2")
            affines |= {name: getattr(self.association, name) for name in names}
            weights["w_f"] = self.association.w_f
        for scope, layer in affines.items():
            if layer is not None:
                weights |= {f"{scope}/{w.name}": w for w in layer.weights}
        return {f"cal/{name}": weight for name, weight in weights.items()}
