"""The networks, which are `keras.Model`s behind one interface, and their losses."""

from tf_summ.data.batcher import Article
from tf_summ.models.cal import CAL
from tf_summ.models.network import Network
from tf_summ.models.pointer_generator import PointerGenerator
from tf_summ.models.registry import build, register
from tf_summ.models.tracker import Tracker

__all__ = [
    "CAL",
    "Article",
    "Network",
    "PointerGenerator",
    "Tracker",
    "build",
    "register",
]
