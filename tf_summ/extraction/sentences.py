"""Cuts an article's tokens into sentences, and follows its quotations."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from tf_summ.extraction import lexicon

OPENERS, CLOSERS = ("“", "‘"), ("”", "’")
# A quotation that is still open after this many tokens was opened by a stray mark.
LONGEST_QUOTATION = 150
END = re.compile(r"[.]|[!?]+|[。\uff01\uff1f।]")
_SPELLINGS = {
    "``": "“",
    "''": "”",
    "`": "‘",
    "-lrb-": "(",
    "-rrb-": ")",
    "-lsb-": "[",
    "-rsb-": "]",
    "\N{EN DASH}": "--",
    "\N{EM DASH}": "--",
    "’s": "'s",
    "n’t": "n't",
    "’ve": "'ve",
    "’re": "'re",
    "’ll": "'ll",
    "’d": "'d",
    "’m": "'m",
}
_KINDS = {'"': 0, "“": 0, "”": 0, "'": 1, "‘": 1, "’": 1}
_TITLES = lexicon.word_set("mr mrs ms dr st gov sen rep gen lt col sgt capt prof rev")


class Sentence(NamedTuple):
    start: int  # The index of its first token in the article.
    words: list[str]  # In one spelling for both token styles; quotes face one way.
    quoted: list[bool]  # Whether each word is in a quotation, or one of its marks.
    closed: bool  # Whether every quotation in it begins and ends in it.

    @property
    def places(self) -> range:
        return range(self.start, self.start + len(self.words))

    @property
    def narration(self) -> list[str]:
        """The words that are the writer's own."""
        return [w for w, q in zip(self.words, self.quoted, strict=True) if not q]

    def after(self, count: int) -> Sentence:
        """Without its first `count` words."""
        return Sentence(
            self.start + count, self.words[count:], self.quoted[count:], self.closed
        )


def split(tokens: Sequence[str], paragraphs: Collection[int] = ()) -> list[Sentence]:
    """`paragraphs` has the index of each one's first token, where that is known."""
    words = [_SPELLINGS.get(token, token) for token in tokens]
    found: list[Sentence] = []
    quoted: list[bool] = []
    opened: dict[int, int] = {}  # Where each kind of quotation mark is open from.
    start, closed, ended = 0, True, False
    for index, word in enumerate(words):
        if word.isalnum() and not (ended or index in paragraphs):  # Most words.
            quoted.append(bool(opened))
            continue
        stale = (
            ended and index - min(opened.values(), default=index) > LONGEST_QUOTATION
        )
        was_open = bool(opened)
        if index in paragraphs or stale:
            opened.clear()
        if word in _KINDS:
            word = words[index] = _facing(words, index, _KINDS[word] in opened)
        if index > start and (
            index in paragraphs or (ended and _starts_sentence(words, index))
        ):
            whole = closed and not was_open
            found.append(Sentence(start, words[start:index], quoted[start:], whole))
            start, closed = index, not opened
        if word in OPENERS:
            opened[_KINDS[word]] = index
        quoted.append(bool(opened))
        if word in CLOSERS:
            closed &= opened.pop(_KINDS[word], None) is not None
        ended = bool(END.fullmatch(word)) or (ended and word in (*CLOSERS, ")"))
    if words[start:]:
        found.append(
            Sentence(start, words[start:], quoted[start:], closed > bool(opened))
        )
    return found


def _starts_sentence(words: Sequence[str], index: int) -> bool:
    """For a word that follows a closing mark."""
    word, (mark, *rest) = words[index], words[max(0, index - 3) : index][::-1]
    if word in (*CLOSERS, ")", ",", ";") or END.fullmatch(word):
        return False
    if mark in CLOSERS and rest[:1] != ["."]:  # As in: "Why?" he asked.
        return lexicon.SPEECH.isdisjoint(words[index : index + 2])
    if mark == "." and rest and rest[0].endswith("."):  # As in: Apple Inc. CEO.
        return not lexicon.is_noun(word)
    return not (mark == "." and rest and rest[0] in _TITLES)


def _facing(words: Sequence[str], index: int, is_open: bool) -> str:
    """A quotation mark as an opener or a closer, or "'" for an apostrophe.

    Tokenised text does not say which way a straight mark faces, so its neighbours do.
    """
    mark, kind = words[index], _KINDS[words[index]]
    opener, closer = OPENERS[kind], CLOSERS[kind] if is_open or not kind else "'"
    if mark in OPENERS + CLOSERS:
        return opener if mark in OPENERS else closer
    before = words[index - 1] if index else "."
    ahead = words[index + 1 : index + LONGEST_QUOTATION]
    gap = next((i for i, w in enumerate(ahead) if _KINDS.get(w) == kind), len(ahead))
    if not ahead or ahead[0] in (",", ".", ")"):
        return closer
    if before == ":":
        return opener
    if gap == len(ahead) and (is_open or kind):  # Nothing would close it.
        return closer
    if is_open:
        # A speech of several paragraphs opens each one, and closes only the last.
        sentence = ahead[: min(gap, ahead.index(".") if "." in ahead else gap)]
        goes_on = not lexicon.FIRST_PERSON.isdisjoint(sentence) or (
            ahead[gap - 1 : gap] == [","] and _is_speech_tag(ahead[gap + 1 :])
        )
        return opener if before == "." and goes_on else closer
    possessive = kind and before.endswith("s") and lexicon.is_noun(before) and gap > 4
    return closer if possessive or (before == "," and _is_speech_tag(ahead)) else opener


def _is_speech_tag(words: Sequence[str]) -> bool:
    return not lexicon.SPEECH.isdisjoint(words[:3])
