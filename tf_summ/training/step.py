"""One update of the weights, on any number of devices."""

import logging
import math
import traceback

import keras
import tensorflow as tf

from tf_summ.common.errors import UserError
from tf_summ.config import Config
from tf_summ.data.batcher import Batch
from tf_summ.kernels.compiling import Nest, compiled
from tf_summ.models import weights
from tf_summ.models.losses import batch_losses, batch_weight
from tf_summ.models.network import BATCH_SPEC, AnyNetwork
from tf_summ.training.distribution import Workers

log = logging.getLogger(__name__)

Tensors = dict[str, tf.Tensor]

LOSS_SCALE = "tf_summ/loss_scale"
FIRST_LOSS_SCALE = 2.0**12
# An overflow halves the scale, and this many good steps double it.
STEPS_TO_DOUBLE = 2000


class TrainStep:
    """Clips the objective's gradient by its global norm, and applies it.

    A batch is cut into parts: one for each device and accumulation step. Each counts
    by its share of the whole batch, so the cut changes nothing but rounding.

    Keras's optimisers cannot do this for us. Their accumulation weighs all parts alike,
    and their loss scaling works only through `apply`, which sums over devices again.
    """

    def __init__(self, network: AnyNetwork, workers: Workers | None = None) -> None:
        """With a `workers`, make the network and this in its strategy's scope."""
        self.network = network
        self._workers = workers or Workers()
        stored = network.stored_weights().items()
        self._weights = {name: weight for name, weight in stored if weight.trainable}
        if not self._weights:
            raise UserError("--freeze leaves no weight to train.")
        self._optimizer, self._slot_names = _optimizer(network.config)
        self._optimizer.build(list(self._weights.values()))
        self._scale = None
        if network.config.precision == "mixed_float16":
            self._scale = keras.Variable(FIRST_LOSS_SCALE, trainable=False)
        parts = self._workers.local_replicas * network.config.accumulation_steps
        self.part_rows = math.ceil(
            network.config.batch_size / parts / self._workers.count
        )
        self.rows = self.part_rows * parts  # In this worker's batches, with fillers.
        self._whole = network.config.compiles_whole
        self.graph = tf.function(
            self._step,
            input_signature=[BATCH_SPEC, tf.TensorSpec([])],
            autograph=False,
            jit_compile=self._whole and self._workers.replicas == 1,
        )

    def __call__(self, batch: Batch, rate: float | None = None) -> dict[str, float]:
        """Returns the losses before the update, and `global_norm` before clipping.

        If that norm is not finite, nothing is updated. It is left out if the loss
        scale may be to blame. `tokens` counts the targets of all workers.
        """
        found = self.graph(batch, self.network.config.lr if rate is None else rate)
        figures = {name: float(value) for name, value in found.items()}
        scaled = self._scale is not None and self._scale.numpy() > 1
        if scaled and not math.isfinite(figures["global_norm"]):
            del figures["global_norm"]
        return figures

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
        scale = {} if self._scale is None else {LOSS_SCALE: self._scale}
        states = weights.random_states(self.network).items()
        random = {f"tf_summ/random/{path}": state for path, state in states}
        return self.network.stored_weights() | self.stored_slots() | scale | random

    def variables(self) -> dict[str, keras.Variable]:
        """All that a step reads: what is stored, and the count of updates."""
        return self.stored() | {"Adam/iterations": self._optimizer.iterations}

    def gradients(
        self, batch: Batch, factor: tf.Tensor = 1.0
    ) -> tuple[Tensors, Tensors]:
        """The losses, and the gradient of the objective times `factor`."""
        with tf.GradientTape() as tape:
            losses = batch_losses(self.network, batch, training=True)
            objective = factor * losses.objective
        gradients = tape.gradient(objective, self._weights)
        for name in (name for name, found in gradients.items() if found is None):
            log.warning("%s gets no gradient, as no loss depends on it.", name)
            gradients[name] = tf.zeros_like(self._weights[name])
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

    def _step(self, batch: Batch, rate: tf.Tensor) -> Tensors:
        strategy, count = self._workers.strategy, self._workers.local_replicas
        if self._workers.replicas == 1:
            return self._replica(batch, rate)
        parts = iter([_part(batch, index, count) for index in range(count)])
        shares = strategy.experimental_distribute_values_from_function(
            lambda _: next(parts)
        )
        figures = strategy.run(self._replica, (shares, rate))
        return dict(strategy.experimental_local_results(figures)[0])

    def _replica(self, batch: Batch, rate: tf.Tensor) -> Tensors:
        """All that one device does. Each holds a copy of the weights."""
        own = batch_weight(batch, self.network.config.loss_reduction)
        weight, tokens = _summed((own, tf.reduce_sum(tf.cast(batch.mask, tf.float32))))
        scale = 1.0 if self._scale is None else tf.convert_to_tensor(self._scale)
        accumulate = compiled(self._accumulate) if self._whole else self._accumulate
        terms, gradients = _summed(accumulate(batch, weight, scale))
        norm = tf.linalg.global_norm(list(gradients.values())) / scale
        finite = tf.math.is_finite(norm)
        limit = self.network.config.max_grad_norm
        factor = limit / tf.maximum(norm, limit) / scale
        update = compiled(self._update)
        tf.cond(finite, lambda: update(gradients, factor, rate), lambda: None)
        if self._scale is not None:
            change = tf.where(finite, 2 ** (1 / STEPS_TO_DOUBLE), 0.5)
            self._scale.assign(tf.maximum(scale * change, 1.0))
        return terms | {"global_norm": norm, "tokens": tokens}

    def _accumulate(self, batch: Batch, weight: tf.Tensor, scale: tf.Tensor) -> Nest:
        """This device's part of the losses and gradients of a batch of `weight`."""
        config = self.network.config

        def of_part(index: tf.Tensor) -> Nest:
            part = _part(batch, index, config.accumulation_steps)
            share = batch_weight(part, config.loss_reduction) / weight
            terms, gradients = self.gradients(part, share * scale)
            return {name: share * term for name, term in terms.items()}, gradients

        first = of_part(0)
        if config.accumulation_steps == 1:
            return first
        # The loop must wait for that part, or two would be in memory together.
        with tf.control_dependencies(tf.nest.flatten(first)):
            second = tf.identity(1)
        return tf.while_loop(
            lambda index, _: index < config.accumulation_steps,
            lambda index, sums: (
                index + 1,
                tf.nest.map_structure(tf.add, sums, of_part(index)),
            ),
            (second, first),
            parallel_iterations=1,
        )[1]

    def _update(self, gradients: Tensors, factor: tf.Tensor, rate: tf.Tensor) -> None:
        """Compiled, this is a single pass over each weight.

        The optimiser's `apply` would sum the gradients over the devices once more.
        """
        for name, weight in self._weights.items():
            self._optimizer.update_step(factor * gradients[name], weight, rate)
        count = self._optimizer.iterations.value
        tf.raw_ops.AssignAddVariableOp(
            resource=count.handle, value=tf.ones([], count.dtype)
        )


def _part(batch: Batch, index: tf.Tensor, parts: int) -> Batch:
    """Every `parts`-th row, so that real rows and fillers are spread evenly."""
    if parts == 1:
        return batch
    rows = tf.range(0, tf.shape(batch.mask)[0], parts) + index
    return Batch(*tf.nest.map_structure(lambda x: tf.gather(x, rows), batch))


def _summed(nest: Nest) -> Nest:
    """Over all devices."""
    context = tf.distribute.get_replica_context()
    if context.num_replicas_in_sync == 1:
        return nest
    return context.all_reduce("SUM", nest)


def _optimizer(config: Config) -> tuple[keras.Optimizer, tuple[str, ...]]:
    """An optimiser with TensorFlow 1's epsilon, and its names for a weight's slots."""
    if config.optimizer == "adam":
        return keras.optimizers.Adam(config.lr, epsilon=1e-8), ("Adam", "Adam_1")
    adagrad = keras.optimizers.Adagrad(config.lr, config.adagrad_init_acc, epsilon=0.0)
    return adagrad, ("Adagrad",)
