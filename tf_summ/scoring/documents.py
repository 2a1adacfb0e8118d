"""The documents of several sources, matched up by their ids or places."""

import itertools
from collections.abc import Sequence
from pathlib import Path

from tf_summ.common.errors import UserError
from tf_summ.data import tokens
from tf_summ.scoring import forms, sources
from tf_summ.scoring.forms import Rows
from tf_summ.scoring.sources import Documents, Key, Source


def read_aligned(paths: Sequence[Path]) -> list[list[str]]:
    """The documents of a decode folder's parts, matched up, as tokens."""
    kinds = ("articles" if path.name == "articles" else "decoded" for path in paths)
    found = list(map(sources.read, map(Source, paths, kinds, strict=True)))
    _, rows = align(found)
    return [[text for (text,) in each] for each in normalize(found, rows)]


def align(found: Sequence[Documents]) -> tuple[list[Key], list[Rows]]:
    """The ids of the documents, and each source's texts for them.

    All sources must have the same documents, except that a table of summaries with
    ids may hold only some: no file can have gone missing from it unseen.
    """
    texts = _keyed(found)
    for documents, each in zip(found, texts, strict=True):
        if not each:
            raise UserError(
                f"{documents.source.path} holds no documents; check the path."
            )
    partial = [
        bool(each.columns) and each.has_ids and each.source.kind == "decoded"
        for each in found
    ]
    whole = partial.index(False) if False in partial else 0
    for index, other in enumerate(texts):
        odd = other.keys() - texts[whole].keys()
        if not partial[index]:
            odd |= texts[whole].keys() - other.keys()
        if odd:
            a, b = sorted((whole, index))
            raise UserError(
                f"{found[a].source.path} ({len(texts[a]):,} documents) and "
                f"{found[b].source.path} ({len(texts[b]):,}) do not match: only one "
                f"has document {min(map(str, odd))}."
            )
    keys = [key for key in texts[whole] if all(key in each for each in texts)]
    if not keys:
        raise UserError("The tables of summaries have no id in common; check them.")
    return keys, [[each[key] for key in keys] for each in texts]


def _keyed(found: Sequence[Documents]) -> list[dict[Key, list[str]]]:
    """Beside a table with ids, a source that has none follows its rows."""
    # Blank lines at the end of a file are documents only if another source has them.
    count = max(
        len(each.texts) if each.layout != "one line" else _up_to_last_text(each)
        for each in found
    )
    ids = next((list(d.texts) for d in found if d.columns and d.has_ids), [])
    keyed = []
    for each in found:
        texts = dict(itertools.islice(each.texts.items(), count))
        if not each.has_ids and len(texts) == len(ids):
            texts = dict(zip(ids, texts.values(), strict=True))
        keyed.append(texts)
    return keyed


def _up_to_last_text(lines: Documents) -> int:
    numbered = enumerate(lines.texts.values(), 1)
    return max((number for number, (line,) in numbered if line.strip()), default=0)


def normalize(found: Sequence[Documents], rows: Sequence[Rows]) -> list[Rows]:
    """`forms.normalize`, for the rows that were taken from each source."""
    return forms.normalize(
        [
            forms.Texts(str(d.source.path), each, d.layout, d.source.kind == "articles")
            for d, each in zip(found, rows, strict=True)
        ]
    )


def lead(article: str, count: int = 3) -> str:
    """The Lead-3 baseline: a tokenised article's first sentences."""
    return "\n".join(tokens.sentences(tokens.split(article), forms.ENDS)[:count])
