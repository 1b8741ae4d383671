"""Settling the levels of predicted quantiles, from the call and from the models."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import GradientBoostingRegressor, HistGradientBoostingRegressor
from sklearn.linear_model import QuantileRegressor

from .._notes.data import models_differ_in_quantile
from .._splits import Dataset
from .._utils._estimators import last_step
from .._utils._validation import check_quantiles

_MEDIAN = (0.5,)
_ANY_NUMBER = 0.123  # stands for the draws from a distribution
_BOOSTERS = GradientBoostingRegressor, HistGradientBoostingRegressor
# LightGBM takes its options under several names, and holds none that is left out.
_LIGHTGBM_OBJECTIVE = ("objective", "objective_type", "app", "application", "loss")
_LIGHTGBM_DEFAULT_LEVEL = 0.9


def with_quantiles(
    data: Dataset, estimators: Mapping[str, Any], quantiles: Any, *, note: bool
) -> Dataset:
    """The data with the levels given, or else with those that all the models share.

    A median is a prediction like any other, so it counts only if it is asked for.
    With `note`, for a call that names no metric, models that disagree are noted.
    """
    own = {name: levels_of(estimator) for name, estimator in estimators.items()}
    if quantiles is not None:
        data = data.with_quantiles(quantiles)
        for name, levels in own.items():
            if levels not in (None, data.quantiles):
                raise ValueError(
                    f"The quantiles are {data.quantiles}, but {name} is set to predict "
                    f"{levels}. Give both the same levels. If one model predicts each "
                    "end of a band, wrap them in an estimator whose predict stacks "
                    "their columns."
                )
        return data
    distinct = {levels or _MEDIAN for levels in own.values()}
    if distinct == {_MEDIAN} or data.y.ndim > 1:
        return data
    if len(distinct) == 1:
        return data.with_quantiles(*distinct)
    if not note:
        return data
    name, levels = next((k, v) for k, v in own.items() if v and v != _MEDIAN)
    return replace(data, notes=(*data.notes, models_differ_in_quantile(name, levels)))


def levels_of(estimator: Any) -> tuple[float, ...] | None:
    """The levels in a scikit-learn, LightGBM or XGBoost quantile regressor."""
    model = last_step(estimator)
    # By name, so that neither library need be imported.
    bases = {base.__name__ for base in type(model).__mro__}
    if "EarlyStopping" in bases:
        return levels_of(model.estimator)
    for name in ("param_grid", "param_distributions"):
        if hasattr(model, name) and hasattr(model, "estimator"):
            return _levels_of_search(model.estimator, getattr(model, name))
    params = model.get_params(deep=False) if hasattr(model, "get_params") else {}
    levels = None
    if "LGBMRegressor" in bases:
        if any(_is(params, name, "quantile") for name in _LIGHTGBM_OBJECTIVE):
            levels = params.get("alpha", _LIGHTGBM_DEFAULT_LEVEL)
    elif "XGBRegressor" in bases:
        if _is(params, "objective", "reg:quantileerror"):
            levels = params.get("quantile_alpha")
    elif isinstance(model, QuantileRegressor) or (
        isinstance(model, DummyRegressor) and model.strategy == "quantile"
    ):
        levels = model.quantile
    elif isinstance(model, _BOOSTERS) and _is(params, "loss", "quantile"):
        levels = params.get("quantile", params.get("alpha"))
    try:
        return None if levels is None else check_quantiles(levels)
    except (TypeError, ValueError):
        return None  # the model takes these, as a dummy takes 1, or refuses them itself


def _levels_of_search(estimator: Any, space: Any) -> tuple[float, ...] | None:
    """The levels of a searched model, unless a parameter of the search changes them."""
    levels = levels_of(estimator)
    grids = space if isinstance(space, list | tuple) else [space]
    if levels is None or not all(isinstance(grid, Mapping) for grid in grids):
        return None
    known = estimator.get_params()
    for name, values in (item for grid in grids for item in grid.items()):
        if name not in known:
            return None
        is_listed = isinstance(values, list | tuple | range | np.ndarray)
        for value in values if is_listed else [_ANY_NUMBER]:
            if levels_of(clone(estimator).set_params(**{name: value})) != levels:
                return None
    return levels


def _is(params: Mapping[str, Any], name: str, value: str) -> bool:
    return isinstance(params.get(name), str) and params[name] == value
