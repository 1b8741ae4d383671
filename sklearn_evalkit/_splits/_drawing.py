"""Drawing random splits on which the metrics can be scored."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from .._data._dataset import Dataset
from .._data._units import count_units
from .._notes import Note
from .._notes.splits import fewer_folds_for_a_class, one_fold_per_group
from .._utils._memory import check_memory
from .._utils._result import format_count
from ._designs import HOLDOUT, RESUBSTITUTION
from ._plan import Plan, plan_from_draws, plan_from_folds, plan_from_rows

Seed = int | np.random.Generator

_MAX_REDRAWS = 100
BYTES_PER_SPLIT = 200
BOOTSTRAP_BYTES_PER_ROW = 7


class Needs(Protocol):
    """What a metric asks of the splits."""

    @property
    def name(self) -> str: ...
    @property
    def needs_every_class(self) -> bool: ...
    @property
    def needs_two_rows(self) -> bool: ...
    @property
    def weights(self) -> np.ndarray | None: ...


def kfold_plan(
    data: Dataset, n_folds: int, n_repeats: int, metrics: Sequence[Needs], seed: Seed
) -> Plan:
    """Shuffled, repeated k-fold; with fewer folds if a metric needs a rare class."""
    units, rng = data.units, np.random.default_rng(seed)
    n_splits = n_folds * n_repeats
    check_memory(n_splits, data.n_samples, 8.0 * n_repeats * data.n_samples)
    notes: tuple[Note, ...] = ()
    metric = _needing_every_class(metrics)
    if metric is not None:
        label, count = rarest_class(data, metric)
        if count < n_folds:
            notes = (
                fewer_folds_for_a_class(count, n_folds, metric.name, label, units.noun),
            )
            n_folds = count
    if data.groups is not None and 2 <= units.count < n_folds:
        notes = (one_fold_per_group(units.count, n_folds),)
        n_folds = units.count
    units.require(n_folds, f"A plan of {n_folds} folds", "Pass a cv with fewer folds.")

    def draw() -> np.ndarray:
        for _ in range(_MAX_REDRAWS):
            folds = units.draw_folds(n_folds, rng)
            if metric is None or _class_counts(data, folds, n_folds).all():
                return folds
        raise _no_split_found(metric)

    plan = replace(plan_from_folds([draw() for _ in range(n_repeats)]), notes=notes)
    # With one row or group in each fold, every repetition is the same.
    return plan.without_copies() if n_folds == units.count else plan


def holdout_plan(
    data: Dataset,
    test_size: float,
    n_repeats: int,
    metrics: Sequence[Needs],
    seed: Seed,
) -> Plan:
    """Random holdouts. `test_size` is a share or a count of rows, or of groups."""
    units, rng = data.units, np.random.default_rng(seed)
    size = count_units("test_size", test_size, units.count)
    metric = _needing_every_class(metrics)
    if metric is not None:
        rarest_class(data, metric)
        size = max(size, len(np.unique(units.strata)))
    units.require(size + 1, f"A test set of {format_count(size, units.noun)}")
    per_split = BYTES_PER_SPLIT + 8.0 * data.n_samples * size / units.count
    check_memory(n_repeats, data.n_samples, n_repeats * per_split)

    def draw() -> np.ndarray:
        for _ in range(_MAX_REDRAWS):
            tested = units.draw_subset(size, rng, every_stratum=metric is not None)
            if metric is None or _class_counts(data, tested, 2).all():
                return np.flatnonzero(tested)
        raise _no_split_found(metric)

    return plan_from_rows(HOLDOUT, data.n_samples, [draw() for _ in range(n_repeats)])


def bootstrap_plan(
    data: Dataset,
    n_resamples: int,
    metrics: Sequence[Needs],
    seed: Seed,
    *,
    balanced: bool = False,
) -> Plan:
    """Bootstrap resamples, redrawn until the rows left out suit the metrics."""
    n_bytes = n_resamples * BOOTSTRAP_BYTES_PER_ROW * data.n_samples
    check_memory(n_resamples, data.n_samples, n_bytes)
    metric = _needing_every_class(metrics)
    if metric is not None:
        rarest_class(data, metric)

    def is_scorable(left_out: np.ndarray) -> Any:
        if metric is None:
            return np.count_nonzero(left_out)
        return _class_counts(data, left_out, 2).all()

    resamples = data.units.draw_resamples(
        n_resamples, np.random.default_rng(seed), balanced=balanced, accept=is_scorable
    )
    return plan_from_draws(resamples)


def loo_plan(data: Dataset) -> Plan:
    """Leave one row out; with groups, one group, which is a k-fold design."""
    data.units.require(2, "Leave-one-out")
    return plan_from_folds(data.units.of_row)


def resubstitution_plan(data: Dataset) -> Plan:
    """One fit on all the rows, tested on them."""
    rows = np.arange(data.n_samples)
    return plan_from_rows(RESUBSTITUTION, data.n_samples, [rows], [rows])


def splits_lacking_a_class(plan: Plan, data: Dataset) -> np.ndarray:
    """A mask of the splits whose test set does not hold every class."""
    if data.codes is None:
        return np.zeros(len(plan), dtype=bool)
    counts = _class_counts(data, plan.split_of_row, len(plan), plan.test_rows)
    return counts.min(axis=1) == 0


def require_scorable_splits(
    plan: Plan, data: Dataset, metrics: Sequence[Needs]
) -> None:
    """Refuse a plan on whose single test sets one of the metrics is undefined."""
    metric = _needing_every_class(metrics)
    if metric is not None and (lacking := splits_lacking_a_class(plan, data)).any():
        label, count = rarest_class(data, metric)
        fix = f"Use cv=None, or at most {count} stratified folds."
        if plan.times is not None:
            fix = "Use fewer, longer test sets, or score with 'brier' or 'log_loss'."
        raise ValueError(
            f"{metric.name} needs every class in each test set, but {lacking.sum()} of "
            f"the {len(plan)} from cv lack one (class {label!r} has {count} "
            f"{data.units.noun}s). {fix}"
        )
    for metric in metrics:
        if metric.needs_two_rows and plan.test_sizes.min() < 2:
            raise ValueError(
                f"{metric.name} is undefined on a test set of one row (n_samples="
                f"{data.n_samples}). Pass a cv with fewer folds, or score with 'mse'."
            )
        weights = metric.weights
        if weights is not None and not np.all(
            np.bincount(plan.split_of_row, weights[plan.test_rows])
        ):
            raise ValueError(
                "A test set has only rows whose sample_weight is zero, so it cannot be "
                "scored. Drop the rows of zero weight."
            )


def _needing_every_class(metrics: Sequence[Needs]) -> Needs | None:
    return next((metric for metric in metrics if metric.needs_every_class), None)


def _class_counts(
    data: Dataset, parts: np.ndarray, n_parts: int, rows: Any = slice(None)
) -> np.ndarray:
    """A (parts, classes) table of counts, given each row's part."""
    n_classes = data.n_classes
    cells = parts * n_classes + data.targets[rows]
    return np.bincount(cells, minlength=n_parts * n_classes).reshape(n_parts, n_classes)


def units_per_class(data: Dataset) -> np.ndarray:
    """How many rows each class has or, with groups, in how many groups it occurs."""
    if data.group_codes is None:
        return np.bincount(data.targets)
    counts = _class_counts(data, data.group_codes, data.units.count)
    return np.count_nonzero(counts, axis=0)


def rarest_class(data: Dataset, metric: Needs) -> tuple[Any, int]:
    """The class found in the fewest units, and in how many; one is refused."""
    units, counts = data.units, units_per_class(data)
    label = data.class_labels[counts.argmin()]
    if counts.min() == 0:
        raise ValueError(
            f"No row is of class {label!r}, but {metric.name} needs at least two "
            "classes. Add rows of that class, or score with 'error'."
        )
    if counts.min() < 2:
        raise ValueError(
            f"Class {label!r} has a single {units.noun}, but {metric.name} needs every "
            "class in both the training and the test set. Add data, merge or drop the "
            "class, or score with 'error'."
        )
    return label, int(counts.min())


def _no_split_found(metric: Needs | None) -> ValueError:
    assert metric is not None
    return ValueError(
        f"{metric.name} needs every class on both sides of each split, and no such "
        "split was found. Pass a cv with larger test sets, or merge rare classes."
    )
