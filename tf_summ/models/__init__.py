"""The networks, behind one interface, and their losses."""

from tf_summ.config import Config
from tf_summ.kernels import hardware
from tf_summ.layers.dense import products_in
from tf_summ.models.cal import CAL
from tf_summ.models.network import AnyNetwork
from tf_summ.models.pointer_generator import PointerGenerator
from tf_summ.models.tracker import Tracker


def build(config: Config, vocab_size: int, period: int = -1) -> AnyNetwork:
    """A network with seeded initial weights. `period` is the id of ".", if any."""
    with products_in(hardware.precision(config).removeprefix("mixed_")):
        if config.network == "tracker":
            return Tracker(config, vocab_size, period)
        network = CAL if config.network == "cal" else PointerGenerator
        return network(config, vocab_size)
