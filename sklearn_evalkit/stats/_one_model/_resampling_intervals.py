"""Confidence intervals from resampled scores and losses."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..._utils._validation import check_count
from .._arrays import finite_array, matching_arrays
from .._interval_result import Bounds, IntervalResult, student_result
from .._samples import check_size
from .._standard_errors import (
    conservative_standard_error,
    conservative_z_standard_error,
    corrected_standard_error,
    nested_cv_estimate,
    wald_standard_error,
)

EXPECTED_SCORE = "the mean score on new data over training sets of this size"
FITTED_MODELS = "the mean score on new data of the models fitted on the folds"
FINAL_MODEL = "the score on new data of the model fitted on all rows"


def corrected_t_interval(
    scores: ArrayLike,
    *,
    n_train: float,
    n_test: float,
    confidence_level: float = 0.95,
    bounds: Bounds | None = None,
) -> IntervalResult:
    """Interval for a mean over splits, corrected for their overlap.

    The squared standard error is ``(1/J + n_test/n_train) s²`` over J splits.

    Parameters
    ----------
    scores : array-like of shape (n_splits,)
        The test scores of repeated holdout, or of k-fold, repeated or not.
    n_train : float
        The mean number of training rows.
    n_test : float
        The mean number of test rows.
    confidence_level : float, default=0.95
        The level of the interval.
    bounds : (float, float), default=None
        The metric's range, to which the interval is cut.

    Returns
    -------
    IntervalResult
        The estimate, its standard error and its interval.

    References
    ----------
    C. Nadeau and Y. Bengio (2003). Inference for the generalization error. Machine
    Learning 52, 239-281.

    Examples
    --------
    >>> from sklearn_evalkit.stats import corrected_t_interval
    >>> result = corrected_t_interval([0.8, 0.9, 0.7, 0.8], n_train=75, n_test=25)
    >>> result.confidence_interval
    ConfidenceInterval(low=0.601..., high=0.998...)
    """
    scores = finite_array("scores", np.ravel(scores), min_length=2)
    sizes = check_size("n_train", n_train), check_size("n_test", n_test)
    error = corrected_standard_error(scores, *sizes)
    df = scores.size - 1
    return student_result(
        "corrected t",
        EXPECTED_SCORE,
        scores.mean(),
        error,
        df,
        confidence_level,
        bounds,
    )


def conservative_t_interval(
    scores: ArrayLike, *, confidence_level: float = 0.95, bounds: Bounds | None = None
) -> IntervalResult:
    """Interval for repeated k-fold that takes no credit for the repetitions.

    The squared standard error is ``(1/k + 1/(k - 1)) s²``, Nadeau and Bengio's for a
    single repetition, with s² from all folds. This variant is not published.

    Parameters
    ----------
    scores : array-like of shape (n_repeats, n_folds)
        The test scores.
    confidence_level : float, default=0.95
        The level of the interval.
    bounds : (float, float), default=None
        The metric's range, to which the interval is cut.

    Returns
    -------
    IntervalResult
        The estimate, its standard error and its interval.

    References
    ----------
    C. Nadeau and Y. Bengio (2003). Inference for the generalization error. Machine
    Learning 52, 239-281.

    Examples
    --------
    >>> from sklearn_evalkit.stats import conservative_t_interval
    >>> result = conservative_t_interval([[0.8, 0.9, 0.7], [0.8, 0.8, 0.8]])
    >>> result.confidence_interval
    ConfidenceInterval(low=0.651..., high=0.948...)
    """
    scores = finite_array("scores", scores, ndim=2)
    n_folds = len(finite_array("Each repetition's scores", scores[0], min_length=2))
    error = conservative_standard_error(scores, n_folds)
    df = scores.size - 1
    return student_result(
        "conservative t",
        EXPECTED_SCORE,
        scores.mean(),
        error,
        df,
        confidence_level,
        bounds,
    )


def conservative_z_interval(
    scores: ArrayLike,
    half_means: ArrayLike,
    *,
    confidence_level: float = 0.95,
    bounds: Bounds | None = None,
) -> IntervalResult:
    """Interval whose variance is measured between disjoint halves of the data.

    Parameters
    ----------
    scores : array-like of shape (n_splits,)
        The test scores of splits of all the data. Their mean is the centre.
    half_means : array-like of shape (n_halvings, 2)
        For each division of the data in two, the mean score over splits made inside
        either half, with test sets as large as those of `scores`.
    confidence_level : float, default=0.95
        The level of the interval.
    bounds : (float, float), default=None
        The metric's range, to which the interval is cut.

    Returns
    -------
    IntervalResult
        The estimate, its standard error and its interval.

    References
    ----------
    C. Nadeau and Y. Bengio (2003). Inference for the generalization error. Machine
    Learning 52, 239-281.

    Examples
    --------
    >>> from sklearn_evalkit.stats import conservative_z_interval
    >>> result = conservative_z_interval([0.8, 0.9], [[0.8, 0.85], [0.9, 0.8]])
    >>> result.confidence_interval
    ConfidenceInterval(low=0.740..., high=0.959...)
    """
    centre = finite_array("scores", np.ravel(scores)).mean()
    half_means = finite_array("half_means", half_means, ndim=2)
    if half_means.shape[1] != 2:
        raise ValueError(
            f"half_means must have shape (n_halvings, 2), got {half_means.shape}."
        )
    error = conservative_z_standard_error(half_means)
    return student_result(
        "conservative Z", EXPECTED_SCORE, centre, error, None, confidence_level, bounds
    )


def wald_interval(
    losses: ArrayLike,
    *,
    folds: ArrayLike | None = None,
    confidence_level: float = 0.95,
    bounds: Bounds | None = None,
) -> IntervalResult:
    """Normal interval from the losses of one run of cross-validation.

    It assumes a stable learner, and is too narrow for trees or nearest neighbours.

    Parameters
    ----------
    losses : array-like of shape (n_rows,)
        Each row's loss when it was held out.
    folds : array-like of shape (n_rows,), default=None
        Each row's fold, for the within-fold variance. The default is the all-pairs
        variance, which also suits leave-one-out.
    confidence_level : float, default=0.95
        The level of the interval.
    bounds : (float, float), default=None
        The metric's range, to which the interval is cut.

    Returns
    -------
    IntervalResult
        The estimate, its standard error and its interval.

    References
    ----------
    P. Bayle, A. Bayle, L. Janson and L. Mackey (2020). Cross-validation confidence
    intervals for test error. NeurIPS 33.

    Examples
    --------
    >>> from sklearn_evalkit.stats import wald_interval
    >>> wald_interval([0] * 80 + [1] * 20).confidence_interval
    ConfidenceInterval(low=0.121..., high=0.278...)
    """
    losses = finite_array("losses", losses, min_length=2)
    if folds is None:
        error = wald_standard_error(losses)
    else:
        _, codes, sizes = np.unique(folds, return_inverse=True, return_counts=True)
        matching_arrays(losses=losses, folds=codes)
        if sizes.min() < 2:
            raise ValueError(
                "The within-fold variance needs 2 rows in each fold. Leave out folds "
                "to use the all-pairs variance."
            )
        variances = [losses[codes == fold].var(ddof=1) for fold in range(len(sizes))]
        error = float(np.sqrt(np.mean(variances) / len(losses)))
    return student_result(
        "CV Wald", FITTED_MODELS, losses.mean(), error, None, confidence_level, bounds
    )


def nested_cv_interval(
    inner_losses: Sequence[ArrayLike],
    outer_losses: Sequence[ArrayLike],
    *,
    n_folds: int,
    confidence_level: float = 0.95,
    bounds: Bounds | None = None,
) -> IntervalResult:
    """Interval for the final model's error, from nested cross-validation.

    The centre is corrected for the smaller size of the training sets.

    Parameters
    ----------
    inner_losses : list of array-like
        For each fold of each repetition, the losses from cross-validating over the
        other folds, with that fold left out entirely.
    outer_losses : list of array-like
        In the same order, the losses on that fold after fitting on the others.
    n_folds : int
        The number of folds in a repetition, at least 3.
    confidence_level : float, default=0.95
        The level of the interval.
    bounds : (float, float), default=None
        The metric's range, to which the interval is cut.

    Returns
    -------
    IntervalResult
        The estimate, its standard error and its interval.

    References
    ----------
    S. Bates, T. Hastie and R. Tibshirani (2023). Cross-validation: what does it
    estimate and how well does it do it? Journal of the American Statistical
    Association 119, 1434-1445.

    Examples
    --------
    >>> from sklearn_evalkit.stats import nested_cv_interval
    >>> inner = [[1, 2, 2, 3], [2, 1, 3, 2], [3, 2, 1, 2]]
    >>> nested_cv_interval(inner, [[1, 3], [2, 2], [1, 3]], n_folds=3).estimate
    2.0
    """
    n_folds = check_count("n_folds", n_folds, minimum=3)
    inner = [finite_array("inner_losses[i]", losses) for losses in inner_losses]
    outer = [finite_array("outer_losses[i]", x, min_length=2) for x in outer_losses]
    if not outer or len(inner) != len(outer) or len(outer) % n_folds:
        raise ValueError(
            "inner_losses and outer_losses need one entry for each of the "
            f"{n_folds} folds of each repetition, got {len(inner)} and {len(outer)}."
        )
    centre, error = nested_cv_estimate(zip(inner, outer, strict=True), n_folds)
    return student_result(
        "nested CV", FINAL_MODEL, centre, error, None, confidence_level, bounds
    )
