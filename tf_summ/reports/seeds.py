"""Scores and gains of systems that were each trained several times.

A bootstrap over documents is blind to the luck of a training run, which at a small size
moves ROUGE by more than most of the papers' gains.
"""

import glob
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tf_summ.common.errors import UserError
from tf_summ.reports import measures, rouge, systems, tables
from tf_summ.reports.rouge import Estimate
from tf_summ.reports.tables import Part, Row, Table
from tf_summ.scoring import documents

METHOD = (
    "Intervals and two-sided p are Student's. The variance is that over the seeds, "
    "paired where two systems decode the same runs, plus that of a paired bootstrap "
    "over the documents."
)
# All that may differ between the runs of a system, and between their decodes.
_FREE = {
    *("seed", "data_path", "val_path", "save_every_steps", "log_every_steps"),
    *("step", "weights", "mixed_precision", "rouge_args"),
}


def build(arguments: Sequence[str], flags: Mapping[str, Any]) -> Table:
    """Each argument is NAME=GLOB, where the glob finds an output for each seed."""
    groups = _groups(arguments)
    outputs = systems.load([p for paths in groups.values() for p in paths], flags)
    args = rouge.shared_args((s.folder for s in outputs.systems), flags["rouge_args"])

    runs, found = {}, iter(outputs.systems)
    summaries: dict[str, list[list[str]]] = {}  # Of each system's runs.
    for name, paths in groups.items():
        by_run = _by_run(name, [next(found) for _ in paths])
        if any(system.folder.settings.get("demo") for system in by_run.values()):
            name += " (demo)"
        runs[name] = sorted(by_run)
        summaries[name] = [by_run[run].summaries for run in runs[name]]
    if leads := list(map(documents.lead, outputs.articles)):
        summaries[systems.LEAD] = [leads]
    every = [texts for group in summaries.values() for texts in group]
    resampled = iter(measures.resampled(every, outputs, args))
    means = {
        name: np.stack([next(resampled) for _ in group])
        for name, group in summaries.items()
    }

    def row(name: str, against: str = "") -> Row:
        paired = runs.get(name) == runs.get(against)
        figures = estimates(means[name], means.get(against), paired)
        seeds = f", {len(runs[name])} seeds" if name in runs else ""
        by_metric = measures.by_column(figures)
        scorer, count = f"ROUGE-1.5.5 {args}", len(outputs.references)
        return Row(name, by_metric, f"measured{seeds}", scorer, count, against)

    first, *others = means
    notes = [*outputs.warnings, *tables.doubts(len(outputs.references), leads)]
    notes += doubts(min(map(len, runs.values())))
    part = Part(list(map(row, means)), [row(name, first) for name in others], notes)
    return Table("Means over seeds", [part], METHOD)


def doubts(seeds: int) -> list[str]:
    """What a reader of intervals over so many seeds must know."""
    if seeds == 1:
        return ["With one seed, intervals and p say nothing of another training run."]
    return ["With only two seeds, intervals and p may be too small."] * (seeds == 2)


def estimates(
    means: np.ndarray, baseline: np.ndarray | None = None, paired: bool = False
) -> list[Estimate]:
    """A system's mean score, or its gain over a baseline, for each metric.

    Both are `bootstrap.resampled_means` of each seed, [seeds, samples, metrics]. A
    single seed stands for a system that needs no training. If they are `paired`, both
    are of the same runs, whose luck then cancels.
    """
    from scipy import stats  # It takes a second to import.

    if paired and baseline is not None:
        means, baseline = means - baseline, np.zeros_like(means[:1])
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


def _by_run(name: str, found: list[systems.System]) -> dict[Path, systems.System]:
    """A glob easily finds another model or another search, which is no other seed."""
    by_run: dict[Path, systems.System] = {}
    common: dict[str, Any] = {}
    for system in found:
        run, settings = system.folder.path.resolve(), system.folder.all_settings
        if settings:
            run = run.parent
        if by_run.setdefault(run, system) is not system:
            raise UserError(f"{name} has several decodes of {run}; narrow its glob.")
        for key in sorted(settings.keys() - _FREE):
            if common.setdefault(key, settings[key]) != settings[key]:
                raise UserError(
                    f"{system.folder.path} differs in {key} from the rest of {name}; "
                    "narrow its glob."
                )
    return by_run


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
