"""Classification metrics that scikit-learn lacks."""

from typing import Any

import numpy as np
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.metrics import (
    brier_score_loss,
    fbeta_score,
    multilabel_confusion_matrix,
)
from sklearn.utils.multiclass import type_of_target, unique_labels

from .._utils._validation import check_option, warn
from ..stats._labels import UNNAMED, positive_class

ONE_CLASS_ADVICE = (
    "Pool the predictions of all splits instead, as ModelSelector(method='loo') and "
    "ErrorEstimator(method='loo') do, or use stratified folds."
)


def balanced_error_rate(
    y_true: Any, y_pred: Any, *, labels: Any = None, sample_weight: Any = None
) -> float:
    """The mean of the classes' error rates: one minus the balanced accuracy.

    A classifier that always predicts one of two classes gets 0.5, however rare the
    other is. Lower is better.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        The true labels.
    y_pred : array-like of shape (n_samples,)
        The predicted labels.
    labels : array-like, default=None
        The classes to average over; by default those in `y_true`. One that does not
        occur there has no error rate, and is left out with a warning.
    sample_weight : array-like of shape (n_samples,), default=None
        Row weights.

    Returns
    -------
    float

    References
    ----------
    K. H. Brodersen, C. S. Ong, K. E. Stephan and J. M. Buhmann (2010). The balanced
    accuracy and its posterior distribution. ICPR.

    Examples
    --------
    >>> from sklearn_evalkit.metrics import balanced_error_rate
    >>> balanced_error_rate([0] * 9 + [1], [0] * 10)
    0.5
    """
    if type_of_target(y_true).startswith("multilabel"):
        raise ValueError(
            "The balanced error rate needs one label per row, but y_true is "
            "multilabel. Use 'recall_macro' or 'macro_f'."
        )
    counts = multilabel_confusion_matrix(
        y_true, y_pred, labels=labels, sample_weight=sample_weight
    )
    missed, support = counts[:, 1, 0], counts[:, 1].sum(axis=1)
    present = support > 0
    if not present.any():
        raise ValueError(f"None of labels={labels!r} occurs in y_true.")
    if len(unique_labels(y_true)) == 1:
        _warn_of_one_class("the balanced error rate is the plain error rate")
    elif labels is not None and not present.all():
        absent = np.asarray(labels)[~present].tolist()
        warn(
            f"The classes {absent} do not occur in y_true and are left out of the "
            "balanced error rate.",
            UndefinedMetricWarning,
        )
    return float(np.mean(missed[present] / support[present]))


def sensitivity_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Any = UNNAMED,
    average: str | None = "binary",
    sample_weight: Any = None,
) -> Any:
    """The share of positives that are found, TP / (TP + FN); also called recall.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        The true labels.
    y_pred : array-like of shape (n_samples,)
        The predicted labels.
    labels : array-like, default=None
        The classes to include when `average` is not ``"binary"``.
    pos_label : int, float, bool or str, default=1
        The positive class when `average` is ``"binary"``. Text labels need it. Of
        more than two classes, the one named is taken against the rest.
    average : {"binary", "macro", "micro", "weighted"} or None, default="binary"
        How to combine the classes, each taken against the rest, as in
        :func:`sklearn.metrics.recall_score`. None gives one value per class.
        ``"macro"`` leaves out a class that does not occur in `y_true`.
    sample_weight : array-like of shape (n_samples,), default=None
        Row weights.

    Returns
    -------
    float or ndarray of shape (n_classes,)
        Zero, with a warning, where there are no positives.

    References
    ----------
    D. G. Altman and J. M. Bland (1994). Diagnostic tests 1: sensitivity and
    specificity. BMJ 308.

    Examples
    --------
    >>> from sklearn_evalkit.metrics import sensitivity_score
    >>> y_true, y_pred = ["ill", "ill", "well"], ["ill", "well", "well"]
    >>> sensitivity_score(y_true, y_pred, pos_label="ill")
    0.5
    """
    counts = _one_against_rest(
        y_true, y_pred, labels, pos_label, average, sample_weight
    )
    occurs = counts[:, 1].any(axis=1)
    if average in ("macro", "weighted") and occurs.any():
        counts = counts[occurs]
    return _share(
        counts, counts[:, 1, 1], counts[:, 1, 0], average, "Sensitivity", "positives"
    )


def specificity_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Any = UNNAMED,
    average: str | None = "binary",
    sample_weight: Any = None,
) -> Any:
    """The share of negatives that are recognised, TN / (TN + FP).

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        The true labels.
    y_pred : array-like of shape (n_samples,)
        The predicted labels.
    labels : array-like, default=None
        The classes to include when `average` is not ``"binary"``.
    pos_label : int, float, bool or str, default=1
        The positive class when `average` is ``"binary"``. Text labels need it. Of
        more than two classes, the one named is taken against the rest.
    average : {"binary", "macro", "micro", "weighted"} or None, default="binary"
        How to combine the classes; see :func:`sensitivity_score`.
    sample_weight : array-like of shape (n_samples,), default=None
        Row weights.

    Returns
    -------
    float or ndarray of shape (n_classes,)
        Zero, with a warning, where there are no negatives.

    References
    ----------
    D. G. Altman and J. M. Bland (1994). Diagnostic tests 1: sensitivity and
    specificity. BMJ 308.

    Examples
    --------
    >>> from sklearn_evalkit.metrics import specificity_score
    >>> specificity_score([0, 0, 0, 0, 1], [0, 0, 0, 1, 1])
    0.75
    """
    counts = _one_against_rest(
        y_true, y_pred, labels, pos_label, average, sample_weight
    )
    return _share(
        counts, counts[:, 0, 0], counts[:, 0, 1], average, "Specificity", "negatives"
    )


def negative_predictive_value(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Any = UNNAMED,
    average: str | None = "binary",
    sample_weight: Any = None,
) -> Any:
    """The share of negative predictions that are right, TN / (TN + FN).

    The positive predictive value is :func:`sklearn.metrics.precision_score`.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        The true labels.
    y_pred : array-like of shape (n_samples,)
        The predicted labels.
    labels : array-like, default=None
        The classes to include when `average` is not ``"binary"``.
    pos_label : int, float, bool or str, default=1
        The positive class when `average` is ``"binary"``. Text labels need it. Of
        more than two classes, the one named is taken against the rest.
    average : {"binary", "macro", "micro", "weighted"} or None, default="binary"
        How to combine the classes; see :func:`sensitivity_score`.
    sample_weight : array-like of shape (n_samples,), default=None
        Row weights.

    Returns
    -------
    float or ndarray of shape (n_classes,)
        Zero, with a warning, where nothing is predicted negative.

    References
    ----------
    D. G. Altman and J. M. Bland (1994). Diagnostic tests 2: predictive values.
    BMJ 309.

    Examples
    --------
    >>> from sklearn_evalkit.metrics import negative_predictive_value
    >>> negative_predictive_value([0, 1, 1], [0, 0, 1])
    0.5
    """
    counts = _one_against_rest(
        y_true, y_pred, labels, pos_label, average, sample_weight
    )
    return _share(
        counts,
        counts[:, 0, 0],
        counts[:, 1, 0],
        average,
        "The negative predictive value",
        "negatives",
    )


def f_beta_score(
    y_true: Any,
    y_pred: Any,
    *,
    beta: float = 1.0,
    labels: Any = None,
    pos_label: Any = UNNAMED,
    average: str | None = "binary",
    sample_weight: Any = None,
) -> Any:
    """F-beta, for which recall matters `beta` times as much as precision."""
    if average == "binary":
        labels = [positive_class(unique_labels(y_true, y_pred).tolist(), pos_label)]
    options = {"beta": beta, "labels": labels, "sample_weight": sample_weight}
    average = "macro" if average == "binary" else average
    return fbeta_score(y_true, y_pred, average=average, **options)


def macro_f_score(
    y_true: Any,
    y_pred: Any,
    *,
    beta: float = 1.0,
    labels: Any = None,
    sample_weight: Any = None,
) -> float:
    """scikit-learn's macro-averaged F-beta, with a warning on a single class."""
    if len(unique_labels(y_true)) == 1:
        _warn_of_one_class("macro-F says no more than accuracy")
    options = {"beta": beta, "labels": labels, "sample_weight": sample_weight}
    return float(fbeta_score(y_true, y_pred, average="macro", **options))


def brier_loss(
    y_true: Any,
    y_proba: Any,
    *,
    labels: Any = None,
    pos_label: Any = None,
    sample_weight: Any = None,
) -> float:
    """The Brier score from a scorer's probabilities, for any labels.

    A scorer hands over the last class's column unless told otherwise, and the score
    is the same for either class, so text labels need no `pos_label`.
    """
    y_true, y_proba = np.asarray(y_true).ravel(), np.asarray(y_proba)
    classes = np.unique(y_true if labels is None else labels)
    if y_proba.ndim == 1:
        if pos_label is None and len(classes) == 2:
            pos_label = classes[1]
        options = {"pos_label": pos_label, "sample_weight": sample_weight}
        return float(brier_score_loss(y_true, y_proba, **options))
    # scikit-learn has the multiclass form from version 1.7 only.
    if len(classes) != y_proba.shape[1] or not np.isin(y_true, classes).all():
        raise ValueError(
            f"There are {y_proba.shape[1]} columns of probabilities but the classes "
            f"are {classes.tolist()}. Pass all of the model's classes as labels=."
        )
    squared = ((y_true[:, None] == classes) - y_proba) ** 2
    return float(np.average(squared.sum(axis=1), weights=sample_weight))


def _warn_of_one_class(consequence: str) -> None:
    warn(
        f"y_true holds a single class, so {consequence}. {ONE_CLASS_ADVICE}",
        UndefinedMetricWarning,
    )


def _one_against_rest(
    y_true: Any, y_pred: Any, labels: Any, pos_label: Any, average: Any, weights: Any
) -> np.ndarray:
    """One [[TN, FP], [FN, TP]] matrix per class."""
    check_option("average", average, ["binary", "macro", "micro", "weighted", None])
    if average == "binary":
        classes = unique_labels(y_true, y_pred).tolist()
        is_multilabel = type_of_target(y_true).startswith("multilabel")
        is_named = pos_label is not None and pos_label is not UNNAMED
        if is_multilabel or (len(classes) > 2 and not is_named):
            raise ValueError(
                "average='binary' needs two classes and one label per row, but the "
                f"labels are {classes}. Choose average='macro', 'micro', 'weighted' or "
                "None" + ("." if is_multilabel else ", or one class with pos_label=.")
            )
        labels = [positive_class(classes, pos_label)]
    return multilabel_confusion_matrix(
        y_true, y_pred, labels=labels, sample_weight=weights
    )


def _share(
    counts: np.ndarray,
    right: np.ndarray,
    mistakes: np.ndarray,
    average: Any,
    name: str,
    counted: str,
) -> Any:
    total = right + mistakes
    # With weights, TN comes from a subtraction that may leave a rounding residue.
    total = np.where(total > 1e-12 * counts[0].sum(), total, 0)
    if average == "micro":
        right, total = right.sum(keepdims=True), total.sum(keepdims=True)
    if not total.all():
        warn(
            f"{name} is set to 0 where it has no {counted} to divide by.",
            UndefinedMetricWarning,
        )
    shares = np.divide(right, total, out=np.zeros(len(total)), where=total > 0)
    if average is None:
        return shares
    support = counts[:, 1].sum(axis=1) if average == "weighted" else None
    if support is not None and not support.any():
        return 0.0
    return float(np.average(shares, weights=support))
