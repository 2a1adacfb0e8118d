"""What a setting is: a dataclass field, a flag, and the rules that go with it."""

import dataclasses
import enum
import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, dataclass_transform

from tf_summ.common.errors import UserError


class Changes(enum.Flag):
    """Which summaries a setting changes, given the weights and the article."""

    NONE = 0
    BEAM = enum.auto()
    EXTRACT = enum.auto()
    BOTH = BEAM | EXTRACT


@dataclass(frozen=True)
class Setting:
    """The arguments of `setting`, which describes them."""

    default: Any
    doc: str
    low: float | None = None
    above: float | None = None
    high: float | None = None
    choices: Collection[str] = ()
    fixed: bool = False
    changes: Changes = Changes.BOTH
    suffix: str | None = None
    inherited: bool = False
    defines_preset: bool = False
    needs: str = ""
    saved: bool = True

    def check(self, name: str, value: Any) -> None:
        if requirement := self._unmet_by(value):
            raise UserError(f"--{name} is {value}, but must be {requirement}.")

    def _unmet_by(self, value: Any) -> str:
        if isinstance(value, float) and not math.isfinite(value):
            return "a finite number"
        if self.choices and value not in self.choices:
            return "one of " + ", ".join(self.choices)
        if self.low is not None and value < self.low:
            return f"at least {self.low}"
        if self.above is not None and value <= self.above:
            return f"above {self.above}"
        if self.high is not None and value > self.high:
            return f"at most {self.high}"
        return ""


def setting[T](default: T, doc: str, *, fixed: bool = False, **rules: Any) -> T:
    """Declares a setting. The rules that are left out err on the safe side.

    Args:
        default: A bool, int, float or str. Its type is the flag's.
        doc: The flag's help.
        fixed: It gives the weights their shape or meaning, so a run cannot change it.
        **rules:
            low, above, high, choices: The values that it may take.
            changes: The summaries that it changes. Stored scores and decode folders
                are reused only where all such settings are equal.
            suffix: What a decode folder's name gains where it is not at its default,
                as a format string; "" for nothing. By default its name and value.
            inherited: `--init_from` takes it over with the weights. By default, if it
                is fixed.
            defines_preset: Giving an existing run another `--model` sets it too. By
                default, if it is fixed.
            needs: Only networks with this among their `abilities` read it.
            saved: Whether a run keeps it.
    """
    if fixed:
        implied = {"changes": Changes.NONE, "inherited": True, "defines_preset": True}
        rules = implied | rules
    described = Setting(default, doc, fixed=fixed, **rules)
    return dataclasses.field(default=default, metadata={Setting: described})


@dataclass_transform(frozen_default=True, kw_only_default=True)
class Group:
    """Each subclass is a frozen dataclass whose fields are made by `setting`."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True)(cls)

    @classmethod
    def settings(cls) -> dict[str, Setting]:
        return {
            field.name: field.metadata.get(Setting) or Setting(field.default, "")
            for field in dataclasses.fields(cls)  # type: ignore[arg-type]
        }
