"""Text in other scripts, of which ROUGE-1.5.5 would keep only the ASCII."""

import unicodedata
from collections.abc import Sequence

import regex

from tf_summ.common.errors import UserError

References = str | Sequence[str]  # A document's one reference, or its several.

_LETTER = regex.compile(r"[\pL\pM]")
_BEYOND_LATIN = regex.compile(r"(?![\x00-\u036f])\pL")
# Chinese and Japanese are scored by the character, as is usual.
_CHARACTER = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")
_WORD = regex.compile(r"[\pL\pM\pN]+")
_INVISIBLE = regex.compile(r"[\xad\u200c\u200d]")
# Longer than words are, in scripts whose characters are mere letters.
_UNSPACED = regex.compile(r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{30}")


def note(count: int) -> str:
    """The label of a score that has `count` documents for which `is_foreign` holds."""
    return (
        f"Documents in another script: {count:,}. They are scored by their own words "
        "(Chinese and Japanese by the character), which ROUGE-1.5.5 alone would drop."
    )


def each(references: References) -> Sequence[str]:
    return [references] if isinstance(references, str) else references


def is_foreign(summary: str, references: References) -> bool:
    """Whether a text of the document is largely in another script.

    Accents alone do not count, so French and German score as in other papers.
    """
    for text in (summary, *each(references)):
        if not text.isascii() and _BEYOND_LATIN.search(text):
            letters = _LETTER.findall(text)
            if 5 * sum(not letter.isascii() for letter in letters) > len(letters):
                return True
    return False


def count_foreign(summaries: Sequence[str], references: Sequence[References]) -> int:
    return sum(map(is_foreign, summaries, references, strict=True))


def for_rouge(summary: str, references: References) -> list[str]:
    """A document's summary, then its references, in words that ROUGE-1.5.5 keeps."""
    texts = [summary, *each(references)]
    return list(map(_in_ascii, texts)) if is_foreign(summary, references) else texts


def check_spaced(text: str, name: str) -> None:
    if not text.isascii() and _UNSPACED.search(text):
        raise UserError(
            f"{name}: Thai, Lao, Khmer or Burmese without spaces between its words "
            "cannot be scored; cut it into words first."
        )


def _in_ascii(text: str) -> str:
    text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text)).casefold()
    text = _WORD.sub(_code, _CHARACTER.sub(r" \g<0> ", text))
    return "\n".join(line.strip() for line in text.split("\n"))


def _code(word: regex.Match[str]) -> str:
    """It ends in a digit, so the stemmer leaves it alone."""
    return word[0] if word[0].isascii() else f"0x{word[0].encode().hex()}0"
