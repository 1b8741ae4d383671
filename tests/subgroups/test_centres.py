import numpy as np
import pytest
from scipy import optimize, stats
from scipy.special import expit, logit, ndtri

import sklearn_evalkit as ek
from sklearn_evalkit.stats._risk import pool_random_effects, pool_rates

approx = pytest.approx
EVENTS, TRIALS = (
    np.array([0, 0, 1, 3, 9, 14, 40]),
    np.array([20, 60, 30, 50, 40, 90, 200]),
)
LOGITS = np.linspace(-25, 15, 2001)
LIKELIHOODS = stats.binom.pmf(EVENTS[:, None], TRIALS[:, None], expit(LOGITS))


def likelihood(mean, tau):
    """By plain sums over a fine grid of each centre's logit."""
    density = stats.norm.pdf(LOGITS, np.reshape(mean, (-1, 1)), tau)
    return (density / density.sum(axis=1, keepdims=True) @ LIKELIHOODS.T).prod(axis=1)


def with_errors(errors, rows):
    wrong = np.concatenate(
        [np.arange(n) < k for k, n in zip(errors, rows, strict=True)]
    )
    y = np.arange(len(wrong)) % 2
    runs = ek.Evaluation.from_predictions(y, {"m": y ^ wrong})
    return runs, np.repeat(np.arange(len(rows)), rows)


def test_rates_are_pooled_by_the_binomial_normal_model():
    best = optimize.minimize(
        lambda x: -np.log(likelihood(*x)[0]), [-2, 1], method="Nelder-Mead"
    ).x
    runs, centre = with_errors(EVENTS, TRIALS)
    result = runs.by(centre, "error")
    assert result.in_pool.all()
    assert (logit(result.pooled), result.tau2**0.5) == approx(best, abs=2e-3)
    table = np.column_stack([EVENTS, TRIALS - EVENTS])
    assert (result.q, result.pvalue) == approx(stats.chi2_contingency(table)[:2])
    accuracy = runs.by(centre, "accuracy")
    assert accuracy.pooled_interval == approx(
        1 - np.array(result.pooled_interval)[::-1]
    )


def test_the_intervals_of_a_rate_integrate_tau_out():
    means, taus = np.linspace(-10, 3, 131), np.arange(0.05, 5, 0.1)
    posterior = np.array([likelihood(means, tau) for tau in taus])
    posterior /= posterior.sum()
    pooled = pool_rates(EVENTS, TRIALS)
    for ends, spread in [
        (pooled.interval(0.9), 0.03),
        (pooled.prediction_interval(0.9), taus[:, None]),
    ]:
        below = [np.sum(posterior * stats.norm.cdf(end, means, spread)) for end in ends]
        assert below == approx([0.05, 0.95], abs=0.015)


def test_centres_without_any_error_pool_to_zero():
    runs, centre = with_errors([0] * 5, [20] * 5)
    result = runs.by(centre)
    assert result.pooled == 0
    assert result.pooled_interval == approx(result.overall_interval)
    assert "random effects" in repr(result)


def test_duplicated_visits_add_nothing_to_a_pooled_rate():
    runs, centre = with_errors([5, 6, 4, 7, 5], [40] * 5)
    labels, rows = runs["m"].responses["predict"], np.arange(200).repeat(4)
    visits = ek.Evaluation.from_predictions(rows % 2, {"m": labels[rows]}, groups=rows)
    assert visits.by(centre[rows]).pooled_interval == approx(
        runs.by(centre).pooled_interval, rel=0.06
    )


def test_a_prediction_interval_allows_for_variation_that_went_unnoticed():
    pooled = pool_random_effects(np.linspace(-0.01, 0.01, 9), np.ones(9))
    assert pooled.tau2 == 0
    # With equal variances of 1, tau² has a standard error of sqrt(2 / (k - 1)).
    reach = stats.t.ppf(0.975, 7) * np.sqrt(1 + 2 / 9)
    assert pooled.prediction_interval(0.95) == approx([-reach, reach])


def test_q_of_equal_aucs_has_about_its_degrees_of_freedom():
    rng, centre = np.random.default_rng(0), np.arange(40).repeat(100)
    y = (rng.random(4000) < 0.15) * 1
    risk = expit(2**0.5 * ndtri(0.95) * y + rng.normal(size=4000))
    result = ek.Evaluation.from_predictions(y, {"m": risk}).by(centre, "roc_auc")
    assert 0.05 < result.pvalue < 0.95
    risk = np.where(centre < 5, rng.random(4000), risk)
    result = ek.Evaluation.from_predictions(y, {"m": risk}).by(centre, "roc_auc")
    assert result.pvalue < 1e-6
