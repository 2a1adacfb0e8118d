"""Draws the papers' figures, and prints the numbers behind those of copying.

    eval/figures.py RUN_DIR ... DECODE_DIR ... --output=DIR
    eval/figures.py PATH ... --reference=PATH --articles=PATH --output=DIR

Runs give the validation curves. Decode folders, or other systems' folders or files of
summaries, give the figures of copying; each is tested against the first.
"""

from collections.abc import Sequence
from typing import Any

from tf_summ.common import command
from tf_summ.common.command import Arguments, Flag
from tf_summ.common.errors import UserError
from tf_summ.reports import systems
from tf_summ.text.spans import SHORTEST_PHRASE

_FORMATS = ("png", "pdf", "svg")
_FLAGS = [
    Flag("output", "figures", "The folder to write to."),
    Flag("format", "png", "The kind of file.", _FORMATS),
    Flag("min_span", SHORTEST_PHRASE, "Fewest words of a span in Figure 4."),
    *systems.FLAGS,
]


def main(argv: Sequence[str] | None = None) -> int:
    return command.run(_draw, __doc__, _FLAGS, argv, takes_paths=True)


def _draw(arguments: Arguments) -> None:
    print(draw(arguments.paths, **arguments.values), end="")


def draw(paths: Sequence[str], **flags: Any) -> str:
    """Saves the figures, and gives the tables of copying as Markdown."""
    values = command.defaults(_FLAGS) | flags
    if values["min_span"] < 1:
        raise UserError(f"--min_span is {values['min_span']}, but must be at least 1.")
    if not paths:
        raise UserError("Give at least one run or decode folder; see --help.")
    from tf_summ.reports import drawing  # The light install lacks its matplotlib.

    return drawing.draw(paths, values)
