"""The hierarchical correlated t-test, for two models on the folds of many data sets."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ..._notes import warn_of
from ..._notes.ranking import chains_not_converged, constant_differences
from ..._utils._result import (
    ConfidenceInterval,
    Result,
    format_interval,
    format_metric,
    format_number,
)
from ..._utils._validation import check_count, check_fraction, draw_seed
from .._samples import check_size
from .._ties import tied_differences
from .._two_models._correlated_t import Posterior, format_posterior
from ._bayesian_signed_rank import KEPT_DRAWS, share_wins
from ._hierarchical_sampler import N_CHAINS, Summary, sample, split_r_hat

MIN_SPLITS = 3
_MAX_R_HAT = 1.05
_MAX_STANDARD_ERROR = 0.01


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class HierarchicalResult(Result):
    """The outcome of :func:`bayesian_hierarchical_test`.

    Attributes
    ----------
    a_better : float
        The probability that a win of a by more than `rope` is the likeliest of the
        three outcomes on a new data set.
    equivalent : float
        The same for a difference within ±`rope`.
    b_better : float
        The same for a win of b.
    difference : float
        The posterior mean of a − b on the typical data set.
    credible_interval : ConfidenceInterval
        Its central 95% interval.
    scale : float
        The posterior median of the scale on which a − b varies between data sets.
    rope : float
        The half-width of the region of practical equivalence.
    greater_is_better : bool
        The direction of the scores.
    n_draws : int
        The number of draws from the posterior, over all chains.
    draws : ndarray of shape (n_kept, 3)
        For at most 5,000 draws, the chances of the three outcomes on a new data set.
    r_hat : float
        The largest rank-normalised split R-hat of the location, the scale and the
        degrees of freedom. It is near 1 when the chains agree.
    standard_error : float
        The largest Monte Carlo standard error of the three probabilities.
    converged : bool
        Whether `r_hat` is at most 1.05 and `standard_error` at most 0.01.
    notes : tuple of str
        What to keep in mind when reading the numbers.

    Examples
    --------
    >>> from sklearn_evalkit import stats
    >>> same = [[0.0] * 10] * 8
    >>> stats.bayesian_hierarchical_test(same, rope=0.01, test_size=0.1).equivalent
    1.0
    """

    a_better: float
    equivalent: float
    b_better: float
    difference: float
    credible_interval: ConfidenceInterval
    scale: float
    rope: float
    greater_is_better: bool
    n_draws: int
    draws: np.ndarray
    r_hat: float
    standard_error: float
    converged: bool

    def _title(self) -> str:
        return format_metric("Bayesian hierarchical test", self.greater_is_better)

    def _facts(self) -> list[tuple[str, str]]:
        posterior = Posterior(self.a_better, self.equivalent, self.b_better)
        interval = format_interval(self.credible_interval)
        return [
            ("posterior", format_posterior(posterior, self.rope)),
            ("a - b", f"{format_number(self.difference)}, 95% credible {interval}"),
            ("chains", _describe_chains(self.r_hat, self.standard_error)),
        ]


def bayesian_hierarchical_test(
    scores_a: ArrayLike,
    scores_b: ArrayLike | None = None,
    *,
    rope: float,
    test_size: ArrayLike,
    greater_is_better: bool = True,
    n_draws: int = 16_000,
    random_state: Any = None,
) -> HierarchicalResult:
    """On the next data set, will a be better, practically equivalent to b, or worse?

    Unlike :func:`bayesian_signed_rank_test`, this reads every fold, so a noisy data set
    counts for less. The differences on a data set are normal about its true
    difference, with the correlation `test_size`; the true differences follow Student's
    distribution. The priors are those of the baycomp package. The data sets must be
    independent and share one scale. It warns if the 16 Markov chains disagree.

    Parameters
    ----------
    scores_a : array-like of shape (n_datasets, n_splits)
        The scores of model a, or the differences a − b if `scores_b` is None. NaN
        pads a data set with fewer splits. Each needs at least three.
    scores_b : array-like of shape (n_datasets, n_splits), default=None
        The scores of model b on the same splits.
    rope : float
        Differences within ±rope, in the units of the scores, do not matter in
        practice.
    test_size : float or array-like of shape (n_datasets,)
        The fraction of a data set that each split tests on: 1/k for k folds, however
        often they were repeated.
    greater_is_better : bool, default=True
        False if the scores are losses.
    n_draws : int, default=16_000
        Draws from the posterior, from 160 to 1,000,000.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the draws.

    Returns
    -------
    HierarchicalResult

    References
    ----------
    G. Corani, A. Benavoli, J. Demšar, F. Mangili and M. Zaffalon (2017). Statistical
    comparison of classifiers through Bayesian hierarchical modelling. Machine Learning
    106, 1817-1837.

    A. Vehtari, A. Gelman, D. Simpson, B. Carpenter and P.-C. Bürkner (2021).
    Rank-normalization, folding, and localization: an improved R-hat for assessing
    convergence of MCMC. Bayesian Analysis 16(2), 667-718.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_evalkit import stats
    >>> differences = np.random.RandomState(0).normal(0.04, 0.02, size=(12, 10))
    >>> result = stats.bayesian_hierarchical_test(
    ...     differences, rope=0.01, test_size=1 / 10, random_state=0
    ... )
    >>> round(result.a_better, 2), result.converged
    (1.0, True)
    """
    rope = check_size("rope", rope, allow_zero=True)
    length = math.ceil(check_count("n_draws", n_draws, 10 * N_CHAINS) / N_CHAINS)
    differences = _check_differences(scores_a, scores_b)
    correlations = np.array(
        [check_fraction("test_size", s) for s in np.ravel(test_size)]
    )
    if len(correlations) not in (1, len(differences)):
        raise ValueError(
            f"test_size needs one fraction, or one for each of the {len(differences)} "
            f"data sets, got {len(correlations)}."
        )
    rng = np.random.default_rng(draw_seed(random_state))
    notes = []
    if np.nanmax(np.abs(differences)) == 0:
        # The prior then leaves no room for any difference.
        location = scale = np.zeros((length, N_CHAINS))
        masses = np.array([location, location + 1, location])
        r_hat = 1.0
    else:
        if n_constant := _jitter(differences, rope, rng):
            notes.append(constant_differences(n_constant))
        unit = np.nanmax(np.abs(differences))
        chains = sample(_summarize(differences / unit, correlations), length, rng)
        r_hat = max(map(split_r_hat, chains))
        location, scale, df = unit * chains[0], unit * chains[1], chains[2]
        above = special.stdtr(df, (location - rope) / scale)
        below = special.stdtr(df, (-location - rope) / scale)
        masses = np.array([above, np.maximum(1 - above - below, 0), below])
        masses = masses if greater_is_better else masses[::-1]

    by_chain = share_wins(masses).mean(axis=1)
    error = float(by_chain.std(axis=1, ddof=1).max() / math.sqrt(N_CHAINS))
    converged = r_hat <= _MAX_R_HAT and error <= _MAX_STANDARD_ERROR
    if not converged:
        notes.append(chains_not_converged(r_hat, error, location.size))
    warn_of(notes)
    a_better, equivalent, b_better = by_chain.mean(axis=1).tolist()
    thinning = math.ceil(length / (KEPT_DRAWS // N_CHAINS))
    return HierarchicalResult(
        a_better=a_better,
        equivalent=equivalent,
        b_better=b_better,
        difference=float(location.mean()),
        credible_interval=ConfidenceInterval(
            *np.quantile(location, [0.025, 0.975]).tolist()
        ),
        scale=float(np.median(scale)),
        rope=rope,
        greater_is_better=bool(greater_is_better),
        n_draws=location.size,
        draws=masses[:, ::thinning].reshape(3, -1).T,
        r_hat=r_hat,
        standard_error=error,
        converged=converged,
        notes=tuple(notes),
    )


def _describe_chains(r_hat: float, error: float) -> str:
    return f"R-hat {r_hat:.3f}, Monte Carlo error {error:.3f}"


def _check_differences(scores_a: ArrayLike, scores_b: ArrayLike | None) -> np.ndarray:
    a = np.asarray(scores_a, dtype=float)
    b = np.zeros_like(a) if scores_b is None else np.asarray(scores_b, dtype=float)
    if a.ndim != 2 or len(a) < 2 or a.shape != b.shape:
        shapes = f"{a.shape}" + f" and {b.shape}" * (scores_b is not None)
        raise ValueError(
            "The scores need a row for each of at least two data sets, and a column "
            f"for each split that the models share, got shape {shapes}."
        )
    if np.isinf(a).any() or np.isinf(b).any():
        raise ValueError("A score is infinite. Use NaN if it is missing.")
    counts = np.sum(~np.isnan(a - b), axis=1)
    if counts.min() < MIN_SPLITS:
        raise ValueError(
            f"Each data set needs at least {MIN_SPLITS} splits, but row "
            f"{counts.argmin()} has {counts.min()}. Use bayesian_signed_rank_test."
        )
    return tied_differences(a, b)


def _jitter(differences: np.ndarray, rope: float, rng: np.random.Generator) -> int:
    """Spread out constant rows in place, as the authors' code does, and count them."""
    size = np.nanmax(np.abs(differences))
    ranges = np.nanmax(differences, axis=1) - np.nanmin(differences, axis=1)
    constant = np.flatnonzero(ranges <= 1e-9 * size)
    for row in constant:
        places = np.flatnonzero(~np.isnan(differences[row]))
        noise = (rope or size / 100) * rng.uniform(-1, 1, len(places) // 2)
        differences[row, places[: 2 * len(noise)]] += np.concatenate([noise, -noise])
    return len(constant)


def _summarize(differences: np.ndarray, correlations: np.ndarray) -> Summary:
    means = np.nanmean(differences, axis=1)
    squares = np.nansum((differences - means[:, None]) ** 2, axis=1)
    return Summary(means, squares, np.sum(~np.isnan(differences), axis=1), correlations)
