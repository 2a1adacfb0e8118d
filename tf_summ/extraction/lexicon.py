"""The English that the rules know: closed classes, and open ones from a table."""

import functools
import re
from pathlib import Path

from tf_summ.common import files

PATH = Path(__file__).with_name("parts_of_speech")
_BRITISH_S = re.compile(r"(?<=\w{3}i)s(?=e[ds]?$|ing$|ations?$)")
# The rules ask about the same few words again and again.
remembered = functools.lru_cache(2**15)


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


MODALS = word_set("will would can could may might must shall should ca wo 'll 'd")
AUXILIARIES = MODALS | word_set(
    "am is are was were has have had do does did 'm 're 've"
)
BE_OR_HAVE = word_set(
    "am is are was were be been being has have had having 's 'm 're 've get gets got"
)
DETERMINERS = word_set("a an the his her its their our my your another each every")
FIRST_PERSON = word_set("i me my myself we our ourselves you your")
RELATIVES = word_set("who whom whose which where")
SUBORDINATORS = RELATIVES | word_set(
    "that what how why when while whilst whether if unless because although though "
    "whereas whoever whatever whenever"
)
# These take a clause or a noun phrase.
CLAUSE_OR_PHRASE = word_set("after before as since until once")

NEGATIONS = word_set(
    """
    not n't no never nobody none nothing nowhere neither nor without hardly barely
    scarcely rarely seldom only unable unlikely impossible fail fails failed refuse
    refuses refused declined few little
    """
)
CONDITIONS = word_set(
    """
    if unless until till except provided providing assuming pending subject depending
    conditional condition whether should barring excluding but although though however
    yet albeit otherwise or instead rather respectively
    exception exceptions apart aside
    """
)
DOUBTS = word_set(
    """
    allegedly reportedly apparently supposedly purportedly seemingly possibly perhaps
    probably presumably maybe falsely wrongly mistakenly incorrectly false untrue fake
    hoax rumour rumours rumor rumors unconfirmed unverified unproven baseless unfounded
    disputed dispute disputes deny denies denied denying retracted debunked joke myth
    myths wrong lie lies reject rejects rejected contests refutes refuted cleared
    acquitted exonerated overturned quashed reversed withdrew withdrawn
    """
)
SPEECH = word_set(
    """
    say says said saying tell tells told telling add adds added adding write writes
    wrote writing ask asks asked explain explains explained insist insists insisted
    claim claims claimed claiming allege alleges alleged alleging report reports
    reported reporting warn warns warned warning announce announces announced confirm
    confirms confirmed reveal reveals revealed admit admits admitted argue argues argued
    states stated recalls recalled noted tweeted continued testified believe believes
    believed think thinks thought suggest suggests suggested hear heard
    """
)
# With these a sentence may give its claim to someone else, or take it back.
SOURCES = SPEECH | word_set(
    """
    according per show shows showed shown found finds indicate indicates indicated
    suspect suspects fear fears feared predict predicts predicted estimate estimates
    estimated understands understood learned learnt emerged seems appears ruled
    concluded contend contends maintain maintains feels reckons accusation accusations
    allegation allegations citing quoted quoting
    """
)
QUALIFIERS = CONDITIONS | DOUBTS | SOURCES


@functools.cache
def _table() -> dict[str, tuple[str, ...]]:
    rows = map(str.split, files.read_text(PATH).splitlines())
    return {word: tuple(tags) for word, *tags in rows}


@remembered
def tags(word: str) -> tuple[str, ...]:
    """A word's Penn Treebank tags, the commonest first.

    Proper nouns may be PERSON, PLACE or DATE, and a noun for a person is also HUMAN.
    A word that the table lacks is taken for a person's name.
    """
    # The table was counted on American spelling.
    if found := _table().get(word) or _table().get(_BRITISH_S.sub("z", word)):
        return found
    if word[:1].isdigit():
        return ("CD",)
    return ("PERSON",) if word[:1].isalpha() and "'" not in word else ("SYM",)


@remembered
def tag(word: str) -> str:
    return tags(word)[0]


@remembered
def is_name(word: str) -> bool:
    return tag(word) in ("PERSON", "PLACE", "NNP")


@remembered
def is_noun(word: str) -> bool:
    return tag(word) in ("NN", "NNS", "DATE") or is_name(word)


@remembered
def is_person(word: str) -> bool:
    return not {"PERSON", "HUMAN"}.isdisjoint(tags(word))


@remembered
def is_word(token: str) -> bool:
    """Whether ROUGE counts it, which it does not do for punctuation."""
    return token.isalnum() or any(map(str.isalnum, token))
