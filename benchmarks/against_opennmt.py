"""Times training beside OpenNMT-py 2.3.0, on the same examples, one after the other.

    python benchmarks/against_opennmt.py --data_path='chunked/train_*' --peer=FOLDER

FOLDER is a virtual environment that holds OpenNMT-py; docs/speed.md says how to make
it. Both systems run as whole commands. Nothing else should be running.
"""

import itertools
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tf_summ import command, files
from tf_summ.command import Arguments, Flag
from tf_summ.errors import UserError

BATCH = 32
_FLAGS = [
    Flag("data_path", "", "Glob of .bin files of real news."),
    Flag("peer", "", "The virtual environment of OpenNMT-py 2.3.0."),
    Flag("models", "gcd", "Our presets to time, with commas between them."),
    Flag("steps", 40, "Batches in the one epoch that each system trains."),
]
_PEER_SETTINGS = f"""
    -copy_attn -reuse_copy_attn -copy_loss_by_seqlength -global_attention mlp
    -encoder_type brnn -layers 1 -rnn_size 256 -word_vec_size 128 -bridge -dropout 0
    -share_vocab -share_embeddings -src_vocab peer_vocab -batch_size {BATCH}
    -optim adagrad -learning_rate 0.15 -adagrad_accumulator_init 0.1 -max_grad_norm 2
    -seed 1 -report_every 1 -save_model peer
"""


class Timing(NamedTuple):
    tokens_per_s: float  # Target tokens, after the first step.
    command_s: float
    peak_gb: float


def main(argv: Sequence[str] | None = None) -> int:
    return command.run(_compare, __doc__, _FLAGS, argv)


def _compare(arguments: Arguments) -> None:
    values = arguments.values
    peer = Path(values["peer"]).absolute() / "bin" / "onmt_train"
    if not peer.exists():
        raise UserError(f"{peer} does not exist; give --peer, as docs/speed.md says.")
    with tempfile.TemporaryDirectory() as name:
        folder, steps = Path(name), values["steps"]
        _write_data(folder, values["data_path"], steps * BATCH)
        timings = {"OpenNMT-py": _time_peer(folder, peer, steps)}
        for model in values["models"].split(","):
            timings[model] = _time_ours(folder, model)
    print("| | Target tokens/s | Ratio | Whole command, s | Peak memory, GB |")
    print("|---|---|---|---|---|")
    for name, (speed, seconds, peak) in timings.items():
        ratio = speed / timings["OpenNMT-py"].tokens_per_s
        print(f"| {name} | {speed:,.0f} | {ratio:.1f} | {seconds:.0f} | {peak:.1f} |")


def _write_data(folder: Path, pattern: str, count: int) -> None:
    """The same examples and words for each system, in its own formats."""
    command.load_tensorflow()
    from tf_summ.data import records, tokens
    from tf_summ.data.corpus import Corpus
    from tf_summ.data.vocab import DEFAULT_PATH, SPECIAL_WORDS, Vocab

    corpus = Corpus(records.require(pattern, "data_path"))
    pairs = [corpus[index] for index in corpus.sample(count)]
    records.write(folder / "train_000.bin", pairs)
    words = Vocab.load(DEFAULT_PATH, 50_000).words[len(SPECIAL_WORDS) :]
    for name, lines in {
        "source": (" ".join(tokens.split(pair.article)[:400]) for pair in pairs),
        "target": (" ".join(pair.summary_tokens[:99]) for pair in pairs),
        "peer_vocab": (f"{word}\t{len(words) - i}" for i, word in enumerate(words)),
    }.items():
        # The peer would split tokens at their no-break spaces.
        files.write_text(folder / name, "\n".join(lines).replace("\xa0", "_") + "\n")


def _time_peer(folder: Path, peer: Path, steps: int) -> Timing:
    data = json.dumps({"news": {"path_src": "source", "path_tgt": "target"}})
    args = ["-data", data, "-train_steps", str(steps), *_PEER_SETTINGS.split()]
    output, seconds, peak = _run([str(peer), *args], folder)
    found = re.findall(r"/\s*(\d+) tok/s;\s+(\d+) sec", output)
    return Timing(_overall(found), seconds, peak)


def _overall(reports: list[tuple[str, str]]) -> float:
    """Tokens over time, from each step's rate and the clock at its end."""
    rates, clock = ([float(x) for x in column] for column in zip(*reports, strict=True))
    durations = [end - start for start, end in itertools.pairwise(clock)]
    return statistics.fmean(rates[1:], weights=durations)


def _time_ours(folder: Path, model: str) -> Timing:
    script = Path(__file__).absolute().parents[1] / "run_summarization.py"
    args = [f"--model={model}", "--data_path=train_*", f"--batch_size={BATCH}"]
    args += ["--epochs=1", "--strip_punctuation=0", "--log_every_steps=1000000"]
    _, seconds, peak = _run([sys.executable, str(script), *args], folder)
    # Only the first and the last step are logged, so the last row covers the rest.
    last = files.read_rows(folder / "log" / model / "train" / "metrics.jsonl")[-1]
    return Timing(last["target_tokens_per_s"], seconds, peak)


def _run(args: list[str], folder: Path) -> tuple[str, float, float]:
    """A command's output, its seconds and its peak memory in GB."""
    start = time.monotonic()
    with (folder / "output").open("w") as output:
        process = subprocess.Popen(args, cwd=folder, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
    text = files.read_text(folder / "output")
    if status:
        raise UserError(f"{args[0]} failed:\n{text[-2000:]}")
    return text, time.monotonic() - start, usage.ru_maxrss * 1024 / 1e9


if __name__ == "__main__":
    sys.exit(main())
