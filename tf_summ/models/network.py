"""The interface through which training, validation and search use any network."""

import abc
import random
from typing import Any, ClassVar, NamedTuple, Self

import keras
import numpy as np
import tensorflow as tf

from tf_summ import layers
from tf_summ.common.errors import UserError
from tf_summ.config import Config
from tf_summ.data.batcher import Article, Batch
from tf_summ.data.vocab import PAD, START, UNK
from tf_summ.kernels import hardware
from tf_summ.layers import Features, PointerMixture
from tf_summ.models import weights
from tf_summ.see2017.weight_names import is_coverage

_IDS, _MASK = (tf.TensorSpec([None, None], dtype) for dtype in (tf.int32, tf.bool))
BATCH_SPEC = Batch(
    Article(_IDS, _MASK), _IDS, _IDS, _MASK, tf.TensorSpec([None], tf.int32)
)


class Initializers(NamedTuple):
    """The three kinds that See et al. use. All draw on the run's seed."""

    uniform: keras.Initializer
    normal: keras.Initializer
    glorot: keras.Initializer

    @classmethod
    def of(cls, config: Config) -> Initializers:
        seed, bound = keras.random.SeedGenerator(config.seed), config.rand_unif_init_mag
        return cls(
            keras.initializers.RandomUniform(-bound, bound, seed),
            keras.initializers.TruncatedNormal(0, config.trunc_norm_init_std, seed),
            keras.initializers.GlorotUniform(seed),
        )


class Network[Memory, State](keras.Model, abc.ABC):
    """An encoder, a decoder step and an output layer, `mixture`.

    Memories and states are nests of tensors whose first axis is the batch. Beam
    search puts a beam axis before that of states and tokens, but not of memories.
    """

    config_class: ClassVar[type[Config]] = Config
    mixture: PointerMixture

    def __init__(
        self, config: Config, vocab_size: int, period: int = -1, **kwargs: Any
    ) -> None:
        """`period` is the id of ".", for a network that counts sentences."""
        super().__init__(**{"name": config.network, "dtype": "float32"} | kwargs)
        self.config: Any = hardware.resolved(config)
        self.vocab_size = vocab_size
        self.period = period
        self.initializers = Initializers.of(config)
        self.dropout = keras.layers.Dropout(
            config.dropout, seed=config.seed, dtype="float32"
        )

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

    def teacher_force(
        self, article: Article, inputs: tf.Tensor, decoding: bool = False
    ) -> Features:
        """Steps through `inputs` [batch, tgt_len], to [tgt_len, batch] features."""
        memory = self.encode(article)
        _, features = layers.scan(
            lambda state, token: self.step(memory, state, token),
            self.start(memory, decoding),
            tf.transpose(inputs),
        )
        return features

    def features_for_losses(self, article: Article, inputs: tf.Tensor) -> Features:
        """As `teacher_force`, but nothing reads the steps of the inputs' padding."""
        return self.teacher_force(article, inputs)

    def importance(self, article: Article) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """For a network that extracts: a batch of `extraction.selection.Importance`."""
        raise NotImplementedError

    def call(
        self,
        inputs: tuple[Any, tf.Tensor],
        training: bool | None = None,
        return_features: bool = False,
    ) -> Any:
        """Teacher forcing. Keras hands `training` on to every layer that it calls.

        Args:
            inputs: An `Article`, or its ids padded with PAD; and the decoder's inputs
                [batch, tgt_len], which begin with START.
            training: Whether dropout is on.
            return_features: Stop before the output layer, as our losses do.

        Returns:
            P of each next word, [batch, tgt_len, vocab_size + src_len].
        """
        article, tokens = inputs
        if not isinstance(article, Article):
            ids = tf.cast(article, tf.int32)
            article = Article(ids, ids != PAD)
        tokens = tf.cast(tokens, tf.int32)
        if return_features:
            return self.features_for_losses(article, tokens)
        features = self.teacher_force(article, tokens)
        return tf.transpose(self.mixture(features, article.ids), [1, 0, 2])

    def build(self, input_shape: Any = None) -> None:
        """Makes the weights, by running on an article of two words."""
        for path, layer in weights.find(self, keras.Layer).items():
            layer.name = path.rpartition("/")[2] if layer.path is None else layer.name
            if isinstance(layer, layers.Layer):
                layer.dtype_policy = self.config.precision
        # A stock Keras layer takes its seed from Python's generator.
        outer = random.getstate()
        random.seed(self.config.seed)
        try:
            with tf.init_scope():
                self.call((tf.fill([1, 2], UNK), tf.fill([1, 1], START)))
        finally:
            random.setstate(outer)
        if self.config.coverage and not any(map(is_coverage, self.stored_weights())):
            raise UserError(
                f"--coverage gives {self.name} no weights in a layer named `coverage`, "
                "which is how a checkpoint shows that it has coverage."
            )
        weights.freeze(self, self.config.freeze)

    def stored_weights(self) -> dict[str, keras.Variable]:
        """Every weight, under its name in checkpoints."""
        found = weights.by_path(self)
        return {self.stored_name(path): weight for path, weight in found.items()}

    def stored_name(self, path: str) -> str:
        """From a weight's attributes, such as "encoder/forward/gates/kernel"."""
        return f"{self.config.network}/{path}"

    def set_word_vectors(self, ids: np.ndarray, vectors: np.ndarray) -> None:
        """Gives these words their vectors, [words, emb_dim]."""
        table = self.embedding.table
        table.assign(tf.tensor_scatter_nd_update(table, ids[:, None], vectors))

    def get_config(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "config": self.config.saved(),
            "vocab_size": self.vocab_size,
            "period": self.period,
        }

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Self:
        config = dict(config)
        network = cls(Config.of(config.pop("config")), **config)
        network.build(None)
        return network

    def build_from_config(self, config: dict[str, Any]) -> None:
        """`from_config` has built it."""


AnyNetwork = Network[Any, Any]
