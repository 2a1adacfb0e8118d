import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

from tests import reference, toys
from tf_summ import models
from tf_summ.config import PRESETS, preset
from tf_summ.data.batcher import Article
from tf_summ.data.vocab import PAD, START
from tf_summ.models import losses
from tf_summ.training.step import TrainStep
from tf_summ.training.validation import Evaluator


@pytest.fixture(scope="module", params=PRESETS)
def network(request):
    return toys.network(request.param)


def expected_steps(network, example):
    inputs = [START, *example.target[:-1]]
    return list(reference.pointer_generator(network, example.article, inputs))


def step_by_step(network, batch):
    """Yields P [batch, words] and the features of each step, as in decoding."""
    memory = network.encode(tf.nest.map_structure(tf.constant, batch.article))
    state = tf.nest.map_structure(lambda x: x[None], network.start(memory))
    for token in batch.inputs.T:
        state, features = network.step(memory, state, tf.constant(token[None]))
        yield network.mixture(features, tf.constant(batch.article.ids))[0], features


@pytest.mark.parametrize(
    ("model", "count"),
    [("seq2seq", 21_499_600), ("pg", 21_500_753), ("pgc", 21_501_265)],
)
def test_parameter_counts(model, count):
    assert models.build(preset(model), 50_000).count_params() == count


def test_every_weight_is_stored_once(network):
    stored = network.stored_weights().values()
    assert sorted(map(id, stored)) == sorted(map(id, network.weights))


def test_initial_weights_follow_the_seed_and_the_original():
    def weights(seed):
        config = preset("pgc", hidden_dim=32, emb_dim=16, seed=seed)
        return reference.weights_of(models.build(config, 100))

    first = weights(1)
    np.testing.assert_equal(first, weights(1))
    fw, bw = (
        f"seq2seq/encoder/bidirectional_rnn/{d}/lstm_cell/kernel" for d in ("fw", "bw")
    )
    assert not np.allclose(first[fw], weights(2)[fw])
    assert not np.allclose(first[fw], first[bw])
    for name, bound in [
        (fw, 0.02),
        ("seq2seq/embedding/embedding", 2e-4),
        ("seq2seq/output_projection/v", 2e-4),
        ("seq2seq/decoder/attention_decoder/W_h", (6 / 128) ** 0.5),
    ]:
        assert 0.8 * bound < np.abs(first[name]).max() <= bound


def test_distribution_agrees_with_the_equations(network):
    found = [p.numpy() for p, _ in step_by_step(network, toys.batch(network))]
    for row, example in enumerate(toys.examples(network)):
        for p, (expected, _) in zip(
            found, expected_steps(network, example), strict=False
        ):
            assert_allclose(p[row, : len(expected)], expected, rtol=2e-4, atol=1e-9)
            assert not p[row, len(expected) :].any()
            assert p[row].sum() == pytest.approx(1, abs=1e-5)


def test_losses_agree_with_the_equations(network):
    rows = [
        np.array(
            [
                (-np.log(p[y]), rest)
                for y, (p, rest) in zip(
                    e.target, expected_steps(network, e), strict=True
                )
            ]
        )
        for e in toys.examples(network)
    ]
    if network.config.pointer_gen:
        loss, coverage_loss = np.mean([row.mean(axis=0) for row in rows], axis=0)
    else:
        loss, coverage_loss = np.concatenate(rows).mean(axis=0)
    expected = {"loss": loss}
    if network.config.coverage:
        expected |= {"coverage_loss": coverage_loss, "total_loss": loss + coverage_loss}
    assert Evaluator(network)([toys.batch(network)]) == pytest.approx(
        expected, rel=1e-5
    )


def plain_objective(network, batch):
    """The objective from the dense distribution, with no gradient of our own."""
    total = []
    for t, (p, features) in enumerate(step_by_step(network, batch)):
        term = -tf.math.log(tf.gather(p, batch.targets[:, t], batch_dims=1))
        total.append(
            (term + features.losses.get("coverage_loss", [0])[0]) * batch.mask[:, t]
        )
    lengths = batch.mask.sum(axis=1)
    if network.config.pointer_gen:
        return tf.reduce_mean(tf.add_n(total) / lengths)
    return tf.reduce_sum(total) / lengths.sum()


def test_gradients_agree_with_plain_autodiff(network, monkeypatch):
    batch = toys.batch(network)
    monkeypatch.setattr(losses, "MAX_LOGITS", 7 * len(toys.VOCAB))  # Several chunks.
    _, found = tf.function(TrainStep(network).gradients, autograph=False)(batch)

    def python_loop(step, state, inputs, reverse=False):
        outputs = []
        for x in list(zip(*inputs, strict=True))[:: -1 if reverse else 1]:
            state, output = step(state, x)
            outputs.insert(0 if reverse else len(outputs), output)
        return state, tf.nest.map_structure(lambda *ys: tf.stack(ys), *outputs)

    monkeypatch.setattr("tf_summ.layers.lstm.scan", python_loop)
    with tf.GradientTape() as tape:
        objective = plain_objective(network, batch)
    for name, expected in tape.gradient(objective, network.stored_weights()).items():
        expected = tf.convert_to_tensor(expected).numpy()
        assert expected.any(), name
        assert_allclose(
            found[name], expected, atol=1e-4 * abs(expected).max(), err_msg=name
        )


def test_losses_depend_on_neither_padding_nor_neighbours(network):
    evaluate = Evaluator(network)
    whole = toys.batch(network)

    def widen(array, filler):
        return np.pad(array, [(0, 0), (0, 5)], constant_values=filler)

    padded = toys.batch(network, size=6)
    padded = padded._replace(
        article=Article(
            widen(padded.article.ids, 7), widen(padded.article.mask, False)
        ),
        inputs=widen(padded.inputs, 8),
        targets=widen(padded.targets, PAD),
        mask=widen(padded.mask, False),
    )
    halves = [toys.batch(network, toys.PAIRS[i::2], size=4) for i in (0, 1)]
    assert evaluate([padded]) == pytest.approx(evaluate([whole]), rel=1e-5)
    assert evaluate(halves) == pytest.approx(evaluate([whole]), rel=1e-5)


@pytest.mark.parametrize("bias", [200, -200])
def test_a_saturated_p_gen_gives_no_nan(bias):
    network = toys.network("pg")
    network.w_gen.bias.assign([bias])
    assert np.isfinite(list(TrainStep(network)(toys.batch(network)).values())).all()


def test_update_clips_by_the_global_norm():
    network = toys.network("gcd", max_grad_norm=0.05, lr=0.5)
    step, batch, before = (
        TrainStep(network),
        toys.batch(network),
        reference.weights_of(network),
    )
    _, gradients = tf.function(step.gradients, autograph=False)(batch)
    norm = np.sqrt(sum(np.square(g).sum() for g in gradients.values()))
    assert norm > 0.5
    assert step(batch)["global_norm"] == pytest.approx(norm, rel=1e-5)
    for name, after in reference.weights_of(network).items():
        g = gradients[name].numpy() * 0.05 / norm
        assert_allclose(after, before[name] - 0.5 * g / np.sqrt(0.1 + g**2), atol=1e-6)
        assert_allclose(step.stored_slots()[f"{name}/Adagrad"], 0.1 + g**2, rtol=1e-6)


def test_a_step_also_runs_eagerly():
    network = toys.network("gcdc")
    assert "Every gradient is finite" in TrainStep(network).first_non_finite(
        toys.batch(network)
    )


def test_a_non_finite_step_changes_nothing():
    network = toys.network("pg")
    network.W_o.bias.assign(np.full(6, np.nan))
    step = TrainStep(network)
    before = {name: v.numpy() for name, v in step.stored().items()}
    assert np.isnan(step(toys.batch(network))["global_norm"])
    np.testing.assert_equal({n: v.numpy() for n, v in step.stored().items()}, before)
