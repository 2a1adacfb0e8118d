"""The two ways in which CoreNLP has spelled tokens. A model works on only one."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple


class Style(NamedTuple):
    splits_compounds: bool  # 22 - year - old, and / or, 5 km.
    opening_quotes: tuple[str, str]  # Single, double.
    spellings: Mapping[str, str]  # Of marks; `"` stands for a closing quote.
    telltale: str  # Matches common tokens that the other style never makes.


STYLES = {
    "corenlp3": Style(
        splits_compounds=False,
        opening_quotes=("`", "``"),
        spellings={
            '"': "''",
            "(": "-lrb-",
            ")": "-rrb-",
            "[": "-lsb-",
            "]": "-rsb-",
            "{": "-lcb-",
            "}": "-rcb-",
            "£": "#",
            "€": "$",
            "¢": "cents",
            "\N{EN DASH}": "--",
            "\N{EM DASH}": "--",
        },
        telltale=r"-[lr][rs]b-|``|\d+-year-old",
    ),
    "corenlp4": Style(
        splits_compounds=True,
        opening_quotes=("'", '"'),
        spellings={},
        telltale=r'[][()"£]',
    ),
}
DEFAULT = "corenlp4"


def detect(words: Iterable[str], default: str = DEFAULT) -> str:
    """Names the style of a vocabulary, commonest word first, or of some tokens."""
    for word in words:
        for name, style in STYLES.items():
            if re.fullmatch(style.telltale, word):
                return name
    return default
