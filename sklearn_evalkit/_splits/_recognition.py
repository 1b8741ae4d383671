"""Recognising the design of any splits from their indices."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from ._designs import (
    BOOTSTRAP,
    BOOTSTRAP632,
    FORWARD,
    HOLDOUT,
    KFOLD,
    LOO,
    OTHER,
    RESUBSTITUTION,
    Design,
)
from ._forward import with_times
from ._plan import Plan, offsets_of


def plan_from_splits(
    splits: Iterable[tuple[Any, Any]],
    n_samples: int,
    design: Design | None = None,
    *,
    times: np.ndarray | None = None,
    has_groups: bool = False,
) -> Plan:
    """Store index pairs. Their design is recognised unless it is given.

    `times` rank the rows by their groups, which are taken for times if the splits go
    forward in them.
    """
    tests: list[np.ndarray] = []
    trains: list[np.ndarray | None] = []
    kinds = []
    in_time_order = True
    for number, pair in enumerate(splits):
        train, test = _check_split(pair, number, n_samples)
        kind = _kind_of_split(train, test, n_samples)
        implied = kind == "partition" and bool(np.all(train[1:] > train[:-1]))
        in_time_order = in_time_order and train.max() < test.min()
        trains.append(None if implied else train.astype(np.int32))
        tests.append(test)
        kinds.append(kind)
    if not tests:
        raise ValueError(
            "cv gave no splits. If it is a generator, it may be used up: pass the "
            "splitter itself, or a list of its splits."
        )

    numbers = np.arange(len(tests))
    n_folds = _folds_per_repeat(tests, n_samples)
    plan = Plan(
        design=design or OTHER,
        n_samples=n_samples,
        test_rows=np.concatenate(tests),
        offsets=offsets_of([len(test) for test in tests]),
        trains=None if all(train is None for train in trains) else tuple(trains),
        repeat=numbers // n_folds,
        fold=numbers % n_folds,
        numbers=numbers,
    )
    if design not in (None, FORWARD):
        return _as_design(plan, plan.design)
    timeless = _as_design(plan, _design_of(plan, set(kinds), in_time_order))
    if timeless.design is OTHER and {"overlap", "resubstitution"} & set(kinds):
        raise ValueError(
            "cv tests some rows that the same split trains on, which overstates the "
            "score. Keep each training set apart from its test set."
        )
    if not set(kinds) <= {"partition", "disjoint"}:
        return timeless
    timed = with_times(timeless, times, has_groups, is_forward=design is FORWARD)
    return (
        replace(timed, repeat=0 * numbers, fold=numbers)
        if timed.design.ordered
        else timed
    )


def _as_design(plan: Plan, design: Design) -> Plan:
    if design.has_folds:
        return replace(plan, design=design)
    return replace(plan, design=design, repeat=plan.numbers, fold=0 * plan.numbers)


def _check_split(pair: Any, number: int, n_samples: int) -> list[np.ndarray]:
    if not hasattr(pair, "__len__") or len(pair) != 2:
        raise ValueError(
            f"cv must give (train, test) pairs of indices, but item {number} is not."
        )
    checked = []
    for role, given in zip(("training", "test"), pair, strict=True):
        rows = np.asarray(given)
        if rows.dtype == bool and rows.shape == (n_samples,):
            rows = np.flatnonzero(rows)
        if rows.size == 0:
            raise ValueError(
                f"Split {number} of cv has an empty {role} set. Drop that split."
            )
        valid = rows.ndim == 1 and rows.dtype.kind in "iu"
        if not valid or (low := rows.min()) < -n_samples or rows.max() >= n_samples:
            raise ValueError(
                f"The {role} set of split {number} must hold row positions from 0 to "
                f"{n_samples - 1}. Make the splits on this X, and not from its labels."
            )
        rows = rows.astype(np.intp)
        checked.append(rows % n_samples if low < 0 else rows)
    return checked


def _kind_of_split(train: np.ndarray, test: np.ndarray, n_samples: int) -> str:
    trained = np.bincount(train, minlength=n_samples)
    tested = np.bincount(test, minlength=n_samples)
    has_copies = trained.max() > 1
    if trained[test].any():
        return "resubstitution" if (trained * tested == 1).all() else "overlap"
    if tested.max() > 1:
        return "other"
    if np.count_nonzero(trained) + len(test) == n_samples:
        return "bootstrap" if has_copies else "partition"
    return "other" if has_copies else "disjoint"


def _folds_per_repeat(tests: list[np.ndarray], n_samples: int) -> int:
    """The length of the runs of test sets that share no row; 1 if there are none."""
    covered = np.cumsum([len(test) for test in tests])
    n_folds = min(int(np.searchsorted(covered, n_samples)) + 1, len(tests))
    if len(tests) % n_folds:
        return 1
    for start in range(0, len(tests), n_folds):
        if np.bincount(np.concatenate(tests[start : start + n_folds])).max() > 1:
            return 1
    return n_folds


def _design_of(plan: Plan, kinds: set[str], in_time_order: bool) -> Design:
    if kinds == {"resubstitution"}:
        return RESUBSTITUTION
    if kinds == {"bootstrap", "resubstitution"}:
        return BOOTSTRAP632
    if kinds == {"bootstrap"}:
        return BOOTSTRAP
    if not kinds <= {"partition", "disjoint"}:
        return OTHER
    if len(plan) == 1:
        return HOLDOUT
    every_row_once = len(plan.test_rows) == plan.n_repeats * plan.n_samples
    if kinds == {"partition"} and plan.n_folds > 1 and every_row_once:
        return LOO if len(plan) == plan.n_folds == plan.n_samples else KFOLD
    # Random holdouts are exchangeable: not successive windows, and not one split
    # over and over.
    same_sizes = np.ptp(plan.test_sizes) == np.ptp(plan.train_sizes) == 0
    varied = plan.first_identical.any() and not in_time_order
    return HOLDOUT if varied and (kinds == {"partition"} or same_sizes) else OTHER
