"""The search that `--search` names."""

from tf_summ.config import Config
from tf_summ.data.vocab import Vocab
from tf_summ.decoding.decoder import Decoder
from tf_summ.decoding.extractor import Extractor
from tf_summ.models.network import AnyNetwork
from tf_summ.models.tracker import Tracker

Search = Decoder | Extractor


def build(network: AnyNetwork, vocab: Vocab, config: Config | None = None) -> Search:
    """`config` may give other rules of search than the network's own."""
    config = config or network.config
    if isinstance(network, Tracker) and config.extracts:
        return Extractor(network, vocab, config)
    return Decoder(network, vocab, config)
