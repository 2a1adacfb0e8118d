"""The training objective."""

from typing import NamedTuple

import tensorflow as tf

from tf_summ.data.batcher import Batch
from tf_summ.kernels import chunking
from tf_summ.layers.output import Features
from tf_summ.models.network import AnyNetwork
from tf_summ.models.suppression import Counts, suppression_loss

Terms = dict[str, tf.Tensor]


class Losses(NamedTuple):
    objective: tf.Tensor  # What training differentiates.
    terms: Terms  # What it reports, each per token.
    weight: tf.Tensor  # How much this batch counts in a mean over batches.


class _Tokens(NamedTuple):
    """What the loss needs for each target token besides its features; all [rows]."""

    target: tf.Tensor
    example: tf.Tensor  # Its row in the batch.
    in_terms: tf.Tensor  # Its weight in the reported means.
    in_objective: tf.Tensor


def batch_losses(network: AnyNetwork, batch: Batch, training: bool = False) -> Losses:
    """See et al.'s equations 7 and 13, and C-A-L's 7: the weighted sum of the terms."""
    config, scales = network.config, network.config.loss_weights
    counts = Counts.of(batch, network.vocab_size, config.suppression_oovs == "summary")

    def summed(features: Features, tokens: _Tokens) -> tuple[tf.Tensor, Terms]:
        losses = _token_losses(network, batch, counts, features, tokens)
        total = sum(scales.get(name, 1.0) * loss for name, loss in losses.items())
        if len(losses) > 1:
            losses["total_loss"] = total
        terms = {name: tf.reduce_sum(tokens.in_terms * x) for name, x in losses.items()}
        return tf.reduce_sum(tokens.in_objective * total), terms

    weight = batch_weight(batch, config.loss_reduction)
    places, real = chunking.token_rows(tf.transpose(batch.mask), config.compiles_whole)
    tokens = _tokens(batch, places, real, weight, config.loss_reduction)
    features = tf.nest.map_structure(
        lambda x: tf.gather_nd(x, places),
        network(batch[:2], training=training, return_features=True),
    )
    if config.compiles_whole or tf.executing_eagerly():
        objective, terms = summed(features, tokens)
    else:
        rows = chunking.rows_per_chunk(network.vocab_size)
        weights = [weight.value for weight in network.mixture.trainable_weights]
        objective, terms = chunking.sum_in_chunks(
            summed, weights, features, tokens, rows
        )
    # Keras collects the penalties of layers that have a regularizer.
    return Losses(sum(network.losses, objective), terms, weight)


def _token_losses(
    network: AnyNetwork,
    batch: Batch,
    counts: Counts,
    features: Features,
    tokens: _Tokens,
) -> Terms:
    """Each term for each token, [rows]. `loss` is -log P(y_t), See et al.'s eq. 6."""
    mixture, suppresses = network.mixture, network.config.suppression_weight
    article = tf.gather(batch.article.ids, tokens.example)
    target = tokens.target[:, None]
    softmax = mixture.softmax(features)
    if suppresses:
        p_vocab, uncopied = softmax.at_and_sum_of_logs(
            tf.concat([target, article], 1), features.p_gen, mixture.floor
        )
    else:
        p_vocab = softmax.at(target)
    pointed = tf.where(article == target, features.attention, 0.0)
    copied = tf.reduce_sum(pointed, axis=1, keepdims=True)
    log_p = mixture.log_prob(features.p_gen, p_vocab[:, :1], copied)[:, 0]
    losses = {"loss": -log_p} | features.losses
    if suppresses:
        own = Counts(*(tf.gather(x, tokens.example) for x in counts))
        losses["suppression_loss"] = suppression_loss(
            mixture, features, uncopied, p_vocab[:, 1:], log_p, own
        )
    return losses


def batch_weight(batch: Batch, reduction: str) -> tf.Tensor:
    """The number of tokens or of summaries that the losses are means over."""
    counted = batch.mask if reduction == "tokens" else batch.mask[:, 0]
    return tf.reduce_sum(tf.cast(counted, tf.float32))


def _tokens(
    batch: Batch, places: tf.Tensor, real: tf.Tensor, weight: tf.Tensor, reduction: str
) -> _Tokens:
    """The tokens at `places`, each a (step, example). Only `real` ones have weight."""
    example = places[:, 1]
    length = tf.gather(tf.reduce_sum(tf.cast(batch.mask, tf.float32), 1), example)
    share = real if reduction == "tokens" else real / tf.maximum(length, 1.0)
    in_objective = real if reduction == "summary_sums" else share
    target = tf.gather_nd(tf.transpose(batch.targets), places)
    weight = tf.maximum(weight, 1.0)  # One device's part may be all fillers.
    return _Tokens(target, example, share / weight, in_objective / weight)
