"""Each setting from its flag, else from the run, else from the preset."""

from typing import Any

from tf_summ.common.errors import UserError
from tf_summ.config import (
    FIELDS,
    FINE_TUNING,
    FIXED,
    Config,
    Flags,
    original_model,
    preset,
)
from tf_summ.models import pointer_generator
from tf_summ.runs.checkpoints import Checkpoint
from tf_summ.runs.run import RunFolder

# What it means to call a run by a preset's name.
_IDENTITY = (
    *(n for n in FIXED if n not in ("hidden_dim", "emb_dim", "activation")),
    "coverage",
    "coverage_last_steps",
    "suppression_weight",
)


def saved_by(folder: RunFolder) -> dict[str, Any]:
    """What a run has settled. Before its first checkpoint, that is nothing."""
    if not folder.trained_at:
        return {}
    if not (saved := folder.saved_settings()):
        return _imported(folder.latest.current() or folder.checkpoint(), folder)
    # A part of the network that is newer than the run is off, whatever its preset says.
    return {name: getattr(Config, name) for name in FIXED} | saved


def inherited_from(folder: RunFolder) -> dict[str, Any]:
    """What a new run takes over with another's weights."""
    names = {*FIXED, "model", "vocab_size", "coverage"}
    names |= {"strip_punctuation", "initial_attention"}
    inherited = {n: value for n, value in saved_by(folder).items() if n in names}
    return inherited | FINE_TUNING.get(inherited.get("model", ""), {})


def _imported(checkpoint: Checkpoint, folder: RunFolder) -> dict[str, Any]:
    """The settings that follow from a checkpoint of the original's."""
    shapes = checkpoint.shapes
    if checkpoint.is_ours:
        raise UserError(f"{folder.config_file} is missing; copy the whole run folder.")
    if not {pointer_generator.EMBEDDING, pointer_generator.W_H} <= shapes.keys():
        raise UserError(
            f"{checkpoint.prefix} was written neither by tf_summ nor by See et al.'s "
            "code; check --log_root and --exp_name."
        )
    vocab_size, emb_dim = shapes[pointer_generator.EMBEDDING]
    return {name: getattr(Config, name) for name in FIXED} | {
        "vocab_size": vocab_size,
        "emb_dim": emb_dim,
        "hidden_dim": shapes[pointer_generator.W_H][-1] // 2,
        "pointer_gen": f"{pointer_generator.P_GEN}/Matrix" in shapes,
        "coverage": checkpoint.has_coverage,
        "initial_attention": True,
    }


def resolve(flags: Flags, saved: Flags, folder: RunFolder, sizes: Flags) -> Config:
    given = {name: value for name, value in flags.items() if name in FIELDS}
    model = given.get("model") or saved.get("model")
    base = (preset(model) if model else Config()).replace(**sizes)
    if given.get("coverage"):
        given.setdefault("coverage_from_step", 0)
    if given.get("coverage_from_step", -1) >= 0:
        given.setdefault("coverage", True)
    if given.get("max_steps") and saved.get("epochs", base.epochs) == base.epochs:
        # A preset's epochs are meant for the full data; they must not cut this short.
        given.setdefault("epochs", 0)
    if model != saved.get("model"):
        given = {name: getattr(base, name) for name in _IDENTITY} | given
    # A preset may add coverage to a run, but only --coverage=0 takes it away.
    kept = ["coverage"] * (saved.get("coverage", False) and "coverage" not in flags)
    for name in [*FIXED, *kept]:
        if name in saved and given.get(name, saved[name]) != saved[name]:
            flag = name if name in flags else "model"
            raise UserError(
                f"--{flag}={flags[flag]} contradicts {folder.path}, which has "
                f"{name}={saved[name]}; leave the flag out, or give another --exp_name."
            )
    values = {**saved, **given}
    config = base.replace(**{name: values[name] for name in FIELDS & values.keys()})
    if "model" not in flags and config.model in ("seq2seq", "pg", "pgc"):
        model = original_model(config.pointer_gen, config.coverage)
        reduction = values.get("loss_reduction", preset(model).loss_reduction)
        return config.replace(model=model, loss_reduction=reduction)
    return config
