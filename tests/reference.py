"""Slow, plain readings of the papers and of the original's search, in float64.

One example and one step at a time, with dense distributions. Nothing is shared with
the package except the weights, by their names in a checkpoint.
"""

import numpy as np

UNK, PAD, START, STOP = range(4)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softmax(x):
    e = np.exp(x - np.max(x))
    return e / e.sum()


def join(*vectors):
    return np.concatenate(vectors)


def lstm(kernel, bias, x, s, h):
    i, j, f, o = np.split(join(x, h) @ kernel + bias, 4)
    s = sigmoid(f) * s + sigmoid(i) * np.tanh(j)
    return s, sigmoid(o) * np.tanh(s)


def read(kernel, bias, xs):
    """The cell states and the hidden states after each input."""
    states = [(np.zeros(len(bias) // 4),) * 2]
    for x in xs:
        states.append(lstm(kernel, bias, x, *states[-1]))
    return np.array(states[1:]).swapaxes(0, 1)


def mix(p_gen, p_vocab, attention, article):
    p = np.zeros(max(len(p_vocab), max(article) + 1))
    p[: len(p_vocab)] = p_gen * p_vocab
    for word, weight in zip(article, attention, strict=True):
        p[word] += (1 - p_gen) * weight
    return p


def weights_of(network):
    return {n: w.numpy().astype(float) for n, w in network.stored_weights().items()}


def pointer_generator(network, article, inputs):
    """Yields P and the coverage loss for each input."""
    config = network.config
    w = {
        name.removeprefix("seq2seq/").removeprefix("decoder/attention_decoder/"): value
        for name, value in weights_of(network).items()
    }
    table = w["embedding/embedding"]
    forget = np.repeat([0, 0, 1, 0], config.hidden_dim)

    def emb(word):
        return table[word if word < len(table) else UNK]

    def linear(name, *xs):
        return join(*xs) @ w[f"{name}/Matrix"] + w[f"{name}/Bias"]

    def cell(name):
        return w[f"{name}lstm_cell/kernel"], w[f"{name}lstm_cell/bias"] + forget

    def reduce(kind, fw, bw):
        matrix, bias = (w[f"reduce_final_st/{x}_reduce_{kind}"] for x in ("w", "bias"))
        return np.maximum(join(fw[-1], bw[-1]) @ matrix + bias, 0)

    xs = [emb(word) for word in article]
    s_fw, h_fw = read(*cell("encoder/bidirectional_rnn/fw/"), xs)
    s_bw, h_bw = read(*cell("encoder/bidirectional_rnn/bw/"), xs[::-1])
    states = np.hstack([h_fw, h_bw[::-1]])
    s, h = reduce("c", s_fw, s_bw), reduce("h", h_fw, h_bw)
    context, coverage = np.zeros(states.shape[1]), np.zeros(len(article))
    for word in inputs:
        x = linear("Linear", emb(word), context)
        s, h = lstm(*cell(""), x, s, h)
        query = s if config.attention_query == "cell" else join(s, h)
        energies = []
        for h_i, cov_i in zip(states, coverage, strict=True):
            inner = h_i @ w["W_h"] + linear("Attention/Linear", query)
            if config.coverage:
                inner += w["coverage/w_c"][0] * cov_i
            if config.general_context:
                inner += states.mean(axis=0) @ w["general_context/W_G"]
            energies.append(w["v"] @ np.tanh(inner))
        a = softmax(np.array(energies))
        context = a @ states
        hidden = linear("AttnOutputProjection/Linear", h, context)
        p_vocab = softmax(hidden @ w["output_projection/w"] + w["output_projection/v"])
        p_gen = 1.0
        if config.pointer_gen:
            (p_gen,) = sigmoid(linear("calculate_pgen/Linear", context, s, h, x))
        yield mix(p_gen, p_vocab, a, article), np.minimum(a, coverage).sum()
        coverage = coverage + a


def cal(network, article, inputs, noise=True):
    """Yields P for each input (equations 1 to 4), and no coverage loss."""
    config = network.config
    w = {name.removeprefix("cal/"): x for name, x in weights_of(network).items()}
    act = {"tanh": np.tanh, "sigmoid": sigmoid, "relu": lambda x: np.maximum(x, 0)}[
        config.activation
    ]
    layers = range(config.encoder_layers)

    def emb(word):
        return w["embedding"][word if word < len(w["embedding"]) else UNK]

    def affine(name, *xs):
        return join(*xs) @ w[f"{name}/kernel"] + w.get(f"{name}/bias", 0)

    def cell(name):
        return w[f"{name}/kernel"], w[f"{name}/bias"]

    cells, hiddens, last_s, last_h = [], [], [], []
    for n in layers:
        xs = [
            join(hiddens[-1][i], emb(x)) if n else emb(x) for i, x in enumerate(article)
        ]
        s_fw, h_fw = read(*cell(f"layer_{n}/forward"), xs)
        s_bw, h_bw = read(*cell(f"layer_{n}/backward"), xs[::-1])
        cells.append(np.hstack([s_fw, s_bw[::-1]]))
        hiddens.append(np.hstack([h_fw, h_bw[::-1]]))
        last_s += [s_fw[-1], s_bw[-1]]
        last_h += [h_fw[-1], h_bw[-1]]
    s, h = affine("reduce_s", *last_s), affine("reduce_h", *last_h)
    general = [states.mean(axis=0) for states in hiddens if config.general_context]

    contexts, decoded = [{} for _ in layers], []
    for t, word in enumerate(inputs, 1):
        s, h = lstm(*cell("decoder"), emb(word), s, h)
        decoded.append(h)
        pointer = 0
        for n, ctx in enumerate(contexts):
            inner = affine(f"layer_{n}/W_e2", s)
            if t > 2 and config.coverage:
                epsilon = sum(ctx[k] for k in range(1, t - 1)) if noise else 0
                inner += affine(f"layer_{n}/coverage/W_e1", ctx[t - 1] + epsilon)
            e = [
                w[f"layer_{n}/w_e"] @ np.tanh(inner + affine(f"layer_{n}/W_e3", s_i))
                for s_i in cells[n]
            ]
            a = softmax(np.array(e))
            ctx[t] = a @ hiddens[n]
            pointer += a / (len(layers) if config.pointer_layers == "mean" else 1)
        local = [ctx[t] for ctx in contexts]

        c_a = [h] if config.decoder_context == "hidden" else []
        if config.decoder_context == "association":
            f = [
                w["w_f"] @ np.tanh(affine("W_f1", k) + affine("W_f2", h))
                for k in decoded
            ]
            updated = [act(affine("W_r1", k) + affine("W_r2", h)) for k in decoded]
            c_a = [softmax(np.array(f)) @ np.array(updated)]
        p_vocab = softmax(affine("W_v4", act(affine("W_v", *general, *local, *c_a))))
        (p_gen,) = sigmoid(affine("w_g", *general, *local, s))
        yield np.maximum(mix(p_gen, p_vocab, pointer, article), 1e-10), 0.0


def steps(network, article, inputs, decoding=False):
    if network.config.network == "cal":
        return cal(
            network, article, inputs, network.config.noise_at_decode or not decoding
        )
    return pointer_generator(network, article, inputs)


def suppression(p, target, wrong=None):
    """Equation 6, for one step."""
    return np.log(np.delete(p, target)).sum() / (wrong or len(p) - 1)


def breaks_a_rule(tokens, config):
    """Whether the last token of a summary is one that blocking forbids."""
    n = config.block_ngrams
    ngrams = [tuple(tokens[i : i + n]) for i in range(len(tokens) - n + 1)]
    repeats = any(
        len(tokens) >= 2 * k and tokens[-k:] == tokens[-2 * k : -k] for k in (1, 2)
    )
    return (
        bool(n and ngrams and ngrams[-1] in ngrams[:-1])
        or (config.block_repeats and repeats)
        or (config.block_unk and tokens[-1] in (UNK, PAD, START))
    )


def beam_search(distribution, config):
    """`distribution` maps the tokens so far to P. Returns tokens and their log P."""
    k = config.beam_size

    def score(hypothesis):
        tokens, log_prob = hypothesis
        if config.length_norm == "wu":
            return log_prob / ((5 + len(tokens)) / 6) ** config.length_penalty
        return log_prob / (len(tokens) + 1)

    live, results = [([], 0.0)], []
    for step in range(config.max_summary_steps):
        candidates = []
        for tokens, log_prob in live:
            p = distribution(tokens)
            allowed = [
                int(word)
                for word in np.argsort(-p, kind="stable")
                if p[word] > 0 and not breaks_a_rule([*tokens, word], config)
            ]
            candidates += [
                ([*tokens, w], log_prob + np.log(p[w])) for w in allowed[: 2 * k]
            ]
        following = []
        for candidate in sorted(candidates, key=score, reverse=True):
            if candidate[0][-1] != STOP:
                following.append(candidate)
            elif step >= config.min_dec_steps:
                results.append(candidate)
            if k in (len(following), len(results)):
                break
        live = following or live
        if len(results) == k or not following:
            break
    return max(results or live, key=score)
