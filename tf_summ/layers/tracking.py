"""Where in the article a summary has been copying, worked out from the tokens alone.

The papers' networks spend much of their training learning to find their place again
after each word. Told it, a small network has only to learn what is worth copying. As
nothing here depends on a weight, attention need not be part of the recurrence.
"""

from typing import NamedTuple

import tensorflow as tf

from tf_summ.kernels.indexing import add_at, first_places

# A run of copied words is counted up to this length.
LONGEST_RUN = 8.0
# This many positions after the anchor count as near it.
NEAR = 12
# Sentences and repeats are counted up to these.
SENTENCES, REPEATS = 24, 10
MARKS = 8
FACTS = SENTENCES + REPEATS + 1


class Text(NamedTuple):
    """An article's words, with their sentences."""

    ids: tf.Tensor  # [batch, src_len], extended
    sentence: tf.Tensor  # [batch, src_len], the number of each word's sentence

    @classmethod
    def of(cls, ids: tf.Tensor, period: int) -> Text:
        ends = tf.cast(ids == period, tf.float32)
        return cls(ids, tf.cumsum(ends, axis=1, exclusive=True))

    def facts(self, mask: tf.Tensor, vocab_size: int) -> tf.Tensor:
        """One-hot features of each word, [batch, src_len, FACTS].

        They are its sentence's number, its count in the article, and whether this is
        its first use.
        """
        first = first_places(self.ids, vocab_size)
        is_first = first == tf.range(tf.shape(mask)[1])
        return tf.concat(
            [
                one_hot(self.sentence, SENTENCES),
                one_hot(uses(first, mask) - 1, REPEATS),
                tf.cast(is_first, tf.float32)[..., None],
            ],
            axis=-1,
        )

    def sentence_means(self, states: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
        """Gives each word its sentence's mean of `states` [batch, src_len, width]."""
        member = tf.where(mask[..., None], one_hot(self.sentence, SENTENCES), 0.0)
        sizes = tf.maximum(tf.reduce_sum(member, axis=1, keepdims=True), 1.0)
        return member @ tf.matmul(member / sizes, states, transpose_a=True)


class Track(NamedTuple):
    """Where a summary stands in the article; each field is [..., src_len]."""

    run: tf.Tensor  # How many of its last tokens match the words that end here.
    place: tf.Tensor  # Where the token came from: sums to 1, or 0 if from nowhere.
    anchor: tf.Tensor  # The place when a run of two or more was last seen.
    copied: tf.Tensor  # 1 on the words of such runs.
    visited: tf.Tensor  # 1 on their sentences.
    said: tf.Tensor  # 1 on every word that the summary has.

    @classmethod
    def first(cls, text: Text) -> Track:
        return cls(*[tf.zeros_like(text.sentence)] * len(cls._fields))

    def after(self, text: Text, token: tf.Tensor) -> Track:
        match = tf.cast(text.ids == token[..., None], tf.float32)
        run = match * tf.minimum(shift(self.run) + 1, LONGEST_RUN)
        # The longest run is the likeliest source, and then one near the last.
        odds = match * tf.exp(3 * run + 2 * _near(self.anchor))
        place = odds / tf.maximum(tf.reduce_sum(odds, -1, keepdims=True), 1.0)
        sure = tf.reduce_max(run, -1, keepdims=True) >= 2
        anchor = tf.where(sure, place, self.anchor)
        return Track(
            run,
            place,
            anchor,
            tf.maximum(self.copied, anchor),
            tf.maximum(self.visited, _sentence_of(anchor, text)),
            tf.maximum(self.said, match),
        )

    def marks(self, text: Text) -> list[tf.Tensor]:
        """MARKS features that tell how likely each word is to be copied next."""
        return [
            shift(self.place),
            shift(tf.minimum(self.run, 1.0)),
            _near(self.anchor),
            tf.cumsum(self.anchor, -1, exclusive=True),
            _sentence_of(self.anchor, text),
            self.copied,
            self.visited,
            self.said,
        ]


def uses(first: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
    """How often the article has each word, given the place of the word's first use."""
    real = tf.cast(mask, tf.float32)
    return tf.gather(add_at(tf.zeros_like(real), first, real), first, batch_dims=1)


def shift(x: tf.Tensor, by: int = 1) -> tf.Tensor:
    return tf.pad(x, [[0, 0]] * (x.shape.rank - 1) + [[by, 0]])[..., :-by]


def _near(anchor: tf.Tensor) -> tf.Tensor:
    return tf.add_n([shift(anchor, by) for by in range(1, NEAR + 1)])


def _sentence_of(anchor: tf.Tensor, text: Text) -> tf.Tensor:
    """1 on the sentence that holds most of the anchor, if there is one."""
    # Of two equal places neither counts, so that rounding never decides.
    likely = tf.where(anchor > 0.6, text.sentence, -1.0)
    return tf.cast(text.sentence == tf.reduce_max(likely, -1, True), tf.float32)


def one_hot(count: tf.Tensor, depth: int) -> tf.Tensor:
    return tf.one_hot(tf.minimum(tf.cast(count, tf.int32), depth - 1), depth)
