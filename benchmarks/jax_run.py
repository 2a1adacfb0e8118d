"""Runs what jax_pack.py packed, on a machine that has JAX but no TensorFlow.

    python benchmarks/jax_run.py PACK OUT [SECONDS]

It trains, for at most SECONDS if they are given, and then decodes. OUT gets
results.json, and the weights in half precision, in files of under 16 MiB.
"""

import io
import itertools
import json
import math
import re
import statistics
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

PART_BYTES = 15 << 20
Arrays = Mapping[str, np.ndarray]


def initial_values(job: dict[str, Any], arrays: Arrays) -> dict[str, np.ndarray]:
    """Matrices travel as the quantiles of their entries, and are drawn again."""
    random, values = np.random.default_rng(job["seed"]), {}
    for name, shape in job["shapes"].items():
        value = arrays[f"initial/{name}"]
        if len(shape) > 1:
            ranks = random.uniform(0, len(value) - 1, shape)
            value = np.interp(ranks, range(len(value)), value).astype(value.dtype)
        values[name] = value
    return values


def batches(arrays: Arrays, split: str) -> Iterator[list[np.ndarray]]:
    """Each batch's tensors, cut from tables that hold every example once."""
    tables = [arrays[f"{split}/{i}"] for i in range(arrays[f"{split}/widths"].shape[1])]
    for rows, widths in zip(
        arrays[f"{split}/rows"], arrays[f"{split}/widths"], strict=True
    ):
        cuts = (
            t[rows, :w] if w else t[rows] for t, w in zip(tables, widths, strict=True)
        )
        yield [x if x.dtype == bool else x.astype(np.int32) for x in cuts]


def program_name(split: str, batch: Sequence[np.ndarray]) -> str:
    return "_".join([split, *("x".join(map(str, x.shape)) for x in batch)])


class Machine:
    """Holds the variables on the device, and runs programs on them."""

    def __init__(self, job: dict[str, Any], arrays: Arrays) -> None:
        import jax
        from jax.extend.backend import get_backend, get_compile_options
        from jaxlib.xla_client import DeviceList

        jax.config.update("jax_enable_x64", True)
        self.device = jax.devices()[0]
        self._put = jax.device_put
        self.variables = self._put(initial_values(job, arrays))
        self._captures = job["captures"]
        self._programs = {}
        for name in arrays:
            if name.startswith("program/"):
                text = arrays[name].tobytes().decode()
                options = get_compile_options(num_replicas=1, num_partitions=1)
                program = get_backend().compile_and_load(
                    text, DeviceList((self.device,)), options
                )
                self._programs[name.removeprefix("program/")] = program, _updates(text)

    def run(self, split: str, batch: list[np.ndarray], *more: np.ndarray) -> list[Any]:
        program, updates = self._programs[program_name(split, batch)]
        args, names = self._put([*batch, *more]), self._captures[split]
        outputs = program.execute(args + [self.variables[name] for name in names])
        for output, parameter in updates.items():
            self.variables[names[parameter - len(args)]] = outputs[output]
        return [np.asarray(x) for i, x in enumerate(outputs) if i not in updates]


def _updates(program: str) -> dict[int, int]:
    """Which parameter each output replaces, for those that are variables."""
    pattern = r"parameter_number = (\d+) : i64}, output_index = array<i64: (\d+)>"
    return {int(o): int(p) for p, o in re.findall(pattern, program)}


def main(pack: str, out: str, seconds: str = "inf") -> None:
    job = json.loads(Path(pack, "job.json").read_text())
    arrays = dict(np.load(Path(pack, "arrays.npz")))
    start = time.monotonic()
    machine = Machine(job, arrays)
    marks, losses = [time.monotonic()], []
    for batch, rate in zip(batches(arrays, "train"), arrays["rates"], strict=True):
        figures = machine.run("train", batch, rate)
        losses.append(float(figures[job["figures"].index("loss")]))
        marks.append(time.monotonic())
        if not math.isfinite(losses[-1]) or marks[-1] - start > float(seconds):
            break
    found = [machine.run("test", batch)[0] for batch in batches(arrays, "test")]
    results = {
        "device": machine.device.device_kind,
        "compile_s": marks[0] - start,
        "steps": len(losses),
        "train_s": marks[-1] - marks[0],
        "median_step_s": statistics.median(b - a for a, b in itertools.pairwise(marks)),
        "articles": job["articles"],
        "decode_s": time.monotonic() - marks[-1],
    }
    print(json.dumps(results))
    results |= {"losses": losses, "first_summaries": found[0].tolist()}
    Path(out).mkdir(parents=True, exist_ok=True)
    Path(out, "results.json").write_text(json.dumps(results))
    weights: dict[str, Any] = {
        name: np.asarray(machine.variables[name], np.float16) for name in job["weights"]
    }
    np.savez(file := io.BytesIO(), **weights)
    data = file.getvalue()
    for number, offset in enumerate(range(0, len(data), PART_BYTES)):
        Path(out, f"weights.{number:02}").write_bytes(data[offset:][:PART_BYTES])


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(*sys.argv[1:])
