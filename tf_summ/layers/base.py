"""The base of our layers."""

import inspect
from typing import Any

import keras

from tf_summ.common.errors import UserError

if keras.backend.backend() != "tensorflow":
    raise UserError(
        f"Keras is running on {keras.backend.backend()}, but tf_summ needs TensorFlow; "
        "set KERAS_BACKEND=tensorflow before Keras is imported."
    )

Initializer = keras.Initializer | str
Shape = Any  # Or a nest of shapes, as the layer's first argument is.

serializable = keras.saving.register_keras_serializable(package="tf_summ")


class Layer(keras.layers.Layer):
    """A Keras layer that keeps its inputs, states and sums in full precision.

    Under a mixed `dtype`, only `Affine` rounds anything: the operands of its product.
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs | {"autocast": False})

    @property
    def input_dtype(self) -> str:
        return self.variable_dtype

    def add_weight(self, *args: Any, **kwargs: Any) -> keras.Variable:
        return super().add_weight(*args, **{"autocast": False} | kwargs)

    def build(self, input_shape: Shape) -> None:
        """Makes the layer's own weights. Sublayers make theirs when first called."""

    def get_config(self) -> dict[str, Any]:
        """Has each of the constructor's arguments, from the attribute of its name."""
        names = [
            name
            for cls in type(self).__mro__
            if issubclass(cls, Layer)
            for name, argument in inspect.signature(cls.__init__).parameters.items()
            if name != "self" and "VAR_" not in argument.kind.name
        ]
        own = {n: keras.saving.serialize_keras_object(getattr(self, n)) for n in names}
        return super().get_config() | own
