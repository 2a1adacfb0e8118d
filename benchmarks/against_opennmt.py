"""Times training and decoding beside OpenNMT-py 2.3.0, one command after the other.

    python benchmarks/against_opennmt.py --data_path='chunked/train_*' --peer=FOLDER

FOLDER is a virtual environment that holds OpenNMT-py; docs/speed.md says how to make
it. Nothing else should be running.
"""

import itertools
import statistics
import sys
import tempfile
import timeit
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import opennmt
import timing
from timing import Output

from tf_summ.common import backend, command, files
from tf_summ.common.command import Arguments, Flag
from tf_summ.config import PRESETS, preset
from tf_summ.data import records
from tf_summ.data.corpus import Corpus
from tf_summ.data.vocab import DEFAULT_PATH, Vocab

BATCH = 32
BEAMS = (4, 10)
DECODE_STEPS = 60
_FLAGS = [
    Flag("data_path", "", "Glob of .bin files of real news."),
    Flag("peer", "", "The virtual environment of OpenNMT-py 2.3.0."),
    Flag("models", ",".join(PRESETS), "Our presets to time, with commas between."),
    Flag("steps", 32, "Batches in the one epoch that each system trains."),
    Flag("articles", 96, "Articles that each system decodes; over 32."),
]
_PEER_SETTINGS = f"""
    -rnn_size 256 -word_vec_size 128 -batch_size {BATCH} -report_every 1
    -optim adagrad -learning_rate 0.15 -adagrad_accumulator_init 0.1
"""


class Training(NamedTuple):
    tokens_per_s: float  # Target tokens, after the first step.
    start_s: float  # From the command to the end of the first step.
    whole_s: float
    peak_gb: float


class Decoding(NamedTuple):
    articles_per_s: float  # Without start-up.
    whole_s: float


def main(argv: Sequence[str] | None = None) -> int:
    return command.run(_compare, __doc__, _FLAGS, argv)


def _compare(arguments: Arguments) -> None:
    backend.load_tensorflow()
    values = arguments.values
    steps, articles = values["steps"], values["articles"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        peer = opennmt.Peer(values["peer"], folder)
        _write_data(folder, peer, values["data_path"], steps * BATCH, articles)
        print(f"A 2048³ float32 product runs at {_product_rate():.0f} GFLOP/s.\n")
        peer_training = _train_peer(peer, steps)
        peer_decoding = [_decode_peer(peer, steps, articles, k) for k in BEAMS]

        def show(name: str, training: Training, decoding: list[Decoding]) -> None:
            ratio = training.tokens_per_s / peer_training.tokens_per_s
            cells = [name, f"{training.tokens_per_s:,.0f} ({ratio:.1f}x)"]
            cells += [
                f"{training.start_s:.0f} / {training.whole_s:.0f}",
                f"{training.peak_gb:.1f}",
            ]
            for own, other in zip(decoding, peer_decoding, strict=True):
                ratio = own.articles_per_s / other.articles_per_s
                cells += [
                    f"{own.articles_per_s:.1f} ({ratio:.1f}x)",
                    f"{own.whole_s:.0f}",
                ]
            print("|", " | ".join(cells), "|", flush=True)

        heads = ["Training, tokens/s", "First step / whole, s", "Peak, GB"]
        heads += [head for k in BEAMS for head in (f"Beam {k}, articles/s", "Whole, s")]
        print("| |", " | ".join(heads), "|\n|---" + "|---" * len(heads) + "|")
        show("OpenNMT-py", peer_training, peer_decoding)
        for model in values["models"].split(","):
            training = _train(folder, model)
            show(model, training, [_decode(folder, model, articles, k) for k in BEAMS])


def _write_data(
    folder: Path, peer: opennmt.Peer, pattern: str, count: int, articles: int
) -> None:
    corpus = Corpus(records.require(pattern, "data_path"))
    pairs = [corpus[index] for index in corpus.sample(count)]
    records.write(folder / "train_000.bin", pairs)
    sizes = preset("pg")
    peer.write(
        pairs, pairs[:articles], Vocab.load(DEFAULT_PATH, sizes.vocab_size), sizes
    )


def _product_rate() -> float:
    import tensorflow as tf

    x = tf.random.normal([2048, 2048])
    return 2 * 2048**3 / min(timeit.repeat(lambda: x @ x, number=1, repeat=20)) / 1e9


def _train_peer(peer: opennmt.Peer, steps: int) -> Training:
    output = peer.train(f"-train_steps {steps} {_PEER_SETTINGS}")
    reports = output.find(r"/\s*(\d+) tok/s")
    durations = [b - a for (a, _), (b, _) in itertools.pairwise(reports)]
    speed = statistics.fmean([float(m[1]) for _, m in reports[1:]], weights=durations)
    return Training(speed, reports[0][0], output.seconds, output.peak_gb)


def _decode_peer(peer: opennmt.Peer, steps: int, articles: int, beam: int) -> Decoding:
    """At whichever size of batch suits it better."""

    def decode(batch: int) -> Decoding:
        output = peer.translate(
            f"""
            -model peer_step_{steps}.pt -report_time -batch_size {batch}
            -beam_size {beam} -min_length {DECODE_STEPS} -max_length {DECODE_STEPS}
            """
        )
        ((_, total),) = output.find(r"Total translation time \(s\): ([\d.]+)")
        return Decoding(articles / float(total[1]), output.seconds)

    return max(map(decode, (8, BATCH)))


def _train(folder: Path, model: str) -> Training:
    args = f"--batch_size={BATCH} --epochs=1 --nostrip_punctuation"
    args += " --log_every_steps=1000000"
    output = _ours(folder, model, args)
    # Only the first and the last step are logged, so the last row covers the rest.
    last = files.read_rows(folder / "log" / model / "train" / "metrics.jsonl")[-1]
    start = output.find("^step 1/")[0][0]
    return Training(last["target_tokens_per_s"], start, output.seconds, output.peak_gb)


def _decode(folder: Path, model: str, articles: int, beam: int) -> Decoding:
    args = f"""
        --mode=decode --search=beam --beam_size={beam} --block_ngrams=3
        --max_examples={articles}
        --min_dec_steps={DECODE_STEPS} --max_dec_steps={DECODE_STEPS} --scorer=python
    """
    output = _ours(folder, model, args)
    # The first line comes after the first batch, which includes the compilation.
    (first, _), *_, (last, _) = output.find("^article ")
    return Decoding((articles - BATCH) / (last - first), output.seconds)


def _ours(folder: Path, model: str, args: str) -> Output:
    return timing.ours(folder, f"--model={model} --data_path=train_* {args}")


if __name__ == "__main__":
    sys.exit(main())
