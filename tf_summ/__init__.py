"""News summarisation with pointer-generator networks, and by extraction.

Importing this loads no TensorFlow; `tf_summ.layers` and `tf_summ.models` do.
"""

from tf_summ.api.trained_run import TrainedRun, train
from tf_summ.common.errors import UserError
from tf_summ.inference.summarizer import Summarizer
from tf_summ.scoring.api import rouge

__all__ = ["Summarizer", "TrainedRun", "UserError", "rouge", "train"]
