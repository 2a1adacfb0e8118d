"""Takes our compiled train step and beam search to a machine without TensorFlow.

    python benchmarks/jax_pack.py --action=pack --pack=PACK --model=cal --data_path=...
    python benchmarks/jax_run.py PACK OUT       # On that machine.
    python benchmarks/jax_pack.py --action=check --pack=PACK --out=OUT
    python benchmarks/jax_pack.py --action=unpack --pack=PACK --out=OUT

pack takes train mode's flags. check redoes a short job in TensorFlow and compares.
unpack makes an ordinary run of the weights.
"""

import io
import itertools
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax_run
import numpy as np

from tf_summ import cli, command, files
from tf_summ.command import Arguments, Flag
from tf_summ.config import Flags
from tf_summ.errors import UserError

command.load_tensorflow()

import tensorflow as tf  # noqa: E402

from tf_summ import settings  # noqa: E402
from tf_summ.data.batcher import BATCH_SPEC, Batcher  # noqa: E402
from tf_summ.data.corpus import Corpus  # noqa: E402
from tf_summ.decoding.decoder import Decoder  # noqa: E402
from tf_summ.training import schedule  # noqa: E402
from tf_summ.training.step import TrainStep  # noqa: E402

QUANTILES = 1025
_FLAGS = [
    Flag("action", "pack", "What to do.", ("pack", "check", "unpack")),
    Flag("pack", "pack", "The folder that goes out."),
    Flag("out", "out", "The folder that came back."),
    Flag("test_path", "", "Glob of the data to decode; by default the validation's."),
]


class Job:
    """A new run's programs and variables, the same whenever its flags are."""

    def __init__(self, flags: Flags) -> None:
        self.flags = {"precision": "mixed_bfloat16", **flags, "xla": "whole"}
        self.run = run = settings.for_training(self.flags)
        if run.folder.trained_at:
            raise UserError(f"{run.folder.path} exists; give another --exp_name.")
        self.corpus = Corpus.open(
            run.train_path, "data_path", run.vocab, run.config.max_examples
        )
        self.end = schedule.last_step(run.config, schedule.Position(), len(self.corpus))
        if run.config.coverage and schedule.coverage_start(run.config, self.end):
            raise UserError("A job has one network; give --coverage_from_step=0.")
        self.step = TrainStep(run.new_network(run.config.coverage))
        self.decoder = Decoder(self.step.network, run.vocab)
        self.graphs = {"train": self.step.graph, "test": self.decoder.search.graph}
        self.variables = self.step.variables()

    def arguments(self, split: str, tensors: list[np.ndarray]) -> list[Any]:
        spec = BATCH_SPEC if split == "train" else BATCH_SPEC.article
        return [tf.nest.pack_sequence_as(spec, list(map(tf.constant, tensors)))]


def pack(job: Job, folder: Path) -> None:
    run, batcher = job.run, job.decoder.batcher
    epochs = (batcher.epoch(job.corpus, number) for number in itertools.count())
    plan = list(itertools.islice(itertools.chain.from_iterable(epochs), job.end))
    test = Corpus.open(job.flags.get("test_path", run.val_path), "test_path", run.vocab)
    size = min(job.decoder.batch_size, len(test))
    test_plan = np.resize(range(len(test)), (-(-len(test) // size), size)).tolist()
    arrays = _tables("train", batcher, job.corpus, plan, job.step.rows)
    arrays |= _tables("test", batcher, test, test_plan, size)
    rates = [schedule.learning_rate(run.config, n, job.end) for n in range(job.end)]
    arrays["rates"] = np.array(rates, np.float32)
    for name, variable in job.variables.items():
        value = np.asarray(variable)
        if value.ndim > 1:
            value = np.quantile(value, np.linspace(0, 1, QUANTILES)).astype(value.dtype)
        arrays[f"initial/{name}"] = value

    names = {id(v.value.handle): name for name, v in job.variables.items()}
    captures = {}
    for split, graph in job.graphs.items():
        handles = graph.get_concrete_function().captured_inputs
        captures[split] = [names[id(handle)] for handle in handles]
        for batch in jax_run.batches(arrays, split):
            if (name := f"program/{jax_run.program_name(split, batch)}") not in arrays:
                args = job.arguments(split, batch)
                args += [tf.constant(0.0)] * (split == "train")
                text = graph.experimental_get_compiler_ir(*args)(stage="stablehlo")
                arrays[name] = np.frombuffer(text.encode(), np.uint8)
    paths = {"data_path": run.config.data_path, "val_path": run.config.val_path}
    description = {
        "flags": {**job.flags, **paths},
        "seed": run.config.seed,
        "shapes": {name: list(v.shape) for name, v in job.variables.items()},
        "weights": list(job.step.network.stored_weights()),
        "captures": captures,
        "figures": sorted(job.step.graph.get_concrete_function().structured_outputs),
        "articles": len(test),
    }
    files.write_json(folder / "job.json", description)
    np.savez_compressed(folder / "arrays.npz", **arrays)


def _tables(
    split: str, batcher: Batcher, corpus: Corpus, plan: list[list[int]], size: int
) -> dict[str, Any]:
    """What `jax_run.batches` reads. A table's last row is the filler."""
    examples = [batcher.example(corpus[index]) for index in range(len(corpus))]

    def tensors(indices: Sequence[int], size: int) -> list[np.ndarray]:
        batch = batcher.batch([examples[index] for index in indices], size)
        return list(tf.nest.flatten(batch if split == "train" else batch.article))

    tables = {
        f"{split}/{i}": x if x.dtype == bool else x.astype(np.min_scalar_type(x.max()))
        for i, x in enumerate(tensors(range(len(corpus)), len(corpus) + 1))
    }
    rows = [indices + [-1] * (size - len(indices)) for indices in plan]
    widths = [[sum(x.shape[1:]) for x in tensors(indices, 0)] for indices in plan]
    return tables | {
        f"{split}/rows": np.array(rows, np.int32),
        f"{split}/widths": np.array(widths),
    }


def check(job: Job, folder: Path, results: dict[str, Any]) -> None:
    arrays = dict(np.load(folder / "arrays.npz"))
    description = files.read_json(folder / "job.json")
    for name, value in jax_run.initial_values(description, arrays).items():
        job.variables[name].assign(value)
    steps = zip(jax_run.batches(arrays, "train"), arrays["rates"], strict=True)
    losses = [
        job.step(job.arguments("train", batch)[0], rate)["loss"]
        for batch, rate in itertools.islice(steps, results["steps"])
    ]
    first = next(jax_run.batches(arrays, "test"))
    found = job.graphs["test"](*job.arguments("test", first)).history.numpy()
    same = (found == results["first_summaries"]).all(axis=1)
    gap = np.abs(np.subtract(losses, results["losses"])).max()
    print(f"Losses differ by {gap:.1e}; {same.sum()} of {len(same)} summaries agree.")


def unpack(job: Job, out: Path, results: dict[str, Any]) -> None:
    data = b"".join(part.read_bytes() for part in sorted(out.glob("weights.*")))
    values, weights = np.load(io.BytesIO(data)), job.step.network.stored_weights()
    for name, weight in weights.items():
        weight.assign(values[name].astype(np.float32))
    position = schedule.Position()
    for _ in range(results["steps"]):
        position = position.after(job.run.config.batch_size, len(job.corpus))
    job.run.save()
    job.run.folder.latest.save(weights, position.step, position.notes)
    print(job.run.folder.path)


def _main(arguments: Arguments) -> None:
    values = arguments.values
    folder, out = Path(values["pack"]), Path(values["out"])
    if values["action"] == "pack":
        pack(Job(arguments.given), folder)
        return
    job = Job(files.read_json(folder / "job.json")["flags"] | arguments.given)
    results = files.read_json(out / "results.json")
    if values["action"] == "check":
        check(job, folder, results)
    else:
        unpack(job, out, results)


if __name__ == "__main__":
    sys.exit(command.run(_main, __doc__, cli.with_settings(_FLAGS), None))
