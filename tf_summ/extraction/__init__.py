"""Summaries made of an article's own sentences. docs/extraction.md has the rules.

Everything here works on lower-cased tokens, in plain Python and NumPy.
"""
