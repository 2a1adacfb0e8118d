"""Where a sentence may stop early: before a clause that only adds to it."""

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
# Not "when", "before" or "because", which are too often the point of the claim.
_CIRCUMSTANCES = word_set("after while as following despite amid during")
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
    months year years decade decades night morning time half century period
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
_DEATH = word_set("died dead killing")
_ENDS_CLAUSE = word_set("died away out down off him them")


def is_hedged(words: Sequence[str]) -> bool:
    """Whether a time or a cause may be what the claim depends on."""
    return any(
        word in NEGATIONS or word in MODALS or word in _RELATIVE_TO_CIRCUMSTANCE
        for word in words
    )


def early_ends(sentence: Sentence, bare: list[int]) -> Iterator[int]:
    """Where the sentence may stop. `bare` has the words that no other cut takes."""
    words = [sentence.words[i] for i in bare]
    for place in range(len(words) - 3, FEWEST_WORDS - 2, -1):
        # Such a word may govern all that comes before it, so no earlier end is safe.
        if words[place + 1] in QUALIFIERS or words[place + 2] in QUALIFIERS:
            return
        kept, tail = words[:place], words[place:]
        # Without "and later died", "was injured" says that he lived.
        if not _DEATH.isdisjoint(tail) and _DEATH.isdisjoint(kept):
            return
        if (
            _is_detachable(kept, tail)
            and not sentence.quoted[bare[place]]
            and kept.count("(") == kept.count(")")
            # What follows a lone dash is often no clause, so a part of it says nothing.
            and kept.count("--") % 2 == 0
            and _can_end(kept, tail)
            and grammar.is_whole_clause(kept)
        ):
            yield bare[place - 1] + 1


def _is_detachable(kept: Sequence[str], tail: Sequence[str]) -> bool:
    """Whether the tail is a clause or phrase that only adds to what is kept."""
    mark, word = tail[0], tail[1]
    if mark == ",":
        # In "... and acme, which runs it, apologised", the sentence goes on.
        goes_on = any(
            before == "," and (grammar.may_be_verb(after) or tag(after) in ("VB", "TO"))
            for before, after in itertools.pairwise(tail)
        )
        if word in RELATIVES:
            # In "it was ann who left", the clause is the point.
            is_cleft = any(
                pair in (("it", "was"), ("it", "is"), ("it", "'s"))
                for pair in itertools.pairwise(kept)
            )
            return not (is_cleft or goes_on) and _has_no_main_verb(tail[1:], clauses=0)
        is_participle = tag(word) == "VBG" or (
            "VBG" in tags(word) and tag(tail[2]) in ("DT", "CD", "JJR", "PRP$")
        )
        if word == "with" or (is_participle and word not in _CIRCUMSTANCES):
            in_list = "including" in kept or not {"and", ","}.isdisjoint(tail[2:3])
            return (
                not (in_list or goes_on)
                and NEGATIONS.isdisjoint(kept)
                and _has_no_main_verb(tail[1:], clauses=0)
            )
        if word in ("a", "an"):  # An apposition, unless it is an item in a list.
            return "and" not in tail and not grammar.has_verb(tail[1:])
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
    if mark not in _CIRCUMSTANCES or is_hedged(kept) or _has_open_scope(kept):
        return False
    # "after 9pm" and "while playing away" say when the claim holds.
    if tag(word) == "CD" or (mark == "while" and tag(word) == "VBG"):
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
    if mark in ("while", "during") and not is_past:
        return False
    is_phrase = tag(word) == "VBG" or mark in ("following", "despite", "amid", "during")
    return _has_no_main_verb(tail[1:], clauses=0 if is_phrase else 1)


def _has_open_scope(kept: Sequence[str]) -> bool:
    """Whether a circumstance may belong to something denied, banned or only argued."""
    return "named" in kept or any(
        word in lexicon.DOUBTS
        or (word == "to" and "VB" in tags(after))
        or (word == "from" and "VBG" in tags(after))
        or (after == "that" and word not in lexicon.SPEECH)
        for word, after in itertools.pairwise(kept)
    )


def _is_second_predicate(kept: Sequence[str], tail: Sequence[str]) -> bool:
    """ "and was taken to hospital", or "and he was", after a clause of its own."""
    has_subject = tail[1] in ("he", "she", "they", "it")
    verb = 1 + (has_subject or tail[1] in ("then", "later", "also"))
    return (
        (tail[verb] in lexicon.AUXILIARIES - {"may"} or tag(tail[verb]) == "VBD")
        and not (lexicon.is_name(kept[-1]) and "PERSON" in tags(tail[verb]))
        and not {"between", "both", "if"} & set(kept)
        and not any(
            word == "," and tag(after) in ("VBD", "VBN", "VBZ")
            for word, after in itertools.pairwise(kept)
        )
        and NEGATIONS.isdisjoint(tail)
        and _has_no_main_verb(tail, clauses=int(has_subject))
    )


def _has_no_main_verb(tail: Sequence[str], clauses: int) -> bool:
    """Whether all of the tail's verbs belong to clauses that open within it."""
    return grammar.clause_verbs(tail) <= clauses + grammar.dependent_clauses(tail)


def _can_end(kept: Sequence[str], tail: Sequence[str]) -> bool:
    last = kept[-1]
    # The rest of "between ann lee, ..., and bo day" or of "kind, hard-working, and".
    if "between" in kept and "and" not in kept[kept.index("between") :]:
        return False
    if "," in kept[-4:] and tag(last).startswith(("JJ", "RB", "VB")):
        return False
    if last in ("”", "’", ")"):
        return kept[-2] != ","
    if tail[0] in (",", "--", ";"):
        return (
            lexicon.is_word(last)
            and tag(last) not in ("CC", "DT", "IN", "TO")
            and last not in lexicon.SPEECH | lexicon.AUXILIARIES
        )
    if last in _TAKES_COMPLEMENT or (
        last in _SPANS and tail[0] in ("after", "following")
    ):
        return False
    # As in "has been jailed after ...", but not "has been left after ...".
    is_passive = (
        tag(last) == "VBN"
        and grammar.before_adverbs(kept, len(kept) - 1) in ("is", "was", "were", "been")
        and tail[0] not in ("as", "and")
        and last not in lexicon.SOURCES | {"made", "given", "left", "been", "held"}
    )
    return (
        lexicon.is_noun(last) or tag(last) == "CD" or last in _ENDS_CLAUSE or is_passive
    )
