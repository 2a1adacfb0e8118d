"""A study's tables: ours beside the published, and a verdict on each claim."""

import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from tf_summ.common import command
from tf_summ.reports import grids, measures, published, rouge, seeds, systems, tables
from tf_summ.reports.grids import Cell, Grid
from tf_summ.reports.rouge import METRICS, Estimate
from tf_summ.reports.table_formats import as_grids, gain_text
from tf_summ.scoring import bootstrap, documents
from tf_summ.studies.protocol import Claim, Study

# CNN/Daily Mail's test split has CNN's articles first.
TEST_ARTICLES, CNN_ARTICLES = 11_490, 1_093


class Results:
    def __init__(self, study: Study, folders: Mapping[str, Sequence[Path]]) -> None:
        """`folders` has each system's decode folder for each seed."""
        self._study = study
        # Two systems share a folder where two criteria choose the same weights.
        paths = list(dict.fromkeys(itertools.chain(*folders.values())))
        outputs = systems.load(list(map(str, paths)), command.defaults(systems.FLAGS))
        self._args = rouge.shared_args((s.folder for s in outputs.systems), "")
        self._articles = outputs.articles
        leads = list(map(documents.lead, outputs.articles))
        self._notes = [*outputs.warnings, *tables.doubts(len(leads), leads)]
        summaries = [*(system.summaries for system in outputs.systems), leads]
        *scores, lead = measures.per_document(summaries, outputs, self._args)
        by_path = dict(zip(paths, scores, strict=True))
        # Each is [documents, seeds, columns].
        self._scores = {
            name: np.stack([by_path[path] for path in found], axis=1)
            for name, found in folders.items()
        } | {systems.LEAD: lead[:, None]}
        self._means = {name: _resampled(x) for name, x in self._scores.items()}
        self._seeds = max(map(len, folders.values()))

    def markdown(self) -> str:
        found = [self._claims(), self._overview()]
        for kind, names in self._study.tables.items():
            rows = [self._row(name) for name in [*names, systems.LEAD]]
            parts = [tables.Part(rows, [], self._notes), tables.published_part(kind)]
            title = published.read(kind)["title"]
            found += as_grids(tables.Table(title, parts, ""))[:1]
        return "\n".join(map(grids.markdown, found))

    def _row(self, name: str) -> tables.Row:
        figures = measures.by_column(seeds.estimates(self._means[name]))
        count = len(self._means[name])
        source = f"measured, {count} seeds" if count > 1 else "measured"
        scorer = f"ROUGE-1.5.5 {self._args}"
        return tables.Row(name, figures, source, scorer, len(self._articles))

    def _claims(self) -> Grid:
        rows = []
        for claim in self._study.claims:
            gain, theirs = self._gain(claim), self._published_gain(claim)
            assert gain.high is not None
            rows.append(
                [
                    claim.text,
                    f"{claim.system} / {claim.against}",
                    METRICS[claim.metric],
                    "" if theirs is None else gain_text(Estimate(theirs)),
                    gain_text(gain),
                    f"{gain.high - gain.value:.2f}",
                    verdict(gain, theirs),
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
        parts = {"All": slice(None)} | outlets(self._articles)
        rows = []
        for name, scores in self._scores.items():
            percent = 100 * scores
            theirs = self._published(name)
            rows.append(
                [
                    name,
                    *(_slashed(percent[p].mean((0, 1))[:3]) for p in parts.values()),
                    f"{percent[..., 3].mean():.1f}",
                    ", ".join(f"{x:.2f}" for x in percent[..., 0].mean(axis=0)),
                    _slashed([theirs[metric] for metric in METRICS if theirs]),
                ]
            )
        header = ["System", *parts, "Faithful %", "ROUGE-1 by seed", "Published"]
        notes = [
            f"ROUGE-1/2/L F1 under {self._args}, averaged over the seeds, on "
            f"{len(self._articles):,} articles.",
            *self._notes,
        ]
        return Grid("Scores", header, [[list(map(Cell, row)) for row in rows]], notes)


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


def outlets(articles: Sequence[str]) -> dict[str, slice]:
    """The two parts of the standard test set, if these are it, in its order."""
    from_cnn = sum("cnn" in article[:200] for article in articles[:CNN_ARTICLES])
    if len(articles) != TEST_ARTICLES or from_cnn < 0.9 * CNN_ARTICLES:
        return {}
    return {"CNN": slice(CNN_ARTICLES), "Daily Mail": slice(CNN_ARTICLES, None)}


def _resampled(scores: np.ndarray) -> np.ndarray:
    """[documents, seeds, columns] to [seeds, samples, columns]."""
    return bootstrap.resampled_means(scores).swapaxes(0, 1)


def _slashed(figures: Sequence[float] | np.ndarray) -> str:
    return "/".join(f"{figure:.2f}" for figure in figures)
