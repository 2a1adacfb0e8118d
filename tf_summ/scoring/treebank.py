"""The habits of Penn Treebank tokens that a corpus shows."""

import re
from collections import Counter

from tf_summ.text.styles import STYLES, Style


def style_of(words: Counter[str]) -> Style:
    """The style in which prose will match some tokens.

    Each habit is judged by itself, as corpora mix them: See et al.'s released outputs
    have CoreNLP 3's quotes, but plain brackets.
    """
    old, new = STYLES["corenlp3"], STYLES["corenlp4"]
    hyphenated = sum(n for w, n in words.items() if re.fullmatch(r"\w+(-\w+)+", w))
    return Style(
        splits_compounds=words["-"] >= hyphenated,
        opening_quotes=(old if "``" in words or "`" in words else new).opening_quotes,
        spellings={
            mark: spelling
            for mark, spelling in old.spellings.items()
            if spelling in words and mark not in words and not spelling.isalpha()
        },
        telltale="",
    )
