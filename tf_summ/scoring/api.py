"""ROUGE for Python programs."""

from collections.abc import Iterable
from typing import Any

from tf_summ.scoring import python
from tf_summ.scoring.score import DEFAULT_ARGS


def rouge(
    summaries: Iterable[str], references: Iterable[str], args: str = DEFAULT_ARGS
) -> dict[str, Any]:
    """What ROUGE-1.5.5 would give, without needing Perl.

    Args:
        summaries: A text for each document, with a sentence a line.
        references: The same, in the same order.
        args: ROUGE-1.5.5's -n, -l and -m.

    Returns:
        Fractions under pyrouge's keys, such as `rouge_2_f_score`, with the ends of
        the 95% interval under `..._cb` and `..._ce`; `rouge_args`; `documents`.
    """
    if isinstance(summaries, str) or isinstance(references, str):
        raise TypeError("Give a list of texts on each side, even for one document.")
    summaries, references = list(summaries), list(references)
    if len(summaries) != len(references) or not summaries:
        raise ValueError(
            f"There are {len(summaries)} summaries and {len(references)} references; "
            "give as many of each, and at least one."
        )
    return python.score(summaries, references, args).as_json()
