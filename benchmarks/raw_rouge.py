"""Scores summarize mode on a table of raw articles, beside Lead-3.

    python benchmarks/raw_rouge.py news.jsonl [--run=log/best] [--max_sentences=1]

The table has the columns `article` and `highlights`. All texts are cut into sentences
alike, and Lead-3 is spared the headlines and datelines, as the model is.
"""

import sys
from pathlib import Path

from tf_summ.common import backend, command
from tf_summ.common.command import Arguments, Flag
from tf_summ.common.errors import UserError
from tf_summ.scoring import python
from tf_summ.scoring.score import table
from tf_summ.text import styles, tables

_FLAGS = [
    Flag("run", "", "A run's folder; by default the shipped model."),
    Flag("max_sentences", 0, "A limit for the model and the lead; 0 for none and 3."),
]


def _score(arguments: Arguments) -> None:
    if len(arguments.paths) != 1:
        raise UserError("Give one table; see --help.")
    rows = list(tables.read(Path(arguments.paths[0]), ["article", "highlights"]))
    backend.load_tensorflow()
    from tf_summ.inference.summarizer import Summarizer
    from tf_summ.runs.paths import SHIPPED
    from tf_summ.text import article, quoting

    read = article.reader(styles.DEFAULT)

    def sentences(text: str, count: int | None = None) -> str:
        (source,) = quoting.sources([text], read)
        return "\n".join(" ".join(s.words) for s in source.document.body[:count])

    limit = arguments.values["max_sentences"]
    summarizer = Summarizer.load(arguments.values["run"] or SHIPPED)
    summaries = summarizer.summarize((row[0] for row in rows), max_sentences=limit)
    systems = {
        "Model": list(map(sentences, summaries)),
        f"Lead-{limit or 3}": [sentences(row[0], limit or 3) for row in rows],
    }
    references = [sentences(row[1]) for row in rows]
    print(table({name: python.score(s, references) for name, s in systems.items()}))


if __name__ == "__main__":
    sys.exit(command.run(_score, __doc__, _FLAGS, None, takes_paths=True))
