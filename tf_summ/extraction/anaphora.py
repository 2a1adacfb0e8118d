"""Which earlier sentence a sentence leans on, so that it comes with it or not at all.

Whole sentences lie by their neighbours: after "The teacher was cleared", "He will be
sentenced" names the wrong man.
"""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tf_summ.extraction import grammar, lexicon, shortening
from tf_summ.extraction.lexicon import tag, word_set
from tf_summ.extraction.sentences import Sentence

# How many sentences back an antecedent is looked for.
REACH = 12
HE, SHE = word_set("he him his himself"), word_set("she her hers herself")
THEY, IT = word_set("they them their theirs"), word_set("it its")
# As a sentence's first word, these take up what was just said.
FOLLOWS_ON = shortening.CONNECTIVES | word_set(
    """
    this that these those such both neither either another other others each then
    instead also still otherwise nevertheless nonetheless therefore thus hence
    consequently similarly likewise later afterwards there here or nor which because
    plus additionally further finally first second indeed again yes unless besides
    anyway nowhere worse
    """
)
# "the move" stands for a whole earlier statement, which need not have the word.
LABELS = word_set(
    """
    move decision comments remarks announcement news claim claims allegation allegations
    incident revelation revelations warning findings figures result results latter
    former change changes development statement response idea reason same rest others
    pair couple duo trio two three offer description proposal suggestion accusation
    """
)
DEMONSTRATIVES = word_set("this these those such")
_ORGANISATIONS = word_set(
    "company firm group club site website charity agency bank airline party band"
)
# Writers use these in place of a name, as in "the winger has 14 caps".
_ROLES = word_set(
    """
    midfielder striker defender winger forward goalkeeper keeper batsman bowler star
    actor actress singer rapper model presenter comedian teenager youngster veteran
    champion international pensioner billionaire tycoon author
    """
)
_RELATIVE_ADJECTIVES = word_set(
    "resulting ensuing subsequent remaining other same latter rest second third"
)
_TITLES = word_set("mr mr. mrs mrs. ms ms. miss dr dr.")
_NOUNS = ("NN", "NNS")
_INDEFINITE = word_set("a an another second")
_QUANTIFIERS = word_set("all most many some several none few")
_ASSENT = word_set("fine ok okay agreed good right alright")
# "the 28-year-old" and "the mother-of-two" are pronouns in all but name.
_DESCRIPTION = re.compile(
    r"the (?:\S+ )?(?:\S+?(?: - |-)year(?: - |-)old"
    r"|(?:mother|father)(?: - |-)of(?: - |-)\w+)"
    r" (?:,|'s|is|was|has|had|will|said|says|who|told|also|\w+ed) "
)
# Phrases that tie a sentence to the one before, by reasoning or by time.
_LINK_AT_START = re.compile(
    r"(?:as a (?:result|consequence)|in (?:fact|turn|response|other words|contrast)"
    r"|by (?:contrast|comparison|then)|for (?:example|instance)|on the other hand"
    r"|after (?:all|that)|even so|if so|if not) ,"
    r"|(?:\S+ ){0,3}(?:minute|hour|day|week|month|year|moment)s? (?:later|earlier)\b"
    r"|there (?:is|are|were) (?:more|others)\b(?! than| \S+ (?:\S+ ){0,8}than)"
    r"|in that ,|(?:part|some|much|most|all|none) of (?:that|it) (?:is|was|'s) "
    r"|no (?:other|further) |all (?:three|four|five|six) (?!of)"
    r"|(?:\S+ ){1,3}, for (?:example|instance) ,"
)
# These point back from anywhere in a sentence.
_LINK = re.compile(
    r" (?:(?:in|of|from|to|by|at|with) the same (?!\S+ (?:as|that|where|when)\b)"
    # Their verb has lost its object, as in "rights groups agree".
    r"|(?:agrees?|disagrees?|disagreed|concurs?|(?:who|that) (?:are|is|do|did)) \.$"
    r"|at the (?:same )?time(?! of| when)|at that (?:point|time)|since then\b"
    r"|a case in point\b|(?:a|in) similar (?!\S+ to\b)"
    r"|the (?:latter|former) [.,]|subsequent\b|that (?:much|many)\b(?! of)"
    r"|(?:for|of|in|on|about|after|during|from|with|to) that (?:very |same )?"
    r"(?:reason|crime|case|incident|attack|game|match|decision|deal|period|meeting)\b"
    r"|(?:made|denied|denies) the (?:remarks?|comments?|allegations?|claims?"
    r"|assertion)\b(?! that| about)"
    r"|(?:that|the next|the following) (?:same )?(?:day|night|morning|evening|year)\b)"
)
# A penalty is for the charges that were named last.
_PENALTY = re.compile(r"\bif (?:convicted|found guilty)\b(?! of)")
_CHARGES = word_set("charge charges charged count counts")
_CONCESSION = re.compile(r"it (?:is|'s) true that|(?:admittedly|granted|to be sure) ,")
_TAKES_BACK = word_set("that this it except not")
_FIXED_PHRASE = re.compile(
    r"(?:this|these) (?:year|month|week|weekend|season|summer|winter|spring|autumn|fall"
    r"|morning|afternoon|evening|days|paper|work|study|is the \S* ?moment)\b|such as"
    r"|because of (?!this|that)"
    r"|those (?:who|with|in)\b|there (?:is|are|was|were|has|have|had|will|'s)\b"
    r"|(?:later|earlier) (?:this|today)|(?:first|second) (?:minister|lady|world)"
    r"|it (?:\S+ ){0,3}(?:believed|thought|understood|emerged|unclear|clear|known"
    r"|reported|claimed|alleged|revealed|estimated|feared|hoped|announced)\b"
)


class Antecedent(NamedTuple):
    sentence: int
    needed: frozenset[int]  # Those of its words that the summary must keep.


def antecedents(sentences: Sequence[Sentence], number: int) -> list[Antecedent]:
    """What the summary must hold before sentence `number`."""
    if not number:
        return []
    sentence = sentences[number]
    found = _full_name(sentences, number)
    for head in _definite_subjects(sentence.words):
        found += _introduction(sentences, number, head)
    if _DESCRIPTION.match(
        " ".join(sentence.words[shortening.opening(sentence.words) :])
    ):
        found.append(_namer(sentences, number, HE | SHE))
    previous = sentences[number - 1]
    follows = _follows_on(sentence) or _is_attribution(sentence, previous)
    if follows and not is_assent(previous):
        whole = frozenset(range(len(previous.words)))
        found.append(Antecedent(number - 1, whole))
    for pronouns in (HE, SHE, THEY, IT):
        if _is_unbound(sentence, pronouns):
            found.append(_namer(sentences, number, pronouns))
    return found


def is_retracted(sentences: Sequence[Sentence], number: int) -> bool:
    """Whether a bare claim is only conceded, or is taken back: "that is false"."""
    if _CONCESSION.match(" ".join(sentences[number].words[:4])):
        return True
    following = sentences[number + 1].words if number + 1 < len(sentences) else [""]
    return (
        # After "but the army denied ...", it is only disputed.
        not _TAKES_BACK.isdisjoint(following[shortening.opening(following) :][:1])
        and not lexicon.DOUBTS.isdisjoint(following)
        and lexicon.SOURCES.isdisjoint(sentences[number].words)
    )


def points_at_nothing(first: Sentence) -> bool:
    """As in "that is her message", after a "get tough" that was taken for a heading."""
    return first.words[0] == "that" and grammar.may_be_verb("".join(first.words[1:2]))


def is_assent(sentence: Sentence) -> bool:
    """Whether it is only "fine" or "agreed", after which "then" means "so"."""
    return len(sentence.words) == 2 and sentence.words[0] in _ASSENT


def _follows_on(sentence: Sentence) -> bool:
    start = shortening.opening(sentence.words)
    words, quoted = sentence.words[start:], sentence.quoted[start:]
    if _LINK_AT_START.match(text := " ".join(words)) or _LINK.search(f" {text}"):
        return True
    if words[0] == "the" and _RELATIVE_ADJECTIVES.intersection(words[1:2]):
        return True
    if any(quoted) and _says_little(sentence):
        return True
    if _PENALTY.search(text) and _CHARGES.isdisjoint(words):
        return True
    if words[:2] == ["no", ","]:
        return True
    # As in "two died", of some who have just been named.
    if (tag(words[0]) == "CD" or words[0] in _QUANTIFIERS) and any(
        map(grammar.is_surely_verb, words[1:2])
    ):
        return True
    # As in "sadly , that means ...".
    if tag(words[0]) == "RB" and words[1:3] == [",", "that"]:
        return True
    for index, word in enumerate(words):
        # A quotation is about what the article was just saying.
        is_pointer = (
            word in DEMONSTRATIVES
            or (not index and word in FOLLOWS_ON)
            or (quoted[index] and word in ("it", "that") and words[index - 1] in "“‘")
            or (quoted[index] and _is_about_that(words, index))
        )
        if is_pointer and not _FIXED_PHRASE.match(" ".join(words[index : index + 5])):
            return True
        if word == "the" and index < 4 and _is_label(words, index + 1):
            return True
    return False


def _is_attribution(sentence: Sentence, previous: Sentence) -> bool:
    """As in “ why ? ” ann lee asked the crowd, which is cut after its question."""
    return (
        previous.words[-2:] in (["?", "”"], ["!", "”"])
        and not any(sentence.quoted)
        and not lexicon.SPEECH.isdisjoint(sentence.words[:5])
        and grammar.clause_verbs(sentence.words) < 2
    )


def _is_about_that(words: Sequence[str], index: int) -> bool:
    """As in "i doubt that 's true", where "that" opens no relative clause."""
    return (
        words[index] == "that"
        and words[index + 1 : index + 2] in (["'s"], ["is"], ["was"], ["."], [","])
        and not lexicon.is_noun(words[index - 1])
    )


def _says_little(sentence: Sentence) -> bool:
    """Whether it quotes a remark that names nothing, such as "it all began there"."""
    said = list(itertools.compress(sentence.words, sentence.quoted))
    nouns = sum(map(lexicon.is_noun, said))
    return 2 * len(said) > len(sentence.words) and nouns < 2


def _is_label(words: Sequence[str], index: int) -> bool:
    """Whether "the" is followed by a label that nothing after it explains."""
    return (
        words[index] in LABELS
        and index + 1 < len(words)
        and words[index + 1] not in ("of", "to", "that", "by", "from", "-")
        and (words[index + 1] == "," or grammar.may_be_verb(words[index + 1]))
    )


def _is_unbound(sentence: Sentence, pronouns: frozenset[str]) -> bool:
    """Whether one of the pronouns comes before anything that it could refer to."""
    words = sentence.words
    for index, word in enumerate(words):
        if word in pronouns:
            if _FIXED_PHRASE.match(" ".join(words[index : index + 5])):
                continue
            # A speaker is not whom their own quotation calls "he", nor whom it names.
            quoted = sentence.quoted[index]
            earlier = [
                words[i]
                for i in range(index)
                if sentence.quoted[i] == quoted or (quoted and pronouns is IT)
            ]
            # In "..., she said", the speaker is not someone whom the remark names.
            is_tag = words[index - 1] in (",", "”") and not quoted
            if is_tag and not lexicon.SPEECH.isdisjoint(words[index + 1 : index + 2]):
                return True
            # In "the judge said he ...", it is as likely to be someone else.
            if lexicon.SPEECH.intersection(words[max(0, index - 2) : index]):
                earlier = list(filter(lexicon.is_name, earlier))
            return not any(_can_bind(w, pronouns) for w in earlier)
    return False


def _can_bind(word: str, pronouns: frozenset[str]) -> bool:
    if pronouns is THEY:
        return word == "and" or tag(word) in ("NNS", "NNP", "PLACE")
    if pronouns is IT:
        return lexicon.is_noun(word) and tag(word) not in ("PERSON", "DATE", "NNS")
    return lexicon.is_person(word)


def _namer(
    sentences: Sequence[Sentence], number: int, pronouns: frozenset[str]
) -> Antecedent:
    """The sentence before, or the one that began a run of sentences about "he"."""
    earlier = number - 1
    while earlier > max(0, number - REACH) and pronouns is not IT:
        narration = sentences[earlier].narration
        first = narration[shortening.opening(narration) :][:1] if narration else []
        continues = pronouns.intersection(first) or (
            pronouns is not THEY and _DESCRIPTION.match(" ".join(narration))
        )
        if any(map(lexicon.is_word, narration)) and not continues:
            break
        earlier -= 1
    words = sentences[earlier].words
    candidates = (i for i, word in enumerate(words) if _can_bind(word, pronouns))
    return Antecedent(earlier, frozenset(candidates))


def _definite_subjects(words: Sequence[str]) -> Iterator[str]:
    """The nouns of an opening "the attack" and of a closing ", the bank said"."""
    start = shortening.opening(words)
    stop = next(
        (i for i in range(start + 2, len(words)) if not _is_common_noun(words[i])), 0
    )
    if (
        words[start] == "the"
        and stop
        and _is_common_noun(words[stop - 1])
        and not (words[stop] in ("of", "who", "-") or lexicon.is_name(words[stop]))
    ):
        yield words[stop - 1]
    if words[-5:-3] == [",", "the"] and words[-2] in lexicon.SPEECH:
        yield words[-3]


def _is_common_noun(word: str) -> bool:
    return tag(word) in _NOUNS or word in _ROLES


def _introduction(
    sentences: Sequence[Sentence], number: int, head: str
) -> list[Antecedent]:
    """For "the attack", the latest "an attack", or else the word's first mention."""
    recent = range(number)[-REACH:][::-1]
    for earlier in recent:
        words = sentences[earlier].words
        for index in (i for i, word in enumerate(words) if word == head):
            if _INDEFINITE.intersection(words[max(0, index - 3) : index]):
                return [Antecedent(earlier, frozenset([index]))]
    first = _first_mention(sentences, number, head)
    if not first and head in _ROLES:
        return [_namer(sentences, number, HE | SHE)]
    if first or head not in _ORGANISATIONS:
        return first
    # "the firm" is the latest one named, unless that is what the story is about.
    earlier = next((n for n in recent if _names(sentences[n])), 0)
    places = _names(sentences[earlier])
    names = {sentences[earlier].words[i] for i in places}
    return [] if names <= {*sentences[0].words} else [Antecedent(earlier, places)]


def _full_name(sentences: Sequence[Sentence], number: int) -> list[Antecedent]:
    """For a subject that is only a surname, the sentence that says who that is."""
    words = sentences[number].words[shortening.opening(sentences[number].words) :]
    if words[0] in ("a", "an") and "," in words:
        # As in "a tiny man with a great eye , cole was ...".
        after_commas = [i + 1 for i, word in enumerate(words[:-2]) if word == ","]
        verbs = (i for i in after_commas if grammar.is_surely_verb(words[i + 1]))
        words = words[next(verbs, 0) :]
    name, following = [*words[words[0] in _TITLES :], "", ""][:2]
    if tag(name) != "PERSON" or lexicon.is_name(following) or following == "-":
        return []
    return _first_mention(sentences, number, name)


def _first_mention(
    sentences: Sequence[Sentence], number: int, word: str
) -> list[Antecedent]:
    # A story's subjects come in its opening, and the bound keeps the time linear.
    for earlier in sorted({*range(min(REACH, number)), *range(number)[-REACH:]}):
        if word in (words := sentences[earlier].words):
            return [Antecedent(earlier, frozenset([words.index(word)]))]
    return []


def _names(sentence: Sentence) -> frozenset[int]:
    words = enumerate(sentence.words)
    return frozenset(i for i, word in words if tag(word) in ("NNP", "PERSON"))
