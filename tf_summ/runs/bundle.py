"""TensorFlow's files of named tensors. TensorFlow loads when one is first touched."""

import contextlib
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from tf_summ.common import files
from tf_summ.common.errors import UserError


@contextlib.contextmanager
def reading(prefix: Path) -> Iterator[Any]:
    """Gives TensorFlow's reader, which runs no code from the files."""
    import tensorflow as tf

    try:
        # TensorFlow takes the path for a glob, so "run [2]" needs a plainer name.
        with tempfile.TemporaryDirectory() as scratch:
            link = Path(scratch, "folder")
            link.symlink_to(prefix.parent.absolute())
            yield tf.train.load_checkpoint(str(link / prefix.name))
    except (tf.errors.OpError, IndexError, RuntimeError, ValueError) as error:
        raise UserError(
            f"Cannot read the checkpoint {prefix}: its files are missing or "
            "damaged. Restore them, or name another with --checkpoint."
        ) from error


def write(prefix: Path, tensors: Mapping[str, Any]) -> None:
    """Writes the files so that a crash leaves them whole or absent."""
    import tensorflow as tf

    # One name for every draft, so that each clears away what a crash left of the last.
    draft = prefix.with_name(".draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    try:
        tf.raw_ops.SaveV2(
            prefix=str(draft / prefix.name),
            tensor_names=list(tensors),
            shape_and_slices=[""] * len(tensors),
            tensors=list(map(tf.convert_to_tensor, tensors.values())),
        )
        for part in sorted(draft.iterdir()):  # The data, and then its index.
            files.publish(part, prefix.with_name(part.name))
    except tf.errors.OpError as error:
        cause = error.message.rpartition(";")[2].partition("[")[0].strip()
        raise UserError(
            f"Cannot write {prefix}: {cause}. The checkpoints before it are whole."
        ) from error
    finally:
        shutil.rmtree(draft)
