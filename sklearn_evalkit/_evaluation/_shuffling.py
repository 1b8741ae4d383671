"""How the targets may be rearranged if the features say nothing about them.

A permutation test is exact only if the permuted data are as likely as the real data
under its null hypothesis. So the targets are not moved across anything else that they
may depend on: groups, group sizes, weights, or their neighbours in a series.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from scipy.special import gammaln

from .._splits import Dataset

# With fewer, no outcome could reach a p-value of 0.05.
_MIN_ARRANGEMENTS = 20
# Sizes or weights within this ratio of each other count as alike.
_ALIKE_RATIO = 1.1
# Groups are matched in pairs or, if that leaves few arrangements, in fours.
_GROUPS_PER_STRATUM = (2, 4)
_AMPLE_ARRANGEMENTS = 100
_MAX_BINS = 10
# Lag-1 autocorrelations count from this many standard errors. The features' bar is the
# higher, since it is for the largest of many.
_TARGET_Z, _FEATURE_Z = 2.0, 3.5
_MAX_FEATURES_CHECKED = 100


class Shuffler:
    """Draws each row's *source*: the row whose target it takes.

    Units (rows, or groups with one target each) trade targets within `strata`. In a
    series, each stratum's targets are instead shifted cyclically, which keeps their
    autocorrelation. `moves_weights` says whether the weights go with the targets.
    """

    def __init__(self, data: Dataset) -> None:
        self.data, self.targets = data, number_rows(data.targets)
        groups, weights = data.units.of_row, data.sample_weight
        # Duplicates nearly always share their target, and must keep sharing it.
        self.within_groups = not (
            data.groups_are_duplicates or _is_constant(self.targets, within=groups)
        )
        self.unit_of_row = np.arange(data.n_samples) if self.within_groups else groups
        self.first_rows = np.unique(self.unit_of_row, return_index=True)[1]
        are_rows = len(self.first_rows) == data.n_samples
        follows_class = weights is not None and data.codes is not None
        follows_class = follows_class and _is_constant(weights, within=self.targets)
        self.moves_weights = weights is not None and (are_rows or follows_class)

        series = groups if self.within_groups else np.zeros_like(groups)
        self.shifts = are_rows and _is_serially_dependent(data, self.targets, series)
        self.strata = series[self.first_rows]
        self.matched_on: list[str] = []
        is_free = not (self.shifts or self.within_groups)
        if is_free and not are_rows:
            self._match_groups(None if follows_class else weights)
        elif is_free and weights is not None and np.ptp(weights) and not follows_class:
            self.strata, self.matched_on = _weight_strata(weights, data), ["weight"]
        self._require_enough_arrangements()

    def describe(self) -> str:
        """What the targets move between, in words."""
        if self.shifts:
            return "along each group" if self.within_groups else "along the rows"
        if self.within_groups:
            return "within each group"
        units = "rows" if self.data.groups is None else "whole groups"
        similar = " and ".join(self.matched_on)
        return f"between {units}" + (similar and f" of similar {similar}")

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """Each row's source."""
        in_order = np.argsort(self.strata, kind="stable")
        if self.shifts:
            sizes, stratum = np.bincount(self.strata), self.strata[in_order]
            start = (np.cumsum(sizes) - sizes)[stratum]
            places = np.arange(len(start)) - start + rng.integers(sizes)[stratum]
            moved = in_order[start + places % sizes[stratum]]
        elif self.within_groups or self.matched_on:
            moved = np.lexsort((rng.random(len(in_order)), self.strata))
        else:
            moved = rng.permutation(len(in_order))
        sources = np.empty_like(in_order)
        sources[in_order] = self.first_rows[moved]
        return sources[self.unit_of_row]

    def _match_groups(self, weights: np.ndarray | None) -> None:
        """Make strata of the groups that have a similar size and mean weight."""
        sizes = np.bincount(self.unit_of_row)
        traits: dict[str, np.ndarray] = {"size": sizes}
        if weights is not None:
            traits["weight"] = np.bincount(self.unit_of_row, weights) / sizes
        for fewest in _GROUPS_PER_STRATUM:
            self.strata, self.matched_on = np.zeros_like(sizes), []
            for name, values in traits.items():
                finer = np.empty_like(self.strata)
                for stratum in np.unique(self.strata):
                    members = self.strata == stratum
                    finer[members] = _similar(values[members], fewest)
                if finer.any():
                    self.strata = number_rows(np.c_[self.strata, finer])
                    self.matched_on.append(name)
            if self._count_arrangements() >= _AMPLE_ARRANGEMENTS:
                return

    def _count_arrangements(self) -> int:
        """The number of ways to arrange the targets, up to some thousands."""
        sizes = np.bincount(self.strata)
        cells = number_rows(np.c_[self.strata, self.targets[self.first_rows]])
        log_count = gammaln(sizes + 1).sum() - gammaln(np.bincount(cells) + 1).sum()
        if self.shifts:
            log_count = min(log_count, np.log(sizes).sum())
        return round(np.exp(min(log_count, 10)))

    def _require_enough_arrangements(self) -> None:
        if (count := self._count_arrangements()) >= _MIN_ARRANGEMENTS:
            return
        noun = self.data.units.noun
        fix = f"Provide more {noun}s."
        if self.data.groups_are_duplicates:
            fix = "Each row and its duplicates form a group here: drop the duplicates."
        elif "size" in self.matched_on:
            fix = (
                "A model can beat chance from the groups' sizes alone if they go with "
                "the target. Keep the same number of rows of each group, or add groups."
            )
        elif self.matched_on:
            fix = f"Leave out sample_weight, or provide more {noun}s."
        raise ValueError(
            f"There are too few {noun}s to permute: the targets of these "
            f"{self.data.units.count} can be arranged {self.describe()} in only "
            f"{count} way{'s' * (count != 1)}, so no p-value could reach 0.05. {fix}"
        )


def number_rows(table: np.ndarray) -> np.ndarray:
    """A number for each row, equal where the rows are."""
    numbers = np.zeros(len(table), dtype=np.intp)
    for column in table.reshape(len(table), -1).T:
        values, codes = np.unique(column, return_inverse=True)
        numbers = np.unique(numbers * len(values) + codes, return_inverse=True)[1]
    return numbers


def _is_constant(values: Any, within: np.ndarray) -> bool:
    _, first, codes = np.unique(within, return_index=True, return_inverse=True)
    return bool(np.array_equal(values, values[first][codes]))


def _similar(values: np.ndarray, fewest: int) -> np.ndarray:
    """Number runs of the sorted values, each of at least `fewest` values.

    Values that are nearly equal stay in one run, however many they are.
    """
    ordered, edges = np.sort(values), [0]
    while edges[-1] + 2 * fewest <= len(values):
        largest = max(
            _ALIKE_RATIO * ordered[edges[-1]], ordered[edges[-1] + fewest - 1]
        )
        end = int(np.searchsorted(ordered, largest, side="right"))
        if end + fewest > len(values):
            break
        edges.append(end)
    return np.searchsorted(ordered[edges], values, side="right") - 1


def _target_bins(data: Dataset, n_bins: int) -> np.ndarray:
    """Each row's class, or the quantile bin of its (first) target."""
    if data.codes is not None:
        return data.codes
    ranks = number_rows(data.y.reshape(data.n_samples, -1)[:, 0])
    counts = np.bincount(ranks)
    return number_rows(((np.cumsum(counts) - counts) * n_bins // len(ranks))[ranks])


def _centered(values: np.ndarray, within: np.ndarray) -> np.ndarray:
    return values - (np.bincount(within, values) / np.bincount(within))[within]


def _weight_strata(weights: np.ndarray, data: Dataset) -> np.ndarray:
    """Quantile bins of the weights, taken among rows with a similar target.

    Moving each weight with its target is exact if the weights go with the target. These
    strata are for weights that go with the features. Each has the same mix of targets,
    so they cost no power even if the weights follow the target closely.
    """
    n_bins = min(_MAX_BINS, math.isqrt(len(weights)) // 2 + 1)
    bins = _target_bins(data, n_bins)
    tie_breaks = np.random.default_rng(0).random(len(weights))
    places = np.argsort(np.lexsort((tie_breaks, weights, bins)))
    counts = np.bincount(bins)
    ranks = places - (np.cumsum(counts) - counts)[bins]
    return number_rows(((ranks + 0.5) * n_bins) // counts[bins])


def _is_serially_dependent(
    data: Dataset, targets: np.ndarray, series: np.ndarray
) -> bool:
    """Whether neighbouring rows are alike in both their targets and their features.

    One alone does no harm. The features are taken net of the target, since rows that
    are merely sorted by class also have similar neighbours.
    """
    order = np.argsort(series, kind="stable")
    are_neighbours = np.diff(series[order]) == 0
    first, second = order[:-1][are_neighbours], order[1:][are_neighbours]

    def z_score(*columns: np.ndarray) -> float:
        """The lag-1 autocorrelation over its standard error under independence."""
        centered = np.array([_centered(column, series) for column in columns])
        variances = np.mean(centered**2, axis=1)
        products = centered[:, first] * centered[:, second]
        # Centering makes even independent neighbours correlate, by -1 / (size - 1).
        sizes = np.bincount(series)[series[first]]
        products += (centered[:, first] ** 2 + centered[:, second] ** 2) / (
            2 * sizes - 2
        )
        scale = np.sqrt(len(first) * np.sum(variances**2))
        return float(products.sum() / scale) if scale > 0 else 0.0

    if data.codes is None:
        of_targets = z_score(1.0 * targets)
        # A table that is sorted by its target is no series.
        steps = targets[second] - targets[first]
        if (steps >= 0).all() or (steps <= 0).all():
            return False
    else:
        largest = np.argsort(-np.bincount(targets))[:_MAX_BINS]
        of_targets = z_score(*(1.0 * (targets == label) for label in largest))
    if of_targets < _TARGET_Z:
        return False
    bins = _target_bins(data, math.isqrt(data.n_samples))
    # Ranks, so that outliers and missing values do no harm.
    ranks = map(number_rows, _numeric_columns(data.X))
    return any(z_score(_centered(1.0 * column, bins)) > _FEATURE_Z for column in ranks)


def _numeric_columns(X: Any) -> Iterator[np.ndarray]:
    """Some evenly spaced columns of a dense table, where they hold numbers."""
    try:
        table = np.asarray(X)
    except ValueError:  # rows of unequal shapes
        return
    if table.ndim >= 2:
        table = table.reshape(len(table), -1)
        for column in table.T[:: -(-table.shape[1] // _MAX_FEATURES_CHECKED) or 1]:
            with suppress(TypeError, ValueError):
                yield column.astype(float)
