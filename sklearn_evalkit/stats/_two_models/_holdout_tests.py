"""Tests of fitted classifiers on one test set."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats

from ..._utils._arrays import encode
from ..._utils._validation import check_count, check_option
from .._auc import delong_covariance
from .._labels import check_labels, check_length, is_right, split_by_class
from .._samples import check_sample
from .._test_result import (
    HypothesisTestResult,
    check_alternative,
    location_test,
    pvalue_from_tails,
    symmetric_interval,
    symmetric_pvalue,
)
from .._ties import tied_differences

_MIN_ASYMPTOTIC_MCNEMAR = 25


def mcnemar_test(
    y_true: ArrayLike,
    pred_a: ArrayLike,
    pred_b: ArrayLike,
    *,
    method: str = "auto",
    correction: bool = True,
    alternative: str = "two-sided",
    confidence_level: float = 0.95,
) -> HypothesisTestResult:
    """McNemar's test: do two fitted classifiers differ in accuracy?

    It looks at the rows that only one of them gets right. The rows must be
    independent. The verdict is about these two fitted models, and says nothing of how
    they would change with another training set.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        The true labels.
    pred_a : array-like of shape (n_samples,)
        The labels that model a predicts.
    pred_b : array-like of shape (n_samples,)
        The labels that model b predicts.
    method : {"auto", "exact", "asymptotic"}, default="auto"
        The binomial test, or the chi-squared approximation. "auto" is exact when
        fewer than 25 rows tell the models apart.
    correction : bool, default=True
        Whether the approximation is corrected for continuity.
    alternative : {"two-sided", "greater", "less"}, default="two-sided"
        The alternative hypothesis, about a − b.
    confidence_level : float, default=0.95
        The level of the interval.

    Returns
    -------
    HypothesisTestResult
        `difference` is in accuracy, with Bonett and Price's interval. `statistic` is
        chi-squared, or for the exact test the number of rows that only a gets right.
        `details` has "only_a_right" and "only_b_right".

    References
    ----------
    Q. McNemar (1947). Note on the sampling error of the difference between correlated
    proportions or percentages. Psychometrika 12(2), 153-157.

    D. G. Bonett and R. M. Price (2012). Adjusted Wald confidence interval for a
    difference of binomial proportions based on paired data. Journal of Educational
    and Behavioral Statistics 37(4), 479-488.

    Examples
    --------
    >>> from sklearn_evalkit import stats
    >>> y_true = [1] * 100
    >>> pred_a = [1] * 85 + [0] * 15
    >>> pred_b = [1] * 70 + [0] * 15 + [1] * 5 + [0] * 10
    >>> stats.mcnemar_test(y_true, pred_a, pred_b)
    McNemar's test (exact)
      a - b        0.1, 95% CI [0.009..., 0.186...]
      p-value      0.04139 (statistic 15)
      effect size  0.25 (Cohen's g)
    """
    check_alternative(alternative)
    check_option("method", method, ("auto", "exact", "asymptotic"))
    right_a = is_right(y_true, "pred_a", pred_a)
    right_b = is_right(y_true, "pred_b", pred_b)
    only_a, only_b = int(np.sum(right_a > right_b)), int(np.sum(right_b > right_a))
    gap, discordant = only_a - only_b, only_a + only_b
    if method == "auto":
        method = "exact" if discordant < _MIN_ASYMPTOTIC_MCNEMAR else "asymptotic"

    statistic, pvalue = 0.0, 1.0
    if discordant and method == "exact":
        statistic = only_a
        pvalue = stats.binomtest(only_a, discordant, alternative=alternative).pvalue
    elif discordant:
        shift = 1 if correction else 0
        statistic = max(abs(gap) - shift, 0) ** 2 / discordant
        lower, upper = special.ndtr(np.add([gap, -gap], shift) / math.sqrt(discordant))
        pvalue = pvalue_from_tails(lower, upper, alternative)

    # Bonett and Price add one row to each of the two discordant cells.
    padded = len(right_a) + 2
    variance = ((discordant + 2) / padded - (gap / padded) ** 2) / padded
    return HypothesisTestResult(
        method=f"McNemar's test ({method})",
        statistic=float(statistic),
        pvalue=float(pvalue),
        df=None if method == "exact" else 1,
        alternative=alternative,
        difference=gap / len(right_a),
        confidence_interval=symmetric_interval(
            gap / padded, math.sqrt(variance), None, alternative, confidence_level, 1.0
        ),
        confidence_level=confidence_level,
        effect_size=gap / (2 * discordant) if discordant else 0.0,
        effect_size_name="Cohen's g",
        details={"only_a_right": only_a, "only_b_right": only_b},
    )


def delong_test(
    y_true: ArrayLike,
    score_a: ArrayLike,
    score_b: ArrayLike,
    *,
    pos_label: Any = None,
    groups: ArrayLike | None = None,
    alternative: str = "two-sided",
    confidence_level: float = 0.95,
) -> HypothesisTestResult:
    """DeLong's test: do two fitted binary classifiers differ in AUC?

    The verdict is about these two fitted models, and says nothing of how they would
    change with another training set.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        The true labels, of two classes.
    score_a : array-like of shape (n_samples,)
        Model a's probability of the positive class, or its decision function.
    score_b : array-like of shape (n_samples,)
        The same from model b.
    pos_label : label, default=None
        The class that high scores stand for. By default 1 or True; text labels need it.
    groups : array-like of shape (n_samples,), default=None
        The group of each row, such as its patient. The variance is then Obuchowski's,
        and the statistic is referred to t with one degree of freedom fewer than there
        are groups. Without it the rows must be independent.
    alternative : {"two-sided", "greater", "less"}, default="two-sided"
        The alternative hypothesis, about a − b.
    confidence_level : float, default=0.95
        The level of the interval.

    Returns
    -------
    HypothesisTestResult
        `effect_size` is the difference of the separations ``sqrt(2) * probit(AUC)``,
        and None if an AUC is 0 or 1. `details` has "auc_a", "auc_b" and
        "standard_error".

    References
    ----------
    E. R. DeLong, D. M. DeLong and D. L. Clarke-Pearson (1988). Comparing the areas
    under two or more correlated receiver operating characteristic curves. Biometrics
    44(3), 837-845.

    N. A. Obuchowski (1997). Nonparametric analysis of clustered ROC curve data.
    Biometrics 53(2), 567-578.

    Examples
    --------
    >>> from sklearn_evalkit import stats
    >>> y_true = [0, 0, 0, 0, 1, 1, 1, 1]
    >>> score_a = [0.1, 0.2, 0.3, 0.6, 0.5, 0.7, 0.8, 0.9]
    >>> score_b = [0.4, 0.1, 0.7, 0.6, 0.5, 0.2, 0.8, 0.9]
    >>> stats.delong_test(y_true, score_a, score_b).difference
    0.25
    """
    labels = check_labels("y_true", y_true)
    a, b = check_sample("score_a", score_a), check_sample("score_b", score_b)
    check_length("score_a", a, labels)
    check_length("score_b", b, labels)
    df = None
    if groups is not None:
        groups = encode(groups, "groups")[1]
        check_length("groups", groups, labels)
        df = len(np.unique(groups)) - 1
    positive, pos_label = split_by_class(labels, pos_label)
    aucs, covariance = delong_covariance(positive, [a, b], groups)
    variance = np.trace(covariance) - 2 * covariance[0, 1]
    if variance <= 1e-13 * np.trace(covariance) + 1e-28:  # all that is left is rounding
        variance = 0.0
    effect_size = None
    if aucs.min() > 0 and aucs.max() < 1:
        effect_size = float(math.sqrt(2) * np.subtract(*special.ndtri(aucs)))
    result = location_test(
        "DeLong's test" if groups is None else "DeLong's test for grouped rows",
        float(tied_differences(aucs[:1], aucs[1:])[0]),
        math.sqrt(variance),
        df=df,
        alternative=alternative,
        confidence_level=confidence_level,
        effect_size=effect_size,
        effect_size_name="difference of binormal d",
        limit=1.0,
        details={"auc_a": float(aucs[0]), "auc_b": float(aucs[1])},
    )
    return replace(result, pos_label=pos_label)


def proportions_test(
    n_correct_a: int,
    n_correct_b: int,
    *,
    n_test: int,
    alternative: str = "two-sided",
    confidence_level: float = 0.95,
) -> HypothesisTestResult:
    """The test for the difference of two accuracies, from their counts alone.

    It ignores that both models saw the same rows. Where the predictions are at hand,
    use :func:`mcnemar_test`.

    Parameters
    ----------
    n_correct_a : int
        The number of rows that model a gets right.
    n_correct_b : int
        The number of rows that model b gets right.
    n_test : int
        The number of rows in the test set.
    alternative : {"two-sided", "greater", "less"}, default="two-sided"
        The alternative hypothesis, about a − b.
    confidence_level : float, default=0.95
        The level of the interval.

    Returns
    -------
    HypothesisTestResult
        `difference` is in accuracy, with Agresti and Caffo's interval. `statistic` is
        referred to the normal.

    References
    ----------
    T. G. Dietterich (1998). Approximate statistical tests for comparing supervised
    classification learning algorithms. Neural Computation 10(7), 1895-1923.

    A. Agresti and B. Caffo (2000). Simple and effective confidence intervals for
    proportions and differences of proportions result from adding two successes and
    two failures. The American Statistician 54(4), 280-288.

    Examples
    --------
    >>> from sklearn_evalkit import stats
    >>> round(stats.proportions_test(85, 75, n_test=100).pvalue, 4)
    0.0771
    """
    check_alternative(alternative)
    n = check_count("n_test", n_test, maximum=None)
    a = check_count("n_correct_a", n_correct_a, 0, maximum=None)
    b = check_count("n_correct_b", n_correct_b, 0, maximum=None)
    if max(a, b) > n:
        raise ValueError(f"A count of {max(a, b)} correct rows exceeds n_test={n}.")
    statistic, pvalue = 0.0, 1.0
    if a != b:
        pooled = (a + b) / (2 * n)
        statistic = (a - b) / math.sqrt(2 * n * pooled * (1 - pooled))
        pvalue = symmetric_pvalue(statistic, None, alternative)
    variance = sum((count + 1) * (n - count + 1) for count in (a, b)) / (n + 2) ** 3
    centre = (a - b) / (n + 2)
    return HypothesisTestResult(
        method="Difference of proportions",
        statistic=statistic,
        pvalue=pvalue,
        alternative=alternative,
        difference=(a - b) / n,
        confidence_interval=symmetric_interval(
            centre, math.sqrt(variance), None, alternative, confidence_level, 1.0
        ),
        confidence_level=confidence_level,
        effect_size=2 * (math.asin(math.sqrt(a / n)) - math.asin(math.sqrt(b / n))),
        effect_size_name="Cohen's h",
    )


def cochran_q_test(y_true: ArrayLike, predictions: ArrayLike) -> HypothesisTestResult:
    """Cochran's Q: do several fitted classifiers all have the same accuracy?

    It extends :func:`mcnemar_test` to more than two models, and likewise needs
    independent rows.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        The true labels.
    predictions : array-like of shape (n_models, n_samples)
        The labels that each model predicts.

    Returns
    -------
    HypothesisTestResult
        `statistic` is referred to chi-squared with ``n_models - 1`` degrees of freedom.

    References
    ----------
    W. G. Cochran (1950). The comparison of percentages in matched samples. Biometrika
    37(3/4), 256-266.

    Examples
    --------
    >>> from sklearn_evalkit import stats
    >>> predictions = [[1] * 9 + [0], [1] * 7 + [0] * 3, [1] * 4 + [0] * 6]
    >>> stats.cochran_q_test([1] * 10, predictions)
    Cochran's Q test
      p-value  0.02237 (statistic 7.6, df 2)
    """
    table = np.asarray(predictions)
    if table.ndim != 2 or len(table) < 2:
        raise ValueError(
            "predictions must have one row for each of at least 2 models, got shape "
            f"{table.shape}."
        )
    right = np.array([is_right(y_true, "a row of predictions", row) for row in table])
    k, by_model, by_row = len(right), right.sum(axis=1), right.sum(axis=0)
    disagreement = np.sum(by_row * (k - by_row))
    statistic = k**2 * (k - 1) * by_model.var() / disagreement if disagreement else 0.0
    return HypothesisTestResult(
        method="Cochran's Q test",
        statistic=float(statistic),
        pvalue=float(special.chdtrc(k - 1, statistic)),
        df=k - 1,
    )
