"""The output layer: a softmax over the vocabulary, mixed with a pointer."""

from typing import NamedTuple

import tensorflow as tf

from tf_summ.kernels.compiling import compiled, with_gradient
from tf_summ.layers.base import Initializer, Layer
from tf_summ.layers.dense import Affine


class Features(NamedTuple):
    """What a decoder step hands to the output layer and the losses."""

    hidden: tf.Tensor  # [..., width], the input of the vocabulary's softmax
    p_gen: tf.Tensor  # [..., 1]; 1 in a network without a pointer
    attention: tf.Tensor  # [..., src_len], the pointer's distribution
    losses: dict[str, tf.Tensor]  # each [...]: the step's own terms of the objective


class Softmax(NamedTuple):
    """P_vocab for training, read only at the words that a loss needs."""

    logits: tf.Tensor  # [rows, vocab_size]
    p: tf.Tensor  # [rows, vocab_size]

    def at(self, words: tf.Tensor) -> tf.Tensor:
        """P_vocab of extended ids [rows, n]; 0 for those past the vocabulary.

        Its gradient takes one pass over the largest matrix of the whole train step,
        where autodiff takes four.
        """
        known = words < self.p.shape[1]
        words = tf.where(known, words, 0)
        p = tf.where(known, tf.gather(self.p, words, batch_dims=1), 0.0)

        def d_logits(dp: tf.Tensor) -> tf.Tensor:
            total = tf.reduce_sum(dp * p, axis=1, keepdims=True)
            return add_at(self.p * -total, words, dp * p)

        return with_gradient(p, self.logits, d_logits)


class PointerMixture(Layer):
    """P(w) = p_gen P_vocab(w) + (1 - p_gen) Σ_{i: w_i = w} a_ti  (See et al., eq. 9).

    No word gets less than `floor`. The original has none, and its loss turns NaN once
    p_gen saturates.
    """

    def __init__(
        self,
        width: int,
        vocab_size: int,
        kernel_init: Initializer,
        bias_init: Initializer,
        floor: float,
    ) -> None:
        super().__init__()
        self.vocab_size = vocab_size
        self.floor = floor
        self.W_V = Affine(width, vocab_size, kernel_init, bias_init)

    def call(self, features: Features, article: tf.Tensor) -> tf.Tensor:
        """P over the extended vocabulary, for beam search.

        Args:
            features: Leading axes [beam, batch].
            article: Extended ids, [batch, src_len].

        Returns:
            [beam, batch, vocab_size + src_len], with 0 for ids that an article does
            not use. Logarithms are left to the search, which needs only a few.
        """
        # TensorFlow's own product and softmax beat XLA's threefold at this size.
        p_vocab = self.softmax(features).p
        return _mix(p_vocab, features.p_gen, features.attention, article, self.floor)

    def softmax(self, features: Features) -> Softmax:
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
    p_vocab: tf.Tensor, p_gen: tf.Tensor, a: tf.Tensor, article: tf.Tensor, floor: float
) -> tf.Tensor:
    room = [[0, 0], [0, 0], [0, tf.shape(article)[1]]]
    generated = tf.pad(tf.maximum(p_gen * p_vocab, floor), room)
    return add_at(generated, article, (1 - p_gen) * a)


def first_places(ids: tf.Tensor, vocab_size: int) -> tf.Tensor:
    """Where each of an article's words first stands; [batch, src_len], as `ids` is."""
    size, length = tf.unstack(tf.shape(ids))
    words = ids + (vocab_size + length) * tf.range(size)[:, None]
    positions = tf.broadcast_to(tf.range(length), [size, length])
    count = size * (vocab_size + length)
    return tf.gather(tf.math.unsorted_segment_min(positions, words, count), words)


def add_at(x: tf.Tensor, ids: tf.Tensor, amounts: tf.Tensor) -> tf.Tensor:
    """Adds `amounts` [..., n] to `x` [..., words] at `ids`, which may repeat."""
    shape = tf.unstack(tf.shape(x))
    starts = tf.reshape(tf.range(0, tf.size(x), shape[-1]), [*shape[:-1], 1])
    places = (starts + ids)[..., None]
    return tf.reshape(
        tf.tensor_scatter_nd_add(tf.reshape(x, [-1]), places, amounts), shape
    )
