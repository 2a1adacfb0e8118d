"""What training and the search assume of every network."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.testing import assert_allclose

from tf_summ.data.batcher import Article, Batch
from tf_summ.data.vocab import UNK
from tf_summ.kernels.compiling import compiled
from tf_summ.models.losses import batch_losses
from tf_summ.models.network import BATCH_SPEC, AnyNetwork
from tf_summ.testing import toys

# Of finite differences. A smaller step drowns in float32's rounding, and a larger one
# crosses the kinks of relu and min.
STEP = 4e-3


def check_network(model: str, **settings: Any) -> None:
    """Puts a tiny network with random weights through the three checks below.

    Args:
        model: A preset, or the name that a network was registered under.
        **settings: Where it departs from the preset.

    Raises:
        AssertionError: It says which check failed.
    """
    network = toys.network(model, scale=0.4, **settings)
    batch = toys.batch(network)
    check_steps_equal_teacher_forcing(network, batch)
    check_padding_does_not_matter(network, batch)
    check_gradients(network, batch)


def check_steps_equal_teacher_forcing(network: AnyNetwork, batch: Batch) -> None:
    """The search compiles `step` and gives it a beam; training does neither."""
    article = Article(*map(tf.constant, batch.article))
    memory, step = network.encode(article), tf.function(compiled(network.step))
    for decoding in (False, True):
        forced = network.teacher_force(article, batch.inputs, decoding)
        first = network.start(memory, decoding)
        state = tf.nest.map_structure(lambda x: tf.stack([x, x]), first)
        for t, expected in enumerate(network.mixture(forced, article.ids)):
            # The other hypothesis reads other words, which must not leak into this.
            tokens = np.stack([batch.inputs[:, t], 0 * batch.inputs[:, t] + UNK])
            state, features = step(memory, state, tokens)
            assert_allclose(
                network.mixture(features, article.ids)[0],
                expected,
                rtol=1e-3,
                atol=1e-7,
                err_msg=f"Step {t} differs from teacher forcing ({decoding=}).",
            )


def check_padding_does_not_matter(network: AnyNetwork, batch: Batch) -> None:
    """Each example's losses are the same alone and unpadded as in a padded batch."""
    whole = batch_losses(network, batch)
    parts = []
    for row, lengths in enumerate(zip(batch.article.mask, batch.mask, strict=True)):
        source, target = (np.s_[row : row + 1, : mask.sum()] for mask in lengths)
        alone = Batch(
            Article(*(x[source] for x in batch.article)),
            batch.inputs[target],
            batch.targets[target],
            batch.mask[target],
            batch.summary_oovs[row : row + 1],
        )
        parts.append(batch_losses(network, alone))
    for name, term in whole.terms.items():
        mean = sum(part.terms[name] * part.weight for part in parts) / whole.weight
        assert_allclose(
            term, mean, 1e-4, 1e-5, err_msg=f"Padding or other rows change `{name}`."
        )


def check_gradients(network: AnyNetwork, batch: Batch) -> None:
    """The gradients that training gets, kernels and all, equal finite differences."""
    weights = {n: w.value for n, w in network.stored_weights().items() if w.trainable}

    @tf.function(input_signature=[BATCH_SPEC], autograph=False)
    def differentiate(batch: Batch) -> tuple[tf.Tensor, dict[str, tf.Tensor]]:
        with tf.GradientTape() as tape:
            objective = batch_losses(network, batch).objective
        found = tape.gradient(objective, weights, unconnected_gradients="zero")
        return objective, tf.nest.map_structure(tf.convert_to_tensor, found)

    objective, gradients = differentiate(batch)
    rounding = 4 * np.spacing(np.float32(abs(objective))) / STEP
    random = np.random.default_rng(0)
    for name, weight in weights.items():
        gradient = gradients[name].numpy()
        # Along the gradient the slope stands out from the rounding. The random part
        # shows a term that the gradient lacks altogether.
        direction = _unit(gradient) + _unit(random.normal(size=gradient.shape)) / 2
        assert_allclose(
            np.sum(gradient * direction),
            _slope(lambda: float(differentiate(batch)[0]), weight, direction),
            rtol=0.02,
            atol=rounding,
            err_msg=f"The gradient of {name} differs from finite differences.",
        )


def _slope(function: Callable[[], float], weight: Any, direction: np.ndarray) -> float:
    start, values = weight.numpy(), []
    for sign in (1, -1):
        weight.assign(start + sign * STEP * direction)
        values.append(function())
    weight.assign(start)
    return (values[0] - values[1]) / (2 * STEP)


def _unit(x: np.ndarray) -> np.ndarray:
    return x / (np.linalg.norm(x) or 1.0)
