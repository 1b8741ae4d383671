"""Random-effects pooling of one estimate from each centre (Debray et al. 2017).

A prediction interval that takes the estimated tau² for the true one is far too narrow
whenever that estimate is small by chance (Partlett and Riley 2017). Both models here
allow for that.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

_GRID_SIZE = 60
_N_TAUS, _N_NODES, _MOST_STEPS = 120, 15, 50
# On the logit scale, centres that vary more than this have rates of only 0 and 1.
_LARGEST_TAU_OF_RATES = 5.0


class Mixture(NamedTuple):
    """A mixture of normal distributions, one for each value of tau."""

    weights: NDArray
    means: NDArray
    variances: NDArray

    def interval(self, level: float) -> NDArray:
        """The central interval that holds this share."""
        spreads = np.sqrt(self.variances)
        span = (self.means - 40 * spreads).min(), (self.means + 40 * spreads).max()

        def excess(end: float, share: float) -> float:
            return self.weights @ special.ndtr((end - self.means) / spreads) - share

        shares, precision = [(1 - level) / 2, (1 + level) / 2], 1e-9 * spreads.min()
        return np.array(
            [optimize.brentq(excess, *span, args=(s,), xtol=precision) for s in shares]
        )


@dataclass(frozen=True)
class RandomEffects:
    """The mean of k true values and their variance `tau2`, with Cochran's Q test.

    `i2` is a fraction (Higgins and Thompson 2002). `interval` gives the confidence
    interval of the mean at a level, and `prediction_interval` where a new centre's true
    value lies, which is NaN below three centres.
    """

    k: int
    mean: float
    tau2: float
    i2: float
    q: float
    interval: Callable[[float], NDArray]
    prediction_interval: Callable[[float], NDArray]

    @property
    def pvalue(self) -> float:
        return float(special.chdtrc(self.k - 1, self.q))


def pool_random_effects(estimates: NDArray, variances: NDArray) -> RandomEffects:
    """Pool two or more estimates, with tau² by restricted maximum likelihood.

    The mean's standard error is Hartung and Knapp's (2001), and the prediction interval
    is that of Higgins, Thompson and Spiegelhalter (2009). In it, tau² is taken to be at
    least as large as could go unnoticed: twice its standard error if it were 0.
    """
    k, tau2 = len(estimates), _restricted_tau2(estimates, variances)
    weights, precisions = 1 / (variances + tau2), 1 / variances
    mean = float(np.average(estimates, weights=weights))
    of_mean = np.average((estimates - mean) ** 2, weights=weights) / (k - 1)
    shares = precisions / precisions.sum()
    information = shares @ shares - 2 * np.sum(shares**3) + (shares @ shares) ** 2
    unnoticed = 2 * math.sqrt(2 / max(information, 1e-30)) / precisions.sum()
    of_new = tau2 + of_mean
    if tau2 < unnoticed:
        of_new = unnoticed + max(of_mean, 1 / np.sum(1 / (variances + unnoticed)))

    def around(variance: float, df: int, level: float) -> NDArray:
        quantile = special.stdtrit(df, (1 + level) / 2) if df > 0 else math.nan
        return mean + quantile * math.sqrt(variance) * np.array([-1.0, 1.0])

    return RandomEffects(
        k=k,
        mean=mean,
        tau2=tau2,
        i2=_share_between(tau2, precisions),
        q=cochran_q(estimates, precisions),
        interval=partial(around, of_mean, k - 1),
        prediction_interval=partial(around, of_new, k - 2),
    )


def pool_rates(events: NDArray, trials: NDArray) -> RandomEffects:
    """Pool rates on the logit scale by the binomial-normal model (Stijnen et al. 2010).

    A centre without events counts like any other, but the overall rate must lie
    strictly between 0 and 1. The mean and tau² maximise the likelihood, and Q is
    Pearson's statistic. Counts need not be whole. For the intervals, tau is integrated
    out under a uniform prior (Higgins, Thompson and Spiegelhalter 2009).
    """
    rate = events.sum() / trials.sum()
    precisions = trials * rate * (1 - rate)
    least = min(1 / math.sqrt(precisions.max()), 1) / 30
    taus = np.geomspace(least, _LARGEST_TAU_OF_RATES, _N_TAUS)
    profile = _profile_of_rates(events, trials, taus)

    def at(tau: float) -> list[float]:
        return [x[0] for x in _profile_of_rates(events, trials, np.array([tau]))]

    tau, mean = 0.0, float(special.logit(rate))
    if best := int(profile[0].argmax()):
        span = taus[best - 1], taus[min(best + 1, _N_TAUS - 1)]
        tau = optimize.minimize_scalar(lambda tau: -at(tau)[0], bounds=span).x
        mean = float(at(tau)[1])
    of_mean = _mixture(taus, *profile)
    of_new = of_mean._replace(variances=of_mean.variances + taus**2)
    return RandomEffects(
        k=len(trials),
        mean=mean,
        tau2=float(tau**2),
        i2=_share_between(tau**2, precisions),
        q=cochran_q(events / trials, trials / (rate * (1 - rate))),
        interval=lambda level: np.sort([*of_mean.interval(level), mean])[[0, -1]],
        prediction_interval=lambda level: (
            of_new.interval(level) if len(trials) > 2 else np.full(2, np.nan)
        ),
    )


def cochran_q(estimates: NDArray, precisions: NDArray) -> float:
    mean = np.average(estimates, weights=precisions)
    return float(precisions @ (estimates - mean) ** 2)


def _share_between(tau2: float, precisions: NDArray) -> float:
    # The sum over pairs, which does not cancel where one centre outweighs the rest.
    pairs = 2 * precisions[1:] @ np.cumsum(precisions)[:-1]
    typical = (len(precisions) - 1) * precisions.sum() / pairs
    return float(tau2 / (tau2 + typical))


def _mixture(
    taus: NDArray, log_likelihoods: NDArray, means: NDArray, precisions: NDArray
) -> Mixture:
    """The mean's posterior, from its best value at each tau of a geometric grid."""
    weights = special.softmax(log_likelihoods - np.log(precisions) / 2 + np.log(taus))
    return Mixture(weights, means, 1 / precisions)


def _profile_of_rates(
    events: NDArray, trials: NDArray, taus: NDArray
) -> tuple[NDArray, NDArray, NDArray]:
    """At each tau: the highest log likelihood, the mean there, and its precision.

    Each centre's logit is integrated out by adaptive Gauss-Hermite quadrature. The
    arrays' axes are the taus, the centres and the nodes.
    """
    nodes, masses = special.roots_hermitenorm(_N_NODES)
    x, n, tau2 = events[:, None], trials[:, None], taus[:, None, None] ** 2
    mean = np.full_like(tau2, special.logit(events.sum() / trials.sum()))
    mode = mean + 0 * x
    for _ in range(_MOST_STEPS):
        for _ in range(_MOST_STEPS):
            rate = special.expit(mode)
            curvature = n * rate * (1 - rate) + 1 / tau2
            step = (x - n * rate - (mode - mean) / tau2) / curvature
            mode = mode + step / np.maximum(np.abs(step), 1)
            if np.abs(step).max() < 1e-8:
                break
        logits = mode + nodes / np.sqrt(curvature)
        terms = x * logits - n * np.logaddexp(0, logits)
        terms += (nodes**2 - (logits - mean) ** 2 / tau2 - np.log(curvature * tau2)) / 2
        shares = special.softmax(terms + np.log(masses), axis=2)
        # The same derivative in two forms; each is exact where the other cancels.
        slopes = np.where(
            curvature * tau2 > 2, (logits - mean) / tau2, x - n * special.expit(logits)
        )
        precision = ((1 - 1 / (curvature * tau2)) / tau2).sum(axis=1, keepdims=True)
        step = (shares * slopes).sum(axis=(1, 2), keepdims=True) / precision
        mean = mean + step / np.maximum(np.abs(step), 1)
        if np.abs(step).max() < 1e-6:
            break
    log_likelihoods = special.logsumexp(terms, axis=2, b=masses).sum(axis=1)
    return log_likelihoods, mean.ravel(), precision.ravel()


def _restricted_tau2(estimates: NDArray, variances: NDArray) -> float:
    def parts(tau2: float) -> tuple[NDArray, NDArray]:
        weights = 1 / (variances + tau2)
        return weights, (estimates - weights @ estimates / weights.sum()) ** 2

    def deviance(tau2: float) -> float:
        weights, squares = parts(tau2)
        return np.log(weights.sum()) - np.log(weights).sum() + weights @ squares

    def slope(tau2: float) -> float:
        weights, squares = parts(tau2)
        return weights.sum() - weights**2 @ (1 / weights.sum() + squares)

    # The likelihood can have several peaks, so each is bracketed on a grid.
    largest = 4 * (np.ptp(estimates) ** 2 + variances.max())
    grid = np.append(0, np.geomspace(variances.min() / 100, largest, _GRID_SIZE))
    rising = np.array([slope(tau2) > 0 for tau2 in grid])
    peaks = [
        optimize.brentq(slope, grid[i], grid[i + 1], xtol=1e-12 * grid[i + 1])
        for i in np.flatnonzero(~rising[:-1] & rising[1:])
    ]
    return float(min([0.0, *peaks], key=deviance))
