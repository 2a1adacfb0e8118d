"""Mixes prepared data into one training split, as the shipped model's recipe does.

    python -m data_prep.build_mix 'cnn/train_*' 'mail/train_*' 'mail/train_*'

A glob that is given twice counts twice, in the vocabulary too. Articles lose their
bylines, datelines and credits, which extraction never shows the network.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

from tf_summ.common import backend, command
from tf_summ.common.command import Arguments, Flag
from tf_summ.common.errors import UserError
from tf_summ.data import tokens
from tf_summ.extraction.document import Document
from tf_summ.text import styles

_FLAGS = [Flag("output", "mix", "The folder to write to.")]


def main(argv: Sequence[str] | None = None) -> int:
    return command.run(_build, __doc__, _FLAGS, argv, takes_paths=True)


def _build(arguments: Arguments) -> None:
    if not arguments.paths:
        raise UserError("Give at least one glob of .bin files; see --help.")
    backend.load_tensorflow()
    from data_prep import output
    from tf_summ.data import records

    paths = [p for glob in arguments.paths for p in records.require(glob, "data_path")]
    folder = Path(arguments.values["output"]).expanduser()
    with output.draft(folder, ["train"], styles.DEFAULT) as draft:
        writer = output.Writer(draft)
        for _, pair in (record for path in paths for record in records.read(path)):
            words = tokens.split(pair.article)
            body = [words[i] for s in Document(words).body for i in s.places]
            writer.add("train", pair._replace(article=" ".join(body)))
        writer.finish()


if __name__ == "__main__":
    sys.exit(main())
