"""See et al.'s pointer-generator, with Kim and Lee's general context as an option.

Equation numbers are See et al.'s; docs/models.md has the equations in full.
"""

from typing import NamedTuple

import keras
import tensorflow as tf

from tf_summ.config import Config
from tf_summ.data.batcher import Article
from tf_summ.layers.attention import Attention, Source
from tf_summ.layers.dense import Affine, Embedding
from tf_summ.layers.lstm import LSTMCell, LSTMState
from tf_summ.layers.output import Features, PointerMixture, p_gen
from tf_summ.models.network import Network, initializers

EMBEDDING = "seq2seq/embedding/embedding"
DECODER = "seq2seq/decoder/attention_decoder"
W_H = f"{DECODER}/W_h"
W_C = f"{DECODER}/coverage/w_c"
P_GEN = f"{DECODER}/calculate_pgen/Linear"


class Memory(NamedTuple):
    source: Source
    initial: LSTMState  # [batch, hidden]


class State(NamedTuple):
    lstm: LSTMState  # [..., hidden]
    context: tf.Tensor  # [..., 2 hidden], of the step before
    coverage: tf.Tensor  # [..., src_len], the attention so far (equation 10)


class PointerGenerator(Network[Memory, State]):
    def __init__(self, config: Config, vocab_size: int) -> None:
        super().__init__(config)
        uniform, normal, glorot = initializers(config)
        emb, hidden = config.emb_dim, config.hidden_dim

        self.embedding = Embedding(vocab_size, emb, normal)
        self.encoder = self.new_encoder(emb, hidden, uniform, forget_bias=1.0)
        self.reduce_s = Affine(2 * hidden, hidden, normal, bias_init=normal)
        self.reduce_h = Affine(2 * hidden, hidden, normal, bias_init=normal)
        self.W_x = Affine(emb + 2 * hidden, emb, glorot)
        self.decoder = LSTMCell(emb, hidden, uniform, forget_bias=1.0)
        self.attention = Attention(
            width=2 * hidden,
            query_width=config.query_dim,
            units=config.attention_dim,
            init=glorot,
            coverage=config.coverage,
            general_context=config.general_context,
        )
        self.W_o = Affine(3 * hidden, hidden, glorot)
        self.w_gen = Affine(4 * hidden + emb, 1, glorot) if config.pointer_gen else None
        self.mixture = PointerMixture(
            hidden, vocab_size, normal, normal, config.min_prob
        )

    def encode(self, article: Article) -> Memory:
        states, last = self.encoder(self.embedding(article.ids), article.mask)
        initial = LSTMState(
            tf.nn.relu(self.reduce_s(last.s)), tf.nn.relu(self.reduce_h(last.h))
        )
        return Memory(self.attention.source(states.h, states.h, article.mask), initial)

    def start(self, memory: Memory, decoding: bool = False) -> State:
        values = memory.source.values
        state = State(
            memory.initial,
            context=tf.zeros_like(values[:, 0]),
            coverage=tf.zeros_like(memory.source.mask, values.dtype),
        )
        if decoding and self.config.initial_attention:
            attention, context = self.attention(
                memory.source, self.query(state.lstm), state.coverage
            )
            return State(state.lstm, context, coverage=attention)
        return state

    def step(
        self, memory: Memory, state: State, token: tf.Tensor
    ) -> tuple[State, Features]:
        x = self.W_x(self.embedding(token), state.context)
        lstm = self.decoder(x, state.lstm)
        attention, context = self.attention(
            memory.source, self.query(lstm), state.coverage
        )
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

    def stored_weights(self) -> dict[str, keras.Variable]:
        """The original's names, so that one reader serves its checkpoints and ours."""
        encoder, reduce = "seq2seq/encoder/bidirectional_rnn", "seq2seq/reduce_final_st"
        attention = self.attention
        weights = {
            EMBEDDING: self.embedding.table,
            W_H: attention.W_h.kernel,
            f"{DECODER}/v": attention.v,
        }
        if attention.w_c is not None:
            weights[W_C] = attention.w_c
        if attention.W_G is not None:
            weights[f"{DECODER}/general_context/W_G"] = attention.W_G.kernel
        lstm, linear = ("kernel", "bias"), ("Matrix", "Bias")
        for scope, names, layer in [
            (f"{encoder}/fw/lstm_cell", lstm, self.encoder.forward.gates),
            (f"{encoder}/bw/lstm_cell", lstm, self.encoder.backward.gates),
            (reduce, ("w_reduce_c", "bias_reduce_c"), self.reduce_s),
            (reduce, ("w_reduce_h", "bias_reduce_h"), self.reduce_h),
            (f"{DECODER}/Linear", linear, self.W_x),
            (f"{DECODER}/lstm_cell", lstm, self.decoder.gates),
            (f"{DECODER}/Attention/Linear", linear, attention.W_s),
            (f"{DECODER}/AttnOutputProjection/Linear", linear, self.W_o),
            (P_GEN, linear, self.w_gen),
            ("seq2seq/output_projection", ("w", "v"), self.mixture.W_V),
        ]:
            if layer is not None:
                weights[f"{scope}/{names[0]}"] = layer.kernel
                weights[f"{scope}/{names[1]}"] = layer.bias
        return weights
