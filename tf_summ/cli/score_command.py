"""Scores summaries with ROUGE-1.5.5 and, given their articles, for faithfulness.

    eval/score.py DECODE_DIR
    eval/score.py --decoded=PATH --reference=PATH [--articles=PATH]

A PATH is a folder with a file a document, or a file with a line a document.
"""

import json
import logging
from collections.abc import Sequence
from pathlib import Path

from tf_summ.common import command
from tf_summ.common.command import Arguments, Flag
from tf_summ.common.errors import UserError
from tf_summ.scoring import documents, faithfulness, scorers
from tf_summ.scoring.folder import DEMO_NOTICE, DecodeFolder
from tf_summ.scoring.score import DEFAULT_ARGS, table

log = logging.getLogger(__name__)

ROUGE_FLAGS = [
    Flag("rouge_args", DEFAULT_ARGS, "Passed on to ROUGE-1.5.5 as they are."),
    Flag("scorer", "", "By default perl, where it is installed.", ("perl", "python")),
]
_FLAGS = [
    Flag("decoded", "", "The summaries to score."),
    Flag("reference", "", "Their references."),
    Flag("articles", "", "Their articles, for faithfulness and --lead3."),
    *ROUGE_FLAGS,
    Flag("lead3", False, "Also score the first three sentences of each article."),
    Flag("samples", 0, "Also print this many summaries."),
    Flag("json", False, "Print every figure, under pyrouge's keys."),
]


def main(argv: Sequence[str] | None = None) -> int:
    return command.run(_score, __doc__, _FLAGS, argv, takes_paths=True)


def _score(arguments: Arguments) -> None:
    values = arguments.values
    kinds = ["decoded", "reference", *["articles"] * values["lead3"]]
    paths = {
        kind: Path(values[kind]).expanduser()
        for kind in ("decoded", "reference", "articles")
        if values[kind]
    }
    own_articles = None
    if len(arguments.paths) == 1 and "decoded" not in paths:
        folder = DecodeFolder(Path(arguments.paths[0]))
        folder.check_whole()
        paths = {kind: getattr(folder, kind) for kind in kinds} | paths
        if "articles" not in paths and folder.articles.is_dir():
            own_articles = folder.articles
        name, demo = folder.name, folder.settings.get("demo", False)
    elif not arguments.paths and paths.keys() >= set(kinds):
        name, demo = paths["decoded"].name, False
    else:
        raise UserError(f"Give one decode folder, or --{' and --'.join(kinds)}.")

    score = scorers.choose(values["scorer"])
    texts = _read(paths, own_articles)
    systems = {name: texts["decoded"]}
    if values["lead3"]:
        systems["Lead-3"] = list(map(documents.lead, texts["articles"]))
    scores = {
        system: score(summaries, texts["reference"], values["rouge_args"])
        for system, summaries in systems.items()
    }
    shares = (
        faithfulness.shares(texts["articles"], systems) if "articles" in texts else {}
    )
    if values["json"]:
        figures = {system: score.as_json() for system, score in scores.items()}
        for system, share in shares.items():
            figures[system]["faithfulness"] = round(share, 5)
        extras = {"lead3": figures["Lead-3"]} if values["lead3"] else {}
        print(json.dumps(figures[name] | extras | ({"demo": True} if demo else {})))
        return
    print(table(scores, shares), *[DEMO_NOTICE] * demo, sep="\n")
    for index in range(min(values["samples"], len(texts["decoded"]))):
        print()
        for kind in reversed(kinds):
            label = "article" if kind == "articles" else kind
            print(f"{label + ':':<10}", texts[kind][index].replace("\n", " "))


def _read(paths: dict[str, Path], own_articles: Path | None) -> dict[str, list[str]]:
    """The texts of each kind. Articles that were not asked for never prevent ROUGE."""
    texts = dict(zip(paths, documents.read_aligned(list(paths.values())), strict=True))
    if own_articles:
        try:
            texts["articles"] = documents.read_aligned(
                [paths["decoded"], own_articles]
            )[1]
        except UserError as error:
            log.warning("Faithfulness is left out. %s", error)
    return texts
