"""The networks, behind one interface, and their losses."""

from tf_summ.config import Config
from tf_summ.models.cal import CAL
from tf_summ.models.network import AnyNetwork
from tf_summ.models.pointer_generator import PointerGenerator


def build(config: Config, vocab_size: int) -> AnyNetwork:
    """A network with seeded initial weights."""
    network = CAL if config.network == "cal" else PointerGenerator
    return network(config, vocab_size)
