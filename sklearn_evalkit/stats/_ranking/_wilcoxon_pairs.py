"""Wilcoxon's exact test of thousands of pairs of models, ready for Holm's procedure."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from scipy import fft, sparse, special

from .._ties import tied_differences
from .._two_models._signed_ranks import MAX_EXACT_WILCOXON, SignedRanks

_BLOCK_CELLS = 100_000
# With fewer data sets, counting each pair's sums is as quick.
_FEWEST_INVERTED = 50
_BERRY_ESSEEN = 0.56
_NEGLIGIBLE = 28  # as a negative logarithm
_TILTS = np.append(0, np.geomspace(2e-4, 2, 41))
_SMALLEST_TILT = 2.5  # in reciprocal standard deviations


def _signed_ranks(
    table: np.ndarray, first: np.ndarray, second: np.ndarray
) -> Iterator[SignedRanks]:
    """The signed ranks of pairs of columns, in blocks that bound the memory."""
    size = max(_BLOCK_CELLS // len(table), 1)
    for start in range(0, len(first), size):
        a, b = (table.T[columns[start : start + size]] for columns in (first, second))
        yield SignedRanks.of(tied_differences(a, b))


def pvalues_for_holm(
    table: np.ndarray, first: np.ndarray, second: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's two-sided p-value, and the sum of its signed ranks.

    A p-value that Holm's procedure would surely adjust to 1 may be returned as 1.
    """
    parts, balances = [], []
    for block in _signed_ranks(table, first, second):
        pvalues = np.ones(len(block.ranks))
        needed = ~_surely_adjusted_to_one(block)
        sizes = np.count_nonzero(block.ranks, axis=1)
        inverted = needed & (sizes >= _FEWEST_INVERTED) & (sizes <= MAX_EXACT_WILCOXON)
        if inverted.any():
            counts, limits = _doubled_ranks(block)
            # Without ties, all pairs share one distribution, which is counted once.
            inverted &= counts.max(axis=1) > 1
            pvalues[inverted] = 2 * _lower_tails(counts[inverted], limits[inverted])
        rest = needed & ~inverted
        counted = SignedRanks(block.ranks[rest], block.signs[rest])
        pvalues[rest] = counted.two_sided_pvalues()
        parts.append(np.minimum(pvalues, 1))
        balances.append(block.balance)
    return np.concatenate(parts), np.concatenate(balances)


def _surely_adjusted_to_one(block: SignedRanks) -> np.ndarray:
    """If m p-values are all at least 1 / m, Holm's procedure makes each of them 1."""
    steps = block.ranks * np.abs(block.signs)
    squares = steps**2
    deviations = np.maximum(np.sqrt(squares.sum(axis=1)), 1)
    # Berry and Esseen bound how far the exact tail can lie under the normal one.
    slack = _BERRY_ESSEEN * (squares * steps).sum(axis=1) / deviations**3
    floors = 2 * (special.ndtr(-np.abs(block.balance) / deviations) - slack)
    descending = np.sort(floors)[::-1]
    enough = descending * np.arange(1, len(floors) + 1) >= 1
    return floors >= descending[enough].min(initial=np.inf)


def _doubled_ranks(block: SignedRanks) -> tuple[np.ndarray, np.ndarray]:
    """How often each pair has each doubled rank from 1 up, and its smaller sum."""
    doubled = np.rint(2 * block.ranks * np.abs(block.signs)).astype(np.intp)
    n_pairs, width = len(doubled), 2 * doubled.shape[1] + 1
    cells = doubled + width * np.arange(n_pairs)[:, None]
    counts = np.bincount(cells.ravel(), minlength=n_pairs * width).reshape(-1, width)
    limits = doubled.sum(axis=1) // 2 - np.abs(block.balance)
    return counts[:, 1 : 2 * MAX_EXACT_WILCOXON + 1].astype(float), limits


def _lower_tails(counts: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """The chance that a random subset of each pair's ranks sums to at most its limit.

    That is a coefficient of prod((1 + z**rank) / 2) / (1 - z), which Cauchy's integral
    gives to ten digits on the circle |z| = exp(-tilt), if the tilt is near the one
    that makes Chernoff's bound least.
    """
    ranks = np.arange(1, counts.shape[1] + 1)
    bounds = counts @ np.log((1 + np.exp(-np.outer(ranks, _TILTS))) / 2)
    bounds += np.outer(limits, _TILTS)
    least = np.searchsorted(_TILTS, 2 * _SMALLEST_TILT / np.sqrt(counts @ ranks**2))
    chosen = np.maximum(bounds.argmin(axis=1), least)
    tails = np.empty(len(counts))
    for index in np.unique(chosen):
        pairs = np.flatnonzero(chosen == index)
        n_points = _enough_points(bounds[pairs], limits[pairs], index)
        integrals = _integrals(counts[pairs], limits[pairs], _TILTS[index], n_points)
        tails[pairs] = integrals * np.exp(bounds[pairs, index])
    return tails


def _enough_points(bounds: np.ndarray, limits: np.ndarray, index: int) -> int:
    """With n points, the coefficients n away wrap around; other tilts bound them."""
    excess = bounds - bounds[:, [index]] + _NEGLIGIBLE
    gaps = np.abs(_TILTS - _TILTS[index])
    above = (excess[:, :index] / gaps[:index]).min(axis=1)
    below = (excess[:, index + 1 :] / gaps[index + 1 :]).min(axis=1, initial=np.inf)
    series = _NEGLIGIBLE / _TILTS[index]
    needed = max(above.max(), np.minimum(below, limits).max(), series)
    return 2 * fft.next_fast_len(int(needed) // 2 + 1, real=True)


def _integrals(
    counts: np.ndarray, limits: np.ndarray, tilt: float, n_points: int
) -> np.ndarray:
    """Each tail over Chernoff's bound. One transform gives the product's logarithm."""
    series = _logarithms(counts.shape[1], tilt)
    size, pieces = max(2 * _BLOCK_CELLS // n_points, 1), []
    for start in range(0, len(counts), size):
        some = slice(start, start + size)
        logs = fft.rfft((series @ counts[some].T).T, n_points)
        # The product vanishes at nearly all the points.
        pairs, points = np.nonzero(logs.real > logs.real[:, :1] - _NEGLIGIBLE)
        angles = 2 * np.pi / n_points * points
        exponents = logs[pairs, points] - logs[pairs, 0]
        terms = np.exp(exponents + 1j * angles * limits[some][pairs])
        terms /= -np.expm1(-tilt - 1j * angles)
        mirrored = (points > 0) & (2 * points < n_points)
        pieces.append(np.bincount(pairs, terms.real * (1 + mirrored)))
    return np.concatenate(pieces) / n_points


@lru_cache(maxsize=len(_TILTS))
def _logarithms(n_ranks: int, tilt: float) -> sparse.csr_array:
    """Each column holds the power series of log(1 + z**rank), on the circle."""
    length = int(_NEGLIGIBLE / tilt) + 1
    n_terms = (length - 1) // np.arange(1, n_ranks + 1)
    columns = np.repeat(np.arange(n_ranks, dtype=np.int32), n_terms)
    orders = np.concatenate([np.arange(1, n + 1, dtype=np.int32) for n in n_terms])
    powers = orders * (columns + 1)
    values = np.where(orders % 2, 1, -1) / orders * np.exp(-tilt * powers)
    return sparse.csr_array((values, (powers, columns)), shape=(length, n_ranks))
