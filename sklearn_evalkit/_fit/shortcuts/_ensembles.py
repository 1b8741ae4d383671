"""Forests and boosting: a smaller ensemble is the first members of a larger one."""

import copy
import inspect
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

from ._fold import Fold, Reply
from ._problem import Declined


def forest(models: Sequence[Any], fold: Fold) -> list[Reply]:
    """Answer for random forests and extra trees, which seed their trees in turn."""

    def respond(size: int, name: str, X: Any) -> Any:
        smaller = copy.copy(fold.largest)
        smaller.n_estimators, smaller.estimators_ = size, smaller.estimators_[:size]
        return getattr(smaller, name)(X)

    return _replies([model.n_estimators for model in models], fold, respond)


def boosting(models: Sequence[Any], fold: Fold) -> list[Reply]:
    """Answer for scikit-learn's gradient boosting, plain or on histograms.

    Early stopping looks only backwards, so it ends every candidate at the same stage.
    """
    sizes = [getattr(model, "n_estimators", None) or model.max_iter for model in models]

    @cache
    def stages(name: str) -> dict[int, Any]:
        kept = {}
        staged = getattr(fold.largest, f"staged_{name}")(fold.queries)
        for stage, values in zip(range(1, max(sizes) + 1), staged, strict=False):
            if stage in sizes:
                kept[stage] = values
        return {size: kept.get(size, values) for size in sizes}

    return _replies(sizes, fold, lambda size, name, X: stages(name)[size])


def lightgbm(models: Sequence[Any], fold: Fold) -> list[Reply]:
    """Answer for LightGBM."""
    _require_plain_trees(models[0], models[0].boosting_type == "gbdt")
    # Its trees are then no longer numbered by round, and a later round may yet split.
    if fold.largest.booster_.current_iteration() < fold.largest.n_estimators:
        raise Declined("a round of boosting added no tree")

    def respond(size: int, name: str, X: Any) -> Any:
        return getattr(fold.largest, name)(X, num_iteration=size)

    return _replies([model.n_estimators for model in models], fold, respond)


def xgboost(models: Sequence[Any], fold: Fold) -> list[Reply]:
    """Answer for XGBoost."""
    first = models[0]
    is_hooked = first.callbacks or first.early_stopping_rounds
    _require_plain_trees(first, first.booster in (None, "gbtree") and not is_hooked)

    def respond(size: int, name: str, X: Any) -> Any:
        return getattr(fold.largest, name)(X, iteration_range=(0, size))

    return _replies([model.n_estimators for model in models], fold, respond)


def _require_plain_trees(model: Any, is_plain: bool) -> None:
    """DART rescales earlier trees, and further keywords can ask for anything."""
    known = {"verbose", "verbosity"}
    for kind in type(model).__mro__[:-1]:
        known |= set(inspect.signature(vars(kind).get("__init__", id)).parameters)
    if not is_plain or set(model.get_params(deep=False)) - known:
        raise Declined("with these parameters, later trees may change earlier ones")


def _replies(
    sizes: list[int], fold: Fold, respond: Callable[[int, str, Any], Any]
) -> list[Reply]:
    return [fold.reply(fold.largest, partial(respond, size)) for size in sizes]
