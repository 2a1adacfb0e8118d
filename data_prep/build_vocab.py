"""Builds a vocabulary from training data, by the rules of See's make_datafiles.py.

python -m data_prep.build_vocab --data_path='chunked/train_*' --output=vocab
"""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from tf_summ.common import backend, command
from tf_summ.common.command import Arguments, Flag
from tf_summ.common.errors import UserError

_FLAGS = [
    Flag("data_path", "", "Glob of .bin files."),
    Flag("output", "vocab", "The file to write."),
    Flag("size", 200_000, "Most words to keep."),
]


def main(argv: Sequence[str] | None = None) -> int:
    return command.run(_build, __doc__, _FLAGS, argv)


def _build(arguments: Arguments) -> None:
    values = arguments.values
    output = Path(values["output"])
    if values["size"] < 1:
        raise UserError(f"--size is {values['size']}, but must be at least 1.")
    if output.exists():
        # Weights are useless without the very vocabulary that they were trained on.
        raise UserError(f"{output} exists; move it away, or give another --output.")
    backend.load_tensorflow()
    from tf_summ.data import records, tokens
    from tf_summ.data.vocab import Vocab

    def words() -> Iterator[str]:
        for path in records.require(values["data_path"], "data_path"):
            for _, pair in records.read(path):
                yield from tokens.split(f"{pair.article} {pair.abstract}")

    Vocab.build(words(), values["size"]).save(output)


if __name__ == "__main__":
    sys.exit(main())
