"""News summarisation with pointer-generator networks, and by extraction."""

from typing import TYPE_CHECKING, Any

from tf_summ.common.errors import UserError
from tf_summ.scoring.api import rouge

if TYPE_CHECKING:
    from tf_summ.inference.summarizer import Summarizer

__all__ = ["Summarizer", "UserError", "rouge"]


def __getattr__(name: str) -> Any:
    """TensorFlow takes seconds to load, so it waits until it is needed."""
    if name != "Summarizer":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from tf_summ.inference.summarizer import Summarizer

    return Summarizer
