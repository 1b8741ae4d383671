"""Bias and variance from a matrix of predictions."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..._notes import warn_of
from ..._utils._arrays import as_labels, encode
from ..._utils._column_names import match_columns
from ..._utils._frames import given_names, is_frame
from ..._utils._validation import check_option
from .._labels import check_labels
from ._definitions import DEFINITIONS, check_class_count, check_correction
from ._duplicates import feature_ids
from ._prediction_layout import PredictionLayout
from ._result import DecompositionResult, compute_decomposition


def decompose(
    y_true: ArrayLike,
    predictions: ArrayLike,
    *,
    method: str,
    paired: bool = False,
    correction: bool | str = "auto",
    truth: ArrayLike | None = None,
    X: Any = None,
    labels: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
) -> DecompositionResult:
    """Split the loss of many fits on one test set into noise, bias and variance.

    The fits should come from one learning algorithm and different training sets, none
    of which holds a test row. The variance is too small if these sets overlap.

    Parameters
    ----------
    y_true : array-like of shape (n_rows,) or (n_rows, n_outputs)
        The observed targets. Only squared error takes several outputs, and averages
        over them.
    predictions : array-like of shape (n_fits, n_rows) or (n_fits, n_rows, k)
        What each fit predicted: numbers for ``"squared_error"``; probabilities for
        ``"log_loss"``; labels or probabilities for the other methods. Probabilities
        have one column per class. For ``"log_loss"`` and ``"friedman"`` with two
        classes, the probability of the second is enough.
    method : str
        The definition: ``"squared_error"``, ``"kohavi_wolpert"``, ``"domingos"``,
        ``"james"``, ``"kong_dietterich"``, ``"breiman"``, ``"friedman"`` or
        ``"log_loss"``. A tied vote goes to the first class.
    paired : bool, default=False
        Whether fits 0 and 1, 2 and 3, and so on, were trained on disjoint data.
        Squared error and Kohavi-Wolpert then take the variance from within the pairs,
        which is unbiased however much one pair overlaps with another.
    correction : "auto" or bool, default="auto"
        Whether to divide the variance over M fits by M - 1 instead of M, and take the
        increase from the bias. ``"auto"`` follows the papers: it corrects
        Kohavi-Wolpert and not squared error. Pairs need no correction and get none.
    truth : array-like, default=None
        For each row, the noise-free target, or the true probability of each class (of
        the second, if there are two), which a frame names by its columns. It separates
        the noise from the bias.
    X : array-like or sparse matrix of shape (n_rows, n_features), default=None
        The test features. Without `truth`, the noise is estimated from identical rows.
    labels : array-like of shape (n_classes,), default=None
        The classes, in the order of the probability columns. By default, the sorted
        labels that occur.
    groups : array-like of shape (n_rows,), default=None
        Rows of one group count as one observation in the standard errors.
    sample_weight : array-like of shape (n_rows,), default=None
        The weight of each row in the averages.

    Returns
    -------
    DecompositionResult
        The terms, with their standard errors and their values for each row.

    See Also
    --------
    sklearn_evalkit.BiasVarianceDecomposer : Makes the predictions too, and lists the
        papers behind the definitions.

    References
    ----------
    S. Geman, E. Bienenstock and R. Doursat (1992). Neural networks and the
    bias/variance dilemma. Neural Computation 4(1).

    R. Kohavi and D. H. Wolpert (1996). Bias plus variance decomposition for zero-one
    loss functions. ICML.

    Examples
    --------
    >>> from sklearn_evalkit import stats
    >>> predictions = [[1.0, 4.0], [3.0, 4.0]]  # two fits, two rows
    >>> result = stats.decompose([2.0, 2.0], predictions, method="squared_error")
    >>> result.loss, result.bias, result.variance
    (2.5, 2.0, 0.5)
    """
    check_option("method", method, DEFINITIONS)
    corrected = check_correction(method, correction)
    y, predicted = as_labels(y_true, "y_true"), _as_matrix(predictions)
    _check_shapes(y, predicted, paired)
    n_fits, n_rows = predicted.shape[:2]

    if method == "squared_error":
        y, proba, n_classes = _as_numbers("y_true", y).reshape(n_rows, -1), None, 0
        predicted = _as_numbers("predictions", predicted).reshape(n_fits * n_rows, -1)
        if predicted.shape[1] != y.shape[1]:
            raise ValueError(
                f"y_true has {y.shape[1]} outputs, but predictions has "
                f"{predicted.shape[1]}. Its shape must be (n_fits, n_rows, n_outputs)."
            )
    else:
        y, predicted, proba, classes = _encode(method, y, predicted, labels)
        truth, n_classes = in_class_order(truth, classes), max(len(classes), 2)

    if groups is not None:
        groups = encode(groups, "groups")[1]
    layout = PredictionLayout(
        [np.arange(n_rows)] * n_fits,
        paired=paired,
        weights=None if sample_weight is None else _weights(sample_weight, n_rows),
        groups=None if groups is None else _ids("groups", groups, n_rows),
        feature_ids=None if X is None else _ids("X", X, n_rows),
    )
    result = compute_decomposition(
        method,
        layout,
        y,
        predicted,
        proba=proba,
        n_classes=n_classes,
        truth=check_truth(truth, n_rows, n_classes, y.size // n_rows),
        corrected=corrected,
    )
    warn_of(result.notes)
    return result


def in_class_order(truth: Any, classes: list[Any]) -> Any:
    """A frame of true probabilities by the names of its columns; else `truth` as is."""
    if not is_frame(truth) or truth.shape[1] != len(classes):
        return truth
    order = match_columns(given_names(truth), classes, "truth")
    return _as_numbers("truth", truth)[:, order]


def check_truth(
    truth: Any, n_rows: int, n_classes: int, n_outputs: int
) -> np.ndarray | None:
    """Return one column per class or, where `n_classes` is 0, per output."""
    if truth is None:
        return None
    values = _as_numbers("truth", truth)
    given, expected = values.shape, (n_rows, n_classes or n_outputs)
    if values.ndim == 1:
        values = _both_classes(values) if n_classes == 2 else values[:, None]
    if values.shape != expected:
        content = "probability of each class" if n_classes else "noise-free targets"
        raise ValueError(
            f"truth must hold the {content} for the test rows, with shape "
            f"{expected}; got shape {given}."
        )
    return _check_probabilities("truth", values) if n_classes else values


def _as_matrix(predictions: Any) -> np.ndarray:
    try:
        matrix = np.asarray(predictions)
    except ValueError as error:
        raise ValueError(
            "Every fit in predictions must predict the same rows, but their lengths "
            "differ."
        ) from error
    return as_labels(predictions, "predictions") if matrix.dtype.kind == "U" else matrix


def _check_shapes(y: np.ndarray, predicted: np.ndarray, paired: bool) -> None:
    if y.ndim not in (1, 2) or not y.size:
        raise ValueError(f"y_true must hold one target per row; got shape {y.shape}.")
    if predicted.ndim not in (2, 3) or predicted.shape[1] != len(y):
        hint = " Transpose it." if predicted.shape[:1] == (len(y),) else ""
        raise ValueError(
            f"predictions must have shape (n_fits, {len(y)}), one line for each fit; "
            f"got {predicted.shape}.{hint if predicted.ndim > 1 else ''}"
        )
    if len(predicted) < 2:
        raise ValueError(
            "A variance needs at least two fits for each row, but predictions holds "
            f"{len(predicted)}. Add fits from other training sets."
        )
    if paired and len(predicted) % 2:
        raise ValueError(
            f"paired=True needs an even number of fits, got {len(predicted)}."
        )


def _encode(
    method: str, y: np.ndarray, predicted: np.ndarray, labels: Any
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None, list[Any]]:
    """Return the codes of y and of the flat predictions, probabilities and classes."""
    if y.size != len(y):
        raise ValueError(
            f"method={method!r} takes one label per row, but y_true has shape "
            f"{y.shape}. Decompose each column by itself."
        )
    y, flat = y.ravel(), predicted.reshape(-1, *predicted.shape[2:])
    present = _distinct_labels("y_true", y)
    classes = present if labels is None else np.asarray(labels).tolist()
    is_proba = flat.ndim == 2 or (
        DEFINITIONS[method].uses_proba
        and flat.dtype.kind == "f"
        and (method == "log_loss" or not set(np.unique(flat)) <= set(classes))
    )
    if method == "log_loss" and not (is_proba and (flat.ndim == 2 or len(classes) < 3)):
        raise ValueError(
            "method='log_loss' needs probabilities, of shape (n_fits, n_rows, "
            "n_classes). For predicted labels, choose method='kohavi_wolpert'."
        )
    if not is_proba:
        seen = _distinct_labels("predictions", flat)
        if isinstance(seen[0], str) != isinstance(present[0], str):
            raise ValueError(
                f"y_true holds labels such as {present[0]!r}, but predictions holds "
                f"{seen[0]!r}. Use the same labels in both."
            )
        classes = sorted({*present, *seen}) if labels is None else classes
        check_class_count(method, max(len(classes), 2))
        return _codes(y, classes), _codes(flat, classes), None, classes

    check_class_count(method, max(len(classes), 2))
    proba = _as_numbers("predictions", flat)
    proba = proba if proba.ndim == 2 else _both_classes(proba)
    if proba.shape[1] != len(classes):
        raise ValueError(
            f"predictions holds probabilities for {proba.shape[1]} classes, but the "
            f"classes are {classes}. Name the class of each column in labels."
        )
    _check_probabilities("predictions", proba)
    return _codes(y, classes), proba.argmax(axis=1), proba, classes


def _distinct_labels(name: str, values: np.ndarray) -> list[Any]:
    try:
        return np.unique(check_labels(name, values)).tolist()
    except ValueError as error:
        hint = "For regression, choose method='squared_error'."
        raise ValueError(f"{error} {hint}") from None


def _codes(values: np.ndarray, classes: list[Any]) -> np.ndarray:
    distinct, inverse = np.unique(values, return_inverse=True)
    unknown = [label for label in distinct.tolist() if label not in classes]
    if unknown:
        raise ValueError(f"labels={classes} lacks {unknown}, which occur in the data.")
    return np.array([classes.index(label) for label in distinct.tolist()])[inverse]


def _as_numbers(name: str, values: Any) -> np.ndarray:
    try:
        numbers = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers here: {error}.") from error
    if not np.isfinite(numbers).all():
        raise ValueError(f"{name} holds NaN or infinity. Remove these values first.")
    return numbers


def _both_classes(positive: np.ndarray) -> np.ndarray:
    return np.column_stack([1 - positive, positive])


def _check_probabilities(name: str, proba: np.ndarray) -> np.ndarray:
    if proba.min() < 0 or not np.allclose(proba.sum(axis=1), 1, rtol=0, atol=1e-3):
        raise ValueError(
            f"The probabilities in {name} must lie between 0 and 1 and sum to 1 over "
            "the classes."
        )
    return proba


def _weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    weights = _as_numbers("sample_weight", sample_weight)
    if weights.shape != (n_rows,) or weights.min() < 0:
        raise ValueError(
            f"sample_weight must hold {n_rows} numbers, none of them negative."
        )
    return weights


def _ids(name: str, values: Any, n_rows: int) -> np.ndarray:
    ids = feature_ids(values)
    if len(ids) != n_rows:
        raise ValueError(f"{name} has {len(ids)} rows, but y_true has {n_rows}.")
    return ids
