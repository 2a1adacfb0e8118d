"""The names that the original gives its weights. Our pointer-generator stores its own
under the same names, so that one reader serves both kinds of checkpoint."""

_ENCODER = "seq2seq/encoder/bidirectional_rnn"
_REDUCE = "seq2seq/reduce_final_st"
_DECODER = "seq2seq/decoder/attention_decoder"

EMBEDDING = "seq2seq/embedding/embedding"
W_H = f"{_DECODER}/W_h"
W_C = f"{_DECODER}/coverage/w_c"
P_GEN = f"{_DECODER}/calculate_pgen/Linear"
# The original applies these as convolutions, and so stores them with four axes.
CONVOLUTIONS = (W_H, W_C)

_LSTM, _LINEAR = ("kernel", "bias"), ("Matrix", "Bias")
# Each affine map's scope there, and the names of its kernel and bias.
_AFFINES = {
    "encoder/forward/gates": (f"{_ENCODER}/fw/lstm_cell", _LSTM),
    "encoder/backward/gates": (f"{_ENCODER}/bw/lstm_cell", _LSTM),
    "reduce_s": (_REDUCE, ("w_reduce_c", "bias_reduce_c")),
    "reduce_h": (_REDUCE, ("w_reduce_h", "bias_reduce_h")),
    "W_x": (f"{_DECODER}/Linear", _LINEAR),
    "decoder/gates": (f"{_DECODER}/lstm_cell", _LSTM),
    "attention/W_s": (f"{_DECODER}/Attention/Linear", _LINEAR),
    "W_o": (f"{_DECODER}/AttnOutputProjection/Linear", _LINEAR),
    "w_gen": (P_GEN, _LINEAR),
    "mixture/W_V": ("seq2seq/output_projection", ("w", "v")),
}
# From the path of a weight in `models.PointerGenerator`.
NAMES = {
    "embedding/table": EMBEDDING,
    "attention/W_h/kernel": W_H,
    "attention/v": f"{_DECODER}/v",
    "attention/w_c": W_C,
    "attention/W_G/kernel": f"{_DECODER}/general_context/W_G",
} | {
    f"{path}/{ours}": f"{scope}/{theirs}"
    for path, (scope, names) in _AFFINES.items()
    for ours, theirs in zip(_LSTM, names, strict=True)
}


def is_coverage(name: str) -> bool:
    """The original records nothing else of whether a checkpoint has coverage."""
    return "/coverage/" in name
