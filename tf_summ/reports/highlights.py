"""Copied spans and saved attention in tokenised text, as the page wants them."""

import html
from pathlib import Path

import numpy as np

from tf_summ.common import files
from tf_summ.common.errors import UserError
from tf_summ.data import tokens
from tf_summ.reports import copying
from tf_summ.reports.page import Copy, Step
from tf_summ.text.spans import SHORTEST_PHRASE, copied_spans

# Weaker attention would hardly show, and would be most of the page's size.
WEAKEST_ATTENTION = 0.03


def copies(summary: str, article: str) -> list[Copy]:
    """The spans that the figures count, in a summary of a sentence a line."""
    article_words = copying.words(article)
    sources = _places(article, article_words)
    found, offset = [], 0
    for line in summary.split("\n"):
        words = copying.words(line)
        places = _places(line, words, offset)
        found += [
            Copy(_stretch(places, start, length), _stretch(sources, source, length))
            for start, source, length in copied_spans(words, article_words)
            if length >= SHORTEST_PHRASE
        ]
        offset += len(line) + 1
    return found


def steps(path: Path, summary: str, article: str, stripped: bool) -> list[Step]:
    """Reads a file of --save_attention.

    Args:
        path: The file.
        summary: The text that it is of.
        article: The whole text, of which the model read the start.
        stripped: Whether the model read it without punctuation.
    """
    saved = files.read_json(path)
    words, read = tokens.split(summary), tokens.split(article)
    read = tokens.without_punctuation(read) if stripped else read
    decoded = list(map(html.unescape, saved["decoded_lst"]))
    if decoded != words or len(saved["article_lst"]) != len(read):
        raise UserError(f"{path} is of another summary or article; decode again.")
    sources = _places(article, read)
    # The file has a step more than the summary, for STOP.
    p_gens = saved.get("p_gens", [[None]] * len(words))
    rows = zip(_places(summary, words), saved["attn_dists"], p_gens, strict=False)
    return [
        Step(place, [(sources[i], weights[i]) for i in _strongest(weights)], p_gen)
        for place, weights, [p_gen] in rows
    ]


def _strongest(weights: list[float]) -> list[int]:
    strong = np.flatnonzero(np.array(weights) >= WEAKEST_ATTENTION).tolist()
    return sorted(strong, key=weights.__getitem__, reverse=True)


def _places(text: str, words: list[str], offset: int = 0) -> list[range]:
    """Where `words` lie, which are the tokens of `text`, or all but its punctuation."""
    kept = set(map(str.lower, words))
    places, stop = [], 0
    for token in tokens.split(text):
        start = text.index(token, stop)
        stop = start + len(token)
        if token.lower() in kept:
            places.append(range(offset + start, offset + stop))
    return places


def _stretch(places: list[range], first: int, count: int) -> range:
    return range(places[first].start, places[first + count - 1].stop)
