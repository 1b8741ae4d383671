"""The permutation distribution of Friedman's statistic."""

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
    doubled = np.rint(2 * ranks).astype(np.int64)  # mean ranks of ties become whole
    observed = np.sum(doubled.sum(axis=0) ** 2)
    distribution = _enumerate_rank_sums(doubled)
    if distribution is None:
        return _sampled_pvalue(doubled, observed)
    sums, probabilities = distribution
    return min(float(probabilities[np.sum(sums**2, axis=1) >= observed].sum()), 1.0)


def _enumerate_rank_sums(ranks: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """Every vector of rank sums and its probability; None if there are too many.

    The data sets are added one at a time. The statistic does not depend on which model
    has which sum, so vectors that are equal once sorted are merged.
    """
    n_models = ranks.shape[1]
    if factorial(n_models) > _MAX_ENUMERATED:
        return None
    orders = np.array(list(permutations(range(n_models))))
    sums, probabilities = np.sort(ranks[:1]), np.ones(1)
    for row in ranks[1:]:
        if len(sums) * len(orders) > _MAX_ENUMERATED:
            return None
        sums = np.sort((sums[:, None] + row[orders]).reshape(-1, n_models))
        keys = np.ravel_multi_index(tuple(sums.T), sums.max(axis=0) + 1)
        _, firsts, merged = np.unique(keys, return_index=True, return_inverse=True)
        sums = sums[firsts]
        shares = np.repeat(probabilities / len(orders), len(orders))
        probabilities = np.bincount(merged, shares)
    return sums, probabilities


def _sampled_pvalue(ranks: np.ndarray, observed: int) -> float:
    # A fixed seed and a canonical order give a table the same p-value every time,
    # whatever the order of its rows and columns, and in either direction.
    rng = np.random.default_rng(0)
    spread = np.sort(ranks) - (ranks.shape[1] + 1)
    rows = min(sorted(spread.tolist()), sorted(np.sort(-spread).tolist()))
    canonical = np.array(rows) + ranks.shape[1] + 1
    n_extreme, batch = 0, max(_RANKS_AT_ONCE // ranks.size, 1)
    for start in range(0, _N_PERMUTATIONS, batch):
        tables = np.tile(canonical, (min(batch, _N_PERMUTATIONS - start), 1, 1))
        sums = rng.permuted(tables, axis=2, out=tables).sum(axis=1)
        n_extreme += int(np.count_nonzero(np.sum(sums**2, axis=1) >= observed))
    return (n_extreme + 1) / (_N_PERMUTATIONS + 1)
