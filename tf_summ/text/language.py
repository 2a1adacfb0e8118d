"""Whether a text is English, the one language of the rules and the shipped model."""

import re
from collections.abc import Sequence

from tf_summ.extraction import lexicon

NOTICE = "The model is for English, and this text is not"
_SAMPLE = 2000  # Characters.
_FEWEST_WORDS = 6


def is_english_vocabulary(words: Sequence[str]) -> bool:
    """Whether a run was trained on English, by its commonest words."""
    return is_english(" ".join(words[:100]))


def is_english(text: str) -> bool:
    """It is if the lexicon knows most of its lower-case words, which leaves out names.

    A text too short to tell passes, if it is in the Latin alphabet.
    """
    words = re.findall(r"[^\W\d_]{2,}", text[:_SAMPLE])
    letters = "".join(words)
    if 2 * len(re.findall("[^\0-\u024f]", letters)) > len(letters):
        return False
    common = list(filter(str.islower, words))
    unknown = sum(map(lexicon.is_name, common)) + [*map(lexicon.tag, common)].count(
        "FW"
    )
    return len(common) < _FEWEST_WORDS or 2 * unknown < len(common)
