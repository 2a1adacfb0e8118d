"""A study's tables: ours beside the published, and a verdict on each claim."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from tf_summ.reports import grids, measures, published, seeds, systems, tables
from tf_summ.reports.grids import Cell, Grid
from tf_summ.reports.rouge import METRICS, Estimate
from tf_summ.reports.table_formats import as_grids, gain_text
from tf_summ.studies.protocol import Claim, Study
from tf_summ.studies.scores import CHOSEN, WHOLE, Scorecard, Scores


class Results:
    def __init__(self, study: Study, cards: Sequence[Scorecard]) -> None:
        """`cards` are those of the finished runs, in the order of their seeds."""
        self._study = study
        self._articles, self._args = cards[0].articles, cards[0].rouge_args
        self._notes = list(dict.fromkeys(x for card in cards for x in card.notes))
        by_system = defaultdict(list)
        for card in cards:
            for name, scores in card.systems.items():
                by_system[name].append(scores)
        self._scores: dict[str, list[Scores]] = {
            name: by_system[name] for name in study.systems if name in by_system
        }
        self._seeds = min(map(len, self._scores.values()))
        self._scores[systems.LEAD] = by_system[systems.LEAD][:1]
        # Each is [seeds, samples, columns].
        self._means = {
            name: np.stack([scores.samples for scores in found], dtype=float)
            for name, found in self._scores.items()
        }

    def markdown(self) -> str:
        found = [self._claims(), self._overview(), self._choices()]
        for kind, names in self._study.tables.items():
            rows = [self._row(n) for n in [*names, systems.LEAD] if n in self._scores]
            parts = [tables.Part(rows, [], self._notes), tables.published_part(kind)]
            title = published.read(kind)["title"]
            found += as_grids(tables.Table(title, parts, ""))[:1]
        return "\n".join(map(grids.markdown, found))

    def _row(self, name: str) -> tables.Row:
        figures = measures.by_column(seeds.estimates(self._means[name]))
        count = len(self._means[name])
        source = f"measured, {count} seeds" if count > 1 else "measured"
        scorer = f"ROUGE-1.5.5 {self._args}"
        return tables.Row(name, figures, source, scorer, self._articles)

    def _claims(self) -> Grid:
        rows = []
        for claim in self._study.claims:
            theirs = self._published_gain(claim)
            ours = ["", "", "Not run yet"]
            if {claim.system, claim.against} <= self._scores.keys():
                gain = self._gain(claim)
                assert gain.high is not None
                visible = gain.high - gain.value
                outcome = verdict(gain, theirs)
                # The interval then lacks the luck of training, which is most of it.
                if min(len(self._scores[x]) for x in (claim.system, claim.against)) < 2:
                    outcome = f"One seed: {outcome.lower()}"
                ours = [gain_text(gain), f"{visible:.2f}", outcome]
            rows.append(
                [
                    claim.text,
                    f"{claim.system} / {claim.against}",
                    METRICS[claim.metric],
                    "" if theirs is None else gain_text(Estimate(theirs)),
                    *ours,
                ]
            )
        header = ["Claim", "Compared", "In", "Published", "Ours", "Visible", "Verdict"]
        notes = [
            "Visible: the smallest gain whose 95% interval would have left out zero.",
            seeds.METHOD,
            *seeds.doubts(self._seeds),
        ]
        return Grid("Claims", header, [[list(map(Cell, row)) for row in rows]], notes)

    def _gain(self, claim: Claim) -> Estimate:
        ours, rival = (self._study.systems[n] for n in (claim.system, claim.against))
        means, baseline = self._means[claim.system], self._means[claim.against]
        gains = seeds.estimates(means, baseline, paired=ours.model == rival.model)
        return measures.by_column(gains)[claim.metric]

    def _published_gain(self, claim: Claim) -> float | None:
        if claim.published:
            return float(published.rows("gains")[claim.published][claim.metric])
        ours, rival = (self._published(n) for n in (claim.system, claim.against))
        return ours[claim.metric] - rival[claim.metric] if ours and rival else None

    def _published(self, name: str) -> dict[str, float]:
        system = self._study.systems.get(name)
        return published.rows("scores").get(system.published if system else name, {})

    def _overview(self) -> Grid:
        parts = list(self._scores[systems.LEAD][0].means)
        rows = []
        for name, found in self._scores.items():
            # Each is [seeds, columns].
            percent = {p: 100 * np.array([x.means[p] for x in found]) for p in parts}
            theirs = self._published(name)
            rows.append(
                [
                    name,
                    *(_slashed(percent[part].mean(axis=0)[:3]) for part in parts),
                    f"{percent[WHOLE][:, 3].mean():.1f}",
                    ", ".join(f"{x:.2f}" for x in percent[WHOLE][:, 0]),
                    _slashed([theirs[metric] for metric in METRICS if theirs]),
                ]
            )
        header = ["System", *parts, "Faithful %", "ROUGE-1 by seed", "Published"]
        notes = [
            f"ROUGE-1/2/L F1 under {self._args}, averaged over the seeds, on "
            f"{self._articles:,} articles.",
            *self._notes,
        ]
        return Grid("Scores", header, [[list(map(Cell, row)) for row in rows]], notes)

    def _choices(self) -> Grid:
        rows = [
            [
                name,
                *(
                    ", ".join(f"{x.chosen[key]:g}" for x in found if key in x.chosen)
                    for key in CHOSEN
                ),
            ]
            for name, found in self._scores.items()
            if name != systems.LEAD
        ]
        cells = [[list(map(Cell, row)) for row in rows]]
        return Grid("What was decoded, by seed", ["System", *CHOSEN], cells)


def verdict(gain: Estimate, published_gain: float | None) -> str:
    assert gain.low is not None
    assert gain.high is not None
    # As when two criteria choose the same weights.
    if gain.value == 0 and gain.high < 1e-6:
        return "Cannot tell; the scores are the same"
    if gain.low > 0:
        return "Holds"
    if gain.high < 0:
        return "Reversed"
    if published_gain is not None and gain.high < published_gain:
        return "Not seen; below the published gain"
    return "Cannot tell"


def _slashed(figures: Sequence[float] | np.ndarray) -> str:
    return "/".join(f"{figure:.2f}" for figure in figures)
