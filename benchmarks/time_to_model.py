"""Trains the quick recipe and a like OpenNMT-py, and scores them on validation data.

    python benchmarks/time_to_model.py --data=chunked --peer=FOLDER

FOLDER is a virtual environment that holds OpenNMT-py; docs/speed.md says how to make
it. Nothing else should be running.
"""

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import opennmt
import timing

import tf_summ
from tf_summ.common import backend, command, files
from tf_summ.common.command import Arguments, Flag
from tf_summ.config import preset
from tf_summ.data import records
from tf_summ.data.corpus import Corpus
from tf_summ.data.vocab import Vocab
from tf_summ.runs import paths
from tf_summ.scoring import documents

_FLAGS = [
    Flag("data", "", "A folder of train_*.bin, val_*.bin and vocab."),
    Flag("models", "gcd,cal", "Our presets, with commas between; none for none."),
    Flag("peer", "", "The virtual environment of OpenNMT-py 2.3.0; empty for none."),
    Flag("peer_steps", 5000, "As many as it takes in 30 minutes on this machine."),
    Flag("peer_flags", "-rnn_size 128 -learning_rate 0.005", "Its tuned settings."),
    Flag("articles", 0, "How many validation articles to score; 0 for all."),
]


def _main(arguments: Arguments) -> None:
    values = arguments.values
    backend.load_tensorflow()  # Which reads the data's files.
    data = Path(values["data"]).absolute()
    val = Corpus(records.require(paths.split_in(data, "val"), "data"))
    pairs = [val[index] for index in val.sample(values["articles"])]
    references = ["\n".join(pair.reference) for pair in pairs]

    def rouge(summaries: Sequence[str]) -> list[float]:
        scores = tf_summ.rouge(summaries, references)
        return [100 * scores[f"rouge_{x}_f_score"] for x in "12l"]

    lead = rouge([documents.lead(pair.article) for pair in pairs])

    def show(name: str, trained: timing.Output | None, scores: list[float]) -> None:
        cost = f"{trained.seconds / 60:.1f} | {trained.peak_gb:.1f}" if trained else "|"
        figures = "/".join(f"{score:.2f}" for score in scores)
        print(
            f"| {name} | {cost} | {figures} | {scores[0] / lead[0]:.3f} |", flush=True
        )

    print("| | Minutes | Peak, GB | ROUGE-1/2/L | Of Lead-3 |\n" + "|---" * 5 + "|")
    show("Lead-3", None, lead)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "data").symlink_to(data)
        records.write(folder / "scored.bin", pairs)
        for model in [] if values["models"] == "none" else values["models"].split(","):
            trained = timing.ours(folder, f"--model={model} --recipe=quick")
            timing.ours(folder, "--mode=decode --data_path=scored.bin --scorer=python")
            (decoded,) = folder.glob(f"log/{model}/decode_*/decoded")
            show(model, trained, rouge(*documents.read_aligned([decoded])))
        if values["peer"]:
            trained, summaries = _peer(folder, pairs, arguments)
            show("OpenNMT-py", trained, rouge(summaries))


def _peer(
    folder: Path, scored: Sequence[records.Pair], arguments: Arguments
) -> tuple[timing.Output, list[str]]:
    """It has the quick recipe's data, vocabulary, batches and lengths of summary."""
    values, quick = arguments.values, preset("gcd", recipe="quick")
    peer, steps = opennmt.Peer(values["peer"], folder), values["peer_steps"]
    train = Corpus(records.require(paths.split_in(folder / "data", "train"), "data"))
    vocab = Vocab.load(folder / "data/vocab", quick.vocab_size)
    peer.write([train[i] for i in range(len(train))], scored, vocab, quick)
    # Its nearest to a linear schedule: the rate halves five times in the second half.
    trained = peer.train(
        f"""
        -train_steps {steps} -batch_size {quick.batch_size} -optim adam
        -word_vec_size {quick.emb_dim} -start_decay_steps {steps // 2}
        -decay_steps {steps // 10} -learning_rate_decay 0.5 {values["peer_flags"]}
        """
    )
    peer.translate(
        f"""
        -model peer_step_{steps}.pt -beam_size {quick.beam_size} -ban_unk_token
        -min_length {quick.min_dec_steps} -max_length {quick.max_summary_steps}
        -length_penalty avg -batch_size 32
        """
    )
    return trained, files.read_text(folder / "peer_output").splitlines()


if __name__ == "__main__":
    sys.exit(command.run(_main, __doc__, _FLAGS, None))
