"""Runs OpenNMT-py 2.3.0's copy-attention LSTM on our examples."""

import json
import random
from collections.abc import Sequence
from pathlib import Path

import timing

from tf_summ.common import files
from tf_summ.common.errors import UserError
from tf_summ.config import Config
from tf_summ.data import tokens
from tf_summ.data.records import Pair
from tf_summ.data.vocab import SPECIAL_WORDS, Vocab

_NETWORK = """
    -copy_attn -reuse_copy_attn -copy_loss_by_seqlength -global_attention mlp
    -encoder_type brnn -layers 1 -bridge -dropout 0 -max_grad_norm 2 -seed 1
    -share_vocab -share_embeddings -src_vocab peer_vocab -save_model peer
"""


class Peer:
    def __init__(self, environment: str, folder: Path) -> None:
        """Its files go in `folder`."""
        self._bin, self._folder = Path(environment).absolute() / "bin", folder
        if not (self._bin / "onmt_train").exists():
            raise UserError(
                f"{self._bin} has no onmt_train; give --peer, as docs/speed.md says."
            )

    def write(
        self, train: Sequence[Pair], decoded: Sequence[Pair], vocab: Vocab, cuts: Config
    ) -> None:
        """The same examples and words that we read, in its own formats."""

        def source(pair: Pair) -> str:
            return " ".join(tokens.split(pair.article)[: cuts.max_enc_steps])

        def target(pair: Pair) -> str:
            return " ".join(pair.summary_tokens[: cuts.max_dec_steps - 1])

        # It shuffles only within a window of the file.
        train = random.Random(0).sample(train, len(train))
        words = vocab.words[len(SPECIAL_WORDS) :]
        for name, lines in {
            "source": map(source, train),
            "target": map(target, train),
            "articles": map(source, decoded),
            "peer_vocab": (f"{w}\t{len(words) - i}" for i, w in enumerate(words)),
        }.items():
            # It would split tokens at their no-break spaces.
            text = "\n".join(lines).replace("\xa0", "_") + "\n"
            files.write_text(self._folder / name, text)

    def train(self, flags: str) -> timing.Output:
        data = json.dumps({"news": {"path_src": "source", "path_tgt": "target"}})
        return self._run("onmt_train", "-data", data, *(_NETWORK + flags).split())

    def translate(self, flags: str) -> timing.Output:
        """With trigram blocking, from `articles` to `peer_output`."""
        own = (
            "-src articles -output peer_output -batch_type sents -block_ngram_repeat 3"
        )
        return self._run("onmt_translate", *f"{own} {flags}".split())

    def _run(self, program: str, *args: str) -> timing.Output:
        return timing.run([str(self._bin / program), *args], self._folder)
