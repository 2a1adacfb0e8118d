"""Runs the jobs that jax_pack.py packed, on a machine with JAX but no TensorFlow.

A job trains, and stops at given steps for its probes: validations and decodes. OUT gets
its losses and summaries. From a pack of one job it also gets the weights, in half
precision and in files of under 16 MiB.
"""

import argparse
import functools
import io
import json
import math
import os
import queue
import re
import statistics
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

PART_BYTES = 15 << 20
# A step is some ten thousand small kernels, so tuning each product gains little, and
# tuning them for many jobs takes minutes.
XLA_OPTIONS: dict[str, Any] = {
    "xla_gpu_enable_triton_gemm": False,
    "xla_gpu_autotune_level": 0,
}
_DOUBLE = """func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %y = stablehlo.add %x, %x : tensor<f32>
  return %y : tensor<f32>
}"""
# A stretch of work for one network: its programs, batches and variables.
Stage = dict[str, Any]


def read_job(path: Path) -> dict[str, Any]:
    """Jobs name their arrays by content, so that they share programs and data."""

    def array(entry: dict[str, Any]) -> Any:
        return _load(path.parent / entry["array"]) if "array" in entry else entry

    job: dict[str, Any] = json.loads(path.read_text(), object_hook=array)
    return job


_load = functools.cache(np.load)


def initial_values(stage: Stage, seed: int) -> dict[str, np.ndarray]:
    """Matrices travel as the quantiles of their entries, and are drawn again."""
    random, values = np.random.default_rng(seed), {}
    for name, (shape, value) in stage["initial"].items():
        if len(shape) > 1 and value[0] == value[-1]:
            value = np.full(shape, value[0])
        elif len(shape) > 1:
            ranks = random.uniform(0, len(value) - 1, shape)
            value = np.interp(ranks, range(len(value)), value).astype(value.dtype)
        values[name] = value
    return values


def batches(stage: Stage) -> Iterator[list[np.ndarray]]:
    """Each batch's tensors, cut from tables that hold every example once."""
    for rows, widths in zip(stage["rows"], stage["widths"], strict=True):
        pairs = zip(stage["tables"], widths, strict=True)
        cuts = (table[rows, :width] if width else table[rows] for table, width in pairs)
        yield [x if x.dtype == bool else x.astype(np.int32) for x in cuts]


def program_name(batch: list[np.ndarray]) -> str:
    return "_".join("x".join(map(str, x.shape)) for x in batch)


class Client:
    """A stream of its own on the device. One job leaves most of a GPU idle."""

    def __init__(self) -> None:
        import jax
        from jax.extend import backend
        from jaxlib.xla_client import DeviceList

        jax.config.update("jax_enable_x64", True)
        backend.clear_backends()  # The next one is a new client, with new streams.
        client = backend.get_backend()
        self.device = client.devices()[0]
        self.put = functools.partial(jax.device_put, device=self.device)
        options = {
            "executable_devices": DeviceList((self.device,)),
            "compile_options": backend.get_compile_options(
                1, 1, env_options_overrides=XLA_OPTIONS
            ),
        }
        self.compile = functools.partial(client.compile_and_load, **options)
        self.load = functools.partial(client.deserialize_executable, **options)
        # JAX 0.11.2 crashes on a GPU if threads race to its first compilation.
        self.compile(_DOUBLE)


class Compiler:
    """Compiles each program once for all jobs, on all cores, ahead of its use."""

    def __init__(self, jobs: Iterable[dict[str, Any]]) -> None:
        self._client = Client()
        self.pool = ThreadPoolExecutor(os.cpu_count())
        self._compiled: dict[int, Future[tuple[bytes, dict[int, int]]]] = {}
        training = [stage for job in jobs for stage in job["training"]]
        for stage in training + [probe for x in training for probe in x["probes"]]:
            for program in stage["programs"].values():
                if id(program) not in self._compiled:
                    self._compiled[id(program)] = self.pool.submit(self._build, program)

    def __getitem__(self, program: np.ndarray) -> tuple[bytes, dict[int, int]]:
        return self._compiled[id(program)].result()

    def _build(self, program: np.ndarray) -> tuple[bytes, dict[int, int]]:
        text = program.tobytes().decode()
        return self._client.compile(text).serialize(), _updates(text)


class Lane:
    """Holds one job's variables, and runs its programs on them."""

    def __init__(self, client: Client, compiler: Compiler) -> None:
        self.client, self._compiler = client, compiler
        self.variables: dict[str, Any] = {}
        self._loaded: dict[int, Any] = {}

    def run(
        self, stage: Stage, batch: list[np.ndarray], *more: np.ndarray
    ) -> list[np.ndarray]:
        program = stage["programs"][program_name(batch)]
        executable, updates = self._compiler[program]
        if id(program) not in self._loaded:
            self._loaded[id(program)] = self.client.load(executable)
        args, names = self.client.put([*batch, *more]), stage["captures"]
        variables = [self.variables[name] for name in names]
        outputs = self._loaded[id(program)].execute(args + variables)
        for output, parameter in updates.items():
            self.variables[names[parameter - len(args)]] = outputs[output]
        return [np.asarray(x) for i, x in enumerate(outputs) if i not in updates]


def _updates(program: str) -> dict[int, int]:
    """Which parameter each output replaces, for those that are variables."""
    pattern = r"parameter_number = (\d+) : i64}, output_index = array<i64: (\d+)>"
    return {int(o): int(p) for p, o in re.findall(pattern, program)}


def train(
    lane: Lane, job: dict[str, Any], deadline: float
) -> tuple[dict[str, Any], dict[str, Any]]:
    """A later stage keeps the weights and resets the optimiser, as coverage does.

    Returns:
        The losses, with each probe's outputs under "PROBE.STEP.OUTPUT"; and timings.
    """
    losses: list[float] = []
    found: dict[str, Any] = {"losses": losses}
    seconds, probes_s = [], 0.0
    for stage in job["training"]:
        kept = {n: x for n, x in lane.variables.items() if n in job["weights"]}
        lane.variables = lane.client.put(initial_values(stage, job["seed"])) | kept
        for batch, rate in zip(batches(stage), stage["rates"], strict=True):
            if (start := time.monotonic()) > deadline:
                raise TimeoutError("Out of time; the same command starts it again.")
            figures = lane.run(stage, batch, rate)
            losses.append(float(figures[stage["outputs"].index("loss")]))
            if not math.isfinite(losses[-1]):
                raise FloatingPointError(f"Step {len(losses)} is not finite.")
            seconds.append((stepped := time.monotonic()) - start)
            for probe in (x for x in stage["probes"] if len(losses) in x["steps"]):
                outputs = zip(
                    *(lane.run(probe, x) for x in batches(probe)), strict=True
                )
                for name, output in zip(probe["outputs"], outputs, strict=True):
                    found[f"{probe['name']}.{len(losses)}.{name}"] = output
            probes_s += time.monotonic() - stepped
    return found, {
        "device": lane.client.device.device_kind,
        "steps": len(losses),
        "train_s": round(sum(seconds), 1),
        "median_step_s": round(statistics.median(seconds), 4),
        "probes_s": round(probes_s, 1),
    }


def run_job(lane: Lane, path: Path, out: Path, deadline: float, weights: bool) -> None:
    job = read_job(path)
    found, timings = train(lane, job, deadline)
    if weights:
        half: dict[str, Any] = {
            name: np.asarray(lane.variables[name], np.float16)
            for name in job["weights"]
        }
        np.savez(file := io.BytesIO(), **half)
        data = file.getvalue()
        for number, offset in enumerate(range(0, len(data), PART_BYTES)):
            part = out / f"{path.stem}.weights.{number:02}"
            part.write_bytes(data[offset:][:PART_BYTES])
    # This file marks the job as done, so it comes last and whole.
    with (draft := out / f"{path.stem}.draft").open("wb") as stream:
        np.savez_compressed(stream, **found)
    draft.replace(draft.with_suffix(".npz"))
    print(json.dumps({"job": path.stem} | timings), flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pack", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--lanes", type=int, default=1, help="jobs to run at once")
    parser.add_argument(
        "--seconds", type=float, default=math.inf, help="drop unfinished jobs then"
    )
    args = parser.parse_args()
    deadline = time.monotonic() + args.seconds
    if not (paths := sorted(args.pack.glob("*.json"))):
        parser.error(f"{args.pack} holds no job")
    args.out.mkdir(parents=True, exist_ok=True)
    # Otherwise the first lane would take three quarters of the GPU's memory.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    left = [path for path in paths if not (args.out / f"{path.stem}.npz").exists()]
    compiler = Compiler(map(read_job, left))
    clients: queue.Queue[Client] = queue.Queue()
    for _ in range(args.lanes):
        clients.put(Client())

    def work(path: Path) -> None:
        lane = Lane(clients.get(), compiler)
        try:
            run_job(lane, path, args.out, deadline, weights=len(paths) == 1)
        finally:
            clients.put(lane.client)

    with ThreadPoolExecutor(args.lanes) as pool:
        outcomes = {path: pool.submit(work, path) for path in left}
    compiler.pool.shutdown(cancel_futures=True)
    errors = {p.stem: o.exception() for p, o in outcomes.items() if o.exception()}
    for name, error in errors.items():
        print(f"{name} failed: {error}")
    return int(bool(errors))


if __name__ == "__main__":
    raise SystemExit(main())
