"""The modes that always need TensorFlow. Each takes the flags that the user gave."""

import json
import logging
import tempfile
from collections.abc import Callable
from pathlib import Path

from tf_summ.api import operations
from tf_summ.common.errors import UserError
from tf_summ.config import Flags
from tf_summ.kernels import hardware
from tf_summ.models.loading import load_network
from tf_summ.runs import settings
from tf_summ.scoring.score import table
from tf_summ.see2017 import watching

log = logging.getLogger(__name__)


def run_mode(mode: str, flags: Flags) -> None:
    if mode == "export":  # It may be served on other hardware than this.
        flags = {"precision": "float32", "xla": "kernels", **flags}
    modes: dict[str, Callable[[Flags], object]] = {
        "train": operations.train,
        "eval": evaluate,
        "decode": decode,
        "export": export,
    }
    with hardware.used(flags):
        modes[mode](flags)


def evaluate(flags: Flags) -> None:
    if flags.get("single_pass", True):
        print(json.dumps(operations.evaluate(flags)))
    else:
        run = settings.for_inference(flags, "val")
        watching.evaluate(run, operations.open_data(run))


def decode(flags: Flags) -> None:
    if flags.get("single_pass", True):
        folder, score = operations.decode(flags)
        if score:
            scores = table({folder.name: score}, folder.faithfulness())
            print(scores, *folder.notices, sep="\n")
    else:
        run, latest = (
            settings.for_decoding(flags, "test"),
            {"checkpoint": "latest", **flags},
        )
        watching.decode(
            run, operations.open_data(run), lambda: settings.checkpoint(run, latest)
        )


def export(flags: Flags) -> None:
    if "export_dir" not in flags:
        raise UserError("--mode=export needs --export_dir.")
    folder = Path(flags["export_dir"]).expanduser()
    if folder.exists() and any(folder.iterdir()):
        raise UserError(f"--export_dir={folder} is not empty; give a new folder.")
    run = settings.for_decoding(flags)
    checkpoint = settings.checkpoint(run, flags)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch, "model")
        # Each of these is slow to load, and nothing else needs it.
        if flags.get("export_format") == "onnx":
            from tf_summ.export import onnx_model

            onnx_model.export(run, checkpoint, draft)
        else:
            from tf_summ.export import saved_model

            saved_model.export(run, load_network(run, checkpoint), draft)
        draft.replace(folder)
    log.info("Exported to %s.", folder)
