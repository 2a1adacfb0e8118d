"""The English words that the faithfulness checker goes by."""

import functools
import re
from importlib import resources


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# A period after a title never ends a sentence. After another abbreviation it does if
# one of OPENERS follows.
TITLES = _words(
    """mr mrs ms messrs dr drs prof sen sens rep reps gov pres hon rev msgr gen col lt
    maj sgt cpl pvt pfc spc capt cmdr adm brig det insp supt st mt ft vs"""
)
ABBREVIATIONS = _words(
    """jan feb aug sept oct nov dec inc co corp ltd plc bros jr sr ave blvd rd dept etc
    ph calif fla"""
)
OPENERS = _words(
    "he she it they we the this these there but however his her their a an"
)
DOMAINS = _words("com org net gov edu co uk au d")

NEGATIONS = _words("not n't no never neither nor none nobody nothing without")
DENIALS = _words("deny denies denied denying untrue false")
CONDITIONS = _words("if unless except")
# After one of these, "if" sets no condition.
NOT_CONDITIONAL = _words("even as ask asks asked asking see know clear unclear")
HEDGES = _words(
    """may might could allegedly reportedly supposedly apparently possibly probably
    suspected"""
)
# Words that report a statement: as false, without vouching for it, and neutrally.
REBUTTALS = _words("falsely wrongly")
CLAIMS = _words(
    """claim claims claimed claiming allege alleges alleged alleging allegation
    allegations rumour rumours rumoured rumor rumors rumored"""
)
REPORTS = _words(
    """say says said saying told tells according reported reports added adds wrote
    believe believes believed think thinks thought suggest suggests suggested insists
    insisted argue argues argued warns warned"""
)
# Each begins a clause that the verb before it does not govern.
CONNECTIVES = _words(
    """but and who which whose where when while whilst after before because although
    though as since despite so"""
)
PRONOUNS = _words("he she they his her their")

FUNCTION_WORDS = (
    _words(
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
