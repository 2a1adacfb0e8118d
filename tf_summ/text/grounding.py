"""Signs that a summary says something that its article does not."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from tf_summ.text.article import RawArticle
from tf_summ.text.cases import usual_forms
from tf_summ.text.restore import Phrase, Placed

# Shorter runs, such as "in the", are found anywhere unless they name or count.
SHORTEST_CLAIM = 3
_NUMBER = re.compile(
    r".*\d.*|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|twenty|half"
    r"|(thir|four|for|fif|six|seven|eigh|nine)(teen|ty)"
    r"|(dozen|hundred|thousand|million|billion|trillion)s?"
)


class Doubt(NamedTuple):
    kind: Literal["name", "number", "stitched"]
    place: range  # Characters of the summary.


def doubts(sentence: Sequence[Placed], article: RawArticle) -> Iterator[Doubt]:
    known = set(article.words)
    for (words, _, _), place in sentence:
        if words[0] in known:
            continue
        if _NUMBER.fullmatch(words[0]):
            yield Doubt("number", place)
        # A word too rare for the table of forms may well be a name.
        elif words[0].isalpha() and not usual_forms().get(words[0], "").islower():
            yield Doubt("name", place)
    claims = [phrase for phrase, _ in sentence if _is_claim(phrase, article)]
    if claims and not set.intersection(*(_homes(claim, article) for claim in claims)):
        yield Doubt("stitched", range(sentence[0].place.start, sentence[-1].place.stop))


def _is_claim(phrase: Phrase, article: RawArticle) -> bool:
    return len(phrase.sources) >= SHORTEST_CLAIM or any(
        _NUMBER.fullmatch(article.words[index])
        or (index not in article.leading and article.written(index)[0].isupper())
        for index in phrase.sources
    )


def _homes(phrase: Phrase, article: RawArticle) -> set[int]:
    """The article's sentences that hold a phrase, whatever marks lie within it."""
    wanted = _spelled(phrase.words)
    sentences = defaultdict(list)
    for number, word in zip(article.sentence_of, article.words, strict=True):
        sentences[number].append(word)
    found = {number for number, words in sentences.items() if wanted in _spelled(words)}
    return found or {article.sentence_of[phrase.sources[0]]}


def _spelled(words: Sequence[str]) -> str:
    return f" {' '.join(word for word in words if any(map(str.isalnum, word)))} "
