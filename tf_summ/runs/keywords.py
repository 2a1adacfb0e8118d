"""A Python caller's keywords, checked as the command line checks its flags."""

import numbers
import os
from typing import Any

from tf_summ.common.errors import UserError
from tf_summ.config import Flags, all_settings, check

RUNTIMES = ("auto", "keras")
_KINDS: dict[type, tuple[type, str]] = {
    int: (numbers.Integral, "a whole number"),
    float: (numbers.Real, "a number"),
    str: (str, "a string"),
}


def as_flags(keywords: Flags, others: Flags) -> dict[str, Any]:
    """None and "" count as not given. `others` has the flags that are no settings."""
    defaults = {name: s.default for name, s in all_settings().items()} | dict(others)
    if unknown := keywords.keys() - defaults.keys():
        raise TypeError(f"There is no setting named {min(unknown)}.")
    flags = {
        name: _typed(name, value, type(defaults[name]))
        for name, value in keywords.items()
        if value is not None and value != ""
    }
    check(flags)
    if flags.get("runtime", "auto") not in RUNTIMES:
        raise UserError(f"runtime is {flags['runtime']}, but must be auto or keras.")
    return flags


def _typed(name: str, value: Any, kind: type) -> Any:
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if name == "checkpoint":  # A step is a number.
        return str(value)
    if kind is bool:
        fits, wanted = value in (0, 1), "True or False"
    else:
        fits, wanted = isinstance(value, _KINDS[kind][0]), _KINDS[kind][1]
    if not fits:
        raise UserError(f"{name} is {value!r}, but must be {wanted}.")
    return kind(value)
