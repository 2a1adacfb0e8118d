"""How news usually writes a word, for those that a summary does not copy."""

import functools
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from tf_summ import files
from tf_summ.text.article import RawArticle

PATH = Path(__file__).with_name("cases")


@functools.cache
def usual_forms() -> dict[str, str]:
    """Such as "monday" to "Monday", and "said" to "said"."""
    return {form.lower(): form for form in files.read_text(PATH).split()}


def count_forms(articles: Iterable[RawArticle]) -> list[str]:
    """The commonest form of each word of letters, where it starts no sentence."""
    forms: dict[str, Counter[str]] = defaultdict(Counter)
    for article in articles:
        for word, counts in article.forms.items():
            if word.isalpha():
                forms[word].update(counts)
    return [forms[word].most_common(1)[0][0] for word in sorted(forms)]
