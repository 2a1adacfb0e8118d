"""Decodes a corpus into a decode folder, resuming where it left off."""

import logging
import re
from pathlib import Path
from typing import Any

from tf_summ.common import files
from tf_summ.common.progress import Progress
from tf_summ.config import Config, preset
from tf_summ.config.groups import DataSettings
from tf_summ.data.corpus import Corpus
from tf_summ.data.vocab import SPECIAL_WORDS, UNK
from tf_summ.decoding import searches
from tf_summ.models.loading import load_network
from tf_summ.runs.checkpoints import Checkpoint
from tf_summ.runs.run import Run
from tf_summ.scoring.folder import DecodeFolder
from tf_summ.see2017 import attention_file

log = logging.getLogger(__name__)


def decode(
    run: Run, checkpoint: Checkpoint, corpus: Corpus, save_attention: bool, reuse: bool
) -> DecodeFolder:
    """Decodes whatever of the corpus its decode folder does not yet hold."""
    network = load_network(run, checkpoint)
    config = network.config
    name = folder_name(config, corpus.paths[0], checkpoint.label)
    # A run of the original's has no saved settings, and starts as the original does.
    start = run.folder.saved_settings().get("initial_attention", True)
    marks = {
        "_nocoverage": checkpoint.has_coverage and not config.coverage,
        "_otherstart": getattr(config, "initial_attention", start) != start,
        "_attention": save_attention,
    }
    folder = DecodeFolder(
        run.folder.decodes / "".join([name, *filter(marks.get, marks)])
    )
    settings = describe(config, corpus) | {
        "step": checkpoint.step,
        "weights": checkpoint.digest(),
        "demo": run.demo,
        "selected_by": checkpoint.notes.get("selected_by"),
    }
    with files.locked(folder.path):
        done = folder.begin(settings, run.folder.record.overlap(corpus), reuse)
        log.info("Decoding into %s, from article %d.", folder.path, done)
        fill(folder, searches.build(network, run.vocab), corpus, done, save_attention)
    return folder


def describe(config: Config, corpus: Corpus) -> dict[str, Any]:
    """A decode folder's settings, apart from those that tell of the weights."""
    precision = config.precision
    return (
        {"model": _model_name(config), "max_examples": config.max_examples}
        | config.decoding_settings()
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
    for index, summary in enumerate(searches.run(search, pairs, save_attention), done):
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


def _model_name(config: Config) -> str:
    """What was really decoded: a checkpoint may precede its run's coverage."""
    if config.coverage == preset(config.model).coverage:
        return config.model
    return f"{config.model} with{'' if config.coverage else 'out'} coverage"


def folder_name(config: Config, data: Path, label: str) -> str:
    """The original's name, and a suffix for each setting in which we depart from it."""
    # The nearest part of the path decides; the original calls pretrained/test_* train.
    splits = (s for p in data.parts[::-1] for s in ("train", "val", "test") if s in p)
    name = (
        f"decode_{next(splits, 'data')}_{config.max_enc_steps}maxenc_"
        f"{config.beam_size}beam_{config.min_dec_steps}mindec_"
        f"{config.max_summary_steps}maxdec_ckpt-{label}"
    )
    values, settings = config.decoding_settings(), config.settings()
    suffixes = []
    for field in sorted(values, key=DataSettings.settings().__contains__):
        if values[field] != settings[field].default:
            pattern = settings[field].suffix
            suffix = (f"{field}{{}}" if pattern is None else pattern).format(
                values[field]
            )
            suffixes.append(re.sub(r"[^\w.+-]", "-", suffix))
    suffixes += [f"first{config.max_examples}"] * bool(config.max_examples)
    return "_".join(filter(None, [name, *suffixes]))
