"""Summaries of raw text, for Python programs and for summarize mode."""

import dataclasses
import functools
import itertools
import logging
import math
import os
import random
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, cast, overload

from tf_summ.common import backend
from tf_summ.common.errors import UserError
from tf_summ.config import Flags, all_settings
from tf_summ.data.records import Pair
from tf_summ.decoding.extractor import BATCH, Extractor
from tf_summ.extraction.limits import Limits
from tf_summ.inference import forks, runtimes
from tf_summ.runs import paths, settings
from tf_summ.runs.keywords import as_flags
from tf_summ.runs.run import Run
from tf_summ.text import article as raw
from tf_summ.text import language, markup, quoting, readable, restore
from tf_summ.text.readable import Summary
from tf_summ.text.tables import MAX_CHARACTERS

if TYPE_CHECKING:
    from tf_summ.decoding.decoder import Decoder
    from tf_summ.decoding.searches import Search

log = logging.getLogger(__name__)


class Summarizer:
    """Loads once, then summarises any number of texts.

    It can be pickled, as the place of its run and its flags, and it survives a fork.
    """

    def __init__(self, run: Run, flags: Flags) -> None:
        """`flags` are those that opened the run."""
        self.run = run
        self.is_light = runtimes.is_light(run.config, flags)
        self._read = raw.reader(run.token_style)
        self._expects_english = language.is_english_vocabulary(run.vocab.words)
        # A copy must open these weights, even if training has found better ones.
        prefix = run.folder.prefix(flags.get("checkpoint", ""))
        self._search: Search | None = runtimes.without_tensorflow(run, flags)
        if not (self._search or forks.tensorflow_is_unsafe()):
            backend.load_tensorflow()
            prefix = settings.checkpoint(run, flags).prefix
            self._search = runtimes.with_tensorflow(run, flags)
        step = prefix.name.rpartition("-")[2] if prefix else ""
        known = all_settings().keys() | settings.OPENING_FLAGS.keys()
        self._flags = {name: flags[name] for name in sorted(known & flags.keys())}
        self._flags |= {"checkpoint": step} if step.isdecimal() else {}
        is_shipped = run.folder.path == paths.SHIPPED
        self._place = "shipped" if is_shipped else run.folder.path.absolute()
        self._identity = random.SystemRandom().getrandbits(64)

    @classmethod
    def load(
        cls, run_dir: str | os.PathLike[str] | None = None, **flags: Any
    ) -> Summarizer:
        """Opens a run; by default the one trained last in log/, else the shipped model.

        Args:
            run_dir: The run's folder, or "shipped" for the packaged model.
            **flags: Those of the command line, such as `max_words=40`.
        """
        flags = as_flags(flags, settings.OPENING_FLAGS)
        if run_dir is not None:
            flags |= paths.as_flags(run_dir)
        return cls(settings.for_decoding(flags), flags)

    def __reduce__(self) -> tuple[Any, ...]:
        return _copy, (self._identity, self._place, tuple(self._flags.items()))

    @overload
    def summarize(  # type: ignore[overload-overlap]
        self,
        texts: str,
        max_words: int | None = ...,
        max_sentences: int | None = ...,
        min_words: int | None = ...,
    ) -> str: ...
    @overload
    def summarize(
        self,
        texts: Iterable[str],
        max_words: int | None = ...,
        max_sentences: int | None = ...,
        min_words: int | None = ...,
    ) -> list[str]: ...

    def summarize(
        self,
        texts: str | Iterable[str],
        max_words: int | None = None,
        max_sentences: int | None = None,
        min_words: int | None = None,
    ) -> str | list[str]:
        """A summary of one text, or a list of them. An empty text gives "".

        No limit cuts inside a sentence. If none fits, the shortest good one is given.
        """
        summaries = list(self.explain(texts, max_words, max_sentences, min_words))
        if foreign := sum(summary.foreign for summary in summaries):
            log.warning("%s (%d of %d).", language.NOTICE, foreign, len(summaries))
        found = [summary.text for summary in summaries]
        return (
            found
            if isinstance(texts, Iterable) and not isinstance(texts, str)
            else found[0]
        )

    def explain(
        self,
        texts: str | Iterable[str],
        max_words: int | None = None,
        max_sentences: int | None = None,
        min_words: int | None = None,
    ) -> Iterator[Summary]:
        """Yields each summary with what it copied and what is doubtful in it."""
        limits = self.check(
            [], max_words=max_words, max_sentences=max_sentences, min_words=min_words
        )
        # Going through a dict or a DataFrame would give its keys.
        if isinstance(texts, Mapping) or hasattr(texts, "columns"):
            raise UserError(
                f"Give texts, such as a column, not a {type(texts).__name__}."
            )
        many = isinstance(texts, Iterable) and not isinstance(texts, str | bytes)
        checked = itertools.starmap(_checked, enumerate(texts if many else [texts]))
        size = self._search.batch_size if self._search else BATCH
        while group := list(itertools.islice(checked, size)):
            if self._search and (self.is_light or not forks.tensorflow_is_unsafe()):
                yield from self._summaries(group, limits)
            else:
                yield from forks.in_fresh_process(self._summaries, group, limits)

    def check(self, texts: Iterable[str], **limits: int | None) -> Limits:
        """Refuses what `explain` would refuse, and gives the limits in force."""
        for index, text in enumerate(texts):
            _checked(index, text)
        given = as_flags(limits, {})
        config = self.run.config.replace(**given)
        return (
            settings.for_extraction(config, given) if "min_words" in given else config
        ).limits

    def _summaries(self, texts: list[str], limits: Limits) -> list[Summary]:
        prose = list(map(markup.prose, texts))
        foreign = [self._expects_english > language.is_english(t) for t in prose]
        if self.run.config.extracts:
            summaries = self._extracts(prose, foreign, limits)
        else:
            summaries = self._abstracts(prose, limits)
        return [
            dataclasses.replace(summary, article=text, foreign=other)
            for summary, text, other in zip(summaries, prose, foreign, strict=True)
        ]

    def _extracts(
        self, texts: list[str], foreign: list[bool], limits: Limits
    ) -> Iterator[Summary]:
        search = cast(Extractor, self._search)
        sources = quoting.sources(texts, self._read, self._expects_english)
        pairs = list(zip(sources, foreign, strict=True))
        found = search.summaries(
            [s.document for s, other in pairs if not other], limits
        )
        for source, other in pairs:
            yield source.summary(
                source.document.opening(limits) if other else next(found)
            )

    def _abstracts(self, texts: list[str], limits: Limits) -> Iterator[Summary]:
        search, articles = cast("Decoder", self._search), self._read(texts)
        decoded = search(Pair(" ".join(a.words), "") for a in articles if a.words)
        for article in articles:
            words = next(decoded).words if article.words else []
            if limits.words or limits.sentences:
                cuts = restore.sentences(words, restore.opening_quotes(words))
                sentences = [words[cut.start : cut.stop] for cut in cuts]
                lengths = [len(self._write(article, s).text.split()) for s in sentences]
                words = [word for i in limits.fitting(lengths) for word in sentences[i]]
            yield self._write(article, words)

    def _write(self, article: raw.RawArticle, words: list[str]) -> Summary:
        kept = set(cast("Decoder", self._search).batcher.clean(article.words))
        shown = [index for index, word in enumerate(article.words) if word in kept]
        return readable.summary(article, shown, self.run.config.max_enc_steps, words)


@functools.lru_cache(maxsize=4)
def _copy(identity: int, place: Any, flags: tuple[tuple[str, Any], ...]) -> Summarizer:
    """A pool pickles a summarizer with each task, and each process loads it once."""
    copy = Summarizer.load(place, **dict(flags))
    copy._identity = identity
    return copy


def _checked(index: int, text: object) -> str:
    """A missing value, as pandas and JSON give one, is an empty text."""
    if text is None or (isinstance(text, float) and math.isnan(text)):
        return ""
    if not isinstance(text, str):
        raise UserError(f"Text {index} is {type(text).__name__}; give strings.")
    if len(text) > MAX_CHARACTERS:
        raise UserError(
            f"Text {index} is over {MAX_CHARACTERS:,} characters; shorten it."
        )
    # Half of a surrogate pair, as from JSON that was cut inside an emoji, has no UTF-8.
    return re.sub("[\ud800-\udfff]", "\N{REPLACEMENT CHARACTER}", text)
