"""Trains, selects and decodes a study's models. Whatever is finished is kept."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tf_summ.api import operations
from tf_summ.common import files
from tf_summ.common.errors import UserError
from tf_summ.config import Config, Flags, all_settings, differences, preset
from tf_summ.config.groups import HardwareSettings
from tf_summ.data.corpus import Corpus
from tf_summ.runs import paths, settings
from tf_summ.runs.run import Run
from tf_summ.scoring.folder import DecodeFolder
from tf_summ.studies.protocol import Study, System
from tf_summ.training import loop, schedule, tuning
from tf_summ.training.selection import Grid, best_step

# See et al. add coverage for the last 3,000 steps of 230,000. A short run gives it
# at most this share of its steps.
COVERAGE_SHARE = 0.2


class Job(NamedTuple):
    """One model of a study, with one seed."""

    model: str
    run: Run
    steps: int

    @property
    def steps_left(self) -> int:
        if self.came_without_weights:
            return 0
        point = self.run.folder.resume_point()
        return max(0, self.steps - (point.step if point else 0))

    @property
    def came_without_weights(self) -> bool:
        """As a run does that benchmarks/jax_pack.py unpacked."""
        folder = self.run.folder
        return not folder.trained_at and any(folder.path.glob("decode_*"))


class Runner:
    def __init__(
        self, study: Study, data: Path, out: Path, flags: Flags, seeds: Sequence[int]
    ) -> None:
        """`flags` go to every model that has such a setting."""
        self.study = study
        self._flags = {**flags, "data_path": str(data), "log_root": str(out)}
        self._hardware = {
            n: flags[n] for n in flags.keys() & HardwareSettings.settings()
        }
        for split in ("train", "val", study.split):
            if not paths.split_in(data, split):
                raise UserError(f"{data} has no {split}_*.bin; give prepared data.")
        self._decoded_path = paths.split_in(data, study.split)
        first = settings.for_training(self._flags_of(next(iter(study.models)), 0))
        limit = first.config.max_examples
        self.corpus = Corpus.open(first.train_path, "data_path", first.vocab, limit)
        self.decoded = Corpus.open(self._decoded_path, "data_path", first.vocab)
        self.jobs = [self._job(model, s) for s in seeds for model in study.models]

    def _flags_of(self, model: str, seed: int) -> Flags:
        name = model.partition("-")[0]
        foreign = all_settings().keys() - preset(name).settings().keys()
        if not preset(name).coverage_last_steps:
            foreign.add("coverage_last_steps")
        flags = {n: value for n, value in self._flags.items() if n not in foreign}
        own = {"model": name, "exp_name": f"{model}-{seed}", "seed": seed}
        return {"keep_epochs": True, **flags, **self.study.models[model], **own}

    def _job(self, model: str, seed: int) -> Job:
        flags = self._flags_of(model, seed)
        config = settings.for_training(flags).config
        steps = schedule.last_step(config, schedule.Position(), len(self.corpus))
        late = preset(config.model).coverage_last_steps
        if late and "coverage_last_steps" not in flags:
            late = min(late, max(1, round(COVERAGE_SHARE * steps)))
            flags = {**flags, "coverage_last_steps": late}
        job = Job(model, settings.for_training(flags), steps)
        self._refuse_other_settings(job)
        return job

    def _refuse_other_settings(self, job: Job) -> None:
        """A study that is resumed with other flags would mix two experiments."""
        saved, now = job.run.folder.saved_settings(), job.run.config.saved()
        free = {"data_path", "val_path", "keep_epochs", "demo"}
        if saved and (changed := set(differences(saved, now)) - free):
            name = min(changed)
            raise UserError(
                f"{job.run.folder.path} has {name}={saved.get(name)}, not "
                f"{now.get(name)}; give the study's first flags, or another folder."
            )

    def finish(self, job: Job, grid: Grid) -> Iterator[tuple[str, Path]]:
        """The name and the decode folder of each system that uses this model."""
        systems = {n: s for n, s in self.study.systems.items() if s.model == job.model}
        if job.came_without_weights:
            yield from ((n, self._found(job, s)) for n, s in systems.items())
            return
        choice = None
        if job.run.config.select_by == "loss":  # See et al. tune nothing.
            loop.train(job.run)
        else:
            if not job.run.config.suppression_weight:
                grid = grid._replace(suppression_weights=())
            choice = tuning.choose(job.run, grid, self._flags.get("val_examples", 0))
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
        data = self.decoded.digest(range(len(self.decoded)))
        wanted = config.decoding_settings() | {"data": data}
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
