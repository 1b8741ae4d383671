"""The standard error of a mean over time, from a few long blocks.

R. Ibragimov and U. K. Müller (2010). t-statistic based correlation and heterogeneity
robust inference. Journal of Business & Economic Statistics 28(4), 453-468.
"""

import numpy as np

from ._dependence import autocorrelations

# These were chosen by simulation; the manual's page on time series has the figures.
_FEWEST_BLOCKS, _MOST_BLOCKS = 5, 20
_EFFECTIVE_TIMES_PER_BLOCK = 40
_COARSE_LENGTH = 50


def effective_length(series: np.ndarray) -> float:
    """The number of independent values whose mean would be as precise.

    Noise can hide a slow drift from neighbouring values, so the means of 50 short
    stretches are looked at too, and the smaller answer is taken.
    """
    length = len(series) * _independent_share(series)
    if len(series) >= 2 * _COARSE_LENGTH:
        starts = _cut(len(series), _COARSE_LENGTH)
        means = np.add.reduceat(series, starts) / np.diff(starts, append=len(series))
        variance_of_mean = means.var(ddof=1) / len(means) / _independent_share(means)
        if variance_of_mean > 0:
            length = min(length, series.var() / variance_of_mean)
    return float(length)


def block_starts(series: np.ndarray) -> np.ndarray:
    """Where each block begins: there are 5, or up to 20 if the series can fill them."""
    affordable = int(effective_length(series) // _EFFECTIVE_TIMES_PER_BLOCK)
    n_blocks = min(max(affordable, _FEWEST_BLOCKS), _MOST_BLOCKS, len(series))
    return _cut(len(series), n_blocks)


def block_standard_error(
    totals: np.ndarray, weights: np.ndarray, starts: np.ndarray
) -> float:
    """The standard error of ``totals.sum() / weights.sum()``, by a block jackknife.

    For blocks of equal weight it is the standard error of the blocks' means.
    """
    totals, weights = (np.add.reduceat(each, starts) for each in (totals, weights))
    without = (totals.sum() - totals) / (weights.sum() - weights)
    return float(np.sqrt((len(starts) - 1) * without.var()))


def _independent_share(series: np.ndarray) -> float:
    correlation = max(autocorrelations(series, 1)[1], 0.0)
    return (1 - correlation) / (1 + correlation)


def _cut(length: int, n_parts: int) -> np.ndarray:
    return np.arange(n_parts) * length // n_parts
