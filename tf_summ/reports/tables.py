"""The papers' tables as data: scores, and the gains of one system over another."""

import itertools
import logging
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from tf_summ.reports import measures, published, rouge
from tf_summ.reports.rouge import METRICS, Estimate
from tf_summ.reports.systems import LEAD, Outputs, System
from tf_summ.scoring import bootstrap, documents

log = logging.getLogger(__name__)

KINDS = ("comparison", "ablation", "gcd")
# The two choices that Kim and Lee vary, in a decode folder's settings.
GCD_VARIANTS = ("block_ngrams", "selected_by")
# A bootstrap of fewer understates the spread; of one, it finds none at all.
_FEWEST_DOCUMENTS = 30
_METHOD = (
    f"Measured gains have the 95% interval and two-sided p of {bootstrap.SAMPLES:,} "
    f"paired bootstrap samples, so p is at least {2 / (bootstrap.SAMPLES + 1):.3f}."
)


class Row(NamedTuple):
    system: str
    figures: dict[str, Estimate]  # By metric; a paper may give only some.
    source: str
    scorer: str
    documents: int | None = None  # Only a measured row has a count.
    against: str = ""  # If given, the figures are gains over this system.


class Part(NamedTuple):
    """The measured rows, or the published: the two are never ranked together."""

    scores: list[Row]
    gains: list[Row]
    notes: list[str]


class Table(NamedTuple):
    title: str
    parts: list[Part]
    method: str  # How the gains' intervals and p were found.


def build(kind: str, outputs: Outputs, args: str, with_published: bool) -> Table:
    """One of `KINDS`, with every system scored under the ROUGE arguments given."""
    parts = [_measured(kind, outputs, args)]
    if with_published:
        parts.append(published_part(kind))
    if kind != "ablation":
        for part in parts:
            part.scores.sort(key=lambda row: row.figures["rouge_2"].value)
    return Table(published.read(kind)["title"], parts, _METHOD)


def _measured(kind: str, outputs: Outputs, args: str) -> Part:
    summaries = {system.name: system.summaries for system in outputs.systems}
    if outputs.articles:
        summaries[LEAD] = list(map(documents.lead, outputs.articles))
    resampled = measures.resampled(list(summaries.values()), outputs, args)
    means = dict(zip(summaries, resampled, strict=True))

    def row(name: str, figures: list[Estimate], against: str = "") -> Row:
        by_metric = measures.by_column(figures)
        count = len(outputs.references)
        return Row(name, by_metric, "measured", f"ROUGE-1.5.5 {args}", count, against)

    first, *others = summaries
    pairs = [(name, first) for name in others]
    if kind == "gcd":
        pairs = list(_gcd_pairs(outputs.systems))

    notes = list(doubts(len(outputs.references), summaries.get(LEAD, [])))
    if kind == "gcd" and not pairs:
        notes.append("No two systems differ only in blocking, or only in selection.")
    for note in notes:
        log.warning("%s", note)
    return Part(
        [row(name, rouge.estimates(means[name])) for name in means],
        [row(a, rouge.paired_test(means[a], means[b]), against=b) for a, b in pairs],
        [*outputs.warnings, *notes],
    )


def doubts(count: int, leads: Sequence[str]) -> Iterator[str]:
    """What a reader of scores on `count` documents, with these Lead-3, must know."""
    if count < _FEWEST_DOCUMENTS:
        yield (
            f"With under {_FEWEST_DOCUMENTS} documents, the intervals are too narrow "
            "and p is too low."
        )
    if not leads:
        yield "Lead-3 and faithfulness were not measured, as no articles were given."
    if uncut := sum("\n" not in lead for lead in leads):
        yield (
            f"Lead-3 is the whole of {uncut:,} of the articles, which have no "
            "'.', '!' or '?' between sentences."
        )


def _gcd_pairs(systems: Sequence[System]) -> Iterator[tuple[str, str]]:
    """A model with and without blocking, then one chosen by ROUGE and by loss."""
    variants = {
        system.name: {key: settings.get(key) for key in ("model", *GCD_VARIANTS)}
        for system in systems
        if (settings := system.folder.settings)
    }
    for key, plain in zip(GCD_VARIANTS, (0, "loss"), strict=True):
        for (a, ours), (b, theirs) in itertools.permutations(variants.items(), 2):
            if ours[key] not in (plain, None) and ours | {key: plain} == theirs:
                yield a, b


def published_part(kind: str) -> Part:
    paper = published.read(kind)
    scores = list(map(_published_row, paper["scores"]))
    gains = list(map(_published_row, paper.get("gains", [])))
    if kind == "ablation":
        gains = [_difference(row, scores[0]) for row in scores[1:]]
    note = "Published rows are quoted, for the 11,490 test articles of CNN/Daily Mail."
    return Part(scores, gains, [note, *paper.get("notes", [])])


def _published_row(entry: dict[str, Any]) -> Row:
    return Row(
        entry["system"],
        {metric: Estimate(entry[metric]) for metric in METRICS if metric in entry},
        f"published: {entry['source']}",
        entry.get("scorer", "not stated"),
        against=entry.get("against", ""),
    )


def _difference(row: Row, baseline: Row) -> Row:
    figures = {
        metric: Estimate(row.figures[metric].value - baseline.figures[metric].value)
        for metric in METRICS
    }
    return row._replace(figures=figures, against=baseline.system)
