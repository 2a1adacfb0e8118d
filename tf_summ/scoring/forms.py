"""Brings prose, tokens and tagged sentences to one form: tokens, a sentence a line."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from tf_summ.data import tokens
from tf_summ.scoring import cues, prose, scripts, treebank
from tf_summ.text import rules
from tf_summ.text.styles import Style
from tf_summ.text.tokenizer import cased_words

log = logging.getLogger(__name__)

# With those of Chinese and Japanese, Hindi, Arabic and Urdu.
ENDS = frozenset(".!?\u3002\uff01\uff1f\u0964\u061f\u06d4")
# See et al.'s tags, then those of OpenNMT, PreSumm, PEGASUS and ProphetNet.
SEPARATOR = re.compile(r"</?[st]>|<[qn]>|\[X_SEP\]")
_ATTACHED_MARK = re.compile(
    r"""(?<=[^\W_])(?:[,;:!?](?!\S)|'s\b|n't\b|[.,!?]["”])"""
    r"""|(?<!\S)["“(][^\W\d_]|(?<=\S)[\u3002\uff0c\u0964\u061f\u06d4]"""
)
_ATTACHED_PERIOD = re.compile(r"(?<!\S)([^\W_][\w-]+)\.(?:(?!\S)|(?=[A-Z][a-z]))")
_LOOSE_MARK = re.compile(r"(?<!\S)(?:[.,;:!?]|'s|n't)(?!\S)")
_MID_SENTENCE_BREAK = re.compile(r"[a-z,] *\n[a-z]")
_SAMPLE = 500  # Texts.

# How sentences are laid out in tokenised text. Cells of a table may be either way.
Layout = Literal["sentence a line", "one line", "unknown"]
Rows = list[list[str]]  # The texts of each document: one, or its several references.


class Texts(NamedTuple):
    """All of one origin, so a text too short to show its form takes the others'."""

    name: str
    rows: Rows
    layout: Layout
    are_articles: bool = False

    @property
    def texts(self) -> list[str]:
        return [text for row in self.rows for text in row]


def normalize(groups: Sequence[Texts]) -> list[Rows]:
    """Tokens stay as they are, and prose is tokenised in their style."""
    samples = [_sample(group.texts) for group in groups]
    in_prose = list(map(_is_prose, samples))
    words: Counter[str] = Counter()
    for group, sample, is_prose in zip(groups, samples, in_prose, strict=True):
        scripts.check_spaced(sample, group.name)
        if any(in_prose) and not is_prose:
            words.update(tokens.split(sample))
    style = treebank.style_of(words)
    found = []
    for group, is_prose in zip(groups, in_prose, strict=True):
        texts = iter(_from_prose(group, style) if is_prose else _from_tokens(group))
        found.append([[next(texts) for _ in row] for row in group.rows])
    return found


def _sample(texts: Sequence[str]) -> str:
    return SEPARATOR.sub(" ", "\n".join(texts[:: len(texts) // _SAMPLE + 1]))


def _is_prose(text: str) -> bool:
    """Tokens have a few attached marks too, and Daily Mail's prose loose periods."""
    attached = len(_ATTACHED_MARK.findall(text))
    # Beside loose periods, an attached one is an abbreviation's.
    periods = sum(
        word not in cues.TITLES and word not in cues.ABBREVIATIONS
        for word in map(str.lower, _ATTACHED_PERIOD.findall(text))
    )
    loose = len(_LOOSE_MARK.findall(text))
    weight = 2 if text.islower() else 10  # Tokens are mostly in lower case.
    return weight * attached > loose or periods > loose


def _from_tokens(group: Texts) -> list[str]:
    """Only a period ends a sentence within a line, as in the original's decoder."""
    cut = group.layout == "one line" or (
        group.layout == "unknown" and not _mostly_divided(group.texts)
    )
    if not cut and not group.are_articles and _runs_on(group.texts):
        log.warning(
            "%s: each text is one line of tokens, which ROUGE-L takes for one "
            "sentence; put a line break or <q> between sentences.",
            group.name,
        )
    found = []
    for text in group.texts:
        if SEPARATOR.search(text):
            parts = filter(None, map(tokens.split, _lines(text)))
            text = "\n".join(" ".join(_closed(part, group)) for part in parts)
        elif cut:
            lines = map(tokens.split, text.split("\n"))
            text = "\n".join(s for line in lines for s in tokens.sentences(line))
        found.append(text)
    return found


def _from_prose(group: Texts, style: Style) -> list[str]:
    given, cut = [], []
    for text in group.texts:
        if group.are_articles or (
            text[:1].isupper() and _MID_SENTENCE_BREAK.search(text)
        ):
            text = prose.unwrapped(text)
        tokenised = (cased_words(line, style) for line in _lines(text))
        lines = [_closed(line, group) for line in tokenised if line]
        given.append("\n".join(map(" ".join, lines)))
        cut.append("\n".join(s for line in lines for s in _sentences(line)))
    # Where nearly all sentences have a line already, the writer's breaks beat ours.
    count, cut_count = ("\n".join(texts).count("\n") + 1 for texts in (given, cut))
    return given if _mostly_divided(given) and cut_count < 1.1 * count else cut


def _sentences(words: list[str]) -> list[str]:
    """Lead-3's cut, except that a line's closing quote is no sentence by itself."""
    *sentences, last = tokens.sentences(words, ENDS)
    if sentences and not any(map(str.isalnum, last)):
        last = f"{sentences.pop()} {last}"
    return [*sentences, last]


def _lines(text: str) -> list[str]:
    return SEPARATOR.sub("\n", text).split("\n")


def _closed(words: list[str], group: Texts) -> list[str]:
    """As in data preparation, a headline gains a period, at which Lead-3 can cut."""
    closed = words[-1] in ENDS or re.fullmatch(rules.CLOSED, words[-1])
    return [*words, "."] if group.are_articles and not closed else words


def _mostly_divided(texts: Sequence[str]) -> bool:
    return 2 * sum(map(_is_divided, texts)) > len(texts)


def _runs_on(texts: Sequence[str]) -> bool:
    if any(map(_is_divided, texts)):
        return False
    return 2 * sum(" . " in text.strip() for text in texts) > len(texts)


def _is_divided(text: str) -> bool:
    return "\n" in text.strip() or bool(SEPARATOR.search(text))
