"""Opens gzipped files, and refuses compressed data that expands beyond reason."""

import contextlib
import gzip
import io
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, cast

from tf_summ.common.errors import UserError

DAMAGE = (gzip.BadGzipFile, zlib.error, EOFError)
_MAX_RATIO = 100  # News text expands about threefold.
_ALWAYS_ALLOWED_BYTES = 8 * 2**20


def inner_suffix(path: Path) -> str:
    """Such as ".csv", for both a.csv and A.CSV.gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextlib.contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """Opens a file, and unpacks it on the fly if its name ends in .gz."""
    with path.open("rb") as file:
        if path.suffix.lower() != ".gz":
            yield file
            return
        try:
            with _BoundedGzipFile(fileobj=file) as unpacked:
                yield cast(IO[bytes], unpacked)
        except DAMAGE as error:
            raise UserError(
                f"{path} is damaged or not gzipped ({error}); fetch it again."
            ) from error


def check_expansion(name: object, packed: int, unpacked: int) -> None:
    if unpacked > max(_ALWAYS_ALLOWED_BYTES, _MAX_RATIO * packed):
        raise UserError(
            f"{name} expands more than {_MAX_RATIO}-fold, which articles do not; "
            "check it, and save it as an uncompressed table."
        )


class _BoundedGzipFile(gzip.GzipFile):
    """Checks as it goes, since the size that a gzip file states wraps at 4 GiB."""

    fileobj: Any

    def read(self, size: int | None = -1) -> bytes:
        data = super().read(size)
        check_expansion(self.name, self.fileobj.tell(), self.tell())
        return data

    def readinto(self, buffer: Any) -> int:
        return io.BufferedIOBase.readinto(self, buffer)  # Always by way of `read`.
