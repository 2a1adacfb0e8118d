"""A colour for each system."""

import colorsys

# Okabe and Ito's, which colour-blind readers can tell apart.
_PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#f0e442")
REFERENCE = "#777777"


def of_systems(count: int) -> list[str]:
    """No two are the same, and the n-th does not depend on `count`."""
    return [*_PALETTE, *map(_further, range(count - len(_PALETTE)))][:count]


def _further(index: int) -> str:
    """Dark, unlike the palette; steps of the golden angle keep the hues apart."""
    channels = colorsys.hsv_to_rgb(0.382 * index % 1, 0.8, 0.5)
    return "#" + bytes(round(255 * channel) for channel in channels).hex()
