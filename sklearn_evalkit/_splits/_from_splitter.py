"""The plan of a splitter, which is left unchanged."""

import copy
import itertools
import warnings
from typing import Any, cast

import numpy as np
from sklearn import model_selection
from sklearn.model_selection import GroupShuffleSplit, LeaveOneOut, TimeSeriesSplit

from .._data._dataset import Dataset
from .._data._index import require_index
from .._splitters import Bootstrap, Bootstrap632, ForwardCV, Jackknife
from .._utils._memory import check_memory
from .._utils._validation import draw_seed
from ._designs import FORWARD, HOLDOUT
from ._drawing import BOOTSTRAP_BYTES_PER_ROW, BYTES_PER_SPLIT, Seed, loo_plan
from ._forward import groups_are_times, time_ranks
from ._plan import Plan, plan_from_draws, plan_from_folds
from ._recognition import plan_from_splits
from ._whole_groups import (
    by_first_appearance,
    group_strata,
    rows_of_groups,
    with_sizes_in_groups,
)

# What the indices alone cannot show: that sets of unequal sizes are whole groups drawn
# at random, and that a single split is one in time.
_DECLARED = {GroupShuffleSplit: HOLDOUT, ForwardCV: FORWARD}
_HOLDOUT_SPLITTERS = (
    model_selection.ShuffleSplit,
    model_selection.StratifiedShuffleSplit,
)
# These read only the number of rows and the labels, so they can split groups instead.
IGNORE_GROUPS = (
    *_HOLDOUT_SPLITTERS,
    model_selection.KFold,
    model_selection.StratifiedKFold,
    model_selection.RepeatedKFold,
    model_selection.RepeatedStratifiedKFold,
    model_selection.LeavePOut,
    LeaveOneOut,
    TimeSeriesSplit,
)


def plan_from_splitter(splitter: Any, data: Dataset, seed: Seed) -> Plan:
    """The splits just as the splitter makes them; it is seeded if it was not."""
    if type(splitter) is Jackknife:
        return loo_plan(data)
    if type(splitter) is LeaveOneOut:
        return plan_from_folds(np.arange(data.n_samples))
    splitter, times = _seeded_copy(splitter, seed, data), time_ranks(data)
    groups = data.groups
    if isinstance(splitter, ForwardCV) and (
        times is not None or data.groups_are_duplicates
    ):
        groups = times
    arguments = (data.X, data.y, groups)
    with warnings.catch_warnings():
        # Whether a group was split is checked on the splits themselves.
        warnings.filterwarnings("ignore", "The groups parameter is ignored")
        count = getattr(splitter, "get_n_splits", None)
        n_splits = count(*arguments) if count else 1
        if isinstance(splitter, Bootstrap | Bootstrap632):
            n_bytes = n_splits * BOOTSTRAP_BYTES_PER_ROW * data.n_samples
            check_memory(n_splits, data.n_samples, n_bytes)
        if type(splitter) is Bootstrap:
            return plan_from_draws(splitter._draws(*arguments))
        splits = iter(splitter.split(*arguments))
        first = list(itertools.islice(splits, 1))
        for train, test in first:
            per_split = _bytes_per_split(splitter, len(train), len(test), data)
            check_memory(n_splits, data.n_samples, n_splits * per_split)
        return plan_from_splits(
            itertools.chain(first, splits),
            data.n_samples,
            _DECLARED.get(type(splitter)),
            times=times,
            has_groups=data.groups is not None,
        )


def plan_of_whole_groups(splitter: Any, data: Dataset, seed: Seed) -> Plan | None:
    """Apply one of `IGNORE_GROUPS` to the groups in their order.

    None if the splitter needs an order in time and the groups have none.
    """
    assert data.group_codes is not None
    group_of_row, goes_forward = data.group_codes, type(splitter) is TimeSeriesSplit
    if goes_forward and groups_are_times(data):
        group_of_row = cast(np.ndarray, time_ranks(data))
    elif not (data.groups_are_ordered or data.groups_are_dates):
        group_of_row = by_first_appearance(group_of_row)[0]
        if goes_forward and np.any(np.diff(group_of_row) < 0):
            return None
    if type(splitter) is LeaveOneOut:
        return loo_plan(data)
    n_groups = int(group_of_row.max()) + 1
    splitter = _seeded_copy(splitter, seed, data)
    splitter = with_sizes_in_groups(splitter, n_groups / data.n_samples)
    strata = np.zeros(n_groups, dtype=np.intp)
    if data.codes is not None:
        strata = group_strata(data.codes, group_of_row)
    try:
        splits = list(splitter.split(strata, strata))
    except ValueError as error:
        raise ValueError(
            f"{type(splitter).__name__} ignores groups, so it is applied to the "
            f"{n_groups} whole groups as if each were one sample, which fails: {error} "
            "Use fewer splits, or cv=None."
        ) from None
    design = HOLDOUT if type(splitter) in _HOLDOUT_SPLITTERS else None
    return plan_from_splits(
        rows_of_groups(iter(splits), group_of_row),
        data.n_samples,
        FORWARD if goes_forward else design,
        times=group_of_row if goes_forward else None,
        has_groups=True,
    )


def _bytes_per_split(splitter: Any, n_train: int, n_test: int, data: Dataset) -> float:
    """The mean size of a stored split, judged by the first."""
    stored: float = 0 if n_train + n_test == data.n_samples else n_train
    if isinstance(splitter, ForwardCV | TimeSeriesSplit):
        window = getattr(splitter, "window", getattr(splitter, "max_train_size", None))
        # Training sets grow, until they hold all the rows or fill their window.
        rows_per_time = data.n_samples / data.units.count
        limit = (window or np.inf) * (
            rows_per_time if hasattr(splitter, "window") else 1
        )
        stored = min((n_train + data.n_samples) / 2, limit)
    return BYTES_PER_SPLIT + 8 * n_test + 4 * stored


def _seeded_copy(splitter: Any, seed: Seed, data: Dataset) -> Any:
    splitter = copy.deepcopy(splitter)
    unseeded = getattr(splitter, "random_state", 0) is None
    if unseeded and getattr(splitter, "shuffle", True):
        splitter.random_state = draw_seed(seed)
    stratify = getattr(splitter, "stratify", None)
    require_index("stratify", stratify, data.index)
    if isinstance(stratify, str) and stratify == "auto":
        # As objects, the codes of many rare classes are never cut into bins.
        splitter.stratify = data.codes is not None and data.codes.astype(object)
    return splitter
