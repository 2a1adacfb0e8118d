"""RE2 patterns, which a TensorFlow graph can run too, applied to Python's strings."""

import functools
import re
from collections.abc import Iterable
from typing import Any

import re2


class PatternSet:
    """Tells in one pass over a text which of many patterns occur in it."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._set = re2.Set.SearchSet()
        for pattern in patterns:
            self._set.Add(pattern)
        self._set.Compile()

    def found_in(self, text: str) -> list[int]:
        """Their indices, in any order."""
        return self._set.Match(text.encode(errors="surrogatepass")) or []


class Rewrites:
    """Pairs of a pattern and its replacement, applied in turn.

    Most of them leave most texts alone, and skipping those is ten times as fast.
    """

    def __init__(self, rewrites: Iterable[tuple[str, str]]) -> None:
        self._rewrites = list(rewrites)
        self._patterns = PatternSet(pattern for pattern, _ in self._rewrites)

    def __call__(self, text: str) -> str:
        done = -1
        while due := [i for i in self._patterns.found_in(text) if i > done]:
            pattern, replacement = self._rewrites[done := min(due)]
            text = compiled(pattern).sub(replacement, text)
        return text


@functools.cache
def compiled(pattern: str) -> Any:
    """For Python's engine, whose matches cost far less than those of re2's wrapper.

    In RE2, \\b and \\w are ASCII and $ is the very end.
    """
    pattern = re.sub(r"\\x\{(\w+)\}", lambda m: rf"\u{m[1]:0>4}", pattern)
    pattern = re.sub(r"(?<!\\)\$(?!\])", r"\\Z", pattern)
    if r"\p" not in pattern:
        return re.compile(pattern, re.ASCII)
    import regex  # Slower than re, but it has Unicode's classes.

    return regex.compile(pattern)
