"""The three ways to rank a table of data sets by models. The smallest score is 1."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from .._ties import merge_ties

# Scores further apart than this skip `merge_ties`, whose tolerance is far smaller.
_NEAR = 1e-10


def check_scores(scores: ArrayLike, *, allow_missing: bool = False) -> np.ndarray:
    """Return a table of at least two data sets and two models."""
    table = np.asarray(scores, dtype=float)
    if table.ndim != 2 or min(table.shape) < 2:
        raise ValueError(
            "scores needs a row for each data set and a column for each model, at "
            f"least two of each, got shape {table.shape}."
        )
    if np.isinf(table).any():
        raise ValueError("scores holds an infinite value. Scores must be finite.")
    if not allow_missing and np.isnan(table).any():
        row, column = np.argwhere(np.isnan(table))[0]
        raise ValueError(
            f"scores[{row}, {column}] is missing. Only the Skillings-Mack test and "
            "'wilcoxon_holm' take missing cells."
        )
    return table


def rank_rows(table: np.ndarray) -> np.ndarray:
    """Ranks within each data set, among the scores present."""
    n, k = table.shape
    # Ties share a rank, so the sort need not be stable, which is several times slower.
    order = np.argsort(table, axis=1) + k * np.arange(n)[:, None]
    ordered = table.take(order)
    gaps = np.diff(ordered, axis=1)
    if np.any((gaps > 0) & (gaps <= _NEAR * np.abs(ordered[:, 1:]))):
        gaps = np.diff(merge_ties(ordered), axis=1)
    sorted_ranks = np.tile(np.arange(1.0, k + 1), n)
    if not gaps.all():
        starts = np.flatnonzero(np.column_stack([np.ones(n, bool), gaps != 0]))
        sizes = np.diff(starts, append=n * k)
        sorted_ranks = np.repeat(sorted_ranks[starts] + (sizes - 1) / 2, sizes)
    ranks = np.empty(n * k)
    ranks[order.ravel()] = sorted_ranks
    return np.where(np.isnan(table), np.nan, ranks.reshape(n, k))


def align_and_rank(table: np.ndarray) -> np.ndarray:
    """Ranks among all cells, after subtracting each data set's mean."""
    aligned = table - table.mean(axis=1, keepdims=True)
    scale = np.repeat(np.abs(table).max(axis=1), table.shape[1])
    return stats.rankdata(merge_ties(aligned.ravel(), scale=scale)).reshape(table.shape)


def range_weights(table: np.ndarray) -> np.ndarray:
    """Quade's weights: the ranks of the data sets' ranges."""
    scale = np.abs(table).max(axis=1)
    return stats.rankdata(merge_ties(np.ptp(table, axis=1), scale=scale))


class RankedTable:
    """A checked table, whose rows are ranked once for all the tests that read them."""

    def __init__(self, scores: np.ndarray) -> None:
        self.scores = scores

    @cached_property
    def row_ranks(self) -> np.ndarray:
        return rank_rows(self.scores)

    def totals(self, ranks: str) -> tuple[np.ndarray, float, float]:
        """Each model's total rank, the divisor that makes it a mean, and the standard
        error of a difference of two means.

        Totals are exact in floating point, so equal gaps give equal p-values.
        """
        n, k = self.scores.shape
        if ranks == "aligned_ranks":
            totals = align_and_rank(self.scores).sum(axis=0)
            return totals, n, math.sqrt(k * (k * n + 1) / 6)
        if ranks == "quade":
            variance = k * (k + 1) * (2 * n + 1) * (k - 1) / (18 * n * (n + 1))
            totals = range_weights(self.scores) @ self.row_ranks
            return totals, n * (n + 1) / 2, math.sqrt(variance)
        return self.row_ranks.sum(axis=0), n, math.sqrt(k * (k + 1) / (6 * n))

    def means(self, ranks: str) -> np.ndarray:
        """Mean ranks; an incomplete data set's are rescaled to the full range."""
        present = ~np.isnan(self.scores)
        if present.all():
            totals, divisor, _ = self.totals(ranks)
            return totals / divisor
        sizes = present.sum(axis=1, keepdims=True)
        stretched = self.row_ranks * (present.shape[1] + 1) / (sizes + 1)
        return np.nanmean(np.where(sizes > 1, stretched, np.nan), axis=0)
