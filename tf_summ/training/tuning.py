"""The papers' model selection, on validation data alone.

First the weights: every kept epoch of every run. Then, for those weights, one rule of
search: the length penalty where there is one (C-A-L), else the beam's width (GCD). For
extraction it is the first sentence's bonus.
"""

import dataclasses
import functools
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tf_summ.common import files
from tf_summ.common.errors import UserError
from tf_summ.config import RECIPES, Config, differences
from tf_summ.data.batcher import Batcher
from tf_summ.data.corpus import Corpus
from tf_summ.decoding import searches
from tf_summ.kernels import hardware
from tf_summ.models.loading import load_network
from tf_summ.reports import grids
from tf_summ.runs.checkpoints import Checkpoint
from tf_summ.runs.run import Run, RunFolder
from tf_summ.scoring.folder import DEMO_NOTICE
from tf_summ.scoring.score import DEFAULT_ARGS
from tf_summ.training import loop, validation
from tf_summ.training.reporting import describe
from tf_summ.training.schedule import Position
from tf_summ.training.selection import Figures, Grid, loss_name, merit

log = logging.getLogger(__name__)


class Trial(NamedTuple):
    run: Run
    checkpoint: Checkpoint
    config: Config
    figures: Figures


class Choice(NamedTuple):
    epochs: list[Trial]  # Of all the weights that competed.
    search: dict[str, float]  # The rule that was chosen.
    tables: str

    def weights_by(self, select_by: str) -> Trial:
        return _best(self.epochs, select_by)


def tune(base: Run, grid: Grid, val_examples: int | None) -> tuple[str, Run]:
    """Makes the choice a run's default, and gives the tables and that run."""
    choice = choose(base, grid, val_examples)
    weights = choice.weights_by(base.config.select_by)
    _adopt(weights, weights.run.config.replace(**choice.search))
    [(name, value)] = choice.search.items()
    outcome = (
        f"--exp_name={weights.run.folder.path.name} now decodes step "
        f"{weights.checkpoint.step} with --{name}={value}."
    )
    return f"{choice.tables}\n{outcome}", weights.run


def choose(base: Run, grid: Grid, val_examples: int | None) -> Choice:
    """Trains what is missing, and tries its weights and its rules of search."""
    if not base.val_path:
        raise UserError("Tuning needs validation data; give --val_path.")
    values: Sequence[float]
    name, values = "beam_size", grid.beam_sizes
    if base.config.extracts:
        name, values = "lead_bonus", grid.lead_bonuses
    elif base.config.length_norm == "wu":
        name, values = "length_penalty", grid.length_penalties
    rivals = list(runs(base, grid.suppression_weights))
    for run in rivals:
        loop.train(run)
    if val_examples is None:  # The papers use all of the validation data.
        val_examples = RECIPES[base.config.recipe].get("val_examples", 0)
    measure = _Measure(rivals[0], val_examples)

    select_by = base.config.select_by
    epochs = [
        measure(run, checkpoint, validation.for_selection(run.config))
        for run in rivals
        for checkpoint in _candidates(run)
    ]
    weights = _best(epochs, select_by)
    search = weights.run.config.replace(beam_size=weights.config.beam_size)
    rules = [
        measure(weights.run, weights.checkpoint, search.replace(**{name: v}))
        for v in values
    ]
    choice = _best(rules, "rouge_2" if select_by == "loss" else select_by)

    tables = "\n".join(
        [
            _table("Weights", epochs, weights, "suppression_weight"),
            _table("Search", rules, choice, name),
            f"F1 on {len(measure.sample):,} validation articles, ROUGE {DEFAULT_ARGS}.",
            *[DEMO_NOTICE] * base.demo,
        ]
    )
    return Choice(epochs, {name: getattr(choice.config, name)}, tables)


def runs(base: Run, suppression_weights: Sequence[float]) -> Iterator[Run]:
    """The run itself serves for its own weight; the others stand beside it."""
    for weight in suppression_weights or [base.config.suppression_weight]:
        path = base.folder.path
        if weight != base.config.suppression_weight:
            path = path.with_name(f"{path.name}_suppression{weight:g}")
        config = base.config.replace(suppression_weight=weight)
        yield dataclasses.replace(base, folder=RunFolder(path), config=config)


def _candidates(run: Run) -> list[Checkpoint]:
    """The kept epochs, the best so far and the last, less any from before coverage."""
    folder = run.folder
    if not (epochs := folder.epochs.all()):
        log.warning(
            "%s kept no epochs, so only its best and last compete.", folder.path
        )
    # Epochs come last, so that choosing one does not make it a new candidate.
    found = [folder.checkpoint(), folder.checkpoint("latest"), *epochs]
    whole = [c for c in found if c.has_coverage or not run.config.coverage] or found
    return [*dict(sorted({c.step: c for c in whole}.items())).values()]


class _Measure:
    """Runs trials, and keeps their figures so that none is ever run twice."""

    def __init__(self, base: Run, val_examples: int) -> None:
        self._corpus = Corpus.open(base.val_path, "val_path", base.vocab)
        self.sample = self._corpus.sample(val_examples)
        self._data = self._corpus.digest(self.sample)
        self._traced: tuple[Path, bool] | None = None

    def __call__(self, run: Run, checkpoint: Checkpoint, config: Config) -> Trial:
        key = config.decoding_settings() | {
            "max_dec_steps": config.max_dec_steps,
            "step": checkpoint.step,
            "weights": checkpoint.digest(),
            "data": self._data,
        }
        path = run.folder.path / "tuning.jsonl"
        rows = files.read_rows(path)
        figures = next(
            (row["figures"] for row in rows if not differences(row["trial"], key)), None
        )
        if figures is None:
            figures = self._figures(run, checkpoint, hardware.resolved(config))
            files.write_rows(path, [*rows, {"trial": key, "figures": figures}])
            log.info(describe(figures))
        return Trial(run, checkpoint, config, figures)

    def _figures(self, run: Run, checkpoint: Checkpoint, config: Config) -> Figures:
        """The graphs serve for all of a run's checkpoints, as tracing takes seconds."""
        if self._traced != (owner := (run.folder.path, checkpoint.has_coverage)):
            self._traced, self._network = owner, load_network(run, checkpoint)
            self._evaluate = validation.Evaluator(self._network)
            self._search = functools.lru_cache(maxsize=1)(
                functools.partial(searches.build, self._network, run.vocab)
            )
        checkpoint.restore(self._network.stored_weights())
        batches = Batcher(run.vocab, config).one_pass(self._corpus, self.sample)
        scores = validation.rouge(self._search(config), self._corpus, self.sample)
        return self._evaluate(batches) | scores


def _best(trials: list[Trial], select_by: str) -> Trial:
    return max(trials, key=lambda trial: merit(trial.figures, select_by))


def _adopt(weights: Trial, config: Config) -> None:
    run, checkpoint = weights.run, weights.checkpoint
    notes = Position.of(checkpoint).notes | {"selected_by": config.select_by}
    with files.locked(run.folder.path):
        run.folder.best.save(
            load_network(run, checkpoint).stored_weights(), checkpoint.step, notes
        )
        dataclasses.replace(run, config=config).save()
        run.folder.latest.index.touch()  # So that it is the run that decode picks.


def _table(title: str, trials: list[Trial], chosen: Trial, setting: str) -> str:
    rows = []
    for trial in trials:
        step, epoch, example = Position.of(trial.checkpoint)
        cells = [
            f"{getattr(trial.config, setting):g}",
            f"{epoch}{'+' * (example > 0)}",
            str(step),
            f"{trial.figures[loss_name(trial.figures)]:.4f}",
            *(f"{100 * trial.figures[f'rouge_{x}']:.2f}" for x in "12l"),
        ]
        rows.append([grids.Cell(text, bold=trial is chosen) for text in cells])
    header = [setting, "Epoch", "Step", "Loss", "ROUGE-1", "ROUGE-2", "ROUGE-L"]
    return grids.markdown(grids.Grid(title, header, [rows]))
