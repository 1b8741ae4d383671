"""Estimates from held-out rows alone: holdout, k-fold and leave-one-out."""

from collections.abc import Sequence

import numpy as np

from .._notes import Note
from .._notes import estimating as say
from .._predictions import Metric, Predictions, require_poolable
from .._splits import require_scorable_splits
from .._uncertainty import (
    Estimate,
    HeldOutScore,
    mean_score,
    must_pool,
    should_pool,
    undefined_notes,
)
from ._base import PlannedMethod

_FEW_TEST_ROWS = 10


class UndefinedOnTrainingRows(ValueError):
    """The method needs a training score, and the metric has none."""


def leaves_one_out(planned: PlannedMethod) -> bool:
    """Whether each split tests one row, or one group by the method's own choice."""
    return planned.plan.design.one_row_out or planned.name in ("loo", "jackknife")


def check_held_out(planned: PlannedMethod, metrics: Sequence[Metric]) -> None:
    plan = planned.plan
    if (
        planned.pooled
        and plan.design.ordered
        and any(m.needs_two_rows for m in metrics)
    ):
        raise ValueError(
            "These splits go forward in time, so a pooled R² would take a trend across "
            "the test sets for skill. Leave pooled=None, which pools within them."
        )
    is_pooled = should_pool if planned.pooled is None else must_pool
    for metric in metrics:
        if not (planned.pooled or is_pooled(plan, metric)):
            require_scorable_splits(plan, planned.data, [metric])
            continue
        require_poolable(plan, metric)
        if metric.ranks_rows and leaves_one_out(planned):
            raise ValueError(
                f"{metric.name} cannot be estimated by leaving out one group at a "
                "time: pooling the scores of so many different fits is biased. Use "
                "method='cv', whose folds keep groups whole."
            )


def held_out_estimate(
    planned: PlannedMethod, fits: Predictions, metric: Metric
) -> Estimate:
    extra = fits.extra.get(fits.main.name)
    score = HeldOutScore.of(
        fits.main, metric, planned.pooled, seed=planned.seed, extra=extra
    )
    value = score.value
    notes: tuple[Note, ...] = ()
    if not (score.pooled or score.within_windows) and score.split_scores is not None:
        undefined = undefined_notes(score.split_scores, fits.main, metric)
        notes = undefined + _tiny_tests(planned, metric)
    return Estimate(
        estimate=value,
        held_out=score,
        split_scores=score.split_scores,
        detail=score.describe(),
        notes=notes,
    )


def _tiny_tests(planned: PlannedMethod, metric: Metric) -> tuple[Note, ...]:
    """On m normal rows, 1 - R² is too large by m / (m - 3) on average."""
    size = round(planned.plan.test_sizes.mean())
    if not metric.needs_two_rows or size >= _FEW_TEST_ROWS:
        return ()
    return (say.too_few_test_rows(metric.name, size),)


def resubstitution_estimate(
    planned: PlannedMethod, fits: Predictions, metric: Metric
) -> Estimate:
    scores = fits.main.split_scores(metric)
    value = mean_training_score(scores, metric)
    return Estimate(estimate=value, split_scores=scores, terms={"apparent": value})


def apparent_score(fits: Predictions, metric: Metric) -> float:
    """The score of the fit on all rows, on those rows."""
    return mean_training_score(fits.on_all_rows.split_scores(metric), metric)


def mean_training_score(scores: np.ndarray, metric: Metric) -> float:
    """The mean of scores that rest on training rows; or a refusal, if all are NaN."""
    if np.isnan(scores).all():
        cause = metric.why_undefined("Check the scorer.")
        raise UndefinedOnTrainingRows(
            f"{metric.name!r} is NaN on every split that scores a model on the rows "
            f"that it was fitted on, and this method needs that score. {cause} To "
            "score held-out rows alone, use cross-validation or method='oob'."
        )
    return mean_score(scores, metric)
