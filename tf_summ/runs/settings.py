"""From the flags that a user gave to a run."""

import dataclasses
import logging
from pathlib import Path

from tf_summ.common.errors import UserError
from tf_summ.config import Changes, Config, Flags
from tf_summ.data import demo_corpus, records, word_vectors
from tf_summ.runs import paths, resolution, vocabulary
from tf_summ.runs.checkpoints import Checkpoint
from tf_summ.runs.paths import PREPARED_DATA
from tf_summ.runs.run import Run

log = logging.getLogger(__name__)

# The flags that are no settings, with their defaults, by what they are good for.
OPENING_FLAGS = {"checkpoint": "", "vocab_path": "", "runtime": ""}
DECODING_FLAGS = OPENING_FLAGS | {
    "save_attention": False,
    "scorer": "",
    "rouge_args": "",
}
TRAINING_FLAGS = {
    **dict.fromkeys(("log_root", "exp_name", "vocab_path", "init_from"), ""),
    **dict.fromkeys(
        ("debug", "convert_to_coverage_model", "restore_best_model"), False
    ),
}


def for_training(flags: Flags) -> Run:
    """Opens a run to train, or describes a new one. Writes nothing."""
    flags = paths.with_globs(flags, "train")
    has_data = "data_path" in flags or bool(paths.split_in(PREPARED_DATA, "train"))
    source = paths.to_start_from(flags["init_from"]) if "init_from" in flags else None
    inherited = resolution.inherited_from(source) if source else {}
    folder = paths.named_run(flags) or paths.new_run({**inherited, **flags}, has_data)
    paths.check_writable(folder)
    saved = resolution.saved_by(folder)
    origin = folder
    if source and source.path.resolve() == folder.path.resolve():
        raise UserError(
            f"--init_from would train {source.path} itself; name the new run with "
            "--exp_name."
        )
    if source and not saved:
        origin, saved = source, inherited
    elif source:
        log.warning("%s has begun, so it goes on from its own weights.", folder.path)
    if "embeddings" in flags:
        flags = _with_embeddings(flags, saved)
    demo = not has_data
    if saved:
        demo = saved.get("demo", False) and "data_path" not in flags
    config = resolution.resolve(
        flags, saved, origin, demo_corpus.SETTINGS if demo else {}
    )
    if not config.epochs and not config.max_steps:
        raise UserError("--epochs and --max_steps are both 0; give training an end.")
    if demo:
        vocab = vocabulary.own(flags, saved, folder) or demo_corpus.vocab(
            config.vocab_size
        )
        return Run(folder, config, vocab, demo=True)

    data_path = paths.absolute(
        config.data_path or paths.split_in(PREPARED_DATA, "train")
    )
    if not data_path:
        raise UserError(f"{folder.path} has no data of its own; give --data_path.")
    if "data_path" not in flags:
        paths.check_still_there(folder, config.data_path, "data_path")
    beside = records.require(config.data_path or data_path, "data_path")[0].parent
    # Other training data brings its own validation data.
    own_val = config.val_path if data_path == saved.get("data_path") else ""
    val_path = paths.absolute(
        flags.get("val_path") or own_val or paths.split_in(beside, "val")
    )
    if "val_path" not in flags:
        paths.check_still_there(folder, own_val, "val_path")
    # A run with a record of its data is told of changes by their content.
    if saved.get("data_path", data_path) != data_path and not folder.record.exists():
        log.warning(
            "%s has been training on %s. It keeps its weights and vocabulary; for a "
            "fresh run, give another --exp_name.",
            *(folder.path, saved["data_path"] or "the demo corpus"),
        )
    config = config.replace(data_path=data_path, val_path=val_path)
    vocab = vocabulary.find(flags, saved, origin, config)
    return Run(
        folder, config, vocab, demo=False, source=None if origin is folder else origin
    )


def _with_embeddings(flags: Flags, saved: Flags) -> Flags:
    """The file of word vectors sets a new run's emb_dim."""
    path = Path(flags["embeddings"]).expanduser().absolute()
    if saved:
        if saved.get("embeddings") != str(path):
            raise UserError(
                "--embeddings is for a new run, and these weights have their own; "
                "leave it out, or give another --exp_name and no --init_from."
            )
        return {**flags, "embeddings": str(path)}
    width = word_vectors.width(path)
    if flags.get("emb_dim", width) != width:
        raise UserError(
            f"--emb_dim is {flags['emb_dim']}, but the vectors of {path} have {width} "
            "numbers; leave it out."
        )
    return {**flags, "embeddings": str(path), "emb_dim": width}


def for_inference(flags: Flags, split: str = "") -> Run:
    """Opens a trained run, with `data_path` set to this command's data.

    Without a `split` the command reads the user's own text, so a demo run serves
    only if it is named.
    """
    flags = paths.with_globs(flags, split)
    folder = paths.named_run(flags) or paths.last_trained(flags, own_text=not split)
    saved = resolution.saved_by(folder)
    if not saved:
        raise UserError(
            f"{folder.path} has no checkpoint; check --log_root and --exp_name, or "
            "train first."
        )
    if "model" in saved and flags.get("model", saved["model"]) != saved["model"]:
        raise UserError(
            f"--model={flags['model']} contradicts {folder.path}, which is "
            f"{saved['model']}; leave the flag out, or give another --exp_name."
        )
    data_path = flags.get("data_path", "")
    if split and not data_path:
        data_path = paths.default_data(flags, saved, folder, split)
    config = resolution.resolve(flags, saved, folder, {}).replace(
        data_path=data_path, max_examples=flags.get("max_examples", 0)
    )
    vocab = vocabulary.find(flags, saved, folder, config)
    return Run(folder, config, vocab, demo=saved.get("demo", False))


def as_decoding(flags: Flags) -> Flags:
    """Given when decoding, max_dec_steps is the limit of the search."""
    names = {"max_dec_steps": "max_summary_steps"}
    return {names.get(name, name): value for name, value in flags.items()}


def for_decoding(flags: Flags, split: str = "") -> Run:
    """As `for_inference`, for a command that searches."""
    run = for_inference(as_decoding(flags), split)
    config = run.config
    if config.extracts:
        config = for_extraction(config, flags)
    elif config.min_dec_steps > config.max_summary_steps:
        if "min_dec_steps" in flags:
            raise UserError(
                f"--min_dec_steps ({config.min_dec_steps}) is above --max_dec_steps "
                f"({config.max_summary_steps}); lower the one or raise the other."
            )
        # Half, so that the search still has room to end a sentence.
        config = config.replace(min_dec_steps=config.max_summary_steps // 2)
    return dataclasses.replace(run, config=config)


def for_extraction(config: Config, flags: Flags) -> Config:
    """Settles the limits of length, and refuses what only the beam search can do."""
    if flags.get("save_attention"):
        raise UserError("Extraction has no attention to save; add --search=beam.")
    of_beam = (n for n, s in config.settings().items() if s.changes == Changes.BEAM)
    if idle := [name for name in of_beam if name in flags and name != "min_dec_steps"]:
        log.warning("--%s does nothing without --search=beam.", idle[0])
    least = flags.get("min_words", flags.get("min_dec_steps", config.min_words))
    if {"min_words", "max_words"} <= flags.keys() and least > config.max_words > 0:
        raise UserError(
            f"--min_words ({least}) is above --max_words ({config.max_words}); lower "
            "the one or raise the other."
        )
    config = config.replace(min_words=least)
    if "max_summary_steps" in as_decoding(flags):
        return config
    # The default limit in tokens gives way to the minimum that the user set.
    return config.replace(max_summary_steps=max(config.max_summary_steps, 2 * least))


def checkpoint(run: Run, flags: Flags) -> Checkpoint:
    found = run.folder.checkpoint(str(flags.get("checkpoint", "")))
    if "checkpoint" not in flags and run.config.coverage and not found.has_coverage:
        # The best may be from before coverage, which no validation has seen yet.
        latest = run.folder.latest.current()
        found = latest if latest and latest.has_coverage else found
    if flags.get("coverage") and not found.has_coverage:
        raise UserError(
            f"--coverage=1, but {found.prefix} was trained without it; train with "
            "--coverage=1 first, or name a later --checkpoint."
        )
    return found
