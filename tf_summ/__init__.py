"""Abstractive news summarisation with pointer-generator networks."""

from tf_summ.scoring.api import rouge

__all__ = ["rouge"]
