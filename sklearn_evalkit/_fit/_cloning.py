"""Cloning one estimator many times."""

from collections.abc import Callable
from functools import partial
from typing import Any

from sklearn.base import BaseEstimator, clone

_IMMUTABLE = (type(None), bool, int, float, str)


def cloner(value: Any) -> Callable[[], Any]:
    """A function that gives what `clone` would, having read the parameters once.

    `clone` inspects each constructor twice, which is a tenth of a small model's fit.
    """
    kind = type(value)
    if kind in _IMMUTABLE:
        return lambda: value
    if kind in (list, tuple):
        items = [cloner(item) for item in value]
        return lambda: kind(make() for make in items)
    if not _is_only_parameters(value):
        return partial(clone, value, safe=False)
    params = {name: cloner(v) for name, v in value.get_params(deep=False).items()}
    return lambda: kind(**{name: make() for name, make in params.items()})


def _is_only_parameters(value: Any) -> bool:
    """Whether a clone is made by the constructor alone.

    What else it may inherit, such as metadata requests, is in private attributes.
    """
    method = getattr(type(value), "__sklearn_clone__", None)
    return method is BaseEstimator.__sklearn_clone__ and not any(
        name.startswith("_") for name in vars(clone(value))
    )
