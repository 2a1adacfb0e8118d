"""The parts of a sentence that can be left out, so that the rest stays true.

Every rule is narrow on purpose: a cut that is missed costs a few words, and a cut that
is wrong makes the summary lie.
"""

import itertools
from collections.abc import Iterator, Sequence

from tf_summ.extraction import endings, grammar, lexicon
from tf_summ.extraction.lexicon import (
    NEGATIONS,
    QUALIFIERS,
    RELATIVES,
    tag,
    tags,
    word_set,
)
from tf_summ.extraction.sentences import Sentence

# Longer "sentences" are lists or text without punctuation, and are left whole.
MOST_TOKENS = 100
CONNECTIVES = word_set("but and however meanwhile yet so moreover furthermore")
_WEEKDAYS = word_set("monday tuesday wednesday thursday friday saturday sunday")
_TIMES_OF_DAY = word_set("morning afternoon evening night")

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
    ends = [len(words), *endings.early_ends(sentence, bare)]
    found = dict.fromkeys(
        tuple(i for i in range(start, end) if i not in omitted)
        for end, omitted in itertools.product(ends, omissions)
    )
    whole, *others = found
    return [whole, *(k for k in others if _count(words, k) >= endings.FEWEST_WORDS)]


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
            inside = words[start + 1 : stop - 1]
            # Ages, conversions and abbreviations. Other words may narrow the claim.
            restates = all(
                tag(w) in ("CD", "SYM") or lexicon.is_noun(w) for w in inside
            ) and (
                any(tag(w) == "CD" or w[-1].isdigit() for w in inside)
                or (len(inside) == 1 and _abbreviates(inside[0], words[:start]))
            )
            if restates and "(" not in inside:
                yield range(start, stop)


def _abbreviates(word: str, before: Sequence[str]) -> bool:
    """So "nhs" after "national health service", but not "united" after "janata dal"."""
    initials = {earlier[0] for earlier in before[-len(word) - 2 :]}
    return word[0] in initials and "NN" not in tags(word)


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
    describes = (
        aside[0] in ("a", "an", "the", "from", "of", "aged", "known", "now")
        or tag(aside[0]) == "CD"
        # "the mayor, ann lee," but not "paris, texas,".
        or (all(map(lexicon.is_name, aside)) and not lexicon.is_name(subject[-1]))
    )
    # With "and", it may be the rest of a list of subjects.
    is_list = "and" in aside and tag(aside[0]) != "CD" and aside[0] != "from"
    is_list |= "and" in aside and sum(tag(word) == "CD" for word in aside) > 1
    # A person is not the "it" that follows, so the aside may name what is.
    if tag(subject[-1]) == "PERSON" and "its" in words[last : last + 8]:
        return
    is_apposition = describes and not is_list and NEGATIONS.isdisjoint(aside)
    if (
        (aside[0] in RELATIVES or is_apposition)
        and not grammar.is_whole_clause(aside)
        and QUALIFIERS.isdisjoint(aside)
    ):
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
                not endings.is_hedged(words)
                and lexicon.is_word(words[start - 1])
                and tag(words[start - 1]) not in ("CD", "CC", "RB", "IN")
                and words[start - 1] not in ("early", "late")
                # "an offering filed on friday" would end on its participle.
                and not (
                    after == "."
                    and "VBN" in tags(words[start - 1])
                    and lexicon.is_noun(words[start - 2])
                )
                and after not in ("and", "'s", "-", ",", "of", "last", "the")
                and not lexicon.is_noun(after)
                and len(_WEEKDAYS.intersection(words)) == 1
            ):
                yield range(start, stop)
