"""All that a study's tables need of one trained model, in one small file.

A model whose file exists is never trained again. So a study can be split among machines
by copying these files, and its verdicts can be checked without its weights.
"""

import json
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tf_summ.common import command, files
from tf_summ.common.errors import UserError
from tf_summ.reports import measures, rouge, systems, tables
from tf_summ.scoring import bootstrap, documents
from tf_summ.scoring.folder import DecodeFolder

# CNN/Daily Mail's test split has CNN's articles first.
TEST_ARTICLES, CNN_ARTICLES = 11_490, 1_093
WHOLE = "All"
# What model selection decides.
CHOSEN = ("step", "beam_size", "length_penalty")


class Scores(NamedTuple):
    """Of one system with one seed. The columns are `measures.COLUMNS`."""

    samples: np.ndarray  # The mean over each bootstrap sample, [samples, columns].
    means: dict[str, list[float]]  # Of each column, over WHOLE and over each outlet.
    chosen: dict[str, float]
    folder: str  # Of its decode, as RUN/DECODE; empty for Lead-3.


class Scorecard(NamedTuple):
    systems: dict[str, Scores]  # Lead-3 is among them.
    articles: int
    rouge_args: str
    notes: list[str]  # What a reader of these scores must know.
    settings: dict[str, Any]  # All that they depend on.


def measure(folders: Mapping[str, Path], settings: dict[str, Any]) -> Scorecard:
    """Scores each system's decode folder."""
    # Two systems share a folder where two criteria choose the same weights.
    paths = list(dict.fromkeys(folders.values()))
    outputs = systems.load(list(map(str, paths)), command.defaults(systems.FLAGS))
    args = rouge.shared_args((system.folder for system in outputs.systems), "")
    leads = list(map(documents.lead, outputs.articles))
    summaries = [*(system.summaries for system in outputs.systems), leads]
    *per_document, lead = measures.per_document(summaries, outputs, args)
    parts = {WHOLE: slice(None)} | outlets(outputs.articles)

    def summed_up(scores: np.ndarray, folder: DecodeFolder | None) -> Scores:
        decode = folder.settings if folder else {}
        return Scores(
            bootstrap.resampled_means(scores).astype(np.float32),
            {name: scores[part].mean(axis=0).tolist() for name, part in parts.items()},
            {name: decode[name] for name in CHOSEN if name in decode},
            "/".join(folder.path.parts[-2:]) if folder else "",
        )

    found = {
        path: summed_up(scores, system.folder)
        for path, scores, system in zip(
            paths, per_document, outputs.systems, strict=True
        )
    }
    by_name = {name: found[path] for name, path in folders.items()}
    by_name[systems.LEAD] = summed_up(lead, None)
    notes = [*outputs.warnings, *tables.doubts(len(leads), leads)]
    return Scorecard(by_name, len(leads), args, notes, settings)


def outlets(articles: Sequence[str]) -> dict[str, slice]:
    """The two parts of the standard test set, if these are it, in its order."""
    from_cnn = sum("cnn" in article[:200] for article in articles[:CNN_ARTICLES])
    if len(articles) != TEST_ARTICLES or from_cnn < 0.9 * CNN_ARTICLES:
        return {}
    return {"CNN": slice(CNN_ARTICLES), "Daily Mail": slice(CNN_ARTICLES, None)}


def write(path: Path, card: Scorecard) -> None:
    """An .npz file of `samples`, [systems, samples, columns], and the rest as JSON."""
    rest = {name: x[1:] for name, x in card.systems.items()}
    about = json.dumps(card._asdict() | {"systems": rest})
    samples = np.stack([scores.samples for scores in card.systems.values()])
    with files.replacing(path) as draft, draft.open("wb") as file:
        np.savez_compressed(file, samples=samples, about=about)


def read(path: Path) -> Scorecard:
    try:
        with np.load(path) as arrays:
            about, samples = json.loads(str(arrays["about"])), arrays["samples"]
    except (EOFError, KeyError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise UserError(
            f"{path} is damaged; copy it again, or delete it to make it anew."
        ) from error
    pairs = zip(about["systems"].items(), samples, strict=True)
    found = {name: Scores(own, *rest) for (name, rest), own in pairs}
    return Scorecard(**about | {"systems": found})
