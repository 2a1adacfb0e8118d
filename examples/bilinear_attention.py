"""A pointer-generator with Luong et al.'s (2015) bilinear attention.

tf-summ --extension=examples/bilinear_attention.py --model=bilinear --temperature=8
"""

from typing import Any

import keras
import tensorflow as tf

from tf_summ import config, layers, models


class BilinearAttention(layers.Attention):
    """e_ti = h_i · W q_t / temperature."""

    def __init__(self, width: int, temperature: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.width = width
        self.temperature = temperature
        self.W = keras.layers.Dense(width, use_bias=False)

    def energies(
        self, source: layers.Source, query: tf.Tensor, coverage: tf.Tensor | None = None
    ) -> tf.Tensor:
        # The "..." is the beam's axis, which the query has and the keys do not.
        scores = tf.einsum("biw,...bw->...bi", source.keys, self.W(query))
        return scores / self.temperature


class BilinearConfig(config.PointerGeneratorConfig):
    abilities = frozenset()  # This attention has no term for coverage.

    temperature: float = config.setting(4.0, "Divides the energies.", above=0)


@models.register("bilinear", max_summary_steps=120)
class Bilinear(models.PointerGenerator):
    config_class = BilinearConfig
    config: BilinearConfig

    def new_attention(self) -> layers.Attention:
        key_width = 2 * self.config.hidden_dim  # The encoder has two directions.
        return BilinearAttention(key_width, self.config.temperature)
