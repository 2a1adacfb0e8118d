"""Summarize mode, which streams from its inputs to its output."""

import contextlib
import itertools
import logging
import sys
from collections.abc import Iterator
from pathlib import Path

from tf_summ.cli import inputs, outputs
from tf_summ.cli.inputs import Input
from tf_summ.common import backend
from tf_summ.common.errors import UserError
from tf_summ.config import Flags
from tf_summ.inference import runtimes, workers
from tf_summ.inference.summarizer import Summarizer
from tf_summ.runs import settings
from tf_summ.text import language
from tf_summ.text.readable import Summary

log = logging.getLogger(__name__)


def summarize(flags: Flags) -> None:
    output = flags.get("output", "-")
    output_format = flags.get("output_format") or outputs.format_of(output)
    source = inputs.Source(
        flags.get("input", "-"),
        flags.get("article_column", "article"),
        flags.get("input_format", ""),
    )
    if output != "-" and source.holds(Path(output).expanduser()):
        raise UserError(
            f"--output={output} is one of the inputs; give a name outside --input."
        )
    survey = source.survey()
    most = flags.get("max_examples") or None
    with opened(flags) as summarizer, outputs.opened(output, output_format) as out:
        found = workers.in_order(
            summarizer,
            itertools.islice(survey.inputs, most),
            flags.get("workers") or workers.cores(),
            live=not survey.total,
        )
        results = _noticed(found, summarizer.run.config.max_enc_steps)
        # Summaries that go to the terminal show their own progress.
        if sys.stderr.isatty() and not out.isatty() and survey.total != 1:
            results = _with_progress(results, min(survey.total, most or survey.total))
        if output_format == "text":
            outputs.as_text(results, out, headed=len(source.paths) > 1)
        elif output_format == "jsonl":
            outputs.as_jsonl(results, out)
        elif output_format == "csv":
            by_file = source.is_folder or not survey.is_table
            outputs.as_csv(results, out, survey.columns, by_file)
        else:
            name = summarizer.run.folder.path.name
            outputs.as_html(results, out, f"Summaries by {name}")


@contextlib.contextmanager
def opened(flags: Flags) -> Iterator[Summarizer]:
    """The run that the flags name, with TensorFlow only if it needs that."""
    if flags.get("workers", 0) < 0:
        raise UserError(f"--workers is {flags['workers']}, but must be at least 0.")
    run = settings.for_decoding(flags)
    with contextlib.ExitStack() as stack:
        if not runtimes.is_light(run.config, flags):
            backend.load_tensorflow()
            from tf_summ.kernels import hardware

            stack.enter_context(hardware.used(flags))
        yield Summarizer(run, flags)


def _noticed(results: outputs.Results, limit: int) -> Iterator[tuple[Input, Summary]]:
    """Passes the results on, and logs what the reader must know of them."""
    count, empty, cut, first_cut = 0, 0, 0, ""
    for item, summary in results:
        yield item, summary
        count += 1
        empty += not item.text.strip()
        if summary.foreign:
            log.warning("%s: %s.", item.name, language.NOTICE)
        if summary.cut_at is not None:
            cut, first_cut = cut + 1, first_cut or item.name
    if empty:
        log.warning("%d of %d articles are empty.", empty, count)
    if cut:
        log.warning(
            "%d of %d articles ran past --max_enc_steps=%d, and were cut there (%s%s).",
            *(cut, count, limit, first_cut, " and others" * (cut > 1)),
        )


def _with_progress(
    results: outputs.Results, total: int
) -> Iterator[tuple[Input, Summary]]:
    from tqdm import tqdm
    from tqdm.contrib.logging import logging_redirect_tqdm

    with logging_redirect_tqdm([logging.getLogger("tf_summ")]):
        yield from tqdm(results, total=total or None, unit=" articles")
