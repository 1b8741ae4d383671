"""A subgroup's score less that of other rows, with its interval and its test."""

import math
from dataclasses import replace

import numpy as np

from .._uncertainty import Estimate, subtract
from ..stats._time_series import block_starts
from ._score_of_rows import Scored


def gap_between(own: Scored, other: Scored, units: np.ndarray | None) -> Estimate:
    """`units` has each row's group or time, if the two sides may share those."""
    correlation = 0.0
    if units is not None and own.found.method and other.found.method:
        correlation = _correlation(own, other, units)
    gap = replace(subtract(own.found, other.found, correlation), notes=())
    if other.stands_for is None:
        return gap
    if math.isnan(other.stands_for):
        return Estimate()
    return replace(gap, estimate=own.found.estimate - other.stands_for)


def gap_pvalue(gap: Estimate, own: Scored, other: Scored) -> float:
    return gap.pvalue()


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
