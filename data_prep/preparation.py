"""One preparation, from the sources to the closing count."""

import dataclasses
import logging
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from data_prep import download, output, pairs, sources, splits
from data_prep.sources import Story
from tf_summ.common.errors import UserError

log = logging.getLogger("tf_summ.data_prep")

_PROGRESS_INTERVAL_S = 10
_NO_ARTICLE = "with an empty article"
_NO_HIGHLIGHTS = "without highlights"


@dataclasses.dataclass(frozen=True)
class Job:
    folder: Path
    style: str
    columns: tuple[str, str]
    split: str  # Of all input; or `splits.RANDOM`; or empty.
    url_lists: splits.UrlLists | None
    seed: int

    def run(self, paths: list[Path]) -> None:
        """Prepares the sources in `paths`, or the download if there are none."""
        wanted = [self.split] if self.split in splits.SPLITS else splits.SPLITS
        skipped: Counter[str] = Counter()
        lacking: Counter[str] = Counter()
        with output.draft(self.folder, wanted, self.style) as draft:
            stories = self._stories(paths or download.fetch())
            if self.url_lists:
                stories = self.url_lists.arrange(
                    _with_progress(stories, "read"), draft, skipped
                )
            writer = output.Writer(draft)
            tokenized = pairs.tokenized(stories, self.style)
            for split, pair in _with_progress(tokenized, "tokenised"):
                writer.add(split or splits.at_random(pair.article, self.seed), pair)
                if not all(pair):
                    lacking[_NO_HIGHLIGHTS if pair.article else _NO_ARTICLE] += 1
            if lacking[_NO_ARTICLE] == writer.pairs.total():
                raise UserError(
                    f"The input gives no articles. Skipped {_tally(skipped)}."
                )
            writer.finish()

        if empty := [split for split in wanted if not writer.pairs[split]]:
            log.warning(
                "warning: nothing fell to %s; fill a split with --split=%s.",
                *(" or ".join(empty), empty[0]),
            )
        if not paths and not self.url_lists:
            log.info("The rows are in the Hub's order; --url_lists gives See et al.'s.")
        kept = Counter({split: writer.pairs[split] for split in wanted})
        print(f"Kept {_tally(kept)}; {writer.tokens:,} {self.style} tokens.")
        if lacking.total():
            print(f"Incomplete but kept {_tally(lacking)}.")
        print(f"Skipped {_tally(skipped)}.")

    def _stories(self, paths: list[Path]) -> Iterator[Story]:
        found = {path: sources.read(path, self.columns) for path in paths}
        if not self.split and not self.url_lists:
            return splits.as_named(found)
        split = "" if self.split == splits.RANDOM else self.split
        return (s._replace(split=split) for each in found.values() for s in each)


def _with_progress[T](stories: Iterable[T], verb: str) -> Iterator[T]:
    """A stream's length is unknown until its end, so this gives a count and a pace."""
    started = shown_at = time.monotonic()
    for count, story in enumerate(stories, 1):
        if (now := time.monotonic()) - shown_at >= _PROGRESS_INTERVAL_S:
            shown_at = now
            log.info(
                "%s %s  %.0f a second", verb, f"{count:,}", count / (now - started)
            )
        yield story


def _tally(counts: Counter[str]) -> str:
    """Such as "5 (3 train, 2 test)"."""
    parts = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    return f"{counts.total():,} ({parts})" if parts else "0"
