"""Asking a fitted model for its responses, in the one form that is stored."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn import ensemble, naive_bayes, tree
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline

from .._splits import Dataset
from .._utils._arrays import copy_rows

# These take their label from the very probabilities that they give, ties included.
_VOTERS = (
    tree.DecisionTreeClassifier,
    ensemble.RandomForestClassifier,
    ensemble.ExtraTreesClassifier,
)
# Not every model predicts its likeliest class: SVC's labels can disagree.
PREDICT_THE_LIKELIEST = (
    *_VOTERS,
    ensemble.HistGradientBoostingClassifier,
    naive_bayes.GaussianNB,
    naive_bayes.MultinomialNB,
    KNeighborsClassifier,
    LinearDiscriminantAnalysis,
    LogisticRegression,
)
# The lead of the likeliest class that rounding cannot undo, by the size of a float.
_CLEAR_LEAD = {4: 1e-3, 8: 1e-6}


def stored_responses(
    model: Any, methods: tuple[str, ...], X: Any, data: Dataset
) -> dict[str, np.ndarray]:
    """Several responses; labels are read off the probabilities where that is sure."""

    def ask(method: str) -> np.ndarray:
        # A step that works in place would otherwise transform the rows twice.
        own = copy_rows(X) if len(methods) > 1 else X
        return stored_response(model, method, own, data)

    known = {}
    if "predict" in methods and "predict_proba" in methods and data.y.ndim == 1:
        final = model.steps[-1][1] if type(model) is Pipeline else model
        if type(final) in PREDICT_THE_LIKELIEST and len(final.classes_) > 1:
            proba = ask("predict_proba")
            known["predict_proba"], labels = proba, proba.argmax(axis=1)
            best = np.take_along_axis(proba, labels[:, None], axis=1)
            n_close = np.count_nonzero(proba > best - _CLEAR_LEAD[proba.itemsize])
            if n_close == len(proba) or type(final) in _VOTERS:
                known["predict"] = labels
    return {name: known[name] if name in known else ask(name) for name in methods}


def stored_response(model: Any, method: str, X: Any, data: Dataset) -> np.ndarray:
    """``model.method(X)``, in the form in which the kind of target stores it."""
    if method == "decision_function" and not hasattr(model, method):
        # A search may settle on a model that ranks by probabilities alone.
        return data.kind.as_scores(stored_response(model, "predict_proba", X, data))
    values = getattr(model, method)(X)
    if method != "predict" and isinstance(values, list) and data.y.ndim == 2:
        values = _positive_columns(values, model.classes_)
    values = values.toarray() if sparse.issparse(values) else np.asarray(values)
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        if method != "decision_function" or np.isnan(values).any():
            raise ValueError(f"{method} returned NaN or infinite values.")
        values = np.nan_to_num(values)
    return data.kind.stored(method, values, getattr(model, "classes_", None))


def _positive_columns(per_label: list[np.ndarray], classes: list[Any]) -> np.ndarray:
    """Multilabel probabilities as one column per label."""
    return np.column_stack(
        [
            probabilities @ (np.asarray(known) == 1)
            for probabilities, known in zip(per_label, classes, strict=True)
        ]
    )
