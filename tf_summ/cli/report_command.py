"""Writes one HTML page of articles beside their reference and systems' summaries.

    eval/report.py DECODE_DIR ... --output=report.html
    eval/report.py PATH ... --reference=PATH --articles=PATH --output=report.html

A PATH is a folder with a file a document, a file with a line a document, or a table.
"""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tf_summ.common import command, files
from tf_summ.common.command import Arguments, Flag
from tf_summ.common.errors import UserError
from tf_summ.reports import highlights, page, rouge, systems, table_formats, tables
from tf_summ.reports.systems import REFERENCE, Outputs, System
from tf_summ.scoring import faithfulness
from tf_summ.text.spans import SHORTEST_PHRASE

log = logging.getLogger(__name__)

_FLAGS = [
    Flag("output", "report.html", "The file to write."),
    Flag("max_examples", 1000, "Show only the first N articles; 0 for all."),
    rouge.FLAG,
    *systems.FLAGS,
]


def main(argv: Sequence[str] | None = None) -> int:
    return command.run(_write_page, __doc__, _FLAGS, argv, takes_paths=True)


def _write_page(arguments: Arguments) -> None:
    write(arguments.paths, **arguments.values)


def write(paths: Sequence[str], **flags: Any) -> None:
    values = command.defaults(_FLAGS) | flags
    path, limit = Path(values["output"]).expanduser(), values["max_examples"]
    if limit < 0:
        raise UserError(f"--max_examples is {limit}, but must be at least 0.")
    if path.is_dir():
        raise UserError(f"--output is the folder {path}; give the name of a file.")
    outputs = systems.load(paths, values, need_articles=True)
    args = rouge.shared_args((s.folder for s in outputs.systems), values["rouge_args"])
    total = len(outputs.articles)
    entries = [_entry(outputs, index, args) for index in range(total)[: limit or None]]
    shown = f"{len(entries):,} of {total:,} documents"
    notes = [
        f"The first {shown}. Each score is that document's F1, by ROUGE-1.5.5 {args}. "
        f"Copied spans have {SHORTEST_PHRASE} or more words.",
    ]
    # Its notes hold the outputs' warnings.
    table = tables.build("ablation", outputs, args, with_published=False)
    overview = table_formats.as_grids(table._replace(title="Overall scores"))[0]
    title = "Articles and summaries"
    files.write_text(path, page.render(title, entries, notes, overview))
    log.info("Wrote %s, with %s.", path, shown)


def _entry(outputs: Outputs, index: int, args: str) -> page.Entry:
    # From a file of lines, an article comes cut into sentences.
    article = outputs.articles[index].replace("\n", " ")
    references, checker = (
        outputs.references[index],
        faithfulness.Article(outputs.articles[index]),
    )
    summaries = []
    for system in outputs.systems:
        text = system.summaries[index]
        [f1] = (100 * rouge.f1([text], [references], args)).round(1).tolist()
        scores = dict(zip(rouge.METRICS.values(), f1, strict=True))
        note = ", ".join(f"{metric} {score}" for metric, score in scores.items())
        warnings = [doubt.kind for doubt in checker.doubts(text)]
        if warnings:
            note += f". Warnings: {', '.join(dict.fromkeys(warnings))}"
        copies, steps = highlights.copies(text, article), _steps(system, index, article)
        summaries.append(
            page.SummaryPanel(system.name, text, copies, steps, note, scores, warnings)
        )
    reference = "\n\n".join(references)
    gold = page.SummaryPanel(
        REFERENCE, reference, highlights.copies(reference, article)
    )
    title = f"Document {outputs.systems[0].ids[index]}"
    return page.Entry(title, article, summaries, gold)


def _steps(system: System, index: int, article: str) -> list[page.Step]:
    folder = system.folder
    if not folder.attention.is_dir():
        return []
    path = folder.attention_file(int(system.ids[index]))
    stripped = folder.settings.get("strip_punctuation", False)
    return highlights.steps(path, system.summaries[index], article, stripped)
