"""Our own network, against a plain NumPy reading of docs/models.md."""

import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

from tests import reference
from tests.reference import START, STOP, UNK, join, sigmoid, softmax
from tests.test_models import step_by_step
from tf_summ.config import preset
from tf_summ.data.records import Pair
from tf_summ.decoding.decoder import Decoder
from tf_summ.decoding.extractor import LATER_WINDOW, Extractor
from tf_summ.extraction.document import Document
from tf_summ.testing import toys
from tf_summ.training import schedule
from tf_summ.training.step import TrainStep
from tf_summ.training.validation import Evaluator

# Runs that two places spell, a jump back, and a word from nowhere.
PAIRS = [
    *toys.PAIRS,
    Pair("a b c . d a b e . x y f g . a b", "<s> d a b e h x y . a b c . </s>"),
]
(PERIOD,) = toys.VOCAB.to_ids(["."])


def tracks(article, inputs):
    """Yields the place and the marks [src_len, 8] after each input."""
    size = len(article)
    sentence = np.array([article[:i].count(PERIOD) for i in range(size)])
    anchor, copied, visited = np.zeros((3, size))

    def before(x, count):
        return np.array([x[max(0, i - count) : i].sum() for i in range(size)])

    for t in range(1, len(inputs) + 1):
        said = inputs[:t]
        run = np.array(
            [
                max(
                    n
                    for n in range(min(i, t, 8) + 1)
                    if article[i - n : i] == said[t - n :]
                )
                for i in range(1, size + 1)
            ]
        )
        place = (run > 0) * np.exp(3 * run + 2 * before(anchor, 12))
        place /= place.sum() or 1
        anchor = place if run.max() >= 2 else anchor
        here = (sentence == sentence[anchor.argmax()]) * (anchor.max() > 0.6)
        copied, visited = np.maximum(copied, anchor), np.maximum(visited, here)
        marks = [before(place, 1), before(run > 0, 1), before(anchor, 12)]
        marks += [before(anchor, size), here, copied, visited, np.isin(article, said)]
        yield place, np.transpose(marks)


def reading(w, config, article, inputs, power=0.0):
    """P after each input, and the selector's outputs."""

    def affine(name, *xs):
        return join(*xs) @ w[f"tracker/{name}/kernel"] + w.get(
            f"tracker/{name}/bias", 0
        )

    def cell(name):
        bias = w[f"tracker/{name}/bias"]
        return w[f"tracker/{name}/kernel"], bias + np.repeat(
            [0, 0, 1, 0], len(bias) // 4
        )

    def emb(word):
        return 3 * w["tracker/W_V/kernel"][:, word if word < len(toys.VOCAB) else UNK]

    sentence = np.array([article[:i].count(PERIOD) for i in range(len(article))])
    xs = [
        join(
            emb(word),
            np.eye(24)[sentence[i]],
            np.eye(10)[article.count(word) - 1],
            [word not in article[:i]],
        )
        for i, word in enumerate(article)
    ]
    forward = reference.read(*cell("forward"), xs)[1]
    hs = np.hstack([forward, reference.read(*cell("backward"), xs[::-1])[1][::-1]])

    def layer(name, *columns):
        return np.array([affine(name, *row) for row in zip(*columns, strict=True)])

    def relu(x):
        return np.maximum(x, 0)

    def over_uses(x):
        uses = [np.array(article) == word for word in article]
        return [x[same].sum(0) / np.sqrt(same.sum()) for same in uses]

    if config.selector == "words":
        means = np.array([hs[sentence == number].mean(0) for number in sentence])
        y = layer("w_z", relu(layer("W_z", hs, means, means * hs.mean(0))))
        log_length = None
    else:
        r = relu(layer("W_r", hs, xs))
        u = r + relu(layer("W_u", r, over_uses(r)))
        means = [u[sentence == number].mean(0) for number in range(sentence[-1] + 1)]
        ahead = reference.read(*cell("sentences_forward"), means)[1]
        back = reference.read(*cell("sentences_backward"), means[::-1])[1][::-1]
        g = np.hstack([ahead, back])
        v = relu(u + layer("W_s", g)[sentence])
        before, after = [0 * v[0], *v[:-1]], [*v[1:], 0 * v[0]]
        y = layer("W_y", relu(layer("W_v", before, v, after, over_uses(v)))) - 2
        log_length = affine("w_n", g.mean(0))[0] + np.log(55)
    z = y[:, 0]
    keys = [affine("W_k", h, emb(word)) for h, word in zip(hs, article, strict=True)]
    s, h = np.split(np.tanh(affine("W_0", hs.mean(0))), 2)
    found = []
    for word, (place, marks) in zip(inputs, tracks(article, inputs), strict=True):
        s, h = reference.lstm(*cell("decoder"), join(emb(word), place @ hs), s, h)
        e = keys @ affine("W_q", h) / np.sqrt(config.attention_dim)
        a = softmax(e + z + 4 * marks @ affine("W_g", h))
        o = np.tanh(affine("W_o", h, a @ hs))
        p_vocab = softmax(affine("W_V", affine("W_e", o)))
        a = a * (sigmoid(z) / 0.2) ** power
        found.append(reference.mix(sigmoid(affine("w_gen", o))[0], p_vocab, a, article))
    return found, (y, log_length)


def cross_entropy(labels, logits):
    return -np.log(np.where(labels, sigmoid(logits), sigmoid(-logits)))


def losses(w, network):
    rows = []
    for example in toys.examples(network, PAIRS):
        article, inputs = example.article, [START, *example.target[:-1]]
        ps, (y, log_length) = reading(w, network.config, article, inputs)
        bigrams = [inputs[t : t + 2] for t in range(len(inputs) - 1)]
        shared = [
            article[i : i + 2] in bigrams
            or (i > 0 and article[i - 1 : i + 1] in bigrams)
            for i in range(len(article))
        ]
        likelihoods = [p[y] for p, y in zip(ps, example.target, strict=True)]
        selection = cross_entropy(shared, y[:, 0]).mean()
        if log_length is not None:
            for i, word in enumerate(article):
                counts = [inputs.count(word) >= k for k in (1, 2, 3, 4)]
                own = cross_entropy(counts, y[i, 2:]).sum() / article.count(word) ** 0.5
                own += 2 * cross_entropy(article[i : i + 2] in bigrams, y[i, 1])
                selection += own / len(article)
            selection += 0.2 * (log_length - np.log(max(len(inputs) - 1, 1))) ** 2
        rows.append([-np.log(likelihoods).mean(), selection])
    loss, selection = np.mean(rows, axis=0)
    total = loss + network.config.selection_weight * selection
    return {"loss": loss, "selection_loss": selection, "total_loss": total}


@pytest.fixture(scope="module", params=["words", "counts"])
def network(request):
    return toys.network("best", scale=0.4, selector=request.param)


def test_every_weight_is_stored_once(network):
    stored = network.stored_weights().values()
    assert sorted(map(id, stored)) == sorted(map(id, network.weights))


@pytest.mark.parametrize("decoding", [False, True])
def test_distribution_agrees_with_the_equations(network, decoding):
    batch, w = toys.batch(network, PAIRS), reference.weights_of(network)
    found = [p.numpy() for p, _ in step_by_step(network, batch, decoding)]
    power = network.config.selection_power * decoding
    for row, example in enumerate(toys.examples(network, PAIRS)):
        inputs = [START, *example.target[:-1]]
        ps, _ = reading(w, network.config, example.article, inputs, power)
        for p, expected in zip(found, ps, strict=False):
            assert_allclose(p[row, : len(expected)], expected, rtol=5e-4, atol=1e-8)
            assert not p[row, len(expected) :].any()


def test_losses_agree_with_the_equations(network):
    found = Evaluator(network)([toys.batch(network, PAIRS, size=7)])
    expected = losses(reference.weights_of(network), network)
    assert found == pytest.approx(expected, rel=1e-5)


@pytest.mark.slow
def test_gradients_agree_with_finite_differences(network):
    step, w = TrainStep(network), reference.weights_of(network)
    batch = toys.batch(network, PAIRS)
    _, gradients = tf.function(step.gradients, autograph=False)(batch)
    random = np.random.default_rng(0)
    for name, gradient in gradients.items():
        move = 1e-6 * random.normal(size=gradient.shape)
        up, down = (
            losses(w | {name: w[name] + sign * move}, network)["total_loss"]
            for sign in (1, -1)
        )
        expected = pytest.approx((up - down) / 2, rel=2e-3)
        assert np.sum(gradient.numpy() * move) == expected, name


def test_importance_agrees_with_the_equations():
    network = toys.network("best", scale=0.4)
    w, batch = reference.weights_of(network), toys.batch(network, PAIRS)
    words, bigrams, length = tf.function(network.importance)(batch.article)
    for row, example in enumerate(toys.examples(network, PAIRS)):
        _, (y, log_length) = reading(w, network.config, example.article, [])
        assert_allclose(words[row, : len(y)], sigmoid(y[:, 2:]), rtol=1e-3)
        assert_allclose(bigrams[row, : len(y)], sigmoid(y[:, 1]), rtol=1e-3)
        assert_allclose(length[row], 0.87 * np.exp(log_length), rtol=1e-3)


def test_a_long_text_is_rated_in_windows_that_start_with_its_opening():
    network = toys.network("best", scale=0.4, max_enc_steps=12)
    extractor = Extractor(network.importance, toys.VOCAB, network.config)
    opening, middle, end = "a is .", "b c d e f g h .", "h g f e d c b ."
    whole, first, second = extractor.rate(
        [
            Document(" ".join(parts).split())
            for parts in [(opening, middle, end), (opening, middle), (opening, end)]
        ]
    )
    assert_allclose(whole.words[:11], first.words, rtol=1e-4)
    assert_allclose(whole.words[11:], LATER_WINDOW * second.words[3:], rtol=1e-4)
    assert whole.length == pytest.approx(first.length)


def test_saved_attention_is_what_the_search_used(network):
    batch = toys.batch(network, PAIRS)
    forced = network.teacher_force(batch.article, batch.inputs, decoding=True)
    stepped = [f.attention[0] for _, f in step_by_step(network, batch, decoding=True)]
    assert_allclose(forced.attention, stepped, rtol=1e-4)


def test_blocking_holds_however_much_a_word_is_favoured():
    network = toys.network(
        "best", selector="words", selection_power=4, min_dec_steps=12, min_dec_share=0
    )
    network.selector.w_z.bias.assign([20.0])
    network.w_gen.bias.assign([-3.0])
    config = network.config.replace(max_summary_steps=12)
    (summary,) = Decoder(network, toys.VOCAB, config)([Pair("x", "")])
    trigrams = [tuple(summary.words[i : i + 3]) for i in range(10)]
    assert summary.words[:3] == ["x"] * 3
    assert len(set(trigrams)) == 10


def test_the_fewest_tokens_follow_a_short_article():
    network = toys.network("best", min_dec_steps=5, beam_size=2, max_summary_steps=9)
    network.w_gen.bias.assign([20.0])
    bias = network.mixture.W_V.bias
    bias.assign(bias + 30 * (np.arange(len(toys.VOCAB)) == STOP))
    config = network.config.replace(length_norm="wu", length_penalty=0)
    pairs = [Pair("a b " * count, "") for count in (1, 5, 40)]
    found = Decoder(network, toys.VOCAB, config)(pairs)
    assert [len(summary.words) for summary in found] == [1, 3, 5]


def test_the_linear_schedule_rises_and_then_falls():
    config = preset("best", lr=1.0)
    rates = [schedule.learning_rate(config, step, 2000) for step in (0, 49, 1000, 1999)]
    assert rates == pytest.approx([0.01, 0.5, 0.5, 0.0005])
    assert schedule.learning_rate(preset("cal"), 1999, 2000) == 0.001
