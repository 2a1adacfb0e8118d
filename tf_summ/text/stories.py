"""CNN/Daily Mail's .story files: an article, then each highlight after a marker."""

import re
from pathlib import Path

_MARKER = re.compile(r"^[^\S\n]*@highlight.*", re.IGNORECASE | re.MULTILINE)


def is_story(path: Path) -> bool:
    # macOS puts a hidden "._a.story" of binary attributes beside "a.story".
    return path.suffix.lower() == ".story" and not path.name.startswith(".")


def parse(text: str) -> tuple[str, str]:
    """The article as it is written, and the lines of the highlights."""
    article, *highlights = _MARKER.split(text)
    return article, "".join(highlights)
