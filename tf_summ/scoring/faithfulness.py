"""Finds the places where a summary may say something that its article does not.

Each sentence of the summary is aligned with the article's closest sentence, its
source. The flags come from what it adds to that, and from what it leaves out.
docs/faithfulness.md has the rules, and their precision and recall.
"""

import functools
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from tf_summ.scoring import cues, prose
from tf_summ.scoring.alignment import Alignment, root
from tf_summ.scoring.prose import Word

Kind = Literal[
    "name",
    "number",
    "stitched",
    "reworded",
    "negation",
    "condition",
    "source",
    "pronoun",
]
# Fewer are mostly a first name, an age or a place. Chosen on FRANK's validation split.
_FEWEST_FOREIGN = 3
_MOST_SOURCES = 3  # Captions repeat sentences, so several may be equally close.
_OPENING_WORDS = 4  # As in "But now that he".


class Doubt(NamedTuple):
    kind: Kind
    place: range  # Characters of the summary.


class _Said(NamedTuple):
    """An earlier sentence of the summary."""

    words: list[str]
    source: int


def shares(
    articles: Sequence[str], systems: Mapping[str, Sequence[str]]
) -> dict[str, float]:
    """The faithfulness of each system: the share of its summaries with no flag."""
    means = unflagged(articles, list(systems.values())).mean(axis=1)
    return dict(zip(systems, means.tolist(), strict=True))


def unflagged(articles: Sequence[str], systems: Sequence[Sequence[str]]) -> np.ndarray:
    """Whether each summary is free of flags, [systems, articles]."""
    found = np.zeros((len(systems), len(articles)), bool)
    for index, (text, *summaries) in enumerate(zip(articles, *systems, strict=True)):
        article = Article(text)
        found[:, index] = [not article.doubts(summary) for summary in summaries]
    return found


class Article:
    """An article, read once to check any number of summaries against.

    It and its summaries may each be prose, or tokens in either style.
    """

    def __init__(self, text: str) -> None:
        self._text = prose.unwrapped(text)
        self._places: list[range] = []
        self._sentences: list[list[str]] = []
        for place in prose.sentences(self._text):
            if words := prose.spellings(self._text[place.start : place.stop]):
                self._places.append(place)
                self._sentences.append(words)
        self._known = set(itertools.chain.from_iterable(self._sentences))

    def doubts(self, summary: str) -> list[Doubt]:
        """The doubtful places of a summary, sentence by sentence."""
        found: list[Doubt] = []
        said: list[_Said] = []
        for place in prose.sentences(summary, lambda *pair: pair in self._pairs):
            if not (words := prose.words(summary, place)):
                continue
            sentence = [word.text for word in words]
            text = summary[place.start : place.stop]
            whole = place[len(text) - len(text.lstrip()) : len(text.rstrip())]
            verdicts = {
                source: [
                    *(Doubt(kind, whole) for kind in self._changes(source, sentence)),
                    *self._stray_pronoun(source, words, said),
                ]
                for source in self._sources(sentence)
            } or {-1: [Doubt("reworded", whole)]}
            source = min(verdicts, key=lambda each: len(verdicts[each]))
            found += [*self._unknown(words), *verdicts[source]]
            said.append(_Said(sentence, source))
        return found

    @functools.cached_property
    def _pairs(self) -> set[tuple[str, str]]:
        return {pair for words in self._sentences for pair in itertools.pairwise(words)}

    @functools.cached_property
    def _roots(self) -> set[str]:
        return set(map(root, self._known))

    def _sources(self, sentence: list[str]) -> list[int]:
        """The sentences that share most content words and pairs of words with one."""
        content = set(filter(cues.is_content, sentence)) or set(sentence)
        pairs = set(itertools.pairwise(sentence))
        shared = [len(content.intersection(words)) for words in self._sentences]
        enough = max(1, max(shared, default=0) / 2)
        scores = {
            index: count + len(pairs.intersection(itertools.pairwise(words)))
            for index, (count, words) in enumerate(
                zip(shared, self._sentences, strict=True)
            )
            if count >= enough
        }
        best = max(scores.values(), default=0)
        closest = [index for index, score in scores.items() if score == best]
        return sorted(closest, key=lambda i: len(self._sentences[i]))[:_MOST_SOURCES]

    def _unknown(self, words: list[Word]) -> Iterator[Doubt]:
        for word in words:
            if kind := self._unknown_kind(word.text):
                yield Doubt(kind, word.place)

    def _unknown_kind(self, word: str) -> Kind | None:
        if word in self._known:
            return None
        if cues.is_number(word):
            return "number"
        return "name" if cues.is_name(word) and root(word) not in self._roots else None

    def _changes(self, source: int, sentence: list[str]) -> Iterator[Kind]:
        if sentence == self._sentences[source]:
            return
        aligned = Alignment(prose.words(self._text, self._places[source]), sentence)
        # A name or a description may rightly come from the sentence before.
        context = self._sentences[self._antecedent(source) : source]
        # Unknown names and numbers have flags of their own.
        added = set(itertools.filterfalse(self._unknown_kind, aligned.added))
        foreign = added.difference(*context)
        suspects = (aligned.substitutes & added) | (aligned.referents & foreign)
        if len(foreign) >= _FEWEST_FOREIGN:
            suspects |= foreign
        if suspects & self._known:
            yield "stitched"
        elif suspects:
            yield "reworded"
        yield from aligned.omissions()

    def _stray_pronoun(
        self, source: int, words: list[Word], said: list[_Said]
    ) -> Iterator[Doubt]:
        """An opening pronoun needs its antecedent in the summary's sentence before."""
        pronoun = _opening_pronoun([word.text for word in words])
        if pronoun is None or _opening_pronoun(self._sentences[source]) is None:
            return
        antecedent = self._antecedent(source)
        content = list(filter(cues.is_content, self._sentences[antecedent]))
        subject = set(filter(cues.is_name, content)) or set(content[:2])
        for earlier in reversed(said):
            if antecedent <= earlier.source <= source or subject & set(earlier.words):
                return
            if _opening_pronoun(earlier.words) is None:
                break
        if antecedent < source:
            yield Doubt("pronoun", words[pronoun].place)

    def _antecedent(self, source: int) -> int:
        """The nearest earlier sentence that does not itself open on a pronoun."""
        earlier = range(source - 1, 0, -1)
        return next(
            (i for i in earlier if _opening_pronoun(self._sentences[i]) is None), 0
        )


def _opening_pronoun(words: list[str]) -> int | None:
    """The index of a pronoun that comes before anything it could refer to."""
    opening = itertools.takewhile(
        cues.FUNCTION_WORDS.__contains__, words[:_OPENING_WORDS]
    )
    return next((i for i, word in enumerate(opening) if word in cues.PRONOUNS), None)
