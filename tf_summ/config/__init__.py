"""Every setting of a run, and the presets. Each setting is also a flag."""

from tf_summ.config.config import (
    CONFIG_CLASSES,
    Config,
    Flags,
    all_settings,
    check,
    differences,
    preset,
)
from tf_summ.config.fields import Changes, setting
from tf_summ.config.groups import beam_setting, training_setting
from tf_summ.config.networks import CALConfig, PointerGeneratorConfig, TrackerConfig
from tf_summ.config.presets import FINE_TUNING, PRESETS, RECIPES

__all__ = [
    "CONFIG_CLASSES",
    "FINE_TUNING",
    "PRESETS",
    "RECIPES",
    "CALConfig",
    "Changes",
    "Config",
    "Flags",
    "PointerGeneratorConfig",
    "TrackerConfig",
    "all_settings",
    "beam_setting",
    "check",
    "differences",
    "preset",
    "setting",
    "training_setting",
]
