"""The vocabulary, and its extension by the unknown words of one article."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from tf_summ.common import files
from tf_summ.common.errors import UserError
from tf_summ.data import tokens

log = logging.getLogger(__name__)

SPECIAL_WORDS = ("[UNK]", "[PAD]", "[START]", "[STOP]")
UNK, PAD, START, STOP = range(len(SPECIAL_WORDS))
DEFAULT_PATH = Path(__file__).with_name("default_vocab")
_RESERVED = frozenset((*SPECIAL_WORDS, "<s>", "</s>"))


class Vocab:
    """The four special words, then the others in order."""

    def __init__(self, counts: dict[str, str]) -> None:
        """`counts` gives each word's count, which is only ever written back."""
        self._counts = counts
        self.words = [*SPECIAL_WORDS, *counts]
        self._ids = {word: id_ for id_, word in enumerate(self.words)}

    @classmethod
    def build(cls, words: Iterable[str] | Counter[str], size: int) -> Vocab:
        """Keeps the `size` commonest words; ties go by spelling."""
        counts = Counter(words)
        ranked = sorted(counts.keys() - _RESERVED, key=lambda w: (-counts[w], w))
        return cls({word: str(counts[word]) for word in ranked[:size]})

    @classmethod
    def load(cls, path: Path, size: int = 0) -> Vocab:
        """Reads `word count` lines until there are `size` ids, or all for 0."""
        counts: dict[str, str] = {}
        skipped = []
        for number, line in enumerate(files.read_text(path).split("\n"), 1):
            if size and len(counts) + len(SPECIAL_WORDS) >= size:
                break
            match tokens.split(line):
                case [word, _] if word in counts or word in _RESERVED:
                    cause = "is there twice" if word in counts else "is reserved"
                    raise UserError(
                        f"{path}, line {number}: '{word}' {cause}; remove the line."
                    )
                case [word, count]:
                    counts[word] = count
                case [_, *_]:
                    skipped.append(number)
        if not counts:
            raise UserError(
                f"{path} gives no words: it needs 'word count' lines, and "
                "--vocab_size must be above 4."
            )
        if skipped:
            log.warning(
                "%s: skipped %d lines that are not 'word count', the first at line %d.",
                *(path, len(skipped), skipped[0]),
            )
        return cls(counts)

    def save(self, path: Path) -> None:
        files.write_text(path, "".join(f"{w} {n}\n" for w, n in self._counts.items()))

    def __len__(self) -> int:
        return len(self.words)

    def __contains__(self, word: str) -> bool:
        return self._ids.get(word, UNK) != UNK

    def oovs(self, article: Iterable[str]) -> list[str]:
        """The distinct words that the vocabulary lacks, by first appearance."""
        return [word for word in dict.fromkeys(article) if not self._ids.get(word)]

    def to_ids(self, words: Iterable[str], oovs: Sequence[str] = ()) -> list[int]:
        """Maps words to ids. `oovs` take the ids from len(self); the rest are UNK."""
        extended = {word: id_ for id_, word in enumerate(oovs, len(self))}
        return [self._ids.get(word) or extended.get(word, UNK) for word in words]

    def to_words(self, ids: Iterable[int], oovs: Sequence[str] = ()) -> list[str]:
        size = len(self)
        return [self.words[i] if i < size else oovs[i - size] for i in ids]
