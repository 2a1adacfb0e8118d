"""Just enough grammar to tell a whole clause from a part of one."""

import itertools
from collections.abc import Sequence

from tf_summ.extraction import lexicon
from tf_summ.extraction.lexicon import tag, tags, word_set

_FINITE = frozenset(("VBD", "VBZ", "VBP", "MD"))
_SUBJECTS = word_set("i you he she it we they who which that there")
_OPENS_CLAUSE = word_set("when while if because although unless which who whom")
_JOINERS = word_set("and or but then")
_STARTS_OBJECT = lexicon.DETERMINERS | word_set("him them it he she they that $ £")


@lexicon.remembered
def may_be_verb(word: str) -> bool:
    """Whether the word is ever a finite verb. An unknown one goes by its ending."""
    return (
        word in lexicon.AUXILIARIES
        or word == "'s"
        or not _FINITE.isdisjoint(tags(word))
        or (word.endswith("ed") and tag(word) in ("PERSON", "VBN"))
    )


@lexicon.remembered
def is_surely_verb(word: str) -> bool:
    return word in lexicon.AUXILIARIES or tag(word) in _FINITE


def before_adverbs(words: Sequence[str], index: int) -> str:
    """The nearest word before `index` that is no adverb; "" at the start."""
    for earlier in range(index - 1, -1, -1):
        if (word := words[earlier]) != "n't" and tag(word) != "RB":
            return word
    return ""


def has_verb(words: Sequence[str]) -> bool:
    """Whether some word may be a clause's verb, given the word before it."""
    return any(_can_be_verb(words, index) for index in range(1, len(words)))


def _can_be_verb(words: Sequence[str], index: int) -> bool:
    if not (may_be_verb(word := words[index]) or tag(word) == "VB"):
        return False
    before = before_adverbs(words, index)
    if word == "'s":
        return before in _SUBJECTS
    if word == "may" and "".join(words[index + 1 : index + 2]).isdigit():
        return False
    return not (before == "to" or before in lexicon.DETERMINERS)


def is_fragment(words: Sequence[str]) -> bool:
    """Whether its only verb is that of a dependent clause, or is likelier a noun.

    As in "water warmer than it should be", and in "more broken hopes and dreams".
    """
    verbs: list[int] = []
    for index in range(1, len(words)):
        if _can_be_verb(words, index):
            before = before_adverbs(words, index)
            is_noun = not {"NN", "NNS"}.isdisjoint(tags(words[index])) and (
                tag(before) in ("JJ", "VBN", "IN") or (before == "and" and not verbs)
            )
            if not is_noun and before not in lexicon.MODALS:
                verbs.append(index)
            if len(verbs) > 1:
                return False
    return not verbs or _is_in_dependent_clause(words, verbs[0])


def _is_in_dependent_clause(words: Sequence[str], verb: int) -> bool:
    """Not so in "while in paris , he met", "because of rain" or "the who declared"."""
    if verb > 1 and words[verb - 2] == "than" and words[verb - 1] in _SUBJECTS:
        return True
    for index in reversed(range(verb)):
        if words[index] == ",":
            break
        is_name = index > 0 and words[index - 1] == "the"
        if words[index] in _OPENS_CLAUSE and not is_name and words[index + 1] != "of":
            return True
    return False


def is_finite_verb(words: Sequence[str], index: int) -> bool:
    """Whether a word is surely a finite verb here, and no participle or noun."""
    word = words[index]
    if not may_be_verb(word):
        return False
    before, after = before_adverbs(words, index), "".join(words[index + 1 : index + 2])
    if word == "'s":
        return before in _SUBJECTS
    if "-" in (before, after) or before in ("", "to") or before in lexicon.MODALS:
        return False
    if word in lexicon.AUXILIARIES:
        is_month = word == "may" and tag(after) not in ("VB", "RB")
        governed = before in lexicon.BE_OR_HAVE or before in ("do", "does", "did")
        return not (is_month or governed or before in lexicon.DETERMINERS)
    if before in _SUBJECTS - {"that", "it"}:
        return True
    if not (lexicon.is_noun(before) or before in (",", ")", "it", "and")):
        return False
    if tags(word) in (("VBD",), ("VBZ",), ("VBP",), ("VBP", "VB"), ("VB", "VBP")):
        return True
    takes_object = after in _STARTS_OBJECT
    if "VBD" in tags(word):
        return after != "by" and (takes_object or tag(word) == "VBD")
    return tag(word) in _FINITE and takes_object


def clause_verbs(words: Sequence[str]) -> int:
    """How many finite verbs there are, not counting the second of "came and saw"."""
    return sum(
        is_finite_verb(words, index) and before_adverbs(words, index) not in _JOINERS
        for index in itertools.compress(range(len(words)), map(may_be_verb, words))
    )


def dependent_clauses(words: Sequence[str]) -> int:
    """How many clauses the words open, each of which will need a verb."""
    count = 0
    for index, word in enumerate(words):
        after = "".join(words[index + 1 : index + 2])
        count += (
            word in lexicon.SUBORDINATORS
            or (word in lexicon.SOURCES and after not in ("that", "to", "how", "by"))
            or (word in lexicon.CLAUSE_OR_PHRASE and (not index or after in _SUBJECTS))
            # As in "the car he bought".
            or (
                after in ("he", "she", "they", "we", "i")
                and lexicon.is_noun(word)
                and tag(word) != "DATE"
            )
        )
    return count


def is_whole_clause(words: Sequence[str]) -> bool:
    """Whether a verb is left for the main clause once the others have theirs."""
    return clause_verbs(words) > dependent_clauses(words)
