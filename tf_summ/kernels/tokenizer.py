"""From raw text to a model's tokens, in ops that a SavedModel can hold."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import tensorflow as tf
import tensorflow_text as tf_text

from tf_summ.text import rules
from tf_summ.text.styles import STYLES, Style


class Tokens(NamedTuple):
    """Ragged tensors of shape [texts, (tokens)]."""

    words: tf.RaggedTensor
    starts: tf.RaggedTensor  # Byte offsets into the raw text, int64.
    ends: tf.RaggedTensor  # An added period ends where it starts.


def tokenize(texts: tf.Tensor, style: str) -> Tokens:
    """Cuts texts into lower-cased tokens, as See et al.'s preparation does.

    Like it, adds a period to a line that has no closing mark, such as a headline;
    unlike it, not to a line that was only wrapped.

    Args:
        texts: UTF-8 strings, [texts]. Other bytes raise InvalidArgumentError.
        style: A key of `styles.STYLES`.
    """
    texts = tf.convert_to_tensor(texts, tf.string)
    # With a line break after each, the texts' lines tile one string, `joined`.
    joined = tf.strings.reduce_join(texts + "\n")
    _, byte_at = tf.strings.unicode_decode_with_offsets(joined, "UTF-8", "strict")
    shapes = _rewrite(texts, rules.marks(STYLES[style].splits_compounds))
    lines = tf.strings.split(shapes, "\n")

    pieces, starts = _cut(lines.values, STYLES[style])
    line_starts = tf.cumsum(_length(lines.values) + 1, exclusive=True)
    starts = (starts + line_starts[:, None]).values
    ends = tf.gather(byte_at, starts + _length(pieces.values))
    starts = tf.gather(byte_at, starts)
    raw = tf.strings.substr(joined, starts, ends - starts)
    words = pieces.with_values(_spell(raw, pieces.values, STYLES[style]))

    # Each token that a period follows is taken twice, and its copy overwritten.
    copies = 1 + tf.cast(_lacks_period(lines, pieces, words), tf.int64)
    source = tf.repeat(tf.range(tf.size(copies, tf.int64)), copies)
    added = source == tf.concat([[-1], source], 0)[:-1]
    ends = tf.gather(ends, source)
    starts = tf.where(added, ends, tf.gather(starts, source))
    text_of = tf.gather(lines.value_rowids(), tf.gather(words.value_rowids(), source))
    origin = tf.gather(tf.cumsum(_length(texts) + 1, exclusive=True), text_of)
    words = tf.RaggedTensor.from_value_rowids(
        tf.where(added, ".", tf.gather(words.values, source)), text_of, lines.nrows()
    )
    return Tokens(words, *(words.with_values(at - origin) for at in (starts, ends)))


def _cut(lines: tf.Tensor, style: Style) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
    """The shape of each token and its column, [lines, (tokens)]."""
    runs, run_starts, _ = tf_text.WhitespaceTokenizer().tokenize_with_offsets(lines)
    # The pattern is the dear part, and most of what lies between spaces repeats.
    distinct, index = tf.unique(runs.values)
    pieces, starts, _ = tf_text.regex_split_with_offsets(
        distinct,
        delim_regex_pattern=rules.token_pattern(style.splits_compounds),
        keep_delim_regex_pattern=f"[^{rules.GLUE}].*",  # Unused, it is a mere space.
    )
    starts = tf.gather(starts, index) + tf.cast(run_starts.values, tf.int64)[:, None]
    pieces = runs.with_values(tf.gather(pieces, index)).merge_dims(1, 2)
    return pieces, pieces.with_values(starts.values)


def _spell(raw: tf.Tensor, pieces: tf.Tensor, style: Style) -> tf.Tensor:
    """The vocabulary's form of each raw token, whose shape is in `pieces`."""
    words, index = tf.unique(raw)
    words = _rewrite(words, [*rules.PLAIN_FORMS, *rules.SPELLINGS])
    words = tf_text.normalize_utf8(tf.strings.lower(words, "utf-8"), "NFC")
    words = _rewrite(words, ((re.escape(a), b) for a, b in style.spellings.items()))
    words = tf.gather(words, index)
    for mark, quote in zip(rules.OPENING_QUOTES, style.opening_quotes, strict=True):
        words = tf.where(pieces == mark, quote, words)
    return words


def _lacks_period(
    lines: tf.RaggedTensor, pieces: tf.RaggedTensor, words: tf.RaggedTensor
) -> tf.Tensor:
    """Whether each token ends a sentence that no later token closes, [tokens]."""
    ended = (words.row_lengths() > 0) & ~_is_wrapped(lines)
    last = tf.boolean_mask(words.row_limits() - 1, ended)
    closed = tf.strings.regex_full_match(tf.gather(words.values, last), rules.CLOSED)
    abbreviated = tf.strings.substr(pieces.values, -1, 1) == rules.LAST_DOT
    abbreviated &= words.values != "."
    unclosed = tf.boolean_mask(last, ~closed)
    return tf.tensor_scatter_nd_update(
        abbreviated, unclosed[:, None], tf.ones_like(unclosed, tf.bool)
    )


def _is_wrapped(lines: tf.RaggedTensor) -> tf.Tensor:
    """Whether each line runs on into the next, [lines].

    It does if that starts in lower case, or if it fills half the width of its
    paragraph, which a heading seldom does.
    """
    shapes, text_of = tf.strings.strip(lines.values), lines.value_rowids()
    following = tf.where(text_of == _next(text_of, -1), _next(shapes, ""), "")
    ends_paragraph = following == ""
    paragraph = tf.cumsum(tf.cast(ends_paragraph, tf.int64), exclusive=True)
    width = tf.gather(tf.math.segment_max(_length(shapes), paragraph), paragraph)
    is_full = 2 * _length(shapes) >= tf.maximum(width, rules.NARROWEST_WRAP)
    in_lower_case = tf.strings.regex_full_match(following, "[a-z].*")
    return ~ends_paragraph & (is_full | in_lower_case)


def _next(values: tf.Tensor, after_last: int | str) -> tf.Tensor:
    return tf.concat([values, [after_last]], 0)[1:]


def _length(strings: tf.Tensor) -> tf.Tensor:
    return tf.cast(tf.strings.length(strings), tf.int64)


def _rewrite(strings: tf.Tensor, rewrites: Iterable[tuple[str, str]]) -> tf.Tensor:
    for pattern, replacement in rewrites:
        strings = tf.strings.regex_replace(strings, pattern, replacement)
    return strings
