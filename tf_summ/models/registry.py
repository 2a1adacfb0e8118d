"""The networks by name, ours and extensions' alike."""

from collections.abc import Callable
from typing import Any

from tf_summ.common.errors import UserError
from tf_summ.config import CONFIG_CLASSES, PRESETS, Config, all_settings, preset
from tf_summ.layers.base import serializable
from tf_summ.models.cal import CAL
from tf_summ.models.network import AnyNetwork
from tf_summ.models.pointer_generator import PointerGenerator
from tf_summ.models.tracker import Tracker

NETWORKS: dict[str, type[AnyNetwork]] = {
    "pg": PointerGenerator,
    "cal": CAL,
    "tracker": Tracker,
}
_TAKEN = frozenset([*NETWORKS, *PRESETS])


def register[N: type[AnyNetwork]](name: str, **settings: Any) -> Callable[[N], N]:
    """A class decorator that adds a network, and a preset of the same name.

    Registering a name again replaces it, as running a notebook's cell again should.

    Args:
        name: What `--model` will call it.
        **settings: Where the preset departs from the defaults.
    """
    if name in _TAKEN or not name.replace("-", "_").isidentifier():
        raise UserError(
            f"A network cannot be named '{name}'; use letters, digits and _, and none "
            f"of {', '.join(sorted(_TAKEN))}."
        )

    def add(network: N) -> N:
        own = network.config_class.settings()
        if unknown := settings.keys() - own.keys():
            raise UserError(f"{name} has no setting named {min(unknown)}.")
        CONFIG_CLASSES.pop(name, None)
        for flag, other in all_settings().items():
            if flag in own and type(own[flag].default) is not type(other.default):
                raise UserError(
                    f"--{flag} has another type in another network; rename {name}'s."
                )
        NETWORKS[name], CONFIG_CLASSES[name] = network, network.config_class
        PRESETS[name] = settings | {"network": name}
        preset(name)  # Refuses a value that is out of range now.
        return serializable(network)

    return add


def build(config: Config, vocab_size: int, period: int = -1) -> AnyNetwork:
    """A network with seeded initial weights. `period` is the id of ".", if any."""
    network = NETWORKS[config.network](config, vocab_size, period=period)
    network.build(None)
    return network
