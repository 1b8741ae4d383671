"""Asking a fitted model for its responses, in the one form that is stored."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn import ensemble, naive_bayes, tree
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline

from .._splits import Dataset
from .._utils._arrays import copy_rows

# Finite, since scikit-learn's metrics refuse infinite scores.
_UNSEEN_CLASS_SCORE = -1e30
# Not every model does: SVC's labels and probabilities can disagree.
PREDICT_THE_LIKELIEST = (
    tree.DecisionTreeClassifier,
    ensemble.RandomForestClassifier,
    ensemble.ExtraTreesClassifier,
    naive_bayes.GaussianNB,
    naive_bayes.MultinomialNB,
    LinearDiscriminantAnalysis,
    LogisticRegression,
)
_CLEAR_LEAD = 1e-3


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
            if np.count_nonzero(proba > best - _CLEAR_LEAD) == len(proba):
                known["predict"] = labels
    return {name: known[name] if name in known else ask(name) for name in methods}


def stored_response(model: Any, method: str, X: Any, data: Dataset) -> np.ndarray:
    """``model.method(X)``, with labels as codes and a column for every class."""
    # A search may settle on a model that ranks by probabilities alone.
    by_probability = method == "decision_function" and not hasattr(model, method)
    values = getattr(model, "predict_proba" if by_probability else method)(X)
    if method != "predict" and isinstance(values, list) and data.y.ndim == 2:
        values = _positive_columns(values, model.classes_)
    values = values.toarray() if sparse.issparse(values) else np.asarray(values)
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        if method != "decision_function" or np.isnan(values).any():
            raise ValueError(f"{method} returned NaN or infinite values.")
        values = np.nan_to_num(values)

    if method == "predict":
        values = values.reshape(len(values), *data.y.shape[1:])
        return values if data.classes is None else _encode(values, data.classes)
    if data.classes is None:
        return values
    known = _encode(np.asarray(getattr(model, "classes_", data.classes)), data.classes)
    n_classes = len(data.classes)
    if method == "predict_proba" or by_probability:
        values = _align(values.astype(np.result_type(values, 0.0)), known, n_classes, 0)
        return values[:, 1] - 0.5 if by_probability and n_classes == 2 else values
    if values.size == len(values) and len(known) == 2:
        values = np.column_stack([-values, values])
    values = _align(values, known, n_classes, _UNSEEN_CLASS_SCORE)
    return values[:, 1] if n_classes == 2 else values


def _encode(labels: np.ndarray, classes: np.ndarray) -> np.ndarray:
    codes = classes[:-1].searchsorted(labels)
    unknown = classes[codes] != labels
    if unknown.any():
        raise ValueError(
            f"The model gave the label {labels[unknown].tolist()[0]!r}, which is not "
            f"among the classes of y, {classes.tolist()}."
        )
    return codes


def _align(
    values: np.ndarray, known: np.ndarray, n_classes: int, fill: float
) -> np.ndarray:
    if known.tolist() == list(range(n_classes)):
        return values
    # LightGBM gives two columns even when it has seen one class.
    values = values.reshape(len(values), -1)[:, : 1 if len(known) == 1 else None]
    aligned = np.full((len(values), n_classes), fill, dtype=values.dtype)
    aligned[:, known] = values
    return aligned


def _positive_columns(per_label: list[np.ndarray], classes: list[Any]) -> np.ndarray:
    """Multilabel probabilities as one column per label."""
    return np.column_stack(
        [
            probabilities @ (np.asarray(known) == 1)
            for probabilities, known in zip(per_label, classes, strict=True)
        ]
    )
