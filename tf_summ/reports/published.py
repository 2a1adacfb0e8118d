"""The papers' own figures."""

import tomllib
from importlib import resources
from typing import Any


def read(section: str) -> dict[str, Any]:
    """One section of published.toml."""
    text = (resources.files(__package__) / "published.toml").read_text("utf-8")
    return tomllib.loads(text)[section]
