"""Which vocabulary a run uses, and whether the flags agree with it."""

import logging
from pathlib import Path

from tf_summ.common.errors import UserError
from tf_summ.config import Config, Flags
from tf_summ.data import records
from tf_summ.data.vocab import DEFAULT_PATH, Vocab
from tf_summ.runs.run import RunFolder
from tf_summ.see2017 import imported_runs

log = logging.getLogger(__name__)


def own(flags: Flags, saved: Flags, folder: RunFolder) -> Vocab | None:
    """The run's copy, which the flags must agree with."""
    if "model" not in saved:
        return None
    vocab = Vocab.load(folder.vocab_file)
    size = flags.get("vocab_size", saved["vocab_size"])
    if size not in (saved["vocab_size"], len(vocab)):
        flag = "vocab_size"
    elif "vocab_path" in flags and _given_vocab(flags, size).words != vocab.words:
        flag = "vocab_path"
    else:
        return vocab
    raise UserError(
        f"--{flag}={flags[flag]} contradicts the {len(vocab):,} words of "
        f"{folder.vocab_file}; leave the flag out, or give another --exp_name."
    )


def _given_vocab(flags: Flags, size: int) -> Vocab:
    return Vocab.load(Path(flags["vocab_path"]).expanduser(), size)


def beside(data_path: str) -> Path | None:
    """The vocabulary in the data's folder, or in the one above."""
    data = records.require(data_path, "data_path") if data_path else []
    folders = data[0].absolute().parents[:2] if data else ()
    return next((path for x in folders if (path := x / "vocab").is_file()), None)


def find(flags: Flags, saved: Flags, folder: RunFolder, config: Config) -> Vocab:
    if copy := own(flags, saved, folder):
        return copy
    nearby = beside(config.data_path)
    if "vocab_path" in flags:
        vocab = _given_vocab(flags, config.vocab_size)
    elif saved and not nearby:
        raise UserError(f"{folder.path} holds no vocabulary; give its --vocab_path.")
    else:
        path = nearby or DEFAULT_PATH
        log.info("Vocabulary: %s.", path)
        vocab = Vocab.load(path, config.vocab_size)
    if saved:
        imported_runs.check_vocab(vocab, saved["vocab_size"], folder)
    return vocab
