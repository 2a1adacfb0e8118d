"""Runs a command as a user would, and notes its time and memory."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from tf_summ.common.errors import UserError

ROOT = Path(__file__).absolute().parents[1]


class Output(NamedTuple):
    lines: list[tuple[float, str]]  # Each with the seconds after which it came.
    seconds: float
    peak_gb: float

    def find(self, pattern: str) -> list[tuple[float, re.Match[str]]]:
        return [(at, m) for at, line in self.lines if (m := re.search(pattern, line))]


def run(args: list[str], folder: Path) -> Output:
    start = time.monotonic()
    with subprocess.Popen(
        args, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        lines = [(time.monotonic() - start, line) for line in process.stdout or ()]
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise UserError(
            f"{args[0]} failed:\n{''.join(line for _, line in lines[-20:])}"
        )
    return Output(lines, time.monotonic() - start, usage.ru_maxrss * 1024 / 1e9)


def ours(folder: Path, args: str, script: str = "run_summarization.py") -> Output:
    return run([sys.executable, str(ROOT / script), *args.split()], folder)
