"""Tests of two models that use only the order of the scores."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from ..._utils._validation import check_option
from .._samples import check_pairs, check_sample, mean_difference
from .._test_result import (
    HypothesisTestResult,
    check_alternative,
    pvalue_from_tails,
    symmetric_pvalue,
)
from .._ties import merge_ties, tie_term
from ._signed_ranks import MAX_EXACT_WILCOXON, SignedRanks

_MAX_EXACT_MANN_WHITNEY = 50


def wilcoxon_test(
    scores_a: ArrayLike,
    scores_b: ArrayLike | None = None,
    *,
    alternative: str = "two-sided",
    method: str = "auto",
    tie_correction: bool = True,
) -> HypothesisTestResult:
    """Wilcoxon's signed-rank test, for two models on many data sets.

    Zero differences follow Demšar (2006): one is dropped if their number is odd, and
    the ranks of the rest are split evenly between the two models. Unlike
    :func:`scipy.stats.wilcoxon`, the p-value stays exact with ties and zeros. The
    pairs must be independent, which the folds of one data set are not.

    Parameters
    ----------
    scores_a : array-like of shape (n_pairs,)
        The scores of model a, or the differences a − b if `scores_b` is None.
    scores_b : array-like of shape (n_pairs,), default=None
        The scores of model b. Scores that agree to 12 digits are tied.
    alternative : {"two-sided", "greater", "less"}, default="two-sided"
        The alternative hypothesis, about a − b.
    method : {"auto", "exact", "asymptotic"}, default="auto"
        Count all assignments of signs, or use the normal approximation. "auto" is
        exact up to 500 pairs.
    tie_correction : bool, default=True
        Whether ties lower the variance of the normal approximation.

    Returns
    -------
    HypothesisTestResult
        `statistic` is the smaller rank sum, or the positive one for a one-sided
        test. `difference` is the mean difference, and `effect_size` the
        rank-biserial correlation. `details` has the rank sums "r_plus" and
        "r_minus", the number of pairs ranked "n", and the normal statistic "z",
        which is positive when a is larger.

    References
    ----------
    F. Wilcoxon (1945). Individual comparisons by ranking methods. Biometrics
    Bulletin 1(6), 80-83.

    J. Demšar (2006). Statistical comparisons of classifiers over multiple data sets.
    Journal of Machine Learning Research 7, 1-30.

    Examples
    --------
    >>> from sklearn_evalkit import stats
    >>> a = [0.91, 0.85, 0.78, 0.96, 0.88, 0.70, 0.83]
    >>> b = [0.89, 0.80, 0.79, 0.92, 0.82, 0.67, 0.76]
    >>> stats.wilcoxon_test(a, b)
    Wilcoxon signed-rank test (exact)
      a - b        0.03714
      p-value      0.03125 (statistic 1)
      effect size  0.9286 (rank-biserial correlation)
    """
    check_alternative(alternative)
    check_option("method", method, ("auto", "exact", "asymptotic"))
    differences = check_pairs(scores_a, scores_b, minimum=1)
    signed = SignedRanks.of(differences[None])
    ranks = signed.ranks[signed.ranks > 0]
    n, balance = len(ranks), signed.balance[0]
    r_plus, r_minus = (float(ranks.sum() + sign * balance) / 2 for sign in (1, -1))

    variance = n * (n + 1) * (2 * n + 1) / 24
    if tie_correction:
        variance -= tie_term(ranks) / 48
    z = (r_plus - r_minus) / 2 / math.sqrt(variance) if n else 0.0
    exact = method == "exact" or (method == "auto" and n <= MAX_EXACT_WILCOXON)
    if not differences.any():
        pvalue = 1.0
    elif exact:
        pvalue = pvalue_from_tails(*signed.exact_tails(0), alternative)
    else:
        pvalue = symmetric_pvalue(z, None, alternative)
    return HypothesisTestResult(
        method=f"Wilcoxon signed-rank test ({'exact' if exact else 'asymptotic'})",
        statistic=min(r_plus, r_minus) if alternative == "two-sided" else r_plus,
        pvalue=pvalue,
        alternative=alternative,
        difference=mean_difference(differences),
        effect_size=(r_plus - r_minus) / (r_plus + r_minus) if n else 0.0,
        effect_size_name="rank-biserial correlation",
        details={"r_plus": r_plus, "r_minus": r_minus, "n": n, "z": z},
    )


def sign_test(
    scores_a: ArrayLike,
    scores_b: ArrayLike | None = None,
    *,
    alternative: str = "two-sided",
    ties: str = "split",
) -> HypothesisTestResult:
    """The exact sign test: is a above b more often than chance allows?

    It needs no common scale across the pairs, and has less power than
    :func:`wilcoxon_test`. The pairs must be independent.

    Parameters
    ----------
    scores_a : array-like of shape (n_pairs,)
        The scores of model a, or the differences a − b if `scores_b` is None.
    scores_b : array-like of shape (n_pairs,), default=None
        The scores of model b. Scores that agree to 12 digits are tied.
    alternative : {"two-sided", "greater", "less"}, default="two-sided"
        The alternative hypothesis, about a − b.
    ties : {"split", "drop"}, default="split"
        Share the ties evenly, dropping an odd one (Demšar 2006), or drop them all
        as the classical test does.

    Returns
    -------
    HypothesisTestResult
        `statistic` counts the pairs with a > b, shared ties included. `difference`
        is the mean difference. `details` has "wins" (a > b), "ties" and "losses".

    References
    ----------
    J. Demšar (2006). Statistical comparisons of classifiers over multiple data sets.
    Journal of Machine Learning Research 7, 1-30.

    Examples
    --------
    >>> from sklearn_evalkit import stats
    >>> round(stats.sign_test([1] * 11 + [-1] * 3).pvalue, 4)
    0.0574
    """
    check_alternative(alternative)
    check_option("ties", ties, ("split", "drop"))
    differences = check_pairs(scores_a, scores_b, minimum=1)
    wins, losses = int(np.sum(differences > 0)), int(np.sum(differences < 0))
    n_ties = len(differences) - wins - losses
    shared = n_ties // 2 if ties == "split" else 0
    pvalue = 1.0
    if wins or losses:
        trials = wins + losses + 2 * shared
        pvalue = stats.binomtest(wins + shared, trials, alternative=alternative).pvalue
    return HypothesisTestResult(
        method="Sign test (exact)",
        statistic=float(wins + shared),
        pvalue=float(pvalue),
        alternative=alternative,
        difference=mean_difference(differences),
        effect_size=(wins - losses) / len(differences),
        effect_size_name="share of wins less share of losses",
        details={"wins": wins, "ties": n_ties, "losses": losses},
    )


def mann_whitney_test(
    scores_a: ArrayLike,
    scores_b: ArrayLike,
    *,
    alternative: str = "two-sided",
    method: str = "auto",
) -> HypothesisTestResult:
    """The Mann-Whitney U test, for two independent samples of scores.

    It wraps :func:`scipy.stats.mannwhitneyu`. For scores that come in pairs,
    :func:`wilcoxon_test` has far more power.

    Parameters
    ----------
    scores_a : array-like of shape (n_a,)
        The scores of model a.
    scores_b : array-like of shape (n_b,)
        The scores of model b. Scores that agree to 12 digits are tied.
    alternative : {"two-sided", "greater", "less"}, default="two-sided"
        The alternative hypothesis, about a − b.
    method : {"auto", "exact", "asymptotic"}, default="auto"
        "exact" needs scores without ties. "asymptotic" corrects for ties and for
        continuity. "auto" is exact for up to 50 scores a model with no ties.

    Returns
    -------
    HypothesisTestResult
        `statistic` is U, the number of pairs with a > b, a tie counting half.
        `difference` is the difference of the means, and `effect_size` the
        rank-biserial correlation.

    References
    ----------
    H. B. Mann and D. R. Whitney (1947). On a test of whether one of two random
    variables is stochastically larger than the other. Annals of Mathematical
    Statistics 18(1), 50-60.

    Examples
    --------
    >>> from sklearn_evalkit import stats
    >>> result = stats.mann_whitney_test([0.91, 0.93, 0.95, 0.92], [0.85, 0.9, 0.88])
    >>> result.statistic, round(result.pvalue, 4)
    (12.0, 0.0571)
    """
    check_alternative(alternative)
    check_option("method", method, ("auto", "exact", "asymptotic"))
    a = check_sample("scores_a", scores_a, minimum=1)
    b = check_sample("scores_b", scores_b, minimum=1)
    pooled = merge_ties(np.concatenate([a, b]))
    a, b = pooled[: len(a)], pooled[len(a) :]
    has_ties = tie_term(pooled) > 0
    if method == "exact" and has_ties:
        raise ValueError(
            'method="exact" does not hold for tied scores. Use method="asymptotic".'
        )
    if method == "auto":
        is_small = max(len(a), len(b)) <= _MAX_EXACT_MANN_WHITNEY
        method = "exact" if is_small and not has_ties else "asymptotic"
    statistic, pvalue = len(a) * len(b) / 2, 1.0
    if not _same_sample(a, b):
        statistic, pvalue = stats.mannwhitneyu(
            a, b, alternative=alternative, method=method
        )
    return HypothesisTestResult(
        method=f"Mann-Whitney U test ({method})",
        statistic=float(statistic),
        pvalue=float(pvalue),
        alternative=alternative,
        difference=float(a.mean() - b.mean()),
        effect_size=float(2 * statistic / (len(a) * len(b)) - 1),
        effect_size_name="rank-biserial correlation",
    )


def _same_sample(a: np.ndarray, b: np.ndarray) -> bool:
    return np.array_equal(a, b) or np.ptp(np.concatenate([a, b])) == 0
