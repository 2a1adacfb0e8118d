"""Writes the standard test set as data for a model in the corenlp4 style.

    python benchmarks/standard_test_set.py FOLDER --output=data

FOLDER has `articles/` and `reference/`, as See et al. published them with their
outputs. The articles are tokenised anew. The references stay as they are, so that
scores compare with the published ones.
"""

import sys
from pathlib import Path

from tf_summ.common import backend, command
from tf_summ.common.command import Arguments, Flag
from tf_summ.common.errors import UserError
from tf_summ.scoring import documents
from tf_summ.text import styles

_CHARACTERS = {"``": '"', "`": "'"} | {
    spelled: mark
    for mark, spelled in styles.STYLES["corenlp3"].spellings.items()
    if mark in '"()[]{}£'
}


def _write(arguments: Arguments) -> None:
    if len(arguments.paths) != 1:
        raise UserError("Give one folder, which holds articles/ and reference/.")
    folder, output = Path(arguments.paths[0]), Path(arguments.values["output"])
    if (path := output / "test_000.bin").exists():
        raise UserError(f"{path} exists; move it away, or give another --output.")
    articles, references = documents.read_aligned(
        [folder / "articles", folder / "reference"]
    )
    backend.load_tensorflow()
    from tf_summ.data import records
    from tf_summ.text.article import reader

    read = reader("corenlp4")

    def pair(article: str, reference: str) -> records.Pair:
        (found,) = read([" ".join(_CHARACTERS.get(w, w) for w in article.split())])
        lines = (f"<s> {line} </s>" for line in reference.splitlines())
        return records.Pair(" ".join(found.words), " ".join(lines))

    output.mkdir(parents=True, exist_ok=True)
    records.write(path, map(pair, articles, references, strict=True))


if __name__ == "__main__":
    flags = [Flag("output", "data", "The folder to write test_000.bin to.")]
    sys.exit(command.run(_write, __doc__, flags, None, takes_paths=True))
