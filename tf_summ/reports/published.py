"""The papers' own figures."""

import tomllib
from importlib import resources
from typing import Any


def read(section: str) -> dict[str, Any]:
    """One section of published.toml."""
    return _sections()[section]


def rows(kind: str) -> dict[str, dict[str, Any]]:
    """The "scores" or the "gains" of all sections, by system."""
    sections = _sections().values()
    return {row["system"]: row for found in sections for row in found.get(kind, [])}


def _sections() -> dict[str, dict[str, Any]]:
    text = (resources.files(__package__) / "published.toml").read_text("utf-8")
    return tomllib.loads(text)
