"""A run of the original's has no config.json, so its checkpoint tells its settings."""

from typing import Any

from tf_summ.common import files
from tf_summ.common.errors import UserError
from tf_summ.config import PointerGeneratorConfig
from tf_summ.data.vocab import Vocab
from tf_summ.runs.checkpoints import Checkpoint
from tf_summ.runs.run import RunFolder
from tf_summ.see2017.weight_names import EMBEDDING, P_GEN, W_H

# By the original's --pointer_gen and --coverage.
MODELS = {
    (False, False): "seq2seq",
    (False, True): "seq2seq",
    (True, False): "pg",
    (True, True): "pgc",
}


def settings(checkpoint: Checkpoint) -> dict[str, Any]:
    shapes = checkpoint.shapes
    if not {EMBEDDING, W_H} <= shapes.keys():
        raise UserError(
            f"{checkpoint.prefix} was written neither by tf_summ nor by See et al.'s "
            "code; check --log_root and --exp_name."
        )
    vocab_size, emb_dim = shapes[EMBEDDING]
    known = PointerGeneratorConfig.settings()
    return {name: s.default for name, s in known.items() if s.fixed} | {
        "vocab_size": vocab_size,
        "emb_dim": emb_dim,
        "hidden_dim": shapes[W_H][-1] // 2,
        "pointer_gen": f"{P_GEN}/Matrix" in shapes,
        "coverage": checkpoint.has_coverage,
        "initial_attention": True,
    }


def check_vocab(vocab: Vocab, size: int, folder: RunFolder) -> None:
    fits = len(vocab) == size
    if fits and folder.metadata_file.exists():
        # The original writes its words there as CSV, which quotes some of them.
        listed = files.read_text(folder.metadata_file).split("\n")
        fits = all(
            a == b or '"' in a for a, b in zip(vocab.words, listed, strict=False)
        )
    if not fits:
        raise UserError(
            f"{folder.path} was trained on {size:,} words, and not on the "
            f"{len(vocab):,} that were loaded; check --vocab_path and --vocab_size."
        )
