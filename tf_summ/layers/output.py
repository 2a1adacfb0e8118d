"""The output layer: a softmax over the vocabulary, mixed with a pointer."""

from typing import Any, NamedTuple

import tensorflow as tf

from tf_summ.kernels.compiling import compiled
from tf_summ.kernels.indexing import add_at
from tf_summ.kernels.softmax import Softmax
from tf_summ.layers.affine import Affine
from tf_summ.layers.base import Initializer, Layer, serializable


class Features(NamedTuple):
    """What a decoder step hands to the output layer and the losses."""

    hidden: tf.Tensor  # [..., width], the input of the vocabulary's softmax
    p_gen: tf.Tensor  # [..., 1]; 1 in a network without a pointer
    attention: tf.Tensor  # [..., src_len], the pointer's distribution
    losses: dict[str, tf.Tensor]  # each [...]: the step's own terms of the objective


@serializable
class PointerMixture(Layer):
    """P(w) = p_gen P_vocab(w) + (1 - p_gen) Σ_{i: w_i = w} a_ti  (See et al., eq. 9).

    No word gets less than `floor`. The original has none, and its loss turns NaN once
    p_gen saturates.
    """

    def __init__(
        self,
        vocab_size: int,
        kernel_initializer: Initializer = "glorot_uniform",
        bias_initializer: Initializer = "zeros",
        floor: float = 1e-30,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.vocab_size = vocab_size
        self.kernel_initializer = kernel_initializer
        self.bias_initializer = bias_initializer
        self.floor = floor
        self.W_V = Affine(
            vocab_size, kernel_initializer, bias_initializer, dtype=self.dtype_policy
        )

    def call(self, features: Features, article: tf.Tensor) -> tf.Tensor:
        """P over the extended vocabulary.

        Args:
            features: Leading axes [..., batch], such as a beam's or all steps'.
            article: Extended ids, [batch, src_len].

        Returns:
            [..., batch, vocab_size + src_len], with 0 for ids that an article does
            not use. Logarithms are left to the search, which needs only a few.
        """
        return self.mix(self.softmax(features).p, features, article)

    def mix(
        self, p_vocab: tf.Tensor, features: Features, article: tf.Tensor, block: int = 1
    ) -> tf.Tensor:
        """What `call` gives, from P_vocab. Zeros fill it to whole blocks of words."""
        article = tf.cast(article, tf.int32)
        return _mix(
            p_vocab, features.p_gen, features.attention, article, self.floor, block
        )

    def softmax(self, features: Features) -> Softmax:
        """P_vocab (See et al.'s equation 4)."""
        logits = self.W_V(features.hidden)
        return Softmax(logits, tf.nn.softmax(logits))

    def log_prob(
        self, p_gen: tf.Tensor, p_vocab: tf.Tensor, copied: tf.Tensor
    ) -> tf.Tensor:
        """log P of some words, from their P_vocab and the attention on them."""
        return tf.math.log(
            tf.maximum(p_gen * p_vocab + (1 - p_gen) * copied, self.floor)
        )


def p_gen(switch: Affine | None, *inputs: tf.Tensor) -> tf.Tensor:
    """See et al.'s equation 8, or 1 for a network without a pointer; [..., 1]."""
    if switch is None:
        return tf.ones_like(inputs[-1][..., :1])
    return tf.sigmoid(switch(*inputs))


@compiled
def _mix(
    p_vocab: tf.Tensor,
    p_gen: tf.Tensor,
    a: tf.Tensor,
    article: tf.Tensor,
    floor: float,
    block: int,
) -> tf.Tensor:
    unknown = tf.shape(article)[1]
    more = unknown + -(p_vocab.shape[-1] + unknown) % block
    room = [[0, 0]] * (p_vocab.shape.rank - 1) + [[0, more]]
    generated = tf.pad(tf.maximum(p_gen * p_vocab, floor), room)
    return add_at(generated, article, (1 - p_gen) * a)
