"""Draw the splits of a decomposition, and measure how their training sets relate."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from .._data._units import Units
from .._splits import (
    OTHER,
    Dataset,
    Plan,
    make_plan,
    plan_from_rows,
    plan_from_splits,
)
from .._utils._result import format_count
from .._utils._validation import check_count, check_fraction
from ._splitters import DisjointPairsCV, draw_halves

_PAIRS_FOR_A_TEST_SET = 25
_USE_THE_DEFAULT = "Use cv=None, or a splitter that tests each row many times."


def draw_plan(cv: Any, data: Dataset, seed: int) -> Plan:
    """A plan that tests on the data itself."""
    if cv is None and data.groups_are_dates:
        raise ValueError(
            "groups holds dates, but bias and variance need training sets that are "
            "drawn at random, which would train on the future. For a time series, use "
            "learning_curve. If the dates only label independent batches, pass "
            "cv=DisjointPairsCV()."
        )
    plan = make_plan(data, DisjointPairsCV() if cv is None else cv, seed)
    n_once = np.count_nonzero(np.bincount(plan.test_rows) == 1)
    if n_once and plan.design.ordered:
        raise ValueError(
            "Bias and variance need many interchangeable training sets for each test "
            f"row, but cv gave {plan.describe()}, and a series has only one past. Use "
            "learning_curve on these splits to see whether a longer past would help."
        )
    if n_once:
        raise ValueError(
            f"A variance needs at least two fits for each test row, but cv gave "
            f"{plan.describe()}, and tested {format_count(int(n_once), 'row')} only "
            f"once. {_USE_THE_DEFAULT}"
        )
    for number, (train, test) in enumerate(plan):
        if _share_a_row(train, test, plan.n_samples):
            raise ValueError(
                f"Split {number} of cv tests on rows that it trains on, which hides "
                f"both bias and variance. {_USE_THE_DEFAULT}"
            )
    return plan


def draw_plan_for_test_set(cv: Any, data: Dataset, n_test: int, seed: int) -> Plan:
    """A plan whose training sets all predict the rows appended to the data."""
    notes: tuple[Any, ...] = ()
    if cv is None:
        data.units.require(2, "Drawing two training sets")
        rng = np.random.default_rng(seed)
        units = Units(data.n_samples, None, data.group_codes)
        pairs = (
            draw_halves(units, rng, data.codes) for _ in range(_PAIRS_FOR_A_TEST_SET)
        )
        trains = [half for pair in pairs for half in pair]
    else:
        given = make_plan(data, cv, seed).resamples_only()
        trains, notes = [train for train, _ in given], given.notes
    if len(trains) < 2:
        raise ValueError(
            "A variance needs at least two fits for each test row, but cv gave one "
            "training set. Use cv=None, or a splitter with more splits."
        )
    test = data.n_samples + np.arange(n_test)
    plan = plan_from_rows(OTHER, int(test[-1]) + 1, [test] * len(trains), trains)
    return replace(plan, notes=notes)


def is_stratified(cv: Any, data: Dataset) -> bool:
    """Whether `cv` keeps a classifier's class proportions."""
    are_folds = isinstance(cv, str | Integral) and not data.groups_are_dates
    by_default = are_folds or "Stratified" in type(cv).__name__
    return bool(data.n_classes) and getattr(cv, "stratify", by_default) is not False


def _share_a_row(first: np.ndarray, second: np.ndarray, n_samples: int) -> bool:
    taken = np.zeros(n_samples, dtype=bool)
    taken[first] = True
    return bool(taken[second].any())


def is_paired(plan: Plan) -> bool:
    """Whether splits 0 and 1, 2 and 3, ... share their test set and no training row."""
    return len(plan) % 2 == 0 and all(
        np.array_equal(plan.test(i), plan.test(i + 1))
        and not _share_a_row(plan.train(i), plan.train(i + 1), plan.n_samples)
        for i in range(0, len(plan), 2)
    )


def measure_overlap(plan: Plan) -> tuple[float, bool]:
    """Return the mean overlap of training sets, and whether they hold duplicates.

    The overlap is the fraction of rows common to two fits that predict the same row.
    """
    splits = plan.split_of_row[plan.test_rows == plan.test_rows[0]]
    uses = np.zeros(plan.n_samples, dtype=np.intp)
    for split in splits:
        uses[plan.train(split)] += 1  # once for each row, however many copies
    overlap = uses @ (uses - 1) / (uses.sum() * (len(splits) - 1))
    return float(overlap), bool(uses.sum() < plan.train_sizes[splits].sum())


def shrink_training_sets(
    plan: Plan, data: Dataset, sizes: Sequence[Any], seed: int, stratify: bool
) -> list[Plan]:
    """One plan for each size, with nested training sets and the same test sets."""
    largest = int(plan.train_sizes.max())
    for size in sizes:
        if not isinstance(size, Integral) and size != 1:
            check_fraction("A train_size that is not a whole number", size)
        elif (
            isinstance(size, Integral)
            and check_count("train_size", size, maximum=None) > largest
        ):
            raise ValueError(
                f"train_size={size} is more than the {largest} rows in a training "
                "set. Give sizes up to that, or fractions of it up to 1.0."
            )
    rng = np.random.default_rng([seed, 1])  # apart from the stream that drew the plan
    ranked = [
        (train, _rows_needed(train, data, rng, stratify), test) for train, test in plan
    ]

    def shrunk(size: Any) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for train, needed, test in ranked:
            limit = size if isinstance(size, Integral) else round(size * len(train))
            chosen = needed <= max(limit, needed.min())
            if data.n_classes:
                chosen = _with_two_classes(chosen, needed, data.targets[train])
            yield train[chosen], test

    return [
        replace(plan_from_splits(shrunk(size), plan.n_samples, OTHER), notes=plan.notes)
        for size in sizes
    ]


def _with_two_classes(
    chosen: np.ndarray, needed: np.ndarray, classes: np.ndarray
) -> np.ndarray:
    """If the chosen rows are of one class, swap the last for the next of another."""
    other = classes != classes[chosen][0]
    if other[chosen].any() or not other.any():
        return chosen
    kept = needed < needed[chosen].max()
    return (kept if kept.any() else chosen) | (needed == needed[other].min())


def _rows_needed(
    train: np.ndarray, data: Dataset, rng: np.random.Generator, stratify: bool
) -> np.ndarray:
    """Return, for each row, the smallest training size that includes it.

    Groups join whole and in random order; `stratify` keeps the class proportions.
    """
    units, of_row = data.units.of_row[train], np.arange(len(train))
    if data.groups is not None:
        units, of_row = np.unique(units, return_inverse=True)
    strata = data.units.strata[units] if stratify else np.zeros(len(units))
    position = np.empty(len(units))
    for stratum in np.unique(strata):
        members = strata == stratum
        position[members] = rng.permutation(members.sum()) / members.sum()
    order = np.lexsort([rng.random(len(units)), position])
    needed = np.empty(len(units), dtype=np.intp)
    needed[order] = np.cumsum(np.bincount(of_row)[order])
    return needed[of_row]
