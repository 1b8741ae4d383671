"""The adaptive t: a variance for cross-validation, read from the losses of the rows."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ..._utils._arrays import encode
from .._cv_variance import cv_variance
from .._samples import check_sample, mean_difference, spread, standardize
from .._test_result import HypothesisTestResult, location_test


def adaptive_ttest(
    differences: ArrayLike,
    folds: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    alternative: str = "two-sided",
    confidence_level: float = 0.95,
) -> HypothesisTestResult:
    """The adaptive t-test for k-fold cross-validation, from the losses of single rows.

    This test is sklearn-evalkit's own, and has not been published or peer reviewed.
    It starts from the variance of the rows' losses, and adds more as the rows of a fold
    move together from one repeat to the next. The rows must be independent.
    :ref:`trust_cross_validation` has the formula. :class:`PairedModelTest` uses the
    same rule, and is more accurate because it also sees the true classes and the
    training scores.

    Parameters
    ----------
    differences : array-like of shape (n_repeats, n_rows) or (n_rows,)
        Each row's held-out loss under model a, less that under model b.
    folds : array-like of the same shape
        The fold in which the row was held out.
    labels : array-like of shape (2, n_repeats, n_rows) or (2, n_rows), default=None
        The two models' predictions, if the loss is of class labels. Without them the
        test rejects too often for models that favour some class far too much. They help
        from two repeats on.
    alternative : {"two-sided", "greater", "less"}, default="two-sided"
        The alternative hypothesis, about a − b.
    confidence_level : float, default=0.95
        The level of the interval.

    Returns
    -------
    HypothesisTestResult
        With ``n_rows - 1`` degrees of freedom. `details` has "standard_error".

    References
    ----------
    The variance of independent rows, from which it starts:

    P. Bayle, A. Bayle, L. Janson and L. Mackey (2020). Cross-validation confidence
    intervals for test error. NeurIPS 33.

    Examples
    --------
    >>> from sklearn_evalkit import stats
    >>> differences = [0, 1, 0, 0, 1, 1, 0, -1, 1, 0, 1, 0]
    >>> result = stats.adaptive_ttest(differences, [0, 1, 2] * 4)
    >>> round(result.difference, 3), round(result.pvalue, 3)
    (0.333, 0.262)
    """
    values = np.atleast_2d(check_sample("differences", differences, ndim=(1, 2)))
    fold_names = np.atleast_2d(check_sample("folds", folds, ndim=(1, 2)))
    if fold_names.shape != values.shape:
        raise ValueError(
            f"folds has shape {np.shape(folds)} and differences {np.shape(differences)}"
            ". Give the fold of each row in each repeat."
        )
    codes = np.array([np.unique(line, return_inverse=True)[1] for line in fold_names])
    counts = codes.max(axis=1) + 1
    if counts.min() < 2 or np.ptp(counts):
        raise ValueError(
            "Every repeat needs the same number of folds, at least 2, but they have "
            f"{counts.min()} to {counts.max()}. For one test set, use paired_ttest."
        )
    (n_repeats, n_rows), n_folds = values.shape, int(counts[0])
    mean, deviation = mean_difference(values), spread(values)
    _, variance = cv_variance(
        (values - mean).ravel() / values.size,
        np.tile(np.arange(n_rows), n_repeats),
        (codes + n_folds * np.arange(n_repeats)[:, None]).ravel(),
        n_folds,
        labels=() if labels is None else _as_codes(labels, np.shape(differences)),
    )
    return location_test(
        "Adaptive t-test",
        mean,
        math.sqrt(variance) if deviation else 0.0,
        df=n_rows - 1,
        alternative=alternative,
        confidence_level=confidence_level,
        effect_size=standardize(mean, deviation),
        effect_size_name="Cohen's d of the rows' differences",
    )


def _as_codes(labels: ArrayLike, shape: tuple[int, ...]) -> list[np.ndarray]:
    labels = np.asarray(labels)
    if labels.shape != (2, *shape):
        raise ValueError(
            f"labels needs both models' predicted classes, in the shape {(2, *shape)}, "
            f"but has shape {labels.shape}."
        )
    classes, codes = encode(labels.ravel(), "labels")
    if classes.dtype.kind == "f" and (classes % 1).any():
        raise ValueError(
            "labels holds fractions, not classes. For a loss of probabilities or of a "
            "regression, leave it out."
        )
    return list(codes.reshape(2, -1))
