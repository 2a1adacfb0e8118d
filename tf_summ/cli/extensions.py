"""`--extension`: the user's own module, which registers networks as it is imported."""

import argparse
import importlib
import importlib.util
import sys
from collections.abc import Sequence
from pathlib import Path

from tf_summ.common import backend
from tf_summ.common.command import Flag
from tf_summ.common.errors import UserError

FLAG = Flag("extension", [], "A .py file or a module with networks of your own.")


def load(argv: Sequence[str]) -> None:
    """Runs before the flags are parsed, because an extension adds some."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--extension", "-extension", action="append", nargs="?")
    for name in filter(None, parser.parse_known_args(argv)[0].extension or ()):
        backend.load_tensorflow()
        if name.endswith(".py"):
            _import_file(Path(name).expanduser())
            continue
        try:
            importlib.import_module(name)
        except ModuleNotFoundError as error:
            if not f"{name}.".startswith(f"{error.name}."):
                raise  # The extension's own import failed.
            raise UserError(
                f"--extension={name} is no installed module; give a .py file's path."
            ) from None


def _import_file(path: Path) -> None:
    # The prefix keeps a file such as json.py from standing in for a library.
    spec = importlib.util.spec_from_file_location(f"extension_{path.stem}", path)
    if not (path.is_file() and spec and spec.loader):
        raise UserError(f"--extension={path} is no file.")
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
