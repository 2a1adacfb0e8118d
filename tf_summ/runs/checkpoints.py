"""Checkpoints in the original's format: TensorFlow bundles of named tensors.

Ours hold one more tensor, of JSON notes. Reading a checkpoint runs no code from it.
"""

import contextlib
import glob
import hashlib
import json
import logging
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tf_summ.common import files
from tf_summ.common.errors import UserError
from tf_summ.runs import bundle
from tf_summ.see2017.weight_names import CONVOLUTIONS, is_coverage

log = logging.getLogger(__name__)

_NOTES = "tf_summ/notes"
_STEP = "global_step"

# Checkpoints that need not be read through again, unless their files change.
_verified: set[object] = set()

Variables = Mapping[str, Any]  # Keras's, by their names in a checkpoint.


class Checkpoint:
    def __init__(self, prefix: Path) -> None:
        self.prefix = prefix
        with bundle.reading(self.prefix) as reader:
            self.shapes: dict[str, list[int]] = reader.get_variable_to_shape_map()
            self.step = int(reader.get_tensor(_STEP))
            self.is_ours = _NOTES in self.shapes
            self.notes: dict[str, Any] = (
                json.loads(reader.get_tensor(_NOTES)) if self.is_ours else {}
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

    def verified(self) -> Checkpoint:
        """Reads every tensor, which checks it against its checksum."""
        parts = self.prefix.parent.glob(f"{glob.escape(self.prefix.name)}.data-*")
        stamp = (self.digest(), *((part, part.stat().st_ctime_ns) for part in parts))
        if stamp not in _verified:
            with bundle.reading(self.prefix) as reader:
                for name in self.shapes:
                    reader.get_tensor(name)
            _verified.add(stamp)
        return self

    def restore(self, variables: Variables) -> None:
        with bundle.reading(self.prefix) as reader:
            for name, variable in variables.items():
                if name not in self.shapes:
                    raise UserError(
                        f"{self.prefix} has no weight {name}; the network's code has "
                        "changed since it was trained, or it belongs to another run."
                    )
                value = reader.get_tensor(name)
                if value.squeeze().shape != tuple(n for n in variable.shape if n != 1):
                    raise UserError(
                        f"{self.prefix} holds {name} with shape {value.shape}, not "
                        f"{tuple(variable.shape)}; it belongs to another run."
                    )
                variable.assign(value.reshape(variable.shape))


def _tensors(variables: Variables, prefix: Path) -> dict[str, Any]:
    """They share the variables' memory, where arrays would be copies."""
    import tensorflow as tf

    tensors = {}
    for name, variable in variables.items():
        tensors[name] = value = tf.convert_to_tensor(variable)
        if not np.isfinite(value.numpy()).all():
            raise UserError(
                f"{name} is not finite, so {prefix} is not saved; lower --lr."
            )
        if name.startswith(CONVOLUTIONS):
            tensors[name] = tf.reshape(value, [*[1] * (4 - value.ndim), *value.shape])
    return tensors


class Store:
    """A folder of checkpoints, with an index file that names the current one."""

    def __init__(self, folder: Path, index: str, stem: str, keep: int = 3) -> None:
        """`keep` is how many stay; 0 for all."""
        self.folder = folder
        self.index = folder / index
        self.stem = stem
        self.keep = keep
        self._fallbacks: set[str] = set()

    def current(self) -> Checkpoint | None:
        """The newest whole checkpoint. If none is whole, the newest one's error."""
        newest_first = self.names()
        errors = []
        for name in dict.fromkeys(newest_first):
            try:
                found = Checkpoint(self.folder / name).verified()
            except UserError as error:
                errors.append(error)
                continue
            if errors and name not in self._fallbacks:
                self._fallbacks.add(name)
                log.warning(
                    "%s is damaged, so %s stands in.",
                    self.folder / newest_first[0],
                    name,
                )
            return found
        if errors:
            raise errors[0]
        return None

    def names(self) -> list[str]:
        """Of its checkpoints, whole or not; the current one first."""
        return self._listed("model_checkpoint_path") + self._names()[::-1]

    def usable(self) -> Checkpoint | None:
        """As `current`, for a caller that can do without: damage is only logged."""
        try:
            return self.current()
        except UserError:
            if "" not in self._fallbacks:
                self._fallbacks.add("")
                log.warning("%s has no whole checkpoint left.", self.folder)
            return None

    def saved_at(self) -> float:
        """When it last got a checkpoint; 0 if it has none."""
        paths = [self.index] if self.index.exists() else self.folder.glob("*.index")
        return max((path.stat().st_mtime for path in paths), default=0)

    def all(self) -> list[Checkpoint]:
        """Oldest first."""
        return [Checkpoint(self.folder / n) for n in self._names()]

    def at(self, step: int) -> Checkpoint | None:
        found = sorted(self.folder.glob(f"*-{step}.index"))
        return Checkpoint(found[0].with_suffix("")) if found else None

    def save(
        self, variables: Variables, step: int, notes: dict[str, Any], name: str = ""
    ) -> Path:
        """Writes a checkpoint, then makes it current, then drops the oldest."""
        prefix = self.folder / (name or f"{self.stem}-{step}")
        # A trainer and a watching eval may both be saving a best.
        with files.locked(self.folder, wait=True):
            header = {_STEP: np.int32(step), _NOTES: json.dumps(notes)}
            bundle.write(prefix, header | _tensors(variables, prefix))
            self._make_current(prefix)
        return prefix

    def _make_current(self, prefix: Path) -> None:
        names = [*(n for n in self._names() if n != prefix.name), prefix.name]
        lines = [f'model_checkpoint_path: "{prefix.name}"\n']
        lines += [f'all_model_checkpoint_paths: "{n}"\n' for n in names[-self.keep :]]
        files.write_text(self.index, "".join(lines))
        for old in names[: -self.keep]:
            self._discard(old)

    def _names(self) -> list[str]:
        """Oldest first. Without the index file, the checkpoints on disk count."""
        if listed := self._listed("all_model_checkpoint_paths"):
            return listed
        found = [path.stem for path in self.folder.glob("*.index")]
        return sorted(found, key=lambda n: (list(map(int, re.findall(r"\d+", n))), n))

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
