"""Decides which of train, val and test each story belongs to."""

import hashlib
import json
import logging
import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from data_prep.sources import Story
from tf_summ.common import files
from tf_summ.common.errors import UserError

log = logging.getLogger("tf_summ.data_prep")

SPLITS = ("train", "val", "test")
_SPLIT_NAME = re.compile(
    r"(?:(?P<train>train)|(?P<val>val|valid|validation|dev)|(?P<test>test))"
    r"(?:-\d+-of-\d+.*)?"  # A shard's number.
)


def at_random(article: str, seed: int) -> str:
    """Draws 90:5:5 by the article itself, so that its copies share one split."""
    digest = hashlib.sha256(f"{seed} {article}".encode()).digest()
    return {0: "val", 1: "test"}.get(int.from_bytes(digest) % 20, "train")


def by_file_name(sources: Sequence[Path]) -> dict[Path, str]:
    """Each source's split, if the sources are a data set that is split already."""
    named = {
        source: str(match.lastgroup)
        for source in sources
        if (match := _SPLIT_NAME.fullmatch(source.name.lower().partition(".")[0]))
    }
    return named if len(named) == len(sources) and len({*named.values()}) > 1 else {}


class UrlLists:
    """The official splits: a story's name is the SHA-1 of its line in a list."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._splits: dict[str, str] = {}  # By story name, in the lists' order.
        for split in SPLITS:
            path = folder / f"all_{split}.txt"
            if path.is_file():
                for url in files.read_text(path).split():
                    self._splits[hashlib.sha1(url.encode()).hexdigest()] = split
            elif split != "train":
                raise UserError(
                    f"--url_lists={folder} has no {path.name}; give the url_lists "
                    "folder of github.com/abisee/cnn-dailymail."
                )

    def arrange(
        self, stories: Iterable[Story], scratch: Path, skipped: Counter[str]
    ) -> Iterator[Story]:
        """Gives stories their split, and the lists' order, which numbers the outputs.

        An archive has an order of its own, so listed stories wait in a file.
        """
        lists_train = "train" in self._splits.values()
        offsets: dict[str, int] = {}
        with tempfile.TemporaryFile(dir=scratch) as waiting:
            for story in stories:
                if story.name in offsets:
                    skipped["named like an earlier story"] += 1
                elif story.name in self._splits:
                    offsets[story.name] = waiting.tell()
                    waiting.write(json.dumps(story).encode() + b"\n")
                elif lists_train:
                    skipped["in no URL list"] += 1
                else:
                    yield story._replace(split="train")
            self._warn_of_missing(offsets)
            for name, split in self._splits.items():
                if name in offsets:
                    waiting.seek(offsets[name])
                    yield Story(*json.loads(waiting.readline()))._replace(split=split)

    def _warn_of_missing(self, found: Iterable[str]) -> None:
        if missing := self._splits.keys() - found:
            log.warning(
                "warning: %s of the %s stories in %s are not in the input, such as "
                "%s.story, so these are not the whole official splits.",
                *(f"{len(missing):,}", f"{len(self._splits):,}", self._folder),
                min(missing),
            )
