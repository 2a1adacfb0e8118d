"""Beam search over many articles in one graph, by the original's rules.

Tensors of hypotheses are [beam, batch, ...]. An article's memory has no beam axis:
its hypotheses share it.
"""

import math
from typing import NamedTuple

import tensorflow as tf

from tf_summ.config import Config
from tf_summ.data.batcher import Article
from tf_summ.data.vocab import START, STOP, UNK
from tf_summ.decoding.blocking import NOTHING, banned
from tf_summ.kernels import products
from tf_summ.kernels.compiling import Nest, compiled
from tf_summ.kernels.indexing import add_at
from tf_summ.layers import Features
from tf_summ.models.network import BATCH_SPEC, AnyNetwork

IMPOSSIBLE = -math.inf
# Words are ranked in blocks of this many; see `_best_candidates`.
BLOCK = 128
# Finished articles leave the batch this many at a time, since each size of batch
# costs a compilation.
BATCH_STEP = 8


class Answer(NamedTuple):
    """Each article's best result; until it has one, its best live hypothesis."""

    history: tf.Tensor  # [batch, steps], right-aligned, with STOP if it came
    log_prob: tf.Tensor  # [batch]


class _Beams(NamedTuple):
    history: tf.Tensor  # [beam, batch, steps]
    log_prob: tf.Tensor  # [beam, batch], IMPOSSIBLE for an empty place
    state: Nest


class _Progress(NamedTuple):
    """Where each article stands; every tensor's first axis is the batch."""

    article: Article
    place: tf.Tensor  # In the batch that the search was given.
    answer: Answer
    score: tf.Tensor  # Of the best result.
    results: tf.Tensor
    searching: tf.Tensor


class BeamSearch:
    def __init__(self, network: AnyNetwork, config: Config) -> None:
        self.network = network
        self.config = config
        self._step = compiled(network.step)
        self._select = compiled(self._next_beams)
        self.whole = config.compiles_whole
        self.graph = tf.function(
            self._run,
            input_signature=[BATCH_SPEC.article],
            autograph=False,
            jit_compile=self.whole,
        )

    def __call__(self, article: Article) -> list[tuple[list[int], float]]:
        """Each article's extended ids, with STOP if it came, and their log P."""
        history, log_prob = (x.numpy() for x in self.graph(article))
        ids = [row[row != NOTHING].tolist() for row in history]
        return list(zip(ids, log_prob.tolist(), strict=True))

    def _run(self, article: Article) -> Answer:
        beam, steps = self.config.beam_size, self.config.max_summary_steps
        batch = tf.shape(article.ids)[0]
        memory = self.network.encode(article)
        answer = Answer(tf.fill([batch, steps], NOTHING), tf.zeros([batch]))
        beams = tf.nest.map_structure(
            lambda x: tf.stack([x] * beam),
            _Beams(*answer, self.network.start(memory, decoding=True)),
        )
        # The hypotheses start alike, so only the first is extended.
        first_only = tf.constant([[0.0]] + [[IMPOSSIBLE]] * (beam - 1))
        beams = beams._replace(log_prob=beams.log_prob + first_only)
        progress = _Progress(
            article,
            place=tf.range(batch),
            answer=answer,
            score=tf.fill([batch], IMPOSSIBLE),
            results=tf.zeros([batch], tf.int32),
            searching=tf.ones([batch], tf.bool),
        )

        outside_the_loop = products.casts_here()

        def body(t: tf.Tensor, answer: Answer, *work: Nest) -> Nest:
            memory, beams, progress = work
            last = beams.history[..., -1]
            token = tf.where(last == NOTHING, START, last)
            state, features = self._step(memory, beams.state, token)
            # TensorFlow's own product and softmax are faster than XLA's at this size.
            with outside_the_loop():
                p_vocab = self.network.mixture.softmax(features).p
            beams, progress = self._select(
                t, p_vocab, features, beams._replace(state=state), progress
            )
            answer = tf.nest.map_structure(
                lambda x, y: tf.tensor_scatter_nd_update(x, progress.place[:, None], y),
                answer,
                progress.answer,
            )
            new = (memory, beams, progress)
            if not self.whole:
                new = _drop_finished(*new)
            return t + 1, *tf.nest.map_structure(
                lambda x, y: tf.ensure_shape(y, x.shape),
                (answer, *work),
                (answer, *new),
            )

        _, answer, *_ = tf.while_loop(
            lambda t, *rest: (t < steps) & tf.reduce_any(rest[-1].searching),
            body,
            (0, answer, memory, beams, progress),
        )
        return answer

    def _next_beams(
        self,
        t: tf.Tensor,
        p_vocab: tf.Tensor,
        features: Features,
        beams: _Beams,
        progress: _Progress,
    ) -> tuple[_Beams, _Progress]:
        """Picks token number `t`, counted from 0. `p_vocab` is [beam, batch, words]."""
        config, beam = self.config, self.config.beam_size
        # Compiled with the rest, P is written only once.
        p = self.network.mixture.mix(p_vocab, features, progress.article.ids, BLOCK)
        p = tf.pad(p, [[0, 0], [0, 0], [0, tf.maximum(2 * BLOCK - tf.shape(p)[2], 0)]])
        bans = banned(beams.history, config)
        p = add_at(p, tf.maximum(bans, 0), tf.where(bans == NOTHING, 0.0, IMPOSSIBLE))

        # At most `beam` candidates are STOP, so twice that many fill the next beam.
        log_prob, parent, token = _best_candidates(p, beams.log_prob, 2 * beam)
        possible = (log_prob > IMPOSSIBLE) & progress.searching
        token = tf.where(possible, token, UNK)  # The others may be no word at all.
        history = tf.concat(
            [_by_article(beams.history, parent)[..., 1:], token[..., None]], axis=-1
        )
        live = possible & (token != STOP)
        reached = tf.cumsum(tf.cast(live, tf.int32), exclusive=True) < beam
        result = (
            possible & ~live & reached & (t >= _min_length(progress.article, config))
        )

        live_log_prob, kept = _top(tf.where(live, log_prob, IMPOSSIBLE), beam)
        parent = _by_article(parent, kept)
        beams = _Beams(
            _by_article(history, kept),
            live_log_prob,
            tf.nest.map_structure(lambda x: _by_article(x, parent), beams.state),
        )

        # This step's results are of one length, so only the first can be the best.
        top, first = _top(tf.where(result, log_prob, IMPOSSIBLE), 1)
        score = top[0] / _length_norm(t + 1, config)
        results = progress.results + tf.reduce_sum(tf.cast(result, tf.int32), axis=0)
        alive = tf.reduce_any(live, axis=0)
        answer = _choose(
            score > progress.score,
            Answer(_by_article(history, first)[0], top[0]),
            _choose(
                alive & (results == 0),
                Answer(beams.history[0], beams.log_prob[0]),
                progress.answer,
            ),
        )
        return beams, progress._replace(
            answer=answer,
            score=tf.maximum(score, progress.score),
            results=results,
            searching=alive & (results < beam),
        )


def _min_length(article: Article, config: Config) -> tf.Tensor:
    """How many tokens must come before STOP, [batch]."""
    if not config.min_dec_share:
        return config.min_dec_steps
    length = tf.reduce_sum(tf.cast(article.mask, tf.float32), axis=1)
    fewest = tf.cast(tf.math.ceil(config.min_dec_share * length), tf.int32)
    return tf.minimum(fewest, config.min_dec_steps)


def _length_norm(produced: tf.Tensor, config: Config) -> tf.Tensor:
    """What log P is divided by, after `produced` tokens with STOP."""
    length = tf.cast(produced, tf.float32)
    if config.length_norm == "wu":
        return ((5 + length) / 6) ** config.length_penalty
    return length + 1  # The original counts START too.


def _best_candidates(
    p: tf.Tensor, log_prob: tf.Tensor, count: int
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Each article's likeliest extensions; ties go to the first parent, then word.

    top_k over a whole vocabulary is slow. The best `count` words lie in the `count`
    blocks with the highest maxima, so only those blocks are ranked word by word.

    Args:
        p: The next word's probability, [beam, batch, words], in two or more whole
            blocks. 0 or less rules a word out.
        log_prob: Of the hypotheses, [beam, batch].
        count: How many to find.

    Returns:
        Their total log-probability, parent and word, each [count, batch].
    """
    beam, batch, blocks = log_prob.shape[0], tf.shape(p)[1], tf.shape(p)[2] // BLOCK
    p = tf.reshape(p, [beam, batch, blocks, BLOCK])

    def ranked(p: tf.Tensor, log_prob: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Ranks p [n, batch, m] for each article; indices run over n, then m."""
        total = log_prob[..., None] + tf.math.log(tf.maximum(p, 0.0))
        return _top(tf.reshape(tf.transpose(total, [0, 2, 1]), [-1, batch]), count)

    chosen = tf.sort(ranked(tf.reduce_max(p, axis=-1), log_prob)[1], axis=0)
    parent, block = chosen // blocks, chosen % blocks
    article = tf.broadcast_to(tf.range(batch), tf.shape(parent))
    total, index = ranked(
        tf.gather_nd(p, tf.stack([parent, article, block], axis=-1)),
        _by_article(log_prob, parent),
    )
    word = _by_article(block, index // BLOCK) * BLOCK + index % BLOCK
    return total, _by_article(parent, index // BLOCK), word


def _drop_finished(memory: Nest, beams: _Beams, progress: _Progress) -> Nest:
    searching = tf.cast(progress.searching, tf.int32)
    size = -(-tf.reduce_sum(searching) // BATCH_STEP) * BATCH_STEP

    def shrink() -> Nest:
        keep = tf.math.top_k(searching, size).indices
        return tuple(
            tf.nest.map_structure(
                lambda x, axis=axis: tf.gather(x, keep, axis=axis), nest
            )
            for nest, axis in [(memory, 0), (beams, 1), (progress, 0)]
        )

    return tf.cond(size < tf.size(searching), shrink, lambda: (memory, beams, progress))


def _top(x: tf.Tensor, count: int) -> tuple[tf.Tensor, tf.Tensor]:
    """Values and indices of the largest along the first axis of `x` [n, batch]."""
    values, indices = tf.math.top_k(tf.transpose(x), count)
    return tf.transpose(values), tf.transpose(indices)


def _by_article(x: tf.Tensor, index: tf.Tensor) -> tf.Tensor:
    """Gives x[index[k, b], b] for `x` [n, batch, ...] and `index` [m, batch]."""
    article = tf.broadcast_to(tf.range(tf.shape(index)[1]), tf.shape(index))
    return tf.gather_nd(x, tf.stack([index, article], axis=-1))


def _choose(condition: tf.Tensor, a: Answer, b: Answer) -> Answer:
    return Answer(
        tf.where(condition[:, None], a.history, b.history),
        tf.where(condition, a.log_prob, b.log_prob),
    )
