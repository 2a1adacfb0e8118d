"""From the flags that a user gave to a run: flag, else saved value, else preset."""

import glob
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tf_summ import files
from tf_summ.checkpoints import Checkpoint
from tf_summ.config import FIELDS, FIXED, Config, original_model, preset
from tf_summ.data import demo_corpus, records
from tf_summ.data.vocab import DEFAULT_PATH, Vocab
from tf_summ.errors import UserError
from tf_summ.models import pointer_generator
from tf_summ.run import Run, RunFolder

log = logging.getLogger(__name__)

Flags = Mapping[str, Any]  # Only those that were given.

PREPARED_DATA = Path("data")
_SIZES = ("hidden_dim", "emb_dim")
# What it means to call a run by a preset's name.
_IDENTITY = (*(n for n in FIXED if n not in _SIZES), "coverage", "coverage_last_steps")


def for_training(flags: Flags) -> Run:
    """Opens a run to train, or describes a new one. Writes nothing."""
    has_data = "data_path" in flags or bool(_split_in(PREPARED_DATA, "train"))
    folder = _named_folder(flags) or _default_folder(flags, has_data)
    saved = _saved(folder)
    demo = (
        saved.get("demo", False) and "data_path" not in flags if saved else not has_data
    )
    config = _config(flags, saved, folder, demo_corpus.SETTINGS if demo else {})
    if not config.epochs and not config.max_steps:
        raise UserError("--epochs and --max_steps are both 0; give training an end.")
    if demo:
        vocab = _own_vocab(flags, saved, folder) or demo_corpus.vocab(config.vocab_size)
        return Run(folder, config, vocab, demo=True)

    data_path = _absolute(config.data_path or _split_in(PREPARED_DATA, "train"))
    if not data_path:
        raise UserError(f"{folder.path} does not record its data; give --data_path.")
    beside = records.require(config.data_path or data_path, "data_path")[0].parent
    # Other training data brings its own validation data.
    own_val = config.val_path if data_path == saved.get("data_path") else ""
    val_path = _absolute(flags.get("val_path") or own_val or _split_in(beside, "val"))
    config = config.replace(data_path=data_path, val_path=val_path)
    return Run(folder, config, _vocab(flags, saved, folder, config), demo=False)


def for_inference(flags: Flags, split: str) -> Run:
    """Opens a trained run, with `data_path` set to the data of this command."""
    folder = _named_folder(flags) or _last_trained(flags)
    saved = _saved(folder)
    if not saved:
        raise UserError(
            f"{folder.path} has no checkpoint; check --log_root and --exp_name, or "
            "train first."
        )
    config = _config(flags, saved, folder, {}).replace(
        data_path=flags.get("data_path") or _default_data(flags, saved, folder, split),
        max_examples=flags.get("max_examples", 0),
    )
    vocab = _vocab(flags, saved, folder, config)
    return Run(folder, config, vocab, demo=saved.get("demo", False))


def _log_root(flags: Flags) -> Path:
    return Path(flags.get("log_root", "log")).expanduser()


def _named_folder(flags: Flags) -> RunFolder | None:
    """As in the original, log_root may itself be the run."""
    folder = RunFolder(_log_root(flags) / flags.get("exp_name", ""))
    return folder if "exp_name" in flags or folder.trained_at else None


def _default_folder(flags: Flags, has_data: bool) -> RunFolder:
    model = flags.get("model") or original_model(
        flags.get("pointer_gen", Config.pointer_gen), flags.get("coverage", False)
    )
    folder = RunFolder(_log_root(flags) / model)
    if has_data or folder.trained_at:
        return folder
    return RunFolder(_log_root(flags) / f"demo-{model}")


def _last_trained(flags: Flags) -> RunFolder:
    runs = [run for run in map(RunFolder, _log_root(flags).glob("*")) if run.trained_at]
    if model := flags.get("model"):
        runs = [r for r in runs if r.saved_settings().get("model", model) == model]
    if not runs:
        raise UserError(
            f"--log_root={_log_root(flags)} holds no trained {model or 'summariser'}; "
            "train one first, or give the folder that holds your runs."
        )
    return max(runs, key=lambda run: run.trained_at)


def _saved(folder: RunFolder) -> dict[str, Any]:
    """What a run has settled. Before its first checkpoint, that is nothing."""
    if not folder.trained_at:
        return {}
    return folder.saved_settings() or _imported(
        folder.latest.current() or folder.checkpoint(), folder
    )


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


def _config(flags: Flags, saved: Flags, folder: RunFolder, sizes: Flags) -> Config:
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
    for name in FIXED:
        if name in saved and given.get(name, saved[name]) != saved[name]:
            flag = name if name in flags else "model"
            raise UserError(
                f"--{flag}={flags[flag]} contradicts {folder.path}, which has "
                f"{name}={saved[name]}; leave the flag out, or give another --exp_name."
            )
    values = {**saved, **given}
    config = base.replace(**{name: values[name] for name in FIELDS & values.keys()})
    if "model" not in flags and config.model in ("seq2seq", "pg", "pgc"):
        return config.replace(model=original_model(config.pointer_gen, config.coverage))
    return config


def _split_in(folder: Path, split: str) -> str:
    """A glob of the split's chunks in a folder, or of its one file; else empty."""
    stem = glob.escape(str(folder / split))
    return next((p for p in (f"{stem}_*.bin", f"{stem}.bin") if records.find(p)), "")


def _absolute(pattern: str) -> str:
    """The same glob from any working directory."""
    here = Path(glob.escape(str(Path.cwd())))
    return pattern and str(here / Path(pattern).expanduser())


def _default_data(flags: Flags, saved: Flags, folder: RunFolder, split: str) -> str:
    if split == "val" and (val_path := flags.get("val_path") or saved.get("val_path")):
        return str(val_path)
    places = [path.parent for path in records.find(saved.get("data_path", ""))[:1]]
    for place in [folder.demo_data] if saved.get("demo") else [*places, PREPARED_DATA]:
        if pattern := _split_in(place, split):
            return pattern
    raise UserError(
        f"No {split}_*.bin is beside the training data or in data/; give --data_path."
    )


def _own_vocab(flags: Flags, saved: Flags, folder: RunFolder) -> Vocab | None:
    """The run's copy, which the flags must agree with."""
    if "model" not in saved:
        return None
    vocab = Vocab.load(folder.vocab_file)
    size = flags.get("vocab_size", saved["vocab_size"])
    if size not in (saved["vocab_size"], len(vocab)):
        flag = "vocab_size"
    elif "vocab_path" in flags and _given_vocab(flags, size).words != vocab.words:
        flag = "vocab_path"
    else:
        return vocab
    raise UserError(
        f"--{flag}={flags[flag]} contradicts the {len(vocab):,} words of "
        f"{folder.vocab_file}; leave the flag out, or give another --exp_name."
    )


def _given_vocab(flags: Flags, size: int) -> Vocab:
    return Vocab.load(Path(flags["vocab_path"]).expanduser(), size)


def _vocab(flags: Flags, saved: Flags, folder: RunFolder, config: Config) -> Vocab:
    if own := _own_vocab(flags, saved, folder):
        return own
    data = records.require(config.data_path, "data_path")[0].absolute()
    nearby = [path for p in data.parents[:2] if (path := p / "vocab").is_file()]
    if "vocab_path" in flags:
        vocab = _given_vocab(flags, config.vocab_size)
    elif saved and not nearby:
        raise UserError(f"{folder.path} holds no vocabulary; give its --vocab_path.")
    else:
        path = nearby[0] if nearby else DEFAULT_PATH
        log.info("Vocabulary: %s.", path)
        vocab = Vocab.load(path, config.vocab_size)
    if saved:
        _check_imported_vocab(vocab, saved["vocab_size"], folder)
    return vocab


def _check_imported_vocab(vocab: Vocab, size: int, folder: RunFolder) -> None:
    fits = len(vocab) == size
    if fits and folder.metadata_file.exists():
        # The original writes its words there as CSV, which quotes some of them.
        listed = files.read_text(folder.metadata_file).split("\n")
        fits = all(
            a == b or '"' in a for a, b in zip(vocab.words, listed, strict=False)
        )
    if not fits:
        raise UserError(
            f"{folder.path} was trained on {size:,} words, and not on the "
            f"{len(vocab):,} that were loaded; check --vocab_path and --vocab_size."
        )
