"""The choice between Perl and Python for a final score."""

import logging
from collections.abc import Callable, Sequence

from tf_summ.scoring import perl, python
from tf_summ.scoring.score import Score
from tf_summ.scoring.scripts import References

log = logging.getLogger(__name__)

Scorer = Callable[[Sequence[str], Sequence[References], str], Score]


def choose(name: str = "") -> Scorer:
    """`perl` or `python`; by default Perl, where it is installed."""
    if not name and not perl.is_available():
        log.info("There is no perl with DB_File, so the Python scorer stands in.")
        name = "python"
    return python.score if name == "python" else perl.score
