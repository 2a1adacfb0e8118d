"""Whether a text is English, which is all that the rules and the shipped model know."""

import re

# These are a fifth of English prose, and rare in other languages.
_COMMON = re.compile(
    r"the|and|that|with|from|this|it|are|were|been|have|not|she|they|you|his|their|its"
    r"|would|said|which|who|after|but|our|there|when|than|about"
)
NOTICE = "The model is for English, and this text is not"
_SAMPLE = 5000  # Characters.


def is_english(text: str) -> bool:
    """A text too short to tell passes, if it is in the Latin alphabet."""
    words = re.findall(r"[^\W\d_]+", text[:_SAMPLE].lower())
    letters = "".join(words)
    if 2 * sum(letter > "\u024f" for letter in letters) > len(letters):
        return False
    telling = sum(bool(_COMMON.fullmatch(word)) for word in words)
    return len(words) < 15 or telling >= 0.03 * len(words)
