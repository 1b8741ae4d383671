"""The intervals of differences and of small counts, against independent values."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize, stats
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor

import sklearn_evalkit as ek
from sklearn_evalkit._uncertainty import Estimate, _difference, subtract
from sklearn_evalkit._uncertainty._transforms import Counts, Log, Wilson

Z = stats.norm.ppf(0.975)


def rate(count, n_trials, plain=True):
    return Estimate(
        estimate=count / n_trials,
        transform=Wilson(n_trials, plain),
        bounds=(0, 1),
        method="Wilson",
    )


def loss(value, error):
    return Estimate(
        estimate=value,
        standard_error=error,
        transform=Log(),
        bounds=(0, np.inf),
        method="t",
    )


def paired_errors(only_a, only_b, n_rows, both=0):
    """Two classifiers that are wrong on these numbers of rows."""
    rows = np.arange(n_rows)
    y, shared = rows % 2, rows >= n_rows - both
    wrong_b = (only_a <= rows) & (rows < only_a + only_b)
    labels = {"a": y ^ ((rows < only_a) | shared), "b": y ^ (wrong_b | shared)}
    return ek.Evaluation.from_predictions(y, labels)


def tango(only_a, only_b, n):
    """Tango's (1998) score interval, by solving its equation."""

    def statistic(gap):
        b = -only_a - only_b + (2 * n - only_a + only_b) * gap
        q = (np.sqrt(b**2 + 8 * n * only_b * gap * (1 - gap)) - b) / (4 * n)
        return (only_a - only_b - n * gap) / np.sqrt(n * (2 * q + gap * (1 - gap)))

    centre = (only_a - only_b) / n
    return [
        optimize.brentq(lambda gap: statistic(gap) - Z, -0.9, centre - 1e-9),
        optimize.brentq(lambda gap: statistic(gap) + Z, centre + 1e-9, 0.9),
    ]


def test_the_difference_of_two_rates_is_newcombes():
    found = subtract(rate(56, 70), rate(48, 80))
    assert_allclose(found.interval(0.95), [0.0524315, 0.3338727], atol=1e-7)
    assert found.pvalue(0.0524315) == pytest.approx(0.05, abs=1e-5)


@pytest.mark.parametrize("counts", [(9, 10, 3, 10), (5, 56, 0, 29), (10, 10, 0, 20)])
def test_rates_at_their_bounds_match_statsmodels(counts):
    proportion = pytest.importorskip("statsmodels.stats.proportion")
    expected = proportion.confint_proportions_2indep(*counts, method="newcomb")
    found = subtract(rate(*counts[:2]), rate(*counts[2:])).interval(0.95)
    assert_allclose(found, expected, atol=1e-9)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.floats(0.02, 0.5), st.floats(0.02, 0.5), st.floats(0, 0.99))
def test_correlated_scores_differ_as_far_as_their_ellipse_allows(first, second, rho):
    a, b = loss(1, first), loss(1.5, second)
    angles = np.linspace(0, 2 * np.pi, 100_001)
    moves = np.cos(angles), np.cos(angles - np.arccos(rho))
    gaps = np.subtract(
        *(
            score.estimate + move * np.where(move < 0, *score.margins(0.95))
            for score, move in zip((a, b), moves, strict=True)
        )
    )
    found = subtract(a, b, rho).interval(0.95)
    assert_allclose(found, [gaps.min(), gaps.max()], atol=1e-4)


def test_a_difference_has_no_interval_if_one_score_has_none():
    found = subtract(rate(5, 10), Estimate(estimate=0.2, notes=("Too few rows.",)))
    assert found.estimate == pytest.approx(0.3)
    assert (found.interval(0.95), found.notes) == (None, ("Too few rows.",))


@pytest.mark.parametrize(("only_a", "only_b"), [(1, 1), (3, 0), (5, 2), (4, 30)])
def test_the_interval_for_counts_reaches_as_far_as_tangos(only_a, only_b):
    n = 1_000_000
    found = Estimate(
        estimate=(only_a - only_b) / n,
        standard_error=np.sqrt(only_a + only_b) / n,
        transform=Counts((1 / n, 1 / n)),
        method="counts",
    )
    ends, expected = n * np.array(found.interval(0.95)), tango(only_a, only_b, n)
    for end, other in zip(ends, n * np.array(expected), strict=True):
        if end * (only_a - only_b) > 0 and abs(end) < abs(only_a - only_b):
            # Between the estimate and zero, it keeps the variance of the test of zero.
            assert abs(end) <= abs(other)
            assert end == pytest.approx(other, abs=0.2 * np.ptp(ends))
        else:
            assert end == pytest.approx(other, rel=1e-4)


def test_models_that_never_disagree_may_still_differ():
    result = paired_errors(0, 0, 200, both=20).compare("a", "b")
    assert result.pvalue == 1
    assert_allclose(result.confidence_interval, [-(Z**2) / 200, Z**2 / 200])


@pytest.mark.parametrize("means", [(3, 0.2), (6, 2), (2, 2)])
def test_the_exact_coverage_with_few_disagreements(means):
    n, covered = 300, 0.0
    shares = np.array([*means, n - sum(means)]) / n
    for a, b in np.ndindex(16, 9):
        if (chance := stats.multinomial.pmf([a, b, n - a - b], n, shares)) > 1e-3:
            low, high = paired_errors(a, b, n).compare("a", "b").confidence_interval
            covered += chance * (low <= shares[0] - shares[1] <= high)
    assert covered >= 0.93


@pytest.mark.parametrize(
    ("count", "n_trials", "is_rare"),
    [(1, 50, True), (2, 50, True), (3, 50, False), (3, 51, True), (2, 2, False)],
)
def test_only_a_rare_count_gets_the_poisson_end(count, n_trials, is_rare):
    expected = stats.binomtest(count, n_trials).proportion_ci(method="wilson").low
    if is_rare:
        expected = stats.chi2.ppf(0.05, 2 * count) / (2 * n_trials)
    found = rate(count, n_trials, plain=False).interval(0.95)
    assert found.low == pytest.approx(expected)


def test_the_default_interval_of_a_rate_has_no_dip_in_its_exact_coverage():
    ends = np.array([rate(k, 50, plain=False).interval(0.95) for k in range(51)])
    truths = np.linspace(0.0005, 0.5, 1000)[:, None]
    is_inside = (ends[:, 0] <= truths) & (truths <= ends[:, 1])
    coverage = (stats.binom.pmf(np.arange(51), 50, truths) * is_inside).sum(axis=1)
    assert coverage.min() > 0.91  # Wilson's own interval falls to 0.84


def test_outliers_in_training_widen_a_difference_but_not_its_test(monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 5))
    y = np.exp(0.7 * X[:, 0] + 0.4 * X[:, 1] + 0.59 * rng.normal(size=200))
    models = {"a": Ridge(), "b": KNeighborsRegressor(10)}
    runs = ek.evaluate(models, X, y, random_state=0)
    found = runs.compare("a", "b", "mae")
    monkeypatch.setattr(_difference, "_SKEW_OF_EFFECTS", 0)
    plain = runs.compare("a", "b", "mae")
    assert found.confidence_interval.high > plain.confidence_interval.high
    assert found.pvalue == pytest.approx(plain.pvalue)


@pytest.mark.parametrize("n_rows", [300, 30_000])
def test_net_benefit_stays_narrow_where_nobody_is_treated(n_rows):
    rng = np.random.default_rng(0)
    risk = rng.uniform(0, 0.6, n_rows)
    runs = ek.Evaluation.from_predictions(rng.random(n_rows) < risk, {"a": risk})
    # Up to z² of n new rows may be treated, at the odds of the highest risk.
    expected = Z**2 / n_rows * np.array([-risk.max() / (1 - risk.max()), 1])
    found = runs.at_threshold(0.99).estimate("net_benefit").confidence_interval
    assert_allclose(found, expected)
    assert_allclose(runs.decision_curve().confidence_intervals[0, -1], expected, 1e-3)


def test_a_perfect_precision_at_the_top_rests_on_the_flagged_rows():
    scores = np.arange(400.0)
    runs = ek.Evaluation.from_predictions(
        scores >= 350, {"a": scores}, response="scores"
    )
    found = runs.estimate(ek.metrics.get_scorer("precision_at_top", fraction=0.05))
    expected = stats.binomtest(20, 20).proportion_ci(method="wilson")
    assert_allclose(found.confidence_interval, expected)


@pytest.mark.parametrize(("n_at_cut", "other_side"), [(19, 0.4), (21, 0.8)])
def test_an_operating_point_spans_a_jump_that_chance_decides(n_at_cut, other_side):
    # A score of 1 flags 80% of the positives, at a specificity just around 0.9.
    negatives = np.repeat([2, 1, 0], [1, n_at_cut - 1, 200 - n_at_cut])
    scores = np.r_[np.repeat([2, 1, 0], [40, 40, 20]), negatives] * 1.0
    runs = ek.Evaluation.from_predictions(
        np.arange(300) < 100, {"a": scores}, response="scores"
    )
    found = runs.estimate("sensitivity_at_specificity")
    assert found.estimate == pytest.approx(1.2 - other_side)
    low, high = found.confidence_interval
    assert low < other_side - 0.03 < other_side + 0.03 < high
