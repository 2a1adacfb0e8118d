"""Matches systems whose documents differ in number or order, by their references."""

import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import regex

from tf_summ.common.command import Flag
from tf_summ.common.errors import UserError
from tf_summ.scoring import documents, forms, sources
from tf_summ.scoring.folder import DecodeFolder
from tf_summ.scoring.forms import Rows
from tf_summ.scoring.sources import BY_ORDER, Documents, Key, Source

FLAGS = [
    Flag("decoded_column", "", "A table's column of summaries."),
    Flag("reference_column", "", "Its column of references, or several with commas."),
    Flag("article_column", "", "Its column of articles."),
    Flag("id_column", "", f"Its column of ids; '{BY_ORDER}' matches rows by order."),
]
# Two preparations of one corpus differ in a few texts; two corpora, in nearly all.
_LEAST_SHARED = 0.9
_SPELLING = regex.compile(rf"{forms.SEPARATOR.pattern}|(?i:-[lr][rsc]b-)|[^\pL\pM\pN]")


class OtherReferencesError(UserError):
    """Too few references are alike to match documents by them."""


class Matched(NamedTuple):
    """Tokens with a sentence a line, for the documents that all systems have."""

    summaries: list[list[str]]  # Of each system.
    ids: list[list[Key]]  # What each system calls the documents.
    counts: list[int]  # How many each holds, with those that another lacks.
    references: Rows
    articles: list[str]  # Empty if there are none.
    left_out: int  # Of the largest input's documents.

    def warnings(self, names: Sequence[str]) -> list[str]:
        """What a reader of any score must know, given the systems' names."""
        count = len(self.references)
        subset = (
            f"Only the {count:,} documents matched in all inputs are used, of "
            f"{count + self.left_out:,}."
        )
        return [subset] * bool(self.left_out) + [
            f"{label}: {empty:,} of {len(texts):,} are empty."
            for label, texts in [
                *zip(map("Summaries of {}".format, names), self.summaries, strict=True),
                ("References", [text for row in self.references for text in row]),
                ("Articles", self.articles),
            ]
            if (empty := sum(not text.strip() for text in texts))
        ]


class _Group(NamedTuple):
    """Sources that share their ids."""

    ids: list[Key]
    rows: dict[Source, Rows]
    references: Source
    articles: Source | None


def source(path: Path, kind: str, flags: Mapping[str, Any]) -> Source:
    column = flags.get(f"{kind.removesuffix('s')}_column", "")
    return Source(path, kind, column, flags.get("id_column", ""))


def given(flags: Mapping[str, Any]) -> list[Source]:
    """The sources that --reference and --articles name."""
    kinds = filter(flags.get, ("reference", "articles"))
    return [source(Path(flags[kind]).expanduser(), kind, flags) for kind in kinds]


def held(path: Path, flags: Mapping[str, Any]) -> list[Source]:
    """A system's summaries, then any references and articles that came with them."""
    folder = DecodeFolder(path)
    decoded = folder.decoded if folder.decoded.is_dir() else path
    found = [source(decoded, "decoded", flags)]
    if sources.own_references(references := source(path, "reference", flags)):
        found.append(references)
    for kind in ("reference", "articles"):
        if getattr(folder, kind).is_dir():
            found.append(source(getattr(folder, kind), kind, flags))
    return found


def read(systems: Sequence[Sequence[Source]], shared: Sequence[Source]) -> Matched:
    """Reads what is `held` by each system, and what is `given` for all of them.

    Those that have no references take the ids of the first that has some. The texts
    of references and articles are the first's, and any others must have their words.
    """
    every = dict.fromkeys(source for each in (shared, *systems) for source in each)
    found = {source: sources.read(source) for source in every}
    _check_distinct(list(found.values()))
    groups = [
        _align([found[source] for source in each]) for each in _sets(systems, shared)
    ]
    rows, ids = {}, {}
    for group, places in zip(groups, _common(groups), strict=True):
        for each, texts in group.rows.items():
            rows[each] = [texts[place] for place in places]
            ids[each] = [group.ids[place] for place in places]

    decoded = [each[0] for each in systems]
    agreed = [
        _agreed([each for each in every if each.kind == kind], rows, ids)
        for kind in ("reference", "articles")
        if any(each.kind == kind for each in every)
    ]
    wanted = [*decoded, *agreed]
    texts_of = documents.normalize(
        [found[s] for s in wanted], [rows[s] for s in wanted]
    )
    references, *articles = texts_of[len(decoded) :]
    return Matched(
        [[text for (text,) in each] for each in texts_of[: len(decoded)]],
        [ids[each] for each in decoded],
        [len(found[each].texts) for each in decoded],
        references,
        [text for each in articles for (text,) in each],
        max(len(each.texts) for each in found.values()) - len(references),
    )


def _check_distinct(found: list[Documents]) -> None:
    """A table's one column of summaries would score 100 against itself."""
    kinds: dict[tuple[Path, str], str] = {}
    for each in found:
        path, kind = each.source.path, each.source.kind
        for column in each.columns:
            if kinds.setdefault((path.resolve(), column), kind) != kind:
                raise UserError(
                    f"The column '{column}' of {path} would be scored against itself; "
                    "give --decoded_column and --reference_column."
                )


def _sets(
    systems: Sequence[Sequence[Source]], shared: Sequence[Source]
) -> list[list[Source]]:
    def has_references(sources: Sequence[Source]) -> bool:
        return any(source.kind == "reference" for source in sources)

    every = [*systems, shared]
    if not (
        sets := [list(each) for each in (shared, *systems) if has_references(each)]
    ):
        raise UserError(
            f"{systems[0][0].path} comes with no references; give --reference=PATH."
        )
    joined = [
        *sets[0],
        *(s for each in every if not has_references(each) for s in each),
    ]
    return [sorted(joined, key=lambda s: s.kind != "decoded"), *sets[1:]]


def _align(found: list[Documents]) -> _Group:
    ids, rows = documents.align(found)
    every = [each.source for each in found]
    first = {source.kind: source for source in reversed(every)}
    by_source = dict(zip(every, rows, strict=True))
    return _Group(ids, by_source, first["reference"], first.get("articles"))


def _common(groups: list[_Group]) -> list[list[int]]:
    """The places in each group of the documents that all have, in the first's order."""
    if len(groups) == 1:
        return [list(range(len(groups[0].ids)))]
    words = [list(map(_words, group.rows[group.references])) for group in groups]
    by_article = all(group.articles for group in groups)
    if not by_article and all(each == words[0] for each in words):
        return [list(range(len(each))) for each in words]
    # CNN/Daily Mail repeats some references, which then go by their articles.
    repeated = {key for each in words for key, n in Counter(each).items() if n > 1}
    # Without those, one system's summary could be set beside another's article.
    unsafe = not by_article and sum(len(group.rows) > 1 for group in groups) > 1
    places: list[dict[tuple[str, int], int]] = []
    for group, keys in zip(groups, words, strict=True):
        places.append({})
        ranks: Counter[str] = Counter()
        for place, key in enumerate(keys):
            if key in repeated and unsafe:
                continue
            if key in repeated and by_article and group.articles:
                key += f"|{_words(group.rows[group.articles][place])}"
            ranks[key] += 1
            places[-1][key, ranks[key]] = place
    common = [key for key in places[0] if all(key in each for each in places)]
    if not common or len(common) < _LEAST_SHARED * min(map(len, places)):
        paths = (group.references.path for group in groups)
        raise OtherReferencesError(
            f"The references in {' and '.join(map(str, paths))} differ, with only "
            f"{len(common):,} in common; compare only outputs for the same data."
        )
    return [[each[key] for key in common] for each in places]


def _agreed(
    copies: list[Source], rows: dict[Source, Rows], ids: dict[Source, list[Key]]
) -> Source:
    """The first copy, if all have the same words."""
    first, *others = copies
    for other in others:
        for key, a, b in zip(ids[first], rows[first], rows[other], strict=True):
            if a != b and _words(a) != _words(b):
                raise UserError(
                    f"The {first.kind.removesuffix('s')}s in {first.path} and "
                    f"{other.path} differ, first in document {key}; compare only "
                    "outputs for the same data."
                )
    return first


def _words(texts: list[str]) -> str:
    """What tokenising leaves as it is: the letters and digits."""
    plain = (_SPELLING.sub("", unicodedata.normalize("NFKC", text)) for text in texts)
    return " ".join(sorted(map(str.casefold, plain)))
