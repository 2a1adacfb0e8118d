"""An article, from its tokens to the sentences of its summary."""

import bisect
import functools
import itertools
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tf_summ.extraction import (
    anaphora,
    classifiers,
    furniture,
    grammar,
    lexicon,
    selection,
    sentences,
    shortening,
)
from tf_summ.extraction.anaphora import Antecedent
from tf_summ.extraction.classifiers import Judgement
from tf_summ.extraction.features import Outline
from tf_summ.extraction.lexicon import is_word
from tf_summ.extraction.limits import Limits
from tf_summ.extraction.selection import Importance, Option, Slot
from tf_summ.extraction.sentences import Sentence

# Only this many sentences are shortened and combined: the first few, where the news
# most often is, and then the most important.
SHORTLIST, OPENING = 9, 3
# What a summary loses by a sentence that is sure to mislead, or to be junk.
MISLEADING_COST, JUNK_COST = 0.4, 0.15
# A sentence that needs more earlier ones than this is not worth its length.
MOST_ANTECEDENTS = 3
# A text whose writer says "I" or "we" does so within this many sentences.
REPORT_OPENING = 5
# A summary has at most this share of a text's words, unless that is under SHORT.
SHARE, SHORT = 0.5, 65
# In a meeting the news is what was decided, wherever that comes.
DECISION_BONUS = 0.5
# A correction of the lead comes within this many sentences.
CORRECTION_REACH = 8
_DECISION = re.compile(r"\b(?:we (?:have |'ve )?(?:decided|agreed)|decision is)\b")
# Where nothing fits, a sentence is good enough with this share of the best's rating.
GOOD = 0.6


class Extract(NamedTuple):
    """A sentence of the summary."""

    tokens: Sequence[int]  # The article's, in order.
    cut: bool = False  # It stops early, and so needs a period.
    capital: bool = False  # It starts late, and so needs a capital.

    def words(self, article: Sequence[str]) -> list[str]:
        return [*(article[i] for i in self.tokens), *["."] * self.cut]


class Document:
    def __init__(
        self,
        tokens: Sequence[str],
        english: bool = True,
        marks: Sequence[str] = (),
        paragraphs: Collection[int] = (),
        lead_ins: Mapping[int, int] | None = None,
        count_words: Callable[[Extract], int] | None = None,
        is_dialogue: bool = False,
    ) -> None:
        """What follows `english` is known only of raw text.

        Args:
            tokens: Lower-cased, in either style.
            english: If not, no rule applies, and any whole sentence may be quoted.
            marks: The tokens again, with quotation marks that face one way, "--" for
                every dash, and "~" for a "." or "!" that ends no sentence.
            paragraphs: The index of each one's first token.
            lead_ins: For each token of a list or a statement, a token of the sentence
                that introduces it.
            count_words: How many words a sentence will have when it is written out.
            is_dialogue: Whether it is a transcript.
        """
        self.tokens = tokens
        self._english = english
        self._is_dialogue = is_dialogue
        self._lead_ins = lead_ins or {}
        self._count_words = count_words or self._count_tokens
        self._all = sentences.split(marks or tokens, paragraphs)
        # What the network reads. Captions are part of it, as they echo the news.
        self.body = (furniture.body(self._all) if english else []) or self._all
        self.prose = [
            s for n, s in enumerate(self.body) if not _is_caption(s, n, paragraphs)
        ] or self.body
        # In a report, "we" outside quotation marks is a speaker who has lost them.
        personal = list(map(furniture.is_in_first_person, self.prose[:REPORT_OPENING]))
        self._is_report = not (is_dialogue or any(personal))
        self._needs = functools.cache(self._find_needs)
        self.is_statement = functools.cache(self._can_quote)

    def opening(self, limits: Limits) -> list[Extract]:
        """The first sentences, whole: for a text that the model cannot read."""
        # Many languages write an ordinal with a period, as in "am 1. Juli".
        ends = [
            s.places.stop
            for s in self._all
            if not re.fullmatch(r"\d\d?", "".join(s.words[-2:-1]))
        ]
        ends = sorted({0, *ends, len(self.tokens)})[: 1 + (limits.sentences or 3)]
        first = [Extract(range(*span)) for span in itertools.pairwise(ends)]
        return [first[i] for i in limits.fitting(list(map(self._count_words, first)))]

    def summary(
        self, importance: Importance, limits: Limits, lead_bonus: float
    ) -> list[Extract]:
        """At least one sentence, unless there are no tokens."""
        most = max(int(SHARE * self._counted.sum()), SHORT, 2 * limits.min_words)
        ratings = self._ratings(importance)
        bonuses = (self._decisions() if self._is_dialogue else {}) | self._corrections()
        statements = filter(self.is_statement, range(len(self.prose)))
        opening = [] if self._is_dialogue else [*itertools.islice(statements, OPENING)]
        favoured = [*[*bonuses][-SHORTLIST // 2 :], *opening]
        numbers = self._shortlist(favoured, ratings, limits)
        if not numbers:
            return self._without_statements(ratings)

        if self._english and not self._is_dialogue:
            judged = classifiers.judge(self.outline(importance), numbers)
        else:  # The classifiers know only English prose.
            judged = {n: Judgement(news=n in opening[:1]) for n in numbers}
        versions = {number: self._versions(number) for number in numbers}
        slots = [
            _slot(self._options(n, versions), bonuses.get(n, 0), judged[n], numbers)
            for n in numbers
        ]
        # However short the text is, there is room for its first sentence.
        most = max([most, *(slot.options[0].words for slot in slots[:1])])
        limits = limits._replace(words=min(limits.words or most, most))
        if chosen := selection.select(
            slots, self.tokens, importance, limits, lead_bonus
        ):
            return [versions[numbers[slot]][option] for slot, option in chosen]
        alone = [number for number in numbers if not self._needs(number)]
        least = GOOD * max(ratings[number] for number in alone)
        good = (v for n in alone if ratings[n] >= least for v in versions[n])
        return [min(good, key=self._count_words)]

    def outline(self, importance: Importance) -> Outline:
        ratings, chances = self._ratings(importance), importance.words[:, 0]
        return Outline(self.prose, ratings, chances, self._needs)

    @functools.cached_property
    def _counted(self) -> np.ndarray:
        """Whether ROUGE counts each token."""
        return np.fromiter(map(is_word, self.tokens), bool, len(self.tokens))

    def _ratings(self, importance: Importance) -> list[float]:
        """About what each sentence's words are worth, on average."""
        worth = importance.words[:, 0] + selection.BIGRAM_WEIGHT * importance.bigrams
        totals = np.zeros((1 + len(worth), 2))
        totals[1:] = np.cumsum(np.c_[worth * self._counted, self._counted], axis=0)
        starts = [sentence.start for sentence in self.prose]
        stops = [sentence.places.stop for sentence in self.prose]
        worths, words = (totals[stops] - totals[starts]).T
        # The extra words favour longer sentences, of which a part may be taken.
        return (worths / (words + 4)).tolist()

    def _count_tokens(self, extract: Extract) -> int:
        return sum(is_word(self.tokens[i]) for i in extract.tokens)

    def _corrections(self) -> dict[int, float]:
        """A story that opens on a rumour is false without the word that it is one."""
        opening = enumerate(self.prose[:CORRECTION_REACH])
        found = (n for n, s in opening if n and furniture.is_correction(s.words))
        return dict.fromkeys(itertools.islice(found, 1), DECISION_BONUS)

    def _decisions(self) -> dict[int, float]:
        """Sentences that say so, or that follow a word of assent."""
        found = [
            number
            for number, sentence in enumerate(self.prose)
            if _DECISION.search(" ".join(sentence.words))
            or (
                number
                and anaphora.is_assent(self.prose[number - 1])
                and "we" in sentence.words
            )
        ]
        return dict.fromkeys(found, DECISION_BONUS)

    def _shortlist(
        self, favoured: list[int], ratings: Sequence[float], limits: Limits
    ) -> list[int]:
        """The favoured and the best sentences, with all that they lean on, in order."""
        chosen: set[int] = set()
        # A sentence has about ten words at the least.
        wanted = max(SHORTLIST, limits.min_words // 10)
        ranked = sorted(range(len(ratings)), key=lambda number: -ratings[number])
        for number in [*favoured, *ranked]:
            if len(chosen) >= wanted:
                break
            chosen |= self._with_antecedents(number)
        return sorted(chosen)

    def _with_antecedents(self, number: int) -> set[int]:
        """Empty if the sentence, or one that it needs, cannot be quoted."""
        found, waiting = set(), [number]
        while waiting:
            found.add(number := waiting.pop())
            if not self.is_statement(number) or len(found) > 1 + MOST_ANTECEDENTS:
                return set()
            waiting += [antecedent.sentence for antecedent in self._needs(number)]
        return found

    def _can_quote(self, number: int) -> bool:
        sentence = self.prose[number]
        if not self._english:
            return sentence.closed
        return (
            furniture.is_statement(sentence)
            and not anaphora.is_retracted(self.prose, number)
            and (number > 0 or not anaphora.points_at_nothing(sentence))
            and not (self._is_report and furniture.is_in_first_person(sentence))
        )

    def _find_needs(self, number: int) -> list[Antecedent]:
        if not self._english:
            return []
        needs = anaphora.antecedents(self.prose, number)
        token = self._lead_ins.get(self.prose[number].start, -1)
        earlier = bisect.bisect(self.prose, token, key=lambda s: s.start) - 1
        if earlier >= 0 and token in self.prose[earlier].places:
            words = self.prose[earlier].words
            # A label such as "Key points:" adds nothing, unlike "Myths:".
            if grammar.has_verb(words) or lexicon.QUALIFIERS.intersection(words):
                needs.append(Antecedent(earlier, frozenset(range(len(words)))))
        return needs

    def _versions(self, number: int) -> list[Extract]:
        sentence = self.prose[number]
        if not self._english:
            return [Extract(sentence.places)]
        return [
            Extract(
                [sentence.start + i for i in kept],
                cut=kept[-1] < len(sentence.words) - 1,
                capital=kept[0] > 0,
            )
            for kept in shortening.versions(sentence)
        ]

    def _options(self, number: int, versions: dict[int, list[Extract]]) -> list[Option]:
        needs: dict[int, list[int]] = {}
        for earlier, needed in self._needs(number):
            start, slot = self.prose[earlier].start, list(versions).index(earlier)
            whole, *_ = offered = versions[earlier]
            tokens = {start + i for i in needed}.intersection(whole.tokens)
            serving = needs.get(slot, range(len(offered)))
            needs[slot] = [i for i in serving if tokens.issubset(offered[i].tokens)]
        return [Option(v.tokens, self._count_words(v), needs) for v in versions[number]]

    def _without_statements(self, ratings: Sequence[float]) -> list[Extract]:
        """Of questions, fragments or bare quotations, the best one stands whole."""
        if not ratings:
            return []
        return [Extract(self.prose[int(np.argmax(ratings))].places)]


def _is_caption(sentence: Sentence, number: int, paragraphs: Collection[int]) -> bool:
    """A scene in the present tense is one if it stands alone, just under the lead."""
    stands_alone = sentence.start in paragraphs and sentence.places.stop in paragraphs
    return furniture.is_caption(sentence, not number) or (
        number in (1, 2) and stands_alone and furniture.describes_a_scene(sentence)
    )


def _slot(
    options: list[Option], bonus: float, judged: Judgement, numbers: list[int]
) -> Slot:
    risk = MISLEADING_COST * judged.misleads
    # The chances are found one by one, and so may add up to more than 1.
    total = max(1, sum(judged.antecedents.values()))
    refunds = {
        numbers.index(earlier): risk * chance / total
        for earlier, chance in judged.antecedents.items()
    }
    return Slot(options, bonus, judged.news, risk + JUNK_COST * judged.junk, refunds)
