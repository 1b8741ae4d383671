"""The Bayesian correlated t-test."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ..._utils._result import Result, format_metric, format_number
from .._samples import check_differences, check_size, mean_difference
from .._standard_errors import corrected_standard_error


class Posterior(NamedTuple):
    """The probabilities of the three answers to "is a better than b?"."""

    a_better: float
    equivalent: float
    b_better: float


def format_posterior(posterior: Posterior, rope: float) -> str:
    """The three probabilities as one line."""
    return (
        f"a better {posterior.a_better:.1%}, within ±{format_number(rope)} "
        f"{posterior.equivalent:.1%}, b better {posterior.b_better:.1%}"
    )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CorrelatedTResult(Result):
    """The posterior of the mean difference, from :func:`bayesian_correlated_ttest`.

    Attributes
    ----------
    a_better : float
        The probability that a is better by more than `rope`.
    equivalent : float
        The probability that the difference lies within ±`rope`.
    b_better : float
        The probability that b is better by more than `rope`.
    difference : float
        The centre of the posterior of a − b, which is a Student distribution.
    scale : float
        Its scale.
    df : float
        Its degrees of freedom.
    rope : float
        Half the width of the region of practical equivalence.
    greater_is_better : bool
        The direction of the scores.
    notes : tuple of str
        What to keep in mind when reading the numbers.

    Examples
    --------
    >>> from sklearn_evalkit import stats
    >>> result = stats.bayesian_correlated_ttest(
    ...     [0.01, -0.01, 0.0, 0.02], n_train=3, n_test=1, rope=0.05
    ... )
    >>> round(result.equivalent, 2)
    0.98
    """

    a_better: float
    equivalent: float
    b_better: float
    difference: float
    scale: float
    df: float
    rope: float
    greater_is_better: bool

    @property
    def _posterior(self) -> Posterior:
        return Posterior(self.a_better, self.equivalent, self.b_better)

    def _title(self) -> str:
        return format_metric("Bayesian correlated t-test", self.greater_is_better)

    def _facts(self) -> list[tuple[str, str]]:
        return [
            ("a - b", format_number(self.difference)),
            ("posterior", format_posterior(self._posterior, self.rope)),
        ]


def bayesian_correlated_ttest(
    differences: ArrayLike,
    *,
    n_train: float,
    n_test: float,
    rope: float,
    greater_is_better: bool = True,
) -> CorrelatedTResult:
    """How probable it is that a is better, practically equivalent to b, or worse.

    The posterior of the mean difference has the centre and the standard error of
    :func:`corrected_ttest`, and so shares its optimism for unstable learners. Unlike a
    p-value, it can support the claim that two models are equivalent.

    Parameters
    ----------
    differences : array-like of shape (n_splits,) or (n_repeats, n_folds)
        The score of a less the score of b, on each split.
    n_train : float
        The mean number of rows in a training set.
    n_test : float
        The mean number of rows in a test set.
    rope : float
        The largest difference that does not matter in practice, in the scores' units.
    greater_is_better : bool, default=True
        False if the scores are losses.

    Returns
    -------
    CorrelatedTResult

    References
    ----------
    G. Corani and A. Benavoli (2015). A Bayesian approach for comparing cross-validated
    algorithms on multiple data sets. Machine Learning 100, 285-304.

    Examples
    --------
    >>> from sklearn_evalkit import stats
    >>> differences = [0.02, 0.05, -0.01, 0.03, 0.04, 0.0, 0.02, 0.06, 0.01, 0.03]
    >>> stats.bayesian_correlated_ttest(differences, n_train=90, n_test=10, rope=0.01)
    Bayesian correlated t-test (higher is better)
      a - b      0.025
      posterior  a better 91.6%, within ±0.01 8.0%, b better 0.3%
    """
    values = check_differences(differences, ndim=(1, 2))
    sizes = check_size("n_train", n_train), check_size("n_test", n_test)
    rope = check_size("rope", rope, allow_zero=True)
    mean, scale = mean_difference(values), corrected_standard_error(values, *sizes)
    if scale == 0 and mean != 0:
        raise ValueError(
            f"Every difference is {format_number(mean)}, so no variance can be "
            "estimated and there is no posterior. Use more data, or a metric with "
            "finer steps."
        )
    return student_posterior(mean, scale, values.size - 1, rope, greater_is_better)


def student_posterior(
    mean: float, scale: float, df: float, rope: float, greater_is_better: bool
) -> CorrelatedTResult:
    """The three probabilities, for any estimate with a standard error."""
    above, within, below = student_masses(mean, scale, df, rope)
    return CorrelatedTResult(
        a_better=above if greater_is_better else below,
        equivalent=within,
        b_better=below if greater_is_better else above,
        difference=mean,
        scale=scale,
        df=df,
        rope=rope,
        greater_is_better=bool(greater_is_better),
    )


def student_masses(
    centre: float, scale: float, df: float, rope: float
) -> tuple[float, float, float]:
    """The mass above `rope`, within ±`rope` and below it."""
    if scale == 0:
        return 0.0, 1.0, 0.0
    above, below = special.stdtr(df, np.array([centre - rope, -centre - rope]) / scale)
    return float(above), max(float(1 - above - below), 0.0), float(below)
