"""Scores and gains of systems that were each trained several times.

A bootstrap over documents is blind to the luck of a training run, which at a small size
moves ROUGE by more than most of the papers' gains.
"""

import glob
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

from tf_summ.errors import UserError
from tf_summ.reports import rouge, systems
from tf_summ.reports.rouge import METRICS, Estimate
from tf_summ.reports.tables import Part, Row, Table, doubts
from tf_summ.scoring import bootstrap, documents

_METHOD = (
    "Intervals and two-sided p are Welch's over the seeds, with the variance of a "
    "paired bootstrap over the documents added."
)


def build(arguments: Sequence[str], flags: Mapping[str, Any]) -> Table:
    """Each argument is NAME=GLOB, where the glob finds an output for each seed."""
    groups = _groups(arguments)
    outputs = systems.load([p for paths in groups.values() for p in paths], flags)
    args = rouge.shared_args((s.folder for s in outputs.systems), flags["rouge_args"])
    found = iter(outputs.systems)
    runs = {
        name: _one_of_each_run(name, [next(found) for _ in paths])
        for name, paths in groups.items()
    }
    leads = list(map(documents.lead, outputs.articles))
    if leads:
        runs[systems.LEAD] = [leads]

    def resampled(summaries: list[str]) -> np.ndarray:
        return bootstrap.resampled_means(rouge.f1(summaries, outputs.references, args))

    means = {name: np.stack(list(map(resampled, runs[name]))) for name in runs}

    def row(name: str, against: str = "") -> Row:
        figures = estimates(means[name], means[against] if against else None)
        seeds = f", {len(means[name])} seeds" if name in groups else ""
        by_metric = dict(zip(METRICS, figures, strict=True))
        scorer, count = f"ROUGE-1.5.5 {args}", len(outputs.references)
        return Row(name, by_metric, f"measured{seeds}", scorer, count, against)

    first, *others = means
    notes = [*outputs.warnings, *doubts(len(outputs.references), leads)]
    part = Part(list(map(row, means)), [row(name, first) for name in others], notes)
    return Table("Means over seeds", [part], _METHOD)


def estimates(means: np.ndarray, baseline: np.ndarray | None = None) -> list[Estimate]:
    """A system's mean score, or its gain over a baseline, for each metric.

    Both are `bootstrap.resampled_means` of each seed, [seeds, samples, metrics]. A
    single seed stands for a system that needs no training.
    """
    samples = means.mean(axis=0) - (0 if baseline is None else baseline.mean(axis=0))
    value, variance = samples.mean(axis=0), samples.var(axis=0, ddof=1)
    # Satterthwaite's degrees of freedom; the documents' share counts as known.
    doubt = np.zeros_like(variance)
    for system in (means, baseline):
        if system is not None and len(system) > 1:
            share = system.mean(axis=1).var(axis=0, ddof=1) / len(system)
            variance, doubt = variance + share, doubt + share**2 / (len(system) - 1)
    tiny = np.finfo(float).eps ** 2
    freedom = np.maximum(variance**2 / np.maximum(doubt, tiny), 1)
    t = stats.t(freedom, scale=np.sqrt(np.maximum(variance, tiny)))
    reach = t.ppf(0.975)
    p_values = (2 * t.sf(abs(value))).tolist()
    points = 100 * np.stack([value, value - reach, value + reach], axis=1)
    return [
        Estimate(mean, low, high, None if baseline is None else p)
        for (mean, low, high), p in zip(points.tolist(), p_values, strict=True)
    ]


def _one_of_each_run(name: str, found: list[systems.System]) -> list[list[str]]:
    """A glob easily finds two decodes of one run, which would pass for two seeds."""
    runs = [s.folder.path.resolve().parent for s in found if s.folder.settings]
    for run in runs:
        if runs.count(run) > 1:
            raise UserError(f"{name} has several decodes of {run}; narrow its glob.")
    return [system.summaries for system in found]


def _groups(arguments: Sequence[str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for argument in arguments:
        name, _, pattern = argument.partition("=")
        if not name or not pattern or name == systems.LEAD:
            raise UserError(
                f"'{argument}' names no system of yours; write NAME=GLOB in quotes, "
                "such as 'cal=log/cal-*/decode_test_*'."
            )
        # A folder's own name may hold a glob's characters.
        path = Path(pattern).expanduser()
        found = [str(path)] if path.exists() else sorted(glob.glob(str(path)))
        if not found:
            raise UserError(f"{pattern} matches nothing; check the path.")
        groups.setdefault(name, []).extend(found)
    for name, paths in groups.items():
        if len(paths) < 2:
            raise UserError(
                f"{name} has only {paths[0]}; give two seeds, or another --table."
            )
    return groups
