"""Which tokens a hypothesis may not take next."""

import tensorflow as tf

from tf_summ.config import Config
from tf_summ.data.vocab import PAD, START, UNK

# A history is right-aligned, newest token last, with this before its first token.
# Every rule is then a fixed slice, whatever the step.
NOTHING = -1


def banned(history: tf.Tensor, config: Config) -> tf.Tensor:
    """Maps histories [..., steps] to banned ids [..., n], padded with NOTHING."""
    bans = [history[..., :0]]
    if 0 < config.block_ngrams <= history.shape[-1]:
        bans.append(_repeated_ngrams(history, config.block_ngrams))
    if config.block_repeats:
        bans.append(_immediate_repeats(history))
    if config.block_unk:
        bans.append(tf.zeros_like(history[..., :1]) + tf.constant([UNK, PAD, START]))
    return tf.concat(bans, axis=-1)


def _repeated_ngrams(history: tf.Tensor, n: int) -> tf.Tensor:
    """The last word of each n-gram that begins as the history ends."""
    steps = history.shape[-1]
    last_words = history[..., n - 1 :]
    for back in range(1, n):
        same = history[..., n - 1 - back : -back] == history[..., steps - back, None]
        last_words = tf.where(same, last_words, NOTHING)
    return last_words


def _immediate_repeats(history: tf.Tensor) -> tf.Tensor:
    """After "a", bans "a"; after "a b a", also "b" (C-A-L, section 3.5)."""
    last = history[..., -1:]
    if history.shape[-1] < 3:
        return last
    completes = tf.where(history[..., -3:-2] == last, history[..., -2:-1], NOTHING)
    return tf.concat([last, completes], axis=-1)
