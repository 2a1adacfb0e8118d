"""What a summary's sentence changes in the article's sentence that it comes from."""

import difflib
from collections.abc import Iterator, Sequence
from typing import Literal

from tf_summ.scoring import cues
from tf_summ.scoring.prose import Word
from tf_summ.scoring.stemmer import stem

_NEGATIVE = cues.NEGATIONS | cues.DENIALS
_UNSURE = cues.HEDGES | cues.CLAIMS
# In words. The bound also keeps the cost linear on text with no punctuation.
_LONGEST_SCOPE = 20
_LONGEST_ATTRIBUTION = 6  # Such as ", lawyers for the family claim".


class Alignment:
    """The two sentences, matched up by their longest common runs of stems.

    Attributes:
        added: The content words that the source lacks, in any inflection.
        substitutes: Those of them that stand in place of the source's own.
        referents: Those of them that stand in place of a pronoun.
    """

    def __init__(self, source: Sequence[Word], sentence: Sequence[str]) -> None:
        self._source, self._sentence = source, sentence
        self._words = words = [word.text for word in source]
        self._kept = [False] * len(words)
        self._unmatched: set[str] = set()
        self.added = _lacking(sentence, words)
        self.substitutes: set[str] = set()
        self.referents: set[str] = set()
        lost = _lacking(words, sentence)
        matcher = difflib.SequenceMatcher(
            None, list(map(root, words)), list(map(root, sentence)), autojunk=False
        )
        for change, start, stop, first, last in matcher.get_opcodes():
            old, new = words[start:stop], sentence[first:last]
            if change == "equal":
                self._kept[start:stop] = [True] * len(old)
                continue
            self._unmatched.update(new)
            if lost.intersection(old):
                self.substitutes |= self.added.intersection(new)
            elif cues.PRONOUNS.intersection(old):
                self.referents |= self.added.intersection(new)

    def omissions(self) -> Iterator[Literal["negation", "condition", "source"]]:
        """The kinds of word that were left out, though what they govern was kept."""
        dropped = [(i, w) for i, w in enumerate(self._words) if not self._kept[i]]
        if self._negation_differs(dropped):
            yield "negation"
        if self._lost_condition(dropped) or self._lost_hedge(dropped):
            yield "condition"
        if self._lost_source(dropped):
            yield "source"

    def _negation_differs(self, dropped: list[tuple[int, str]]) -> bool:
        negations = [index for index, word in dropped if word in _NEGATIVE]
        if self._unmatched & _NEGATIVE:  # It is reworded, or else new.
            return not negations
        return any(map(self._modifies_kept, negations))

    def _lost_condition(self, dropped: list[tuple[int, str]]) -> bool:
        """A condition governs the clause before it, or all that follows "If ...,"."""
        if self._unmatched & cues.CONDITIONS:
            return False
        for index, word in dropped:
            before = self._words[max(index - 1, 0)]
            if word in cues.CONDITIONS and before not in cues.NOT_CONDITIONAL:
                opens = index < 2
                if opens or self._keeps([*self._before(index), *self._after(index)]):
                    return True
        return False

    def _lost_hedge(self, dropped: list[tuple[int, str]]) -> bool:
        return _UNSURE.isdisjoint(self._sentence) and any(
            word in cues.HEDGES and self._modifies_kept(index)
            for index, word in dropped
        )

    def _lost_source(self, dropped: list[tuple[int, str]]) -> bool:
        """Only a claim needs its source: people pass a summary without "he said"."""
        sourced = not (_UNSURE | cues.REPORTS).isdisjoint(self._sentence)
        # In "she said claims that ... were false", she is not their source.
        sourced &= not any(word in cues.DENIALS for _, word in dropped)
        return any(
            self._keeps(self._after(index)) or self._is_attribution(index)
            for index, word in dropped
            if word in cues.REBUTTALS or (word in cues.CLAIMS and not sourced)
        )

    def _is_attribution(self, index: int) -> bool:
        """Whether a word ends a short last clause, which was left out whole."""
        clause = self._before(index)
        return (
            index == len(self._words) - 1
            and 0 < len(clause) < _LONGEST_ATTRIBUTION
            and self._source[clause.start].paused
            and not self._keeps(clause)
        )

    def _modifies_kept(self, index: int) -> bool:
        """Whether the next content word was kept, or a "that" clause to come."""
        after = self._after(index)
        following = next(
            (i for i in after if self._words[i] not in cues.FUNCTION_WORDS), None
        )
        # "May 2" and "No. 1" neither hedge nor deny.
        if following is None or self._words[index + 1].isdigit():
            return False
        reports = any(self._words[i] == "that" for i in after)
        return self._kept[following] or (reports and self._keeps(after))

    def _keeps(self, indices: Sequence[int]) -> bool:
        return any(self._kept[i] and cues.is_content(self._words[i]) for i in indices)

    def _after(self, index: int) -> range:
        """The rest of a word's clause."""
        last = min(index + 1 + _LONGEST_SCOPE, len(self._words))
        stop = next(filter(self._opens_clause, range(index + 1, last)), last)
        return range(index + 1, stop)

    def _before(self, index: int) -> range:
        """From the start of the clause of the word before."""
        first = max(index - _LONGEST_SCOPE, 0)
        start = next(filter(self._opens_clause, range(index - 1, first, -1)), first)
        return range(start, index)

    def _opens_clause(self, index: int) -> bool:
        return self._source[index].paused or self._words[index] in cues.CONNECTIVES


def root(word: str) -> str:
    """Stems twice, as "left" gives "leave" but that gives "leav"."""
    return stem(stem(word))


def _lacking(words: Sequence[str], other: Sequence[str]) -> set[str]:
    roots = set(map(root, other))
    return {w for w in words if cues.is_content(w) and root(w) not in roots}
