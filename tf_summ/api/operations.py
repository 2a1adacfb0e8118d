"""What train, eval and decode modes do, from flags to results."""

import logging
from typing import Any, NamedTuple

from tf_summ.config import Flags
from tf_summ.data.batcher import Batcher
from tf_summ.data.corpus import Corpus
from tf_summ.decoding import corpus_decoding
from tf_summ.inference import runtimes
from tf_summ.models.loading import load_network
from tf_summ.runs import settings
from tf_summ.runs.run import Run
from tf_summ.scoring import documents, scorers
from tf_summ.scoring.folder import DecodeFolder
from tf_summ.scoring.score import DEFAULT_ARGS, Score
from tf_summ.see2017 import conversions
from tf_summ.training import loop
from tf_summ.training.distribution import Workers
from tf_summ.training.validation import Evaluator

log = logging.getLogger(__name__)


class Decode(NamedTuple):
    folder: DecodeFolder
    score: Score | None  # Data without abstracts has none.


def train(flags: Flags) -> Run:
    run = settings.for_training(flags)
    if flags.get("convert_to_coverage_model"):
        conversions.convert_to_coverage(run)
    elif flags.get("restore_best_model"):
        conversions.restore_best(run)
    else:
        loop.train(run, flags.get("debug", False), workers := Workers.gather())
        if workers.is_chief:
            make_portable(run)
    return run


def make_portable(run: Run) -> None:
    """Writes the ONNX model with which a run of `best` summarises, if it has none."""
    if runtimes.is_light(run.config, {}) and not runtimes.without_tensorflow(run, {}):
        runtimes.with_tensorflow(run, {})


def evaluate(flags: Flags) -> dict[str, Any]:
    """The losses over all of the data, which is by default the validation split."""
    run = settings.for_inference(flags, "val")
    checkpoint, corpus = settings.checkpoint(run, flags), open_data(run)
    network = load_network(run, checkpoint)
    batches = Batcher(run.vocab, network.config).one_pass(corpus, range(len(corpus)))
    caveats = {"demo": run.demo, "trained_on": run.folder.record.overlap(corpus)}
    return (
        {"step": checkpoint.step, "examples": len(corpus)}
        | Evaluator(network)(batches)
        | {name: value for name, value in caveats.items() if value}
    )


def decode(flags: Flags, reuse: bool = False) -> Decode:
    """Decodes and scores the test split. A finished decode is an error or `reuse`d."""
    run = settings.for_decoding(flags, "test")
    scorer = scorers.choose(flags.get("scorer", ""))
    rouge_args = flags.get("rouge_args", DEFAULT_ARGS)
    scorer(["a"], ["a"], rouge_args)  # Refuses bad arguments now, not hours from now.
    checkpoint, corpus = settings.checkpoint(run, flags), open_data(run)
    save_attention = flags.get("save_attention", False)
    folder = corpus_decoding.decode(run, checkpoint, corpus, save_attention, reuse)
    if not corpus.summary_lengths.any():
        log.info("The data has no abstracts, so there is nothing to score against.")
        return Decode(folder, None)
    log.info("Scoring.")
    summaries, references = documents.read_aligned([folder.decoded, folder.reference])
    score = scorer(summaries, references, rouge_args)
    folder.finish(score)
    return Decode(folder, score)


def open_data(run: Run) -> Corpus:
    config = run.config
    return Corpus.open(config.data_path, "data_path", run.vocab, config.max_examples)
