"""What either search makes of an article."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tf_summ.data import tokens
from tf_summ.data.records import Pair


class Decoded(NamedTuple):
    pair: Pair
    words: list[str]  # Without STOP.
    log_prob: float | None = None  # With STOP. An extract has none.
    oovs: Sequence[str] = ()
    attention: np.ndarray | None = None  # [steps, article tokens], with STOP's step
    p_gen: np.ndarray | None = None  # [steps, 1]
    lines: Sequence[list[str]] = ()  # An extract's sentences, which are known.

    @property
    def text(self) -> str:
        """A sentence a line."""
        return "\n".join([*map(" ".join, self.lines)] or tokens.sentences(self.words))
