"""The English words that the faithfulness checker goes by."""

import functools
import re
from importlib import resources

from tf_summ.extraction.lexicon import word_set

# A period after a title never ends a sentence. After another abbreviation it does if
# one of OPENERS follows.
TITLES = word_set(
    """mr mrs ms messrs dr drs prof sen sens rep reps gov pres hon rev msgr gen col lt
    maj sgt cpl pvt pfc spc capt cmdr adm brig det insp supt st mt ft vs"""
)
ABBREVIATIONS = word_set(
    """jan feb aug sept oct nov dec inc co corp ltd plc bros jr sr ave blvd rd dept etc
    ph calif fla"""
)
OPENERS = word_set(
    "he she it they we the this these there but however his her their a an"
)
DOMAINS = word_set("com org net gov edu co uk au d")

NEGATIONS = word_set("not n't no never neither nor none nobody nothing without")
DENIALS = word_set("deny denies denied denying untrue false")
CONDITIONS = word_set("if unless except")
# After one of these, "if" sets no condition.
NOT_CONDITIONAL = word_set("even as ask asks asked asking see know clear unclear")
HEDGES = word_set(
    """may might could allegedly reportedly supposedly apparently possibly probably
    suspected"""
)
# Words that report a statement: as false, without vouching for it, and neutrally.
REBUTTALS = word_set("falsely wrongly")
CLAIMS = word_set(
    """claim claims claimed claiming allege alleges alleged alleging allegation
    allegations rumour rumours rumoured rumor rumors rumored"""
)
REPORTS = word_set(
    """say says said saying told tells according reported reports added adds wrote
    believe believes believed think thinks thought suggest suggests suggested insists
    insisted argue argues argued warns warned"""
)
# Each begins a clause that the verb before it does not govern.
CONNECTIVES = word_set(
    """but and who which whose where when while whilst after before because although
    though as since despite so"""
)
PRONOUNS = word_set("he she they his her their")

FUNCTION_WORDS = (
    word_set(
        """a an the this that these those some any all both each other such it its i me
        my we us our you your him them himself herself themselves itself what whom how
        why there here am is are was were be been being has have had having do does did
        will would shall should can must s d m re ve ll ca wo of in on at to for from
        by with about into onto over up down out off than then or also just now very
        too yet still however meanwhile mr mrs ms miss dr"""
    )
    | CONNECTIVES
    | PRONOUNS
    | NEGATIONS
)

_NUMBER = re.compile(
    r"\d.*|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|twenty|half"
    r"|(thir|four|for|fif|six|seven|eigh|nine)(teen|ty)"
    r"|(dozen|hundred|thousand|million|billion|trillion)s?"
)


def is_content(word: str) -> bool:
    """Verbs of speech are not, since summaries trade one for another freely."""
    return word not in FUNCTION_WORDS and word not in REPORTS


def is_number(word: str) -> bool:
    return bool(_NUMBER.fullmatch(word))


def is_name(word: str) -> bool:
    """Whether news capitalises a word, or it is so rare that it may well be a name."""
    return is_content(word) and word not in _common_words() and not is_number(word)


@functools.cache
def _common_words() -> frozenset[str]:
    # The module that owns this table imports TensorFlow.
    forms = (resources.files("tf_summ.text") / "cases").read_text("utf-8").split()
    return frozenset(filter(str.islower, forms))
