"""Checkpoints in the original's format: TensorFlow bundles of named tensors.

Ours hold one more tensor, of JSON notes. Reading a checkpoint runs no code from it.
"""

import contextlib
import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tf_summ import files
from tf_summ.errors import UserError
from tf_summ.models import pointer_generator

KEEP = 3
_NOTES = "tf_summ/notes"
_STEP = "global_step"
# The original applies these as convolutions, and so stores them with four axes.
_CONVOLUTIONS = (pointer_generator.W_H, pointer_generator.W_C)

Variables = Mapping[str, keras.Variable]


class Checkpoint:
    def __init__(self, prefix: Path) -> None:
        self.prefix = prefix
        with self._reading():
            self._reader = tf.train.load_checkpoint(str(prefix))
            self.shapes: dict[str, list[int]] = self._reader.get_variable_to_shape_map()
            self.step = int(self._reader.get_tensor(_STEP))
            self.is_ours = _NOTES in self.shapes
            self.notes: dict[str, Any] = (
                json.loads(self._reader.get_tensor(_NOTES)) if self.is_ours else {}
            )

    @property
    def label(self) -> str:
        """What names it in a decode folder: usually its step."""
        return self.prefix.name.rpartition("-")[2]

    @property
    def has_coverage(self) -> bool:
        return any(map(is_coverage, self.shapes))

    def digest(self) -> str:
        """Tells these weights from others: the index holds each tensor's checksum."""
        return hashlib.sha256(Path(f"{self.prefix}.index").read_bytes()).hexdigest()[
            :16
        ]

    def restore(self, variables: Variables) -> None:
        for name, variable in variables.items():
            with self._reading():
                value = self._reader.get_tensor(name)
            if value.squeeze().shape != tuple(n for n in variable.shape if n != 1):
                raise UserError(
                    f"{self.prefix} holds {name} with shape {value.shape}, not "
                    f"{tuple(variable.shape)}; it belongs to another run."
                )
            variable.assign(value.reshape(variable.shape))

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (tf.errors.OpError, IndexError, RuntimeError, ValueError) as error:
            cause = str(error).strip().splitlines()[0]
            raise UserError(
                f"Cannot read the checkpoint {self.prefix} ({cause}); restore its "
                "files, or name another with --checkpoint."
            ) from error


def is_coverage(name: str) -> bool:
    return "/coverage/" in name


class Store:
    """A folder of checkpoints, with an index file that names the current one."""

    def __init__(self, folder: Path, index: str, stem: str) -> None:
        self.folder = folder
        self.index = folder / index
        self.stem = stem

    def current(self) -> Checkpoint | None:
        names = self._listed("model_checkpoint_path")
        return Checkpoint(self.folder / names[0]) if names else None

    def at(self, step: int) -> Checkpoint | None:
        found = sorted(self.folder.glob(f"*-{step}.index"))
        return Checkpoint(found[0].with_suffix("")) if found else None

    def save(
        self, variables: Variables, step: int, notes: dict[str, Any], name: str = ""
    ) -> Path:
        """Writes a checkpoint, then makes it current, then drops the oldest."""
        prefix = self.folder / (name or f"{self.stem}-{step}")
        tensors = {_STEP: np.int32(step), _NOTES: json.dumps(notes)}
        for key, variable in variables.items():
            tensors[key] = value = tf.convert_to_tensor(variable)
            if key.startswith(_CONVOLUTIONS):
                tensors[key] = tf.reshape(
                    value, [*[1] * (4 - value.ndim), *value.shape]
                )
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            tf.raw_ops.SaveV2(
                prefix=str(prefix),
                tensor_names=list(tensors),
                shape_and_slices=[""] * len(tensors),
                tensors=list(map(tf.convert_to_tensor, tensors.values())),
            )
        except tf.errors.OpError as error:
            raise UserError(f"Cannot write {prefix}: {error.message}") from error

        older = [
            n for n in self._listed("all_model_checkpoint_paths") if n != prefix.name
        ]
        names = [*older, prefix.name]
        lines = [f'model_checkpoint_path: "{prefix.name}"\n']
        lines += [f'all_model_checkpoint_paths: "{n}"\n' for n in names[-KEEP:]]
        files.write_text(self.index, "".join(lines))
        for old in names[:-KEEP]:
            self._discard(old)
        return prefix

    def _listed(self, key: str) -> list[str]:
        """File names alone: the original writes paths, which a move makes wrong."""
        text = files.read_text(self.index) if self.index.exists() else ""
        return re.findall(rf'^{key}: "(?:.*[/\\])?(.+)"', text, re.MULTILINE)

    def _discard(self, name: str) -> None:
        """Deletes only what we wrote: the original's may be the user's only copy."""
        with contextlib.suppress(UserError):
            if Checkpoint(self.folder / name).is_ours:
                for path in self.folder.glob(f"{name}.*"):
                    path.unlink()
