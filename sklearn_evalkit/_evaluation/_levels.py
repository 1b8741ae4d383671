"""Cutting a record into one for each centre or subgroup, in a single pass."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from .._predictions import Metric, PredictionRecord
from .._splits import HOLDOUT, Dataset, Plan, offsets_of, plan_from_rows
from .._utils._arrays import encode, take_rows


def read_levels(subgroups: Any, data: Dataset) -> tuple[list[Any], np.ndarray]:
    """The levels in their order, and each row's position among them."""
    if isinstance(subgroups, str) or subgroups is None:
        raise TypeError(
            f"subgroups takes each row's label, as in by(X['site']), got {subgroups!r}."
        )
    data.check_rows("subgroups", subgroups)
    found, codes = encode(subgroups, "subgroups")
    # Dates in nanoseconds would turn into whole numbers.
    levels = (found.astype("M8[us]") if found.dtype.kind == "M" else found).tolist()
    if any(isinstance(level, str) and not level.strip() for level in levels):
        raise ValueError(
            "subgroups has missing values, as blank text. Drop those rows or give them "
            "a label."
        )
    if len(levels) > max(len(codes) / 2, 20):
        raise ValueError(
            f"subgroups has {len(levels):,} distinct values in {len(codes):,} rows, "
            "too few rows for each. Cut a measurement into bins, as pandas.cut does."
        )
    categories = getattr(getattr(subgroups, "dtype", None), "categories", None)
    if not hasattr(categories, "get_indexer"):
        return levels, codes
    order = np.argsort(categories.get_indexer(found))  # type: ignore[union-attr]
    return [levels[index] for index in order], np.argsort(order)[codes]


def levels_of_each_unit(units: np.ndarray, codes: np.ndarray) -> tuple[int, bool]:
    """How many units span several levels, and whether each level is of one unit."""
    n_levels = int(codes.max()) + 1
    pairs = np.unique(units.astype(np.int64) * n_levels + codes)
    return int(np.count_nonzero(np.bincount(pairs // n_levels) > 1)), len(
        pairs
    ) == n_levels


def split_by_level(
    record: PredictionRecord, metric: Metric, codes: np.ndarray, *, keep_groups: bool
) -> Iterator[tuple[PredictionRecord, Metric] | None]:
    """Each level's held-out predictions as a record of its own; None if it has none."""
    plan, tested, n_levels = record.plan, record.held_out(), int(codes.max()) + 1
    splits = plan.split_of_row[~record.failed[plan.split_of_row]]
    level_of_entry = codes[tested.rows]
    ends = np.cumsum(np.bincount(level_of_entry, minlength=n_levels))[:-1]
    for entries in np.split(np.argsort(level_of_entry, kind="stable"), ends):
        if not len(entries):
            yield None
            continue
        rows, places = np.unique(tested.rows[entries], return_inverse=True)
        data = _rows_of(record.data, rows, metric.requires_estimator, keep_groups)
        part = PredictionRecord(
            name=record.name,
            data=data,
            plan=_plan_of(plan, rows, places, splits[entries]),
            responses=tested.take(entries).responses,
        )
        params = record.data.slice_params(metric.params, rows)
        yield part, replace(metric, data=data, params=params)


def _rows_of(
    data: Dataset, rows: np.ndarray, with_features: bool, keep_groups: bool
) -> Dataset:
    def cut(values: np.ndarray | None) -> Any:
        return None if values is None else values[rows]

    groups = group_codes = None
    if keep_groups and data.groups is not None:
        groups = data.groups[rows]
        group_codes = np.unique(cut(data.group_codes), return_inverse=True)[1]
    return replace(
        data,
        X=data.features(rows) if with_features else None,
        given_y=take_rows(data.given_y, rows) if with_features else data.y[rows],
        y=data.y[rows],
        codes=cut(data.codes),
        groups=groups,
        group_codes=group_codes,
        sample_weight=cut(data.sample_weight),
    )


def _plan_of(
    plan: Plan, rows: np.ndarray, places: np.ndarray, splits: np.ndarray
) -> Plan:
    """The splits that test some of `rows`, which `places` numbers anew."""
    kept, sizes = np.unique(splits, return_counts=True)
    times = None if plan.times is None else plan.times[rows]
    if len(kept) == 1 and not plan.design.ordered:
        # One model predicted them all, as when their centre was left out.
        alone = plan_from_rows(HOLDOUT, len(rows), [places], [places[:0]])
        return replace(alone, times=times)
    return replace(
        plan,
        n_samples=len(rows),
        test_rows=places,
        offsets=offsets_of(sizes),
        trains=None,
        draws=None if plan.draws is None else plan.draws[np.ix_(kept, rows)],
        repeat=plan.repeat[kept],
        fold=plan.fold[kept],
        numbers=plan.numbers[kept],
        times=times,
    )
