"""Decides which of train, val and test each story belongs to."""

import hashlib
import json
import logging
import os
import re
import tempfile
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from data_prep.sources import Story
from tf_summ.common import files
from tf_summ.common.errors import UserError
from tf_summ.text.stories import is_story

log = logging.getLogger("tf_summ.data_prep")

SPLITS = ("train", "val", "test")
RANDOM = "random"  # The --split that overrides the data's own.
_SPLIT_OF_WORD = {
    word: split
    for split, words in [
        ("train", "train training trainset"),
        ("val", "val valid validation validate valset dev devset development"),
        ("test", "test testing testset"),
    ]
    for word in words.split()
}
_FIX = (
    "name each part train, val or test, or leave it out, or give "
    f"--split={RANDOM} to reshuffle everything."
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")  # Also parts "newsTrain".


def at_random(article: str, seed: int) -> str:
    """Draws 90:5:5 by the article itself, so that its copies share one split."""
    digest = hashlib.sha256(f"{seed} {article}".encode()).digest()
    return {0: "val", 1: "test"}.get(int.from_bytes(digest) % 20, "train")


def as_named(sources: Mapping[Path, Iterable[Story]]) -> Iterator[Story]:
    """Keeps the splits that data came with; if it has none, stories get none.

    The innermost name decides: a row's `split` or a story's folder, then the source's
    name, then its folders. Data of which only a part is named is refused.
    """
    by_path = _by_path(list(sources))
    lone_name = ""
    if len(names := set(by_path.values())) == 1:
        # One name divides nothing: a lone train.csv is all the data there is.
        lone_name, by_path = names.pop(), dict.fromkeys(sources, "")
    firsts: dict[bool, Path] = {}  # The first source with a split, and without.

    def check(path: Path, split: str) -> None:
        firsts.setdefault(bool(split), path)
        if split and split not in SPLITS:
            raise UserError(f"{path} names more than one split ({split}); {_FIX}")
        if len(firsts) == 2:
            rest = "the rest" if firsts[True] == firsts[False] else firsts[False]
            raise UserError(
                f"Data in {firsts[True]} is named for a split, but not {rest}; {_FIX}"
            )

    for path, split in by_path.items():  # Now, not after the earlier files' work.
        check(path, split)
    firsts.clear()
    for path, stories in sources.items():
        for story in stories:
            split = _named(story.labels) or by_path[path]
            if not firsts:
                _announce(split, path, lone_name)
            check(path, split)
            yield story._replace(split=split)


def _by_path(sources: list[Path]) -> dict[Path, str]:
    """Folders that all sources share, such as /home/dev, name no split."""
    paths = [Path(os.path.abspath(source)) for source in sources]
    shared = set.intersection(*(set(path.parents) for path in paths))
    return {
        source: _named(
            [folder.name for folder in reversed(path.parents) if folder not in shared]
            + ([] if is_story(path) else [path.name])  # "train_crash.story"
        )
        for source, path in zip(sources, paths, strict=True)
    }


def _named(names: Sequence[str]) -> str:
    """The splits in the last name that holds any, such as "val" or "test, train"."""
    for name in reversed(names):
        words = map(str.lower, _WORD.findall(name))
        if found := {_SPLIT_OF_WORD[word] for word in words if word in _SPLIT_OF_WORD}:
            return ", ".join(sorted(found))
    return ""


def _announce(split: str, path: Path, lone_name: str) -> None:
    if split:
        log.info("Keeping the data's own splits.")
    elif lone_name in SPLITS:
        log.warning(
            "warning: %s is named like one split, but is split at random; to keep it "
            "whole, give --split=%s.",
            *(path, lone_name),
        )
    else:
        log.info("Splitting at random, by --seed.")


class UrlLists:
    """The official splits: a story's name or id is the SHA-1 of a line in a list."""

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
                if not story.name:
                    raise UserError(
                        "A table's row has no 'id', which --url_lists needs: the "
                        "SHA-1 of its URL. Add the column, or leave the flag out."
                    )
                if story.name in offsets:
                    skipped["named like an earlier story"] += 1
                elif story.name in self._splits:
                    offsets[story.name] = waiting.tell()
                    waiting.write(json.dumps(story).encode() + b"\n")
                elif lists_train:
                    skipped["in no URL list"] += 1
                else:
                    yield story._replace(split="train")
            self._check_found(offsets)
            for name, split in self._splits.items():
                if name in offsets:
                    waiting.seek(offsets[name])
                    yield Story(*json.loads(waiting.readline()))._replace(split=split)

    def _check_found(self, found: Collection[str]) -> None:
        if not found:
            raise UserError(
                f"No story's name or row's 'id' is the SHA-1 of a URL in {self._folder}"
                "; give the lists of this data, or leave --url_lists out."
            )
        if missing := self._splits.keys() - set(found):
            log.warning(
                "warning: %s of the %s stories in %s are not in the input, such as "
                "%s, so these are not the whole official splits.",
                *(f"{len(missing):,}", f"{len(self._splits):,}", self._folder),
                min(missing),
            )
