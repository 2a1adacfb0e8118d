"""Loads TensorFlow with the process set up as we need it."""

import ctypes
import importlib.util
import os
import platform

from tf_summ.common.errors import UserError

# Whether TensorFlow's own logs are hidden. Commands hide them; a library may not.
quiet = False


def load_tensorflow() -> None:
    """Each entry point that needs TensorFlow calls this first."""
    if not importlib.util.find_spec("tensorflow"):
        raise UserError(
            "This needs TensorFlow, which the light install lacks. The full one has "
            "it on Linux and Apple silicon, with Python 3.14; on Windows, use "
            "WSL. Without it, the shipped model and runs of best can still summarise."
        )
    # A step frees and takes thousands of buffers; this allocator keeps their pages.
    os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")
    # So that eval or decode can share a GPU with a trainer.
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    # TensorFlow uses oneDNN unasked only with AVX-512. With AVX2 too, it is up to twice
    # as fast on the output layer's products.
    if platform.machine() == "x86_64":
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    os.environ["KERAS_BACKEND"] = "tensorflow"
    stderr = os.dup(2)
    try:
        if quiet:
            os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
            # Its libraries print as they load, before they read that level.
            with open(os.devnull, "wb") as null:
                os.dup2(null.fileno(), 2)
        import tensorflow as tf
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)
    if quiet:
        tf.get_logger().setLevel("ERROR")
    _keep_small_buffers()


def _keep_small_buffers() -> None:
    """XLA takes scratch from malloc in every step of a recurrence.

    Left alone, glibc maps fresh pages each time, which costs a quarter of a step.
    """
    if platform.libc_ver()[0] == "glibc":
        m_trim_threshold, m_mmap_threshold = -1, -3
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(m_mmap_threshold, 8 << 20)
        mallopt(m_trim_threshold, 32 << 20)
