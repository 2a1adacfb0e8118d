"""A ROUGE result, and the ways it is written out."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tf_summ.scoring import scripts

# pyrouge always appends -m, so the papers' "-n 2 -l 100" was stemmed.
DEFAULT_ARGS = "-n 2 -l 100 -m"
FAITHFULNESS = "Faithfulness"
FAITHFULNESS_NOTE = (
    f"{FAITHFULNESS}: the percentage of summaries with no flag. It favours copying."
)
_MEASURES = ("f_score", "recall", "precision")


@dataclass(frozen=True)
class Score:
    values: dict[str, float]  # Under pyrouge's keys, as fractions.
    args: str
    documents: int
    other_script: int = 0  # How many of them were scored by their own words.

    @property
    def metrics(self) -> list[str]:
        """Those of 1, 2 and l that the arguments asked for."""
        return [x for x in "12l" if f"rouge_{x}_f_score" in self.values]

    def as_json(self) -> dict[str, Any]:
        facts = {"rouge_args": self.args, "documents": self.documents}
        label = {"other_script": self.other_script} if self.other_script else {}
        return {**self.values, **facts, **label}

    def as_results_file(self) -> str:
        """The text of the original's ROUGE_results.txt."""
        lines = []
        for metric in self.metrics:
            lines += ["", f"ROUGE-{metric}:"]
            for key in (f"rouge_{metric}_{measure}" for measure in _MEASURES):
                value, low, high = (self.values[key + x] for x in ("", "_cb", "_ce"))
                interval = f"confidence interval ({low:.4f}, {high:.4f})"
                lines.append(f"{key}: {value:.4f} with {interval}")
        if self.other_script:
            lines += ["", scripts.note(self.other_script)]
        return "\n".join(lines) + "\n"


def percent(fraction: float) -> float:
    """ROUGE's five decimals as two in percent. A final 5 rounds up, as on paper."""
    return (round(round(fraction, 5) * 1e5) + 5) // 10 / 100


def table(
    rows: Mapping[str, Score], faithfulness: Mapping[str, float] | None = None
) -> str:
    """F1 in percent, for scores with the same arguments and documents.

    Args:
        rows: Each system's score.
        faithfulness: Each system's share of summaries with no flag, if it is known.
    """
    first = next(iter(rows.values()))
    width = max(map(len, rows))
    lines = [" " * width + "".join(f"  ROUGE-{x.upper()}" for x in first.metrics)]
    for name, score in rows.items():
        cells = (percent(score.values[f"rouge_{x}_f_score"]) for x in first.metrics)
        lines.append(name.ljust(width) + "".join(f"{cell:9.2f}" for cell in cells))
    notes = [f"F1 on {first.documents:,} documents, ROUGE-1.5.5 {first.args}"]
    if count := max(score.other_script for score in rows.values()):
        notes.append(scripts.note(count))
    if faithfulness:
        shares = (f"{percent(faithfulness[name]):.2f}" for name in rows)
        column = (cell.rjust(len(FAITHFULNESS) + 2) for cell in (FAITHFULNESS, *shares))
        lines = list(map(str.__add__, lines, column, strict=True))
        notes.append(FAITHFULNESS_NOTE)
    return "\n".join(lines + notes)
