"""Writes one HTML page of articles beside their reference and systems' summaries.

    eval/report.py DECODE_DIR ... --output=report.html
    eval/report.py PATH ... --reference=PATH --articles=PATH --output=report.html

A PATH is a folder with a file a document, or a file with a line a document.
"""

import logging
from collections.abc import Sequence
from pathlib import Path

from tf_summ.common import command, files
from tf_summ.common.command import Arguments, Flag
from tf_summ.common.errors import UserError
from tf_summ.reports import highlights, page, rouge, systems
from tf_summ.reports.systems import REFERENCE, Outputs, System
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
    values = arguments.values
    path, limit = Path(values["output"]).expanduser(), values["max_examples"]
    if limit < 0:
        raise UserError(f"--max_examples is {limit}, but must be at least 0.")
    if path.is_dir():
        raise UserError(f"--output is the folder {path}; give the name of a file.")
    outputs = systems.load(arguments.paths, values, need_articles=True)
    args = rouge.shared_args((s.folder for s in outputs.systems), values["rouge_args"])
    total = len(outputs.articles)
    entries = [_entry(outputs, index, args) for index in range(total)[: limit or None]]
    shown = f"{len(entries):,} of {total:,} documents"
    notes = [
        f"The first {shown}. Each score is that document's F1, by ROUGE-1.5.5 {args}. "
        f"Copied spans have {SHORTEST_PHRASE} or more words.",
        *outputs.warnings,
    ]
    files.write_text(path, page.render("Articles and summaries", entries, notes))
    log.info("Wrote %s, with %s.", path, shown)


def _entry(outputs: Outputs, index: int, args: str) -> page.Entry:
    # From a file of lines, an article comes cut into sentences.
    article = outputs.articles[index].replace("\n", " ")
    reference = outputs.references[index]
    summaries = []
    for system in outputs.systems:
        text = system.summaries[index]
        [scores] = rouge.f1([text], [reference], args)
        note = ", ".join(map("{} {:.1f}".format, rouge.METRICS.values(), 100 * scores))
        copies, steps = highlights.copies(text, article), _steps(system, index, article)
        summaries.append(page.SummaryPanel(system.name, text, copies, steps, note))
    gold = page.SummaryPanel(
        REFERENCE, reference, highlights.copies(reference, article)
    )
    return page.Entry(f"Document {index}", article, summaries, gold)


def _steps(system: System, index: int, article: str) -> list[page.Step]:
    folder = system.folder
    if not folder.attention.is_dir():
        return []
    path = folder.attention_file(index)
    stripped = folder.settings.get("strip_punctuation", False)
    return highlights.steps(path, system.summaries[index], article, stripped)
