"""Each setting from its flag, else from the run, else from the preset."""

from typing import Any

from tf_summ.common.errors import UserError
from tf_summ.config import (
    CONFIG_CLASSES,
    FINE_TUNING,
    RECIPES,
    Config,
    Flags,
    all_settings,
    preset,
)
from tf_summ.runs.run import RunFolder
from tf_summ.see2017 import imported_runs


def saved_by(folder: RunFolder) -> dict[str, Any]:
    """The settings that a run has stored. Before its first checkpoint, none count."""
    if not folder.trained_at:
        return {}
    if saved := folder.saved_settings():
        # A part of the network that is newer than the run is off, whatever its preset
        # says now.
        own = CONFIG_CLASSES[saved.get("network", Config.network)].settings()
        return {name: s.default for name, s in own.items() if s.fixed} | saved
    checkpoint = folder.latest.current() or folder.checkpoint()
    if checkpoint.is_ours:
        raise UserError(f"{folder.config_file} is missing; copy the whole run folder.")
    return imported_runs.settings(checkpoint)


def inherited_from(folder: RunFolder) -> dict[str, Any]:
    """The settings that a new run takes over with another's weights."""
    names = {name for name, setting in all_settings().items() if setting.inherited}
    inherited = {n: value for n, value in saved_by(folder).items() if n in names}
    return inherited | FINE_TUNING.get(inherited.get("model", ""), {})


def resolve(flags: Flags, saved: Flags, folder: RunFolder, sizes: Flags) -> Config:
    """`sizes` overrides the preset, as the demo does; flags and the run override it."""
    known = all_settings()
    given = {name: value for name, value in flags.items() if name in known}
    model = given.get("model") or saved.get("model")
    recipe = given.get("recipe") or saved.get("recipe", Config.recipe)
    if model:
        base = preset(model, recipe=recipe, **sizes)
    else:
        base = Config().replace(**{**RECIPES[recipe], **sizes})
    if given.get("coverage"):
        given.setdefault("coverage_from_step", 0)
    if given.get("coverage_from_step", -1) >= 0:
        given.setdefault("coverage", True)
    if given.get("max_steps") and saved.get("epochs", base.epochs) == base.epochs:
        # A preset's epochs are meant for the full data; they must not cut this short.
        given.setdefault("epochs", 0)
    steps_unchanged = saved.get("max_steps", base.max_steps) == base.max_steps
    if given.get("epochs") and "max_steps" in RECIPES[recipe] and steps_unchanged:
        # Nor must a recipe's steps cut these epochs short.
        given.setdefault("max_steps", 0)
    if model != saved.get("model"):
        own = base.settings().items()
        given = {n: getattr(base, n) for n, s in own if s.defines_preset} | given
    # A preset may add coverage to a run, but only --coverage=0 takes it away.
    kept = ["coverage"] * (saved.get("coverage", False) and "coverage" not in flags)
    for name in [*(n for n in known if known[n].fixed), *kept]:
        if name in saved and given.get(name, saved[name]) != saved[name]:
            flag = name if name in flags else "model"
            raise UserError(
                f"--{flag}={flags[flag]} contradicts {folder.path}, which has "
                f"{name}={saved[name]}; leave the flag out, or give another --exp_name."
            )
    values = {**saved, **given}
    config = base.replace(
        **{name: values[name] for name in known.keys() & values.keys()}
    )
    if "model" not in flags and config.model in imported_runs.MODELS.values():
        model = imported_runs.MODELS[config.pointer_gen, config.coverage]
        reduction = values.get("loss_reduction", preset(model).loss_reduction)
        return config.replace(model=model, loss_reduction=reduction)
    return config
