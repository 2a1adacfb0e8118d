"""The files with which TensorBoard's projector shows a run's embedding."""

from tf_summ.common import files
from tf_summ.data.vocab import Vocab
from tf_summ.runs.run import RunFolder


def write(folder: RunFolder, vocab: Vocab, tensor_name: str) -> None:
    """`tensor_name` is the embedding's in checkpoints; empty if it has no table."""
    files.write_text(folder.metadata_file, "".join(f"{w}\n" for w in vocab.words))
    if tensor_name:
        files.write_text(
            folder.metadata_file.with_name("projector_config.pbtxt"),
            f'embeddings {{\n  tensor_name: "{tensor_name}"\n'
            f'  metadata_path: "{folder.metadata_file.name}"\n}}\n',
        )
