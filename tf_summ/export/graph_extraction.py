"""Extraction in TensorFlow's operations, for the SavedModel.

A graph cannot run the rules of `tf_summ.extraction`, so this keeps to what needs none:
the first sentence, and the best whole ones that surely stand alone. Its word lists
are the rules' own.
"""

import tensorflow as tf

from tf_summ.extraction import anaphora, furniture
from tf_summ.extraction.limits import Limits

SENTENCES = 3
_QUOTES = ("\"|``|''", "'|`")  # Double and single, in both token styles.


def _any_of(*word_sets: frozenset[str]) -> str:
    return f"(?:{'|'.join(sorted(frozenset().union(*word_sets)))})"


_POINTERS = _any_of(
    anaphora.HE, anaphora.SHE, anaphora.THEY, anaphora.IT, anaphora.DEMONSTRATIVES
)
_LEANS = (
    rf"{_any_of(anaphora.FOLLOWS_ON)} .*|the {_any_of(anaphora.LABELS)} .*"
    rf"|(?:.* )?{_POINTERS} .*"
)


def choose(
    limits: Limits,
    words: tf.Tensor,
    starts: tf.Tensor,
    ends: tf.Tensor,
    worth: tf.Tensor,
) -> tf.Tensor:
    """The summary of one article, as tokens with spaces between.

    Args:
        limits: Its words are counted as tokens that are no punctuation.
        words: The article's tokens, [src_len].
        starts: Where each starts in the raw text.
        ends: Where each ends.
        worth: How much each is worth to a summary.
    """
    matches = tf.strings.regex_full_match
    attached = starts == _previous(ends, -1)
    quoted = _in_quotation(words, attached, _QUOTES[0])
    quoted |= _in_quotation(words, attached, _QUOTES[1])
    is_end = matches(words, "[.!?]+")
    closes = attached & matches(words, "|".join([*_QUOTES, r"\)|-rrb-"]))
    ended = is_end | (closes & _previous(is_end, False))
    # A quotation stays in one piece with the sentence that names its speaker.
    first = _previous(ended & ~quoted, True) & ~closes
    sentences = tf.RaggedTensor.from_row_starts(words, tf.where(first)[:, 0])
    last = sentences.row_limits() - 1

    def total(values: tf.Tensor) -> tf.Tensor:
        return tf.reduce_sum(sentences.with_values(tf.cast(values, tf.float32)), 1)

    texts = tf.strings.reduce_join(sentences, 1, separator=" ")
    texts = tf.strings.regex_replace(texts, furniture.AGENCY_DATELINE, "")
    plain = tf.strings.regex_replace(
        tf.strings.regex_replace(texts, "-lrb-", "("), "-rrb-", ")"
    )
    is_word = matches(words, r".*[\pL\pN].*")
    lengths = total(is_word)
    quotable = (
        # A headline's period was added by the tokenizer, and so has no width.
        tf.gather(ended & ~quoted & (ends > starts), last)
        & (total(is_word & ~quoted) >= 3)
        & ~matches(plain, rf".*(?:{furniture.BOILERPLATE}|{furniture.CAPTION}|\?$).*")
    )
    # With nothing quotable, the first sentence stands in.
    lead = tf.argmax(tf.concat([quotable, [False]], 0), output_type=tf.int32)
    is_lead = tf.range(tf.size(texts)) == lead
    ratings = total(tf.where(is_word, worth, 0.0)) / (lengths + 4)
    ratings = tf.where(quotable & ~matches(texts, _LEANS), ratings, -1.0)
    ratings = tf.where(is_lead, tf.float32.max, ratings)

    ranked = tf.argsort(ratings, direction="DESCENDING")[
        : limits.sentences or SENTENCES
    ]
    fits = tf.gather(ratings, ranked) >= 0
    for sizes, limit in [
        (lengths, limits.words),
        (sentences.row_lengths(), limits.tokens),
    ]:
        if limit:
            fits &= (tf.cumsum(tf.gather(sizes, ranked)) <= limit) | (ranked == lead)
    chosen = tf.gather(texts, tf.sort(tf.boolean_mask(ranked, fits)))
    return tf.strings.reduce_join(chosen, separator=" ")


def _previous(values: tf.Tensor, before_first: int | bool) -> tf.Tensor:
    return tf.concat([[before_first], values], 0)[:-1]


def _in_quotation(words: tf.Tensor, attached: tf.Tensor, marks: str) -> tf.Tensor:
    """Whether the latest of those marks opened: it did if a space stood before it."""
    is_mark = tf.strings.regex_full_match(words, marks)
    opens = tf.concat([[False], tf.boolean_mask(~attached, is_mark)], 0)
    return tf.gather(opens, tf.cumsum(tf.cast(is_mark, tf.int32)))
