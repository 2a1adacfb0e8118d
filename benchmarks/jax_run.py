"""Runs the jobs that jax_pack.py packed, on a machine with JAX but no TensorFlow.

A job trains and then decodes. OUT gets its losses, timings and summaries. From a pack
of one job it also gets the weights, in half precision and in files of under 16 MiB.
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
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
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


class Lane:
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
        self._compile = functools.partial(
            client.compile_and_load,
            executable_devices=DeviceList((self.device,)),
            compile_options=backend.get_compile_options(
                1, 1, env_options_overrides=XLA_OPTIONS
            ),
        )
        # JAX 0.11.2 crashes on a GPU if threads race to its first compilation.
        self._compile(_DOUBLE)
        self.variables: dict[str, Any] = {}
        self._programs: dict[str, tuple[Any, dict[int, int]]] = {}

    def load(self, stage: Stage) -> float:
        """Compiles a stage's programs, and returns the seconds that took."""
        start, self._programs = time.monotonic(), {}
        for name, program in stage["programs"].items():
            text = program.tobytes().decode()
            self._programs[name] = self._compile(text), _updates(text)
        self._captures = stage["captures"]
        return time.monotonic() - start

    def run(self, batch: list[np.ndarray], *more: np.ndarray) -> list[np.ndarray]:
        program, updates = self._programs[program_name(batch)]
        args, names = self.put([*batch, *more]), self._captures
        outputs = program.execute(args + [self.variables[name] for name in names])
        for output, parameter in updates.items():
            self.variables[names[parameter - len(args)]] = outputs[output]
        return [np.asarray(x) for i, x in enumerate(outputs) if i not in updates]


def _updates(program: str) -> dict[int, int]:
    """Which parameter each output replaces, for those that are variables."""
    pattern = r"parameter_number = (\d+) : i64}, output_index = array<i64: (\d+)>"
    return {int(o): int(p) for p, o in re.findall(pattern, program)}


def train(lane: Lane, job: dict[str, Any], deadline: float) -> dict[str, Any]:
    """A later stage keeps the weights and resets the optimiser, as coverage does."""
    losses: list[float] = []
    lane.variables, seconds, compile_s = {}, [], 0.0
    for stage in job["training"]:
        kept = {n: x for n, x in lane.variables.items() if n in job["weights"]}
        lane.variables = lane.put(initial_values(stage, job["seed"])) | kept
        _require_time(deadline)
        compile_s += lane.load(stage)
        for batch, rate in zip(batches(stage), stage["rates"], strict=True):
            _require_time(deadline)
            start = time.monotonic()
            figures = dict(zip(stage["figures"], lane.run(batch, rate), strict=True))
            seconds.append(time.monotonic() - start)
            losses.append(float(figures["loss"]))
            if not math.isfinite(losses[-1]):
                raise FloatingPointError(f"Step {len(losses)} is not finite.")
    return {
        "device": lane.device.device_kind,
        "compile_s": compile_s,
        "steps": len(losses),
        "train_s": sum(seconds),
        "median_step_s": statistics.median(seconds),
        "losses": losses,
    }


def _require_time(deadline: float) -> None:
    if time.monotonic() > deadline:
        raise TimeoutError("Out of time; the same command starts it again.")


def run_job(lane: Lane, path: Path, out: Path, deadline: float, weights: bool) -> None:
    job = read_job(path)
    results = train(lane, job, deadline)
    results["decode_s"] = []
    found: dict[str, Any] = {"losses": results.pop("losses")}
    for number, stage in enumerate(job["decoding"]):
        results["compile_s"] += lane.load(stage)
        start = time.monotonic()
        answers = [lane.run(batch) for batch in batches(stage)]
        results["decode_s"].append(time.monotonic() - start)
        found[f"history_{number}"], found[f"log_prob_{number}"] = zip(
            *answers, strict=True
        )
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
    print(json.dumps({"job": path.stem} | results), flush=True)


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
    lanes: queue.Queue[Lane] = queue.Queue()
    for _ in range(args.lanes):
        lanes.put(Lane())

    def work(path: Path) -> None:
        lane = lanes.get()
        try:
            run_job(lane, path, args.out, deadline, weights=len(paths) == 1)
        finally:
            lanes.put(lane)

    with ThreadPoolExecutor(args.lanes) as pool:
        left = (p for p in paths if not (args.out / f"{p.stem}.npz").exists())
        outcomes = {path: pool.submit(work, path) for path in left}
    errors = {p.stem: o.exception() for p, o in outcomes.items() if o.exception()}
    for name, error in errors.items():
        print(f"{name} failed: {error}")
    return int(bool(errors))


if __name__ == "__main__":
    raise SystemExit(main())
