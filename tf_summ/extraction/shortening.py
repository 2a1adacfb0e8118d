"""The parts of a sentence that can be left out, so that the rest stays true.

Every rule is narrow on purpose: a cut that is missed costs a few words, and a cut that
is wrong makes the summary lie.
"""

import itertools
from collections.abc import Iterator, Sequence

from tf_summ.extraction import grammar, lexicon
from tf_summ.extraction.lexicon import (
    MODALS,
    NEGATIONS,
    QUALIFIERS,
    RELATIVES,
    tag,
    tags,
    word_set,
)
from tf_summ.extraction.sentences import Sentence

FEWEST_WORDS = 6
# Longer "sentences" are lists or text without punctuation, and are left whole.
MOST_TOKENS = 100
CONNECTIVES = word_set("but and however meanwhile yet so moreover furthermore")
_WEEKDAYS = word_set("monday tuesday wednesday thursday friday saturday sunday")
_TIMES_OF_DAY = word_set("morning afternoon evening night")
_CIRCUMSTANCES = word_set(
    "after before when while as following because despite amid during"
)
# With these, a claim holds only within the time or the cause that goes with it.
_RELATIVE_TO_CIRCUMSTANCE = word_set(
    """
    first last second third best worst most least more less so too such same just even
    always usually often sometimes would used tend tends comes come came coming happened
    occurred began started until since never ever every whenever
    """
)
# These end "two days after" and the like.
_SPANS = word_set(
    """
    second seconds minute minutes moment moments hour hours day days week weeks month
    months year years decade decades night morning time half century
    """
)
# What follows these is part of what they say, as in "named after" or "seen as".
_TAKES_COMPLEMENT = word_set(
    """
    named look looks looked looking go goes went going gone sought took take taken
    brought appear appears appeared appearing put stood stand modelled modeled chased
    ran between both either
    """
)
_TAKES_AS = word_set(
    """
    as known described describes regarded seen see sees saw viewed identified named
    hailed billed treated used serve serves served work works worked act acts acted
    posed quoted
    """
)
_ENDS_CLAUSE = word_set("died away out down off him them")

Kept = tuple[int, ...]  # The indices of the words that remain.


def versions(sentence: Sentence) -> list[Kept]:
    """The sentence whole, and then each safe shortening.

    The whole sentence lacks an opening "but" or the like, which answers a sentence that
    the summary may not have. A version that ends early needs a period added.
    """
    words = sentence.words
    start = opening(words)
    if len(words) > MOST_TOKENS:
        return [tuple(range(start, len(words)))]
    gaps = [
        gap
        for gap in (*_brackets(words), *_aside(words, start), *_weekdays(words))
        if not any(sentence.quoted[i] for i in gap)
    ]
    omissions = [set(), *map(set, gaps), set().union(*gaps)]
    bare = [i for i in range(start, len(words)) if i not in omissions[-1]]
    ends = [len(words), *_early_ends(sentence, bare)]
    found = dict.fromkeys(
        tuple(i for i in range(start, end) if i not in omitted)
        for end, omitted in itertools.product(ends, omissions)
    )
    whole, *others = found
    return [whole, *(k for k in others if _count(words, k) >= FEWEST_WORDS)]


def opening(words: Sequence[str]) -> int:
    """How many words a sentence's opening connective takes."""
    first, second = [*words[:2], ""][:2]
    if first not in CONNECTIVES or len(words) < 5:
        return 0
    if second == ",":
        return 2
    # Not "so far", "however hard" or "but for".
    plain = first in ("but", "and", "meanwhile") and second not in ("for", "so", "yet")
    return int(plain or second in ("the", "he", "she", "they", "we", "it"))


def _count(words: Sequence[str], kept: Kept) -> int:
    return sum(lexicon.is_word(words[i]) for i in kept)


def _brackets(words: Sequence[str]) -> Iterator[range]:
    for start, word in enumerate(words):
        if word == "(" and start and ")" in words[start:]:
            stop = words.index(")", start) + 1
            inside = set(words[start + 1 : stop])
            if inside.isdisjoint(QUALIFIERS | NEGATIONS | {"("}):
                yield range(start, stop)


def _aside(words: Sequence[str], start: int) -> Iterator[range]:
    """What stands between the subject and its verb, as in "Ann, 47, a nurse, left"."""
    commas = [i for i, word in enumerate(words) if word == "," and i > start]
    before_verb = [i for i in commas[1:] if _starts_with_verb(words, i + 1)]
    if len(before_verb) != 1:
        return
    first, last = commas[0], before_verb[0]
    subject, aside = words[start:first], words[first + 1 : last]
    if not aside or not _is_subject(subject) or aside.count("(") != aside.count(")"):
        return
    if aside[0] in RELATIVES:
        is_aside = grammar.clause_verbs(aside) <= grammar.dependent_clauses(aside)
    else:
        describes = (
            aside[0] in ("a", "an", "the", "from", "of", "aged", "known", "now")
            or tag(aside[0]) == "CD"
            or all(map(lexicon.is_name, aside))
        )
        # With "and", it may be the rest of a list of subjects.
        is_list = "and" in aside and tag(aside[0]) != "CD" and aside[0] != "from"
        is_aside = (
            describes
            and not is_list
            and NEGATIONS.isdisjoint(aside)
            and grammar.clause_verbs(aside) <= grammar.dependent_clauses(aside)
        )
    if is_aside and QUALIFIERS.isdisjoint(aside):
        yield range(first, last + 1)


def _starts_with_verb(words: Sequence[str], index: int) -> bool:
    index += tag(words[index]) == "RB" if index < len(words) - 1 else 0
    return index < len(words) and (
        words[index] in lexicon.AUXILIARIES
        or tag(words[index]) in ("VBZ", "VBP")
        or "VBD" in tags(words[index])
    )


def _is_subject(words: Sequence[str]) -> bool:
    """Whether the words are a noun phrase, perhaps after "police said"."""
    for index in range(len(words) - 1, 0, -1):
        if words[index] in ("said", "says", "say"):
            return _is_subject(
                words[index + 1 + (words[index + 1 :][:1] == ["that"]) :]
            )
    return (
        bool(words)
        and tag(words[0]) not in ("IN", "RB", "VBG", "VBN", "WRB", "TO")
        and lexicon.is_noun(words[-1])
        and tag(words[-1]) != "DATE"
        and "(" not in words
        and not grammar.clause_verbs(words)
        and not grammar.dependent_clauses(words)
    )


def _weekdays(words: Sequence[str]) -> Iterator[range]:
    """ "on monday night", where the sentence tells of something that did happen."""
    for start in range(2, len(words) - 2):
        if words[start] == "on" and words[start + 1] in _WEEKDAYS:
            stop = start + 2 + (words[start + 2] in _TIMES_OF_DAY)
            after = "".join(words[stop : stop + 1])
            if (
                not _is_hedged(words)
                and lexicon.is_word(words[start - 1])
                and tag(words[start - 1]) not in ("CD", "CC", "RB", "IN")
                and after not in ("and", "'s", "-", ",", "of", "last")
                and not lexicon.is_noun(after)
                and len(_WEEKDAYS.intersection(words)) == 1
            ):
                yield range(start, stop)


def _is_hedged(words: Sequence[str]) -> bool:
    """Whether a time or a cause may be what the claim depends on."""
    return any(
        word in NEGATIONS or word in MODALS or word in _RELATIVE_TO_CIRCUMSTANCE
        for word in words
    )


def _early_ends(sentence: Sentence, bare: list[int]) -> Iterator[int]:
    """Where the sentence may stop. `bare` has the words that no other cut takes."""
    words = [sentence.words[i] for i in bare]
    for place in range(len(words) - 3, FEWEST_WORDS - 2, -1):
        # Such a word may govern all that comes before it, so no earlier end is safe.
        if words[place + 1] in QUALIFIERS or words[place + 2] in QUALIFIERS:
            return
        kept, tail = words[:place], words[place:]
        if (
            _is_detachable(kept, tail)
            and not sentence.quoted[bare[place]]
            and kept.count("(") == kept.count(")")
            and _can_end(kept, tail)
            and grammar.is_whole_clause(kept)
        ):
            yield bare[place - 1] + 1


def _is_detachable(kept: Sequence[str], tail: Sequence[str]) -> bool:
    """Whether the tail is a clause or phrase that only adds to what is kept."""
    mark, word = tail[0], tail[1]
    if mark == ",":
        if word in RELATIVES:
            return _has_no_main_verb(tail[1:], clauses=0)
        is_participle = tag(word) == "VBG" or (
            "VBG" in tags(word) and tag(tail[2]) in ("DT", "CD", "JJR", "PRP$")
        )
        if word == "with" or (is_participle and word not in _CIRCUMSTANCES):
            in_list = "including" in kept or not {"and", ","}.isdisjoint(tail[2:3])
            return (
                not in_list
                and NEGATIONS.isdisjoint(kept)
                and _has_no_main_verb(tail[1:], clauses=0)
            )
        if word in ("a", "an"):  # An apposition, unless it is an item in a list.
            return "and" not in tail and _has_no_main_verb(tail[1:], clauses=0)
        mark, word, tail = word, tail[2], tail[1:]
    elif mark in ("--", ";"):
        return (
            "--" not in (*kept, *tail[1:])
            and ":" not in kept
            and (
                (
                    word == "and"
                    or word in RELATIVES
                    or word in _CIRCUMSTANCES
                    or mark == ";"
                )
                and ";" not in (*kept, *tail[1:])
                and NEGATIONS.isdisjoint(tail)
            )
        )
    if mark == "and":
        return _is_second_predicate(kept, tail)
    if mark not in _CIRCUMSTANCES or _is_hedged(kept):
        return False
    # "as" mostly completes a verb or a comparison, so it must open a clause.
    if mark == "as" and not (
        _TAKES_AS.isdisjoint(kept)
        and grammar.clause_verbs(tail[1:7])
        and not grammar.dependent_clauses(tail[1:7])
    ):
        return False
    # In the present tense, these state a condition.
    is_past = any(tag(w) in ("VBD", "VBN") for w in kept) and not (
        {"is", "are", "can"} & set(kept)
    )
    if mark in ("when", "while", "during", "before") and not is_past:
        return False
    is_phrase = tag(word) == "VBG" or mark in ("following", "despite", "amid", "during")
    return _has_no_main_verb(tail[1:], clauses=0 if is_phrase else 1)


def _is_second_predicate(kept: Sequence[str], tail: Sequence[str]) -> bool:
    """ "and was taken to hospital", or "and he was", after a clause of its own."""
    verb = 1 + (tail[1] in ("he", "she", "they", "it", "then", "later", "also"))
    return (
        (tail[verb] in lexicon.AUXILIARIES or tag(tail[verb]) == "VBD")
        and not {"between", "both", "if"} & set(kept)
        and not any(
            word == "," and tag(after) in ("VBD", "VBN")
            for word, after in itertools.pairwise(kept)
        )
        and NEGATIONS.isdisjoint(tail)
        and _has_no_main_verb(
            tail, clauses=0 if verb == 1 or tail[1] in ("then", "later", "also") else 1
        )
    )


def _has_no_main_verb(tail: Sequence[str], clauses: int) -> bool:
    """Whether all of the tail's verbs belong to clauses that open within it."""
    return grammar.clause_verbs(tail) <= clauses + grammar.dependent_clauses(tail)


def _can_end(kept: Sequence[str], tail: Sequence[str]) -> bool:
    last = kept[-1]
    if last in ("”", "’", ")"):
        return kept[-2] != ","
    if tail[0] in (",", "--", ";"):
        return (
            lexicon.is_word(last)
            and tag(last) not in ("CC", "DT", "IN", "TO")
            and last not in lexicon.SPEECH | lexicon.AUXILIARIES
        )
    if last in _TAKES_COMPLEMENT or (
        last in _SPANS and tail[0] in ("after", "before", "following")
    ):
        return False
    # As in "has been jailed after ...", but not "has been left after ...".
    is_passive = (
        tag(last) == "VBN"
        and grammar.before_adverbs(kept, len(kept) - 1) in ("is", "was", "were", "been")
        and tail[0] not in ("as", "and", "before")
        and last not in lexicon.SOURCES | {"made", "given", "left", "been", "held"}
    )
    return (
        lexicon.is_noun(last) or tag(last) == "CD" or last in _ENDS_CLAUSE or is_passive
    )
