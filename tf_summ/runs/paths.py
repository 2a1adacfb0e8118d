"""Where a run and its data are, when the flags do not say."""

import glob
import logging
import os
from pathlib import Path

from tf_summ.common.errors import UserError
from tf_summ.config import Config, Flags
from tf_summ.data import records
from tf_summ.runs.run import RunFolder
from tf_summ.see2017 import imported_runs

log = logging.getLogger(__name__)

PREPARED_DATA = Path("data")
SHIPPED = Path(__file__).parents[1] / "shipped"


def _log_root(flags: Flags) -> Path:
    return Path(flags.get("log_root", "log")).expanduser()


def named_run(flags: Flags) -> RunFolder | None:
    """As in the original, log_root may itself be the run."""
    if flags.get("exp_name") == "shipped":
        return RunFolder(SHIPPED, decodes=_log_root(flags) / "shipped")
    folder = RunFolder(_log_root(flags) / flags.get("exp_name", ""))
    return folder if "exp_name" in flags or folder.trained_at else None


def as_flags(run_dir: str | os.PathLike[str]) -> dict[str, str]:
    """The flags that name a folder from any working directory, or the shipped model."""
    if run_dir == "shipped":
        return {"exp_name": "shipped"}
    return {"log_root": str(Path(run_dir).expanduser().absolute()), "exp_name": ""}


def check_writable(folder: RunFolder) -> None:
    if folder.path == SHIPPED or folder.portable_file.exists():
        raise UserError(
            f"{folder.path} is the shipped model or an export, and does not change; "
            "give another --exp_name, with --init_from=shipped to fine-tune."
        )


def new_run(flags: Flags, has_data: bool) -> RunFolder:
    model = (
        flags.get("model")
        or imported_runs.MODELS[
            flags.get("pointer_gen", Config.pointer_gen), flags.get("coverage", False)
        ]
    )
    folder = RunFolder(_log_root(flags) / model)
    if has_data or folder.trained_at:
        return folder
    return RunFolder(_log_root(flags) / f"demo-{model}")


def last_trained(flags: Flags, own_text: bool) -> RunFolder:
    """For the user's `own_text`, demo runs give way to the shipped model."""
    root, model = _log_root(flags), flags.get("model")
    runs = [run for run in map(RunFolder, root.glob("*")) if run.trained_at]
    for run in sorted(runs, key=lambda run: -run.trained_at):
        saved = run.saved_settings()
        demo = own_text and saved.get("demo")
        if not demo and model in (None, saved.get("model", model)):
            return run
    shipped = RunFolder(SHIPPED)
    may_be_shipped = own_text and "log_root" not in flags
    if may_be_shipped and model in (None, shipped.saved_settings()["model"]):
        log.info("%s holds no run of yours, so this is the shipped model.", root)
        return shipped
    raise UserError(
        f"--log_root={root} holds no trained {model or 'summariser'}; train one "
        "first, or give the folder that holds your runs."
    )


def to_start_from(name: str) -> RunFolder:
    folder = RunFolder(SHIPPED if name == "shipped" else Path(name).expanduser())
    if not folder.trained_at:
        raise UserError(
            f"--init_from={name} has no checkpoint; give a run's folder, or 'shipped'."
        )
    return folder


def split_in(folder: Path, split: str) -> str:
    """A glob of the split's chunks in a folder, or of its one file; else empty."""
    stem = glob.escape(str(folder / split))
    return next((p for p in (f"{stem}_*.bin", f"{stem}.bin") if records.find(p)), "")


def with_globs(flags: Flags, split: str) -> Flags:
    """Replaces a folder in --data_path or --val_path by a glob of its split."""
    globs = {
        name: split_in(Path(flags[name]), own_split) or flags[name]
        for name, own_split in [("data_path", split), ("val_path", "val")]
        if name in flags and Path(flags[name]).is_dir()
    }
    return {**flags, **globs}


def absolute(pattern: str) -> str:
    """The same glob from any working directory."""
    here = Path(glob.escape(str(Path.cwd())))
    return pattern and str(here / Path(pattern).expanduser())


def check_still_there(folder: RunFolder, pattern: str, flag: str) -> None:
    """For data that a run remembers, and that no flag of this command has named."""
    if pattern and not records.find(pattern):
        raise UserError(
            f"{folder.path} had its data at {pattern}, which is gone; if it has moved, "
            f"give its new place as --{flag}."
        )


def default_data(flags: Flags, saved: Flags, folder: RunFolder, split: str) -> str:
    """The split's data for a command that was given no --data_path."""
    if split == "val" and (val_path := flags.get("val_path") or saved.get("val_path")):
        if "val_path" not in flags:
            check_still_there(folder, val_path, "data_path")
        return str(val_path)
    places = [path.parent for path in records.find(saved.get("data_path", ""))[:1]]
    for place in [folder.demo_data] if saved.get("demo") else [*places, PREPARED_DATA]:
        if pattern := split_in(place, split):
            return pattern
    check_still_there(folder, saved.get("data_path", ""), "data_path")
    raise UserError(
        f"No {split}_*.bin is beside the training data or in data/; give --data_path."
    )
