"""The part of `best` that predicts which of an article's words its summary shares.

docs/models.md has the equations. Extraction needs nothing else of the network, and
all of it is made of operations that ONNX has.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import tensorflow as tf

from tf_summ.data.batcher import Article
from tf_summ.data.vocab import PAD, START, STOP
from tf_summ.extraction.selection import COUNTS
from tf_summ.kernels.compiling import compiled
from tf_summ.kernels.indexing import first_places
from tf_summ.layers import tracking
from tf_summ.layers.affine import Affine
from tf_summ.layers.attention import general_context
from tf_summ.layers.base import Initializer, Layer, serializable
from tf_summ.layers.lstm import BiLSTM
from tf_summ.layers.tracking import Text

# The sentence encoder tells this many sentences apart; any others count as one.
SENTENCES = 48
# A typical reference, in tokens, and the share of them that is no punctuation.
USUAL_LENGTH, WORD_SHARE = 55.0, 0.87
# The outputs start from about the share of the words that a reference has.
PRIOR_LOGIT = -2.0
# A logistic regression on validation articles, from z, the logarithm of a word's uses
# and 1, to whether the reference has the word at least 1, 2, 3 and 4 times.
_FROM_Z = [
    [0.47, 0.27, 0.21, 0.19],
    [1.24, 1.87, 2.2, 2.59],
    [-0.93, -4.35, -6.57, -8.61],
]


class Selection(NamedTuple):
    """Logits of what the reference holds."""

    z: tf.Tensor  # [batch, src_len], a bigram with this word in it
    words: tf.Tensor  # [batch, src_len, COUNTS], this word at least 1, 2, ... times
    bigrams: tf.Tensor  # [batch, src_len], this word and then the next
    log_length: tf.Tensor  # [batch], the logarithm of its length in tokens


@serializable
class WordSelector(Layer):
    """`--selector=words`: learns z alone, from a word's state and its sentence's."""

    def __init__(
        self,
        vocab_size: int,
        units: int,
        initializer: Initializer = "glorot_uniform",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.vocab_size = vocab_size
        self.units = units
        self.initializer = initializer
        self.W_z = Affine(units, initializer, dtype=self.dtype_policy)
        self.w_z = Affine(1, initializer, dtype=self.dtype_policy)

    def call(
        self, x: tf.Tensor, h: tf.Tensor, text: Text, mask: tf.Tensor
    ) -> Selection:
        sentence = text.sentence_means(h, mask)
        general = general_context(h, mask)[:, None]
        z = self.w_z(tf.nn.relu(self.W_z(h, sentence, sentence * general)))[..., 0]
        uses = tracking.uses(first_places(text.ids, self.vocab_size), mask)
        known = [z, tf.math.log(tf.maximum(uses, 1)), tf.ones_like(z)]
        words = tf.tensordot(tf.stack(known, axis=-1), _FROM_Z, axes=1)
        # The last word has none after it, whether or not padding follows.
        following = tf.concat(
            [tf.where(mask[:, 1:], z[:, 1:], z[:, :-1]), z[:, -1:]], 1
        )
        length = tf.zeros_like(z[:, 0]) + tf.math.log(USUAL_LENGTH)
        return Selection(z, words, tf.minimum(z, following) - 0.26, length)

    def loss(self, found: Selection, article: Article, inputs: tf.Tensor) -> tf.Tensor:
        """Of each example, [batch]. `inputs` is its reference after START."""
        _, starts = compiled(_labels)(article.ids, inputs)
        return _mean(_cross_entropy(_either_end(starts), found.z), article.mask)


@serializable
class CountSelector(Layer):
    """`--selector=counts`: learns all that the expected ROUGE of an extract needs.

    States are pooled over each word's uses and over each sentence, so that a word is
    judged by everything the article says with it.
    """

    def __init__(
        self,
        vocab_size: int,
        units: int,
        initializer: Initializer = "glorot_uniform",
        one_loop: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.vocab_size = vocab_size
        self.units = units
        self.initializer = initializer
        self.one_loop = one_loop
        dtype = self.dtype_policy
        self.W_r = Affine(units, initializer, dtype=dtype)
        self.W_u = Affine(units, initializer, dtype=dtype)
        self.sentences = BiLSTM(units, initializer, one_loop=one_loop, dtype=dtype)
        self.W_s = Affine(units, initializer, dtype=dtype)
        self.W_v = Affine(units, initializer, dtype=dtype)
        self.W_y = Affine(COUNTS + 2, initializer, dtype=dtype)
        self.w_n = Affine(1, "zeros", dtype=dtype)

    def call(
        self, x: tf.Tensor, h: tf.Tensor, text: Text, mask: tf.Tensor
    ) -> Selection:
        """`x` and `h` are the encoder's inputs and states, [batch, src_len, ...]."""
        real = tf.cast(mask, tf.float32)[..., None]
        over_uses = _pooling(first_places(text.ids, self.vocab_size), real)
        r = tf.nn.relu(self.W_r(h, x))
        u = r + tf.nn.relu(self.W_u(r, over_uses(r)))

        member = tracking.one_hot(text.sentence, SENTENCES) * real
        sizes = tf.reduce_sum(member, axis=1)
        means = tf.matmul(member, u, transpose_a=True) / tf.maximum(sizes, 1)[..., None]
        g = self.sentences(means, sizes > 0)[0].h

        v = tf.nn.relu(u + member @ self.W_s(g)) * real
        padded = tf.pad(v, [[0, 0], [1, 1], [0, 0]])
        o = tf.nn.relu(self.W_v(padded[:, :-2], v, padded[:, 2:], over_uses(v)))
        y = self.W_y(o) + PRIOR_LOGIT
        log_length = self.w_n(general_context(g, sizes > 0))[:, 0]
        return Selection(
            y[..., 0], y[..., 2:], y[..., 1], log_length + tf.math.log(USUAL_LENGTH)
        )

    def loss(self, found: Selection, article: Article, inputs: tf.Tensor) -> tf.Tensor:
        """Of each example, [batch]. `inputs` is its reference after START."""
        counts, starts = compiled(_labels)(article.ids, inputs)
        at_least = tf.cast(counts[..., None] > tf.range(float(COUNTS)), tf.float32)
        # Each use counts 1/√n, so that "the" does not outweigh the rare words.
        uses = tracking.uses(first_places(article.ids, self.vocab_size), article.mask)
        per_word = (
            _cross_entropy(_either_end(starts), found.z)
            + 2 * _cross_entropy(starts, found.bigrams)
            + tf.reduce_sum(_cross_entropy(at_least, found.words), -1)
            * tf.math.rsqrt(tf.maximum(uses, 1))
        )
        length = tf.reduce_sum(tf.cast(_is_word(inputs), tf.float32), axis=1)
        error = found.log_length - tf.math.log(tf.maximum(length, 1))
        return _mean(per_word, article.mask) + 0.2 * tf.square(error)


def _pooling(first: tf.Tensor, real: tf.Tensor) -> Callable[[tf.Tensor], tf.Tensor]:
    """Gives each word the sum over its n uses, divided by √n."""
    size, length = tf.unstack(tf.shape(first))
    segments = first + length * tf.range(size)[:, None]

    def total(x: tf.Tensor) -> tf.Tensor:
        sums = tf.math.unsorted_segment_sum(x * real, segments, size * length)
        return tf.gather(sums, segments)

    scale = tf.math.rsqrt(tf.maximum(total(real), 1))
    return lambda x: total(x) * scale


def _is_word(inputs: tf.Tensor) -> tf.Tensor:
    return (inputs != PAD) & (inputs != START) & (inputs != STOP)


def _labels(article: tf.Tensor, inputs: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """How often the reference has each word, and 1 if it has the bigram from there."""
    same = article[:, :, None] == tf.where(inputs == PAD, -1, inputs)[:, None, :]
    starts = tf.reduce_any(same[:, :-1, :-1] & same[:, 1:, 1:], axis=-1)
    starts = tf.pad(tf.cast(starts, tf.float32), [[0, 0], [0, 1]])
    return tf.reduce_sum(tf.cast(same, tf.float32), axis=-1), starts


def _either_end(starts: tf.Tensor) -> tf.Tensor:
    return tf.maximum(starts, tracking.shift(starts))


def _cross_entropy(labels: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
    return tf.nn.sigmoid_cross_entropy_with_logits(labels, logits)


def _mean(losses: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
    return general_context(losses[..., None], mask)[:, 0]
