"""The default plans, and plans from a user's `cv`."""

import copy
import itertools
import warnings
from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, Protocol

import numpy as np
from sklearn.model_selection import GroupShuffleSplit, LeaveOneOut, check_cv

from .._data._dataset import Dataset
from .._data._times import holds_dates
from .._data._units import count_units
from .._splitters import Bootstrap, Bootstrap632, ForwardCV, Jackknife
from .._utils._memory import check_memory
from .._utils._result import format_count
from .._utils._validation import check_count, draw_seed, warn
from ._designs import FORWARD, HOLDOUT, RESUBSTITUTION
from ._forward import named_times
from ._plan import Plan, plan_from_draws, plan_from_folds, plan_from_rows
from ._recognition import plan_from_splits

Seed = int | np.random.Generator

_MAX_REDRAWS = 100
_BYTES_PER_SPLIT = 200
_BOOTSTRAP_BYTES_PER_ROW = 7
# What the indices alone cannot show: that sets of unequal sizes are whole groups drawn
# at random, and that a single split is one in time.
_DECLARED = {GroupShuffleSplit: HOLDOUT, ForwardCV: FORWARD}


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
    notes: tuple[str, ...] = ()
    metric = _needing_every_class(metrics)
    if metric is not None:
        label, count = rarest_class(data, metric)
        if count < n_folds:
            notes = (
                f"The plan has {count} folds, not {n_folds}: {metric.name} needs every "
                f"class in each, and class {label!r} has {count} {units.noun}s.",
            )
            n_folds = count
    if data.groups is not None and 2 <= units.count < n_folds:
        notes = (
            f"The plan has {units.count} folds, not {n_folds}: one for each group.",
        )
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
    per_split = _BYTES_PER_SPLIT + 8.0 * data.n_samples * size / units.count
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
    n_bytes = n_resamples * _BOOTSTRAP_BYTES_PER_ROW * data.n_samples
    check_memory(n_resamples, data.n_samples, n_bytes)
    metric = _needing_every_class(metrics)
    if metric is not None:
        rarest_class(data, metric)

    def suits(left_out: np.ndarray) -> Any:
        if metric is None:
            return np.count_nonzero(left_out)
        return _class_counts(data, left_out, 2).all()

    resamples = data.units.draw_resamples(
        n_resamples, np.random.default_rng(seed), balanced=balanced, accept=suits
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


def plan_from_cv(cv: Any, data: Dataset, seed: Seed) -> Plan:
    """The plan of anything that `check_cv` takes, which is left unchanged."""
    if isinstance(cv, Integral):
        n_folds = check_count("cv", cv, minimum=2)
        data.units.require(n_folds, f"cv={cv}", "Pass a cv with fewer folds.")
        if data.groups is not None:
            return kfold_plan(data, n_folds, 1, (), seed)
    if isinstance(cv, type):
        raise TypeError(
            f"cv is the class {cv.__name__}, not a splitter. Pass {cv.__name__}()."
        )
    if type(cv) is Jackknife:
        return loo_plan(data)
    if type(cv) is LeaveOneOut:
        plan = plan_from_folds(np.arange(data.n_samples))
    elif cv is None or isinstance(cv, Integral | str) or hasattr(cv, "split"):
        splitter = check_cv(cv, data.y, classifier=data.codes is not None)
        plan = _plan_from_splitter(_seeded_copy(splitter, seed, data), data)
    elif hasattr(cv, "__iter__"):
        plan = replace(
            plan_from_splits(cv, data.n_samples, groups=data.groups), is_listed=True
        )
    else:
        raise ValueError(
            "cv must be a number of folds, a splitter or (train, test) pairs of "
            f"indices, got {cv!r}."
        )
    if (note := _group_caution(plan, data)) is None:
        return plan
    warn(note)
    return replace(plan, notes=(*plan.notes, note))


def _group_caution(plan: Plan, data: Dataset) -> str | None:
    """What is wrong with the way in which the splits treat the groups, if anything."""
    are_dates = holds_dates(data.groups)
    if are_dates and plan.design.ordered and named_times(plan, data.groups) is None:
        return (
            "groups holds dates, but cv does not follow them, so it trains on the "
            "future. Use cv=ForwardCV(), which puts the rows in the groups' order."
        )
    if not splits_a_group(plan, data):
        return None
    both = "cv puts rows of one group in both the training and the test set"
    if plan.design.ordered or are_dates:
        return (
            f"{both}. If the groups are times, use cv=ForwardCV(), which keeps each "
            "time whole. If not, the result holds only for groups that the model has "
            "seen before."
        )
    return (
        f"{both}, which flatters the model. Use cv=None or a splitter that takes "
        "groups."
    )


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
    assert data.classes is not None
    n_classes = len(data.classes)
    cells = parts * n_classes + data.targets[rows]
    return np.bincount(cells, minlength=n_parts * n_classes).reshape(n_parts, n_classes)


def rarest_class(data: Dataset, metric: Needs) -> tuple[Any, int]:
    """The class found in the fewest units, and in how many; one is refused."""
    assert data.classes is not None
    units = data.units
    counts = np.count_nonzero(_class_counts(data, units.of_row, units.count), axis=0)
    label = data.classes.tolist()[counts.argmin()]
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


def _seeded_copy(splitter: Any, seed: Seed, data: Dataset) -> Any:
    splitter = copy.deepcopy(splitter)
    unseeded = getattr(splitter, "random_state", 0) is None
    if unseeded and getattr(splitter, "shuffle", True):
        splitter.random_state = draw_seed(seed)
    stratify = getattr(splitter, "stratify", None)
    if isinstance(stratify, str) and stratify == "auto":
        # As objects, the codes of many rare classes are never cut into bins.
        splitter.stratify = data.codes is not None and data.codes.astype(object)
    return splitter


def _plan_from_splitter(splitter: Any, data: Dataset) -> Plan:
    arguments = (data.X, data.y, data.groups)
    with warnings.catch_warnings():
        # Whether the groups were kept whole is checked on the splits themselves.
        warnings.filterwarnings("ignore", "The groups parameter is ignored")
        count = getattr(splitter, "get_n_splits", None)
        n_splits = count(*arguments) if count else 1
        if isinstance(splitter, Bootstrap | Bootstrap632):
            n_bytes = n_splits * _BOOTSTRAP_BYTES_PER_ROW * data.n_samples
            check_memory(n_splits, data.n_samples, n_bytes)
        if type(splitter) is Bootstrap:
            return plan_from_draws(splitter._draws(*arguments))
        splits = iter(splitter.split(*arguments))
        first = list(itertools.islice(splits, 1))
        for _, test in first:
            n_bytes = n_splits * (_BYTES_PER_SPLIT + 8 * len(test))
            check_memory(n_splits, data.n_samples, n_bytes)
        design = _DECLARED.get(type(splitter))
        splits = itertools.chain(first, splits)
        return plan_from_splits(splits, data.n_samples, design, groups=data.groups)


def splits_a_group(plan: Plan, data: Dataset) -> bool:
    """Whether some split has rows of one group on both sides."""
    groups = data.group_codes
    if groups is None or data.units.count == data.n_samples:
        return False
    if plan.design.one_row_out:
        return True
    for train, test in plan:
        trained = np.zeros(data.units.count, dtype=bool)
        trained[groups[train]] = True
        if len(test) < data.n_samples and trained[groups[test]].any():
            return True
    return False
