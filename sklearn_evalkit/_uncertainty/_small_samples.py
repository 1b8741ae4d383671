"""Keeping an interval honest when it rests on a handful of errors.

A standard error measured on few errors is smallest just when the sample was luckiest,
and is zero when there was no error at all. Wilson's interval for a rate, and a t on the
log scale for a loss, let the spread grow with the true value.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from .._predictions import Metric, PredictionBatch, PredictionRecord
from .._utils._estimators import last_step
from .._utils._result import format_count
from ..stats._interval_result import DEGENERATE, clip
from ._estimate import Estimate
from ._transforms import Log, Scheffe, Wilson

# The textbook condition for the normal approximation to a binomial count.
_FEW_EVENTS = 10
_TOO_FEW_EVENTS = 5
_FEW_LOSSES = 50
_NO_TRIALS = 1e-30  # for which Wilson's interval is the whole range


def allow_for_few_errors(
    found: Estimate, metric: Metric, tested: PredictionBatch, *, widen: bool = True
) -> Estimate:
    """Take in a wider interval if there is little to go on.

    Without `widen`, as for a published formula, only one of no width is changed.
    """
    if (ends := found.interval(0.95)) is None:
        return found
    lowest, highest = metric.bounds
    no_width = ends.high - ends.low <= 1e-12 * abs(found.estimate)
    weights = None if metric.weights is None else metric.weights[tested.rows]
    rows = np.flatnonzero(np.bincount(tested.rows, weights))
    n_units = int(np.count_nonzero(np.bincount(metric.data.units.of_row[rows])))
    floor = replace(found, floors=())
    if widen and (k := metric.n_fitted):
        found = found.widened_to(
            replace(floor, transform=Scheffe(k), method="Scheffé's")
        )
    if not np.isfinite(highest - lowest):
        if no_width:
            return found.cautioning(DEGENERATE)
        if not (widen and 0 in metric.bounds and 2 <= n_units < _FEW_LOSSES):
            return found
        # A few rows miss the rare large losses that new data will have.
        df = n_units - 1
        return found.widened_to(
            replace(floor, df=df, transform=Log(), method="a log-scale t")
        )

    share = clip((found.estimate - lowest) / (highest - lowest), (0, 1))
    n_trials = _effective_trials(metric, rows, tested)
    n_events = n_trials * min(share, 1 - share) + 1e-9
    if not (no_width or widen) and n_events < _TOO_FEW_EVENTS:
        return found.cautioning(
            f"The {found.method} interval rests on the equivalent of fewer than "
            f"{_TOO_FEW_EVENTS} errors or successes, and is then often too narrow. The "
            "default, 'auto', allows for that."
        )
    is_scant = n_events < _FEW_EVENTS or _hits_one_class(metric, rows, tested)
    if not (no_width or (widen and is_scant)):
        return found
    n_trials = min(n_trials, n_units) if no_width else n_trials
    wider = found.widened_to(
        replace(floor, transform=Wilson(n_trials), method="Wilson's")
    )
    if not no_width:
        return wider
    note = (
        f"The {found.method} interval is degenerate, as the scores show no variation. "
        f"Wilson's for {n_trials:.0f} trials stands in for it."
    )
    return wider.noting(note) if widen else wider.cautioning(note)


def _hits_one_class(metric: Metric, rows: np.ndarray, tested: PredictionBatch) -> bool:
    """Whether a score over the classes rests on a few hits outside the commonest.

    An MCC or a BER is then mid-range, and yet as steady as a rate of 0.
    """
    if (
        not (metric.needs_every_class and metric.reads_labels)
        or metric.pos_label is not None
    ):
        return False
    counts = slice(None) if metric.weights is None else metric.weights[tested.rows] > 0
    truth = metric.data.targets[tested.rows][counts]
    hits = np.bincount(truth, truth == tested.responses["predict"][counts])
    return bool((hits.sum() - hits.max()) * len(rows) / len(truth) < _TOO_FEW_EVENTS)


def fewest_of_a_class(metric: Metric) -> tuple[Any, float]:
    """The class that is in the fewest units, and their number, if that matters."""
    data = metric.data
    if not metric.needs_every_class or data.classes is None:
        return None, math.inf
    codes, n_classes = data.targets, len(data.classes)
    if data.group_codes is not None:
        codes = np.unique(data.group_codes * n_classes + codes) % n_classes
    counts = np.bincount(codes)
    rarest = int(np.where(counts, counts, len(codes) + 1).argmin())
    return data.classes.tolist()[rarest], int(counts[rarest])


def lone_tree_cautions(*records: PredictionRecord) -> tuple[str, ...]:
    """A caution for the one kind of instability that no held-out loss can show."""
    trees = DecisionTreeClassifier, DecisionTreeRegressor
    if not any(
        record.plan.design.one_row_out
        and isinstance(last_step(record.estimator), trees)
        for record in records
    ):
        return ()
    return (
        "Leaving out one row hardly changes a tree, so this cannot show how much "
        "another sample would. The uncertainty may be far too small. Use repeated "
        "k-fold cross-validation, the default.",
    )


def small_class_cautions(metric: Metric) -> list[str]:
    """A caution for tests of a metric that rests on a class of a few rows or groups."""
    label, count = fewest_of_a_class(metric)
    if count >= _FEW_EVENTS:
        return []
    return [
        f"Class {label!r} has only {format_count(int(count), metric.data.units.noun)}. "
        f"On so few, tests of {metric.name} can call equal models different too often, "
        "even the conservative ones. Confirm a finding on more data."
    ]


def _effective_trials(
    metric: Metric, rows: np.ndarray, tested: PredictionBatch
) -> float:
    """The number of coin flips whose mean would vary as much as the metric."""
    weights = np.ones(len(rows)) if metric.weights is None else metric.weights[rows]
    classes, counted = np.zeros(len(rows), dtype=np.intp), 1.0
    if metric.is_predictive_value:
        # Its trials are the rows predicted to be of the class, however few.
        counted = float(metric.trials(tested).sum() / np.isin(tested.rows, rows).sum())
    elif metric.needs_every_class:
        classes = metric.data.targets[rows]
        if metric.formula is not None:
            weights = weights * metric.formula.trials(classes, classes)
    totals, squares = np.bincount(classes, weights), np.bincount(classes, weights**2)
    present = totals > 0
    if not present.any():
        return 1.0
    # Kish's effective size in each class, combined as for a mean over the classes.
    inverse_sizes = squares[present] / totals[present] ** 2
    return max(counted * float(present.sum() ** 2 / inverse_sizes.sum()), _NO_TRIALS)
