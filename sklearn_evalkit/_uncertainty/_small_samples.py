"""Intervals that rest on a handful of errors.

A standard error measured on few errors is smallest just when the sample was luckiest,
and is zero when there was no error at all. Wilson's interval for a rate, and a t on the
log scale for a loss, let the spread grow with the true value.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from .._notes import Note
from .._notes import intervals as notes
from .._predictions import Metric, PredictionBatch
from .._utils._arrays import distinct
from .._utils._warnings import capture_warnings
from ..stats._interval_result import Bounds, clip
from ._estimate import Estimate
from ._reweighting import score_counts
from ._transforms import Counts, Log, Scheffe, Transform, Wilson

# The textbook condition for the normal approximation to a binomial count.
_FEW_EVENTS = 10
_TOO_FEW_EVENTS = 5
_FEW_LOSSES = 50
_NO_TRIALS = 1e-30  # for which Wilson's interval is the whole range


def allow_for_few_errors(
    inferred: Estimate, metric: Metric, tested: PredictionBatch, *, widen: bool = True
) -> Estimate:
    """Widen the interval to one made for few errors, if there is little to go on.

    Without `widen`, as for a published formula, only one of no width is changed.
    """
    if (ends := inferred.interval(0.95)) is None:
        return inferred
    lowest, highest = metric.bounds
    no_width = ends.high - ends.low <= 1e-12 * abs(inferred.estimate)
    rows = _counted_rows(metric, tested)
    n_units = int(np.count_nonzero(np.bincount(metric.data.units.of_row[rows])))

    def widened(transform: Transform, method: str, **changes: Any) -> Estimate:
        plain = replace(inferred, floors=(), **changes)
        return inferred.widened_to(replace(plain, transform=transform, method=method))

    if widen and metric.n_fitted:
        inferred = widened(Scheffe(metric.n_fitted), "Scheffé's")
    if widen and metric.counts_events and not metric.is_proportion:
        # A score may be mid-range and yet rest on a few hits, or a few costly errors.
        step = step_of_one_row(metric, tested)
        if inferred.standard_error < math.sqrt(_FEW_EVENTS) * step:
            steps = step, step
            if metric.pointwise and step:  # one more row at either bound
                low, high = _range_in_reach(metric, tested)
                share = (inferred.estimate - low) / (high - low)
                steps = step * share, step * (1 - share)
            inferred = widened(
                Counts(steps, inferred.estimate), "an interval for counts"
            )
            if metric.pointwise or not np.isfinite(highest - lowest):
                return inferred
    if not np.isfinite(highest - lowest):
        if no_width:
            return inferred.noting(notes.no_variation())
        if widen and 0 in metric.bounds and 2 <= n_units < _FEW_LOSSES:
            # A few rows miss the rare large losses that new data will have.
            return widened(Log(), "a log-scale t", df=n_units - 1)
        return inferred

    n_trials = _effective_trials(metric, tested)
    if no_width:
        n_trials = min(n_trials, n_units)
        wider = widened(Wilson(n_trials), "Wilson's")
        note = notes.wilson_in_place_of(str(inferred.method), round(n_trials))
        return wider if widen else wider.noting(note)
    share = clip((inferred.estimate - lowest) / (highest - lowest), (0, 1))
    n_events = n_trials * min(share, 1 - share) + 1e-9
    if widen and n_events < _FEW_EVENTS:
        return widened(Wilson(n_trials), "Wilson's")
    if not widen and n_events < _TOO_FEW_EVENTS:
        return inferred.noting(notes.few_errors(str(inferred.method), _TOO_FEW_EVENTS))
    return inferred


def too_few_rows(metric: Metric, tested: PredictionBatch) -> Note | None:
    """Why these predictions allow no interval of this metric, if they do not."""
    if metric.formula is None:
        return None
    if metric.is_predictive_value and not metric.trials(tested).any():
        return notes.withheld(
            f"no row is predicted to be of the class whose {metric.name} this is, so "
            "it is undefined. Move the threshold, or score with 'sensitivity'"
        )
    entry_of_row = np.full(metric.data.n_samples, -1)
    entry_of_row[tested.rows] = np.arange(len(tested.rows))
    reason = metric.too_few_rows(tested.take(entry_of_row[entry_of_row >= 0]))
    return None if reason is None else notes.withheld(reason)


def step_of_one_row(metric: Metric, tested: PredictionBatch) -> float:
    """How far the score moves if one row goes from right to wrong; 0 if unbounded."""
    rows, (low, high) = _counted_rows(metric, tested), _range_in_reach(metric, tested)
    width = high - low
    has_classes = metric.reads_labels and metric.data.classes is not None
    if has_classes and not (metric.pointwise or metric.is_proportion):
        return _measured_step(metric, tested, rows)
    return width / _effective_trials(metric, tested) if math.isfinite(width) else 0.0


def _range_in_reach(metric: Metric, tested: PredictionBatch) -> Bounds:
    """The metric's bounds, narrowed to the values that one more row may take."""
    lowest = metric.lowest_in_reach(tested)
    if lowest is None:
        return metric.bounds
    low, high = metric.bounds
    return (lowest, high) if metric.formula_sign > 0 else (low, -lowest)


def _measured_step(metric: Metric, tested: PredictionBatch, rows: np.ndarray) -> float:
    """Add one row with its own label, and then with another class's.

    The row is of the positive class, or else of the median class by size: the rarer
    of two. It is confused with the commonest other class, and also the reverse.
    """
    data = metric.data
    assert data.classes is not None
    sizes = np.bincount(data.targets[rows])
    by_size = np.argsort(sizes, kind="stable")[-np.count_nonzero(sizes) :]
    named = by_size[[data.classes[code] == metric.pos_label for code in by_size]]
    first = named[0] if len(named) else by_size[(len(by_size) - 1) // 2]
    others = by_size[by_size != first]
    if not len(others):
        return 1 / len(rows)
    added, labels = [], []
    for truth, label in [(first, others[-1]), (others[-1], first)]:
        members = rows[data.targets[rows] == truth]
        if metric.weights is not None:
            members = members[np.argsort(metric.weights[members])]
        added += [members[len(members) // 2]] * 2
        labels += [truth, label]
    entries = np.concatenate([tested.rows, added])
    predicted = np.concatenate([tested.responses["predict"], labels])
    sample = PredictionBatch(
        entries, np.array([0, len(entries)]), {"predict": predicted}
    )
    # The added row counts as often as the others were tested.
    counts = np.column_stack(
        [np.ones(4), round(len(tested.rows) / len(rows)) * np.eye(4)]
    )
    columns = np.concatenate([np.zeros(len(tested.rows), dtype=int), [1, 2, 3, 4]])
    metric = replace(metric, needs_every_class=False)
    try:
        with capture_warnings():
            scores = score_counts(metric, sample, counts, columns)
    except (ValueError, ArithmeticError):  # a user's function may refuse made-up rows
        return 0.0
    steps = np.abs(scores[::2] - scores[1::2])
    return float(steps[np.isfinite(steps)].max(initial=0))


def fewest_of_a_class(metric: Metric) -> tuple[Any, float]:
    """The class that is in the fewest units, and their number, if that matters."""
    data = metric.data
    if not metric.needs_every_class or data.classes is None:
        return None, math.inf
    codes, n_classes = data.targets, len(data.classes)
    if data.group_codes is not None:
        codes = distinct(data.group_codes * n_classes + codes) % n_classes
    counts = np.bincount(codes)
    rarest = int(np.where(counts, counts, len(codes) + 1).argmin())
    return data.classes.tolist()[rarest], int(counts[rarest])


def small_class_notes(metric: Metric) -> list[Note]:
    """A warning for a published test of a metric that rests on a class of few units."""
    label, count = fewest_of_a_class(metric)
    if count >= _FEW_EVENTS:
        return []
    return [notes.small_class(repr(label), int(count), metric.data.units.noun)]


def _counted_rows(metric: Metric, tested: PredictionBatch) -> np.ndarray:
    weights = None if metric.weights is None else metric.weights[tested.rows]
    return np.flatnonzero(np.bincount(tested.rows, weights))


def _effective_trials(metric: Metric, tested: PredictionBatch) -> float:
    """The number of coin flips whose mean would vary as much as the metric."""
    rows = _counted_rows(metric, tested)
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
