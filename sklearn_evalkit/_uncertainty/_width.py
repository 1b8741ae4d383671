"""The uncertainty of the width of prediction intervals, which does not read y.

A loss varies mostly with the tested rows. A width is set by the training rows, and may
be the same for every tested one, so the variance between rows says little about it.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from .._notes.data import width_is_constant, width_is_refitted_over_time
from ._contributions import Contributions
from ._estimate import Estimate
from ._transforms import Transform
from ._units import independent_units


def estimate_of_width(*scores: Any) -> Estimate | None:
    """One model's width, or the difference of two; None where the usual rule holds."""
    formula = scores[0].metric.formula
    if formula is None or not formula.is_width or not scores[0].plan.design.variance:
        return None
    own = [score.contributions for score in scores]
    if (
        own[0] is None
        or own[-1] is None
        or not np.array_equal(own[0].rows, own[-1].rows)
    ):
        return None
    parts = own[0] if len(own) == 1 else own[0] - own[-1]
    plan, parts = parts.plan, parts.without_weightless()
    if np.allclose(parts.values, parts.estimate, rtol=1e-6, atol=1e-12):
        return Estimate(estimate=parts.estimate, notes=(width_is_constant(),))
    if len(plan) == 1:
        return None
    if plan.design.ordered:
        return Estimate(estimate=parts.estimate, notes=(width_is_refitted_over_time(),))
    # The training rows' effect is left to the jackknife over fits.
    inferred = independent_units(plan, parts.data).estimate(
        replace(parts, training=None)
    )
    if inferred.method is None:
        return inferred
    return replace(
        inferred,
        standard_error=math.sqrt(inferred.standard_error**2 + _variance_of_fit(parts)),
        df=min(inferred.df or math.inf, len(plan) - 1),
        transform=Transform(),
        method="jackknife t over fits",
    )


def _variance_of_fit(parts: Contributions) -> float:
    """The delete-d jackknife (Shao and Wu 1989), with each fit as one replicate.

    A fit's shift is measured against the other fits of the same rows. Rows that are
    tested once have none, so there the differences between rows count too.
    """
    values, plan = parts.values, parts.plan
    n_others = np.bincount(parts.rows)[parts.rows] - 1
    of_others = np.bincount(parts.rows, values)[parts.rows] - values
    expected = np.where(n_others, of_others / np.maximum(n_others, 1), parts.estimate)
    sizes = np.bincount(parts.splits, parts.weights)
    shifts = np.bincount(parts.splits, parts.weights * (values - expected))
    spread = float(np.mean((shifts[sizes > 0] / sizes[sizes > 0]) ** 2))
    if plan.design.resamples:  # a bootstrap's fits vary as fits on new data do
        return spread
    return spread * float(plan.train_sizes.mean() / plan.test_sizes.mean())
