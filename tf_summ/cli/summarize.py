"""Summarize mode: from files, folders and tables to text, JSON Lines or a page."""

import json
import logging
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from tf_summ.common import files
from tf_summ.common.errors import UserError
from tf_summ.inference.summarizer import Summarizer
from tf_summ.reports import page
from tf_summ.text import language, markup, tables
from tf_summ.text.grounding import DESCRIPTIONS
from tf_summ.text.readable import Summary

log = logging.getLogger(__name__)


class Input(NamedTuple):
    text: str
    file: str
    row: int | None = None  # In a table, from 1.

    @property
    def name(self) -> str:
        file = " ".join(markup.without_controls(self.file).splitlines())
        return file if self.row is None else f"{file}, row {self.row}"


def read(source: str, column: str) -> list[Input]:
    """All inputs, so that a bad one is named before any time is spent."""
    if source == "-":
        if sys.stdin.isatty():
            raise UserError("Give --input, or pipe an article in.")
        text = files.decode(sys.stdin.buffer, "Standard input", tables.MAX_CHARACTERS)
        return [Input(text, source)]
    path = Path(source).expanduser()
    paths = [path]
    if path.is_dir():
        paths = sorted(p for p in path.glob("[!.]*") if p.is_file())
    if not (inputs := [item for each in paths for item in _inputs(each, column)]):
        raise UserError(f"--input={source} holds no articles.")
    return inputs


def _inputs(path: Path, column: str) -> Iterator[Input]:
    if path.suffix == ".bin":
        raise UserError(
            f"{path} is prepared data; give it to --mode=decode as --data_path."
        )
    if tables.is_table(path):
        for row, (text,) in enumerate(tables.read(path, [column]), 1):
            yield Input(text, str(path), row)
        return
    text = files.read_text(path, tables.MAX_CHARACTERS)
    # A story's own summary must not be there to copy.
    yield Input(
        text.partition("@highlight")[0] if path.suffix == ".story" else text, str(path)
    )


def summarize(summarizer: Summarizer, inputs: list[Input], output_format: str) -> None:
    summaries = summarizer.explain(item.text for item in inputs)
    headed = inputs[0].file != inputs[-1].file
    entries, cut = [], []
    for item, summary in zip(inputs, summaries, strict=True):
        if output_format == "html":
            entries.append(_entry(item, summary))
        elif output_format == "jsonl":
            print(json.dumps(_row(item, summary), ensure_ascii=False), flush=True)
        else:
            print(
                *[f"==> {item.name} <=="] * headed, summary.text, sep="\n", flush=True
            )
            for warning in _warnings(summary):
                log.warning("%s: %s", item.name, warning)
        if summary.foreign:
            log.warning("%s: %s.", item.name, language.NOTICE)
        if summary.cut_at is not None:
            cut.append(item.name)
    if output_format == "html":
        print(page.render(f"Summaries by {summarizer.run.folder.path.name}", entries))
    if cut:
        log.warning(
            "%d of %d articles ran past --max_enc_steps=%d, and were cut there (%s%s).",
            *(len(cut), len(inputs), summarizer.run.config.max_enc_steps),
            *(cut[0], " and others" * (len(cut) > 1)),
        )


def _warnings(summary: Summary) -> list[str]:
    return [
        f"{DESCRIPTIONS[kind]}: “{summary.text[at.start : at.stop]}”"
        for kind, at in summary.doubts
    ]


def _row(item: Input, summary: Summary) -> dict[str, Any]:
    def stretch(place: range) -> dict[str, Any]:
        text = summary.text[place.start : place.stop]
        return {"text": text, "start": place.start, "end": place.stop}

    return {
        "file": item.file,
        "row": item.row,
        "summary": summary.text,
        "tokens": summary.tokens,
        "copied": [
            stretch(place) | {"article_start": source.start, "article_end": source.stop}
            for place, source in summary.copies
        ],
        "flags": [{"kind": kind} | stretch(place) for kind, place in summary.doubts],
        "cut_at": summary.cut_at,
        "foreign": summary.foreign,
    } | ({} if summary.article == item.text else {"article": summary.article})


def _entry(item: Input, summary: Summary) -> page.Entry:
    notes = _warnings(summary) + [language.NOTICE] * summary.foreign
    if summary.cut_at is not None:
        notes.append(f"Only the first {summary.cut_at:,} characters were read")
    copies = [page.Copy(*copy) for copy in summary.copies]
    shown = page.SummaryPanel("Summary", summary.text, copies, note=". ".join(notes))
    return page.Entry(item.name, summary.article, [shown])
