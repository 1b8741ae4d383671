"""Student's tests, for scores that are independent of each other."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from ..._utils._result import ConfidenceInterval
from ..._utils._validation import check_fraction
from .._samples import check_pairs, check_sample, mean_difference, spread, standardize
from .._test_result import HypothesisTestResult, check_alternative, location_test
from .._ties import merge_ties


def mean_test(
    method: str,
    differences: np.ndarray,
    standard_error: float | None = None,
    *,
    df: float | None,
    alternative: str,
    confidence_level: float,
) -> HypothesisTestResult:
    """Test the mean of paired differences; by default as if they were independent."""
    mean, deviation = mean_difference(differences), spread(differences)
    if standard_error is None:
        standard_error = deviation / np.sqrt(differences.size)
    return location_test(
        method,
        mean,
        standard_error,
        df=df,
        alternative=alternative,
        confidence_level=confidence_level,
        effect_size=standardize(mean, deviation),
        effect_size_name="Cohen's d of the differences",
    )


def paired_ttest(
    scores_a: ArrayLike,
    scores_b: ArrayLike | None = None,
    *,
    alternative: str = "two-sided",
    confidence_level: float = 0.95,
) -> HypothesisTestResult:
    """Student's t-test for independent pairs of scores.

    The numbers are those of :func:`scipy.stats.ttest_rel`. On the folds or random
    splits of one data set this is the k-fold or resampled t-test, which rejects far
    too often because the training sets overlap: use :func:`corrected_ttest` there.

    Parameters
    ----------
    scores_a : array-like of shape (n_pairs,)
        The scores of model a, or the differences a − b if `scores_b` is None.
    scores_b : array-like of shape (n_pairs,), default=None
        The scores of model b.
    alternative : {"two-sided", "greater", "less"}, default="two-sided"
        The alternative hypothesis, about a − b.
    confidence_level : float, default=0.95
        The level of the interval.

    Returns
    -------
    HypothesisTestResult
        `effect_size` is the mean difference over its standard deviation. `details`
        has "standard_error".

    References
    ----------
    Student (1908). The probable error of a mean. Biometrika 6(1), 1-25.

    Examples
    --------
    >>> from sklearn_evalkit import stats
    >>> stats.paired_ttest([0.91, 0.85, 0.78, 0.96], [0.89, 0.80, 0.79, 0.92])
    Paired t-test
      a - b        0.025, 95% CI [-0.0171, 0.0671]
      p-value      0.1552 (statistic 1.89, df 3)
      effect size  0.9449 (Cohen's d of the differences)
    """
    differences = check_pairs(scores_a, scores_b)
    return mean_test(
        "Paired t-test",
        differences,
        df=len(differences) - 1,
        alternative=alternative,
        confidence_level=confidence_level,
    )


def unpaired_ttest(
    scores_a: ArrayLike,
    scores_b: ArrayLike,
    *,
    equal_var: bool = False,
    alternative: str = "two-sided",
    confidence_level: float = 0.95,
) -> HypothesisTestResult:
    """Welch's or the pooled t-test, for two independent samples of scores.

    It wraps :func:`scipy.stats.ttest_ind`. For scores that come in pairs,
    :func:`paired_ttest` has far more power.

    Parameters
    ----------
    scores_a : array-like of shape (n_a,)
        The scores of model a.
    scores_b : array-like of shape (n_b,)
        The scores of model b.
    equal_var : bool, default=False
        If True, pool the two variances (Student). If False, do not (Welch).
    alternative : {"two-sided", "greater", "less"}, default="two-sided"
        The alternative hypothesis, about a − b.
    confidence_level : float, default=0.95
        The level of the interval.

    Returns
    -------
    HypothesisTestResult
        `effect_size` is the difference over the pooled standard deviation.

    References
    ----------
    B. L. Welch (1947). The generalization of "Student's" problem when several
    different population variances are involved. Biometrika 34(1/2), 28-35.

    Examples
    --------
    >>> from sklearn_evalkit import stats
    >>> stats.unpaired_ttest([0.91, 0.93, 0.95, 0.92], [0.85, 0.9, 0.88])
    Welch's t-test
      a - b        0.05083, 95% CI [0.0002597, 0.1014]
      p-value      0.04934 (statistic 3.016, df 3.353)
      effect size  2.456 (Cohen's d)
    """
    check_alternative(alternative)
    check_fraction("confidence_level", confidence_level)
    a, b = check_sample("scores_a", scores_a), check_sample("scores_b", scores_b)
    a, b = np.split(merge_ties(np.concatenate([a, b])), [len(a)])
    method = "Pooled t-test" if equal_var else "Welch's t-test"
    pooled_df = len(a) + len(b) - 2
    deviation = np.sqrt(sum((len(s) - 1) * spread(s) ** 2 for s in (a, b)) / pooled_df)
    if deviation == 0:
        return location_test(
            method,
            a[0] - b[0],
            0.0,
            df=pooled_df,
            alternative=alternative,
            confidence_level=confidence_level,
        )
    # scipy warns of lost precision for a constant sample, unless that sample is zero.
    origin = a[0] if spread(a) == 0 else b[0]
    test = stats.ttest_ind(
        a - origin, b - origin, equal_var=equal_var, alternative=alternative
    )
    low, high = test.confidence_interval(confidence_level)
    difference = float(a.mean() - b.mean())
    return HypothesisTestResult(
        method=method,
        statistic=float(test.statistic),
        pvalue=1.0 if np.array_equal(a, b) else float(test.pvalue),
        df=float(test.df),
        alternative=alternative,
        difference=difference,
        confidence_interval=ConfidenceInterval(float(low), float(high)),
        confidence_level=confidence_level,
        effect_size=standardize(difference, deviation),
        effect_size_name="Cohen's d",
    )
