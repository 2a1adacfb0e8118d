"""A run's network, fresh or from a checkpoint."""

import logging

from tf_summ.models.network import AnyNetwork
from tf_summ.models.registry import build
from tf_summ.runs.checkpoints import Checkpoint
from tf_summ.runs.run import Run

log = logging.getLogger(__name__)


def new_network(run: Run, coverage: bool) -> AnyNetwork:
    period = run.vocab.to_ids(["."])[0] or -1
    return build(run.config.replace(coverage=coverage), len(run.vocab), period)


def load_network(run: Run, checkpoint: Checkpoint) -> AnyNetwork:
    """The network as it was at a checkpoint, which may precede its coverage."""
    network = new_network(run, run.config.coverage and checkpoint.has_coverage)
    checkpoint.restore(network.stored_weights())
    log.info("Loaded %s.", checkpoint.prefix)
    return network
