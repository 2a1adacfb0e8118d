"""Opens a run's search, on ONNX Runtime where it can and else on TensorFlow."""

import contextlib
from pathlib import Path
from typing import TYPE_CHECKING

from tf_summ.common import backend
from tf_summ.config import Config, Flags
from tf_summ.decoding.extractor import Extractor
from tf_summ.inference.portable import (
    PortableNetwork,
    StaleModelError,
    data_file,
    model_file,
)
from tf_summ.runs import settings
from tf_summ.runs.run import Run

if TYPE_CHECKING:
    from tf_summ.decoding.searches import Search


def is_light(config: Config, flags: Flags) -> bool:
    return config.is_portable and config.extracts and flags.get("runtime") != "keras"


def without_tensorflow(run: Run, flags: Flags) -> Extractor | None:
    """None if the run needs TensorFlow, if only to write its ONNX model."""
    if not is_light(run.config, flags):
        return None
    prefix = run.folder.prefix(flags.get("checkpoint", ""))
    with contextlib.suppress(OSError, StaleModelError):
        if prefix is None:
            return _extractor(run, run.folder.portable_file.read_bytes(), None)
        return _extractor(run, model_file(prefix).read_bytes(), data_file(prefix))
    return None


def with_tensorflow(run: Run, flags: Flags) -> Search:
    backend.load_tensorflow()
    from tf_summ.decoding import searches
    from tf_summ.models.loading import load_network

    checkpoint = settings.checkpoint(run, flags)
    if is_light(run.config, flags):
        from tf_summ.export import onnx_model

        model = onnx_model.write_beside(run, checkpoint)
        return _extractor(run, model, data_file(checkpoint.prefix))
    network = load_network(run, checkpoint)
    # The limits are each call's own, and count the words of the written text.
    config = network.config.replace(max_words=0, max_sentences=0)
    return searches.build(network, run.vocab, config)


def _extractor(run: Run, model: bytes, data: Path | None) -> Extractor:
    network = PortableNetwork(model, data)
    return Extractor(network.importance, run.vocab, run.config, fixed_shapes=False)
