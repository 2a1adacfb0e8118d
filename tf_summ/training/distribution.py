"""The devices and machines that train together: tf.distribute, as the loop sees it."""

import contextlib
import functools
import logging
import os
import zlib
from collections.abc import Iterator

import tensorflow as tf

from tf_summ.common.errors import UserError

log = logging.getLogger(__name__)


class Workers:
    """Every worker takes the same steps on its share of each batch."""

    def __init__(
        self,
        strategy: tf.distribute.Strategy | None = None,
        worker: int = 0,
        count: int = 1,
    ) -> None:
        """By default, one device."""
        self.strategy = strategy or tf.distribute.get_strategy()
        self.worker = worker
        self.count = count
        self.replicas: int = self.strategy.num_replicas_in_sync

    @classmethod
    def local(cls) -> Workers:
        """All of this machine's GPUs."""
        devices = tf.config.list_logical_devices("GPU")
        devices = devices or tf.config.list_logical_devices("CPU")
        return cls(tf.distribute.MirroredStrategy(devices) if devices[1:] else None)

    @classmethod
    def gather(cls) -> Workers:
        """The GPUs of all TF_CONFIG's machines. Call it before any operation."""
        worker, workers = _place() if os.environ.get("TF_CONFIG") else (0, 1)
        if workers == 1:
            return cls.local()
        log.info("Worker %d of %d; waiting for the others.", worker, workers)
        return cls(tf.distribute.MultiWorkerMirroredStrategy(), worker, workers)

    @property
    def is_chief(self) -> bool:
        """Only the chief validates and writes."""
        return self.worker == 0

    @property
    def local_replicas(self) -> int:
        return self.replicas // self.count

    def share(self, indices: list[int]) -> list[int]:
        return indices[self.worker :: self.count]

    def any(self, flag: bool) -> bool:
        """Whether any worker has it set."""
        return any(self._everyones(int(flag)))

    def wait(self) -> None:
        self._everyones(0)

    def require_same(self, facts: object) -> None:
        """Workers that differ would average unrelated gradients, and never notice."""
        if len(set(self._everyones(zlib.crc32(repr(facts).encode())))) > 1:
            raise UserError(
                "The workers differ in their flags, data, checkpoint or number of "
                "GPUs; give each the same command, with --log_root on a shared disk."
            )

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        """Tells the loss of a worker in one line."""
        try:
            yield
        except _LOST as error:
            if self.count == 1:
                raise
            raise UserError(
                "Another worker has stopped; start them all again to resume."
            ) from error

    def _everyones(self, number: int) -> list[int]:
        if self.count == 1:
            return [number]
        return list(self._gathered(tf.constant([number], tf.int64)).numpy())

    @functools.cached_property
    def _gathered(self) -> tf.types.experimental.PolymorphicFunction:
        strategy = self.strategy
        return tf.function(
            lambda x: strategy.gather(strategy.run(tf.identity, (x,)), axis=0),
            autograph=False,
        )


_LOST = (
    tf.errors.AbortedError,
    tf.errors.CancelledError,
    tf.errors.UnavailableError,
)


def _place() -> tuple[int, int]:
    """This worker's number, with the chief first, and how many there are."""
    try:
        resolver = tf.distribute.cluster_resolver.TFConfigClusterResolver()
        cluster = resolver.cluster_spec()
        if not cluster and resolver.task_type is None:
            return 0, 1
        tasks = [
            (kind, index)
            for kind in ("chief", "worker")
            if kind in cluster.jobs
            for index in cluster.task_indices(kind)
        ]
        return tasks.index((resolver.task_type, resolver.task_id)), len(tasks)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise UserError(
            'TF_CONFIG must be JSON such as {"cluster": {"worker": ["a:2222", '
            '"b:2222"]}, "task": {"type": "worker", "index": 0}}, with the task '
            "among the cluster's workers."
        ) from error
