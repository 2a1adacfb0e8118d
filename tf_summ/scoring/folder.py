"""A decode folder: the original's layout, and a few files more."""

from pathlib import Path
from typing import Any

from tf_summ.common import files
from tf_summ.common.errors import UserError
from tf_summ.config import differences
from tf_summ.scoring import documents, faithfulness
from tf_summ.scoring.score import Score

ATTENTION_FILE = "attn_vis_data.json"
DEMO_NOTICE = "Trained on the generated demo corpus: these are no scores on real news."
# The keys of settings.json that its summaries do not depend on.
_REMARKS = ("rouge_args", "trained_on")


class DecodeFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.decoded = path / "decoded"
        self.reference = path / "reference"
        self.articles = path / "articles"
        self.attention = path / "attention"
        self.results_file = path / "ROUGE_results.txt"
        self._summaries_file = path / "summaries.jsonl"
        self._settings_file = path / "settings.json"

    @property
    def settings(self) -> dict[str, Any]:
        """Empty for a folder of the original's."""
        exists = self._settings_file.exists()
        return files.read_object(self._settings_file) if exists else {}

    @property
    def all_settings(self) -> dict[str, Any]:
        """With those of its run, if it still lies in one."""
        config, own = self.path.resolve().parent / "config.json", self.settings
        return files.read_object(config) | own if own and config.exists() else own

    @property
    def name(self) -> str:
        """What to call its row in a table."""
        settings = self.settings
        name = settings.get("model", self.path.resolve().name)
        if settings.get("trained_on"):
            name += f" (trained on {settings['trained_on']:,} of these)"
        return f"{name} (demo)" if settings.get("demo") else name

    @property
    def notices(self) -> list[str]:
        """What must stand beside its scores."""
        settings = self.settings
        notices = [DEMO_NOTICE] * bool(settings.get("demo"))
        if count := settings.get("trained_on"):
            notices.append(
                f"{count:,} of these {settings['articles']:,} articles were in the "
                "run's training data, so the scores are too good."
            )
        return notices

    def attention_file(self, index: int) -> Path:
        return self.attention / f"{index:06d}_{ATTENTION_FILE}"

    def begin(
        self, settings: dict[str, Any], trained_on: int = 0, reuse: bool = False
    ) -> int:
        """Opens the folder for writing, and tells how many summaries it holds.

        Args:
            settings: All that its summaries depend on.
            trained_on: How many of its articles have been in the run's training data.
            reuse: Whether it may be finished already.
        """
        theirs = self.settings
        if any(self.path.glob("[!.]*")):
            other = [n for n in differences(settings, theirs) if n not in _REMARKS]
            if other:
                source = (
                    f"with other {', '.join(other)}" if theirs else "by another program"
                )
                raise UserError(
                    f"{self.path} was made {source}; move it away to decode again."
                )
        if self.results_file.exists() and not reuse:
            raise UserError(
                f"{self.path} is finished; see its {self.results_file.name}, or move "
                "it away to decode again."
            )
        remarks = {"trained_on": trained_on} if trained_on else {}
        files.write_json(self._settings_file, theirs | settings | remarks)
        for folder in (self.decoded, self.reference, self.articles):
            folder.mkdir(exist_ok=True)
        rows = files.read_rows(self._summaries_file)
        files.write_rows(self._summaries_file, rows)
        return len(rows)

    def add(
        self, row: dict[str, Any], article: str, reference: str, decoded: str
    ) -> None:
        """The row comes last, so a summary that has one has all its files."""
        for folder, kind, text in [
            (self.articles, "article", article),
            (self.reference, "reference", reference),
            (self.decoded, "decoded", decoded),
        ]:
            with files.writing(folder):
                (folder / f"{row['id']:06d}_{kind}.txt").write_text(
                    text, encoding="utf-8"
                )
        files.append_row(self._summaries_file, row)

    def check_whole(self) -> None:
        """A score of some of the articles must not pass for a score of all."""
        planned = self.settings.get("articles", 0)
        if (done := len(files.read_rows(self._summaries_file))) < planned:
            raise UserError(
                f"{self.path} has only {done:,} of its {planned:,} summaries; run the "
                "same decode command again to finish it."
            )

    def faithfulness(self) -> dict[str, float]:
        """The share of its summaries with no flag, under its name."""
        summaries, articles = documents.read_aligned([self.decoded, self.articles])
        return faithfulness.shares(articles, {self.name: summaries})

    def finish(self, score: Score) -> None:
        notice = "".join(f"\n{line}\n" for line in self.notices)
        files.write_text(self.results_file, score.as_results_file() + notice)
        files.write_json(
            self._settings_file, self.settings | {"rouge_args": score.args}
        )
