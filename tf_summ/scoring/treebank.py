"""Prose as Penn Treebank tokens, by the models' own rules but without TensorFlow."""

import functools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

import regex

from tf_summ.text import rules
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


def tokenize(line: str, style: Style) -> list[str]:
    """What `text.tokenizer` gives, but with case kept and no closing period added."""
    shape = _rewrite(line, rules.marks(style.splits_compounds))
    words = []
    for run in re.finditer(r"[^ \n]+", shape):
        for start, piece in _cut(run[0], style.splits_compounds):
            if piece in rules.OPENING_QUOTES:
                word = style.opening_quotes[rules.OPENING_QUOTES.index(piece)]
            else:
                start += run.start()
                word = _spell(line[start : start + len(piece)])
            words.append(style.spellings.get(word, word))
            if piece.endswith(rules.LAST_DOT) and word != ".":
                words.append(".")
    return words


@functools.lru_cache(maxsize=2**17)
def _cut(run: str, splits_compounds: bool) -> list[tuple[int, str]]:
    pieces = _compile(rules.token_pattern(splits_compounds)).finditer(run)
    return [(piece.start(), piece[0]) for piece in pieces if piece[0] != rules.GLUE]


@functools.lru_cache(maxsize=2**17)
def _spell(word: str) -> str:
    word = _rewrite(word, [*rules.PLAIN_FORMS, *rules.SPELLINGS])
    return unicodedata.normalize("NFC", word)


def _rewrite(text: str, rewrites: Iterable[tuple[str, str]]) -> str:
    for pattern, replacement in rewrites:
        text = _compile(pattern).sub(replacement, text)
    return text


@functools.cache
def _compile(pattern: str) -> regex.Pattern[str]:
    """Of the RE2 in the rules, only the way to write a code point is foreign here."""
    return regex.compile(re.sub(r"\\x\{(\w+)\}", lambda m: rf"\u{m[1]:0>4}", pattern))
