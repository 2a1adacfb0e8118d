"""The training objective."""

from typing import NamedTuple

import tensorflow as tf

from tf_summ.data.batcher import Batch
from tf_summ.kernels import hardware
from tf_summ.kernels.chunking import sum_in_chunks
from tf_summ.layers.output import Features
from tf_summ.models.network import AnyNetwork
from tf_summ.models.suppression import Counts, suppression_loss

# The output layer works on this many logits at a time.
MAX_LOGITS = 320 * 50_000
# Its rows come in multiples of this, since each new shape costs a compilation.
ROW_BUCKET = 64


class Losses(NamedTuple):
    objective: tf.Tensor  # What training differentiates.
    terms: dict[str, tf.Tensor]  # What it reports, each per token.
    weight: tf.Tensor  # How much this batch counts in a mean over batches.


class _Tokens(NamedTuple):
    """What the loss needs for each target token besides its features; all [rows]."""

    target: tf.Tensor
    example: tf.Tensor  # Its row in the batch.
    in_terms: tf.Tensor  # Its weight in the reported means.
    in_objective: tf.Tensor


def batch_losses(network: AnyNetwork, batch: Batch) -> Losses:
    """See et al.'s equations 6, 7 and 13, and C-A-L's 5 to 7."""
    config, mixture = network.config, network.mixture
    scales = {
        "loss": 1.0,
        "coverage_loss": config.cov_loss_wt,
        "suppression_loss": config.suppression_weight,
        "selection_loss": config.selection_weight,
    }
    counts = Counts.of(batch, mixture.vocab_size, config.suppression_oovs == "summary")

    def per_token(features: Features, tokens: _Tokens) -> dict[str, tf.Tensor]:
        article, target = (
            tf.gather(batch.article.ids, tokens.example),
            tokens.target[:, None],
        )
        softmax = mixture.softmax(features)
        words = tf.concat([target, article], 1) if config.suppression_weight else target
        p_vocab = softmax.at(words)
        pointed = tf.where(article == target, features.attention, 0.0)
        copied = tf.reduce_sum(pointed, axis=1, keepdims=True)
        log_p = mixture.log_prob(features.p_gen, p_vocab[:, :1], copied)[:, 0]
        losses = {"loss": -log_p} | features.losses
        if config.suppression_weight:
            own = Counts(*(tf.gather(x, tokens.example) for x in counts))
            losses["suppression_loss"] = suppression_loss(
                mixture, features, softmax, p_vocab[:, 1:], log_p, own
            )
        return losses

    def chunk(
        features: Features, tokens: _Tokens
    ) -> tuple[tf.Tensor, dict[str, tf.Tensor]]:
        losses = per_token(features, tokens)
        total = sum(scales[name] * loss for name, loss in losses.items())
        if len(losses) > 1:
            losses["total_loss"] = total
        terms = {name: tf.reduce_sum(tokens.in_terms * x) for name, x in losses.items()}
        return tf.reduce_sum(tokens.in_objective * total), terms

    whole = hardware.compiles_whole(config)
    weight = batch_weight(batch, config.loss_reduction)
    places, tokens = _tokens(batch, weight, config.loss_reduction, whole)
    features = tf.nest.map_structure(
        lambda x: tf.gather_nd(x, places),
        network.teacher_force(batch.article, batch.inputs),
    )
    if whole:
        return Losses(*chunk(features, tokens), weight)
    # The suppression loss holds more arrays of the logits' size at once.
    logits = MAX_LOGITS * 3 // 5 if config.suppression_weight else MAX_LOGITS
    max_rows = max(1, logits // mixture.vocab_size // ROW_BUCKET) * ROW_BUCKET
    return Losses(
        *sum_in_chunks(chunk, mixture.weights, features, tokens, max_rows), weight
    )


def batch_weight(batch: Batch, reduction: str) -> tf.Tensor:
    """The number of tokens or of summaries that the losses are means over."""
    counted = batch.mask if reduction == "tokens" else batch.mask[:, 0]
    return tf.reduce_sum(tf.cast(counted, tf.float32))


def _tokens(
    batch: Batch, weight: tf.Tensor, reduction: str, padding: bool
) -> tuple[tf.Tensor, _Tokens]:
    """The (step, example) places that the output layer works on, and their tokens.

    That layer is most of a step's work, so the `padding` is left out unless shapes
    must be fixed. Rows that are not real tokens have no weight.
    """
    mask = tf.transpose(batch.mask)
    real = tf.cast(tf.reshape(mask, [-1]), tf.float32)
    rows = tf.range(tf.size(mask))
    if not padding:
        rows = tf.boolean_mask(rows, real > 0)
        count = tf.size(rows)
        fill = [[0, tf.where(count > 0, -count % ROW_BUCKET, ROW_BUCKET)]]
        rows, real = tf.pad(rows, fill), tf.pad(tf.ones([count]), fill)
    step, example = rows // tf.shape(mask)[1], rows % tf.shape(mask)[1]
    places = tf.stack([step, example], axis=1)
    length = tf.gather(tf.reduce_sum(tf.cast(mask, tf.float32), 0), example)
    share = real if reduction == "tokens" else real / tf.maximum(length, 1.0)
    in_objective = real if reduction == "summary_sums" else share
    target = tf.gather_nd(tf.transpose(batch.targets), places)
    weight = tf.maximum(weight, 1.0)  # One device's part may be all fillers.
    return places, _Tokens(target, example, share / weight, in_objective / weight)
