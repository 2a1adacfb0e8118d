"""See et al.'s pointer-generator, with Kim and Lee's general context as an option.

Equation numbers are See et al.'s; docs/models.md has the equations in full.
"""

from typing import Any, NamedTuple

import tensorflow as tf

from tf_summ.config import PointerGeneratorConfig
from tf_summ.data.batcher import Article
from tf_summ.layers import (
    AdditiveAttention,
    Affine,
    Attention,
    BiLSTM,
    Embedding,
    Features,
    LSTMCell,
    LSTMState,
    PointerMixture,
    Source,
)
from tf_summ.layers.base import serializable
from tf_summ.layers.lstm import attention_query
from tf_summ.layers.output import p_gen
from tf_summ.models.network import Network
from tf_summ.see2017 import weight_names


class Memory(NamedTuple):
    source: Source
    initial: LSTMState  # [batch, hidden]


class State(NamedTuple):
    lstm: LSTMState  # [..., hidden]
    context: tf.Tensor  # [..., 2 hidden], of the step before
    coverage: tf.Tensor  # [..., src_len], the attention so far (equation 10)


@serializable
class PointerGenerator(Network[Memory, State]):
    config_class = PointerGeneratorConfig
    config: PointerGeneratorConfig

    def __init__(
        self, config: PointerGeneratorConfig, vocab_size: int, **kwargs: Any
    ) -> None:
        super().__init__(config, vocab_size, **kwargs)
        uniform, normal, glorot = self.initializers
        emb, hidden = config.emb_dim, config.hidden_dim

        self.embedding = Embedding(vocab_size, emb, normal)
        self.encoder = BiLSTM(hidden, uniform, one_loop=self.config.compiles_whole)
        self.reduce_s = Affine(hidden, normal, bias_initializer=normal)
        self.reduce_h = Affine(hidden, normal, bias_initializer=normal)
        self.W_x = Affine(emb, glorot)
        self.decoder = LSTMCell(hidden, uniform)
        self.attention = self.new_attention()
        self.W_o = Affine(hidden, glorot)
        self.w_gen = Affine(1, glorot) if config.pointer_gen else None
        self.mixture = PointerMixture(vocab_size, normal, normal, config.min_prob)

    def new_attention(self) -> Attention:
        """Override this to try another kind."""
        return AdditiveAttention(
            self.config.attention_dim,
            self.initializers.glorot,
            coverage=self.config.coverage,
            general_context=self.config.general_context,
        )

    def encode(self, article: Article) -> Memory:
        x = self.dropout(self.embedding(article.ids))
        states, last = self.encoder(x, article.mask)
        h = self.dropout(states.h)
        initial = LSTMState(
            tf.nn.relu(self.reduce_s(last.s)), tf.nn.relu(self.reduce_h(last.h))
        )
        return Memory(self.attention.source(h, h, article.mask), initial)

    def start(self, memory: Memory, decoding: bool = False) -> State:
        values = memory.source.values
        state = State(
            memory.initial,
            context=tf.zeros_like(values[:, 0]),
            coverage=tf.zeros_like(memory.source.mask, values.dtype),
        )
        if decoding and self.config.initial_attention:
            attention, context = self._attend(memory, state.lstm, state.coverage)
            return State(state.lstm, context, coverage=attention)
        return state

    def step(
        self, memory: Memory, state: State, token: tf.Tensor
    ) -> tuple[State, Features]:
        x = self.W_x(self.embedding(token), state.context)
        lstm = self.decoder(x, state.lstm)
        attention, context = self._attend(memory, lstm, state.coverage)
        hidden = self.W_o(lstm.h, context)  # Equation 4, inside its softmax.
        gate = p_gen(self.w_gen, context, lstm.s, lstm.h, x)
        losses = {}
        if self.config.coverage:  # Equation 12.
            overlap = tf.minimum(attention, state.coverage)
            losses["coverage_loss"] = tf.reduce_sum(overlap, axis=-1)
        return (
            State(lstm, context, state.coverage + attention),
            Features(hidden, gate, attention, losses),
        )

    def _attend(
        self, memory: Memory, lstm: LSTMState, coverage: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        query = attention_query(lstm, self.config.attention_query)
        return self.attention(memory.source, query, coverage)

    def stored_name(self, path: str) -> str:
        return weight_names.NAMES.get(path) or super().stored_name(path)
