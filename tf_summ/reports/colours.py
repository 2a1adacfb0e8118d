"""A colour for each system."""

import itertools

# Okabe and Ito's, which colour-blind readers can tell apart.
_PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#f0e442")
REFERENCE = "#777777"


def of_systems(count: int) -> list[str]:
    return list(itertools.islice(itertools.cycle(_PALETTE), count))
