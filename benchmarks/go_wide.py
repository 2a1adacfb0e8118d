"""Times every way in, at sizes that the other benchmark does not try.

    python benchmarks/go_wide.py --data=FOLDER --table=news.csv [--only=REGEX]

FOLDER holds train_*.bin and val_*.bin, with ten chunks or more to train on. The table
has raw `article` and `highlights` columns. Nothing else should be running.
"""

import functools
import itertools
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import timing
from timing import Output

from tf_summ.common import command, files
from tf_summ.common.command import Arguments, Flag
from tf_summ.text import tables

_FLAGS = [
    Flag("data", "", "A folder of .bin chunks of real news."),
    Flag("table", "", "A table of raw articles and highlights."),
    Flag("only", "", "Only the cases whose names match; later ones need earlier."),
]
_TRAINING = {
    "as it is": "",
    "bfloat16": "--precision=mixed_bfloat16",
    "batch 1": "--batch_size=1",
    "batch 16": "--batch_size=16",
    "batch 64": "--batch_size=64 --max_steps=6",
    "5,000 words": "--vocab_size=5000",
    "150,000 words": "--vocab_size=150000 --vocab_path=vocab --max_steps=6",
    "articles of 50": "--max_enc_steps=50",
    "800/200": "--max_enc_steps=800 --max_dec_steps=200 --max_steps=6 --pool_batches=1",
    "800/200, cal": "--max_enc_steps=800 --max_dec_steps=200 --max_steps=6 --model=cal",
    "ten times the data": "--data_path=ten/train_*",
    "validation": "--val_path=val.bin --val_examples=128",
}
_DECODING = {
    "beam 1": "--beam_size=1",
    "beam 4": "--beam_size=4",
    "beam 4, bfloat16": "--beam_size=4 --precision=mixed_bfloat16",
    "beam 4, articles of 50": "--beam_size=4 --max_enc_steps=50",
}
_CALLS = """
import json, time
{load}
texts = [json.loads(line)["article"] for line in open("1000.jsonl")][:20]
for _ in range(2):
    start = time.monotonic()
    for text in texts:
        {call}
print(f"warm call: {{(time.monotonic() - start) / len(texts) * 1000:.0f}} ms")
"""
_PYTHON = _CALLS.format(
    load="import tf_summ; model = tf_summ.Summarizer.load()",
    call="model.summarize(text)",
)
_EXPORTED = _CALLS.format(
    load="import tensorflow as tf, tensorflow_text; model = tf.saved_model.load('out')",
    call="model([text])",
)
Case = tuple[str, Callable[[], Output]]


def _main(arguments: Arguments) -> None:
    values = arguments.values
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _lay_out(folder, Path(values["data"]).absolute(), Path(values["table"]))
        print(
            "| Case | Whole command, s | Peak, GB | Once started |\n|---|---|---|---|"
        )
        for case, run in _cases(folder):
            if re.search(values["only"], case):
                output = run()
                cells = f"{output.seconds:.1f} | {output.peak_gb:.1f} | {_rate(output)}"
                print(f"| {case} | {cells} |", flush=True)


def _lay_out(folder: Path, data: Path, table: Path) -> None:
    chunks = sorted(data.glob("train_*.bin"))
    for name, paths in [("one", chunks[-2:-1]), ("ten", chunks[-11:-1])]:
        (folder / name).mkdir()
        for path in paths:
            (folder / name / path.name).symlink_to(path)
    (folder / "val.bin").symlink_to(min(data.glob("val_*.bin")))
    shutil.copy(data / "vocab", folder)
    columns = ["article", "highlights"]
    rows = [dict(zip(columns, r, strict=True)) for r in tables.read(table, columns)]
    files.write_text(folder / "1.txt", rows[0]["article"])
    for count in (1000, 10_000):
        repeated = itertools.islice(itertools.cycle(rows), count)
        files.write_rows(folder / f"{count}.jsonl", list(repeated))


def _cases(folder: Path) -> Iterator[Case]:
    def ours(args: str, script: str = "run_summarization.py") -> Callable[[], Output]:
        return functools.partial(timing.ours, folder, args, script)

    def python(*args: str) -> Callable[[], Output]:
        return functools.partial(timing.run, [sys.executable, *args], folder)

    train = "--model=gcd --data_path=one/train_* --max_steps=12 --log_every_steps=1000"
    for number, (name, args) in enumerate(_TRAINING.items()):
        yield f"Train, {name}", ours(f"{train} --log_root=run{number} {args}")
    run = "--log_root=run0 --data_path=val.bin --max_examples=128"
    yield "Eval, 128 pairs", ours(f"--mode=eval {run}")
    decode = f"--mode=decode {run} --min_dec_steps=60 --max_dec_steps=60"
    for number, (name, args) in enumerate(_DECODING.items()):
        # Other limits give each its own folder.
        yield (
            f"Decode 128, {name}",
            ours(f"{decode} --min_dec_steps={60 - number} {args}"),
        )

    yield "Summarize 1", ours("--mode=summarize --input=1.txt")
    yield "Summarize 1,000", ours("--mode=summarize --input=1000.jsonl")
    yield "`Summarizer`, 40 calls", python("-c", _PYTHON)
    yield "Export", ours("--mode=export --export_dir=out")
    yield "The export, 40 calls", python("-c", _EXPORTED)
    for count in (1000, 10_000):
        args = f"-m data_prep --input={count}.jsonl --output=data{count} --split=test"
        yield f"Prepare {count:,} pairs", python(*args.split())

    shutil.copytree(timing.ROOT / "tf_summ/shipped", folder / "shipped")
    decode = "--mode=decode --log_root=shipped --data_path=data1000 --scorer=python"
    yield "Decode 1,000 with the shipped model", ours(decode)
    for decoded in folder.glob("shipped/decode_*"):
        for scorer in ("python", "perl"):
            args = f"{decoded} --scorer={scorer}"
            yield f"Score them, {scorer}", ours(args, "eval/score.py")
        yield "Their report", ours(f"{decoded} --output=report.html", "eval/report.py")


def _rate(output: Output) -> str:
    if found := output.find(r"[\d,]+ tokens/s|(?<=warm call: ).*"):
        return found[-1][1][0]
    return ""


if __name__ == "__main__":
    sys.exit(command.run(_main, __doc__, _FLAGS, None))
