"""Scoring stored predictions with each unit counted any number of times."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from .._predictions import Metric, PredictionBatch
from ..metrics._samples import Credit, Reweightings, Standing

_BLOCK_VALUES = 2**20
# The work is cut into pieces that stay in the cache, so its cost for a row is constant.
_CACHED_VALUES = 2**16
_LINES_AT_ONCE = 16
_FEW_COLUMNS = 50


def score_counts(
    metric: Metric,
    predictions: PredictionBatch,
    counts: np.ndarray,
    columns: np.ndarray,
) -> np.ndarray:
    """One score for each line of `counts`; NaN where the metric is undefined.

    `columns` gives each entry of `predictions` its column of `counts`, so that all the
    predictions for a row, or for a group, can be counted together.
    """
    rows, counts = predictions.rows, np.asarray(counts, dtype=float)
    if metric.formula is None:
        return _call_scorer(metric, predictions, counts, columns)
    weights = np.ones(len(rows)) if metric.weights is None else metric.weights[rows]
    if metric.is_auc:
        return _auc_within_segments(metric, predictions, counts, columns, weights)
    samples = _UnitReweightings(counts, columns, weights)
    scores = metric.score_samples(predictions, samples)
    if metric.is_proportion:
        # A share of no rows is undefined, and not zero.
        scores[samples.sum(metric.trials(predictions)) == 0] = np.nan
    return scores


def _call_scorer(
    metric: Metric,
    predictions: PredictionBatch,
    counts: np.ndarray,
    columns: np.ndarray,
) -> np.ndarray:
    lines: np.ndarray | slice = slice(None)
    if counts.shape[1] <= _FEW_COLUMNS:
        # Each line costs a call of the scorer, and on few columns many are equal.
        counts, inverse = np.unique(counts, axis=0, return_inverse=True)
        lines = inverse.ravel()
    scores = [
        metric.score_reweighted(predictions, counts[piece, columns])
        for piece in _pieces(len(counts), _BLOCK_VALUES // len(columns))
    ]
    return np.concatenate(scores)[lines]


def _auc_within_segments(
    metric: Metric,
    predictions: PredictionBatch,
    counts: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    """Only pairs from one test set count: two fits' scores are not comparable."""
    positive, scores = metric.ranked(predictions)
    ordered, pairs = np.zeros((2, len(counts)))
    for part in (slice(*ends) for ends in pairwise(predictions.offsets)):
        tested, is_positive = columns[part], positive[part]
        step = max(_LINES_AT_ONCE, _BLOCK_VALUES // len(tested))
        for lines in _pieces(len(counts), step):
            drawn = Reweightings(counts[lines].take(tested, axis=1) * weights[part])
            ordered[lines] += drawn.concordance(is_positive, scores[part])
            pairs[lines] += drawn.sum(is_positive) * drawn.sum(~is_positive)
    with np.errstate(invalid="ignore", divide="ignore"):
        return metric.formula_sign * np.minimum(ordered / pairs, 1)


def _pieces(length: int, step: int) -> Iterator[slice]:
    step = max(step, 1)
    return (slice(start, start + step) for start in range(0, length, step))


class _UnitReweightings(Reweightings):
    """Sums each unit's entries first, so that repetitions add next to no work."""

    def __init__(self, counts: np.ndarray, units: np.ndarray, weights: np.ndarray):
        self._counts, self._units, self._entry_weights = counts, units, weights

    @cached_property
    def total(self) -> np.ndarray:
        return self.sum(np.ones(len(self._units)))

    def sum(self, values: np.ndarray) -> np.ndarray:
        n_units = self._counts.shape[1]
        weighted = values * self._entry_weights
        return self._counts @ np.bincount(self._units, weighted, n_units)

    def count(self, codes: np.ndarray, n_codes: int) -> np.ndarray:
        n_cells = self._counts.shape[1] * n_codes
        if n_cells > _CACHED_VALUES:
            return (self._binning(slice(None), codes, n_codes) @ self._counts.T).T
        table = np.bincount(self._units * n_codes + codes, self._entry_weights, n_cells)
        return self._counts @ table.reshape(-1, n_codes)

    def concordance(self, positive: np.ndarray, scores: np.ndarray) -> np.ndarray:
        def beaten(own: Standing) -> np.ndarray:
            return own.negatives - (own.negatives_above + own.negatives_at_least) / 2

        return self.credit(positive, scores, beaten)

    def credit(
        self, positive: np.ndarray, scores: np.ndarray, credit: Credit
    ) -> np.ndarray:
        # The entries are summed into one bin for each distinct score of a positive.
        places = -scores.astype(float)
        levels = np.unique(places[positive])
        first = levels.searchsorted(places)
        is_tied = np.append(levels, np.inf)[first] == places
        positives, negatives, tied = (
            self._binning(entries, first, len(levels) + 1)
            for entries in (positive, ~positive, ~positive & is_tied)
        )
        credits = np.empty(len(self._counts))
        step = max(_LINES_AT_ONCE, _CACHED_VALUES // len(scores))
        for lines in _pieces(len(credits), step):
            counts = np.ascontiguousarray(self._counts[lines].T, dtype=float)
            gained, false = positives @ counts, (negatives @ counts).cumsum(axis=0)
            above = false - tied @ counts if tied.nnz else false
            standing = Standing(gained.cumsum(axis=0), above, false, false[-1])
            credits[lines] = np.einsum("ij,ij->j", gained, credit(standing))
        return credits

    def one(self, index: int) -> tuple[slice, np.ndarray]:
        return slice(None), self._counts[index, self._units] * self._entry_weights

    def _binning(self, entries: Any, bins: np.ndarray, n_bins: int) -> Any:
        """The matrix from the units' counts to the weight of `entries` in each bin."""
        cells = bins[entries], self._units[entries]
        shape = n_bins, self._counts.shape[1]
        return sparse.coo_array((self._entry_weights[entries], cells), shape).tocsr()
