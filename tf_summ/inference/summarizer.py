"""Summaries of raw text, for Python programs and for summarize mode."""

import dataclasses
import itertools
import logging
import math
import os
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, cast, overload

from tf_summ.common import backend
from tf_summ.common.errors import UserError
from tf_summ.data.records import Pair
from tf_summ.extraction.limits import Limits
from tf_summ.runs import settings
from tf_summ.runs.checkpoints import Checkpoint
from tf_summ.runs.keywords import as_flags
from tf_summ.runs.run import Run
from tf_summ.text import article as raw
from tf_summ.text import language, markup, quoting, readable, restore
from tf_summ.text.readable import Summary
from tf_summ.text.tables import MAX_CHARACTERS

if TYPE_CHECKING:
    from tf_summ.decoding.decoder import Decoder
    from tf_summ.decoding.extractor import Extractor

log = logging.getLogger(__name__)


class Summarizer:
    """Loads once, then summarises any number of texts."""

    def __init__(self, run: Run, checkpoint: Checkpoint) -> None:
        from tf_summ.decoding import searches
        from tf_summ.models.loading import load_network

        self.run = run
        network = load_network(run, checkpoint)
        # The limits are each call's own, and count the words of the written text.
        config = network.config.replace(max_words=0, max_sentences=0)
        self._search = searches.build(network, run.vocab, config)
        self._read = raw.reader(run.token_style)
        self._expects_english = language.is_english_vocabulary(run.vocab.words)

    @classmethod
    def load(
        cls, run_dir: str | os.PathLike[str] | None = None, **flags: Any
    ) -> "Summarizer":
        """Opens a run; by default the one trained last in log/, else the shipped model.

        Args:
            run_dir: The run's folder.
            **flags: Those of the command line, such as `max_words=40`.
        """
        flags = as_flags(flags, settings.OPENING_FLAGS)
        backend.load_tensorflow()
        if run_dir is not None:
            flags |= {"log_root": os.fspath(run_dir), "exp_name": ""}
        run = settings.for_decoding(flags)
        return cls(run, settings.checkpoint(run, flags))

    @overload
    def summarize(  # type: ignore[overload-overlap]
        self, texts: str, max_words: int | None = ..., max_sentences: int | None = ...
    ) -> str: ...
    @overload
    def summarize(
        self,
        texts: Iterable[str],
        max_words: int | None = ...,
        max_sentences: int | None = ...,
    ) -> list[str]: ...

    def summarize(
        self,
        texts: str | Iterable[str],
        max_words: int | None = None,
        max_sentences: int | None = None,
    ) -> str | list[str]:
        """A summary of one text, or a list of them. An empty text gives "".

        No limit cuts inside a sentence. If none fits, the shortest good one is given.
        """
        summaries = list(self.explain(texts, max_words, max_sentences))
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
    ) -> Iterator[Summary]:
        """Yields each summary with what it copied and what is doubtful in it."""
        changes = as_flags({"max_words": max_words, "max_sentences": max_sentences}, {})
        limits = self.run.config.replace(**changes).limits
        many = isinstance(texts, Iterable) and not isinstance(texts, str | bytes)
        checked = itertools.starmap(_checked, enumerate(texts if many else [texts]))
        while group := list(itertools.islice(checked, self._search.batch_size)):
            prose = list(map(markup.prose, group))
            foreign = [self._expects_english > language.is_english(t) for t in prose]
            if self.run.config.extracts:
                summaries = self._extracts(prose, foreign, limits)
            else:
                summaries = self._abstracts(prose, limits)
            for summary, text, other in zip(summaries, prose, foreign, strict=True):
                yield dataclasses.replace(summary, article=text, foreign=other)

    def _extracts(
        self, texts: list[str], foreign: list[bool], limits: Limits
    ) -> Iterator[Summary]:
        search = cast("Extractor", self._search)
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
        kept = set(self._search.batcher.clean(article.words))
        shown = [index for index, word in enumerate(article.words) if word in kept]
        return readable.summary(article, shown, self.run.config.max_enc_steps, words)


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
