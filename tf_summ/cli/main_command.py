"""Trains, evaluates and runs summarisers.

    tf-summ --mode=train --model=gcd --data_path='chunked/train_*'
    tf-summ --mode=eval
    tf-summ --mode=decode --beam_size=10
    tf-summ --mode=summarize --input=article.txt
    tf-summ --mode=serve
    tf-summ --mode=export --export_dir=model

A setting comes from its flag, else from the run, else from the preset.
"""

from collections.abc import Callable, Sequence
from typing import Any

from tf_summ.cli import extensions, outputs, summarize
from tf_summ.cli.score_command import ROUGE_FLAGS
from tf_summ.common import backend, command
from tf_summ.common.command import Arguments, Flag
from tf_summ.common.errors import UserError
from tf_summ.config import CONFIG_CLASSES, all_settings, check
from tf_summ.inference import workers
from tf_summ.runs.keywords import RUNTIMES
from tf_summ.training.selection import Grid

_RUN_FLAGS = [
    Flag("log_root", "log", "The folder of runs."),
    Flag(
        "exp_name",
        "",
        "The run, or shipped. By default the model's name, or the last trained.",
    ),
    Flag("vocab_path", "", "A new run's vocabulary. By default `vocab` near the data."),
]
_MODE_FLAGS = [
    Flag(
        "mode",
        "train",
        "What to do.",
        ("train", "eval", "decode", "summarize", "serve", "export"),
    ),
    Flag("init_from", "", "Start a new run from this run's weights, or 'shipped'."),
    Flag("checkpoint", "", "best, latest or a step. By default best, else latest."),
    Flag("single_pass", True, "Eval and decode once; 0 watches a run for ever."),
    Flag("save_attention", False, "Keep each article's attention and p_gen."),
    *ROUGE_FLAGS,
    Flag("input", "-", "To summarize: a text file, table or folder; - for stdin."),
    Flag("input_format", "", "text, story, csv, tsv, json, jsonl, parquet or xlsx."),
    Flag("article_column", "article", "To summarize: the column of a table."),
    Flag("output", "-", "The file for the summaries; - for stdout."),
    Flag(
        "output_format",
        "",
        "By default, what --output's name tells, else text.",
        outputs.FORMATS,
    ),
    Flag("workers", 0, "Processes that summarize or serve; 0 for one on each core."),
    Flag(
        "runtime",
        "auto",
        "To summarize: auto uses ONNX Runtime where it can.",
        RUNTIMES,
    ),
    Flag("host", "127.0.0.1", "The address to serve on."),
    Flag("port", 8000, "The port to serve on; 0 for any free one."),
    Flag("export_format", "savedmodel", "onnx is for best.", ("savedmodel", "onnx")),
    Flag("export_dir", "", "Where export writes its model."),
    Flag("convert_to_coverage_model", False, "Add coverage to the latest checkpoint."),
    Flag("restore_best_model", False, "Make the best checkpoint the latest."),
    Flag("debug", False, "Show TensorFlow's logs, and the source of an inf or NaN."),
]

_TUNE_USAGE = """Chooses an epoch and the rules of search as the papers do.

    eval/tune.py --model=cal --data_path='chunked/train_*'

It trains what is missing, with any of train mode's settings, and resumes by itself.
"""
SEARCH_GRID_FLAGS = [
    Flag(
        "length_penalties",
        ",".join(str(n / 10) for n in range(7, 18)),
        "To try under --length_norm=wu.",
    ),
    Flag("beam_sizes", "3,4,5,6", "To try otherwise."),
]
_TUNE_FLAGS = [
    Flag(
        "suppression_weights",
        ",".join(str(n / 10) for n in range(1, 12)),
        "A run for each, if the model has that loss.",
    ),
    *SEARCH_GRID_FLAGS,
    Flag("lead_bonuses", "0,0.05,0.1,0.2", "To try under --search=extract."),
]


def main(argv: Sequence[str] | None = None) -> int:
    return command.run(_main, __doc__, with_settings(_MODE_FLAGS), argv)


def tune(argv: Sequence[str] | None = None) -> int:
    return command.run(_tune, _TUNE_USAGE, with_settings(_TUNE_FLAGS), argv)


def with_settings(table: list[Flag]) -> Callable[[Sequence[str]], list[Flag]]:
    """A command's own flags, and one for each setting, those of extensions included."""

    def all_flags(argv: Sequence[str]) -> list[Flag]:
        extensions.load(argv)
        settings = [
            Flag(name, setting.default, _readers(name) + setting.doc, setting.choices)
            for name, setting in all_settings().items()
        ]
        return [*table, *_RUN_FLAGS, extensions.FLAG, *settings]

    return all_flags


def _readers(name: str) -> str:
    """For the help of a setting that only some networks have."""
    networks = [n for n, config in CONFIG_CLASSES.items() if name in config.settings()]
    return f"[{', '.join(networks)}] " * (len(networks) < len(CONFIG_CLASSES))


def _main(arguments: Arguments) -> None:
    given, mode = arguments.given, arguments.values["mode"]
    if mode != "summarize" and "input" in given:
        raise UserError("--input is for --mode=summarize; the others read --data_path.")
    if mode != "summarize" and "output" in given:
        raise UserError("--output is for --mode=summarize; leave it out.")
    if mode != "train" and "init_from" in given:
        raise UserError("--init_from is for training; name a run with --exp_name.")
    if mode == "train" and given.get("single_pass"):
        raise UserError("--single_pass is for eval and decode; leave it out to train.")
    # Catches values out of range before the seconds that TensorFlow takes to load.
    check(given)

    if mode == "summarize":
        summarize.summarize(given)
    elif mode == "serve":
        from tf_summ.serving import server

        with summarize.opened(given) as summarizer:
            host, port = arguments.values["host"], arguments.values["port"]
            server.serve(
                summarizer, host, port, given.get("workers") or workers.cores()
            )
    else:
        backend.load_tensorflow()
        from tf_summ.cli import modes

        modes.run_mode(mode, given)


def _tune(arguments: Arguments) -> None:
    given = arguments.given
    check(given)
    values = grid(arguments)

    backend.load_tensorflow()
    from tf_summ.api import operations
    from tf_summ.kernels import hardware
    from tf_summ.runs import settings
    from tf_summ.training import tuning

    run = settings.for_training({"keep_epochs": True} | given)
    settled = "suppression_weight" in given or not run.config.suppression_weight
    if settled and "suppression_weights" not in given:
        values = values._replace(suppression_weights=())
    with hardware.used(given):
        tables, chosen = tuning.tune(run, values, given.get("val_examples"))
        print(tables)
        operations.make_portable(chosen)


def grid(arguments: Arguments) -> Grid:
    """The values that a command's flags ask it to choose among."""
    found = Grid(
        _numbers(arguments, "suppression_weights", float),
        _numbers(arguments, "length_penalties", float),
        _numbers(arguments, "beam_sizes", int),
        _numbers(arguments, "lead_bonuses", float),
    )
    names = ("suppression_weight", "length_penalty", "beam_size", "lead_bonus")
    for name, values in zip(names, found, strict=True):
        for value in values:  # Better refused now than after days of training.
            check({name: value})
    return found


def _numbers(arguments: Arguments, name: str, kind: type) -> list[Any]:
    text = arguments.values.get(name, "")
    try:
        return list(dict.fromkeys(map(kind, text.split(",")))) if text else []
    except ValueError:
        raise UserError(
            f"--{name} is {text}; give numbers with commas between."
        ) from None
