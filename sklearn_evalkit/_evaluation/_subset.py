"""The same fits, on some of the rows only."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .._data._index import index_of, require_index
from .._notes import Note
from .._notes import subgroups as say
from .._predictions import PredictionRecord
from .._predictions._holder import Predictions
from .._splits import (
    HOLDOUT,
    Dataset,
    Plan,
    Source,
    offsets_of,
    plan_from_rows,
    resubstitution_plan,
)
from .._utils._arrays import count_rows, take_rows


def subset(runs: Predictions, rows: Any) -> Predictions:
    kept = _read_rows(runs, rows)
    tested = runs.plan.test_rows[kept[runs.plan.test_rows]]
    if not len(tested):
        raise ValueError(
            f"None of the {kept.sum():,} chosen rows was tested: they only served for "
            "training. Choose other rows, or a cv that tests every row."
        )
    data, notes = runs.data, []
    is_one_group = not (
        data.groups is None
        or runs.plan.design.ordered
        or np.ptp(data.units.of_row[tested])
    )
    if is_one_group:
        notes.append(say.rows_of_one_group())
    return on_rows(runs, kept, notes=tuple(notes), keep_groups=not is_one_group)


def rows_to_read(runs: Predictions, name: str, values: Any) -> Any:
    """Check an input with an entry for each row, and say which entries are ours.

    A subset takes an entry for each of its own rows, or for each row of the full data.
    """
    data, source = runs.data, runs.plan.source
    if source is None:
        data.check_rows(name, values)
        return slice(None)
    if count_rows(values) == source.n_samples:
        require_index(name, values, source.index)
        return source.rows
    data.check_rows(name, values)
    if isinstance(source.index, str) and index_of(values) is not None:
        raise ValueError(
            f"A saved evaluation can check only the index of all its "
            f"{source.n_samples:,} rows. Pass {name} for all of them, or pass "
            ".to_numpy() if the rows do match by position."
        )
    return slice(None)


def on_rows(
    runs: Predictions,
    kept: np.ndarray,
    *,
    notes: tuple[Note, ...] = (),
    keep_groups: bool = True,
    keep_features: bool = True,
) -> Predictions:
    """The `kept` rows as a data set of their own. Some of them must be tested."""
    rows = np.flatnonzero(kept)
    places = np.empty(len(kept), dtype=np.intp)
    places[rows] = np.arange(len(rows))
    data = _rows_of(runs.data, rows, keep_groups, keep_features)
    tested, splits, entries = _testing(runs.plan, kept)
    plan = _renumbered(tested, kept, rows, places)
    if len(plan) == 1 < len(runs.plan) and plan.design.partitions:
        # One fit predicted them all, as when their centre was left out.
        plan = plan_from_rows(HOLDOUT, len(rows), [plan.test_rows], [plan.train(0)])
    source = runs.plan.source or Source(np.arange(0), len(kept), runs.data.index)
    source = source._replace(rows=source.rows[rows] if runs.plan.source else rows)
    plan = replace(plan, source=source, notes=(*tested.notes, *notes))

    def cut(record: PredictionRecord) -> PredictionRecord:
        record = record.select_splits(splits)
        chosen = np.tile(kept, len(plan)).nonzero()[0] if record.all_rows else entries
        sample = record.training_sample
        if sample is not None:
            positions = np.flatnonzero(kept[sample.rows])
            sample = sample.take(positions, positions.searchsorted(sample.offsets))
            sample = replace(sample, rows=places[sample.rows])
        return _taking(record, chosen, data=data, plan=plan, training_sample=sample)

    return replace(
        runs,
        records={name: _each_run(cut, own) for name, own in runs.records.items()},
        full={
            name: _taking(own, rows, data=data, plan=resubstitution_plan(data))
            for name, own in runs.full.items()
        },
    )


def testing_only(runs: Predictions, kept: np.ndarray, note: Note) -> Predictions:
    """The same data and fits, scored on the `kept` rows alone."""
    plan, splits, entries = _testing(runs.plan, kept)
    plan = replace(plan, notes=(*plan.notes, note))

    def cut(record: PredictionRecord) -> PredictionRecord:
        return _taking(record.select_splits(splits), entries, plan=plan)

    records = {name: _each_run(cut, own) for name, own in runs.records.items()}
    return replace(runs, records=records)


def _each_run(
    cut: Callable[[PredictionRecord], PredictionRecord], record: PredictionRecord
) -> PredictionRecord:
    return record.with_runs([cut(run) for run in record.each_run()])


def _taking(record: PredictionRecord, entries: Any, **changes: Any) -> PredictionRecord:
    responses = {
        name: values.take(entries, 0) for name, values in record.responses.items()
    }
    return record.replace(responses=responses, **changes)


def _testing(plan: Plan, kept: np.ndarray) -> tuple[Plan, Any, np.ndarray]:
    """The plan that tests only the kept rows, its splits, and its entries in those."""
    entries = np.flatnonzero(kept[plan.test_rows])
    sizes = np.diff(entries.searchsorted(plan.offsets))
    splits: Any = slice(None)  # which copies no prediction
    if not sizes.all():
        splits = np.flatnonzero(sizes)
        plan = plan.subset(splits)
        entries = np.flatnonzero(kept[plan.test_rows])
    offsets = offsets_of(sizes[splits])
    cut = replace(plan, test_rows=plan.test_rows[entries], offsets=offsets)
    return cut, splits, entries


def _renumbered(
    plan: Plan, kept: np.ndarray, rows: np.ndarray, places: np.ndarray
) -> Plan:
    trains = plan.trains and tuple(
        None if train is None else places[train[kept[train]]].astype(np.int32)
        for train in plan.trains
    )
    return replace(
        plan,
        n_samples=len(rows),
        test_rows=places[plan.test_rows],
        trains=trains,
        draws=None if plan.draws is None else plan.draws[:, rows],
        times=_ranks(plan.times, rows),
    )


def _ranks(numbers: np.ndarray | None, rows: np.ndarray) -> np.ndarray | None:
    """These rows' numbers, counted from 0 again without gaps."""
    if numbers is None:
        return None
    return (np.cumsum(np.bincount(numbers[rows]) > 0) - 1)[numbers[rows]]


def _rows_of(
    data: Dataset, rows: np.ndarray, keep_groups: bool, keep_features: bool
) -> Dataset:
    def cut(values: Any) -> Any:
        return None if values is None else values[rows]

    if not keep_groups:
        data = replace(data, groups=None, group_codes=None, groups_are_duplicates=False)
    y = data.y[rows]
    return replace(
        data,
        X=data.features(rows) if keep_features else None,
        given_y=take_rows(data.given_y, rows) if keep_features else y,
        y=y,
        codes=cut(data.codes),
        groups=cut(data.groups),
        group_codes=_ranks(data.group_codes, rows),
        sample_weight=cut(data.sample_weight),
        strata=None,
        items=cut(data.items),
        index=None if isinstance(data.index, str) else cut(data.index),
    )


def _read_rows(runs: Predictions, rows: Any) -> np.ndarray:
    """A mask, from a mask or from positions."""
    if isinstance(rows, Mapping) or np.asarray(rows).dtype.kind in "bO":
        rows = runs.data.aligned("rows", rows)
    given, n_rows = np.asarray(rows), runs.data.n_samples
    if given.dtype == object and all(
        isinstance(v, bool | np.bool_) for v in given.flat
    ):
        given = given.astype(bool)  # pandas' nullable booleans
    if given.ndim != 1 or (given.size and given.dtype.kind not in "biu"):
        raise TypeError(
            "rows must be a mask of True and False with none missing, as in "
            "subset(X['age'] > 60), or a list of positions. Got "
            f"{type(rows).__name__} of shape {given.shape} and type {given.dtype}."
        )
    if given.dtype == bool and given.size:
        kept = given[rows_to_read(runs, "rows", rows)]
    else:
        if (outside := given[(given < -n_rows) | (given >= n_rows)]).size:
            raise ValueError(
                f"rows has the position {outside[0]}, but there are {n_rows:,} rows. "
                "To choose by the labels of an index, pass y.index.isin(labels)."
            )
        kept = np.zeros(n_rows, dtype=bool)
        kept[given.astype(np.intp)] = True
        if kept.sum() < len(given):
            raise ValueError(
                "rows has a position twice, and a row can count only once. If it is a "
                "mask of 0 and 1, pass it as booleans, with .astype(bool)."
            )
    if not kept.any():
        raise ValueError("The subset is empty: rows chooses none. Check the condition.")
    weights = runs.data.sample_weight
    if weights is not None and not weights[kept].any():
        raise ValueError("Every chosen row has a sample_weight of 0. Choose others.")
    return kept
