"""Kim and Lee's Figures 2 to 4, and rates of novel and repeated n-grams."""

import math
from collections.abc import Mapping, Sequence, Sized
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from tf_summ.reports import colours
from tf_summ.reports.copying import ORDERS, Copying
from tf_summ.reports.rouge import METRICS

LONGEST = 11  # Figure 3 counts longer spans with those of this length.
LAST_POSITION = 700  # Figure 4 shows none beyond this, as in the paper.

Curves = Mapping[str, Sequence[Mapping[str, Any]]]  # Each run's eval/metrics.jsonl.
Copies = Mapping[str, Copying]  # The systems, then the references.


def save(figure: Figure, path: Path, notes: Sequence[str]) -> None:
    """Writes a figure with notes at its foot, so that they travel with it."""
    if notes:
        figure.supxlabel("\n".join(notes), fontsize="small", parse_math=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    # Publishers refuse the Type 3 fonts that are the default.
    with matplotlib.rc_context({"pdf.fonttype": 42}):
        figure.savefig(path, dpi=150, bbox_inches="tight")


def validation(runs: Curves, palette: Sequence[str]) -> Figure:
    """Figure 2: a panel for the loss, and for each ROUGE that any run measured."""
    labels = {"loss": "Loss per token"} | {
        metric: f"{label} F1"
        for metric, label in METRICS.items()
        if any(metric in row for rows in runs.values() for row in rows)
    }
    title = "Validation by epoch; dashes mark each run's best"
    figure, panels = _figure(title, len(labels), width=3.6)
    for panel, (key, label) in zip(panels, labels.items(), strict=True):
        panel.set(xlabel="Epoch", ylabel=label)
        panel.sharex(panels[0])
        scale, best = (1, min) if key == "loss" else (100, max)
        for rows, colour in zip(runs.values(), palette, strict=True):
            points = {
                row["epoch"]: scale * row[key]
                for row in rows
                if math.isfinite(row.get(key, math.nan))
            }
            if points:
                panel.plot(list(points), list(points.values()), ".-", color=colour)
                epoch = best(points, key=points.__getitem__)
                panel.axvline(epoch, color=colour, linestyle="--", linewidth=1)
    # The panels share their ticks. Within one epoch there would be no whole number.
    first, last = panels[0].get_xlim()
    if last - first < 2:
        epochs = [row["epoch"] for rows in runs.values() for row in rows]
        panels[0].set_xlim(math.ceil(min(epochs)) - 1.05, math.ceil(max(epochs)) + 0.05)
    panels[0].xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    _legend(figure, list(runs), palette)
    return figure


def copied_ngrams(copies: Copies) -> Figure:
    """Figure 3: the share of each system's copied spans that are n words long."""
    figure, [panel] = _figure("Copied spans by length", 1, width=8)
    counts = [
        np.bincount(each.lengths.clip(max=LONGEST), minlength=LONGEST + 1)[1:]
        for each in copies.values()
    ]
    ticks = [*map(str, range(1, LONGEST)), f"{LONGEST}+"]
    _bars(panel, ticks, [count / (count.sum() or 1) for count in counts])
    panel.set(xlabel="Words in the span", ylabel="% of copied spans")
    _legend(figure, list(copies), _palette(copies))
    return figure


def span_boxes(copies: Copies, captions: Mapping[str, Sequence[str]]) -> Figure:
    """Figure 4, with a caption over each system's box of positions and of lengths."""
    title = "Position and length of copied spans; triangles mark the means"
    figure, panels = _figure(title, 2, width=4.5, height=1.3 + 0.7 * len(copies))
    for row, (name, colour) in enumerate(zip(copies, _palette(copies), strict=True)):
        samples = copies[name].positions, copies[name].lengths
        for panel, sample, caption in zip(panels, samples, captions[name], strict=True):
            _box(panel, row, sample, colour)
            across = panel.get_yaxis_transform()
            panel.text(0.02, row - 0.27, caption, transform=across, fontsize="small")
    for panel in panels:
        panel.set(ylim=(len(copies) - 0.6, -0.6), yticks=[])
    panels[0].set_yticks(range(len(copies)), list(copies), parse_math=False)
    panels[0].set_xlim(right=min(LAST_POSITION, panels[0].get_xlim()[1]), left=-10)
    panels[0].set_xlabel(f"Position in the article, in words (up to {LAST_POSITION})")
    panels[1].set_xlabel("Length, in words")
    return figure


def novel_and_repeated(copies: Copies) -> Figure:
    figure, [left, right] = _figure("Novel and repeated n-grams", 2, width=4.8)
    ticks = [*(f"{n}-grams" for n in ORDERS), "sentences"]
    _bars(left, ticks, [each.novel for each in copies.values()])
    _bars(right, ticks, [each.repeated for each in copies.values()])
    left.set_ylabel("% that are not in the article")
    right.set_ylabel("% that came earlier in the summary")
    _legend(figure, list(copies), _palette(copies))
    return figure


def _figure(
    title: str, count: int, width: float, height: float = 3.6
) -> tuple[Figure, list[Axes]]:
    """A row of `count` panels, each of the size given, in inches."""
    figure = Figure(figsize=(width * count, height), layout="constrained")
    figure.suptitle(title)
    panels = [figure.add_subplot(1, count, index + 1) for index in range(count)]
    for panel in panels:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, panels


def _bars(panel: Axes, ticks: list[str], shares: list[np.ndarray]) -> None:
    width = 0.8 / len(shares)
    places = np.arange(len(ticks))
    for index, colour in enumerate(_palette(shares)):
        lefts = places - 0.4 + index * width
        panel.bar(lefts, 100 * shares[index], width, align="edge", color=colour)
    panel.set_xticks(places, ticks)
    panel.set_ylim(bottom=0)


def _box(panel: Axes, row: int, sample: np.ndarray, colour: str) -> None:
    panel.boxplot(
        sample,
        positions=[row],
        widths=0.36,
        orientation="horizontal",
        patch_artist=True,
        showmeans=True,
        boxprops={"facecolor": colour},
        medianprops={"color": "black"},
        meanprops={"markerfacecolor": "white", "markeredgecolor": "black"},
        # Tens of thousands of dots would make a PDF slow to open.
        flierprops={"marker": ".", "markersize": 1.5, "rasterized": True},
    )


def _palette(copies: Sized) -> list[str]:
    return [*colours.of_systems(len(copies) - 1), colours.REFERENCE]


def _legend(figure: Figure, names: list[str], palette: Sequence[str]) -> None:
    patches = [Patch(color=colour) for colour in palette]
    # Beyond the edge, long names widen the saved picture and squeeze no panel.
    legend = figure.legend(
        patches, names, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False
    )
    for text in legend.get_texts():
        text.set_parse_math(False)  # A name may hold dollar signs.
