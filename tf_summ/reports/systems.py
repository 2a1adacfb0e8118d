"""The outputs that a report compares, checked to be of the same documents."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tf_summ.common.command import Flag
from tf_summ.common.errors import UserError
from tf_summ.reports.rouge import METRICS
from tf_summ.scoring import matching, scripts
from tf_summ.scoring.folder import DEMO_NOTICE, DecodeFolder
from tf_summ.scoring.forms import Rows
from tf_summ.scoring.sources import Key

log = logging.getLogger(__name__)

FLAGS = [
    Flag("reference", "", "The references, where no decode folder holds them."),
    Flag("articles", "", "The articles, where no decode folder holds them."),
    *matching.FLAGS,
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
    summaries: list[str]  # Tokens, a sentence a line.
    ids: list[Key]  # What its own files call the documents.
    folder: DecodeFolder  # Of another system's outputs, its settings are empty.


@dataclass(frozen=True)
class Outputs:
    systems: list[System]
    references: Rows
    articles: list[str]  # Empty if none were given.
    warnings: list[str]  # What a reader of any figure from them must know.


def load(
    paths: Sequence[str],
    flags: Mapping[str, Any],
    need_articles: bool = False,
    always_name: Sequence[str] = (),
) -> Outputs:
    """Reads decode folders, folders of summaries, files of lines, and tables.

    Args:
        paths: One for each system.
        flags: The values of `FLAGS`.
        need_articles: Whether it is a mistake to give none.
        always_name: Settings to spell out even where a name is clear without them.
    """
    folders = _folders(paths)
    held = [matching.held(folder.path, flags) for folder in folders]
    texts = matching.read(held, matching.given(flags))
    if need_articles and not texts.articles:
        raise UserError(
            f"{folders[0].path} has no articles/ folder; give --articles=PATH."
        )
    for folder, count in zip(folders, texts.counts, strict=True):
        _check_complete(folder, count)

    names = _names(folders, always_name)
    warnings = texts.warnings(names)
    foreign = (scripts.count_foreign(s, texts.references) for s in texts.summaries)
    if count := max(foreign):
        warnings.append(scripts.note(count))
    for warning in warnings:
        log.warning("%s", warning)
    if any(folder.settings.get("demo") for folder in folders):
        warnings.append(f"(demo) {DEMO_NOTICE}")
    systems = list(map(System, names, texts.summaries, texts.ids, folders, strict=True))
    return Outputs(systems, texts.references, texts.articles, warnings)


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


def _check_complete(folder: DecodeFolder, count: int) -> None:
    if (planned := folder.settings.get("articles", count)) != count:
        raise UserError(
            f"{folder.path} holds {count:,} summaries, but {planned:,} were decoded "
            "into it; restore its files, or decode again."
        )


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
