"""Abstractive news summarisation with pointer-generator networks."""
