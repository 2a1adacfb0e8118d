"""A run's folder: its settings, vocabulary and checkpoints."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tf_summ.common import files
from tf_summ.common.errors import UserError
from tf_summ.config import CONFIG_CLASSES, Config, all_settings
from tf_summ.data.vocab import Vocab
from tf_summ.runs.checkpoints import Checkpoint, Store
from tf_summ.runs.training_record import TrainingRecord
from tf_summ.text import styles

FORMAT_VERSION = 1


class RunFolder:
    """The layout of a run. Nothing in it records where it is, so it can be moved."""

    def __init__(self, path: Path, decodes: Path | None = None) -> None:
        """`decodes` is where its decode folders go, if not in it."""
        self.path = path
        self.decodes = decodes or path
        self.portable_file = path / "model.onnx"  # An export has it for its weights.
        self.config_file = path / "config.json"
        self.vocab_file = path / "vocab"
        self.demo_data = path / "demo_data"
        self.latest = Store(path / "train", index="checkpoint", stem="model.ckpt")
        self.best = Store(path / "eval", index="checkpoint_best", stem="bestmodel")
        self.epochs = Store(path / "epochs", "checkpoint", "model.ckpt", keep=0)
        self.metadata_file = self.latest.folder / "vocab_metadata.tsv"
        self.record = TrainingRecord(path / "trained_articles")

    @property
    def trained_at(self) -> float:
        """When it last got a checkpoint; 0 if it has none."""
        stores = (self.latest, self.best, self.epochs)
        exported = self.portable_file.exists() and self.portable_file.stat().st_mtime
        return next(filter(None, map(Store.saved_at, stores)), float(exported))

    def prefix(self, which: str = "") -> Path | None:
        """What `checkpoint` opens if nothing is damaged, without TensorFlow."""
        stores = {"best": [self.best], "latest": [self.latest]}.get(which)
        for store in stores or (self.best, self.latest, self.epochs):
            for name in store.names():
                if stores or not which or name.endswith(f"-{which}"):
                    return store.folder / name
        return self.path / "none" if which else None

    def resume_point(self) -> Checkpoint | None:
        """The latest checkpoint. Without one, whatever weights the run still has."""
        return self.latest.current() or self.best.current() or self.epochs.current()

    def saved_settings(self) -> dict[str, Any]:
        """The fields of config.json; none for a run of the original's."""
        if not self.config_file.exists():
            return {}
        saved = files.read_object(self.config_file)
        if (network := saved.get("network", "pg")) not in list(CONFIG_CLASSES):
            raise UserError(
                f"{self.path} needs the network '{network}', which is not tf_summ's "
                "own; give --extension=FILE.py, or import its module first."
            )
        known = {*all_settings(), "demo"}
        if saved.pop("format_version", None) != FORMAT_VERSION or saved.keys() - known:
            raise UserError(
                f"{self.config_file} has a format or settings that this version does "
                "not know; upgrade tf_summ, or undo any edit to it."
            )
        settings = all_settings()
        for name in saved.keys() & settings.keys():
            kind = type(settings[name].default)
            if not isinstance(saved[name], (float, int) if kind is float else kind):
                raise UserError(
                    f"{self.config_file} has {name} as {saved[name]!r}, which is no "
                    f"{kind.__name__}; undo any edit to it."
                )
        return saved

    def checkpoint(self, which: str = "") -> Checkpoint:
        """`best`, `latest` or a step; by default the best, else the latest."""
        if which.isdecimal():
            step = int(which)
            found = self.best.at(step) or self.latest.at(step) or self.epochs.at(step)
        elif which in ("best", "latest"):
            found = (self.best if which == "best" else self.latest).current()
        elif not which:
            found = self.best.current() or self.resume_point()
        else:
            raise UserError(f"--checkpoint is {which}; give best, latest or a step.")
        if found is None and self.portable_file.exists():
            raise UserError(
                f"{self.path} is an export, which can only extract, and only while its "
                f"{self.portable_file.name} is whole; use the run that it came from."
            )
        if found is None:
            names = sorted(path.stem for path in self.path.glob("*/*.index"))
            raise UserError(
                f"{self.path} has no checkpoint '{which or 'latest'}'; it has "
                f"{', '.join(names) or 'none'}. Train first, or change --checkpoint."
            )
        return found


@dataclass(frozen=True)
class Run:
    """A run as one command sees it, with that command's flags applied."""

    folder: RunFolder
    config: Config
    vocab: Vocab
    demo: bool  # Whether it learns from the generated corpus.
    source: RunFolder | None = None  # The run whose weights a new one starts from.

    @property
    def token_style(self) -> str:
        """It follows from the vocabulary, wherever the data was prepared."""
        return styles.detect(self.vocab.words)

    @property
    def train_path(self) -> str:
        return self._demo_path("train") if self.demo else self.config.data_path

    @property
    def val_path(self) -> str:
        """Empty if there is no validation data."""
        return self.config.val_path or (self._demo_path("val") if self.demo else "")

    def _demo_path(self, split: str) -> str:
        return str(self.folder.demo_data / f"{split}_000.bin")

    def save(self) -> None:
        self.vocab.save(self.folder.vocab_file)
        header = {"format_version": FORMAT_VERSION, "demo": self.demo}
        files.write_json(self.folder.config_file, header | self.config.saved())
