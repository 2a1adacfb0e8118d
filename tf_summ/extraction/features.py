"""What the sentence classifiers know of a sentence, and of a pair of sentences.

Features are named, so that the table of weights can be read. The factors bring them to
a like range, as all share one L2 penalty.
"""

import functools
import itertools
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from tf_summ.extraction import grammar, lexicon, shortening
from tf_summ.extraction.anaphora import Antecedent
from tf_summ.extraction.lexicon import is_name, tag
from tf_summ.extraction.sentences import Sentence

Features = dict[str, float]

# The labelled articles have few more sentences, so later places count as this one.
_LAST_PLACE = 60
_TOPIC_WORDS = 8


@lexicon.remembered
def _stem(word: str) -> str:
    """A content word's first letters, and "" for any other word."""
    is_content = tag(word).startswith(("NN", "VB", "JJ", "PERSON", "PLACE", "CD"))
    is_empty = len(word) < 3 or word in lexicon.AUXILIARIES or word in lexicon.SPEECH
    return word[:5] if is_content and not is_empty else ""


@lexicon.remembered
def _is_year(word: str) -> bool:
    return bool(re.search(r"\b[12]\d{3}\b", word))


class Outline:
    """Where an article's content words come, and how its sentences are rated."""

    def __init__(
        self,
        sentences: Sequence[Sentence],
        ratings: Sequence[float],
        chances: np.ndarray,
        needs: Callable[[int], list[Antecedent]],
    ) -> None:
        """
        Args:
            sentences: The article's prose.
            ratings: What the network thinks each sentence's words are worth.
            chances: For each of the article's tokens, that the reference has it.
            needs: A sentence's antecedents, by the rules.
        """
        self._sentences, self._chances, self._needs = sentences, chances, needs
        self._stems = stems = [set(map(_stem, s.words)) - {""} for s in sentences]
        self._first: dict[str, int] = {}  # The first sentence with each stem.
        for number in reversed(range(len(stems))):
            self._first |= dict.fromkeys(stems[number], number)
        spread = Counter(itertools.chain(*stems))
        ranked = sorted(spread.items(), key=lambda item: (-item[1], item[0]))
        self._topic = {stem for stem, _ in ranked[:_TOPIC_WORDS]}
        self._weight = {stem: math.log(count) for stem, count in spread.items()}
        self._centrality = [math.fsum(map(self._weight.__getitem__, s)) for s in stems]
        self._most_central = max(*self._centrality, 1.0)
        self._best_rating = max(*ratings, 1e-3)
        self._ratings = [rating / self._best_rating for rating in ratings]
        self._ranks = np.argsort(np.argsort(np.negative(ratings), stable=True)).tolist()
        self._focus = sum(not s.isdisjoint(stems[0]) for s in stems) / len(stems)
        self._new_names = functools.cache(self._find_new_names)
        self._heads = functools.cache(self._find_heads)
        self._has_year = functools.cache(self._find_year)

    def of_sentence(self, number: int) -> Features:
        return {
            "sentence": 1,
            **self._wording(number),
            **self._importance(number),
            **self._context(number),
        }

    def of_pair(self, number: int, earlier: int) -> Features:
        """For the question whether it is `earlier` that sentence `number` leans on."""
        first, other = self._first, self._sentences[earlier]
        shared = self._stems[number] & self._stems[earlier]
        introduced = {stem for stem in shared if first[stem] == earlier}
        shared -= self._stems[0]
        opening = map(_stem, self._sentences[number].words[:4])
        return {
            "pair": 1,
            f"gap {min(number - earlier, 5)}": 2,
            "log gap": math.log(number - earlier),
            "shares words": math.log1p(len(shared)),
            "shares heads": len(shared & self._heads(number)),
            "introduces words": 2 * math.log1p(len(introduced)),
            "introduces heads": len(introduced & self._heads(number)),
            "introduces name": 2 * bool(introduced & self._new_names(earlier)),
            "introduces subject": 2 * (not introduced.isdisjoint(opening)),
            "by rule": 2 * any(a.sentence == earlier for a in self._needs(number)),
            f"earlier opens {tag(other.words[0])}": 1,
            "earlier is lead": not earlier,
            "earlier names": math.log1p(len(self._new_names(earlier))),
            "earlier length": math.log(len(other.words)),
            "earlier quoted": sum(other.quoted) / len(other.words),
            "earlier year": self._has_year(earlier),
            "earlier rating": 3 * self._ratings[earlier],
        }

    def _wording(self, number: int) -> Features:
        sentence = self._sentences[number]
        words = sentence.words[shortening.opening(sentence.words) :]
        tags = list(map(tag, words))
        present = [
            *(f"has {word}" for word in (*words, *tags)),
            *(f"early {word}" for word in words[:6]),
            f"first {sentence.words[0]}",
            f"opens {tags[0]}",
            f"opens {' '.join(tags[:2])}",
            f"opens {' '.join([words[0], *tags[1:2]])}",
        ]
        return dict.fromkeys(present, 1.0) | {
            "length": math.log(len(words)),
            "quoted": 2 * sum(sentence.quoted) / len(sentence.words),
            "names": math.log1p(sum(map(is_name, words))),
            "verbs": min(grammar.clause_verbs(words), 2),
            "year": self._has_year(number),
        }

    def _importance(self, number: int) -> Features:
        sentence, stems = self._sentences[number], self._stems[number]
        chances = self._chances[sentence.start : sentence.places.stop].tolist()
        chances = list(itertools.compress(chances, map(_stem, sentence.words)))
        size, count = len(stems) + 2, min(len(self._sentences), _LAST_PLACE)
        centrality = self._centrality[number]
        new = math.fsum(self._weight[s] for s in stems if self._first[s] == number)
        place = min(number, 4) if number < 6 else 6 if number < 10 else 10
        return {
            f"place {place}": 2,
            "log place": math.log1p(min(number, _LAST_PLACE)),
            "rating": 3 * self._ratings[number],
            "rank": math.log1p(min(self._ranks[number], _LAST_PLACE)),
            "total chance": sum(chances) / 2,
            "mean chance": 5 * sum(chances) / size,
            "highest chance": 3 * max(chances, default=0),
            "centrality": 3 * centrality / self._most_central,
            "mean centrality": 3 * centrality / size / math.log1p(len(self._sentences)),
            "new centrality": 3 * new / self._most_central,
            "topic words": len(stems & self._topic) / 2,
            "lead centrality": 3
            * bool(number)
            * self._centrality[0]
            / self._most_central,
            "lead rating": 3 * bool(number) * self._ratings[0],
            "article rating": 2 * math.log(self._best_rating),
            "article focus": 4 * self._focus,
            "article length": math.log(count),
        }

    def _context(self, number: int) -> Features:
        """What it takes from the lead, from other sentences, and what is new in it."""
        stems, needs = self._stems[number], self._needs(number)
        size, recent = len(stems) + 2, range(max(1, number - 2), number)
        names = set(map(_stem, filter(is_name, self._sentences[number].words))) - {""}
        local = stems & set().union(*(self._stems[n] for n in recent))
        found: Features = {
            "needs lead": any(not a.sentence for a in needs),
            "needs another": 2 * any(a.sentence for a in needs),
            "local words": 5 * len(local - self._stems[0] - self._topic) / size,
            "names before": math.log1p(sum(len(self._new_names(n)) for n in recent)),
            "year before": any(map(self._has_year, recent)) > self._has_year(number),
        }
        for origin, count in self._origins(stems, number).items():
            found[f"words {origin}"] = 4 * count / size
        for kind, some in (("names", names), ("heads", self._heads(number))):
            for origin, count in self._origins(some, number).items():
                found[f"{kind} {origin}"] = min(count, 2)
        return found

    def _origins(self, stems: set[str], number: int) -> Counter[str]:
        firsts = map(self._first.__getitem__, stems)
        return Counter(
            "new" if n == number else "seen" if n else "in lead" for n in firsts
        )

    def _find_year(self, number: int) -> bool:
        return any(map(_is_year, self._sentences[number].words))

    def _find_new_names(self, number: int) -> set[str]:
        names = map(_stem, filter(is_name, self._sentences[number].words))
        return {stem for stem in names if self._first.get(stem) == number}

    def _find_heads(self, number: int) -> set[str]:
        return set(map(_stem, _definite_heads(self._sentences[number].words))) - {""}


def _definite_heads(words: Sequence[str]) -> Iterator[str]:
    """ "fire" in "the smaller fire". With "of" after it, a noun explains itself."""
    for start, word in enumerate(words, 1):
        if word == "the":
            stop = start
            while stop < len(words) and tag(words[stop]) in ("JJ", "NN", "NNS"):
                stop += 1
            is_noun = stop > start and tag(words[stop - 1]) != "JJ"
            if is_noun and "of" not in words[stop : stop + 1]:
                yield words[stop - 1]
