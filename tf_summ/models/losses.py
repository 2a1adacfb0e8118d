"""The training objective."""

from typing import NamedTuple

import tensorflow as tf

from tf_summ.data.batcher import Batch
from tf_summ.layers.chunking import sum_in_chunks
from tf_summ.layers.output import Features
from tf_summ.models.network import AnyNetwork

# The output layer works on this many logits at a time: 200 MB of them.
MAX_LOGITS = 1024 * 50_000


class Losses(NamedTuple):
    objective: tf.Tensor  # What training differentiates.
    terms: dict[str, tf.Tensor]  # What it reports.
    weight: tf.Tensor  # How much this batch counts in a mean over batches.


class _Tokens(NamedTuple):
    """What the loss needs for each real target token, besides its features."""

    target: tf.Tensor  # [rows]
    example: tf.Tensor  # [rows], its place in the batch
    share: tf.Tensor  # [rows], its weight in the mean


def batch_losses(network: AnyNetwork, batch: Batch) -> Losses:
    """See et al.'s equations 6, 7 and 13.

    With a pointer, a loss is the mean over summaries of each one's mean over its
    tokens. Without, it is the mean over all tokens, as in the original.
    """
    config, mixture = network.config, network.mixture
    # The output layer is most of the work, so padding never reaches it.
    places = tf.where(tf.transpose(batch.mask))
    features, targets = tf.nest.map_structure(
        lambda x: tf.gather_nd(x, places),
        (
            network.teacher_force(batch.article, batch.inputs),
            tf.transpose(batch.targets),
        ),
    )
    example = places[:, 1]
    length = tf.gather(tf.reduce_sum(tf.cast(batch.mask, tf.float32), 1), example)
    share = 1 / length if config.pointer_gen else tf.ones_like(length)
    weight = tf.reduce_sum(share)
    scales = {"loss": 1.0, "coverage_loss": config.cov_loss_wt}

    def chunk(
        features: Features, tokens: _Tokens
    ) -> tuple[tf.Tensor, dict[str, tf.Tensor]]:
        article = tf.gather(batch.article.ids, tokens.example)
        per_token = {"loss": -mixture.log_prob(features, article, tokens.target)}
        per_token |= features.losses
        terms = {name: tf.reduce_sum(tokens.share * x) for name, x in per_token.items()}
        return sum(scales[name] * term for name, term in terms.items()), terms

    objective, terms = sum_in_chunks(
        chunk,
        mixture.weights,
        features,
        _Tokens(targets, example, share / weight),
        max_rows=max(1, MAX_LOGITS // mixture.vocab_size),
    )
    if len(terms) > 1:
        terms["total_loss"] = objective
    return Losses(objective, terms, weight)
