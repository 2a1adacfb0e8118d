"""Kills a small run at 30 random moments, and compares it with one left alone.

    python benchmarks/kills.py

It saves at every step, so that many of the kills fall inside a save.
"""

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import timing

from tf_summ.common import backend, files

KILLS = 30
TRAIN = """
    --model=pgc --coverage_from_step=150 --hidden_dim=8 --emb_dim=6 --batch_size=8
    --max_enc_steps=20 --max_dec_steps=4 --max_examples=300 --max_steps=900
    --save_every_steps=1 --val_every_steps=100 --val_examples=8 --log_every_steps=1
"""
DECODE = "--mode=decode --max_examples=32 --min_dec_steps=5 --max_dec_steps=12"


def _saved(folder: Path) -> str:
    index = folder / "log/killed/train/checkpoint"
    return files.read_text(index).split('"')[1] if index.exists() else ""


def main(folder: Path) -> None:
    moments = random.Random(0)
    script = [sys.executable, str(timing.ROOT / "run_summarization.py")]
    for kill in range(KILLS):
        args = [*script, *TRAIN.split(), "--exp_name=killed"]
        with subprocess.Popen(args, cwd=folder, stderr=subprocess.DEVNULL) as run:
            # Most wait for a new checkpoint, or compiling would take every kill.
            starting, before = kill % 5 == 4, _saved(folder)
            while not starting and _saved(folder) == before and run.poll() is None:
                time.sleep(0.02)
            time.sleep(moments.uniform(0, 6 if starting else 0.8))
            if run.poll() is not None:
                sys.exit(f"The run ended with status {run.returncode} before its kill.")
            run.kill()
        saving = any(folder.glob("log/killed/*/.draft"))
        print(f"Kill {kill + 1}: {_saved(folder)}" + ", in a save" * saving)

    backend.load_tensorflow()
    import tensorflow as tf

    def outcome(name: str) -> object:
        timing.ours(folder, f"{TRAIN} --exp_name={name}")
        timing.ours(folder, f"{DECODE} --exp_name={name}")
        run = folder / "log" / name
        reader = tf.train.load_checkpoint(str(run / "train"))
        return (
            {n: reader.get_tensor(n) for n in reader.get_variable_to_shape_map()},
            [
                [(row["step"], row["loss"]) for row in files.read_rows(path)]
                for path in sorted(run.glob("*/metrics.jsonl"))
            ],
            files.read_text(run / "eval/checkpoint_best"),
            files.read_rows(next(run.glob("decode_*/summaries.jsonl"))),
        )

    np.testing.assert_equal(outcome("killed"), outcome("alone"))
    print("Weights, optimiser, losses, best checkpoints and summaries are identical.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
