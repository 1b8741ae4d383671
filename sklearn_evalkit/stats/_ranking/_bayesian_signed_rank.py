"""The Bayesian signed-rank test, for two models on many data sets."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..._utils._result import Result, format_metric
from ..._utils._validation import MAX_SIMULATED, check_count, draw_seed
from .._samples import check_pairs, check_size
from .._two_models._correlated_t import Posterior, format_posterior

_PRIOR_STRENGTH = 0.5
_BLOCK_CELLS = 200_000
KEPT_DRAWS = 5_000


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SignedRankResult(Result):
    """The outcome of :func:`bayesian_signed_rank_test`.

    Attributes
    ----------
    a_better : float
        The probability that a win of a by more than `rope` is the likeliest of the
        three outcomes on a new data set.
    equivalent : float
        The same for a difference within ±`rope`.
    b_better : float
        The same for a win of b.
    rope : float
        The half-width of the region of practical equivalence.
    greater_is_better : bool
        The direction of the scores.
    n_draws : int
        The number of draws from the posterior.
    draws : ndarray of shape (n_kept, 3)
        For at most 5,000 draws, the chances of the three outcomes on a new data set.
    notes : tuple of str
        What to keep in mind when reading the numbers.

    Examples
    --------
    >>> from sklearn_evalkit import stats
    >>> result = stats.bayesian_signed_rank_test([0.001, -0.002] * 9, rope=0.01)
    >>> result.equivalent
    1.0
    """

    a_better: float
    equivalent: float
    b_better: float
    rope: float
    greater_is_better: bool
    n_draws: int
    draws: np.ndarray

    def _title(self) -> str:
        return format_metric("Bayesian signed-rank test", self.greater_is_better)

    def _facts(self) -> list[tuple[str, str]]:
        posterior = Posterior(self.a_better, self.equivalent, self.b_better)
        return [("posterior", format_posterior(posterior, self.rope))]


def bayesian_signed_rank_test(
    scores_a: ArrayLike,
    scores_b: ArrayLike | None = None,
    *,
    rope: float,
    greater_is_better: bool = True,
    n_draws: int = 50_000,
    random_state: Any = None,
) -> SignedRankResult:
    """How probable is it that a is better, practically equivalent to b, or worse?

    The prior is a Dirichlet process of strength 0.5, centred on no difference. The
    scores must come from independent data sets and share one scale.

    Parameters
    ----------
    scores_a : array-like of shape (n_datasets,)
        The scores of model a, or the differences a − b if `scores_b` is None.
    scores_b : array-like of shape (n_datasets,), default=None
        The scores of model b.
    rope : float
        Differences within ±rope, in the units of the scores, do not matter in
        practice.
    greater_is_better : bool, default=True
        False if the scores are losses.
    n_draws : int, default=50_000
        Draws from the posterior, at most 10,000,000. The default has a standard error
        under 0.0023.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the draws.

    Returns
    -------
    SignedRankResult

    References
    ----------
    A. Benavoli, G. Corani, J. Demšar and M. Zaffalon (2017). Time for a change: a
    tutorial for comparing multiple classifiers through Bayesian analysis. Journal of
    Machine Learning Research 18(77), 1-36.

    Examples
    --------
    >>> from sklearn_evalkit import stats
    >>> a = [0.91, 0.85, 0.78, 0.96, 0.88, 0.70, 0.83]
    >>> b = [0.89, 0.80, 0.79, 0.92, 0.82, 0.67, 0.76]
    >>> result = stats.bayesian_signed_rank_test(a, b, rope=0.01, random_state=0)
    >>> round(result.a_better, 1)
    1.0
    """
    rope = check_size("rope", rope, allow_zero=True)
    n_draws = check_count("n_draws", n_draws, maximum=MAX_SIMULATED)
    differences = check_pairs(scores_a, scores_b, minimum=1)
    points = np.append(0.0, differences if greater_is_better else -differences)
    order = np.argsort(points)
    points, strengths = points[order], np.where(order == 0, _PRIOR_STRENGTH, 1.0)

    # Sorted, the partners j with d_i + d_j under a limit are a prefix, so a draw costs
    # one cumulative sum instead of a sum over all pairs. Equality counts half.
    slack = 1e-9 * (np.abs(points) + rope)
    prefixes = [
        (
            np.searchsorted(points, limit - points - slack, side="left"),
            np.searchsorted(points, limit - points + slack, side="right"),
        )
        for limit in (-2 * rope, 2 * rope)
    ]
    rng = np.random.default_rng(draw_seed(random_state))
    block = max(_BLOCK_CELLS // len(points), 1)
    wins, kept = np.zeros(3), []
    for start in range(0, n_draws, block):
        weights = rng.dirichlet(strengths, size=min(block, n_draws - start)).T
        below = np.pad(np.cumsum(weights, axis=0), [(1, 0), (0, 0)])
        left, not_right = (
            np.einsum("ij,ij->j", weights, below[low] + below[high]) / 2
            for low, high in prefixes
        )
        masses = np.array([1 - not_right, not_right - left, left])
        wins += share_wins(masses).sum(axis=1)
        if start < KEPT_DRAWS:
            kept.append(masses.T[: KEPT_DRAWS - start].clip(0, 1))
    a_better, equivalent, b_better = (wins / n_draws).tolist()
    return SignedRankResult(
        a_better=a_better,
        equivalent=equivalent,
        b_better=b_better,
        rope=rope,
        greater_is_better=bool(greater_is_better),
        n_draws=n_draws,
        draws=np.concatenate(kept),
    )


def share_wins(masses: np.ndarray) -> np.ndarray:
    """One for the likeliest outcome along the first axis, shared among ties."""
    largest = masses >= masses.max(axis=0) - 1e-12
    return largest / largest.sum(axis=0)
