"""The modes of the main command. Each takes the flags that the user gave."""

import json
import logging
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
        "summarize": summarize,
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


def summarize(flags: Flags) -> None:
    # Only this mode and export need tensorflow-text, which is slow to load.
    from tf_summ.cli import summarize
    from tf_summ.inference.summarizer import Summarizer

    inputs = summarize.read(
        flags.get("input", "-"),
        flags.get("article_column", "article"),
        flags.get("input_format", ""),
    )
    run = settings.for_decoding(flags)
    summarizer = Summarizer(run, settings.checkpoint(run, flags))
    inputs = inputs[: run.config.max_examples or None]
    summarize.summarize(summarizer, inputs, flags.get("output_format", "text"))


def export(flags: Flags) -> None:
    from tf_summ.export import saved_model

    if "export_dir" not in flags:
        raise UserError("--mode=export needs --export_dir.")
    run = settings.for_decoding(flags)
    network = load_network(run, settings.checkpoint(run, flags))
    saved_model.export(run, network, Path(flags["export_dir"]).expanduser())
    log.info("Exported to %s.", flags["export_dir"])
