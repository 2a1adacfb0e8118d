"""A run's folder: its settings, vocabulary and checkpoints."""

import dataclasses
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tf_summ import models
from tf_summ.common import files
from tf_summ.common.errors import UserError
from tf_summ.config import FIELDS, HARDWARE, Config
from tf_summ.data.vocab import Vocab
from tf_summ.models.network import AnyNetwork
from tf_summ.runs.checkpoints import Checkpoint, Store
from tf_summ.text import styles

log = logging.getLogger(__name__)

FORMAT_VERSION = 1


class RunFolder:
    """The layout of a run. Nothing in it records where it is, so it can be moved."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.config_file = path / "config.json"
        self.vocab_file = path / "vocab"
        self.demo_data = path / "demo_data"
        self.latest = Store(path / "train", index="checkpoint", stem="model.ckpt")
        self.best = Store(path / "eval", index="checkpoint_best", stem="bestmodel")
        self.epochs = Store(path / "epochs", "checkpoint", "model.ckpt", keep=0)
        self.metadata_file = self.latest.folder / "vocab_metadata.tsv"

    @property
    def trained_at(self) -> float:
        """When it last got a checkpoint; 0 if it has none."""
        indices = [s.index for s in (self.latest, self.best) if s.index.exists()]
        return indices[0].stat().st_mtime if indices else 0

    def saved_settings(self) -> dict[str, Any]:
        """The fields of config.json; none for a run of the original's."""
        if not self.config_file.exists():
            return {}
        saved: dict[str, Any] = files.read_json(self.config_file)
        known = FIELDS | {"demo"}
        if saved.pop("format_version", None) != FORMAT_VERSION or saved.keys() - known:
            raise UserError(
                f"{self.config_file} has a format or settings that this version does "
                "not know; upgrade tf_summ, or undo any edit to it."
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
            found = self.best.current() or self.latest.current()
        else:
            raise UserError(f"--checkpoint is {which}; give best, latest or a step.")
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
    initial: Checkpoint | None = None  # Another run's weights, for a new run.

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
        words = "".join(f"{word}\n" for word in self.vocab.words)
        files.write_text(self.folder.metadata_file, words)
        header = {"format_version": FORMAT_VERSION, "demo": self.demo}
        settings = dataclasses.asdict(self.config)
        for name in HARDWARE:
            del settings[name]
        files.write_json(self.folder.config_file, header | settings)

    def new_network(self, coverage: bool) -> AnyNetwork:
        period = self.vocab.to_ids(["."])[0] or -1
        config = self.config.replace(coverage=coverage)
        return models.build(config, len(self.vocab), period)

    def network(self, checkpoint: Checkpoint) -> AnyNetwork:
        """The network as it was at a checkpoint, which may precede its coverage."""
        network = self.new_network(self.config.coverage and checkpoint.has_coverage)
        checkpoint.restore(network.stored_weights())
        log.info("Loaded %s.", checkpoint.prefix)
        return network
