"""ROUGE-1.5.5's bootstrap, with the very samples that Perl draws."""

import numpy as np

SAMPLES = 1000
# drand48, which is Perl's rand.
_MULTIPLIER, _INCREMENT, _BITS, _SEED_LOW = 0x5DEECE66D, 0xB, 48, 0x330E


def resampled_means(values: np.ndarray) -> np.ndarray:
    """The means of `values` [documents, ...] over each sample, [SAMPLES, ...].

    The samples depend on the number of documents alone, so the results for two
    systems on the same documents are paired.
    """
    count = len(values)
    ordered = values[sorted(range(count), key=lambda index: f"{index + 1}.")]
    state = (np.arange(SAMPLES, dtype=np.uint64) << 16) + _SEED_LOW
    sums = np.zeros((SAMPLES, *values.shape[1:]))
    for _ in range(count):
        state = (state * _MULTIPLIER + _INCREMENT) & (2**_BITS - 1)
        sums += ordered.take((state / 2**_BITS * count).astype(int), axis=0)
    return sums / count


def mean_and_interval(means: np.ndarray) -> np.ndarray:
    """From `resampled_means`: the average and the 95% interval's ends, [3, ...]."""
    ranked = np.sort(means, axis=0)
    tail = SAMPLES // 40
    # cumsum adds in order, as Perl does; another order can change the last digit.
    return np.stack(
        [ranked.cumsum(axis=0)[-1] / SAMPLES, ranked[tail], ranked[-tail - 1]]
    )
