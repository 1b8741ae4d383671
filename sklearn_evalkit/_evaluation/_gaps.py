"""A subgroup's score less that of other rows, with its interval and its test."""

import math
from dataclasses import replace

import numpy as np

from .._uncertainty import Estimate, subtract
from ..stats._test_result import symmetric_pvalue
from ..stats._time_series import block_starts
from ._score_of_rows import Scored


def gap_between(
    own: Scored, other: Scored, value: float, units: np.ndarray | None
) -> Estimate:
    """`own` less `value`, which is the score of `other` or of nearly the same rows.

    `units` has each row's group or time, if the two sides may share those.
    """
    if math.isnan(value):
        return Estimate()
    correlation = 0.0
    if own.inferred.method and other.inferred.method:
        correlation = 0.0 if units is None else _correlation(own, other, units)
        correlation = _with_shared_runs(correlation, own, other)
    gap = subtract(own.inferred, other.inferred, correlation)
    return replace(gap, estimate=own.inferred.estimate - value, notes=())


def gap_pvalue(gap: Estimate, own: Scored, other: Scored) -> float:
    """The interval's own p-value; for an unbounded loss, at least that of a pooled t.

    A scan tests far out in the tails. There a small subgroup that missed the rare large
    losses by chance would seem both better than the others and precisely known.
    """
    pvalue, sides = gap.pvalue(), (own, other)
    if math.isnan(pvalue) or np.isfinite(gap.bounds).all():
        return pvalue
    errors = math.hypot(own.inferred.standard_error, other.inferred.standard_error)
    # Only the units' own variance grows as a subgroup shrinks; that of refits does not.
    parts = [side.contributions for side in sides]
    variances = [np.sum(one.unit_totals**2) for one in parts if one is not None]
    if len(variances) < 2 or not (sum(variances) and 0 < gap.standard_error < math.inf):
        return pvalue
    sizes = np.array([side.n_trials for side in sides])
    pooled = math.sqrt(sizes**2 @ variances / sizes.prod())
    statistic = gap.estimate / (pooled * gap.standard_error / errors)
    return max(pvalue, symmetric_pvalue(statistic, gap.df, "two-sided"))


def _correlation(own: Scored, other: Scored, units: np.ndarray) -> float:
    """The correlation of two scores, from each shared unit's part in them."""
    totals, is_present = np.zeros((2, 2, units.max() + 1))
    is_own = np.zeros(len(units), dtype=bool)
    for index, side in enumerate((own, other)):
        if (parts := side.contributions) is None:
            return 0.0
        assert side.rows is not None
        rows = side.rows[parts.rows]
        deviations = np.where(is_own[rows], 0, parts.deviations)
        totals[index] = np.bincount(units[rows], deviations, totals.shape[1])
        is_present[index, units[rows]], is_own[rows] = 1, True
    if own.sides[0].plan.design.ordered:
        totals = totals[:, is_present.any(axis=0)]
        totals = np.add.reduceat(totals, block_starts(totals[0] - totals[1]), axis=1)
    (first, shared), (_, second) = totals @ totals.T
    if not first or not second:
        return 0.0
    return float(np.clip(shared / math.sqrt(first) / math.sqrt(second), -1, 1))


def _with_shared_runs(correlation: float, own: Scored, other: Scored) -> float:
    """The correlation, allowing for runs that are good or bad on both sides."""
    first, second = own.inferred.runs, other.inferred.runs
    if first is None or second is None or not first.total * second.total:
        return correlation
    of_runs = sum(
        np.cov([run.value for run in a.runs], [run.value for run in b.runs])[0, 1]
        / len(a.runs)
        for a, b in zip(own.sides, other.sides, strict=True)
        if len(a.runs) > 1
    )
    most = math.sqrt(first.of_runs * second.of_runs)
    shared = correlation * math.sqrt(first.of_items * second.of_items)
    shared += min(max(of_runs, -most), most)
    return shared / math.sqrt(first.total * second.total)
