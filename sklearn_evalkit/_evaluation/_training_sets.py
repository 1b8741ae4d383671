"""Nested training sets of growing size, within each split of a plan."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._splits import Dataset, Plan
from .._utils._memory import check_memory

_DEFAULT_SHARES = np.geomspace(1 / 8, 1, 4)


def growing_plans(plan: Plan, data: Dataset, train_sizes: Any, seed: int) -> list[Plan]:
    """One plan for each size, with `plan`'s test sets and part of its training sets."""
    largest = int(plan.train_sizes.min())
    sizes, ends_with_all = _read_sizes(train_sizes, largest)
    # Training sets that grow with time are all cut to the shortest.
    whole = largest if ends_with_all and not plan.design.ordered else None
    check_memory(len(plan), data.n_samples, 4.0 * len(plan) * sizes.sum())
    rng = np.random.default_rng([seed, 3])
    by_size: list[list[np.ndarray]] = [[] for _ in sizes]
    for train, _ in plan:
        turn = _turns(plan, data, train, rng)
        reached = np.cumsum(np.bincount(turn))
        for size, trains in zip(sizes, by_size, strict=True):
            last = len(reached) if size == whole else np.abs(reached - size).argmin()
            trains.append(train[turn <= last].astype(np.int32))

    plans: list[Plan] = []
    for size, trains in zip(sizes, by_size, strict=True):
        smaller = replace(plan, trains=tuple(trains))
        if (fault := _fault(smaller, plan, data)) and (
            train_sizes is not None or size == largest
        ):
            raise ValueError(
                f"A training set of {size} rows {fault}. Raise the smallest of "
                "train_sizes, or merge rare classes."
            )
        # Whole groups can make two sizes the same.
        if not fault and not (plans and _same_sizes(plans[-1], smaller)):
            plans.append(plan if size == whole else smaller)
    return plans


def _read_sizes(train_sizes: Any, largest: int) -> tuple[np.ndarray, bool]:
    """The numbers of rows, and whether the last is a share of 1."""
    given = np.ravel(_DEFAULT_SHARES if train_sizes is None else train_sizes)
    if given.dtype.kind not in "iuf" or not len(given) or not (given > 0).all():
        raise ValueError(
            "train_sizes must list numbers of rows, or shares from above 0 to 1, got "
            f"{train_sizes!r}."
        )
    are_shares = given.dtype.kind == "f"
    if are_shares and given.max() > 1:
        raise ValueError(
            f"train_sizes holds floats, which are shares up to 1.0, but has "
            f"{given.max()}. For numbers of rows, pass only integers, up to {largest}."
        )
    if given.max() > largest:
        raise ValueError(
            f"train_sizes asks for {given.max()}, but the training sets have only "
            f"{largest} rows. Pass whole numbers up to {largest}, or shares up to 1.0."
        )
    sizes = np.maximum(given * largest + 1e-9, 1).astype(int) if are_shares else given
    return np.unique(sizes), are_shares and given.max() == 1


def _turns(plan: Plan, data: Dataset, train: np.ndarray, rng: Any) -> np.ndarray:
    """When each training row joins: the latest time first, or at random by unit."""
    if plan.design.ordered:
        assert plan.times is not None
        return np.unique(-plan.times[train], return_inverse=True)[1]
    units = data.units.subset(train)
    order = rng.permutation(units.count)
    order = order[np.argsort(units.strata[order], kind="stable")]
    counts = np.bincount(units.strata)
    strata = units.strata[order]
    rank = np.arange(units.count) - (np.cumsum(counts) - counts)[strata]
    # Each stratum is spread evenly over the turns, so every start has its share.
    progress = (rank + rng.random(len(counts))[strata]) / counts[strata]
    progress[rank == 0] -= 1
    turns = np.empty(units.count, dtype=np.intp)
    turns[order[np.argsort(progress)]] = np.arange(units.count)
    return turns[units.of_row]


def _fault(smaller: Plan, plan: Plan, data: Dataset) -> str:
    """Why these training sets are too small, if they are."""
    if smaller.train_sizes.min() < 2:
        return "is too small to fit on"
    if data.codes is None or data.classes is None:
        return ""
    for (part, _), (whole, _) in zip(smaller, plan, strict=True):
        kept, had = (
            np.bincount(data.codes[rows], minlength=len(data.classes))
            for rows in (part, whole)
        )
        if (short := np.flatnonzero(kept < np.minimum(had, 2))).size:
            label = data.classes.tolist()[short[0]]
            return f"has {kept[short[0]]} of class {label!r}, where 2 are needed"
    return ""


def _same_sizes(first: Plan, second: Plan) -> bool:
    return np.array_equal(first.train_sizes, second.train_sizes)
