"""Runs a network's ONNX form, which needs neither TensorFlow nor Keras."""

import zlib
from pathlib import Path
from typing import Any

import numpy as np

from tf_summ.data.batcher import Article

OUTPUTS = ("words", "bigrams", "length")
# A model beside a checkpoint calls that checkpoint's data file by this name, and has
# the file's CRC-32 under that key.
DATA_NAME, CHECKSUM = "weights", "weights_crc32"


def model_file(prefix: Path) -> Path:
    """Of the checkpoint with that prefix."""
    return prefix.with_name(f"{prefix.name}.onnx")


def data_file(prefix: Path) -> Path:
    return prefix.with_name(f"{prefix.name}.data-00000-of-00001")


class StaleModelError(Exception):
    """The model is damaged, or was made from other weights than those beside it."""


class PortableNetwork:
    def __init__(self, model: bytes, weights: Path | None = None) -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # Processes share the work better than threads do, and a session without a
        # thread pool survives a fork.
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        data = weights.read_bytes() if weights else b""
        if weights:
            options.add_external_initializers_from_files_in_memory(
                [DATA_NAME], [data], [len(data)]
            )
        try:
            self._session: Any = onnxruntime.InferenceSession(
                model, options, ["CPUExecutionProvider"]
            )
        except Exception as error:  # Its errors have no common base but this.
            raise StaleModelError(error) from error
        checksum = self._session.get_modelmeta().custom_metadata_map.get(CHECKSUM)
        if weights and checksum != str(zlib.crc32(data)):
            raise StaleModelError(f"It does not belong to {weights}.")

    def importance(self, article: Article) -> list[np.ndarray]:
        """As `models.Network.importance`."""
        return self._session.run(OUTPUTS, article._asdict())
