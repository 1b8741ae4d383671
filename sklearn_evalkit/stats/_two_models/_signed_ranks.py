"""Wilcoxon's signed ranks, for one pair of models or for thousands at once."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import special, stats

# The exact distribution costs the cube of the number of data sets.
MAX_EXACT_WILCOXON = 500
_MIN_INVERTED = 150
_NEGLIGIBLE = 30  # as a negative logarithm


class SignedRanks(NamedTuple):
    """For each row of differences: the ranks of their sizes, with their signs."""

    ranks: np.ndarray
    signs: np.ndarray

    @classmethod
    def of(cls, differences: np.ndarray) -> "SignedRanks":
        """Rank each row. What is missing, or the odd one of the zeros, has rank 0."""
        zeros = differences == 0
        odd = (
            zeros & (zeros.cumsum(axis=1) == 1) & (zeros.sum(1, keepdims=True) % 2 == 1)
        )
        dropped = np.isnan(differences) | odd
        ranks = stats.rankdata(np.where(dropped, np.inf, np.abs(differences)), axis=1)
        return cls(ranks * ~dropped, np.where(dropped, 0, np.sign(differences)))

    @property
    def balance(self) -> np.ndarray:
        """The sum of the positive ranks less that of the negative ones."""
        return np.sum(self.ranks * self.signs, axis=1)

    def two_sided_pvalues(self) -> np.ndarray:
        """Exact where that is affordable; 1 where there is no difference."""
        deviations = np.sqrt(np.sum(self.ranks**2, axis=1))
        pvalues = 2 * special.ndtr(-np.abs(self.balance) / np.maximum(deviations, 1))
        exact = np.count_nonzero(self.ranks, axis=1) <= MAX_EXACT_WILCOXON
        for row in np.flatnonzero(exact).tolist():
            pvalues[row] = 2 * min(self.exact_tails(row))
        return np.minimum(pvalues, 1)

    def exact_tails(self, row: int) -> tuple[float, float]:
        """Both tails of the positive rank sum, when each sign is a coin toss."""
        signs = self.signs[row]
        if not signs.any():
            return 1.0, 1.0
        # Doubling makes average ranks whole. By symmetry the smaller tail is enough.
        doubled = np.rint(2 * self.ranks[row]).astype(np.int64)
        positive, negative = doubled[signs > 0].sum(), doubled[signs < 0].sum()
        steps = np.sort(doubled[signs != 0])
        unit = np.gcd.reduce(steps)
        near, below = _lower_tail(steps // unit, min(positive, negative) // unit)
        return (near, 1 - below) if positive <= negative else (1 - below, near)


def _lower_tail(steps: np.ndarray, limit: int) -> np.ndarray:
    """The chances that a random subset sums to at most, and to under, `limit`."""
    if np.all(np.diff(steps) == 1):
        cumulative = _without_ties(int(steps[0]), int(steps[-1]))
    elif len(steps) >= _MIN_INVERTED and (tail := _invert(steps, limit)) is not None:
        return tail
    else:
        cumulative = _count(steps, limit)
    return cumulative[[limit + 1, limit]]


# Without ties, all pairs of models share one distribution.
@lru_cache(maxsize=32)
def _without_ties(first: int, last: int) -> np.ndarray:
    steps = np.arange(first, last + 1)
    return _count(steps, int(steps.sum()) // 2)


def _count(steps: np.ndarray, limit: int) -> np.ndarray:
    """The chance of a sum under 0, 1, ..., `limit` + 1, one step at a time."""
    mass, top = np.zeros(limit + 1), 1
    mass[0] = 1.0
    for count, step in enumerate(steps.tolist(), start=1):
        top = min(top + step, limit + 1)
        if step < top:
            mass[step:top] += mass[: top - step]
        if count % 512 == 0:  # before the counts overflow
            mass *= 0.5**512
    return np.append(0, np.cumsum(mass)) * 0.5 ** (len(steps) % 512)


@lru_cache(maxsize=4)
def _unit_circle(n_points: int) -> np.ndarray:
    return np.exp(2j * np.pi / n_points * np.arange(n_points))


def _invert(steps: np.ndarray, limit: int) -> np.ndarray | None:
    """The exact tail to ten digits, by the characteristic function; None if slower.

    The distribution is tilted so that its mean is near the limit, which keeps the
    digits of a tiny tail. A product of so many factors vanishes at nearly all
    frequencies, and only the others are computed.
    """
    sizes, counts = np.unique(steps, return_counts=True)
    deviation = np.sqrt(counts @ sizes**2) / 2
    tilt = least = 2 / deviation
    for _ in range(3):  # Newton's method
        chances = special.expit(-tilt * sizes)
        slope = counts @ (chances * (1 - chances) * sizes**2)
        tilt = max(least, tilt + (counts @ (chances * sizes) - limit) / slope)
    chances = special.expit(-tilt * sizes)
    weights = counts * chances * (1 - chances)

    # The function's size is at most exp(-decay); `slack` covers the gaps in the grid.
    n_grid = 4 * int(2 ** np.ceil(np.log2(sizes[-1])))
    decay = weights.sum() - np.fft.rfft(np.bincount(sizes, weights), n_grid).real
    slack = weights @ sizes**2 * (2 * np.pi / n_grid) ** 2 / 8
    gaps = np.flatnonzero(np.minimum(decay[:-1], decay[1:]) < _NEGLIGIBLE + slack)
    # A period this long lets no mass wrap around into the tail.
    per_gap = int((_NEGLIGIBLE / tilt + 10 * deviation) / n_grid) + 1
    if len(gaps) * per_gap * 30 > limit:
        return None
    period = per_gap * n_grid
    indices = (per_gap * gaps[:, None] + np.arange(per_gap)).ravel()
    angles = 2 * np.pi / period * indices

    # Turning a phase by multiplication is much cheaper than a new exponential.
    turn = np.exp(2j * np.pi / period * sizes)
    factors = np.empty((len(gaps), per_gap, len(sizes)), complex)
    starts = _unit_circle(n_grid)[np.outer(gaps, sizes) % n_grid]
    factors[:, 0], factors[:, 1:] = chances * starts, turn
    np.cumprod(factors, axis=1, out=factors)
    factors += 1 - chances
    terms = np.prod(factors.reshape(len(angles), -1).T.repeat(counts, axis=0), axis=0)
    terms *= np.exp(-1j * angles * limit) * 2 / period  # with the negative frequencies
    terms[0] /= 2
    if gaps[-1] == n_grid // 2 - 1:
        highest = np.prod((1 - 2 * chances * (sizes % 2)) ** counts) * (-1) ** limit
        angles, terms = np.append(angles, np.pi), np.append(terms, highest / period)
    at_most = np.sum(terms / -np.expm1(1j * angles - tilt)).real
    untilt = np.exp(tilt * limit - counts @ np.log(2 * (1 - chances)))
    return untilt * np.array([at_most, at_most - terms.sum().real])
