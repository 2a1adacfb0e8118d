"""Trains, evaluates and decodes summarisers.

    tf-summ --mode=train --model=gcd --data_path='chunked/train_*'
    tf-summ --mode=eval
    tf-summ --mode=decode --beam_size=10

A setting comes from its flag, else from the run, else from the preset.
"""

import dataclasses
from collections.abc import Sequence
from typing import Any

from tf_summ import command
from tf_summ.command import Arguments, Flag
from tf_summ.config import FIELDS, Config
from tf_summ.errors import UserError
from tf_summ.scoring.cli import ROUGE_FLAGS

# The flags that are no setting of a run.
_COMMAND_FLAGS = [
    Flag("mode", "train", "<train|eval|decode>: What to do."),
    Flag("log_root", "log", "The folder of runs."),
    Flag(
        "exp_name", "", "The run. By default the model's name, or the last one trained."
    ),
    Flag("vocab_path", "", "A new run's vocabulary. By default `vocab` near the data."),
    Flag("checkpoint", "", "best, latest or a step. By default best, else latest."),
    Flag(
        "single_pass", True, "Eval and decode once; 0 watches a training run for ever."
    ),
    Flag("save_attention", False, "Keep each article's attention and p_gen."),
    *ROUGE_FLAGS,
    Flag("convert_to_coverage_model", False, "Add coverage to the latest checkpoint."),
    Flag("restore_best_model", False, "Make the best checkpoint the latest."),
    Flag("debug", False, "Show TensorFlow's logs, and the source of an inf or NaN."),
]


def main(argv: Sequence[str] | None = None) -> int:
    table = _COMMAND_FLAGS + list(map(_flag, dataclasses.fields(Config)))
    return command.run(_main, __doc__, table, argv)


def _flag(field: "dataclasses.Field[Any]") -> Flag:
    choices = field.metadata.get("choices")
    doc = (f"<{'|'.join(choices)}>: " if choices else "") + field.metadata["doc"]
    return Flag(field.name, getattr(Config, field.name), doc)


def _main(arguments: Arguments) -> None:
    given, mode = arguments.given, arguments.values["mode"]
    if mode not in ("train", "eval", "decode"):
        raise UserError(f"--mode is {mode}, but must be train, eval or decode.")
    if mode == "train" and given.get("single_pass"):
        raise UserError("--single_pass is for eval and decode; leave it out to train.")
    # Catches values out of range before the seconds that TensorFlow takes to load.
    Config(**{name: given[name] for name in FIELDS & given.keys()})
    if mode == "decode" and "max_dec_steps" in given:
        given["max_summary_steps"] = given.pop("max_dec_steps")

    command.load_tensorflow(quiet=not given.get("debug"))
    from tf_summ import modes

    modes.run_mode(mode, given)
