"""From raw text to a model's tokens. TensorFlow loads at the first call."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tf_summ.kernels.tokenizer import Tokens


def tokenize(texts: Any, style: str) -> "Tokens":
    """Cuts texts into lower-cased tokens; `kernels.tokenizer.tokenize` says how."""
    from tf_summ.kernels import tokenizer

    return tokenizer.tokenize(texts, style)
