"""Diebold and Mariano's test of two series of forecasts."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ..._utils._validation import check_count, warn
from .._arrays import matching_arrays
from .._test_result import HypothesisTestResult, location_test
from .._ties import tied_differences
from ._dependence import autocorrelations, is_dependent


def diebold_mariano_test(
    loss_a: ArrayLike,
    loss_b: ArrayLike,
    *,
    horizon: int = 1,
    alternative: str = "two-sided",
    confidence_level: float = 0.95,
) -> HypothesisTestResult:
    """Test whether two series of forecasts have the same expected loss.

    This is Diebold and Mariano's test with Harvey, Leybourne and Newbold's
    correction, as ``dm.test`` in R's forecast package computes it. It assumes that
    differences `horizon` or more steps apart are uncorrelated, rejects far too often
    when they are not, and warns if they seem not to be. The default test of
    :class:`~sklearn_evalkit.PairedModelTest` does without that assumption.

    Parameters
    ----------
    loss_a : array-like of shape (n_times,)
        The loss of each of a's forecasts, such as its squared error, in time's order.
    loss_b : array-like of shape (n_times,)
        The loss of b's forecasts of the same values.
    horizon : int, default=1
        How many steps ahead the forecasts look. At 1 this is the paired t-test.
    alternative : {"two-sided", "greater", "less"}, default="two-sided"
        The alternative hypothesis, about a − b.
    confidence_level : float, default=0.95
        The level of the interval.

    Returns
    -------
    HypothesisTestResult
        `details` has "standard_error" and "horizon".

    Notes
    -----
    If the estimated variance is not positive, the autocovariances are given
    Bartlett's weights, with a warning. ``dm.test`` falls back on a horizon of 1.

    References
    ----------
    F. X. Diebold and R. S. Mariano (1995). Comparing predictive accuracy. Journal of
    Business & Economic Statistics 13(3), 253-263.

    D. Harvey, S. Leybourne and P. Newbold (1997). Testing the equality of prediction
    mean squared errors. International Journal of Forecasting 13(2), 281-291.

    Examples
    --------
    >>> from sklearn_evalkit import stats
    >>> loss_a = [1.2, 0.4, 2.1, 0.3, 0.9, 1.6, 0.2, 1.1]
    >>> loss_b = [1.9, 0.8, 2.0, 1.5, 1.4, 1.7, 1.3, 1.2]
    >>> stats.diebold_mariano_test(loss_a, loss_b)
    Diebold-Mariano test, horizon 1
      a - b    -0.5, 95% CI [-0.8972, -0.1028]
      p-value  0.02061 (statistic -2.977, df 7)
    """
    differences = tied_differences(*matching_arrays(loss_a=loss_a, loss_b=loss_b))
    n_times, horizon = len(differences), check_count("horizon", horizon)
    if horizon >= n_times:
        raise ValueError(
            f"horizon={horizon} needs the losses of more than {horizon} times, got "
            f"{n_times}. Pass a longer series, or a shorter horizon."
        )
    cautions = []
    correlations = autocorrelations(differences, horizon - 1)[1:]
    inflation = 1 + 2 * correlations.sum()
    if inflation <= 0:
        inflation = 1 + 2 * correlations @ (1 - np.arange(1, horizon) / horizon)
        cautions.append(
            f"The variance at horizon={horizon} is not positive, so Bartlett's weights "
            "were used."
        )
    if is_dependent(differences, horizon):
        cautions.append(
            f"The differences in loss are dependent beyond horizon={horizon}, where "
            "the Diebold-Mariano test rejects far too often. Use the default test of "
            "PairedModelTest or Evaluation.compare, on blocks of time."
        )
    variance = differences.var() if np.ptp(differences) else 0.0
    corrected_length = n_times + 1 - 2 * horizon + horizon * (horizon - 1) / n_times
    result = location_test(
        f"Diebold-Mariano test, horizon {horizon}",
        differences.mean(),
        np.sqrt(variance * inflation / corrected_length),
        df=n_times - 1,
        alternative=alternative,
        confidence_level=confidence_level,
        details={"horizon": horizon},
    )
    for caution in cautions:
        warn(caution)
    return replace(result, notes=(*result.notes, *cautions))
