"""Takes our compiled train step and beam search to a machine without TensorFlow.

    python benchmarks/jax_pack.py --pack=PACK --model=cal --data_path=...
    python benchmarks/jax_run.py PACK OUT       # On that machine.
    python benchmarks/jax_pack.py --action=unpack --pack=PACK --out=OUT

pack takes train mode's flags, and adds a job for each seed to PACK. unpack makes a run
of each: its metrics, its decode folders and any weights. check redoes short jobs in
TensorFlow and compares.
"""

import dataclasses
import functools
import glob
import hashlib
import io
import itertools
import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jax_run
import numpy as np

from tf_summ.cli import main_command
from tf_summ.common import backend, command, files
from tf_summ.common.command import Arguments, Flag
from tf_summ.common.errors import UserError
from tf_summ.config import Config, Flags, all_settings
from tf_summ.scoring import documents, python
from tf_summ.scoring.folder import DecodeFolder

backend.quiet = True
backend.load_tensorflow()

import keras
import tensorflow as tf

from tf_summ.data import records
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
from tf_summ.training import schedule, validation
from tf_summ.training.selection import best_step
from tf_summ.training.step import TrainStep

QUANTILES = 1025
LOSS_ROWS = 128  # In a batch of validation examples.
_FLAGS = [
    Flag("action", "pack", "What to do.", ("pack", "check", "unpack")),
    Flag("pack", "pack", "The folder that goes out."),
    Flag("out", "out", "The folder that came back."),
    Flag("seeds", 1, "Pack this many jobs, with seeds from --seed on."),
    Flag(
        "decode",
        ["{}"],
        'Settings of a decode as JSON, such as {"data_path": "test_*"}; may be '
        "repeated. The data is by default the validation's. The weights are the last, "
        'or with "select_by" those that it finds best at a validation.',
    ),
]


class Decode(NamedTuple):
    name: str  # Of its probe, which decodes that differ only in `select_by` share.
    config: Config
    corpus: Corpus
    select_by: str  # Empty for the last weights.


_corpus = functools.cache(
    lambda path, limit: Corpus(records.require(path, "data_path"), limit)
)


class Job:
    """A new run's networks and data, the same whenever its flags are."""

    def __init__(self, flags: Flags) -> None:
        self.flags = {"precision": "mixed_bfloat16", **flags, "xla": "whole"}
        self.run = run = settings.for_training(self.flags)
        config = run.config
        if run.folder.trained_at:
            raise UserError(f"{run.folder.path} exists; give another --exp_name.")
        if run.source or run.demo or config.embeddings or config.dropout:
            raise UserError(
                "A job needs --data_path, and takes no --init_from, --embeddings or "
                "--dropout."
            )
        if not run.val_path:
            raise UserError("A job needs validation data; give --val_path.")
        self.corpus = _corpus(run.train_path, config.max_examples)
        self.corpus.check_fits(run.vocab)
        self.val_corpus = _corpus(run.val_path, 0)
        self.val_sample = self.val_corpus.sample(config.val_examples)
        self.end = schedule.last_step(config, schedule.Position(), len(self.corpus))
        self.steps_in_epoch = -(-len(self.corpus) // config.batch_size)

    def stretches(self) -> list[tuple[bool, range]]:
        """The steps before coverage and those with it."""
        config, start = self.run.config, self.end
        if config.coverage:
            start = min(start, schedule.coverage_start(config, self.end))
        both = [(False, range(start)), (True, range(start, self.end))]
        return [(coverage, steps) for coverage, steps in both if steps]

    def validations(self, steps: range) -> list[int]:
        """After which of these steps the run is validated."""
        interval = schedule.validation_interval(self.run.config, self.end)
        return [n + 1 for n in steps if (n + 1) % interval == 0 or n + 1 == self.end]

    def decoder(self, config: Config, coverage: bool) -> Decoder:
        # Only the beam search is one program that JAX can run.
        run = dataclasses.replace(self.run, config=config.replace(search="beam"))
        return Decoder(new_network(run, coverage), run.vocab)

    def decodes(self) -> Iterator[Decode]:
        for changes in map(json.loads, self.flags.get("decode", ["{}"])):
            if unknown := changes.keys() - all_settings().keys():
                raise UserError(f"--decode has {min(unknown)}, which is no setting.")
            given = paths.with_globs(settings.as_decoding(changes), "test")
            data = {"data_path": self.run.val_path, "max_examples": 0}
            config = self.run.config.replace(**{**data, **given, "search": "beam"})
            corpus = _corpus(config.data_path, config.max_examples)
            corpus.check_fits(self.run.vocab)
            name = decoding.folder_name(config, corpus.paths[0], "")
            yield Decode(name, config, corpus, changes.get("select_by", ""))


class Tables:
    """Examples as `jax_run.batches` reads them. Each table's last row is the filler."""

    def __init__(
        self, batcher: Batcher, corpus: Corpus, indices: Sequence[int], spec: Any
    ) -> None:
        """`spec` is that of a whole batch, or of its articles."""
        self._batcher, self._spec = batcher, spec
        self._examples = [batcher.example(corpus[index]) for index in indices]
        self._tables = [
            x if x.dtype == bool else x.astype(np.min_scalar_type(x.max()))
            for x in self._tensors(self._examples, len(indices) + 1)
        ]

    def batches(self, plan: list[list[int]], size: int) -> jax_run.Stage:
        rows = [indices + [-1] * (size - len(indices)) for indices in plan]
        return {
            "tables": self._tables,
            "rows": np.array(rows, np.int32),
            "widths": np.array(list(map(self._widths, plan)), np.int16),
        }

    def in_order(self, size: int, repeat: bool) -> jax_run.Stage:
        """All examples. The last batch is filled with the first ones, or fillers."""
        count = len(self._examples)
        size = min(size, count)
        order = np.arange(-(-count // size) * size).reshape(-1, size).tolist()
        plan = [[i % count for i in row if repeat or i < count] for row in order]
        return self.batches(plan, size)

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


def _search_probe(
    decoder: Decoder, corpus: Corpus, indices: Sequence[int]
) -> jax_run.Stage:
    tables = Tables(decoder.batcher, corpus, indices, BATCH_SPEC.article)
    stage = tables.in_order(decoder.batch_size, repeat=True)
    weights = decoder.search.network.stored_weights()
    programs = _programs(decoder.search.graph, weights, [stage])
    return stage | programs | {"outputs": Answer._fields}


def _probes(job: Job, step: TrainStep, steps: range) -> list[jax_run.Stage]:
    """What is measured and decoded during a stretch of training."""
    config, at = step.network.config, job.validations(steps)
    if not at:
        return []
    batcher = Batcher(job.run.vocab, config)
    tables = Tables(batcher, job.val_corpus, job.val_sample, BATCH_SPEC)
    stage = tables.in_order(LOSS_ROWS, repeat=False)
    graph = validation.Evaluator(step.network).graph
    terms, _ = graph.get_concrete_function().structured_outputs
    stage |= _programs(graph, step.network.stored_weights(), [stage])
    decoder = job.decoder(validation.for_selection(config), config.coverage)
    probes = {
        "loss": stage | {"outputs": [*sorted(terms), "weight"], "steps": at},
        "val": _search_probe(decoder, job.val_corpus, job.val_sample) | {"steps": at},
    }
    for name, config, corpus, select_by in job.decodes() if job.end in at else ():
        if name not in probes:
            decoder = job.decoder(config, config.coverage)
            probes[name] = _search_probe(decoder, corpus, range(len(corpus)))
        probes[name]["steps"] = at if select_by else probes[name].get("steps", at[-1:])
    return [probe | {"name": name} for name, probe in probes.items()]


def pack(job: Job, folder: Path, count: int) -> None:
    run, config = job.run, job.run.config
    seeds = range(config.seed, config.seed + count)
    batchers = [Batcher(run.vocab, config.replace(seed=seed)) for seed in seeds]
    plans = [list(itertools.islice(b.epochs(job.corpus), job.end)) for b in batchers]
    tables = Tables(batchers[0], job.corpus, range(len(job.corpus)), BATCH_SPEC)
    training = []
    for coverage, steps in job.stretches():
        step = TrainStep(new_network(run, coverage))
        stages = [tables.batches(p[steps.start : steps.stop], step.rows) for p in plans]
        rates = [schedule.learning_rate(config, n, job.end) for n in steps]
        common = _programs(step.graph, step.variables(), stages) | {
            "rates": np.array(rates, np.float32),
            "outputs": sorted(step.graph.get_concrete_function().structured_outputs),
            "probes": _probes(job, step, steps),
        }
        pairs = zip(stages, _initial(step, seeds, job), strict=True)
        training.append([stage | initial | common for stage, initial in pairs])

    paths = {"data_path": config.data_path, "val_path": config.val_path}
    for seed, *stages in zip(seeds, *training, strict=True):
        name = run.folder.path.name + (f"-{seed}" if count > 1 else "")
        own = {"seed": seed, "log_root": str(run.folder.path.parent), "exp_name": name}
        description = {
            "flags": job.flags | paths | own,
            "seed": seed,
            "weights": list(step.network.stored_weights()),
            "training": stages,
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
    for (coverage, _), stage in zip(job.stretches(), packed["training"], strict=True):
        step = TrainStep(new_network(job.run, coverage))
        values = jax_run.initial_values(stage, packed["seed"]) | values
        for name, variable in step.variables().items():
            variable.assign(values[name])
        for batch, rate in zip(jax_run.batches(stage), stage["rates"], strict=True):
            losses.append(step(_arguments(step.graph, batch)[0], rate)["loss"])
        values = {n: w.numpy() for n, w in step.network.stored_weights().items()}
    decode = next(job.decodes())
    search = job.decoder(decode.config, coverage).search
    for name, weight in search.network.stored_weights().items():
        weight.assign(values[name])
    probe = next(x for x in stage["probes"] if x["name"] == decode.name)
    first = next(jax_run.batches(probe))
    history = search.graph(*_arguments(search.graph, first)).history.numpy()
    same = (history == found[f"{decode.name}.{job.end}.history"][0]).all(axis=1)
    gap = np.abs(losses - found["losses"]).max()
    print(f"Losses differ by {gap:.1e}; {same.sum()} of {len(same)} summaries agree.")


def unpack_metrics(job: Job, found: Any) -> None:
    """Writes the two metrics.jsonl that training in TensorFlow would have."""
    config, rows = job.run.config, []
    for coverage, steps in job.stretches():
        decoder = job.decoder(validation.for_selection(config), coverage)
        for step in job.validations(steps):
            prefix = f"loss.{step}."
            sums = {n.removeprefix(prefix): found[n] for n in found if prefix in n}
            weights = sums.pop("weight")
            losses = {n: float(np.average(x, weights=weights)) for n, x in sums.items()}
            _replay(decoder, found, f"val.{step}", 0)
            scores = validation.rouge(decoder, job.val_corpus, job.val_sample)
            rows.append(
                {"step": step, "epoch": step / job.steps_in_epoch} | losses | scores
            )
    job.run.save()
    job.run.folder.record.add(job.corpus, None)
    logged = list(enumerate(found["losses"].tolist(), 1))[:: config.log_every_steps]
    training = [{"step": step, "loss": loss} for step, loss in logged]
    for store, figures in [
        (job.run.folder.latest, training),
        (job.run.folder.best, rows),
    ]:
        store.folder.mkdir(exist_ok=True)
        files.write_rows(store.folder / "metrics.jsonl", figures)


def unpack_summaries(job: Job, found: Any) -> None:
    rows = files.read_rows(job.run.folder.best.folder / "metrics.jsonl")
    rows = [row for row in rows if row["step"] > job.stretches()[-1][1].start]
    for name, config, corpus, select_by in job.decodes():
        step = best_step(rows, select_by) if select_by else job.end
        path = job.run.folder.path / decoding.folder_name(
            config, corpus.paths[0], str(step)
        )
        folder = DecodeFolder(path)
        about = decoding.describe(config, corpus) | {"step": step, "demo": False}
        # The weights may not have come back, but their losses tell them apart.
        about["weights"] = hashlib.sha256(found["losses"][:step]).hexdigest()[:16]
        if not folder.results_file.exists() or about.items() - folder.settings.items():
            done = folder.begin(about, job.run.folder.record.overlap(corpus))
            decoder = job.decoder(config, config.coverage)
            _replay(decoder, found, f"{name}.{step}", done)
            decoding.fill(folder, decoder, corpus, done, save_attention=False)
            ours, gold = documents.read_aligned([folder.decoded, folder.reference])
            folder.finish(python.score(ours, gold))
        print(folder.path)


def _replay(decoder: Decoder, found: Any, probe: str, start: int) -> None:
    """Has the search give the answers that came back, from the `start`-th on."""
    rows = [np.concatenate(found[f"{probe}.{field}"]) for field in Answer._fields]
    answers = (
        Answer(*(tf.constant(x[first : first + decoder.batch_size]) for x in rows))
        for first in itertools.count(start, decoder.batch_size)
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
        unpack_metrics(job, found)
        unpack_summaries(job, found)
        if parts := sorted(out.glob(f"{glob.escape(path.stem)}.weights.*")):
            unpack_weights(job, parts)


if __name__ == "__main__":
    sys.exit(command.run(_main, __doc__, main_command.with_settings(_FLAGS), None))
