"""The search that `--search` names."""

from collections.abc import Iterable, Iterator

import tensorflow as tf

from tf_summ.config import Config
from tf_summ.data.records import Pair
from tf_summ.data.vocab import Vocab
from tf_summ.decoding.decoded import Decoded
from tf_summ.decoding.decoder import Decoder
from tf_summ.decoding.extractor import Extractor
from tf_summ.models.network import BATCH_SPEC, AnyNetwork

Search = Decoder | Extractor


def build(network: AnyNetwork, vocab: Vocab, config: Config | None = None) -> Search:
    """`config` may give other rules of search than the network's own."""
    config = config or network.config
    if config.extracts:
        importance = tf.function(
            network.importance, input_signature=[BATCH_SPEC.article], autograph=False
        )
        return Extractor(importance, vocab, config)
    return Decoder(network, vocab, config)


def run(search: Search, pairs: Iterable[Pair], attention: bool) -> Iterator[Decoded]:
    """Only the beam search has attention to keep."""
    return search(pairs, attention) if isinstance(search, Decoder) else search(pairs)
