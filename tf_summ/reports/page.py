"""One self-contained HTML page of articles beside their summaries.

It takes plain data, in which places are ranges of characters. So the text may be cased
or tokenised, and what counts as copied is for the caller to say.
"""

import html
import itertools
import json
from collections.abc import Iterator, Mapping, Sequence
from importlib import resources
from string import Template
from typing import NamedTuple

from tf_summ.reports import colours, grids


class Copy(NamedTuple):
    """Characters of a summary, and those of the article that they come from."""

    place: range
    source: range


class Step(NamedTuple):
    """What the decoder did for one word of a summary."""

    place: range
    attention: Sequence[tuple[range, float]]  # Words of the article, strongest first.
    p_gen: float | None = None


class SummaryPanel(NamedTuple):
    name: str
    text: str
    copies: Sequence[Copy] = ()  # Their places do not overlap, though sources may.
    steps: Sequence[Step] = ()
    note: str = ""
    scores: Mapping[str, float] = {}  # To sort and filter by, under their names.
    warnings: Sequence[str] = ()  # Likewise: the kind of each. The note shows them.


class Entry(NamedTuple):
    title: str
    article: str
    summaries: Sequence[SummaryPanel]
    reference: SummaryPanel | None = None


def render(
    title: str,
    entries: Sequence[Entry],
    notes: Sequence[str] = (),
    overview: grids.Grid | None = None,
) -> str:
    """The whole page. The n-th summary of every entry has the same colour."""
    package = resources.files(__package__)
    shell, style, *scripts = (
        (package / name).read_text("utf-8")
        for name in ("page.html", "page.css", "page.js", "controls.js")
    )
    count = max((len(entry.summaries) for entry in entries), default=0)
    style += f":root {{ --lanes: {count + 1}; }}\n"
    for lane, colour in enumerate([*colours.of_systems(count), colours.REFERENCE]):
        style += f".lane{lane} {{ --colour: {colour}; }}\n"
        style += f"u{' u' * lane} {{ --depth: {lane}; }}\n"  # Nested underlines stack.
    return Template(shell).substitute(
        title=html.escape(title),
        style=style,
        overview=grids.html(overview) if overview else "",
        notes="".join(f"<p>{html.escape(note)}</p>" for note in notes),
        entries="\n".join(_entry(n, e, count) for n, e in enumerate(entries)),
        script="\n".join(scripts),
    )


def _entry(number: int, entry: Entry, reference_lane: int) -> str:
    lanes = {reference_lane: entry.reference} if entry.reference else {}
    lanes |= enumerate(entry.summaries)
    facts = [[each.name, dict(each.scores), each.warnings] for each in entry.summaries]
    summaries = "".join(_summary(lane, panel) for lane, panel in lanes.items())
    return (
        f'<section id="{number}" data-facts="{html.escape(json.dumps(facts))}">'
        f'<h2><a href="#{number}">{html.escape(entry.title)}</a></h2>'
        f'<p class="article">{"".join(_article(entry.article, lanes))}</p>'
        f'<div class="summaries">{summaries}</div>'
        "</section>"
    )


def _article(text: str, lanes: dict[int, SummaryPanel]) -> Iterator[str]:
    """Pieces that the script finds by where they start, underlined for each copier."""
    copied = [(c.source, lane) for lane, each in lanes.items() for c in each.copies]
    attended = {
        word
        for summary in lanes.values()
        for step in summary.steps
        for word, _ in step.attention
    }
    for piece in _pieces(range(len(text)), [*(s for s, _ in copied), *attended]):
        markup = _text(text, piece)
        copiers = {lane for source, lane in copied if piece.start in source}
        for lane in sorted(copiers, reverse=True):
            markup = f'<u class="lane{lane}">{markup}</u>'
        yield f'<span data-at="{piece.start}">{markup}</span>'


def _summary(lane: int, summary: SummaryPanel) -> str:
    sources = {copy.place: copy.source for copy in summary.copies}
    parts = []
    for piece in _pieces(range(len(summary.text)), list(sources)):
        markup = "".join(_words(summary, piece))
        if source := sources.get(piece):
            ends = f"[{source.start},{source.stop}]"
            markup = f'<mark data-source="{ends}">{markup}</mark>'
        parts.append(markup)
    return (
        f'<div class="lane{lane}"><h3>{html.escape(summary.name)}</h3>'
        f"<small>{html.escape(summary.note)}</small><p>{''.join(parts)}</p></div>"
    )


def _words(summary: SummaryPanel, stretch: range) -> Iterator[str]:
    for piece in _pieces(stretch, [step.place for step in summary.steps]):
        markup = _text(summary.text, piece)
        if step := next((s for s in summary.steps if piece.start in s.place), None):
            weights = [[w.start, w.stop, round(a, 2)] for w, a in step.attention]
            data = f'data-attention="{json.dumps(weights, separators=(",", ":"))}"'
            if step.p_gen is not None:
                data += f' data-pgen="{step.p_gen:.2f}"'
            markup = f"<span {data}>{markup}</span>"
        yield markup


def _pieces(whole: range, parts: Sequence[range]) -> Iterator[range]:
    """Cuts `whole` wherever one of `parts` starts or stops."""
    cuts = {end for part in parts for end in (part.start, part.stop) if end in whole}
    ends = sorted({whole.start, *cuts, whole.stop})
    return itertools.starmap(range, itertools.pairwise(ends))


def _text(text: str, piece: range) -> str:
    return html.escape(text[piece.start : piece.stop], quote=False)
