"""Features as plain numbers, for the methods that make up new rows."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse
from sklearn.naive_bayes import CategoricalNB
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, TargetEncoder

from .._splits import Dataset
from .._utils._estimators import is_pairwise, nested_objects
from .._utils._frames import column_names, is_frame, is_pandas
from ._base import PlannedMethod

_READS_CATEGORIES = (CategoricalNB, OneHotEncoder, OrdinalEncoder, TargetEncoder)


def numeric_features(planned: PlannedMethod, estimator: Any) -> np.ndarray:
    """`X` as floats, or a refusal if noise has no meaning for it or the estimator."""
    X = planned.once("features", lambda: _as_floats(planned.data.X))
    obstacle = X if isinstance(X, str) else _obstacle_in(estimator)
    if obstacle:
        raise ValueError(
            f"method={planned.name!r} adds Gaussian noise to the features, so it needs "
            f"them dense and numeric, but {obstacle}. Use 'cv' or '.632+', which take "
            "any input."
        )
    return np.asarray(X)


def like_features(values: np.ndarray, data: Dataset) -> Any:
    """New rows in the container of `X`, so that columns keep their names."""
    X = data.X
    if not is_frame(X):
        return values
    if is_pandas(X):
        return type(X)(values, columns=X.columns)
    backend = nw.get_native_namespace(X)
    return nw.from_numpy(values, column_names(X), backend=backend).to_native()


def _as_floats(X: Any) -> np.ndarray | str:
    """The features, or what is wrong with them."""
    if sparse.issparse(X):
        return "X is sparse"
    if is_frame(X):
        for name, dtype in nw.from_native(X).schema.items():
            if not dtype.is_numeric():
                return f"column {name!r} holds text or categories ({dtype})"
    values = np.asarray(X)
    is_text = values.dtype == object and any(isinstance(v, str) for v in values.flat)
    if is_text or values.dtype.kind not in "iufO":
        return "X holds text or categories"
    if values.ndim != 2:
        return f"X has shape {values.shape} and is not a table"
    try:
        values = values.astype(float)
    except (TypeError, ValueError):
        return "X has missing values, or values that are not numbers"
    return values if np.isfinite(values).all() else "X has missing or infinite values"


def _obstacle_in(estimator: Any) -> str:
    if is_pairwise(estimator):
        return "X is a precomputed kernel"
    for item in nested_objects(estimator):
        if isinstance(item, _READS_CATEGORIES):
            return f"{type(item).__name__} reads features as categories"
    return ""
