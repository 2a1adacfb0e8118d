"""One update of the weights."""

import traceback

import keras
import tensorflow as tf

from tf_summ.config import Config
from tf_summ.data.batcher import BATCH_SPEC, Batch
from tf_summ.layers.compiling import compiled
from tf_summ.models.losses import batch_losses
from tf_summ.models.network import AnyNetwork


class TrainStep:
    """Clips the objective's gradient by its global norm, and applies it."""

    def __init__(self, network: AnyNetwork) -> None:
        self.network = network
        self._weights = network.stored_weights()
        self._optimizer, self._slot_names = _optimizer(network.config)
        self._optimizer.build(list(self._weights.values()))
        self._run = tf.function(
            self._step, input_signature=[BATCH_SPEC], autograph=False
        )

    def __call__(self, batch: Batch, rate: float = 0.0) -> dict[str, float]:
        """Returns the losses before the update, and `global_norm` before clipping.

        If that norm is not finite, nothing is updated.
        """
        self._optimizer.learning_rate = rate or self.network.config.lr
        return {name: float(value) for name, value in self._run(batch).items()}

    def stored_slots(self) -> dict[str, keras.Variable]:
        """The optimiser's state, under TensorFlow 1's names."""
        iterations, _learning_rate, *slots = self._optimizer.variables
        names = (f"{w}/{slot}" for w in self._weights for slot in self._slot_names)
        stored = dict(zip(names, slots, strict=True))
        if self.network.config.optimizer == "adam":  # Only its update reads the count.
            stored["Adam/iterations"] = iterations
        return stored

    def stored(self) -> dict[str, keras.Variable]:
        """All that training needs to go on."""
        return self._weights | self.stored_slots()

    def gradients(
        self, batch: Batch
    ) -> tuple[dict[str, tf.Tensor], dict[str, tf.Tensor]]:
        """The losses, and the objective's gradient for each stored weight."""
        with tf.GradientTape() as tape:
            losses = batch_losses(self.network, batch)
        gradients = tape.gradient(losses.objective, self._weights)
        return losses.terms, tf.nest.map_structure(tf.convert_to_tensor, gradients)

    def first_non_finite(self, batch: Batch) -> str:
        """Replays a batch an operation at a time, and describes the one at fault."""
        tf.config.run_functions_eagerly(True)
        tf.debugging.enable_check_numerics()
        try:
            self.gradients(batch)
        except tf.errors.InvalidArgumentError as error:
            return error.message + "".join(traceback.format_tb(error.__traceback__))
        finally:
            tf.debugging.disable_check_numerics()
            tf.config.run_functions_eagerly(False)
        return "Every gradient is finite, but their norm is too large to hold."

    def _step(self, batch: Batch) -> dict[str, tf.Tensor]:
        terms, gradients = self.gradients(batch)
        norm = tf.linalg.global_norm(list(gradients.values()))
        update = compiled(self._update)
        tf.cond(tf.math.is_finite(norm), lambda: update(gradients, norm), lambda: None)
        return terms | {"global_norm": norm}

    def _update(self, gradients: dict[str, tf.Tensor], norm: tf.Tensor) -> None:
        """Compiled, this is a single pass over each weight."""
        clipped, _ = tf.clip_by_global_norm(
            [gradients[name] for name in self._weights],
            self.network.config.max_grad_norm,
            use_norm=norm,
        )
        self._optimizer.apply(clipped)


def _optimizer(config: Config) -> tuple[keras.Optimizer, tuple[str, ...]]:
    """An optimiser with TensorFlow 1's epsilon, and its names for a weight's slots."""
    if config.optimizer == "adam":
        return keras.optimizers.Adam(config.lr, epsilon=1e-8), ("Adam", "Adam_1")
    adagrad = keras.optimizers.Adagrad(config.lr, config.adagrad_init_acc, epsilon=0.0)
    return adagrad, ("Adagrad",)
