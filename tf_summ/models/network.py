"""The interface through which training, validation and search use any network."""

import abc
from typing import Any, Generic, TypeVar

import keras
import tensorflow as tf

from tf_summ.config import Config
from tf_summ.data.batcher import Article
from tf_summ.kernels import hardware
from tf_summ.kernels.recurrence import scan
from tf_summ.layers.base import Initializer, Layer
from tf_summ.layers.lstm import BiLSTM, LSTMState
from tf_summ.layers.output import Features, PointerMixture

Memory = TypeVar("Memory")
State = TypeVar("State")


class Network(Layer, Generic[Memory, State], abc.ABC):
    """An encoder, a decoder step and an output layer.

    Memories and states are nests of tensors whose first axis is the batch. Beam
    search puts a beam axis before that of states and tokens, but not of memories.
    """

    mixture: PointerMixture

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config

    @abc.abstractmethod
    def encode(self, article: Article) -> Memory:
        """Works out all that depends on the article alone."""

    @abc.abstractmethod
    def start(self, memory: Memory, decoding: bool = False) -> State:
        """The state before the first token; some networks decode differently."""

    @abc.abstractmethod
    def step(
        self, memory: Memory, state: State, token: tf.Tensor
    ) -> tuple[State, Features]:
        """Reads the previous token, [..., batch] extended ids."""

    @abc.abstractmethod
    def stored_weights(self) -> dict[str, keras.Variable]:
        """Every weight under its name in checkpoints, which must never change."""

    def new_encoder(
        self, inputs: int, units: int, init: Initializer, forget_bias: float
    ) -> BiLSTM:
        one_loop = hardware.compiles_whole(self.config)
        return BiLSTM(inputs, units, init, forget_bias, one_loop)

    def query(self, lstm: LSTMState) -> tf.Tensor:
        """What attention reads of the decoder's state."""
        return tf.concat(lstm, -1) if self.config.attention_query == "both" else lstm.s

    def teacher_force(
        self, article: Article, inputs: tf.Tensor, decoding: bool = False
    ) -> Features:
        """Steps through `inputs` [batch, tgt_len], to [tgt_len, batch] features."""
        memory = self.encode(article)
        _, features = scan(
            lambda state, token: self.step(memory, state, token),
            self.start(memory, decoding),
            tf.transpose(inputs),
        )
        return features


AnyNetwork = Network[Any, Any]


def initializers(config: Config) -> tuple[keras.Initializer, ...]:
    """Uniform, truncated normal and Glorot, all drawing on the run's seed."""
    seed, bound = keras.random.SeedGenerator(config.seed), config.rand_unif_init_mag
    return (
        keras.initializers.RandomUniform(-bound, bound, seed),
        keras.initializers.TruncatedNormal(0, config.trunc_norm_init_std, seed),
        keras.initializers.GlorotUniform(seed),
    )
