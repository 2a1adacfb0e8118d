"""What this machine computes with, and what `auto` means on it."""

import logging
import os
from pathlib import Path
from typing import Any

import tensorflow as tf

from tf_summ.config import Config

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
