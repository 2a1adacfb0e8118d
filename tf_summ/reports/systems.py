"""The outputs that a report compares, checked to be of the same documents."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tf_summ.common.command import Flag
from tf_summ.common.errors import UserError
from tf_summ.data import tokens
from tf_summ.reports.rouge import METRICS
from tf_summ.scoring import documents
from tf_summ.scoring.folder import DEMO_NOTICE, DecodeFolder

log = logging.getLogger(__name__)

FLAGS = [
    Flag("reference", "", "The references, where no decode folder holds them."),
    Flag("articles", "", "The articles, where no decode folder holds them."),
]
# Reports add these beside the systems, so no system may have either name.
LEAD, REFERENCE = "Lead-3", "Reference"
# How a setting reads in a name, in the order they are tried to tell namesakes apart.
_DETAILS: dict[str, Callable[[Any], str]] = {
    "general_context": lambda on: f"with{'' if on else 'out'} general context",
    "block_ngrams": lambda n: f"{n}-gram blocking" if n else "plain beam",
    "selected_by": lambda criterion: f"chosen by {METRICS.get(criterion, criterion)}",
    "beam_size": "beam {}".format,
    "length_penalty": "length penalty {:g}".format,
    "run": "in {}".format,
    "step": "step {}".format,
    "path": str,
}


@dataclass(frozen=True)
class System:
    name: str
    summaries: list[str]  # A sentence a line.
    folder: DecodeFolder  # Of another system's outputs, its settings are empty.


@dataclass(frozen=True)
class Outputs:
    systems: list[System]
    references: list[str]
    articles: list[str]  # Empty if none were given.
    warnings: list[str]  # What a reader of any figure from them must know.


def load(
    paths: Sequence[str],
    flags: Mapping[str, Any],
    need_articles: bool = False,
    always_name: Sequence[str] = (),
) -> Outputs:
    """Reads decode folders, folders of summaries and files of a summary a line.

    Args:
        paths: One for each system.
        flags: The values of `FLAGS`.
        need_articles: Whether it is a mistake to give none.
        always_name: Settings to spell out even where a name is clear without them.
    """
    folders = _folders(paths)
    decoded = [f.decoded if f.decoded.is_dir() else f.path for f in folders]
    references = _sources("reference", folders, flags, needed=True)
    articles = _sources("articles", folders, flags, need_articles)
    every = [*decoded, *references, *articles]
    texts = dict(zip(every, documents.read_aligned(every), strict=True))
    for folder, path in zip(folders, decoded, strict=True):
        _check_complete(folder, len(texts[path]))

    names = _names(folders, always_name)
    warnings = [
        f"{label}: {empty:,} of {len(texts[path]):,} are empty."
        for label, path in [
            *zip(map("Summaries of {}".format, names), decoded, strict=True),
            ("References", references[0]),
            *(("Articles", path) for path in articles[:1]),
        ]
        if (empty := sum(not text.strip() for text in texts[path]))
    ]
    for warning in warnings:
        log.warning("%s", warning)
    if any(folder.settings.get("demo") for folder in folders):
        warnings.append(f"(demo) {DEMO_NOTICE}")
    return Outputs(
        list(map(System, names, map(texts.__getitem__, decoded), folders)),
        _agreed("references", references, texts),
        _agreed("articles", articles, texts) if articles else [],
        warnings,
    )


def _folders(paths: Sequence[str]) -> list[DecodeFolder]:
    if not paths:
        raise UserError("Give at least one decode folder; see --help.")
    folders: dict[Path, DecodeFolder] = {}
    for path in map(Path, paths):
        whole = path.resolve(strict=True)
        # The folder above holds the settings, which may say that this is a demo.
        if whole.name == "decoded" and whole.is_dir():
            path = whole = whole.parent
        if whole in folders:
            raise UserError(f"{path} is given twice; give each system once.")
        folders[whole] = DecodeFolder(path)
        folders[whole].check_whole()
    return list(folders.values())


def _sources(
    kind: str, folders: list[DecodeFolder], flags: Mapping[str, Any], needed: bool
) -> list[Path]:
    """Every copy of the references or of the articles, the flag's first."""
    given = [Path(flags[kind]).expanduser()] if flags[kind] else []
    found = given + [path for f in folders if (path := getattr(f, kind)).is_dir()]
    if needed and not found:
        raise UserError(f"{folders[0].path} has no {kind}/ folder; give --{kind}=PATH.")
    return found


def _check_complete(folder: DecodeFolder, count: int) -> None:
    if (planned := folder.settings.get("articles", count)) != count:
        raise UserError(
            f"{folder.path} holds {count:,} summaries, but {planned:,} were decoded "
            "into it; restore its files, or decode again."
        )


def _agreed(kind: str, paths: list[Path], texts: dict[Path, list[str]]) -> list[str]:
    """The first copy, if all have the same words."""
    first, *others = paths
    for other in others:
        for index, (a, b) in enumerate(zip(texts[first], texts[other], strict=True)):
            if a != b and tokens.split(a) != tokens.split(b):
                raise UserError(
                    f"The {kind} in {first} and {other} differ, first in document "
                    f"{index}; compare only outputs for the same data."
                )
    return texts[first]


def _names(folders: list[DecodeFolder], always: Sequence[str]) -> list[str]:
    """Each folder's name, with just enough details to make it the only one."""
    facts = [
        f.all_settings | {"run": f.path.resolve().parent.name, "path": f.path}
        for f in folders
    ]
    names = [
        f"{f.name} (given)" if f.name in (LEAD, REFERENCE) else f.name for f in folders
    ]
    for key, describe in _DETAILS.items():
        details = [
            "" if fact.get(key) is None else f", {describe(fact[key])}"
            for fact in facts
        ]
        pairs = list(zip(names, details, strict=True))
        unclear = {a for a, x in pairs for b, y in pairs if a == b and x != y}
        names = [a + x if a in unclear or key in always else a for a, x in pairs]
    return names
