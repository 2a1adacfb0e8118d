"""Takes our compiled train step and beam search to a machine without TensorFlow.

    python benchmarks/jax_pack.py --pack=PACK --model=cal --data_path=...
    python benchmarks/jax_run.py PACK OUT       # On that machine.
    python benchmarks/jax_pack.py --action=unpack --pack=PACK --out=OUT

pack takes train mode's flags, and adds a job for each seed to PACK. unpack makes decode
folders of the summaries, and an ordinary run of any weights. check redoes short jobs in
TensorFlow and compares.
"""

import dataclasses
import glob
import hashlib
import io
import itertools
import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import jax_run
import numpy as np

from tf_summ.cli import main_command
from tf_summ.common import backend, command, files
from tf_summ.common.command import Arguments, Flag
from tf_summ.common.errors import UserError
from tf_summ.config import Flags, all_settings
from tf_summ.scoring import documents, python
from tf_summ.scoring.folder import DecodeFolder

backend.quiet = True
backend.load_tensorflow()

import keras
import tensorflow as tf

from tf_summ.data.batcher import Batcher
from tf_summ.data.corpus import Corpus
from tf_summ.decoding import corpus_decoding as decoding
from tf_summ.decoding.beam_search import Answer
from tf_summ.decoding.decoder import Decoder
from tf_summ.models.loading import new_network
from tf_summ.models.network import BATCH_SPEC
from tf_summ.runs import (
    paths,
    settings,
)
from tf_summ.training import schedule
from tf_summ.training.step import TrainStep

QUANTILES = 1025
_FLAGS = [
    Flag("action", "pack", "What to do.", ("pack", "check", "unpack")),
    Flag("pack", "pack", "The folder that goes out."),
    Flag("out", "out", "The folder that came back."),
    Flag("seeds", 1, "Pack this many jobs, with seeds from --seed on."),
    Flag(
        "decode",
        ["{}"],
        'Settings of a decode as JSON, such as {"data_path": "test_*"}; may be '
        "repeated. The data is by default the validation's.",
    ),
]


class Job:
    """A new run's networks and data, the same whenever its flags are."""

    def __init__(self, flags: Flags) -> None:
        self.flags = {"precision": "mixed_bfloat16", **flags, "xla": "whole"}
        self.run = run = settings.for_training(self.flags)
        if run.folder.trained_at:
            raise UserError(f"{run.folder.path} exists; give another --exp_name.")
        if run.source or run.demo or run.config.embeddings or run.config.dropout:
            raise UserError(
                "A job needs --data_path, and takes no --init_from, --embeddings or "
                "--dropout."
            )
        config = run.config
        self.corpus = Corpus.open(
            run.train_path, "data_path", run.vocab, config.max_examples
        )
        self.end = schedule.last_step(config, schedule.Position(), len(self.corpus))

    def training(self) -> Iterator[tuple[TrainStep, range]]:
        """The steps before coverage and those with it, each with their network."""
        config, start = self.run.config, self.end
        if config.coverage:
            start = min(start, schedule.coverage_start(config, self.end))
        for coverage, steps in [(False, range(start)), (True, range(start, self.end))]:
            if steps:
                yield TrainStep(new_network(self.run, coverage)), steps

    def decoding(self) -> Iterator[tuple[Decoder, Corpus]]:
        for changes in map(json.loads, self.flags.get("decode", ["{}"])):
            if unknown := changes.keys() - all_settings().keys():
                raise UserError(f"--decode has {min(unknown)}, which is no setting.")
            given = paths.with_globs(settings.as_decoding(changes), "test")
            data = {"data_path": self.run.val_path, "max_examples": 0}
            # Only the beam search is one program that JAX can run.
            config = self.run.config.replace(**{**data, **given, "search": "beam"})
            run = dataclasses.replace(self.run, config=config)
            corpus = Corpus.open(
                config.data_path, "decode", run.vocab, config.max_examples
            )
            yield Decoder(new_network(run, config.coverage), run.vocab), corpus


class Tables:
    """A corpus as `jax_run.batches` reads it. Each table's last row is the filler."""

    def __init__(self, batcher: Batcher, corpus: Corpus, spec: Any) -> None:
        """`spec` is that of a whole batch, or of its articles."""
        self._batcher, self._spec = batcher, spec
        self._examples = [batcher.example(corpus[i]) for i in range(len(corpus))]
        self._tables = [
            x if x.dtype == bool else x.astype(np.min_scalar_type(x.max()))
            for x in self._tensors(self._examples, len(corpus) + 1)
        ]

    def batches(self, plan: list[list[int]], size: int) -> jax_run.Stage:
        rows = [indices + [-1] * (size - len(indices)) for indices in plan]
        return {
            "tables": self._tables,
            "rows": np.array(rows, np.int32),
            "widths": np.array(list(map(self._widths, plan)), np.int16),
        }

    def _widths(self, indices: list[int]) -> list[int]:
        examples = [self._examples[index] for index in indices]
        longest = [
            max(examples, key=lambda example: len(example.article)),
            max(examples, key=lambda example: len(example.target)),
        ]
        return [sum(x.shape[1:]) for x in self._tensors(longest, 0)]

    def _tensors(self, examples: Sequence[Any], size: int) -> list[np.ndarray]:
        batch = self._batcher.batch(examples, size)
        return list(tf.nest.flatten(batch))[: len(tf.nest.flatten(self._spec))]


def _arguments(graph: Any, batch: list[np.ndarray]) -> list[Any]:
    """A batch as the graph takes it, and then a learning rate if it takes one."""
    first, *rest = graph.input_signature
    tensors = tf.nest.pack_sequence_as(first, list(map(tf.constant, batch)))
    return [tensors, *(tf.constant(0.0) for _ in rest)]


def _programs(
    graph: Any, variables: dict[str, keras.Variable], stages: list[jax_run.Stage]
) -> jax_run.Stage:
    """The graph as StableHLO, for each shape of batch in any of the stages."""
    programs = {}
    for batch in itertools.chain.from_iterable(map(jax_run.batches, stages)):
        if (name := jax_run.program_name(batch)) not in programs:
            ir = graph.experimental_get_compiler_ir(*_arguments(graph, batch))
            # JAX's GPU plugin takes StableHLO alone, which has no copy.
            text = ir(stage="stablehlo").replace("mhlo.copy", "stablehlo.convert")
            programs[name] = np.frombuffer(text.encode(), np.uint8)
    names = {id(v.value.handle): name for name, v in variables.items()}
    handles = graph.get_concrete_function().captured_inputs
    return {"programs": programs, "captures": [names[id(h)] for h in handles]}


def _initial(step: TrainStep, seeds: range, job: Job) -> Iterator[jax_run.Stage]:
    """For each seed, the vectors themselves, and quantiles for the matrices."""
    initial = {}
    for name, variable in step.variables().items():
        value = np.asarray(variable)
        if value.ndim > 1:
            levels = np.linspace(0, value.size - 1, QUANTILES).round().astype(int)
            value = np.sort(value, axis=None)[levels]
        initial[name] = tuple(variable.shape), value
    yield {"initial": initial}  # The step's own network has the first seed.
    for seed in seeds[1:]:
        run = dataclasses.replace(job.run, config=job.run.config.replace(seed=seed))
        weights = new_network(run, step.network.config.coverage).stored_weights()
        own = {n: (tuple(w.shape), w.numpy()) for n, w in weights.items() if w.ndim < 2}
        yield {"initial": initial | own}


def pack(job: Job, folder: Path, count: int) -> None:
    run, config = job.run, job.run.config
    seeds = range(config.seed, config.seed + count)
    batchers = [Batcher(run.vocab, config.replace(seed=seed)) for seed in seeds]
    plans = [list(itertools.islice(b.epochs(job.corpus), job.end)) for b in batchers]
    tables = Tables(batchers[0], job.corpus, BATCH_SPEC)
    training = []
    for step, steps in job.training():
        stages = [tables.batches(p[steps.start : steps.stop], step.rows) for p in plans]
        rates = [schedule.learning_rate(config, n, job.end) for n in steps]
        common = _programs(step.graph, step.variables(), stages) | {
            "rates": np.array(rates, np.float32),
            "figures": sorted(step.graph.get_concrete_function().structured_outputs),
        }
        pairs = zip(stages, _initial(step, seeds, job), strict=True)
        training.append([stage | initial | common for stage, initial in pairs])
    decodes = []
    for decoder, corpus in job.decoding():
        size = min(decoder.batch_size, len(corpus))
        plan = np.resize(range(len(corpus)), (-(-len(corpus) // size), size)).tolist()
        stage = Tables(decoder.batcher, corpus, BATCH_SPEC.article).batches(plan, size)
        weights = decoder.search.network.stored_weights()
        decodes.append(stage | _programs(decoder.search.graph, weights, [stage]))

    paths = {"data_path": config.data_path, "val_path": config.val_path}
    for seed, *stages in zip(seeds, *training, strict=True):
        name = run.folder.path.name + (f"-{seed}" if count > 1 else "")
        own = {"seed": seed, "log_root": str(run.folder.path.parent), "exp_name": name}
        description = {
            "flags": job.flags | paths | own,
            "seed": seed,
            "weights": list(weights),
            "training": stages,
            "decoding": decodes,
        }
        text = json.dumps(description, default=lambda x: _store(x, folder))
        path = folder / f"{name}.json"
        # Results are matched with jobs by name.
        if path.exists() and files.read_text(path) != text:
            raise UserError(f"{path} is another job; give another --exp_name.")
        files.write_text(path, text)


def _store(array: np.ndarray, folder: Path) -> dict[str, str]:
    np.save(file := io.BytesIO(), array)
    name = f"arrays/{hashlib.sha256(file.getvalue()).hexdigest()[:16]}.npy"
    (folder / "arrays").mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(file.getvalue())
    return {"array": name}


def check(job: Job, packed: dict[str, Any], found: Any) -> None:
    losses: list[float] = []
    values: dict[str, Any] = {}
    for (step, _), stage in zip(job.training(), packed["training"], strict=True):
        values = jax_run.initial_values(stage, packed["seed"]) | values
        for name, variable in step.variables().items():
            variable.assign(values[name])
        for batch, rate in zip(jax_run.batches(stage), stage["rates"], strict=True):
            losses.append(step(_arguments(step.graph, batch)[0], rate)["loss"])
        values = {n: w.numpy() for n, w in step.network.stored_weights().items()}
    search = next(job.decoding())[0].search
    for name, weight in search.network.stored_weights().items():
        weight.assign(values[name])
    first = next(jax_run.batches(packed["decoding"][0]))
    history = search.graph(*_arguments(search.graph, first)).history.numpy()
    same = (history == found["history_0"][0]).all(axis=1)
    gap = np.abs(losses - found["losses"]).max()
    print(f"Losses differ by {gap:.1e}; {same.sum()} of {len(same)} summaries agree.")


def unpack_summaries(job: Job, found: Any) -> None:
    for number, (decoder, corpus) in enumerate(job.decoding()):
        config = decoder.batcher.config
        name = decoding.folder_name(config, corpus.paths[0], str(job.end))
        folder = DecodeFolder(job.run.folder.path / name)
        about = decoding.describe(config, corpus) | {"step": job.end, "demo": False}
        # The weights may not have come back, but their losses tell them apart.
        about["weights"] = hashlib.sha256(found["losses"]).hexdigest()[:16]
        if not folder.results_file.exists() or about.items() - folder.settings.items():
            done = folder.begin(about)
            _replay(decoder, [found[f"{x}_{number}"] for x in Answer._fields], done)
            decoding.fill(folder, decoder, corpus, done, save_attention=False)
            ours, gold = documents.read_aligned([folder.decoded, folder.reference])
            folder.finish(python.score(ours, gold))
        print(folder.path)


def _replay(decoder: Decoder, found: list[np.ndarray], start: int) -> None:
    """Has the search give the answers that came back, from the `start`-th on."""
    rows, size = [np.concatenate(x) for x in found], decoder.batch_size
    answers = (
        Answer(*(tf.constant(x[first : first + size]) for x in rows))
        for first in itertools.count(start, size)
    )
    decoder.search.graph = lambda _: next(answers)


def unpack_weights(job: Job, parts: list[Path]) -> None:
    values = np.load(io.BytesIO(b"".join(part.read_bytes() for part in parts)))
    weights = new_network(job.run, job.run.config.coverage).stored_weights()
    for name, weight in weights.items():
        weight.assign(values[name].astype(np.float32))
    position = schedule.Position()
    for _ in range(job.end):
        position = position.after(job.run.config.batch_size, len(job.corpus))
    job.run.save()
    job.run.folder.latest.save(weights, position.step, position.notes)
    print(job.run.folder.path)


def _main(arguments: Arguments) -> None:
    values = arguments.values
    folder, out = Path(values["pack"]), Path(values["out"])
    if values["action"] == "pack":
        pack(Job(arguments.given), folder, values["seeds"])
        return
    if not (results := sorted(out.glob("*.npz"))):
        raise UserError(f"--out={out} holds no finished job.")
    for path in results:
        packed, found = jax_run.read_job(folder / f"{path.stem}.json"), np.load(path)
        job = Job(packed["flags"] | arguments.given)
        if values["action"] == "check":
            check(job, packed, found)
            continue
        unpack_summaries(job, found)
        if parts := sorted(out.glob(f"{glob.escape(path.stem)}.weights.*")):
            unpack_weights(job, parts)


if __name__ == "__main__":
    sys.exit(command.run(_main, __doc__, main_command.with_settings(_FLAGS), None))
