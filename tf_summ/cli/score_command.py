"""Scores summaries with ROUGE-1.5.5 and, given their articles, for faithfulness.

    eval/score.py DECODE_DIR
    eval/score.py --decoded=PATH --reference=PATH [--articles=PATH]

A PATH is a folder with a file a document, a file with a line a document, or a table.
Its texts may be prose or tokens.
"""

import json
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tf_summ.common import command
from tf_summ.common.command import Arguments, Flag
from tf_summ.common.errors import UserError
from tf_summ.scoring import documents, faithfulness, matching, scorers
from tf_summ.scoring.folder import DEMO_NOTICE, DecodeFolder
from tf_summ.scoring.score import DEFAULT_ARGS, table
from tf_summ.scoring.sources import Source

log = logging.getLogger(__name__)

ROUGE_FLAGS = [
    Flag("rouge_args", DEFAULT_ARGS, "Passed on to ROUGE-1.5.5 as they are."),
    Flag("scorer", "", "By default perl, where it is installed.", ("perl", "python")),
]
_FLAGS = [
    Flag("decoded", "", "The summaries to score."),
    Flag("reference", "", "Their references."),
    Flag("articles", "", "Their articles, for faithfulness and --lead3."),
    *matching.FLAGS,
    *ROUGE_FLAGS,
    Flag("lead3", False, "Also score the first three sentences of each article."),
    Flag("samples", 0, "Also print this many summaries."),
    Flag("json", False, "Print every figure, under pyrouge's keys."),
]


def main(argv: Sequence[str] | None = None) -> int:
    return command.run(_score, __doc__, _FLAGS, argv, takes_paths=True)


def _score(arguments: Arguments) -> None:
    values = arguments.values
    paths = [*arguments.paths, *filter(None, [values["decoded"]])]
    if len(paths) != 1:
        raise UserError("Give one decode folder, or --decoded and --reference.")
    folder = DecodeFolder(Path(paths[0]).expanduser())
    folder.path.stat()  # A path that is missing must not be said to lack references.
    folder.check_whole()
    name, demo = folder.name, folder.settings.get("demo", False)

    score = scorers.choose(values["scorer"])
    texts = _read(matching.held(folder.path, values), values)
    for note in texts.warnings([name]):
        log.warning("%s", note)
    systems = {name: texts.summaries[0]}
    if values["lead3"]:
        if not texts.articles:
            raise UserError("--lead3 needs the articles; give --articles=PATH.")
        systems["Lead-3"] = list(map(documents.lead, texts.articles))
    scores = {
        system: score(summaries, texts.references, values["rouge_args"])
        for system, summaries in systems.items()
    }
    shares = faithfulness.shares(texts.articles, systems) if texts.articles else {}
    if values["json"]:
        figures = {system: score.as_json() for system, score in scores.items()}
        for system, share in shares.items():
            figures[system]["faithfulness"] = round(share, 5)
        extras = {"lead3": figures["Lead-3"]} if values["lead3"] else {}
        print(json.dumps(figures[name] | extras | ({"demo": True} if demo else {})))
        return
    print(table(scores, shares), *[DEMO_NOTICE] * demo, sep="\n")
    for index, summary in enumerate(texts.summaries[0][: max(values["samples"], 0)]):
        shown = [("article", texts.articles[index])] if values["lead3"] else []
        shown += [("reference", text) for text in texts.references[index]]
        print()
        for label, text in [*shown, ("decoded", summary)]:
            print(f"{label + ':':<10}", text.replace("\n", " "))


def _read(held: list[Source], values: Mapping[str, Any]) -> matching.Matched:
    """Articles that were not asked for never prevent ROUGE."""
    given = matching.given(values)
    plain = [source for source in held if source.kind != "articles"]
    if plain == held:
        return _match(plain, given)
    try:
        return _match(held, given)
    except UserError as error:
        if values["articles"]:  # They take the place of the folder's own.
            return _match(plain, given)
        if values["lead3"]:
            raise
        texts = _match(plain, given)
        log.warning("Faithfulness is left out. %s", error)
        return texts


def _match(held: list[Source], given: list[Source]) -> matching.Matched:
    """--reference may hold the system's own references in any order, or others."""
    try:
        return matching.read([held], given)
    except matching.OtherReferencesError:
        texts = matching.read([[s for s in held if s.kind != "reference"]], given)
        log.warning(
            "--reference differs from the references that came with the summaries, so "
            "documents are matched by id or place."
        )
        return texts
