"""How news usually writes a word, for those that a summary does not copy."""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from tf_summ.common import files
from tf_summ.text.article import RawArticle

PATH = Path(__file__).with_name("cases")


@functools.cache
def usual_forms() -> dict[str, str]:
    """Such as "monday" to "Monday", and "said" to "said"."""
    return {form.lower(): form for form in files.read_text(PATH).split()}


def count_forms(articles: Iterable[RawArticle]) -> list[str]:
    """The usual form of each word, from the places where it starts no sentence."""
    forms: dict[str, Counter[str]] = defaultdict(Counter)
    for article in (each for each in articles if not each.text.islower()):
        for word, counts in article.forms.items():
            if re.fullmatch(r"[^\W\d_]+([.'][^\W\d_]*)*", word):
                forms[word].update(
                    {f: n for f, n in counts.items() if f.lower() == word}
                )
    # Titles capitalise any word, so a few uses in lower case outweigh many others.
    return [
        word if 20 * counts[word] >= counts.total() else counts.most_common(1)[0][0]
        for word, counts in sorted(forms.items())
        if counts
    ]
