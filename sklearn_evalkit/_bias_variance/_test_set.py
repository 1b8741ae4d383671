"""A fixed test set, appended to the data so that a plan can index its rows."""

from dataclasses import replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from .._fit import Model
from .._splits import Dataset, make_data
from .._utils._arrays import as_labels, check_same_length, encode
from .._utils._frames import column_names, is_pandas
from ._methods import rebind


def append_test_set(
    data: Dataset, models: list[Model], X_test: Any, y_test: Any
) -> tuple[Dataset, list[Model]]:
    """The data with the test rows at its end, each its own group and of weight one."""
    if X_test is None or y_test is None:
        raise ValueError("X_test and y_test go together. Pass both, or neither.")
    n_test = check_same_length(X_test=X_test, y_test=y_test)
    if not n_test:
        raise ValueError("X_test has no rows. Leave it out to test on X itself.")
    groups = weights = None
    if data.group_codes is not None:
        groups = np.append(data.group_codes, data.units.count + np.arange(n_test))
    if data.sample_weight is not None:
        weights = np.append(data.sample_weight, np.ones(n_test))
    joined = make_data(
        _stack_features(data.X, X_test),
        _stack_targets(data, y_test),
        task=data.task,
        groups=groups,
        sample_weight=weights,
    )
    # Fit parameters are sliced only if they are as long as the data. No fit sees the
    # filler that makes them so.
    padded = np.append(np.arange(data.n_samples), np.zeros(n_test, dtype=np.intp))
    return joined, [
        replace(
            rebind(model, joined),
            fit_params=data.slice_params(model.fit_params, padded),
        )
        for model in models
    ]


def _stack_targets(data: Dataset, y_test: Any) -> np.ndarray:
    y, y_test = data.y, as_labels(y_test, "y_test")
    if y_test.ndim == 0 or np.size(y_test[0]) != np.size(y[0]):
        raise ValueError(
            f"y has shape {y.shape} and y_test {y_test.shape}. They need the same "
            "number of outputs."
        )
    y_test = y_test.reshape(len(y_test), *y.shape[1:])
    if known := data.class_labels:
        given = encode(y_test, "y_test")[0].tolist()
        if isinstance(known[0], str) != isinstance(given[0], str):
            raise ValueError(
                f"y has labels such as {known[0]!r}, but y_test has {given[0]!r}. Use "
                "the same labels in both."
            )
        y_test = np.array(y_test.tolist())  # or numbers held as objects spread to y
    return np.concatenate([y, y_test])


def _stack_features(X: Any, X_test: Any) -> Any:
    """`X_test` under `X`, in the container of `X`."""
    if not hasattr(X, "shape"):
        is_table = hasattr(X_test, "shape")
        return [*X, *(np.asarray(X_test).tolist() if is_table else X_test)]
    shape = X_test.shape if hasattr(X_test, "shape") else np.shape(X_test)
    if shape[1:] != X.shape[1:]:
        raise ValueError(
            f"X has shape {X.shape} and X_test {shape}. They need the same columns."
        )
    if sparse.issparse(X):
        return sparse.vstack([X, type(X)(X_test)], format="csr")
    if isinstance(X, np.ndarray):
        return np.concatenate(
            [X, X_test.toarray() if sparse.issparse(X_test) else X_test]
        )
    columns = column_names(X)
    if type(X_test) is not type(X) or column_names(X_test) != columns:
        raise ValueError(
            f"X is a {type(X).__name__}, so X_test must be one too, with the same "
            "columns in the same order."
        )
    if not (is_pandas(X) or type(X).__module__.startswith("polars")):
        raise TypeError(
            f"X_test cannot be joined to a {type(X).__name__}. Pass arrays, or pandas "
            "or polars frames."
        )
    # Only the frame's own library can reconcile the types of the two parts.
    library = nw.get_native_namespace(X)
    if library.__name__ == "polars":
        return library.concat([X, X_test], how="vertical_relaxed")
    stacked = library.concat([X, X_test], ignore_index=True)
    # pandas forgets that a column is categorical if the two sets of categories differ.
    categorical = [name for name in columns if X[name].dtype == "category"]
    return (
        stacked.astype(dict.fromkeys(categorical, "category")) if columns else stacked
    )
