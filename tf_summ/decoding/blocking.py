"""Which tokens a hypothesis may not take next."""

import tensorflow as tf

from tf_summ.config import Config

# A history is right-aligned, newest token last, with this before its first token.
# Every rule is then a fixed slice, whatever the step.
NOTHING = -1


def banned(history: tf.Tensor, config: Config) -> tf.Tensor:
    """Maps histories [..., steps] to banned ids [..., n], padded with NOTHING."""
    bans = [history[..., :0]]
    if 0 < config.block_ngrams <= history.shape[-1]:
        bans.append(_repeated_ngrams(history, config.block_ngrams))
    return tf.concat(bans, axis=-1)


def _repeated_ngrams(history: tf.Tensor, n: int) -> tf.Tensor:
    """The last word of each n-gram that begins as the history ends."""
    steps = history.shape[-1]
    last_words = history[..., n - 1 :]
    for back in range(1, n):
        same = history[..., n - 1 - back : -back] == history[..., steps - back, None]
        last_words = tf.where(same, last_words, NOTHING)
    return last_words
