"""Adjusting the objects inside a cloned estimator: their seeds and their own CV."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.linear_model import RidgeClassifierCV, RidgeCV
from sklearn.model_selection import (
    BaseCrossValidator,
    KFold,
    PredefinedSplit,
    ShuffleSplit,
    StratifiedShuffleSplit,
    check_cv,
)
from sklearn.preprocessing import TargetEncoder

from .._notes.splits import inner_cv_is_fixed
from .._utils._compat import cv_takes_splitter
from .._utils._estimators import last_step, task_of
from .._utils._validation import warn
from ._early_stopping import EarlyStopping
from ._whole_units import OuterUnits, WholeUnitsCV

_AUTOMATIC_STOPPING = 10_000  # rows, beyond which histogram boosting stops early


def is_unseeded(item: Any) -> bool:
    """Whether the object has a `random_state` that is unset and may be set."""
    if getattr(item, "__dict__", {}).get("random_state", 0) is not None:
        return False
    # These refuse a seed that they have no use for.
    if isinstance(item, TargetEncoder) or hasattr(item, "get_n_splits"):
        return bool(getattr(item, "shuffle", True))
    return True


def has_inner_cv(item: Any) -> bool:
    """Whether the object cross-validates with splits that can be redrawn."""
    attributes = getattr(item, "__dict__", {})
    if "cv" not in attributes or not hasattr(item, "get_params"):
        return False
    cv = attributes["cv"]
    if isinstance(cv, str):  # our own "10x10", or scikit-learn's "prefit"
        return hasattr(item, "_outer_units")
    is_splitter = hasattr(cv, "get_n_splits") and not isinstance(cv, PredefinedSplit)
    return cv is None or is_splitter or isinstance(cv, Integral | float)


def splits_its_rows(item: Any) -> bool:
    """Whether the object holds rows out within its own `fit`."""
    return has_inner_cv(item) or hasattr(item, "_outer_units")


def tunes_itself(estimator: Any, n_samples: int) -> bool:
    """Whether a search or early stopping sets the model's complexity in each fit.

    Its training score then moves with how much it memorises, and says nothing of how
    it does on new rows, so its training sample is not read.
    """
    model = last_step(estimator)
    params = getattr(model, "__dict__", {})
    if "cv" in params or isinstance(model, EarlyStopping):
        return True
    # Histogram boosting and networks have a patience whether or not they stop early.
    stops = params.get("early_stopping", params.get("n_iter_no_change"))
    return n_samples > _AUTOMATIC_STOPPING if stops == "auto" else bool(stops)


def skip_corrections(items: Iterable[Any]) -> None:
    """Stop the `ModelSelector`s in a clone from correcting their winners' scores.

    Nobody reads those estimates, and their warnings would pass for the outer result's.
    """
    for item in items:
        if hasattr(item, "_outer_units") and hasattr(item, "n_resamples"):
            item.n_resamples = 0


def needs_seed(item: Any) -> bool:
    """Whether `seed_inside` has anything to do for this object."""
    return is_unseeded(item) or _hides_its_shuffle(item)


def seed_inside(items: list[Any], rng: np.random.Generator) -> None:
    """Seed the objects of a clone that were left unseeded.

    A seed depends only on the objects before it, so equal first steps get equal seeds.
    """
    for item in items:
        if is_unseeded(item):
            item.random_state = int(rng.integers(2**31))
        if _hides_its_shuffle(item):
            seed = getattr(item, "random_state", None)
            if seed is None or isinstance(seed, str):  # "deprecated"
                seed = int(rng.integers(2**31))
            item.cv = _EncoderFolds(item.cv, item.target_type != "continuous", seed)


def _hides_its_shuffle(item: Any) -> bool:
    """From scikit-learn 1.9, `TargetEncoder` shuffles its folds without a seed."""
    return (
        isinstance(item, TargetEncoder)
        and isinstance(item.cv, Integral)
        and bool(getattr(item, "shuffle", True))
        and cv_takes_splitter(item)
    )


class _EncoderFolds(BaseCrossValidator):
    """The shuffled folds that `TargetEncoder` makes from a number."""

    def __init__(self, n_splits: int, stratify: bool, random_state: Any) -> None:
        self.n_splits = n_splits
        self.stratify = stratify
        self.random_state = random_state

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Any]:
        kind = type(check_cv(self.n_splits, y, classifier=self.stratify))
        folds = kind(self.n_splits, shuffle=True, random_state=self.random_state)
        return folds.split(X, y)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits


def keep_units_whole(item: Any, units: OuterUnits, is_classifier: bool) -> None:
    """Make whatever `item`, a clone, holds out keep each unit on one side."""
    if hasattr(item, "_outer_units"):
        item._outer_units = units
        if isinstance(getattr(item, "cv", None), str | None):
            return  # it draws these splits itself, from the units
    if not (has_inner_cv(item) and units.join_rows):
        return
    if obstacle := _obstacle(item):
        warn(inner_cv_is_fixed(type(item).__name__, obstacle))
        return
    cv, stratify = item.cv, _predicts_classes(item, is_classifier)
    if cv is None and isinstance(item, RidgeCV | RidgeClassifierCV):
        # Their built-in leave-one-out would train on the copy of each row left out.
        cv = KFold(min(10, len(np.unique(units.labels))), shuffle=True, random_state=0)
        item.store_cv_results = False
        if isinstance(item, RidgeCV):
            item.scoring = item.scoring or "neg_mean_squared_error"
    elif isinstance(cv, float):
        holdout = StratifiedShuffleSplit if stratify else ShuffleSplit
        cv = holdout(1, test_size=cv, random_state=getattr(item, "random_state", 0))
    if isinstance(item, TargetEncoder):  # whose equal rows are a whole category
        units = replace(units, by_content=False)
    item.cv = WholeUnitsCV(cv, units, stratify)


def _obstacle(item: Any) -> str:
    """Why the object's `cv` cannot be replaced."""
    if not cv_takes_splitter(item):
        return "takes only a number of folds"
    if isinstance(item, RidgeCV) and item.alpha_per_target:
        return "takes no splitter with alpha_per_target=True"
    return ""


def _predicts_classes(item: Any, default: bool) -> bool:
    """Whether the object would stratify: a lasso that selects features does not."""
    model = getattr(item, "estimator", item)
    task = task_of(item) or task_of(model)
    return default if task is None else task == "classifier"
