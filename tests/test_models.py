import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

from tests import reference
from tf_summ import models
from tf_summ.config import PRESETS, preset
from tf_summ.data.batcher import Article
from tf_summ.data.vocab import PAD, START
from tf_summ.kernels import chunking
from tf_summ.testing import toys
from tf_summ.training.step import TrainStep
from tf_summ.training.validation import Evaluator

CONTROLS = {
    "gcd without c_G": ("gcd", {"general_context": False}),
    "c without r_t": ("c", {"coverage": False, "general_context": False}),
    "cal, the other readings": (
        "cal",
        {
            # At the usual scale, W_f2's gradient cancels almost to its rounding error.
            "scale": 0.7,
            "encoder_layers": 3,
            "activation": "tanh",
            "pointer_layers": "sum",
            "noise_at_decode": True,
            "suppression_oovs": "summary",
        },
    ),
    "c without h_t": (
        "c",
        {"encoder_layers": 1, "activation": "relu", "decoder_context": "none"},
    ),
}


PAPERS = [name for name in PRESETS if name != "best"]  # That has test_tracker.py.


# Between them these two have every term of both papers.
WHOLE = ("gcdc", "cal")


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(name, marks=() if name in WHOLE else pytest.mark.slow)
        for name in [*PAPERS, *CONTROLS]
    ],
)
def network(request):
    model, changes = CONTROLS.get(request.param, (request.param, {}))
    network = toys.network(model, **changes)
    if network.config.suppression_weight:
        # As that loss soon does: some words under the floor, in articles and not.
        low = toys.VOCAB.to_ids(["a", "d", "g"])
        bias = network.mixture.W_V.bias
        bias.assign(bias - 40 * np.isin(np.arange(len(toys.VOCAB)), low))
    return network


def expected_steps(network, example, decoding=False):
    inputs = [START, *example.target[:-1]]
    return list(reference.steps(network, example.article, inputs, decoding))


def step_by_step(network, batch, decoding=False):
    """Yields P [batch, words] and the features of each step, as in beam search."""
    memory = network.encode(tf.nest.map_structure(tf.constant, batch.article))
    state = tf.nest.map_structure(lambda x: x[None], network.start(memory, decoding))
    for token in batch.inputs.T:
        state, features = network.step(memory, state, tf.constant(token[None]))
        yield network.mixture(features, tf.constant(batch.article.ids))[0], features


@pytest.mark.parametrize(
    ("model", "count"),
    [
        ("seq2seq", 21_499_600),
        ("pg", 21_500_753),
        ("pgc", 21_501_265),
        ("cal", 21_418_833),
    ],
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
    found = [p.numpy() for p, _ in step_by_step(network, toys.batch(network), True)]
    for row, example in enumerate(toys.examples(network)):
        for p, (expected, _) in zip(
            found, expected_steps(network, example, True), strict=False
        ):
            assert_allclose(p[row, : len(expected)], expected, rtol=2e-4, atol=1e-9)
            assert not p[row, len(expected) :].any()
            if getattr(network.config, "pointer_layers", "mean") == "mean":
                assert p[row].sum() == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("decoding", [False, True])
def test_stepping_gives_what_teacher_forcing_gives(decoding):
    network = toys.network("cal")
    batch = toys.batch(network)
    forced = tf.function(network.teacher_force, autograph=False)(
        batch.article, batch.inputs, decoding
    )
    stepped = [p for p, _ in step_by_step(network, batch, decoding)]
    assert_allclose(stepped, network.mixture(forced, batch.article.ids), rtol=1e-4)
    other = [p for p, _ in step_by_step(network, batch, not decoding)]
    assert_allclose(other[:2], stepped[:2])  # Noise begins at the third step.
    assert not np.allclose(other[2], stepped[2], rtol=1e-4)


def wrong_words(network, row):
    """The divisor of the suppression loss for one of the toy pairs."""
    pair = toys.PAIRS[row]
    by_summary = network.config.suppression_oovs == "summary"
    words = set(pair.summary_tokens if by_summary else pair.article.split())
    return len(toys.VOCAB) + len(words - set(toys.VOCAB.words)) - 1


def test_losses_agree_with_the_equations(network):
    config, rows = network.config, []
    for row, example in enumerate(toys.examples(network)):
        steps = zip(example.target, expected_steps(network, example), strict=True)
        with np.errstate(divide="ignore"):
            rows.append(
                [
                    (
                        -np.log(p[y]),
                        coverage,
                        reference.suppression(p, y, wrong_words(network, row)),
                    )
                    for y, (p, coverage) in steps
                ]
            )
    if config.model == "seq2seq":
        loss, coverage, suppression = np.concatenate(rows).mean(axis=0)
    else:
        loss, coverage, suppression = np.mean([np.mean(r, 0) for r in rows], axis=0)
    expected = {"loss": loss}
    if config.model in ("pgc", "gcdc"):
        expected |= {"coverage_loss": coverage, "total_loss": loss + coverage}
    if config.model in ("cl", "cal"):
        expected |= {
            "suppression_loss": suppression,
            "total_loss": loss + suppression / 2,
        }
    found = Evaluator(network)([toys.batch(network)])
    # A total may cancel to near 0, and keeps the float32 rounding of its terms.
    assert found == pytest.approx(expected, rel=1e-5, abs=2e-6)


def plain_objective(network, batch):
    """The objective from the dense distribution, with no gradient of our own."""
    config, total = network.config, []
    wrong = [wrong_words(network, row) for row in range(len(toys.PAIRS))]
    for t, (p, features) in enumerate(step_by_step(network, batch)):
        log_p = tf.math.log(tf.where(p > 0, p, 1.0))
        right = tf.gather(log_p, batch.targets[:, t], batch_dims=1)
        term = features.losses.get("coverage_loss", [0])[0] - right
        term += config.suppression_weight * (tf.reduce_sum(log_p, 1) - right) / wrong
        total.append(term * batch.mask[:, t])
    lengths = batch.mask.sum(axis=1)
    if config.model == "seq2seq":
        return tf.reduce_sum(total) / lengths.sum()
    return tf.reduce_mean(tf.add_n(total) / (1 if config.network == "cal" else lengths))


def test_gradients_agree_with_plain_autodiff(network, monkeypatch):
    batch = toys.batch(network)
    monkeypatch.setattr(chunking, "ROW_BUCKET", 8)
    monkeypatch.setattr(chunking, "MAX_LOGITS", 8 * len(toys.VOCAB))  # Several chunks.
    _, found = tf.function(TrainStep(network).gradients, autograph=False)(batch)

    # In eager mode, the layers run as they are written.
    with tf.GradientTape() as tape:
        objective = plain_objective(network, batch)
    for name, expected in tape.gradient(objective, network.stored_weights()).items():
        expected = tf.convert_to_tensor(expected).numpy()
        assert expected.any(), name
        assert_allclose(
            found[name], expected, atol=1e-4 * abs(expected).max(), err_msg=name
        )


@pytest.mark.parametrize("lengths", [[3], [20, 2], [9, 1, 27, 8, 16]])
def test_grouping_by_length_changes_no_step_that_is_read(lengths):
    network, random = toys.network("cal"), np.random.default_rng(0)
    size, steps = len(lengths), max(lengths)
    ids = random.integers(4, len(toys.VOCAB), (size, 6), dtype=np.int32)
    article = Article(tf.constant(ids), tf.ones(ids.shape, tf.bool))
    read = np.arange(steps)[:, None] < lengths
    words = random.integers(4, len(toys.VOCAB), read.shape, dtype=np.int32)
    inputs = tf.constant(np.where(read, words, PAD).T)
    grouped = network.features_for_losses(article, inputs)
    plain = network.teacher_force(article, inputs)
    for found, expected in zip(grouped[:3], plain[:3], strict=True):
        assert_allclose(found.numpy()[read], expected.numpy()[read], atol=1e-6)
    # The shortest row has stopped early, unless it is alone.
    assert grouped.attention.numpy()[-1, np.argmin(lengths)].any() == (size == 1)


@pytest.mark.parametrize("model", ["seq2seq", "gcdc", "cal"])
def test_losses_depend_on_neither_padding_nor_neighbours(model):
    network = toys.network(model)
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


@pytest.mark.parametrize("bias", [-200, 200])
@pytest.mark.slow
def test_a_saturated_p_gen_gives_no_nan(bias):
    network = toys.network("pg", suppression_weight=0.5)
    network.w_gen.bias.assign([bias])
    assert np.isfinite(list(TrainStep(network)(toys.batch(network)).values())).all()


@pytest.mark.slow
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


@pytest.mark.slow
def test_adams_state_is_stored_under_the_right_names():
    network = toys.network("c", max_grad_norm=1e6)
    step, batch = TrainStep(network), toys.batch(network)
    _, gradients = tf.function(step.gradients, autograph=False)(batch)
    step(batch)
    slots = step.stored_slots()
    assert slots["Adam/iterations"].numpy() == 1
    for name, g in gradients.items():
        assert_allclose(slots[f"{name}/Adam"], 0.1 * g, rtol=1e-3, atol=1e-6)
        assert_allclose(slots[f"{name}/Adam_1"], 0.001 * g**2, rtol=1e-3, atol=1e-9)


@pytest.mark.slow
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
