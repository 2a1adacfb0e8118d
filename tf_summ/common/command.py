"""What all commands share: flags, logging, and mistakes told in one line."""

import io
import logging
import os
import sys
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

from absl import flags

from tf_summ.common import backend
from tf_summ.common.errors import UserError

_DEFINE: dict[type, Callable[..., object]] = {
    bool: flags.DEFINE_bool,
    int: flags.DEFINE_integer,
    float: flags.DEFINE_float,
    str: flags.DEFINE_string,
    list: flags.DEFINE_multi_string,  # Each use of the flag adds a value.
}
# The modules that an install may lack, with what pip needs for them.
_EXTRAS = {
    **dict.fromkeys(["fastapi", "uvicorn", "pydantic"], "fastapi uvicorn"),
    **{name: name for name in ("matplotlib", "pyarrow", "scipy", "huggingface_hub")},
}


class Flag(NamedTuple):
    name: str
    default: bool | int | float | str | list[str]  # Its type is the flag's.
    doc: str
    choices: Collection[str] = ()


class Arguments(NamedTuple):
    given: dict[str, Any]  # The flags that were given a value.
    values: dict[str, Any]  # Those, and the defaults of the rest.
    paths: list[str]  # What was no flag.


def run(
    main: Callable[[Arguments], None],
    usage: str | None,
    table: Sequence[Flag] | Callable[[Sequence[str]], Sequence[Flag]],
    argv: Sequence[str] | None,
    takes_paths: bool = False,
) -> int:
    """Calls `main` with `argv` parsed, and returns the exit status.

    `table` has the flags, or finds them from `argv`.
    """
    argv = sys.argv[1:] if argv is None else argv
    log = logging.getLogger("tf_summ")
    log.handlers = [logging.StreamHandler()]
    log.setLevel(logging.INFO)
    log.propagate = False
    # Summaries and tables are UTF-8 whatever the locale, as our files are.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    backend.quiet = True
    try:
        table = table(argv) if callable(table) else table
        parser = _parser(table)
        if {"-h", "--help", "--helpfull", "--helpshort"} & set(argv):
            print(usage, parser.get_help(include_special_flags=False), sep="")
            return 0
        paths = parser(["", *argv])[1:]
        if paths and not takes_paths:
            raise UserError(
                f"Unexpected argument '{paths[0]}'; write flags as --name=value, and "
                "put a glob in quotes."
            )
        values = parser.flag_values_dict()
        given = {n: v for n, v in values.items() if parser[n].present and v != ""}
        for name, _, _, choices in table:
            if choices and name in given and given[name] not in choices:
                allowed = ", ".join(choices)
                raise UserError(
                    f"--{name} is {given[name]}, but must be one of {allowed}."
                )
        backend.quiet = not given.get("debug")
        main(Arguments(given, defaults(table) | given, paths))
    except (UserError, flags.Error) as error:
        log.error("error: %s", error)
        return 1
    except ModuleNotFoundError as error:
        if not (extra := _EXTRAS.get(str(error.name).partition(".")[0])):
            raise
        log.error("error: This needs %s; run `pip install %s`.", error.name, extra)
        return 1
    except BrokenPipeError:
        # The reader has left; Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        log.error("error: %s: %s.", error.filename or "output", error.strerror or error)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def defaults(table: Sequence[Flag]) -> dict[str, Any]:
    return {flag.name: flag.default for flag in table}


def _parser(table: Sequence[Flag]) -> flags.FlagValues:
    parser = flags.FlagValues()
    for name, default, doc, choices in table:
        doc = f"<{'|'.join(choices)}>: {doc}" if choices else doc
        _DEFINE[type(default)](
            name, default, doc, flag_values=parser, module_name="Flags"
        )
    return parser
