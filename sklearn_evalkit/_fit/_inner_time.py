"""A model's own cross-validation, when the outer splits go forward in time."""

from typing import Any

import numpy as np
from sklearn.model_selection import TimeSeriesSplit

from .._splits import forward_cv_within
from .._splitters import ForwardCV
from .._utils._validation import warn
from ._job import Split
from ._nested import has_inner_cv, keep_units_whole
from ._whole_units import OuterUnits


def keep_time_order(item: Any, times: np.ndarray, split: Split) -> bool:
    """Hand the times to the `cv` of `item`, a clone, or warn that it ignores them.

    Returns whether it took them. One of our evaluators that was left to choose its own
    folds gets forward ones; any other `cv` is the user's choice.
    """
    if not has_inner_cv(item):
        return False
    is_evaluator = hasattr(item, "_outer_units")
    if is_evaluator and item.cv is None and getattr(item, "method", None) == "cv":
        item.cv = forward_cv_within(times, split.train, split.test)
    known = times[split.train]
    if isinstance(item.cv, ForwardCV):
        is_row_order = bool((np.diff(known) > 0).all())
        units = OuterUnits(known, are_groups=not is_row_order, ordered=True)
        keep_units_whole(item, units, split.data.is_classifier)
        return True
    if not _goes_forward(item.cv, known, split.data.groups is not None):
        warn(
            f"The cross-validation inside {type(item).__name__} trains on rows that "
            "come after those it tests, so it may tune the model for an easier task "
            "than forecasting. Give it cv=ForwardCV() if it takes a splitter. The "
            "outer test sets are unaffected."
        )
    return False


def _goes_forward(cv: Any, times: np.ndarray, has_groups: bool) -> bool:
    if isinstance(cv, TimeSeriesSplit):  # which is handed any groups in their order
        return has_groups or bool((np.diff(times) >= 0).all())
    if not hasattr(cv, "split") or type(cv).__module__.startswith("sklearn."):
        return False
    try:
        splits = cv.split(times[:, None], None, None)
        return all(times[train].max() <= times[test].min() for train, test in splits)
    except Exception:  # it needs the real features, so nothing can be said against it
        return True
