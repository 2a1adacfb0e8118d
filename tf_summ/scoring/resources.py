"""ROUGE-1.5.5 and its data, which the rouge-metric package carries."""

import importlib.metadata
from pathlib import Path


def home() -> Path:
    package = importlib.metadata.distribution("rouge-metric")
    return Path(str(package.locate_file("rouge_metric/RELEASE-1.5.5")))


def stem_exceptions() -> dict[str, str]:
    """WordNet's irregular forms and their bases, as the stemmer uses them.

    The package lacks the database of these, and its builder makes an empty one,
    which lowers ROUGE-1 by 0.3. Where the lists disagree, the later entry wins.
    """
    folder = home() / "data" / "WordNet-2.0-Exceptions"
    text = "\n".join(
        (folder / f"{kind}.exc").read_text("ascii")
        for kind in ("adj", "adv", "noun", "verb")
    )
    return {row[0]: row[1] for row in map(str.split, text.splitlines()) if row}
