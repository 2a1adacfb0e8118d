"""The file that See's attention viewer (attn_vis) reads."""

import html
import json
from pathlib import Path

import numpy as np

from tf_summ.common import files
from tf_summ.data import tokens
from tf_summ.data.batcher import Batcher
from tf_summ.decoding.decoded import Decoded


def write(path: Path, summary: Decoded, batcher: Batcher) -> None:
    """The viewer inserts strings as HTML, and throws on weights outside [0, 1]."""
    pointer = batcher.config.pointer_gen

    def marked(word: str, copyable: bool = True) -> str:
        text = _escape(word)
        if word in batcher.vocab:
            return text
        return f"__{text}__" if copyable or not pointer else f"!!__{text}__!!"

    article = batcher.clean(tokens.split(summary.pair.article))
    reference = summary.pair.summary_tokens
    data = {
        "article_lst": list(map(marked, article)),
        "abstract_str": " ".join(marked(w, w in summary.oovs) for w in reference),
        "decoded_lst": list(map(_escape, summary.words)),
        "attn_dists": _weights(summary.attention),
    }
    if pointer:
        data["p_gens"] = _weights(summary.p_gen)
    files.write_text(path, json.dumps(data))


def _escape(word: str) -> str:
    return html.escape(word, quote=False)


def _weights(array: np.ndarray | None) -> list[list[float]]:
    weights: list[list[float]] = np.asarray(array, float).clip(0, 1).round(7).tolist()
    return weights
