"""The layers as someone else would use them, and `scan` on steps written plainly."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

from tf_summ import layers
from tf_summ.layers.selectors import CountSelector, WordSelector

EACH = [
    (layers.Affine, {"units": 3, "bias_initializer": None}),
    (layers.Embedding, {"vocab_size": 9, "units": 3}),
    (layers.LSTMCell, {"units": 3, "forget_bias": 0.5}),
    (layers.BiLSTM, {"units": 3, "initializer": keras.initializers.Constant(2)}),
    (layers.AdditiveAttention, {"units": 3, "coverage": True}),
    (layers.NoiseCoverage, {"units": 3}),
    (layers.WordAssociation, {"width": 4, "units": 3, "activation": "relu"}),
    (layers.PointerMixture, {"vocab_size": 9, "floor": 1e-9}),
    (WordSelector, {"vocab_size": 9, "units": 3}),
    (CountSelector, {"vocab_size": 9, "units": 3}),
]


@pytest.mark.parametrize(("kind", "arguments"), EACH, ids=[k.__name__ for k, _ in EACH])
def test_a_layer_comes_back_from_its_config(kind, arguments):
    layer = kind(**arguments, name="mine", dtype="mixed_bfloat16")
    saved = keras.saving.serialize_keras_object(layer)
    copy = keras.saving.deserialize_keras_object(saved)
    assert arguments.keys() <= saved["config"].keys()
    assert (type(copy), copy.get_config()) == (kind, layer.get_config())
    assert (copy.name, copy.dtype_policy.name) == ("mine", "mixed_bfloat16")
    for part in vars(copy).values():
        assert not isinstance(part, layers.Layer) or part.compute_dtype == "bfloat16"


@keras.saving.register_keras_serializable("tests")
class Someones(keras.Model):
    """Every layer of the papers, to tell which word an article begins with."""

    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.embedding = layers.Embedding(9, 4)
        self.encoder = layers.BiLSTM(3)
        self.cell = layers.LSTMCell(6)
        self.attention = layers.AdditiveAttention(
            5, coverage=True, general_context=True
        )
        self.noise = layers.NoiseCoverage(5)
        self.association = layers.WordAssociation(6, 5)
        self.gate = layers.Affine(1)
        self.mixture = layers.PointerMixture(9)

    def call(self, ids):
        mask = ids > 0
        states, last = self.encoder(self.embedding(ids), mask)
        source = self.attention.source(states.h, states.h, mask)
        state = self.cell(last.h, last)
        past = layers.Contexts.first(state.h, True).after(state.h).after(state.s)
        coverage = tf.cumsum(tf.cast(mask, tf.float32), 1)
        a, context = self.attention(source, state.h, coverage, self.noise(past))
        h = tf.stack([context, state.h])
        hidden = self.association(self.association.all_words(h), h)[-1]
        p_gen = tf.sigmoid(self.gate(hidden, context))
        return self.mixture(layers.Features(hidden, p_gen, a, {}), ids)


IDS = np.random.default_rng(0).integers(1, 9, (16, 4), np.int32)


@pytest.mark.slow
def test_the_layers_train_under_fit_and_are_saved_with_the_model(tmp_path):
    keras.utils.set_random_seed(0)
    model = Someones()
    model.compile(keras.optimizers.Adam(0.03), "sparse_categorical_crossentropy")
    model(IDS)
    before = model.get_weights()
    losses = model.fit(IDS, IDS[:, 0], epochs=30, verbose=0).history["loss"]
    assert losses[-1] < losses[0] / 2
    for weight, old in zip(model.weights, before, strict=True):
        assert not np.array_equal(weight, old), weight.path
    model.save(tmp_path / "model.keras")
    assert_allclose(keras.saving.load_model(tmp_path / "model.keras")(IDS), model(IDS))


def test_they_work_in_a_functional_model_with_kerass_masks(tmp_path):
    ids = keras.Input([None], dtype="int32")
    _, last = layers.BiLSTM(3)(keras.layers.Embedding(9, 4, mask_zero=True)(ids))
    model = keras.Model(ids, layers.Affine(2)(last.h, last.s))
    model.save(tmp_path / "model.keras")
    copy = keras.saving.load_model(tmp_path / "model.keras")
    assert_allclose(copy(np.pad(IDS, [(0, 0), (0, 3)])), model(IDS), atol=1e-7)


def test_a_mixed_dtype_rounds_the_operands_and_not_the_result():
    layer, x = layers.Affine(5, dtype="mixed_bfloat16"), tf.random.normal([3, 64])
    y = layer(x)
    a, b = (tf.cast(tf.cast(z, tf.bfloat16), tf.float32) for z in (x, layer.kernel))
    assert y.dtype == layer.kernel.dtype == "float32"
    assert_allclose(y, a @ b, atol=1e-5)
    assert not np.allclose(y, x @ layer.kernel, atol=1e-5)


def closes_over_the_memory(ours, stock, memory):
    return lambda h: ours(h) * memory


def has_a_stock_layer(ours, stock, memory):
    return lambda h: stock(h) + layers.shared(tf.multiply, [memory], ours(h))


def shares_what_changes(ours, stock, memory):
    return lambda h: layers.shared(tf.multiply, [h], ours(h))


def shares_an_op_with_a_weight_inside(ours, stock, memory):
    return lambda h: layers.shared(lambda m, x: m * stock(x), [memory], ours(h))


def keeps_to_the_rules(ours, stock, memory):
    return lambda h: (
        layers.shared(tf.multiply, [memory], ours(h)) + tf.zeros_like(memory)
    )


@pytest.mark.parametrize(
    "body",
    [
        closes_over_the_memory,
        has_a_stock_layer,
        shares_what_changes,
        shares_an_op_with_a_weight_inside,
        keeps_to_the_rules,
    ],
)
def test_no_step_loses_a_gradient(body, caplog):
    # In a rare draw, the recurrence magnifies rounding past the tolerance.
    keras.utils.set_random_seed(0)
    ours, stock = layers.Affine(3), keras.layers.Dense(3)
    xs, first = tf.random.normal([4, 2, 3]), tf.random.normal([2, 3])
    base = tf.Variable(tf.random.normal([2, 3]))
    ours(first), stock(first)
    weights = [weight.value for weight in ours.weights + stock.weights]

    def by_python_loop(step, h, xs):
        for x in tf.unstack(xs):
            h, _ = step(h, x)
        return h, None

    def gradients(loop):
        with tf.GradientTape() as tape:
            change = body(ours, stock, 2 * base)
            last, _ = loop(lambda h, x: (tf.tanh(change(h) + x), x), first, xs)
        return tape.gradient(last, [base, *weights], None, "zero")

    with caplog.at_level("INFO"):
        found = tf.function(gradients, autograph=False)(layers.scan)
    for gradient, expected in zip(found, gradients(by_python_loop), strict=True):
        assert_allclose(gradient, expected, atol=1e-5)
    assert ("plain gradient" in caplog.text) == (body is not keeps_to_the_rules)


def test_dropout_in_a_step_has_the_same_mask_in_its_gradient():
    dropout, xs = keras.layers.Dropout(0.5, seed=1), tf.ones([6, 8])

    @tf.function(autograph=False)
    def both():
        with tf.GradientTape() as tape:
            tape.watch(xs)
            _, ys = layers.scan(lambda h, x: (h, dropout(x, training=True)), 0.0, xs)
        return ys, tape.gradient(ys, xs)

    ys, gradient = both()
    assert set(ys.numpy().flat) == {0, 2}
    assert_allclose(gradient, ys)


def test_a_second_derivative_is_right_in_eager_mode_and_an_error_in_a_graph():
    def second(x):
        with tf.GradientTape() as outer:
            outer.watch(x)
            with tf.GradientTape() as inner:
                inner.watch(x)
                y = layers.scan(lambda h, _: (h * h, h), x, tf.zeros([2]))[0] ** 2
            slope = inner.gradient(y, x)
        return outer.gradient(slope, x)

    assert second(tf.constant(1.0)) == 8 * 7
    with pytest.raises(LookupError, match="no second derivative"):
        tf.function(second, autograph=False)(tf.constant(1.0))
