"""Allow-lists of parameters, and telling whether two estimators are the same."""

import hashlib
import inspect
import io
import pickle
from collections.abc import Callable, Hashable, Mapping
from functools import cache
from numbers import Integral
from types import FunctionType
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from ._problem import Declined

Test = Callable[[Any], bool]


def anything(value: Any) -> bool:
    return True


def flag(value: Any) -> bool:
    return isinstance(value, bool | np.bool_)


def count(value: Any) -> bool:
    return isinstance(value, Integral) and int(value) > 0


def at_least(low: float, at_most: float = 1e300) -> Test:
    numbers = (int, float, np.integer, np.float64)
    return lambda value: isinstance(value, numbers) and low <= float(value) <= at_most


def one_of(*options: Any) -> Test:
    return lambda value: np.isscalar(value) and value in options


def shares(value: Any) -> bool:
    if not isinstance(value, list | tuple | np.ndarray):
        return False
    return all(map(at_least(1e-12), value)) and abs(sum(value) - 1) < 1e-14


def class_weights(value: Any) -> bool:
    if isinstance(value, dict):
        return all(map(at_least(1e-6, 1e6), value.values()))
    return one_of("balanced")(value)


@cache
def _defaults(kind: type) -> dict[str, Any]:
    parameters = inspect.signature(kind).parameters
    return {name: parameter.default for name, parameter in parameters.items()}


def check_parameters(estimator: Any, free: Mapping[str, Test]) -> None:
    """Decline unless each parameter has its default, or passes its test in `free`."""
    kind: type = type(estimator)
    if getattr(estimator, "_skl_callbacks", None):
        raise Declined(f"{kind.__name__} has callbacks")
    for name, default in _defaults(kind).items():
        value = getattr(estimator, name)
        is_default = type(value) is type(default) and value == default
        if not (is_default or (name in free and free[name](value))):
            raise Declined(f"there is no shortcut for {kind.__name__} with this {name}")


def steps_of(estimator: Any) -> list[Any]:
    """A plain pipeline's steps that do something; any other estimator, alone."""
    kind: type = type(estimator)
    # imbalanced-learn's pipeline adds only that samplers are skipped in predicting.
    name = kind.__module__, kind.__name__
    if kind is not Pipeline and name != ("imblearn.pipeline", "Pipeline"):
        return [estimator]
    try:
        check_parameters(estimator, {"steps": anything})
        names, steps = zip(*estimator.steps, strict=True)
    except (Declined, TypeError, ValueError):
        return [estimator]
    *first, last = steps
    first = [step for step in first if step not in (None, "passthrough")]
    # A pipeline that will refuse its own steps is left to do so.
    methods = ["transform"] if kind is Pipeline else ["transform", "fit_resample"]
    is_valid = (
        len(set(names)) == len(names)
        and not any("__" in str(name) or name in _defaults(kind) for name in names)
        and all(sum(hasattr(step, m) for m in methods) == 1 for step in first)
        and all(hasattr(step, "fit") for step in [*first, last])
        and (kind is Pipeline or not any(isinstance(s, Pipeline) for s in first))
    )
    return [*first, last] if is_valid else [estimator]


class _Describer(pickle.Pickler):
    def persistent_id(self, item: Any) -> int | None:
        # Clones share these. By name, two different functions could look the same.
        shared = isinstance(item, FunctionType | type | FrozenEstimator)
        return id(item) if shared else None


def identity(estimator: Any, *, but: tuple[str, ...] = ()) -> Hashable:
    """A key that is equal, in this process, only for estimators that fit alike."""
    if but:
        params = estimator.get_params(deep=False)
        others = {name: value for name, value in params.items() if name not in but}
        estimator = type(estimator), others
    stream = io.BytesIO()
    describer = _Describer(stream)
    describer.fast = True  # or equal strings would differ by whether they are one
    try:
        describer.dump(estimator)
    except Exception:  # what cannot be described is equal to nothing
        return object()
    return hashlib.sha256(stream.getbuffer()).digest()
