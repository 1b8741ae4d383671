"""The permutation distribution of Friedman's statistic."""

from functools import lru_cache
from itertools import permutations
from math import factorial

import numpy as np

# Enumeration gives way to sampling where one step would hold more rank sums than this.
_MAX_ENUMERATED = 150_000
_N_PERMUTATIONS = 19_999
_RANKS_AT_ONCE = 2**20


def friedman_permutation_pvalue(ranks: np.ndarray) -> float:
    """The chance of rank sums as unequal as these, if each row's order is random.

    Ties stay as they are, so Friedman's statistic, with or without its correction for
    ties, rises with the sum of the squared rank sums.
    """
    # Centred and doubled, the mean ranks of ties are whole numbers too.
    centred = np.rint(2 * ranks - ranks.shape[1] - 1).astype(np.int64)
    observed = np.sum(centred.sum(axis=0) ** 2)
    # The distribution depends only on the pattern of ties. In a canonical order, it is
    # sampled alike for any order of the rows and columns, and for either direction.
    pattern = min(sorted(map(tuple, np.sort(s * centred).tolist())) for s in (1, -1))
    statistics, probabilities = _null_distribution(tuple(pattern))
    return min(float(probabilities[statistics >= observed].sum()), 1.0)


@lru_cache(maxsize=8)
def _null_distribution(
    pattern: tuple[tuple[int, ...], ...],
) -> tuple[np.ndarray, np.ndarray]:
    """Values of the sum of the squared rank sums, and their probabilities."""
    ranks = np.array(pattern)
    if (enumerated := _enumerate_rank_sums(ranks)) is not None:
        sums, probabilities = enumerated
        return np.sum(sums**2, axis=1), probabilities
    rng, batch = np.random.default_rng(0), max(_RANKS_AT_ONCE // ranks.size, 1)
    # The observed table counts as one permutation, and is always as extreme as itself.
    statistics = [np.array([np.inf])]
    for start in range(0, _N_PERMUTATIONS, batch):
        tables = np.tile(ranks, (min(batch, _N_PERMUTATIONS - start), 1, 1))
        sums = rng.permuted(tables, axis=2, out=tables).sum(axis=1)
        statistics.append(np.sum(sums**2, axis=1))
    n_tables = _N_PERMUTATIONS + 1
    return np.concatenate(statistics), np.full(n_tables, 1 / n_tables)


def _enumerate_rank_sums(ranks: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """Every vector of rank sums and its probability; None if there are too many.

    The data sets are added one at a time. The statistic does not depend on which model
    has which sum, so vectors that are equal once sorted are merged.
    """
    n_models = ranks.shape[1]
    if factorial(n_models) > _MAX_ENUMERATED:
        return None
    orders = np.array(list(permutations(range(n_models))))
    sums = np.sort(ranks[:1])
    probabilities: np.ndarray = np.ones(1)
    for row in ranks[1:]:
        if len(sums) * len(orders) > _MAX_ENUMERATED:
            return None
        sums = np.sort((sums[:, None] + row[orders]).reshape(-1, n_models))
        shifted = sums - sums.min(axis=0)
        keys = np.ravel_multi_index(tuple(shifted.T), shifted.max(axis=0) + 1)
        _, firsts, merged = np.unique(keys, return_index=True, return_inverse=True)
        sums = sums[firsts]
        shares = np.repeat(probabilities / len(orders), len(orders))
        probabilities = np.bincount(merged, shares)
    return sums, probabilities
