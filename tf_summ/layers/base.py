"""The base of our layers."""

import keras

Initializer = keras.Initializer | str


class Layer(keras.layers.Layer):
    """A layer that is told its sizes and makes its weights at once.

    A checkpoint can then be loaded before the first call, and Keras does not trace
    `call` an extra time to build it, which `recurrence.scan` would take for a step.
    """

    def __init__(self) -> None:
        # Keras's global policy would also lower the precision of states and sums.
        super().__init__(dtype="float32")
        self.built = True
