"""Chooses the sentences whose expected ROUGE is highest.

The network says how likely the reference is to hold each word once, twice and so on,
and each bigram. ROUGE's hits are sums of such events, so a summary S expects

    hits(S) = Σ_w Σ_{k ≤ count_S(w)} P(count(w) ≥ k) + BIGRAM_WEIGHT Σ_{b in S} P(b)

and is worth hits(S) / (|S| + β² L), with L the reference's length. That is the
F-measure up to a factor. A word that is said again adds little, so the same sum keeps
repetition out. A summary counts more if it is likely to have the main news, and less if
it may mislead.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tf_summ.extraction.lexicon import is_word
from tf_summ.extraction.limits import Limits

# A word's uses in the reference are foretold up to this many.
COUNTS = 4
BIGRAM_WEIGHT = 2.0
# β²: recall counts more than precision, as leaving out the news is the worse fault.
RECALL_WEIGHT = 1.4
USUAL_WORDS = 75
# The search keeps this many summaries for each band of lengths, in words.
PER_BAND, BAND = 2, 4


class Importance(NamedTuple):
    """What a network expects of an article's reference summary."""

    words: np.ndarray  # [tokens, COUNTS], P(it has this word at least 1, 2, ... times)
    bigrams: np.ndarray  # [tokens], P(it has this word and then the next)
    length: float  # In words.

    @classmethod
    def zeros(cls, tokens: int) -> Importance:
        return cls(np.zeros((tokens, COUNTS)), np.zeros(tokens), 0.0)


class Option(NamedTuple):
    """One version of a sentence."""

    tokens: Sequence[int]  # Their indices in the article.
    words: int  # As --max_words counts them.
    # For each sentence that it leans on, the options that would do.
    needs: dict[int, list[int]]


class Slot(NamedTuple):
    """A sentence, of which a summary has one option or none."""

    options: Sequence[Option]
    bonus: float = 0.0  # A summary that has it counts this share more.
    news: float = 0.0  # The chance that it tells the main news.
    cost: float = 0.0  # A summary that has it counts about this share less.
    refunds: Mapping[int, float] = {}  # Of that cost, for having an earlier slot.


def select(
    slots: Sequence[Slot],
    tokens: Sequence[str],
    importance: Importance,
    limits: Limits,
    news_bonus: float = 0.0,
) -> list[tuple[int, int]]:
    """The best summary within the limits, as (slot, option); empty if none fits.

    It is a knapsack search through the slots in order, so `needs` must point back.
    """
    features, values = _features(slots, tokens, importance)
    counts = np.zeros((1, len(values)), np.int16)  # [summaries, features]
    choices = np.full((1, len(slots)), -1)
    hits, favour, worth = np.zeros(1), np.ones(1), np.zeros(1)
    no_news = np.ones(1)  # The chance that none of a summary's sentences has it.
    cost, sizes = np.zeros(1), np.zeros((1, 4), int)
    # In a long summary a sentence has a smaller share of the worth, so it costs less.
    cost_scale = USUAL_WORDS / max(USUAL_WORDS, limits.min_words)
    ceiling = [n or np.inf for n in (limits.words, limits.sentences, limits.tokens, 0)]

    for number, slot in enumerate(slots):
        added = np.array([features(option) for option in slot.options])
        used = np.flatnonzero(added.any(axis=0))
        before = counts[:, None, used]
        gains = _hits(values, used, before + added[:, used]) - _hits(
            values, used, before
        )
        new_sizes = sizes[:, None] + [_sizes(option, tokens) for option in slot.options]
        allowed = np.asarray((new_sizes <= ceiling).all(axis=-1))
        for index, option in enumerate(slot.options):
            for earlier, serving in option.needs.items():
                allowed[:, index] &= (choices[:, earlier, None] == serving).any(axis=1)
        rows, picks = np.nonzero(allowed)

        hits = np.concatenate([hits, hits[rows] + gains[rows, picks]])
        favour = np.concatenate([favour, favour[rows] + slot.bonus])
        refunds = (choices[:, [*slot.refunds]] >= 0) @ [*slot.refunds.values()]
        cost = np.concatenate([cost, (cost + slot.cost - refunds)[rows]])
        no_news = np.concatenate([no_news, no_news[rows] * (1 - slot.news)])
        sizes = np.concatenate([sizes, new_sizes[rows, picks]])
        worth = favour * hits / (sizes[:, -1] + RECALL_WEIGHT * importance.length)
        worth *= (1 + news_bonus * (1 - no_news)) * np.exp(-cost * cost_scale)
        best = _best_of_each_length(worth, sizes, limits)
        hits, favour, sizes, worth = hits[best], favour[best], sizes[best], worth[best]
        cost, no_news = cost[best], no_news[best]
        rows = np.concatenate([np.arange(len(counts)), rows])[best]
        picks = np.concatenate([np.full(len(counts), -1), picks])[best]
        counts = counts[rows] + added[picks] * (picks >= 0)[:, None]
        choices = choices[rows]
        choices[:, number] = picks

    enough = np.minimum(sizes[:, 0], limits.min_words)
    winner = np.lexsort([worth, enough])[-1]
    return [(n, int(pick)) for n, pick in enumerate(choices[winner]) if pick >= 0]


def _sizes(option: Option, tokens: Sequence[str]) -> tuple[int, ...]:
    """What the limits count, and then the words that ROUGE counts."""
    counted = sum(map(is_word, map(tokens.__getitem__, option.tokens)))
    return option.words, 1, len(option.tokens) + 1, counted


def _hits(values: np.ndarray, used: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return values[used, np.minimum(counts, values.shape[1] - 1)].sum(axis=-1)


def _best_of_each_length(
    worth: np.ndarray, sizes: np.ndarray, limits: Limits
) -> np.ndarray:
    """Indices of the summaries to go on with, the empty one among them."""
    band = -(-sizes[:, 0] // BAND)
    if limits.sentences:  # Or those with no sentence left to add would crowd it out.
        band = band * (sizes[:, 1].max() + 1) + sizes[:, 1]
    order = np.lexsort([-worth, band])
    rank = np.arange(len(order)) - np.searchsorted(band[order], band[order])
    return order[rank < PER_BAND]


def _features(
    slots: Sequence[Slot], tokens: Sequence[str], importance: Importance
) -> tuple[Callable[[Option], np.ndarray], np.ndarray]:
    """A function that counts an option's words and bigrams, and what they are worth.

    `values[feature, n]` is the expected hits of a summary that has the feature n times.
    """
    places = sorted({i for s in slots for option in s.options for i in option.tokens})
    places = [i for i in places if is_word(tokens[i])]
    ids: dict[object, int] = {}
    word = {i: ids.setdefault(tokens[i], len(ids)) for i in places}
    bigram = {i: ids.setdefault(tuple(tokens[i : i + 2]), len(ids)) for i in places}

    # The network's estimates for each use of a word or bigram are averaged.
    chances = np.zeros((len(ids), 1 + COUNTS))
    np.add.at(chances[:, 1:], list(word.values()), importance.words[places])
    np.add.at(
        chances[:, 1], list(bigram.values()), BIGRAM_WEIGHT * importance.bigrams[places]
    )
    uses = np.bincount([*word.values(), *bigram.values()], minlength=len(ids))

    def features(option: Option) -> np.ndarray:
        kept = set(option.tokens)
        found = [word[i] for i in option.tokens if i in word]
        found += [bigram[i] for i in option.tokens if i in word and i + 1 in kept]
        return np.bincount(found, minlength=len(ids)).astype(np.int16)

    return features, chances.cumsum(axis=1) / uses[:, None]
