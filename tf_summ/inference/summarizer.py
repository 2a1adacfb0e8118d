"""Summaries of raw text, for Python programs and for summarize mode."""

import dataclasses
import itertools
import logging
import os
from collections.abc import Iterable, Iterator
from typing import Any, overload

from tf_summ.common.errors import UserError
from tf_summ.config import FIELDS
from tf_summ.data.records import Pair
from tf_summ.decoding import searches
from tf_summ.decoding.decoder import Decoder
from tf_summ.decoding.extractor import Extractor
from tf_summ.extraction.limits import Limits
from tf_summ.runs import settings
from tf_summ.runs.checkpoints import Checkpoint
from tf_summ.runs.run import Run
from tf_summ.text import article as raw
from tf_summ.text import language, markup, quoting, readable, restore
from tf_summ.text.readable import Summary
from tf_summ.text.tables import MAX_CHARACTERS

log = logging.getLogger(__name__)


class Summarizer:
    """Loads once, then summarises any number of texts."""

    def __init__(self, run: Run, checkpoint: Checkpoint) -> None:
        self.run = run
        # The limits are each call's own, and count the words of the written text.
        config = run.config.replace(max_words=0, max_sentences=0)
        self._search = searches.build(run.network(checkpoint), run.vocab, config)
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
        if unknown := flags.keys() - FIELDS - {"checkpoint", "vocab_path"}:
            raise TypeError(f"There is no setting named {min(unknown)}.")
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
        return found[0] if isinstance(texts, str) else found

    def explain(
        self,
        texts: str | Iterable[str],
        max_words: int | None = None,
        max_sentences: int | None = None,
    ) -> Iterator[Summary]:
        """Yields each summary with what it copied and what is doubtful in it."""
        given = {"max_words": max_words, "max_sentences": max_sentences}
        changes = {name: limit for name, limit in given.items() if limit is not None}
        limits = self.run.config.replace(**changes).limits
        texts = iter([texts] if isinstance(texts, str) else texts)
        while group := list(itertools.islice(texts, self._search.batch_size)):
            if max(map(len, group)) > MAX_CHARACTERS:
                raise UserError(
                    f"A text is over {MAX_CHARACTERS:,} characters; shorten it."
                )
            prose = list(map(markup.prose, group))
            foreign = [self._expects_english > language.is_english(t) for t in prose]
            if isinstance(self._search, Extractor):
                summaries = self._extracts(self._search, prose, foreign, limits)
            else:
                summaries = self._abstracts(self._search, prose, limits)
            for summary, text, other in zip(summaries, prose, foreign, strict=True):
                yield dataclasses.replace(summary, article=text, foreign=other)

    def _extracts(
        self, search: Extractor, texts: list[str], foreign: list[bool], limits: Limits
    ) -> Iterator[Summary]:
        sources = quoting.sources(texts, self._read, self._expects_english)
        pairs = list(zip(sources, foreign, strict=True))
        found = search.summaries(
            [s.document for s, other in pairs if not other], limits
        )
        for source, other in pairs:
            yield source.summary(
                source.document.opening(limits) if other else next(found)
            )

    def _abstracts(
        self, search: Decoder, texts: list[str], limits: Limits
    ) -> Iterator[Summary]:
        articles = self._read(texts)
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
