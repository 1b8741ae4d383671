"""Making a model's own splits respect the groups and times of the outer splits."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.ensemble import BaggingClassifier, BaggingRegressor
from sklearn.model_selection import TimeSeriesSplit

from .._notes.splits import inner_cv_sees_the_future
from .._splits import forward_cv_within
from .._splitters import ForwardCV
from .._utils._estimators import is_pairwise, nested_objects
from .._utils._validation import warn
from ._job import Split
from ._nested import has_inner_cv, keep_units_whole, splits_its_rows
from ._whole_units import OuterUnits


def protect_inner_splits(
    model: Any, split: Split, times: np.ndarray | None, shared: frozenset[int]
) -> None:
    """Adjust each object in `model`, a clone, that holds out rows within its `fit`.

    `shared` are the ids of objects that the clone shares with the user's own.
    """
    if (units := OuterUnits.of_split(split, times)) is None:
        return
    items = list(nested_objects(model, shared))

    def splitting_within(outer: list[Any]) -> set[int]:
        inside = (o for item in outer for o in list(nested_objects(item, shared))[1:])
        return {id(item) for item in inside if splits_its_rows(item)}

    bags = [o for o in items if isinstance(o, BaggingClassifier | BaggingRegressor)]
    bagged = splitting_within(bags)
    get_other_rows = bagged or splitting_within(list(filter(splits_its_rows, items)))
    if (
        get_other_rows
        and (units.are_groups or units.ordered)
        and not is_pairwise(model)
    ):
        units = units.recognising(split.data.features(split.train))
    for item in items:
        own = replace(units, may_be_resampled=id(item) in bagged)
        if times is None or not _keep_time_order(item, own, times, split):
            keep_units_whole(item, own, split.data.is_classifier)


def _keep_time_order(
    item: Any, units: OuterUnits, times: np.ndarray, split: Split
) -> bool:
    """Hand the times to the `cv` of `item`, a clone, or warn that it ignores them.

    Returns whether it took them. One of our evaluators gets forward folds if its `cv`
    is None or a number; any other `cv` is the user's choice.
    """
    if not has_inner_cv(item):
        return False
    is_evaluator = hasattr(item, "_outer_units")
    is_open = isinstance(item.cv, Integral | None)
    if is_evaluator and is_open and getattr(item, "method", None) == "cv":
        forward = forward_cv_within(times, split.train, split.test, item.cv or 5)
        item.cv = forward or item.cv
    known = times[split.train]
    if isinstance(item.cv, ForwardCV):
        is_row_order = bool((np.diff(known) > 0).all())
        by_time = OuterUnits(known, are_groups=not is_row_order, ordered=True)
        if units.label_of_digest is not None:
            by_time = by_time.recognising(split.data.features(split.train))
        units = replace(by_time, may_be_resampled=units.may_be_resampled)
        keep_units_whole(item, units, split.data.is_classifier)
        return True
    if not _goes_forward(item.cv, known, units.are_groups):
        warn(inner_cv_sees_the_future(type(item).__name__))
    return False


def _goes_forward(cv: Any, times: np.ndarray, has_groups: bool) -> bool:
    if isinstance(cv, TimeSeriesSplit):  # which is handed any groups in their order
        return has_groups or bool((np.diff(times) >= 0).all())
    is_splitter = hasattr(cv, "split") and not isinstance(cv, str)
    if not is_splitter or type(cv).__module__.startswith("sklearn."):
        return False
    try:
        splits = cv.split(times[:, None], None, None)
        return all(times[train].max() <= times[test].min() for train, test in splits)
    except Exception:  # it needs the real features, so nothing can be said against it
        return True
