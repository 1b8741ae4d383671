"""The formulas for risks, against R and against brute force."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit, logit

from sklearn_evalkit import Evaluation
from sklearn_evalkit.stats import _risk as formulas
from sklearn_evalkit.stats import validation_size
from tests.reference import load_csv, load_json

approx = pytest.approx
ROWS, REFERENCE = load_csv("risks"), load_json("risks")
EVENT, ONES = ROWS["y"] == 1, np.ones(len(ROWS))
ON_RISKS = [
    formulas.logistic_slope,
    formulas.logistic_intercept,
    formulas.observed_over_expected,
    formulas.brier_skill,
    formulas.calibration_index,
]
ON_VALUES = [formulas.linear_slope, formulas.mean_error]


def certain_risks():
    risk = ROWS["risk_b"]
    return np.where(risk <= 0.02, 0, np.where(risk >= 0.9, 1, risk))


@pytest.mark.parametrize("model", "ab")
def test_the_measures_are_those_of_r(model):
    slope, intercept, ratio, skill, index = (
        measure(EVENT, ROWS[f"risk_{model}"], ONES) for measure in ON_RISKS
    )
    found = {
        ("calibration", "slope"): slope.value,
        ("calibration", "slope_se"): slope.standard_error,
        ("calibration", "intercept"): intercept.value,
        ("calibration", "intercept_se"): intercept.standard_error,
        ("observed_expected", "oe"): ratio.value,
        ("observed_expected", "log_oe_se"): ratio.standard_error / ratio.value,
        ("brier", "scaled_brier"): skill.value,
        ("spline", "spline_ici"): index.value,
    }
    for (block, name), value in found.items():
        assert value == approx(REFERENCE[block][f"{name}_{model}"], rel=1e-6), name


def test_the_intercept_counts_the_events_of_certain_risks():
    risk = certain_risks()
    found = formulas.logistic_intercept(EVENT, risk, ONES)
    assert expit(logit(risk) + found.value).sum() == approx(EVENT.sum())
    row = np.flatnonzero((risk == 0) & EVENT | (risk == 1) & ~EVENT)[0]
    without = formulas.logistic_intercept(
        *(np.delete(v, row) for v in (EVENT, risk, ONES))
    )
    assert found.shifts()[row] == approx(found.value - without.value, rel=0.01)
    assert formulas.logistic_intercept(EVENT, 1.0 * EVENT, ONES).undefined


def test_certain_risks_are_left_out_of_the_slope_as_in_rms():
    expected, risk = REFERENCE["certain_risks"], certain_risks()
    found = formulas.logistic_slope(EVENT, risk, ONES)
    assert found.value == approx(expected["slope"])
    assert found.standard_error == approx(expected["slope_se"])
    assert formulas.describe_certain_risks(EVENT, 1.0 * EVENT) is None
    assert "50 of 600 risks" in formulas.describe_certain_risks(EVENT, risk)
    assert "5 of these" in formulas.describe_certain_risks(EVENT, risk)


def test_the_regression_measures_are_those_of_scipy():
    y, predicted = ROWS["risk_a"], ROWS["risk_b"]
    line, slope = stats.linregress(predicted, y), ON_VALUES[0](y, predicted, ONES)
    assert (slope.value, slope.standard_error) == approx((line.slope, line.stderr))
    error = formulas.mean_error(y, predicted, ONES)
    assert error.value / error.standard_error == approx(
        stats.ttest_rel(y, predicted)[0]
    )


@pytest.mark.parametrize("measure", ON_RISKS + ON_VALUES)
@settings(max_examples=10, deadline=None, derandomize=True)
@given(seed=st.integers(0, 10**6), unit=st.sampled_from([1e-6, 1.0, 250.0]))
def test_weights_in_any_unit_are_repeated_rows(measure, seed, unit):
    y = EVENT if measure in ON_RISKS else ROWS["risk_a"]
    counts, risk = np.random.default_rng(seed).integers(1, 4, 600), certain_risks()
    repeated = measure(y.repeat(counts), risk.repeat(counts), np.ones(counts.sum()))
    assert measure(y, risk, counts * unit).value == approx(repeated.value)


@pytest.mark.parametrize("measure", ON_RISKS + ON_VALUES)
def test_the_shifts_are_those_of_leaving_each_row_out(measure):
    y = EVENT if measure in ON_RISKS else ROWS["risk_a"]
    risk, weights = certain_risks(), np.random.default_rng(0).uniform(1, 3, 600)
    whole, rows = measure(y, risk, weights), np.arange(0, 600, 10)
    exact = [
        whole.value - measure(*(np.delete(a, i) for a in (y, risk, weights))).value
        for i in rows
    ]
    # The index ignores that its knots move too.
    tolerance = 0.1 if measure is formulas.calibration_index else 0.02
    assert np.std(whole.shifts()[rows] - exact) < tolerance * np.std(exact)


@pytest.mark.parametrize(
    ("event", "risk", "reason"),
    [
        ([0, 0, 1, 1], [0.1, 0.2, 0.3, 0.4], "separate"),
        ([1, 1, 0, 0], [0.1, 0.2, 0.2, 0.4], "separate"),
        ([0, 1, 0, 1], [0.3] * 4, "same prediction"),
        ([0, 0, 0, 0], [0.1, 0.2, 0.3, 0.4], "one class"),
        ([0, 1, 0, 1], [0, 1, 1, 0], "neither 0 nor 1"),
    ],
)
def test_a_slope_that_does_not_exist_is_nan_with_its_reason(event, risk, reason):
    slope = formulas.logistic_slope(np.array(event) == 1, np.array(risk), np.ones(4))
    assert np.isnan(slope.value)
    assert reason in slope.undefined


def test_the_slope_of_wildly_confident_risks_is_found():
    logits = 5 * logit(ROWS["risk_a"]) - 100
    slope = formulas.logistic_slope(EVENT, expit(logits), ONES).value
    assert slope == approx(REFERENCE["calibration"]["slope_a"] / 5)


@pytest.mark.parametrize("levels", [[0.3], [0.2, 0.6], [0, 0.2, 0.6], [0, 1]])
def test_the_curve_of_few_distinct_risks_is_the_share_of_events_at_each(levels):
    risk = np.random.default_rng(0).choice(levels, 600).astype(float)
    gaps = [abs((EVENT - risk)[risk == level].sum()) for level in levels]
    index = formulas.calibration_index(EVENT, risk, ONES)
    assert index.value == approx(sum(gaps) / 600)
    assert np.isfinite(index.shifts()).all()


@pytest.mark.parametrize("model", "ab")
def test_net_benefit_is_that_of_dcurves_in_any_order_of_thresholds(model):
    expected = REFERENCE["net_benefit"] | REFERENCE["net_benefit_derived"]
    order = [3, 0, 4, 1, 1, 2]
    thresholds, risk = np.take(expected["thresholds"], order), ROWS[f"risk_{model}"]
    runs = Evaluation.from_predictions(EVENT, {"m": risk})
    curve = runs.decision_curve(thresholds)
    benefit = curve.net_benefit[0]
    found = {
        f"net_benefit_{model}": benefit,
        f"interventions_avoided_{model}": curve.interventions_avoided[0],
        "net_benefit_all": curve.treat_all,
    }
    for name, values in found.items():
        assert values == approx(np.take(expected[name], order)), name
    assert formulas.benefit_terms(EVENT, risk >= 0.3, 0.3).mean() == approx(benefit[0])


def test_instability_is_that_of_pminternal():
    expected = REFERENCE["instability"]
    risks = np.array(expected["original"]), np.array(expected["bootstrap"])
    mapes, intervals = formulas.prediction_spread(*risks, 0.95)
    assert mapes == approx(expected["mape"])
    assert approx(np.array([expected["lower95"], expected["upper95"]])) == intervals.T
    index = formulas.classification_instability(*risks, 0.2)
    assert index == approx(expected["classification_index"])


@pytest.mark.parametrize("model", "ab")
@pytest.mark.parametrize("name", ["slope", "intercept"])
def test_pooling_is_that_of_metafor(name, model):
    centres = REFERENCE["by_centre"]
    pooled = formulas.pool_random_effects(
        np.array(centres[f"centre_{name}_{model}"]),
        np.array(centres[f"centre_{name}_se_{model}"]) ** 2,
    )
    found = {
        "reml": pooled.mean,
        "reml_tau2": pooled.tau2,
        "reml_i2": pooled.i2,
        "q": pooled.q,
        "q_p": pooled.pvalue,
        "reml_hk_ci95": pooled.interval(0.95),
        "reml_pi95": pooled.prediction_interval(0.95),
    }
    if pooled.i2 < 0.5:  # tau² is too uncertain for the published prediction interval
        del found["reml_pi95"]
    for key, value in found.items():
        assert value == approx(REFERENCE["pooled"][f"pooled_{name}_{key}_{model}"]), key


@settings(max_examples=25, deadline=None, derandomize=True)
@given(seed=st.integers(0, 10**6), k=st.integers(2, 8))
def test_no_tau2_has_a_higher_restricted_likelihood(seed, k):
    rng = np.random.default_rng(seed)
    estimates, variances = rng.standard_t(2, k), rng.lognormal(-1, 2, k)

    def deviance(tau2):
        # The likelihood of the contrasts, which is what "restricted" means.
        contrasts = np.diff(np.eye(k), axis=0)
        covariance = (contrasts * (variances + tau2)) @ contrasts.T
        gaps = contrasts @ estimates
        fit = gaps @ np.linalg.solve(covariance, gaps)
        return np.linalg.slogdet(covariance)[1] + fit

    best = min(map(deviance, [0, *np.geomspace(1e-4, 1e4, 100)]))
    tau2 = formulas.pool_random_effects(estimates, variances).tau2
    assert deviance(tau2) <= best + 1e-9


def test_validation_size_gives_the_worked_example_of_riley():
    # The paper prints 6,443, as it rounds the last standard error to 0.051.
    result = validation_size(
        0.018,
        auc=0.8,
        logit_mean=-5,
        logit_sd=2.5,
        oe_width=1,
        threshold=0.08,
        sensitivity=0.53,
        specificity=0.96,
    )
    assert list(result.sizes.values()) == [906, 4554, 4252, 6437]
    assert (result.n_samples, result.n_events) == (6437, 116)
    assert result.criterion == "net_benefit"
    assert "6,437 rows, with 116 events" in repr(result)


def test_a_study_of_the_advised_size_has_the_wanted_width():
    size = validation_size(0.2, auc=0.8, slope_width=0.05, threshold=0.3)
    rng, gap = np.random.default_rng(0), np.sqrt(2) * stats.norm.ppf(0.8)
    event = rng.random(size.n_samples) < 0.2
    risk = expit(logit(0.2) + gap * rng.normal(gap * (event - 0.5)))
    slope = formulas.logistic_slope(event, risk, np.ones(len(risk)))
    assert 2 * 1.96 * slope.standard_error == approx(0.05, rel=0.03)
    again = validation_size(0.2, auc=0.8, slope_width=0.05, threshold=0.3, risks=risk)
    assert again.sizes == approx(size.sizes, rel=0.03)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prevalence": 18}, "between 0 and 1"),
        ({"auc": 0.4}, "above 0.5"),
        ({"oe_width": 0}, "oe_width must be a number above 0"),
        ({"logit_mean": -2}, "both logit_mean and logit_sd"),
        ({"risks": [12, 40]}, "divide them by 100"),
        ({"risks": [-1.2, 3]}, "Turn scores into probabilities"),
        ({"risks": [0, 0.4]}, "exactly 0 or 1"),
        ({"threshold": 8}, "For 8%, pass 0.08"),
        ({"sensitivity": 0.5}, "Pass the threshold"),
    ],
)
def test_validation_size_refuses_bad_input(options, message):
    with pytest.raises(ValueError, match=message):
        validation_size(**{"prevalence": 0.2, "auc": 0.8} | options)
