"""Noting, before any fit, the models that may have seen the test rows."""

from collections.abc import Mapping
from typing import Any

from sklearn.frozen import FrozenEstimator

from .._notes import Note
from .._notes.splits import frozen_model
from .._utils._estimators import nested_objects


def frozen_model_notes(estimators: Mapping[str, Any]) -> tuple[Note, ...]:
    return tuple(
        frozen_model(name, is_inside=not _is_frozen_model(estimator))
        for name, estimator in estimators.items()
        if any(map(_is_frozen_model, nested_objects(estimator)))
    )


def _is_frozen_model(item: Any) -> bool:
    return isinstance(item, FrozenEstimator) and hasattr(item, "predict")
