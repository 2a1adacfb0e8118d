"""Decode mode: one pass into a decode folder, or the original's watching loop."""

import itertools
import logging
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from tf_summ.common import files
from tf_summ.common.progress import Progress
from tf_summ.config import Config, preset
from tf_summ.data.corpus import Corpus
from tf_summ.data.records import Pair
from tf_summ.data.vocab import SPECIAL_WORDS, UNK
from tf_summ.decoding import searches
from tf_summ.decoding.decoder import Decoded, Decoder, decoding_settings
from tf_summ.kernels import hardware
from tf_summ.runs.checkpoints import Checkpoint
from tf_summ.runs.run import Run
from tf_summ.scoring.folder import ATTENTION_FILE, DecodeFolder
from tf_summ.see2017 import attention_file

log = logging.getLogger(__name__)

RELOAD_EVERY_S = 60
# A decode folder's name has these, as the original's has.
_ORIGINAL = ("max_enc_steps", "beam_size", "min_dec_steps", "max_summary_steps")
# It gains these wherever they depart from what the original does.
_BEYOND = {
    "search": "{}",
    "lead_bonus": "lead{:g}",
    "min_words": "minwords{}",
    "max_words": "words{}",
    "max_sentences": "sentences{}",
    "block_ngrams": "block{}",
    "block_repeats": "norepeat",
    "block_unk": "nounk",
    "length_norm": "{}",
    "length_penalty": "penalty{:g}",
    "max_summary_words": "cut{}",
    "noise_at_decode": "noise",
    "min_dec_share": "share{:g}",
    "selection_power": "select{:g}",
    "strip_punctuation": "nopunct",
    "max_examples": "first{}",
}


def decode(
    run: Run, checkpoint: Checkpoint, corpus: Corpus, save_attention: bool
) -> DecodeFolder:
    """Decodes whatever of the corpus its decode folder does not yet hold."""
    network = run.network(checkpoint)
    config = network.config
    name = folder_name(config, corpus.paths[0], checkpoint.label)
    saved = run.folder.saved_settings()
    marks = {
        "_nocoverage": checkpoint.has_coverage and not config.coverage,
        "_otherstart": config.initial_attention != saved.get("initial_attention", True),
        "_attention": save_attention,
    }
    folder = DecodeFolder(run.folder.path / "".join([name, *filter(marks.get, marks)]))
    settings = describe(config, corpus) | {
        "step": checkpoint.step,
        "weights": checkpoint.digest(),
        "demo": run.demo,
        "selected_by": checkpoint.notes.get("selected_by"),
    }
    with files.locked(folder.path):
        done = folder.begin(settings)
        log.info("Decoding into %s, from article %d.", folder.path, done)
        fill(folder, searches.build(network, run.vocab), corpus, done, save_attention)
    return folder


def describe(config: Config, corpus: Corpus) -> dict[str, Any]:
    """A decode folder's settings, apart from those that tell of the weights."""
    precision = hardware.precision(config)
    return (
        {"model": _model_name(config), "max_examples": config.max_examples}
        | decoding_settings(config)
        | {"articles": len(corpus), "data": corpus.digest(range(len(corpus)))}
        | {"mixed_precision": None if precision == "float32" else precision}
    )


def fill(
    folder: DecodeFolder,
    search: searches.Search,
    corpus: Corpus,
    done: int,
    save_attention: bool,
) -> None:
    """Adds the summaries that follow the first `done`."""
    progress = Progress("article", len(corpus))
    pairs = (corpus[index] for index in range(done, len(corpus)))
    words = unknown = 0
    for index, summary in enumerate(_summaries(search, pairs, save_attention), done):
        if save_attention:
            attention_file.write(folder.attention_file(index), summary, search.batcher)
        folder.add(
            {"id": index, "tokens": summary.words, "log_prob": summary.log_prob},
            article=summary.pair.article,
            reference="\n".join(summary.pair.reference),
            decoded=summary.text,
        )
        words += len(summary.words)
        unknown += summary.words.count(SPECIAL_WORDS[UNK])
        progress.show(index + 1)
    if unknown > words / 10:
        log.warning(
            "%d of %d words are [UNK]: train for longer, or give --block_unk.",
            unknown,
            words,
        )


def _summaries(
    search: searches.Search, pairs: Iterable[Pair], attention: bool
) -> Iterator[Decoded]:
    """Only the beam search attends."""
    return search(pairs, attention) if isinstance(search, Decoder) else search(pairs)


def _model_name(config: Config) -> str:
    """What was really decoded: a checkpoint may precede its run's coverage."""
    if config.coverage == preset(config.model).coverage:
        return config.model
    return f"{config.model} with{'' if config.coverage else 'out'} coverage"


def folder_name(config: Config, data: Path, label: str) -> str:
    # The nearest part of the path decides; the original calls pretrained/test_* train.
    splits = (s for p in data.parts[::-1] for s in ("train", "val", "test") if s in p)
    name = "decode_{}_{}maxenc_{}beam_{}mindec_{}maxdec_ckpt-{}".format(
        next(splits, "data"), *(getattr(config, name) for name in _ORIGINAL), label
    )
    used = {*decoding_settings(config), "max_examples"}
    suffixes = [
        pattern.format(getattr(config, field))
        for field, pattern in _BEYOND.items()
        if field in used and getattr(config, field) != getattr(Config, field)
    ]
    return "_".join([name, *suffixes])


def watch(run: Run, corpus: Corpus, choose: Callable[[], Checkpoint]) -> None:
    """Prints summaries of random articles until it is interrupted."""
    random = np.random.default_rng(run.config.seed)
    pairs = (
        corpus[i] for _ in itertools.count() for i in random.permutation(len(corpus))
    )
    while True:
        search = searches.build(run.network(choose()), run.vocab)
        loaded_at = time.monotonic()
        for summary in _summaries(search, pairs, attention=True):
            if summary.attention is not None:
                path = run.folder.path / "decode" / ATTENTION_FILE
                attention_file.write(path, summary, search.batcher)
            print(f"ARTICLE: {summary.pair.article}")
            print(f"REFERENCE SUMMARY: {' '.join(summary.pair.reference)}")
            print(f"GENERATED SUMMARY: {' '.join(summary.words)}\n", flush=True)
            if time.monotonic() - loaded_at > RELOAD_EVERY_S:
                break
