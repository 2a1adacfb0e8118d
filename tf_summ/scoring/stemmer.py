"""ROUGE-1.5.5's stemmer: WordNet's irregular forms, else its own variant of Porter."""

import functools
import re
from collections.abc import Mapping

from tf_summ.scoring import resources


def _rules(text: str) -> dict[str, str]:
    """Reads "suffix>replacement" words, longest suffix first."""
    rules = [rule.partition(">")[::2] for rule in text.split()]
    return dict(sorted(rules, key=lambda rule: -len(rule[0])))


_PLURALS = _rules("sses>ss ies>i ss>ss s")
_STEP_2 = _rules(
    "ational>ate tional>tion enci>ence anci>ance izer>ize bli>ble alli>al entli>ent "
    "eli>e ousli>ous ization>ize ation>ate ator>ate alism>al iveness>ive fulness>ful "
    "ousness>ous aliti>al iviti>ive biliti>ble logi>log"
)
_STEP_3 = _rules("icate>ic ative alize>al iciti>ic ical>ic ful ness")
_STEP_4 = _rules("al ance ence er ic able ible ant ement ou ism ate iti ous ive ize")

_exceptions = functools.cache(resources.stem_exceptions)


@functools.lru_cache(maxsize=2**18)
def stem(token: str) -> str:
    if len(token) <= 3:
        return token
    return _exceptions().get(token) or _porter(token)


def _porter(word: str) -> str:
    word = _step_1b(_replace(word, _PLURALS, least=0))
    if word.endswith("y") and "v" in _shape(word[:-1]):
        word = word[:-1] + "i"
    word = _replace(_replace(word, _STEP_2, least=1), _STEP_3, least=1)

    # Porter takes one suffix off here; ROUGE tries three in a row.
    word = _replace(_replace(word, _STEP_4, least=2), {"ment": ""}, least=2)
    last = "ion" if word.endswith(("sion", "tion")) else "ent"
    word = _replace(word, {last: ""}, least=2)

    if word.endswith("e") and _measure(word[:-1]) > _is_short(word[:-1]):
        word = word[:-1]
    return word[:-1] if word.endswith("ll") and _measure(word) > 1 else word


def _step_1b(word: str) -> str:
    if word.endswith("eed"):
        return _replace(word, {"eed": "ee"}, least=1)
    base = re.sub("(ed|ing)$", "", word)
    if base == word or "v" not in _shape(base):
        return word
    if re.search(r"([^aeiouylsz])\1$", base):
        return base[:-1]
    return base + "e" if base.endswith(("at", "bl", "iz")) or _is_short(base) else base


def _replace(word: str, rules: Mapping[str, str], least: int) -> str:
    """Applies the rule of the longest suffix, if what is left has that measure."""
    for suffix, replacement in rules.items():
        if word.endswith(suffix):
            base = word[: -len(suffix)]
            return base + replacement if _measure(base) >= least else word
    return word


def _shape(word: str) -> str:
    """Writes c for a consonant and v for a vowel; y is a vowel after a consonant."""
    shape = ""
    for letter in word:
        vowel = letter in "aeiou" or (letter == "y" and shape.endswith("c"))
        shape += "v" if vowel else "c"
    return shape


def _measure(word: str) -> int:
    return _shape(word).count("vc")


def _is_short(word: str) -> bool:
    """One syllable that ends in a vowel and a consonant, such as "hop"."""
    return bool(re.fullmatch("c+vc", _shape(word))) and word[-1] not in "wxy"
