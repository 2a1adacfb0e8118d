"""The modes of the main command. Each takes the flags that the user gave."""

import json
import logging
from pathlib import Path

from tf_summ.common.errors import UserError
from tf_summ.config import Flags
from tf_summ.data.corpus import Corpus
from tf_summ.decoding import corpus_decoding
from tf_summ.kernels import hardware
from tf_summ.runs import settings
from tf_summ.runs.run import Run
from tf_summ.scoring import documents, scorers
from tf_summ.scoring.folder import DEMO_NOTICE
from tf_summ.scoring.score import DEFAULT_ARGS, table
from tf_summ.see2017 import conversions
from tf_summ.training import evaluation, loop
from tf_summ.training.distribution import Workers

log = logging.getLogger(__name__)


def run_mode(mode: str, flags: Flags) -> None:
    if mode == "export":  # It may be served on other hardware than this.
        flags = {"precision": "float32", "xla": "kernels", **flags}
    modes = {
        "train": train,
        "eval": evaluate,
        "decode": decode,
        "summarize": summarize,
        "export": export,
    }
    with hardware.used(flags):
        modes[mode](flags)


def train(flags: Flags) -> None:
    run = settings.for_training(flags)
    if flags.get("convert_to_coverage_model"):
        conversions.convert_to_coverage(run)
    elif flags.get("restore_best_model"):
        conversions.restore_best(run)
    else:
        loop.train(run, flags.get("debug", False), Workers.gather())


def evaluate(flags: Flags) -> None:
    run = settings.for_inference(flags, "val")
    if flags.get("single_pass", True):
        figures = evaluation.evaluate(
            run, settings.checkpoint(run, flags), _corpus(run)
        )
        print(json.dumps(figures | ({"demo": True} if run.demo else {})))
    else:
        evaluation.watch(run, _corpus(run))


def decode(flags: Flags) -> None:
    run = settings.for_decoding(flags, "test")
    if not flags.get("single_pass", True):
        latest = {"checkpoint": "latest", **flags}
        corpus_decoding.watch(
            run, _corpus(run), lambda: settings.checkpoint(run, latest)
        )
        return
    scorer = scorers.choose(flags.get("scorer", ""))
    rouge_args = flags.get("rouge_args", DEFAULT_ARGS)
    scorer(["a"], ["a"], rouge_args)  # Refuses bad arguments now, not hours from now.
    checkpoint, corpus = settings.checkpoint(run, flags), _corpus(run)
    folder = corpus_decoding.decode(
        run, checkpoint, corpus, flags.get("save_attention", False)
    )
    if not corpus.summary_lengths.any():
        log.info("The data has no abstracts, so there is nothing to score against.")
        return
    log.info("Scoring.")
    summaries, references = documents.read_aligned([folder.decoded, folder.reference])
    score = scorer(summaries, references, rouge_args)
    folder.finish(score)
    print(table({folder.name: score}, folder.faithfulness()))
    if run.demo:
        print(DEMO_NOTICE)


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
    network = run.network(settings.checkpoint(run, flags))
    saved_model.export(run, network, Path(flags["export_dir"]).expanduser())
    log.info("Exported to %s.", flags["export_dir"])


def _corpus(run: Run) -> Corpus:
    config = run.config
    return Corpus.open(config.data_path, "data_path", run.vocab, config.max_examples)
