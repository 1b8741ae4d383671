"""The estimators and data of a call, named and checked."""

from collections.abc import Mapping
from typing import Any

from .._fit import Model, prepare
from .._splits import Dataset
from .._utils._estimators import last_step, task_of
from .._utils._validation import check_named
from ._pairing import require_same_index, warn_of_reordered


def named_estimators(estimators: Any) -> Mapping[str, Any]:
    if isinstance(estimators, Mapping | list | tuple):
        check_named("estimators", estimators, "{'forest': RandomForestClassifier()}")
        return estimators  # type: ignore[return-value]
    return {type(last_step(estimators)).__name__: estimators}


def prepare_models(
    estimators: Any,
    X: Any,
    y: Any,
    *,
    groups: Any,
    sample_weight: Any = None,
    **options: Any,
) -> tuple[Dataset, list[Model]]:
    """As `prepare`. With no `scoring`, a metric that suits any model stands in."""
    require_same_index({"y": y, "groups": groups, "sample_weight": sample_weight})
    warn_of_reordered(X, y)
    named = named_estimators(estimators)
    declared = any(not isinstance(e, type) and task_of(e) for e in named.values())
    options = {"scoring": "error" if declared else "mse", "params": None} | options
    return prepare(named, X, y, groups=groups, sample_weight=sample_weight, **options)
