"""The modes of the main command. Each takes the flags that the user gave."""

import json
import logging

import tensorflow as tf

from tf_summ import settings
from tf_summ.checkpoints import Checkpoint
from tf_summ.data.corpus import Corpus
from tf_summ.decoding import job
from tf_summ.errors import UserError
from tf_summ.run import Run
from tf_summ.scoring import documents, scorers
from tf_summ.scoring.folder import DEMO_NOTICE
from tf_summ.scoring.score import DEFAULT_ARGS, table
from tf_summ.settings import Flags
from tf_summ.training import evaluation, loop, utilities

log = logging.getLogger(__name__)


def run_mode(mode: str, flags: Flags) -> None:
    gpus = tf.config.list_physical_devices("GPU")
    log.info("Device: %s.", gpus[0].name if gpus else "CPU")
    {"train": train, "eval": evaluate, "decode": decode}[mode](flags)


def train(flags: Flags) -> None:
    run = settings.for_training(flags)
    if flags.get("convert_to_coverage_model"):
        utilities.convert_to_coverage(run)
    elif flags.get("restore_best_model"):
        utilities.restore_best(run)
    else:
        loop.train(run, flags.get("debug", False))


def evaluate(flags: Flags) -> None:
    run = settings.for_inference(flags, "val")
    if flags.get("single_pass", True):
        figures = evaluation.evaluate(run, _checkpoint(run, flags), _corpus(run))
        print(json.dumps(figures | ({"demo": True} if run.demo else {})))
    else:
        evaluation.watch(run, _corpus(run))


def decode(flags: Flags) -> None:
    run = settings.for_inference(flags, "test")
    config = run.config
    if config.min_dec_steps > config.max_summary_steps:
        raise UserError(
            f"--min_dec_steps ({config.min_dec_steps}) is above --max_dec_steps "
            f"({config.max_summary_steps}); lower the one or raise the other."
        )
    if not flags.get("single_pass", True):
        job.watch(run, _corpus(run), flags.get("checkpoint", "latest"))
        return
    scorer = scorers.choose(flags.get("scorer", ""))
    checkpoint, corpus = _checkpoint(run, flags), _corpus(run)
    folder = job.decode(run, checkpoint, corpus, flags.get("save_attention", False))
    if not corpus.summary_lengths.any():
        log.info("The data has no abstracts, so there is nothing to score against.")
        return
    log.info("Scoring.")
    summaries, references = documents.read_aligned([folder.decoded, folder.reference])
    score = scorer(summaries, references, flags.get("rouge_args", DEFAULT_ARGS))
    folder.finish(score)
    print(table({folder.name: score}))
    if run.demo:
        print(DEMO_NOTICE)


def _corpus(run: Run) -> Corpus:
    config = run.config
    return Corpus.open(config.data_path, "data_path", run.vocab, config.max_examples)


def _checkpoint(run: Run, flags: Flags) -> Checkpoint:
    checkpoint = run.folder.checkpoint(flags.get("checkpoint", ""))
    if flags.get("coverage") and not checkpoint.has_coverage:
        raise UserError(
            f"--coverage=1, but {checkpoint.prefix} was trained without it; train "
            "with --coverage=1 first, or name a later --checkpoint."
        )
    return checkpoint
