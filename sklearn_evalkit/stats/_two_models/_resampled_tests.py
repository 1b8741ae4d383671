"""Tests of two models on splits of one data set, whose training sets overlap."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ..._utils._validation import check_count, check_option
from .._samples import check_differences, check_sample, check_size
from .._standard_errors import (
    conservative_standard_error,
    conservative_z_standard_error,
    corrected_standard_error,
)
from .._test_result import HypothesisTestResult
from .._ties import merge_ties, tied_differences
from ._rank_tests import wilcoxon_test
from ._t_tests import mean_test


def corrected_ttest(
    differences: ArrayLike,
    *,
    n_train: float,
    n_test: float,
    alternative: str = "two-sided",
    confidence_level: float = 0.95,
) -> HypothesisTestResult:
    """The corrected t-test, for repeated k-fold or repeated random splits.

    The variance of the mean of J differences is taken as
    ``(1/J + n_test/n_train) s²``, which allows for the overlap of the training sets.
    The test can still reject too often for unstable learners, such as one nearest
    neighbour; :func:`conservative_ttest` guards against that.

    Parameters
    ----------
    differences : array-like of shape (n_splits,) or (n_repeats, n_folds)
        The score of a less the score of b, on each split.
    n_train : float
        The mean number of rows in a training set.
    n_test : float
        The mean number of rows in a test set. Only the ratio of the two matters.
    alternative : {"two-sided", "greater", "less"}, default="two-sided"
        The alternative hypothesis, about a − b.
    confidence_level : float, default=0.95
        The level of the interval.

    Returns
    -------
    HypothesisTestResult
        With J − 1 degrees of freedom. `effect_size` is the mean difference over its
        standard deviation. `details` has "standard_error".

    References
    ----------
    C. Nadeau and Y. Bengio (2003). Inference for the generalization error. Machine
    Learning 52, 239-281.

    R. R. Bouckaert and E. Frank (2004). Evaluating the replicability of significance
    tests for comparing learning algorithms. PAKDD 2004, 3-12.

    Examples
    --------
    >>> from sklearn_evalkit import stats
    >>> differences = [0.02, 0.05, -0.01, 0.03, 0.04, 0.0, 0.02, 0.06, 0.01, 0.03]
    >>> stats.corrected_ttest(differences, n_train=90, n_test=10)
    Corrected t-test
      a - b        0.025, 95% CI [0.002413, 0.04759]
      p-value      0.03365 (statistic 2.504, df 9)
      effect size  1.15 (Cohen's d of the differences)
    """
    values = check_differences(differences, ndim=(1, 2))
    sizes = check_size("n_train", n_train), check_size("n_test", n_test)
    return mean_test(
        "Corrected t-test",
        values,
        corrected_standard_error(values, *sizes),
        df=values.size - 1,
        alternative=alternative,
        confidence_level=confidence_level,
    )


def conservative_ttest(
    differences: ArrayLike,
    *,
    n_folds: int,
    alternative: str = "two-sided",
    confidence_level: float = 0.95,
) -> HypothesisTestResult:
    """A more cautious t-test for repeated k-fold cross-validation.

    This test is sklearn-evalkit's own, and has not been published or peer reviewed.
    It takes the mean of all repetitions but uses the corrected variance of a
    single one, ``(1/k + 1/(k - 1)) s²``, since averaging cannot raise the variance.
    For one repetition it is :func:`corrected_ttest`.

    Parameters
    ----------
    differences : array-like of shape (n_splits,) or (n_repeats, n_folds)
        The score of a less the score of b, on each fold of each repetition.
    n_folds : int
        The number of folds k in a repetition.
    alternative : {"two-sided", "greater", "less"}, default="two-sided"
        The alternative hypothesis, about a − b.
    confidence_level : float, default=0.95
        The level of the interval.

    Returns
    -------
    HypothesisTestResult
        With ``n_splits - 1`` degrees of freedom. `details` has "standard_error".

    References
    ----------
    The correction that it starts from:

    C. Nadeau and Y. Bengio (2003). Inference for the generalization error. Machine
    Learning 52, 239-281.

    Examples
    --------
    >>> from sklearn_evalkit import stats
    >>> differences = [[0.02, 0.05, -0.01, 0.03, 0.04], [0.0, 0.02, 0.06, 0.01, 0.03]]
    >>> round(stats.conservative_ttest(differences, n_folds=5).pvalue, 3)
    0.12
    """
    values = check_differences(differences, ndim=(1, 2))
    n_folds = check_count("n_folds", n_folds, minimum=2)
    if values.ndim == 2 and values.shape[1] != n_folds:
        raise ValueError(
            f"n_folds={n_folds}, but differences has shape {values.shape}. Give one "
            "row to each repetition and one column to each fold."
        )
    # The second is the larger only when failures left less than one repetition.
    standard_error = max(
        conservative_standard_error(values, n_folds),
        corrected_standard_error(values, n_folds - 1, 1),
    )
    return mean_test(
        "Conservative t-test",
        values,
        standard_error,
        df=values.size - 1,
        alternative=alternative,
        confidence_level=confidence_level,
    )


def conservative_ztest(
    differences: ArrayLike,
    half_differences: ArrayLike,
    *,
    alternative: str = "two-sided",
    confidence_level: float = 0.95,
) -> HypothesisTestResult:
    """Nadeau and Bengio's conservative Z-test.

    The variance comes from repeating the whole comparison inside disjoint halves of
    the data. Halves vary more than the whole does, so the test errs on the safe side.

    Parameters
    ----------
    differences : array-like of shape (n_splits,)
        The score of a less the score of b, on random splits of all the rows.
    half_differences : array-like of shape (n_halvings, 2)
        For each cut of the data into two halves, the mean difference over as many
        splits, with test sets as large, made inside each half.
    alternative : {"two-sided", "greater", "less"}, default="two-sided"
        The alternative hypothesis, about a − b.
    confidence_level : float, default=0.95
        The level of the interval.

    Returns
    -------
    HypothesisTestResult
        `statistic` is referred to the normal. `details` has "standard_error".

    References
    ----------
    C. Nadeau and Y. Bengio (2003). Inference for the generalization error. Machine
    Learning 52, 239-281.

    Examples
    --------
    >>> from sklearn_evalkit import stats
    >>> halves = [[0.01, 0.04], [0.03, 0.02], [0.05, 0.02], [0.02, 0.03]]
    >>> round(stats.conservative_ztest([0.02, 0.04, 0.03], halves).statistic, 3)
    1.897
    """
    values = check_differences(differences)
    halves = check_sample("half_differences", half_differences, minimum=4, ndim=(2,))
    if halves.shape[1] != 2:
        raise ValueError(
            f"half_differences must have shape (n_halvings, 2), got {halves.shape}."
        )
    return mean_test(
        "Conservative Z-test",
        values,
        conservative_z_standard_error(merge_ties(halves, scale=np.abs(halves).max())),
        df=None,
        alternative=alternative,
        confidence_level=confidence_level,
    )


def sorted_runs_test(
    differences: ArrayLike,
    *,
    method: str = "t",
    alternative: str = "two-sided",
    confidence_level: float = 0.95,
) -> HypothesisTestResult:
    """Bouckaert's sorted runs test, for repeated k-fold cross-validation.

    Each repetition's k differences are sorted, and each position is averaged over the
    repetitions. The k averages are then tested as if they were independent. The
    verdict changes little with the seed, but nothing allows for the overlap of the
    training sets, so it rejects more often than :func:`conservative_ttest`.

    Parameters
    ----------
    differences : array-like of shape (n_repeats, n_folds)
        The score of a less the score of b, on each fold of each repetition.
    method : {"t", "wilcoxon"}, default="t"
        The test to apply to the k averages.
    alternative : {"two-sided", "greater", "less"}, default="two-sided"
        The alternative hypothesis, about a − b.
    confidence_level : float, default=0.95
        The level of the interval.

    Returns
    -------
    HypothesisTestResult
        With either method, the interval is the t interval of the k averages.

    References
    ----------
    R. R. Bouckaert (2004). Estimating replicability of classifier learning
    experiments. ICML 2004.

    Examples
    --------
    >>> from sklearn_evalkit import stats
    >>> differences = [[0.02, 0.05, -0.01, 0.03, 0.04], [0.0, 0.02, 0.06, 0.01, 0.03]]
    >>> result = stats.sorted_runs_test(differences)
    >>> round(result.statistic, 3), result.df
    (2.5, 4)
    """
    check_option("method", method, ("t", "wilcoxon"))
    values = check_differences(differences, ndim=(2,))
    if values.shape[1] < 2:
        raise ValueError(
            "differences must have one column for each of at least 2 folds, got shape "
            f"{values.shape}."
        )
    ordered = np.sort(values, axis=1)
    gains, losses = np.maximum(ordered, 0), np.maximum(-ordered, 0)
    averages = tied_differences(gains.mean(axis=0), losses.mean(axis=0))
    t_test = mean_test(
        "Sorted runs t-test",
        averages,
        df=len(averages) - 1,
        alternative=alternative,
        confidence_level=confidence_level,
    )
    if method == "t":
        return t_test
    return with_signed_ranks("Sorted runs Wilcoxon test", t_test, averages)


def with_signed_ranks(
    method: str, t_test: HypothesisTestResult, differences: np.ndarray
) -> HypothesisTestResult:
    """Wilcoxon's test of one data set's `differences`, with `t_test`'s interval."""
    if np.isinf(t_test.statistic):
        # The same gap on every split is one observation, and not one for each split.
        return replace(t_test, method=method, df=None)
    return replace(
        wilcoxon_test(differences, alternative=t_test.alternative),
        method=method,
        confidence_interval=t_test.confidence_interval,
        confidence_level=t_test.confidence_level,
        notes=t_test.notes,
    )
