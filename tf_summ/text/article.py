"""An article as it was written, beside the tokens that a model makes of it."""

import functools
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tf_summ.text.tokenizer import words_and_places

_SENTENCE_ENDS = (".", "!", "?")


@dataclass(frozen=True)
class RawArticle:
    text: str
    words: list[str]
    places: list[range]  # Of each word's characters; empty for an added period.

    def written(self, index: int) -> str:
        place = self.places[index]
        return self.text[place.start : place.stop] or self.words[index]

    @functools.cached_property
    def leading(self) -> set[int]:
        """The words whose capital may only mark the start of a sentence or quote."""
        found, waiting = set(), True
        for index, word in enumerate(self.words):
            if word in (*_SENTENCE_ENDS, ":") or self.opens_quote(index):
                waiting = True
            elif waiting and self.written(index)[0].isalnum():
                found.add(index)
                waiting = False
        return found

    @functools.cached_property
    def forms(self) -> dict[str, Counter[str]]:
        """How each word is written where it does not lead."""
        forms: dict[str, Counter[str]] = defaultdict(Counter)
        for index, word in enumerate(self.words):
            if index not in self.leading:
                forms[word][self.written(index)] += 1
        return dict(forms)

    def opens_quote(self, index: int) -> bool:
        if self.words[index] not in ("'", '"'):
            return self.words[index] in ("`", "``")
        place = self.places[index]
        before, after = self.text[: place.start][-1:], self.text[place.stop :][:1]
        return before.strip() in "([" and bool(after.strip())


def reader(style: str) -> Callable[[Sequence[str]], list[RawArticle]]:
    """A function that tokenises texts in a style."""
    return functools.partial(_read, style)


def _read(style: str, texts: Sequence[str]) -> list[RawArticle]:
    return [RawArticle(text, *words_and_places(text, style)) for text in texts]
