"""What this machine computes with, and what `auto` means on it."""

import contextlib
import logging
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tensorflow as tf

from tf_summ.common.errors import UserError
from tf_summ.config import Config, Flags
from tf_summ.config.groups import HardwareSettings

log = logging.getLogger(__name__)


# Ampere is the first generation with bfloat16 arithmetic.
BFLOAT16_CAPABILITY = (8, 0)
NVIDIA_DEVICES = Path("/dev")


def resolved[AnyConfig: Config](config: AnyConfig) -> AnyConfig:
    """Replaces `auto` in --precision and --xla by what it means on this machine."""
    gpus = _gpu_details()
    precision, xla = config.precision, config.xla
    if precision == "auto" and gpus:
        oldest = min(gpu.get("compute_capability", (0, 0)) for gpu in gpus)
        half = "bfloat16" if oldest >= BFLOAT16_CAPABILITY else "float16"
        precision = f"mixed_{half}"
    # On a CPU, a graph that calls small compiled pieces is faster than a whole one.
    return config.replace(
        precision="float32" if precision == "auto" else precision,
        xla=xla if xla != "auto" else "whole" if gpus else "kernels",
    )


@contextlib.contextmanager
def used(flags: Flags) -> Iterator[None]:
    """Around a command: names the hardware, and tells its failures in one line."""
    given = {n: flags[n] for n in HardwareSettings.settings() if n in flags}
    config = resolved(Config.of(given))
    announce(config)
    # Recent GPUs would otherwise keep only 10 bits of a float32 product's operands.
    exact = config.precision == "float32"
    tf.config.experimental.enable_tensor_float_32_execution(not exact)
    try:
        yield
    except (tf.errors.ResourceExhaustedError, MemoryError) as error:
        # TensorFlow has one error for memory and for disks.
        if full := re.search(
            r"([^\s}]+); (No space left|Disk quota)[\w ]*", str(error)
        ):
            raise UserError(f"Cannot write {full[0].strip()}.") from error
        raise UserError(
            "Out of memory; raise --accumulation_steps, or lower --search_batch or "
            "--max_enc_steps. The same command then resumes."
        ) from error
    except (tf.errors.InternalError, tf.errors.UnknownError) as error:
        if not re.search("libdevice|ptxas", error.message):
            raise
        raise UserError(
            "XLA cannot compile for this GPU, as it lacks libdevice or ptxas; install "
            "the [gpu] extra, or set CUDA_VISIBLE_DEVICES=-1 to use the CPU."
        ) from error


def announce(config: Config) -> None:
    names = [str(gpu.get("device_name", "GPU")) for gpu in _gpu_details()]
    log.info(
        "Device: %s; %s%s.",
        ", ".join(names) or "CPU",
        config.precision,
        ", whole-step XLA" * config.compiles_whole,
    )
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    if not names and not hidden and any(NVIDIA_DEVICES.glob("nvidia[0-9]*")):
        log.warning(
            "This machine has an NVIDIA GPU that TensorFlow cannot use. Install the "
            "[gpu] extra; if you have, --debug shows what TensorFlow misses."
        )


def has_gpu() -> bool:
    return bool(_gpu_details())


def _gpu_details() -> list[dict[str, Any]]:
    gpus = tf.config.get_visible_devices("GPU")
    return [tf.config.experimental.get_device_details(gpu) for gpu in gpus]
