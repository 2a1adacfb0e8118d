"""Trains, selects and decodes a study's models. Whatever is finished is kept."""

import hashlib
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tf_summ.api import operations
from tf_summ.common import files
from tf_summ.common.errors import UserError
from tf_summ.config import Config, Flags, all_settings, differences, preset
from tf_summ.config.groups import HardwareSettings
from tf_summ.data.corpus import Corpus
from tf_summ.runs import paths, settings, vocabulary
from tf_summ.runs.run import Run, RunFolder
from tf_summ.scoring.folder import DecodeFolder
from tf_summ.studies import scores
from tf_summ.studies.protocol import Study, System
from tf_summ.training import loop, schedule, tuning
from tf_summ.training.selection import Grid, best_step

log = logging.getLogger(__name__)

# See et al. add coverage for the last 3,000 steps of 230,000. A short run gives it
# at most this share of its steps.
COVERAGE_SHARE = 0.2


# These may change when a study is resumed, as its results do not depend on them.
_FREE = {
    *("data_path", "val_path", "demo", "keep_epochs"),
    *("accumulation_steps", "save_every_steps", "log_every_steps"),
}


class Job(NamedTuple):
    """One model of a study, with one seed."""

    model: str
    run: Run
    steps: int
    grid: Grid
    scorecard: Path  # It exists once the job is finished.

    @property
    def name(self) -> str:
        return self.run.folder.path.name

    @property
    def steps_left(self) -> int:
        """Over the runs of all its suppression weights."""
        if self.scorecard.exists() or self.came_without_weights:
            return 0
        runs = tuning.runs(self.run, self.grid.suppression_weights)
        points = (run.folder.resume_point() for run in runs)
        return sum(max(0, self.steps - (p.step if p else 0)) for p in points)

    @property
    def came_without_weights(self) -> bool:
        """As a run does that benchmarks/jax_pack.py unpacked."""
        folder = self.run.folder
        return not folder.trained_at and any(folder.path.glob("decode_*"))


class Runner:
    def __init__(
        self,
        study: Study,
        data: Path,
        out: Path,
        flags: Flags,
        seeds: Sequence[int],
        grid: Grid,
    ) -> None:
        """`flags` go to every model that has such a setting."""
        self.study, self._out = study, out
        self._flags = {**flags, "data_path": str(data), "log_root": str(out)}
        self._hardware = {
            n: flags[n] for n in flags.keys() & HardwareSettings.settings()
        }
        for split in ("train", "val", study.split):
            if not paths.split_in(data, split):
                raise UserError(f"{data} has no {split}_*.bin; give prepared data.")
        self._decoded_path = paths.split_in(data, study.split)
        first = settings.for_training(self._flags_of(next(iter(study.models)), 0))
        # Found once, so that the log does not name it for each job.
        if vocab := vocabulary.beside(first.train_path):
            self._flags.setdefault("vocab_path", str(vocab))
        limit = first.config.max_examples
        self.corpus = Corpus.open(first.train_path, "data_path", first.vocab, limit)
        self.decoded = Corpus.open(self._decoded_path, "data_path", first.vocab)
        val = Corpus.open(first.val_path, "val_path", first.vocab)
        words = "\n".join(first.vocab.words).encode()
        self._data = {
            "train_data": self.corpus.content_digest,
            "val_data": val.digest(range(len(val))),
            "decoded_data": self.decoded.digest(range(len(self.decoded))),
            "vocabulary": hashlib.sha256(words).hexdigest()[:16],
        }
        self.jobs = [self._job(model, s, grid) for s in seeds for model in study.models]

    def _flags_of(self, model: str, seed: int) -> Flags:
        name = model.partition("-")[0]
        own = {"model": name, "exp_name": f"{model}-{seed}", "seed": seed}
        foreign = _foreign_settings(preset(name))
        flags = {n: value for n, value in self._flags.items() if n not in foreign}
        return {"keep_epochs": True, **flags, **self.study.models[model], **own}

    def _job(self, model: str, seed: int, grid: Grid) -> Job:
        flags = self._flags_of(model, seed)
        # What the flags alone ask for. A run that exists would fill in its own.
        config = settings.for_training({**flags, "exp_name": ".new"}).config
        steps = schedule.last_step(config, schedule.Position(), len(self.corpus))
        if config.coverage_last_steps and "coverage_last_steps" not in flags:
            late = min(config.coverage_last_steps, round(COVERAGE_SHARE * steps))
            config = config.replace(coverage_last_steps=max(1, late))
            flags = {**flags, "coverage_last_steps": config.coverage_last_steps}
        folder = RunFolder(self._out / flags["exp_name"])
        _refuse_other_settings(folder.path, folder.saved_settings(), config.saved())
        if folder.record.digest() not in ("", self.corpus.content_digest):
            raise UserError(
                f"{folder.path} was trained on other data; give the study's first "
                "data, or another folder."
            )
        if not config.suppression_weight:
            grid = grid._replace(suppression_weights=())
        # Two studies can share their runs, but they decode different splits.
        card = self._out / "scores" / self.study.split / f"{folder.path.name}.npz"
        job = Job(model, settings.for_training(flags), steps, grid, card)
        self.scorecard(job)  # Better refused now than after the other jobs.
        return job

    def _settings(self, job: Job) -> dict[str, Any]:
        """All that its scores depend on."""
        own = {n: x for n, x in job.run.config.saved().items() if n not in _FREE}
        grid = {name: list(values) for name, values in job.grid._asdict().items()}
        # Selection reads the flag itself, and has another default than training.
        sample = {"selection_examples": self._flags.get("val_examples")}
        return own | grid | sample | self._data

    def scorecard(self, job: Job) -> scores.Scorecard | None:
        """A finished job's, which may have come from another process or machine."""
        if not job.scorecard.exists():
            return None
        card = scores.read(job.scorecard)
        _refuse_other_settings(job.scorecard, card.settings, self._settings(job))
        return card

    def finish(self, job: Job) -> None:
        if not job.scorecard.exists():
            folders = dict(self._decodes(job))
            log.info("Scoring %s.", job.name)
            scores.write(job.scorecard, scores.measure(folders, self._settings(job)))

    def _decodes(self, job: Job) -> Iterator[tuple[str, Path]]:
        """The name and the decode folder of each system that uses this model.

        Whatever is missing is trained, chosen and decoded first.
        """
        systems = {n: s for n, s in self.study.systems.items() if s.model == job.model}
        if job.came_without_weights:
            yield from ((n, self._found(job, s)) for n, s in systems.items())
            return
        choice = None
        if job.run.config.select_by == "loss":  # See et al. tune nothing.
            loop.train(job.run)
        else:
            choice = tuning.choose(job.run, job.grid, self._flags.get("val_examples"))
            files.write_text(job.run.folder.path / "selection.md", choice.tables + "\n")
        for name, system in systems.items():
            flags: dict[str, Any] = paths.as_flags(job.run.folder.path)
            if choice:
                weights = choice.weights_by(
                    system.select_by or job.run.config.select_by
                )
                flags = paths.as_flags(weights.run.folder.path) | choice.search
                flags["checkpoint"] = str(weights.checkpoint.step)
            flags |= {
                **self._hardware,
                **system.search,
                "data_path": self._decoded_path,
            }
            flags["scorer"] = "python"  # It equals Perl, and is far faster.
            yield name, operations.decode(flags, reuse=True).folder.path

    def _found(self, job: Job, system: System) -> Path:
        """Of the steps whose summaries came back, the one that validated best."""
        folder = job.run.folder
        config: Config = job.run.config.replace(**system.search)
        wanted = config.decoding_settings() | {"data": self._data["decoded_data"]}
        by_step = {}
        for decode in map(DecodeFolder, folder.path.glob("decode_*")):
            theirs = decode.settings
            if not differences(wanted, {n: theirs[n] for n in wanted if n in theirs}):
                by_step[theirs["step"]] = decode.path
        rows = files.read_rows(folder.best.folder / "metrics.jsonl")
        if not (rows := [row for row in rows if row["step"] in by_step]):
            raise UserError(
                f"{folder.path} has no weights, and no decode of {self.decoded.name} "
                f"with the settings {dict(system.search) or 'of its preset'}; move it "
                "away to train it here."
            )
        return by_step[best_step(rows, system.select_by or config.select_by)]


def _foreign_settings(model: Config) -> set[str]:
    """Those that a preset lacks, or that would turn a control into its rival."""
    foreign = all_settings().keys() - model.settings().keys()
    if not model.suppression_weight:
        foreign.add("suppression_weight")
    if not model.coverage:
        foreign |= {"coverage", "coverage_from_step"}
    if not model.coverage_last_steps:
        foreign.add("coverage_last_steps")
    return foreign


def _refuse_other_settings(path: Path, saved: Flags, now: Flags) -> None:
    """A study that is resumed with other flags would mix two experiments."""
    if saved and (changed := [n for n in differences(now, saved) if n not in _FREE]):
        name = changed[0]
        raise UserError(
            f"{path} has {name}={saved.get(name)}, not {now.get(name)}; give the "
            "study's first flags and data, or another folder."
        )
