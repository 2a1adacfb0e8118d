"""Fits the sentence classifiers, and prints tf_summ/extraction/classifier_weights.

    python -m data_prep.build_classifiers news.jsonl 'chunked/train_202.bin' > weights

The files hold the labelled articles, as tables with an `article` or as prepared data.
sentence_labels.md says which they are. Run this again after changing the features or
the shipped weights.
"""

import hashlib
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import optimize, sparse, special

from tf_summ.common import command, files
from tf_summ.common.command import Arguments
from tf_summ.common.errors import UserError
from tf_summ.data import records
from tf_summ.extraction import classifiers
from tf_summ.extraction.features import Features
from tf_summ.extraction.selection import Importance
from tf_summ.inference import runtimes
from tf_summ.runs import settings
from tf_summ.text import article, markup, quoting, tables

LABELS = Path(__file__).with_name("sentence_labels.jsonl")
# The main news was marked anywhere, but is learnt where a summary looks for it: among
# the sentences that were asked about, and this many at the start.
OPENING = 5
# A feature gets a weight if this many examples have it.
MIN_COUNT = 80
L2 = {"news": 20.0, "misleads": 20.0, "junk": 20.0, "antecedent": 3.0}
# A sentence that would only puzzle counts this much of one that would mislead.
PUZZLES = 0.2

Example = tuple[str, Features, float]  # A question, what is known, and its answer.


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def examples(
    source: quoting.Source, importance: Importance, labels: dict[str, Any]
) -> Iterator[Example]:
    """`labels` names a sentence by the offset of its last character."""
    document, places = source.document, source.article.places
    outline = document.outline(importance)
    spans = [
        range(places[s.start].start, places[s.places[-1]].stop) for s in document.prose
    ]

    def marked(number: int, offsets: Iterable[int]) -> bool:
        return any(offset in spans[number] for offset in offsets)

    for number in range(len(spans)):
        was_asked = marked(number, labels["asked"])
        if not ((was_asked or number < OPENING) and document.is_statement(number)):
            continue
        features = outline.of_sentence(number)
        yield "news", features, marked(number, labels["news"])
        # The Daily Mail's captions are whole sentences that repeat its news, and they
        # would teach that such sentences are junk.
        if was_asked and labels["outlet"] != "dailymail":
            yield "junk", features, marked(number, labels["junk"])
        if was_asked and number:
            needed = [k for n, k in labels["leans"] if n in spans[number]]
            misleads = marked(number, labels["misleads"])
            yield "misleads", features, misleads or PUZZLES * bool(needed)
            for earlier in range(number)[-classifiers.REACH :] if needed else ():
                pair = outline.of_pair(number, earlier)
                yield "antecedent", pair, marked(earlier, needed)


def fit(known: Sequence[Features], answers: Sequence[float], l2: float) -> Features:
    """The weights of a logistic regression. An answer may lie between 0 and 1."""
    counts = Counter(name for features in known for name in features)
    columns = {n: i for i, n in enumerate(n for n in counts if counts[n] >= MIN_COUNT)}
    cells = [
        (float(value), row, columns[name])
        for row, features in enumerate(known)
        for name, value in features.items()
        if name in columns
    ]
    values, *places = zip(*cells, strict=True)
    x = sparse.csr_array((values, places), (len(known), len(columns)))
    y = np.array(answers, float)
    penalty = np.array([l2 * (name not in ("sentence", "pair")) for name in columns])

    def loss(w: np.ndarray) -> tuple[float, np.ndarray]:
        z = x @ w
        value = np.sum(np.logaddexp(0, z) - y * z) + penalty @ w**2 / 2
        return value, x.T @ (special.expit(z) - y) + penalty * w

    best = optimize.minimize(loss, np.zeros(len(columns)), jac=True, method="L-BFGS-B")
    return dict(zip(columns, best.x, strict=True))


def table(found: Sequence[Example]) -> str:
    weights = []
    for question in classifiers.QUESTIONS:
        _, known, answers = zip(*(e for e in found if e[0] == question), strict=True)
        weights.append(fit(known, answers, L2[question]))
    rows = [
        [name, *(f"{round(w.get(name, 0), 3):g}" for w in weights)]
        for name in sorted(set().union(*weights))
    ]
    return "\n".join(map("\t".join, [["feature", *classifiers.QUESTIONS], *rows]))


def _articles(path: Path) -> Iterator[str]:
    if path.suffix == ".bin":
        return (pair.article for _, pair in records.read(path))
    return (text for (text,) in tables.read(path, ["article"]))


def _main(arguments: Arguments) -> None:
    labels = {row["article"]: row for row in files.read_rows(LABELS)}
    given = (text for path in arguments.paths for text in _articles(Path(path)))
    texts = {key: text for text in given if (key := digest(text)) in labels}
    if missing := Counter(labels[key]["outlet"] for key in labels.keys() - texts):
        raise UserError(f"These files lack labelled articles: {dict(missing)}.")
    run = settings.for_decoding({"exp_name": "shipped"})
    extractor = runtimes.without_tensorflow(run, {})
    assert extractor
    prose = [markup.prose(texts[key]) for key in labels]
    sources = quoting.sources(prose, article.reader(run.token_style))
    rated = extractor.rate([source.document for source in sources])
    found = map(examples, sources, rated, labels.values(), strict=True)
    print(table([example for some in found for example in some]))


def main(argv: Sequence[str] | None = None) -> int:
    return command.run(_main, __doc__, [], argv, takes_paths=True)


if __name__ == "__main__":
    sys.exit(main())
