"""The variance where only the score of each split is known."""

from dataclasses import replace

import numpy as np

from .._notes.estimating import only_split_scores
from .._predictions import Metric
from .._splits import Plan
from ..stats._interval_result import Bounds
from ..stats._one_model._resampling_intervals import EXPECTED_SCORE
from ..stats._standard_errors import corrected_standard_error
from ._adaptive_t import effective_count
from ._blocks import blocks_of_splits
from ._estimate import Estimate, no_interval
from ._pooling import has_groups
from ._units import independent_units

TOO_FEW_SPLITS = "fewer than 2 splits have a score."
NO_DESIGN = (
    "these splits form no standard design, so the dependence between their scores is "
    "unknown."
)


def from_split_scores(
    scores: np.ndarray, plan: Plan, metric: Metric, estimate: float, bounds: Bounds
) -> Estimate:
    """The conservative t, which takes no credit for testing a row more than once.

    `scores` are one model's, or the differences of two; NaN where there is none.
    """
    if plan.design.ordered and not np.isnan(scores).all():
        return blocks_of_splits(scores, plan, metric, estimate, bounds)
    if not plan.design.exchangeable:
        return no_interval(NO_DESIGN, estimate)
    scores = scores[~np.isnan(scores)]
    if len(scores) < 2:
        return no_interval(TOO_FEW_SPLITS, estimate)
    n_test = plan.test_sizes.mean()
    n_train = (
        plan.n_samples - n_test if plan.design.resamples else plan.train_sizes.mean()
    )
    uncredited = max(n_test / plan.n_samples - 1 / len(scores), 0)
    inferred = Estimate(
        estimate=estimate,
        standard_error=corrected_standard_error(
            scores, 1, n_test / n_train + uncredited
        ),
        df=len(scores) - 1,
        bounds=bounds,
        method="conservative t",
        covers=EXPECTED_SCORE,
        notes=(only_split_scores(),) if metric.data.is_classifier else (),
    )
    if not has_groups(plan, metric):
        return inferred
    shares = np.bincount(
        metric.data.units.of_row[plan.test_rows], 1 / plan.test_sizes[plan.split_of_row]
    )
    if (note := independent_units(plan, metric.data).too_few(shares)) is not None:
        return Estimate(estimate=estimate, notes=(note,))
    return replace(inferred, df=round(min(len(scores), effective_count(shares)) - 1, 6))
