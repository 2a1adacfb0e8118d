"""Summarize mode: from files, folders and tables to text, JSON Lines or a page."""

import json
import logging
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

from tf_summ.common import files
from tf_summ.common.errors import UserError
from tf_summ.inference.summarizer import Summarizer
from tf_summ.reports import page
from tf_summ.text import compressed, language, markup, stories, tables
from tf_summ.text.grounding import DESCRIPTIONS
from tf_summ.text.readable import Summary

log = logging.getLogger(__name__)

INPUT_FORMATS = ("text", "story", *tables.FORMATS)


class Input(NamedTuple):
    text: str
    file: str
    row: int | None = None  # In a table, from 1.

    @property
    def name(self) -> str:
        file = " ".join(markup.without_controls(self.file).splitlines())
        return file if self.row is None else f"{file}, row {self.row}"


def read(source: str, column: str, input_format: str = "") -> list[Input]:
    """All inputs, so that a bad one is named before any time is spent.

    Without an `input_format`, a file's name tells it, and standard input is text.
    """
    if input_format and input_format not in INPUT_FORMATS:
        raise UserError(
            f"--input_format is {input_format}, but must be one of "
            f"{', '.join(INPUT_FORMATS)}."
        )
    if source != "-":
        inputs = [
            item
            for path in _paths(Path(source).expanduser())
            for item in _from_path(path, column, input_format)
        ]
    elif sys.stdin.isatty():
        raise UserError("Give --input, or pipe an article in.")
    else:
        inputs = list(_from_stream(sys.stdin.buffer, source, column, input_format))
    if not inputs:
        raise UserError(f"--input={source} holds no articles.")
    return inputs


def _paths(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return [child for child in files.children(path) if child.is_file()]


def _from_path(path: Path, column: str, input_format: str) -> Iterator[Input]:
    suffix = compressed.inner_suffix(path)
    if suffix == ".bin" and not input_format:
        raise UserError(
            f"{path} is prepared data; give it to --mode=decode as --data_path."
        )
    by_name = "story" if suffix == ".story" else tables.format_of(path)
    with compressed.opened(path) as file:
        yield from _from_stream(file, str(path), column, input_format or by_name)


def _from_stream(
    file: IO[bytes], source: str, column: str, input_format: str
) -> Iterator[Input]:
    name = "Standard input" if source == "-" else source
    if input_format in tables.FORMATS:
        rows = tables.read_stream(file, name, input_format, [column])
        for row, (text,) in enumerate(rows, 1):
            yield Input(text, source, row)
        return
    with files.as_text(file, name) as reader:
        text = reader.read(tables.MAX_CHARACTERS + 1)
    # Before the length, as "shorten it" is the wrong advice for a long table.
    if not input_format and (likely := tables.likely_format(text, column)):
        raise UserError(
            f"{name} looks like a table; give --input_format={likely}, or "
            "--input_format=text if it is one article."
        )
    files.check_length(text, name, tables.MAX_CHARACTERS)
    # A story's own summary must not be there to copy.
    yield Input(stories.parse(text)[0] if input_format == "story" else text, source)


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
    shown = page.SummaryPanel(
        "Summary",
        summary.text,
        copies,
        note=". ".join(notes),
        warnings=[d.kind for d in summary.doubts],
    )
    return page.Entry(item.name, summary.article, [shown])
