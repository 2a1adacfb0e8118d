"""Scores summaries with ROUGE-1.5.5.

    eval/score.py DECODE_DIR
    eval/score.py --decoded=PATH --reference=PATH

A PATH is a folder with a file a document, or a file with a line a document.
"""

import json
from collections.abc import Sequence
from pathlib import Path

from tf_summ import command
from tf_summ.command import Arguments, Flag
from tf_summ.errors import UserError
from tf_summ.scoring import documents, scorers
from tf_summ.scoring.folder import DEMO_NOTICE, DecodeFolder
from tf_summ.scoring.score import DEFAULT_ARGS, table

ROUGE_FLAGS = [
    Flag("rouge_args", DEFAULT_ARGS, "Passed on to ROUGE-1.5.5 as they are."),
    Flag("scorer", "", "By default perl, where it is installed.", ("perl", "python")),
]
_FLAGS = [
    Flag("decoded", "", "The summaries to score."),
    Flag("reference", "", "Their references."),
    Flag("articles", "", "Their articles, for --lead3."),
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
    paths = {kind: Path(values[kind]).expanduser() for kind in kinds if values[kind]}
    if len(arguments.paths) == 1 and "decoded" not in paths:
        folder = DecodeFolder(Path(arguments.paths[0]))
        folder.check_whole()
        paths = {kind: paths.get(kind, getattr(folder, kind)) for kind in kinds}
        name, demo = folder.name, folder.settings.get("demo", False)
    elif not arguments.paths and len(paths) == len(kinds):
        name, demo = paths["decoded"].name, False
    else:
        raise UserError(f"Give one decode folder, or --{' and --'.join(kinds)}.")

    score = scorers.choose(values["scorer"])
    texts = dict(zip(kinds, documents.read_aligned(list(paths.values())), strict=True))
    systems = {name: texts["decoded"]}
    if values["lead3"]:
        systems["Lead-3"] = list(map(documents.lead, texts["articles"]))
    scores = {
        system: score(summaries, texts["reference"], values["rouge_args"])
        for system, summaries in systems.items()
    }
    if values["json"]:
        extras = {"lead3": scores["Lead-3"].as_json()} if values["lead3"] else {}
        print(
            json.dumps(
                scores[name].as_json() | extras | ({"demo": True} if demo else {})
            )
        )
        return
    print(table(scores), *[DEMO_NOTICE] * demo, sep="\n")
    for index in range(min(values["samples"], len(texts["decoded"]))):
        print()
        for kind in reversed(kinds):
            label = "article" if kind == "articles" else kind
            print(f"{label + ':':<10}", texts[kind][index].replace("\n", " "))
