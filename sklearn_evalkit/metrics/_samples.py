"""Many samples of rows at once, so that one formula scores them all."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

_DENSE_CODES = 64


class Standing(NamedTuple):
    """Where positive rows stand in their sample, as weights of the other rows."""

    positives_at_least: np.ndarray
    negatives_above: np.ndarray
    negatives_at_least: np.ndarray
    negatives: np.ndarray


Credit = Callable[[Standing], np.ndarray]


class Segments:
    """Consecutive, non-empty runs of rows: sample i is offsets[i]:offsets[i + 1]."""

    def __init__(self, offsets: np.ndarray, weights: np.ndarray | None) -> None:
        self.offsets = offsets
        self.weights = weights
        self.size = len(offsets) - 1

    @cached_property
    def _sample_of_row(self) -> np.ndarray:
        return np.repeat(np.arange(self.size), np.diff(self.offsets))

    @cached_property
    def total(self) -> np.ndarray:
        """Each sample's weight."""
        if self.weights is None:
            return np.diff(self.offsets).astype(float)
        return np.add.reduceat(self.weights, self.offsets[:-1])

    def sum(self, values: np.ndarray) -> np.ndarray:
        """Each sample's weighted sum of `values`."""
        weighted = values if self.weights is None else values * self.weights
        return np.add.reduceat(weighted, self.offsets[:-1], dtype=float)

    def count(self, codes: np.ndarray, n_codes: int) -> np.ndarray:
        """The weight of each code in each sample."""
        cells = self._sample_of_row * n_codes + codes
        counts = np.bincount(cells, self.weights, minlength=self.size * n_codes)
        return counts.reshape(self.size, n_codes).astype(float)

    def scatter(self, values: np.ndarray) -> np.ndarray:
        """Each sample's weighted sum of squares about its own mean."""
        means = self.sum(values) / self.total
        return self.sum((values - means[self._sample_of_row]) ** 2)

    def concordance(self, positive: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """The weight of (positive, negative) pairs in order; ties count a half."""
        sample, positives, negatives = self._ties(positive, scores)
        below = _sums_before(negatives, sample)
        return np.bincount(sample, positives * (below + negatives / 2), self.size)

    def credit(
        self, positive: np.ndarray, scores: np.ndarray, credit: Credit
    ) -> np.ndarray:
        """The weighted sum, over the positive rows, of a credit for their standing."""
        sample, positives, negatives = self._ties(positive, -scores.astype(float))
        above = _sums_before(negatives, sample)
        standing = Standing(
            _sums_before(positives, sample) + positives,
            above,
            above + negatives,
            np.bincount(sample, negatives)[sample],
        )
        return np.bincount(sample, positives * credit(standing), self.size)

    def one(self, index: int) -> tuple[slice, np.ndarray]:
        """One sample's rows and their weights, for a metric not made of sums."""
        rows = slice(self.offsets[index], self.offsets[index + 1])
        if self.weights is None:
            return rows, np.ones(rows.stop - rows.start)
        return rows, self.weights[rows]

    def _ties(
        self, positive: np.ndarray, scores: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The sample, positives and negatives of each distinct score, ascending."""
        # Several times faster than lexsort, since small integers get a radix sort.
        order = np.argsort(scores)
        samples = self._sample_of_row.astype(np.min_scalar_type(self.size))
        order = order[np.argsort(samples[order], kind="stable")]
        weights = 1.0 if self.weights is None else self.weights[order]
        new_tie = _starts_of_ties(scores[order])
        new_tie[self.offsets[:-1]] = True
        starts = np.flatnonzero(new_tie)
        positives = np.add.reduceat(positive[order] * weights, starts)
        negatives = np.add.reduceat(~positive[order] * weights, starts)
        return self._sample_of_row[starts], positives, negatives


class Reweightings:
    """The same rows under many weightings: sample i weighs them by weights[i]."""

    def __init__(self, weights: np.ndarray) -> None:
        self.weights = np.asarray(weights, dtype=float)
        self.total = self.weights.sum(axis=1)

    def sum(self, values: np.ndarray) -> np.ndarray:
        """Each sample's weighted sum of `values`."""
        return self.weights @ values.astype(float, copy=False)

    def count(self, codes: np.ndarray, n_codes: int) -> np.ndarray:
        """The weight of each code in each sample."""
        if n_codes <= _DENSE_CODES:
            return self.weights @ np.eye(n_codes).take(codes, axis=0)
        rows = np.arange(len(codes))
        indicator: Any = sparse.csr_array(
            (np.ones(len(codes)), (rows, codes)), shape=(len(codes), n_codes)
        )
        return self.weights @ indicator

    def scatter(self, values: np.ndarray) -> np.ndarray:
        """Each sample's weighted sum of squares about its own mean."""
        centred = values - values.mean()
        squares = self.sum(centred**2)
        scatter = squares - self.sum(centred) ** 2 / self.total
        return np.where(scatter > 1e-12 * squares, scatter, 0.0)

    def concordance(self, positive: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """The weight of (positive, negative) pairs in order; ties count a half."""
        negatives = np.flatnonzero(~positive)
        negatives = negatives[np.argsort(scores[negatives])]
        below = np.zeros((len(self.weights), len(negatives) + 1))
        np.cumsum(self.weights.take(negatives, axis=1), axis=1, out=below[:, 1:])
        lower = np.searchsorted(scores[negatives], scores[positive], side="left")
        upper = np.searchsorted(scores[negatives], scores[positive], side="right")
        beaten = below.take(lower, axis=1)
        if not np.array_equal(lower, upper):
            beaten = (beaten + below.take(upper, axis=1)) / 2
        return np.einsum("ij,ij->i", self.weights.compress(positive, axis=1), beaten)

    def credit(
        self, positive: np.ndarray, scores: np.ndarray, credit: Credit
    ) -> np.ndarray:
        """The weighted sum, over the positive rows, of a credit for their standing."""
        places = -scores.astype(float)
        order = np.argsort(places)
        positives, negatives = order[positive[order]], order[~positive[order]]
        weights = self.weights.take(positives, axis=1)
        true_positives = np.cumsum(weights, axis=1)
        false = np.zeros((len(weights), len(negatives) + 1))
        np.cumsum(self.weights.take(negatives, axis=1), axis=1, out=false[:, 1:])
        own, others = places[positives], places[negatives]
        if not _starts_of_ties(own).all():
            true_positives = true_positives.take(
                own.searchsorted(own, "right") - 1, axis=1
            )
        lower, upper = others.searchsorted(own), others.searchsorted(own, "right")
        above = false.take(lower, axis=1)
        at_least = above if np.array_equal(lower, upper) else false.take(upper, axis=1)
        standing = Standing(true_positives, above, at_least, false[:, -1:])
        return np.einsum("ij,ij->i", weights, credit(standing))

    def one(self, index: int) -> tuple[slice, np.ndarray]:
        """One sample's rows and their weights, for a metric not made of sums."""
        return slice(None), self.weights[index]


class WithoutEach:
    """The jackknife's samples: sample i is all the rows but row i.

    Each sum is the total minus one row's part, so all of them take linear time.
    """

    def __init__(self, weights: np.ndarray) -> None:
        self.weights = weights
        self.total = weights.sum() - weights

    def sum(self, values: np.ndarray) -> np.ndarray:
        """Each sample's weighted sum of `values`."""
        weighted = values * self.weights
        return weighted.sum() - weighted

    def count(self, codes: np.ndarray, n_codes: int) -> np.ndarray:
        """The weight of each code in each sample."""
        counts = np.tile(np.bincount(codes, self.weights, n_codes), (len(codes), 1))
        counts[np.arange(len(codes)), codes] -= self.weights
        return counts

    def scatter(self, values: np.ndarray) -> np.ndarray:
        """Each sample's weighted sum of squares about its own mean."""
        centred = values - np.average(values, weights=self.weights)
        scatter = self.sum(centred**2) - self.sum(centred) ** 2 / self.total
        return np.where(scatter > 1e-12 * (self.weights @ centred**2), scatter, 0.0)

    def concordance(self, positive: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """The weight of (positive, negative) pairs in order; ties count a half."""
        level, positives, negatives = tally(positive, scores, self.weights)
        beaten_by = np.cumsum(positives) - positives / 2
        beats = negatives.sum() - np.cumsum(negatives) + negatives / 2
        own = np.where(positive, beats[level], beaten_by[level])
        return positives @ beats - self.weights * own


# A formula that needs more than `WithoutEach` offers has its own `leave_one_out`.
Samples = Segments | Reweightings


def tally(
    positive: np.ndarray, scores: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's place among the distinct scores, from the highest, and the weight of
    the positives and of the negatives at each place."""
    level = np.unique(-scores.astype(float), return_inverse=True)[1]
    positives = np.bincount(level, weights * positive)
    return level, positives, np.bincount(level, weights * ~positive)


def _sums_before(values: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """The sum of the earlier values of the same sample."""
    before = np.cumsum(values) - values
    return before - before[np.flatnonzero(_starts_of_ties(sample))][sample]


def _starts_of_ties(ordered: np.ndarray) -> np.ndarray:
    return np.concatenate([[True], ordered[1:] != ordered[:-1]])
