"""From runs and decode folders to the files of their figures."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from tf_summ.common import files
from tf_summ.common.errors import UserError
from tf_summ.reports import colours, copy_tables, copying, figures, grids, systems
from tf_summ.scoring.folder import DEMO_NOTICE

log = logging.getLogger(__name__)


def draw(paths: Sequence[str], values: Mapping[str, Any]) -> str:
    """`values` are the figures command's flags. Gives the tables of copying."""
    runs = list(dict.fromkeys(map(Path, filter(_is_run, paths))))
    decoded = [path for path in paths if not _is_run(path)]
    outputs = systems.load(decoded, values, need_articles=True) if decoded else None
    if runs:
        _draw_validation(runs, outputs.systems if outputs else [], values)
    return _draw_copying(outputs, values) if outputs else ""


def _is_run(path: str | Path) -> bool:
    return Path(path, "config.json").exists() or Path(path, "eval").is_dir()


def _colours(runs: list[Path], decoded: list[systems.System]) -> list[str]:
    """A run has the colour of its first decode, or else one that no system has."""
    palette = colours.of_systems(len(decoded) + len(runs))
    spare = iter(palette[len(decoded) :])
    owners: dict[Path | str, str] = {}
    for system, colour in zip(decoded, palette, strict=False):
        parent = system.folder.path.resolve().parent
        # A decode that was moved out of its run still has the name of the model.
        owners.setdefault(parent if _is_run(parent) else system.name, colour)
    return [
        owners.pop(run.resolve(), "")
        or owners.pop(run.resolve().name, "")
        or next(spare)
        for run in runs
    ]


def _draw_validation(
    runs: list[Path], decoded: list[systems.System], values: Mapping[str, Any]
) -> None:
    names = Counter(run.resolve().name for run in runs)
    curves, notes = {}, []
    for run in runs:
        name = run.resolve().name if names[run.resolve().name] == 1 else str(run)
        config = run / "config.json"
        if config.exists() and files.read_json(config).get("demo"):
            name, notes = f"{name} (demo)", [f"(demo) {DEMO_NOTICE}"]
        metrics = run / "eval" / "metrics.jsonl"
        curves[name] = files.read_rows(metrics)
        if not curves[name] or not all("epoch" in row for row in curves[name]):
            raise UserError(
                f"{metrics} holds no validations by epoch; train with --val_path."
            )
    _save(
        figures.validation(curves, _colours(runs, decoded)), "validation", notes, values
    )


def _draw_copying(outputs: systems.Outputs, values: Mapping[str, Any]) -> str:
    articles = list(map(copying.words, outputs.articles))
    texts = {system.name: system.summaries for system in outputs.systems}
    texts[systems.REFERENCE] = [first for first, *_ in outputs.references]
    copies = {name: copying.measure(each, articles) for name, each in texts.items()}
    phrases = {name: each.at_least(values["min_span"]) for name, each in copies.items()}

    notes = [f"{len(articles):,} documents.", *outputs.warnings]
    span_notes = [
        f"Spans of {values['min_span']} or more words: mean ± standard deviation, and "
        "p of Welch's t-test against the first system.",
        *notes,
    ]
    boxes = figures.span_boxes(phrases, copy_tables.span_captions(phrases))
    _save(figures.copied_ngrams(copies), "copied_ngrams", notes, values)
    _save(boxes, "copied_spans", span_notes, values)
    _save(figures.novel_and_repeated(copies), "novel_and_repeated", notes, values)
    numbers = copy_tables.spans(phrases, span_notes), copy_tables.rates(copies)
    return "\n".join(map(grids.markdown, numbers))


def _save(
    figure: Figure, name: str, notes: Sequence[str], values: Mapping[str, Any]
) -> None:
    path = Path(values["output"]).expanduser() / f"{name}.{values['format']}"
    figures.save(figure, path, notes)
    log.info("Wrote %s.", path)
