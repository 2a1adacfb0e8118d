"""All the settings of a run, as one immutable object that is checked when made."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any, ClassVar, Self, cast

from tf_summ.common.errors import UserError
from tf_summ.config import groups
from tf_summ.config.fields import Changes, Setting
from tf_summ.config.presets import CURRICULA, PRESETS, RECIPES
from tf_summ.extraction.limits import Limits

Flags = Mapping[str, Any]  # Only those that were given.

# The subclass of Config that holds each network's settings, by the network's name.
CONFIG_CLASSES: dict[str, type[Config]] = {}


# A dataclass takes its bases' fields from the last base to the first.
class Config(
    groups.HardwareSettings,
    groups.SearchSettings,
    groups.ValidationSettings,
    groups.TrainingSettings,
    groups.DataSettings,
    groups.NetworkSettings,
):
    """What all networks share. Each network has a subclass with its own settings."""

    # "coverage" and "extraction" open the settings that name them under `needs`.
    abilities: ClassVar[frozenset[str]] = frozenset()

    def __post_init__(self) -> None:
        for name, setting in self.settings().items():
            setting.check(name, value := getattr(self, name))
            if setting.needs not in {"", *self.abilities} and value != setting.default:
                raise _does_nothing(name, self.model)

    @staticmethod
    def of(values: Flags) -> Config:
        """The config of the network that `values` names.

        Another network's setting may be among them only at its default, as it is in a
        command line of See et al.'s or in a config.json of release 0.3.0.
        """
        network = values.get("network", Config.network)
        if network not in CONFIG_CLASSES:
            raise UserError(
                f"There is no network '{network}', only {', '.join(CONFIG_CLASSES)}. "
                "If it is your own, import its module or give --extension=FILE.py."
            )
        own = CONFIG_CLASSES[network].settings()
        for name in sorted(values.keys() - own.keys()):
            if values[name] != all_settings()[name].default:
                raise _does_nothing(name, values.get("model", Config.model))
        return CONFIG_CLASSES[network](**{n: values[n] for n in own if n in values})

    def replace(self, **changes: Any) -> Self:
        return cast(Self, Config.of(dataclasses.asdict(self) | changes))

    def saved(self) -> dict[str, Any]:
        """What a run keeps of it."""
        return {n: getattr(self, n) for n, s in self.settings().items() if s.saved}

    def decoding_settings(self) -> dict[str, Any]:
        """All that changes a summary, given the weights and the article."""
        search = Changes.EXTRACT if self.extracts else Changes.BEAM
        settings = self.settings().items()
        return {n: getattr(self, n) for n, s in settings if search in s.changes}

    @property
    def loss_weights(self) -> dict[str, float]:
        """Of the objective's terms, by name. A term that is not here weighs 1."""
        return {"suppression_loss": self.suppression_weight}

    @property
    def attention_dim(self) -> int:
        return math.ceil(self.attention_scale * self.hidden_dim)

    @property
    def part_size(self) -> int:
        """How many examples one device is asked to hold at a time, at most."""
        return math.ceil(self.batch_size / self.accumulation_steps)

    @property
    def compiles_whole(self) -> bool:
        """Whether XLA gets whole steps and searches, in a few fixed shapes.

        `kernels.hardware.resolved` settles what `--xla=auto` means.
        """
        return self.xla == "whole"

    @property
    def extracts(self) -> bool:
        return self.search == "extract"

    @property
    def is_portable(self) -> bool:
        """Whether its network's `importance` is known to convert to ONNX."""
        return False

    @property
    def limits(self) -> Limits:
        tokens = min(self.max_summary_steps, self.max_summary_words or math.inf)
        return Limits(self.max_words, self.max_sentences, int(tokens), self.min_words)


def _does_nothing(name: str, model: str) -> UserError:
    return UserError(f"--{name} does nothing in {model}; leave it out.")


def all_settings() -> dict[str, Setting]:
    """Of every known network. Of two with one name, the first network's."""
    found: dict[str, Setting] = {}
    for config_class in CONFIG_CLASSES.values():
        found |= config_class.settings() | found
    return found


def preset(model: str, **changes: Any) -> Config:
    check({"model": model, "recipe": (name := changes.get("recipe", Config.recipe))})
    # Our own model has no paper to follow, so its preset is a quick recipe already.
    recipe = {} if model == "best" else RECIPES[name] | CURRICULA.get((name, model), {})
    return Config.of({"model": model} | PRESETS[model] | recipe | changes)


def check(values: Flags) -> None:
    """Refuses a value that is out of its setting's range in every network."""
    for name, value in values.items():
        found = [c.settings().get(name) for c in CONFIG_CLASSES.values()]
        if (settings := [s for s in found if s]) and all(
            s == settings[0] for s in settings
        ):
            settings[0].check(name, value)


def differences(one: Flags, other: Flags) -> list[str]:
    """The keys in which two records of settings differ.

    A setting that a record lacks was at its default, so a new setting does not make
    older records stale.
    """
    defaults = {name: setting.default for name, setting in all_settings().items()}
    return [
        name
        for name in {**one, **other}
        if one.get(name, defaults.get(name)) != other.get(name, defaults.get(name))
    ]
