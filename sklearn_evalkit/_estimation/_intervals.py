"""The table of the intervals that have a name, with the splits that they add."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from .._predictions import Metric
from .._splits import (
    OTHER,
    Plan,
    halves_plan,
    plan_from_splits,
    require_scorable_splits,
)
from .._uncertainty import (
    Average,
    Estimate,
    conservative_t,
    conservative_z,
    corrected_t,
    nested_cv,
    wald,
)
from .._utils._arrays import distinct
from ._base import PlannedMethod
from ._held_out import leaves_one_out


def _halves(planned: PlannedMethod, metrics: Sequence[Metric]) -> Plan:
    return halves_plan(planned.data, planned.plan, metrics, planned.seed)


def _pairs_of_folds(planned: PlannedMethod, metrics: Sequence[Metric]) -> Plan:
    """One fit without each pair of folds serves as an inner fit for both."""
    plan, n_folds = planned.plan, planned.plan.n_folds
    if n_folds < 3 or _fewest_units(planned) < 2:
        raise ValueError(
            "interval='nested_cv' needs at least 3 folds, each of 2 or more "
            f"{planned.data.units.noun}s, but cv gave {plan.describe()} of "
            f"{planned.data.units.count}. Pass another cv, or use 'corrected_t'."
        )
    rows = np.arange(plan.n_samples)
    tests = (
        np.concatenate([plan.test(start + first), plan.test(start + second)])
        for start in range(0, len(plan), n_folds)
        for first, second in itertools.combinations(range(n_folds), 2)
    )
    splits = ((np.delete(rows, test), test) for test in tests)
    return plan_from_splits(splits, len(rows), OTHER)


def _fewest_units(planned: PlannedMethod) -> int:
    unit_of_row = planned.data.units.of_row
    return min(len(distinct(unit_of_row[test])) for _, test in planned.plan)


@dataclass(frozen=True)
class NamedInterval:
    """One row of the table. `extra_plan` draws the splits that it adds.

    Without `compute` it is the default. A `conservative` interval is widened where it
    rests on few errors.
    """

    compute: Callable[[Average], Estimate] | None
    accepts: Callable[[Plan, bool], bool]
    needs: str
    pointwise: bool = False
    conservative: bool = False
    extra_plan: Callable[[PlannedMethod, Sequence[Metric]], Plan] | None = None


def _is_kfold(plan: Plan, one_out: bool) -> bool:
    return plan.is_kfold and not one_out


def _is_resampled(plan: Plan, one_out: bool) -> bool:
    return plan.design.holds_out and plan.design.exchangeable


INTERVALS = {
    "adaptive_t": NamedInterval(None, _is_resampled, "k-fold or repeated holdout"),
    "corrected_t": NamedInterval(
        corrected_t,
        _is_resampled,
        "k-fold or repeated holdout",
    ),
    "conservative_t": NamedInterval(
        conservative_t, _is_kfold, "k-fold", conservative=True
    ),
    "conservative_z": NamedInterval(
        conservative_z,
        lambda plan, one_out: plan.is_holdout or _is_kfold(plan, one_out),
        "k-fold or repeated holdout",
        conservative=True,
        extra_plan=_halves,
    ),
    "nested_cv": NamedInterval(
        nested_cv, _is_kfold, "k-fold", pointwise=True, extra_plan=_pairs_of_folds
    ),
    "wald": NamedInterval(
        wald,
        lambda plan, _: plan.design.partitions,
        "k-fold or leave-one-out",
        pointwise=True,
    ),
}


def check_interval(
    name: str, planned: PlannedMethod, metrics: Sequence[Metric]
) -> None:
    """Refuse a named interval that the method, the plan or a metric cannot give."""
    row, plan = INTERVALS[name], planned.plan
    if planned.name not in ("cv", "holdout", "repeated_holdout", "loo"):
        raise ValueError(
            f"interval={name!r} needs {row.needs}, and does not apply to "
            f"method={planned.name!r}. Use interval='auto', or method='cv'."
        )
    if len(plan) < 2 or not row.accepts(plan, leaves_one_out(planned)):
        advice = (
            plan.design.advice or "Use interval='auto', or method='cv' with cv=None."
        )
        raise ValueError(
            f"interval={name!r} needs {row.needs}, but the plan is {plan.describe()}. "
            f"{advice}"
        )
    for metric in metrics:
        if row.pointwise and not metric.pointwise:
            raise ValueError(
                f"interval={name!r} needs a metric that is a mean over rows, such as "
                f"'error', 'mse' or 'brier', and {metric.name!r} is not. Use "
                "'auto' or 'corrected_t'."
            )
    if name in ("conservative_t", "nested_cv"):
        require_scorable_splits(plan, planned.data, metrics)
