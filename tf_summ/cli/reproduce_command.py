"""Takes prepared data to the tables and figures of both papers. Run it again to resume.

    eval/reproduce.py DATA OUT [--seeds=3] [--recipe=quick] [--only=GLOB] [--dry_run]

DATA holds train_*.bin, val_*.bin, test_*.bin and the vocabulary. Each model is trained,
chosen and decoded as its paper says. Settings that you give, such as --epochs=1, go to
all models alike. The cost comes first, and the results go to OUT/results.md.
"""

import fnmatch
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tf_summ.cli import figures_command, main_command, report_command
from tf_summ.common import backend, command, files
from tf_summ.common.command import Arguments, Flag
from tf_summ.common.errors import UserError
from tf_summ.config import check
from tf_summ.reports import grids
from tf_summ.studies.protocol import STUDIES, Study
from tf_summ.studies.results import Results
from tf_summ.studies.scores import Scorecard

if TYPE_CHECKING:
    from tf_summ.studies.running import Job

log = logging.getLogger(__name__)

_FLAGS = [
    Flag("study", "papers", "open_points tries what C-A-L leaves open.", STUDIES),
    Flag("seeds", 1, "Train each model this many times, with seeds from 1 on."),
    Flag(
        "only",
        ["*"],
        "Train just the runs whose name matches, such as cal-2 or '*-1'; may be "
        "repeated. Each process or machine can take a part, with the same --seeds.",
    ),
    Flag("dry_run", False, "Stop after the cost."),
    Flag(
        "suppression_weights",
        "",
        "Train each model that has that loss once for each; by default, as chosen in "
        "the paper.",
    ),
    *main_command.SEARCH_GRID_FLAGS,
]
_THE_STUDYS_OWN = ("model", "seed", "exp_name", "log_root", "data_path", "val_path")
_SAMPLES = 100


def main(argv: Sequence[str] | None = None) -> int:
    flags = main_command.with_settings(_FLAGS)
    return command.run(_reproduce, __doc__, flags, argv, takes_paths=True)


def _reproduce(arguments: Arguments) -> None:
    values, own = arguments.values, {flag.name for flag in _FLAGS}
    flags = {name: x for name, x in arguments.given.items() if name not in own}
    if len(arguments.paths) != 2:
        raise UserError("Give two folders, DATA and OUT; see --help.")
    if taken := flags.keys() & _THE_STUDYS_OWN:
        raise UserError(f"The study sets --{min(taken)} itself; leave it out.")
    if values["seeds"] < 1:
        raise UserError(f"--seeds is {values['seeds']}, but must be at least 1.")
    check(flags)
    grid = main_command.grid(arguments)
    data, out = (Path(path).expanduser().absolute() for path in arguments.paths)
    study = STUDIES[values["study"]]

    backend.load_tensorflow()
    from tf_summ.kernels import hardware
    from tf_summ.studies import cost, running

    with hardware.used(flags):
        seeds = range(1, values["seeds"] + 1)
        runner = running.Runner(study, data, out, flags, seeds, grid)
        jobs = _matching(runner.jobs, values["only"])
        print(grids.markdown(cost.estimate(jobs, runner.corpus)), flush=True)
        if values["dry_run"]:
            return
        for job in jobs:
            runner.finish(job)
    cards = {job.name: runner.scorecard(job) for job in runner.jobs}
    if left := [name for name, card in cards.items() if not card]:
        log.info("Still to run: %s.", ", ".join(left))
    finished = [card for card in cards.values() if card]
    path = out / f"{'results' if values['study'] == 'papers' else values['study']}.md"
    files.write_text(path, Results(study, finished).markdown())
    log.info("Wrote %s.", path)
    if study.copying:
        _write_figures(study, finished, out)


def _matching(jobs: Sequence[Job], patterns: Sequence[str]) -> list[Job]:
    names = [job.name for job in jobs]
    found = {pattern: fnmatch.filter(names, pattern) for pattern in patterns}
    for pattern in patterns:
        if not found[pattern]:
            raise UserError(
                f"--only={pattern} matches no run; they are named {names[0]} to "
                f"{names[-1]}."
            )
    return [job for job in jobs if any(job.name in x for x in found.values())]


def _write_figures(study: Study, cards: Sequence[Scorecard], out: Path) -> None:
    """These are of the first seed, and need its runs, not only their scorecards."""
    folders = {
        name: out / scores.folder
        for card in cards
        for name, scores in card.systems.items()
        if card.settings["seed"] == 1 and (out / scores.folder).exists()
    }
    if absent := sorted({*study.curves, *study.copying} - folders.keys()):
        log.info("No figures, as %s lacks seed 1 of %s.", out, ", ".join(absent))
        return
    runs = [str(folders[name].parent) for name in study.curves]
    decodes = [str(folders[name]) for name in study.copying]
    tables = figures_command.draw([*runs, *decodes], output=out / "figures")
    files.write_text(out / "copying.md", tables)
    report_command.write(decodes, output=out / "samples.html", max_examples=_SAMPLES)
