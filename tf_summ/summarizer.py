"""Summaries of raw text, for Python programs and for summarize mode."""

import itertools
import os
from collections.abc import Iterable, Iterator
from typing import Any, overload

from tf_summ import settings
from tf_summ.checkpoints import Checkpoint
from tf_summ.config import FIELDS
from tf_summ.data.records import Pair
from tf_summ.decoding.decoder import Decoder
from tf_summ.errors import UserError
from tf_summ.run import Run
from tf_summ.text import article as raw
from tf_summ.text import readable
from tf_summ.text.readable import Summary
from tf_summ.text.tables import MAX_CHARACTERS


class Summarizer:
    """Loads once, then summarises any number of texts."""

    def __init__(self, run: Run, checkpoint: Checkpoint) -> None:
        self.run = run
        self._decoder = Decoder(run.network(checkpoint), run.vocab)
        self._read = raw.reader(run.token_style)

    @classmethod
    def load(
        cls, run_dir: str | os.PathLike[str] | None = None, **flags: Any
    ) -> "Summarizer":
        """Opens a run; by default the one trained last in log/, else the shipped model.

        Args:
            run_dir: The run's folder.
            **flags: Those of the command line, such as `beam_size=4`.
        """
        if unknown := flags.keys() - FIELDS - {"checkpoint", "vocab_path"}:
            raise TypeError(f"There is no setting named {min(unknown)}.")
        if run_dir is not None:
            flags |= {"log_root": os.fspath(run_dir), "exp_name": ""}
        run = settings.for_decoding(flags)
        return cls(run, settings.checkpoint(run, flags))

    @overload
    def summarize(self, texts: str) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def summarize(self, texts: Iterable[str]) -> list[str]: ...

    def summarize(self, texts: str | Iterable[str]) -> str | list[str]:
        """A summary of one text, or a list of them. An empty text gives ""."""
        summaries = [summary.text for summary in self.explain(texts)]
        return summaries[0] if isinstance(texts, str) else summaries

    def explain(self, texts: str | Iterable[str]) -> Iterator[Summary]:
        """Yields each summary with what it copied and what is doubtful in it."""
        texts = iter([texts] if isinstance(texts, str) else texts)
        while group := list(itertools.islice(texts, self._decoder.batch_size)):
            if max(map(len, group)) > MAX_CHARACTERS:
                raise UserError(
                    f"A text is over {MAX_CHARACTERS:,} characters; shorten it."
                )
            articles = self._read(group)
            decoded = self._decoder(
                Pair(" ".join(a.words), "") for a in articles if a.words
            )
            for article in articles:
                yield self._readable(
                    article, next(decoded).words if article.words else []
                )

    def _readable(self, article: raw.RawArticle, words: list[str]) -> Summary:
        kept = set(self._decoder.batcher.clean(article.words))
        shown = [index for index, word in enumerate(article.words) if word in kept]
        return readable.summary(article, shown, self.run.config.max_enc_steps, words)
