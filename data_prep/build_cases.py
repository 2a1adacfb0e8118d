"""Prints how each word is usually written in some cased articles: vocab/cases.

python -m data_prep.build_cases --column=article news.csv more.jsonl
"""

import sys
from collections.abc import Sequence
from pathlib import Path

from tf_summ.common import backend, command
from tf_summ.common.command import Arguments, Flag
from tf_summ.common.errors import UserError
from tf_summ.text import styles, tables

_FLAGS = [Flag("column", "article", "The column that holds the articles.")]


def main(argv: Sequence[str] | None = None) -> int:
    return command.run(_build, __doc__, _FLAGS, argv, takes_paths=True)


def _build(arguments: Arguments) -> None:
    paths = list(map(Path, arguments.paths))
    if not paths or not all(map(tables.is_table, paths)):
        raise UserError("Give CSV, JSON, Parquet or Excel files of cased articles.")
    backend.load_tensorflow()
    from tf_summ.text import article, cases

    read = article.reader(styles.DEFAULT)
    rows = (
        row for path in paths for row in tables.read(path, [arguments.values["column"]])
    )
    print(*cases.count_forms(read(row)[0] for row in rows), sep="\n")


if __name__ == "__main__":
    sys.exit(main())
