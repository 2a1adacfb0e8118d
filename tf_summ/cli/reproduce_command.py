"""Takes prepared data to the tables and figures of both papers. Run it again to resume.

    eval/reproduce.py DATA OUT [--seeds=3] [--recipe=quick] [--dry_run]

DATA holds train_*.bin, val_*.bin, test_*.bin and the vocabulary. Each model is trained,
chosen and decoded as its paper says. Settings that you give, such as --epochs=1, go to
all models alike. The cost comes first, and the results go to OUT/results.md.
"""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from tf_summ.cli import figures_command, main_command, report_command
from tf_summ.common import backend, command, files
from tf_summ.common.command import Arguments, Flag
from tf_summ.common.errors import UserError
from tf_summ.config import check
from tf_summ.reports import grids
from tf_summ.studies.protocol import STUDIES, Study
from tf_summ.studies.results import Results

log = logging.getLogger(__name__)

_FLAGS = [
    Flag("study", "papers", "open_points tries what C-A-L leaves open.", STUDIES),
    Flag("seeds", 1, "Train each model this many times, with seeds from 1 on."),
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

    folders = defaultdict(list)
    with hardware.used(flags):
        seeds = range(1, values["seeds"] + 1)
        runner = running.Runner(study, data, out, flags, seeds, grid)
        print(grids.markdown(cost.estimate(runner.jobs, runner.corpus)), flush=True)
        if values["dry_run"]:
            return
        for job in runner.jobs:
            for name, folder in runner.finish(job):
                folders[name].append(folder)
    _write(study, {name: folders[name] for name in study.systems}, out, values["study"])


def _write(
    study: Study, folders: Mapping[str, Sequence[Path]], out: Path, name: str
) -> None:
    log.info("Scoring all systems.")
    text = Results(study, folders).markdown()
    if study.copying:  # The figures and the samples are of the first seed.
        runs = [str(folders[system][0].parent) for system in study.curves]
        decodes = [str(folders[system][0]) for system in study.copying]
        text += "\n" + figures_command.draw([*runs, *decodes], output=out / "figures")
        report_command.write(
            decodes, output=out / "samples.html", max_examples=_SAMPLES
        )
    path = out / ("results.md" if name == "papers" else f"{name}.md")
    files.write_text(path, text)
    log.info("Wrote %s.", path)
