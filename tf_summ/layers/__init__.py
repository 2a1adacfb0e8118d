"""Keras layers that read like the papers' equations; docs/extending.md lists them.

They work in any `keras.Model` on the TensorFlow back end. Sizes of inputs are found
at the first call.
"""

from tf_summ.kernels.recurrence import scan, shared
from tf_summ.layers.affine import Affine, Embedding
from tf_summ.layers.association import WordAssociation, Words
from tf_summ.layers.attention import (
    AdditiveAttention,
    Attention,
    Source,
    general_context,
)
from tf_summ.layers.base import Layer
from tf_summ.layers.lstm import BiLSTM, LSTMCell, LSTMState
from tf_summ.layers.noise_coverage import Contexts, NoiseCoverage
from tf_summ.layers.output import Features, PointerMixture

__all__ = [
    "AdditiveAttention",
    "Affine",
    "Attention",
    "BiLSTM",
    "Contexts",
    "Embedding",
    "Features",
    "LSTMCell",
    "LSTMState",
    "Layer",
    "NoiseCoverage",
    "PointerMixture",
    "Source",
    "WordAssociation",
    "Words",
    "general_context",
    "scan",
    "shared",
]
