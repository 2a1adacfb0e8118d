"""Turns raw articles and highlights into .bin chunks and a vocabulary.

    python -m data_prep                    # downloads CNN/Daily Mail 3.0.0
    python -m data_prep --input=news.csv --output=data
    python -m data_prep --input=cnn_stories.tgz --input=dailymail_stories.tgz \\
        --url_lists=url_lists
"""

from collections.abc import Sequence
from pathlib import Path

from data_prep import sources, splits
from tf_summ.common import backend, command
from tf_summ.common.command import Arguments, Flag
from tf_summ.common.errors import UserError
from tf_summ.text import styles

_SPLIT_CHOICES = (*splits.SPLITS, splits.RANDOM)
_FLAGS = [
    Flag("input", [], "A .story, a .tgz of them, a table, or a folder"),
    Flag("output", "data", "The folder to write to."),
    Flag("split", "", "Put all input into one split, or reshuffle it.", _SPLIT_CHOICES),
    Flag("url_lists", "", "Split and order by this folder's all_{train,val,test}.txt."),
    Flag("seed", 111, "Of the random 90:5:5 split, used when nothing else decides."),
    Flag("token_style", styles.DEFAULT, "How tokens are spelled.", styles.STYLES),
    Flag("article_column", "article", "A table's column of articles."),
    Flag("highlights_column", "highlights", "Its summaries, a sentence a line."),
]


def main(argv: Sequence[str] | None = None) -> int:
    return command.run(_main, __doc__, _FLAGS, argv)


def _main(arguments: Arguments) -> None:
    values = arguments.values
    paths = _sources(values["input"])
    if values["split"] and (values["url_lists"] or not paths):
        raise UserError(
            "--split would mix the official splits; use it with --input, and without "
            "--url_lists."
        )
    url_lists = None
    if values["url_lists"]:
        url_lists = splits.UrlLists(Path(values["url_lists"]).expanduser())

    backend.load_tensorflow()
    from data_prep.preparation import Job

    Job(
        folder=Path(values["output"]).expanduser(),
        style=values["token_style"],
        columns=(values["article_column"], values["highlights_column"]),
        split=values["split"],
        url_lists=url_lists,
        seed=values["seed"],
    ).run(paths)


def _sources(inputs: list[str]) -> list[Path]:
    if "" in inputs:  # An unset shell variable, which would mean the whole folder.
        raise UserError("--input is empty; give a path.")
    paths = [path for name in inputs for path in sources.find(Path(name).expanduser())]
    return list(dict.fromkeys(paths))
