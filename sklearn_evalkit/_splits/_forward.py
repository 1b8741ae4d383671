"""Recognising splits that go forward in time, and finding each row's place in it."""

from dataclasses import replace

import numpy as np

from .._data._dataset import Dataset
from .._data._times import encode_times, holds_dates
from .._notes.splits import unknown_order_within_test_sets
from .._splitters import ForwardCV
from .._utils._arrays import distinct
from ._designs import FORWARD
from ._plan import Plan

# Splits over time never test a row that an earlier split trained on. That is taken as
# a sign of time only if random splits would test at least this many such rows.
_TELLING_OVERLAP = 3


def with_times(
    plan: Plan, group_times: np.ndarray | None, has_groups: bool, *, is_forward: bool
) -> Plan:
    """The plan with its rows' times, if each split trains on its test rows' past.

    A single such split stays a holdout, unless `is_forward` says that the splitter
    itself is one over time.
    """
    if plan.design.partitions or not plan.design.holds_out:
        return plan
    if not is_forward and not plan.first_identical.any():
        # With groups that are not times, the order of the rows is not read as time.
        rows = [] if has_groups else [np.arange(plan.n_samples)]
        return replace(plan, times=_first_clock(plan, group_times, rows))
    if not is_forward and _shares_one_test_set(plan):
        return plan
    rows = [np.arange(plan.n_samples), np.arange(plan.n_samples)[::-1]]
    times = _first_clock(plan, group_times, rows)
    if times is None and (windows := _in_order(plan)) is not None:
        times = _listed_order(windows)
        if times is None:
            times = _window_order(windows)
            plan = replace(plan, notes=(*plan.notes, unknown_order_within_test_sets()))
    if times is None:
        return plan
    return replace(plan, design=FORWARD, times=times, timeless_design=plan.design)


def time_ranks(data: Dataset) -> np.ndarray | None:
    """Each row's rank in time, if the groups could be times."""
    if data.groups is None or data.groups_are_duplicates:
        return None
    if data.groups_are_ordered or data.groups_are_dates:
        return data.group_codes
    try:
        return encode_times(data.groups, "groups")[1]
    except ValueError:
        return None


def groups_are_times(data: Dataset) -> bool:
    """Whether the groups' order binds a splitter that claims to go forward.

    It does for dates, also written as text, for durations and for ordered categories.
    Numbers may be mere labels.
    """
    if data.groups_are_ordered or data.groups_are_dates:
        return True
    if data.groups is None or data.groups.dtype.kind not in "OSUT":
        return data.groups is not None and data.groups.dtype.kind == "m"
    try:
        return holds_dates(encode_times(data.groups, "groups")[0])
    except ValueError:
        return False


def named_times(plan: Plan, data: Dataset) -> np.ndarray | None:
    """The user's value for each rank in `plan.times`, if the groups are those times."""
    if plan.times is None or data.groups is None or data.groups_are_duplicates:
        return None
    # A loaded data set has only the codes to show the order of its categories.
    for ranks in (data.group_codes, time_ranks(data)):
        if ranks is not None and np.array_equal(ranks, plan.times):
            return data.groups[np.unique(ranks, return_index=True)[1]]
    return None


def _first_clock(
    plan: Plan, group_times: np.ndarray | None, others: list[np.ndarray]
) -> np.ndarray | None:
    """The groups' times, or else the first of `others`, if the plan runs on it."""
    clocks = others if group_times is None else [group_times, *others]
    return next((times for times in clocks if _runs_on(plan, times)), None)


def _shares_one_test_set(plan: Plan) -> bool:
    return bool((np.bincount(plan.test_rows)[plan.test_rows] == len(plan)).all())


def _runs_on(plan: Plan, times: np.ndarray) -> bool:
    # A split that cuts through one time still goes forward; planning refuses it.
    return all(
        times[train].max() <= times[test].min()
        and times[train].min() < times[test].max()
        for train, test in plan
    )


def _in_order(plan: Plan) -> Plan | None:
    """The splits from the earliest to the latest, if they are windows in some time."""
    for step in (1, -1):
        trained, tested = np.zeros((2, plan.n_samples), dtype=bool)
        expected, moves_on = 0.0, False
        for index in range(len(plan))[::step]:
            train, test = plan.train(index), plan.test(index)
            if trained[test].any():
                break
            expected += trained.mean() * len(test)
            # Windows include the last test set, or grow towards a new one.
            includes = 2 * tested[train].sum() >= min(len(test), len(train))
            grows = 0 < trained[train].mean() < 1 and not tested[test].all()
            moves_on = moves_on or includes or grows
            trained[train], tested[test] = True, True
        else:
            if moves_on and expected >= _TELLING_OVERLAP:
                return plan.subset(slice(None, None, step))
    return None


def _first_tested(windows: Plan) -> np.ndarray:
    """The first split that tests each row; the number of splits if none does."""
    first = np.full(windows.n_samples, len(windows))
    np.minimum.at(first, windows.test_rows, windows.split_of_row)
    return first


def _window_order(windows: Plan) -> np.ndarray:
    """Ranks that tell apart only the test sets, and the periods between them."""
    first = _first_tested(windows)
    is_tested, stage = first < len(windows), first.copy()
    for number, (train, _) in enumerate(windows):
        stage[train] = np.minimum(stage[train], number)
    return np.unique(2 * stage + is_tested, return_inverse=True)[1]


def _listed_order(windows: Plan) -> np.ndarray | None:
    """The order in which the splits list their rows, if all the lists agree on one."""
    first = _first_tested(windows)
    is_tested, stage = first < len(windows), first.copy()
    place = np.zeros(windows.n_samples, dtype=np.intp)
    starts = np.cumsum(windows.train_sizes) - windows.train_sizes
    for number in reversed(range(len(windows))):
        train = windows.train(number)
        # A row that is never tested comes just before the next one listed that is.
        upcoming = np.minimum.accumulate(np.minimum(first[train], number)[::-1])[::-1]
        stage[train] = np.minimum(stage[train], upcoming)
        place[train] = starts[number] + np.arange(len(train))
    rows, entries = np.unique(windows.test_rows, return_index=True)
    place[rows], stage[rows] = entries, first[rows]
    times = np.argsort(np.lexsort((place, is_tested, stage)))
    agree = all((np.diff(times[np.concatenate(split)]) > 0).all() for split in windows)
    # Lists in the rows' own order, as masks give, say nothing of time.
    is_own = all((np.diff(rows) > 0).all() for split in windows for rows in split)
    return times if agree and not is_own else None


def forward_cv_within(
    times: np.ndarray, train: np.ndarray, test: np.ndarray, n_splits: int = 5
) -> ForwardCV | None:
    """Splits for a search on `train`, with the gap before `test` if there is room."""
    n_times = len(distinct(times[train]))
    outer_gap = max(int(times[test].min() - times[train].max()) - 1, 0)
    for gap in (outer_gap, 0):
        if (possible := n_times // (gap + 1) - 1) >= 2:
            return ForwardCV(min(n_splits, possible), gap=gap)
    return None
