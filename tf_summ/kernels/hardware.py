"""What this machine computes with, and what `auto` means on it."""

import contextlib
import logging
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tensorflow as tf

from tf_summ.common.errors import UserError
from tf_summ.config import HARDWARE, Config, Flags

log = logging.getLogger(__name__)

# Ampere is the first generation with bfloat16 arithmetic.
BFLOAT16_CAPABILITY = (8, 0)
NVIDIA_DEVICES = Path("/dev")


def precision(config: Config) -> str:
    if config.precision != "auto":
        return config.precision
    if not (gpus := _gpu_details()):
        return "float32"
    oldest = min(gpu.get("compute_capability", (0, 0)) for gpu in gpus)
    return "mixed_bfloat16" if oldest >= BFLOAT16_CAPABILITY else "mixed_float16"


def compiles_whole(config: Config) -> bool:
    """Whether XLA gets whole steps and searches, in a few fixed shapes.

    On a CPU, a graph that calls small compiled pieces is faster.
    """
    return bool(_gpu_details()) if config.xla == "auto" else config.xla == "whole"


@contextlib.contextmanager
def used(flags: Flags) -> Iterator[None]:
    """Around a command: names the hardware, and says so when its memory runs out."""
    config = Config(**{name: flags[name] for name in HARDWARE if name in flags})
    announce(config)
    # Recent GPUs would otherwise keep only 10 bits of a float32 product's operands.
    exact = precision(config) == "float32"
    tf.config.experimental.enable_tensor_float_32_execution(not exact)
    try:
        yield
    except (tf.errors.ResourceExhaustedError, MemoryError) as error:
        raise UserError(
            "Out of memory; raise --accumulation_steps, or lower --search_batch or "
            "--max_enc_steps. The same command then resumes."
        ) from error


def announce(config: Config) -> None:
    names = [str(gpu.get("device_name", "GPU")) for gpu in _gpu_details()]
    log.info(
        "Device: %s; %s%s.",
        ", ".join(names) or "CPU",
        precision(config),
        ", compiled whole" * compiles_whole(config),
    )
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    if not names and not hidden and any(NVIDIA_DEVICES.glob("nvidia[0-9]*")):
        log.warning(
            "This machine has an NVIDIA GPU that TensorFlow cannot use. Install the "
            "[gpu] extra; if you have, --debug shows what TensorFlow misses."
        )


def _gpu_details() -> list[dict[str, Any]]:
    gpus = tf.config.get_visible_devices("GPU")
    return [tf.config.experimental.get_device_details(gpu) for gpu in gpus]
