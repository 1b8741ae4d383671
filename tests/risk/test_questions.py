"""Calibration, decision curves and centres, against R and against each other."""

import json

import numpy as np
import pytest
from scipy.special import expit, logit
from scipy.stats import linregress, norm, t
from sklearn.datasets import load_iris
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer, roc_auc_score
from sklearn.model_selection import (
    LeaveOneGroupOut,
    RepeatedStratifiedKFold,
    ShuffleSplit,
)
from sklearn.naive_bayes import GaussianNB

import sklearn_evalkit as ek
from sklearn_evalkit.exceptions import ReliabilityWarning
from sklearn_evalkit.metrics import get_scorer
from sklearn_evalkit.stats import wilson_interval
from tests.reference import load_csv, load_json

approx = pytest.approx
ROWS, REFERENCE = load_csv("risks"), load_json("risks")
Y, RISK, CENTRE = ROWS["y"], ROWS["risk_a"], ROWS["centre"]
X = logit(np.column_stack([RISK, ROWS["risk_b"]]))
Z = norm.ppf(0.975) * np.array([-1, 1])
BOTH = ek.Evaluation.from_predictions(Y, {"a": RISK, "b": ROWS["risk_b"]})


def given(risk=RISK, y=Y, **options):
    return ek.Evaluation.from_predictions(y, {"a": risk}, random_state=0, **options)


def fitted(cv, **options):
    return ek.evaluate(GaussianNB(), X, Y, cv=cv, random_state=0, **options)


@pytest.mark.parametrize("model", "ab")
def test_calibration_on_a_test_set_has_the_customary_intervals(model):
    result, fits = BOTH.calibration(model=model), REFERENCE["calibration"]
    for name in ("intercept", "slope"):
        value, error = fits[f"{name}_{model}"], fits[f"{name}_se_{model}"]
        assert getattr(result, name) == approx(value)
        assert result.confidence_intervals[name] == approx(value + Z * error)
    ratios = REFERENCE["observed_expected"]
    ends = ratios[f"oe_{model}"] * np.exp(Z * ratios[f"log_oe_se_{model}"])
    assert result.confidence_intervals["oe_ratio"] == approx(ends)
    assert result.ici == approx(REFERENCE["spline"][f"spline_ici_{model}"])
    estimate = BOTH.estimate("calibration_slope", model=model)
    assert estimate.confidence_interval == result.confidence_intervals["slope"]


def test_the_curve_finds_a_known_miscalibration_inside_its_band():
    rng = np.random.default_rng(0)
    logits = rng.normal(-1, 1.5, 5000)
    y = rng.random(5000) < expit(0.4 + 0.6 * logits)
    result = given(expit(logits), y).calibration()
    truth = expit(0.4 + 0.6 * logit(result.predicted))
    assert np.mean((result.band[:, 0] < truth) & (truth < result.band[:, 1])) > 0.9
    assert 0.02 < np.median(np.diff(result.band)) < 0.08
    assert result.confidence_intervals["ici"].low > 0.05


def test_the_interval_of_the_ici_reaches_zero_for_calibrated_risks():
    rng = np.random.default_rng(0)
    samples = [given(RISK, rng.random(600) < RISK).estimate("ici") for _ in range(20)]
    assert sum(found.confidence_interval.low == 0 for found in samples) >= 18


def test_copies_of_a_patient_add_no_precision_and_weights_are_copies():
    alone = given().calibration()
    patient = np.arange(600).repeat(3)
    copied = given(RISK[patient], Y[patient], groups=patient).calibration()
    for name, ends in alone.confidence_intervals.items():
        assert np.diff(copied.confidence_intervals[name]) == approx(
            np.diff(ends), rel=0.15
        )
    assert copied.band == approx(alone.band, abs=0.02)

    counts = np.arange(600) % 3
    weighted = given(sample_weight=counts)
    repeated = given(RISK.repeat(counts), Y.repeat(counts))
    assert weighted.calibration().ici == approx(repeated.calibration().ici)
    curves = [runs.decision_curve([0.1, 0.3]) for runs in (weighted, repeated)]
    assert curves[0].net_benefit == approx(curves[1].net_benefit)
    assert curves[0].treat_all == approx(curves[1].treat_all)
    slopes = [
        weighted.by(CENTRE, "calibration_slope"),
        repeated.by(CENTRE.repeat(counts), "calibration_slope"),
    ]
    assert slopes[0].estimates == approx(slopes[1].estimates)


def test_the_calibration_of_a_regression_is_its_line_and_mean_error():
    y, predicted = 3 + X[:, 0], X[:, 1]
    result, line = given(predicted, y).calibration(), linregress(predicted, y)
    ends = line.slope + line.stderr * t.ppf([0.025, 0.975], 598)
    assert result.confidence_intervals["slope"] == approx(ends)
    assert result.intercept == approx(np.mean(y - predicted))
    assert (result.oe_ratio, result.ici) == (None, None)
    assert result.observed == approx(
        line.intercept + line.slope * result.predicted, abs=0.5
    )
    assert "mean error" in repr(result)


def test_each_of_several_classes_is_calibrated_against_the_rest():
    features, y = load_iris(return_X_y=True)
    risks = LogisticRegression().fit(features[:, :1], y).predict_proba(features[:, :1])
    result, alone = (
        given(risks, y).calibration(),
        given(risks[:, 2], y == 2).calibration(),
    )
    assert result.classes == (0, 1, 2)
    assert result.slope[2] == approx(alone.slope)
    assert result.confidence_intervals["ici"][2] == approx(
        alone.confidence_intervals["ici"]
    )
    assert result.band[2] == approx(alone.band)
    assert "each class against the rest" in repr(result)


def test_certain_risks_and_separation_are_warned_of_once():
    risk = np.where(
        ROWS["risk_b"] <= 0.02, 0, np.where(ROWS["risk_b"] >= 0.9, 1, ROWS["risk_b"])
    )
    with pytest.warns(ReliabilityWarning, match="50 of 600 .* 5 of these") as raised:
        result = given(risk).calibration()
    assert len(raised) == 1
    assert result.slope == approx(REFERENCE["certain_risks"]["slope"])
    with pytest.warns(ReliabilityWarning, match="separate the classes"):
        result = given(0.4 * RISK + 0.5 * Y).calibration()
    assert np.isnan(result.slope)
    assert np.isnan(result.band).all()
    assert np.isfinite(result.intercept)


def test_the_decision_curve_is_that_of_dcurves():
    expected = REFERENCE["net_benefit"] | REFERENCE["net_benefit_derived"]
    result = BOTH.decision_curve(expected["thresholds"])
    assert result.treat_all == approx(expected["net_benefit_all"])
    for index, model in enumerate("ab"):
        assert result.net_benefit[index] == approx(expected[f"net_benefit_{model}"])
        avoided = expected[f"interventions_avoided_{model}"]
        assert result.interventions_avoided[index] == approx(avoided)
        errors = (
            np.diff(result.confidence_intervals[index]).ravel() / 2 / t.ppf(0.975, 599)
        )
        assert errors == approx(expected[f"net_benefit_se_{model}"])
    every = BOTH.decision_curve()
    assert every.net_benefit[1, 29] == approx(expected["net_benefit_b"][3])
    assert (np.diff(every.confidence_intervals) > 0).all()


def test_the_rates_at_a_threshold_have_wilson_intervals():
    summary = given().at_threshold(0.2).summary()
    assert summary.metrics == (
        "sensitivity",
        "specificity",
        "ppv",
        "npv",
        "net_benefit",
    )
    treated, event = RISK >= 0.2, Y == 1
    pairs = [(treated, event), (~treated, ~event), (event, treated), (~event, ~treated)]
    for ends, (right, among) in zip(
        summary.confidence_intervals[0], pairs, strict=False
    ):
        wilson = wilson_interval(int((right & among).sum()), int(among.sum()))
        assert ends == approx(wilson.confidence_interval)
    curve = given().decision_curve([0.2])
    assert summary.confidence_intervals[0, 4] == approx(
        curve.confidence_intervals[0, 0]
    )


@pytest.mark.parametrize("model", "ab")
@pytest.mark.parametrize(
    ("scoring", "name"),
    [
        ("roc_auc", "auc"),
        ("oe_ratio", "oe"),
        ("calibration_intercept", "intercept"),
        ("calibration_slope", "slope"),
    ],
)
def test_centres_are_pooled_as_by_metamisc(scoring, name, model):
    result, centres = BOTH.by(CENTRE, scoring, model=model), REFERENCE["by_centre"]
    assert list(result.levels) == centres["centres"]
    assert result.n_samples.tolist() == centres["centre_rows"]
    assert result.n_events.tolist() == centres["centre_events"]
    assert result.estimates == approx(centres[f"centre_{name}_{model}"])
    found = {
        "reml": result.pooled,
        "reml_hk_ci95": result.pooled_interval,
        "reml_pi95": result.prediction_interval,
        "reml_tau2": result.tau2,
        "reml_i2": result.i2,
        "q": result.q,
        "q_p": result.pvalue,
    }
    if name == "auc":  # Q takes the variances at the common AUC
        del found["q"], found["q_p"]
    if result.i2 < 0.5:  # tau² is too uncertain for the published prediction interval
        published = REFERENCE["pooled"][f"pooled_{name}_reml_pi95_{model}"]
        assert np.ptp(found.pop("reml_pi95")) > np.ptp(published)
    for key, value in found.items():
        assert value == approx(REFERENCE["pooled"][f"pooled_{name}_{key}_{model}"]), key


def test_leaving_each_centre_out_is_a_test_set_for_each():
    risk = np.empty(600)
    for train, test in LeaveOneGroupOut().split(X, Y, CENTRE):
        risk[test] = GaussianNB().fit(X[train], Y[train]).predict_proba(X[test])[:, 1]
    runs = fitted(LeaveOneGroupOut(), groups=CENTRE)
    for scoring in ("roc_auc", "calibration_slope", "error"):
        result, expected = runs.by(CENTRE, scoring), given(risk).by(CENTRE, scoring)
        assert result.confidence_intervals == approx(expected.confidence_intervals)
        assert result.prediction_interval == approx(expected.prediction_interval)
    assert "internal-external" in repr(result)
    curve, calibration = runs.decision_curve([0.3]), runs.calibration()
    expected = given(risk).decision_curve([0.3])
    assert curve.net_benefit == approx(expected.net_benefit)
    assert curve.treat_all == approx(expected.treat_all)
    assert calibration.ici == approx(given(risk).calibration().ici)


@pytest.mark.parametrize(
    ("cv", "groups"),
    [
        (RepeatedStratifiedKFold(n_splits=5, n_repeats=2), None),
        (ek.FiveByTwoCV(), ROWS["patient"]),
        (ShuffleSplit(8, test_size=0.4), None),
        (ek.Bootstrap(12), None),
    ],
)
def test_every_plan_gives_about_the_test_set_values_with_wider_intervals(cv, groups):
    runs = fitted(cv, groups=groups)
    fixed = given(GaussianNB().fit(X, Y).predict_proba(X)[:, 1])
    result, expected = runs.calibration(), fixed.calibration()
    assert result.slope == approx(expected.slope, abs=0.15)
    assert np.diff(result.band).mean() > np.diff(expected.band).mean()
    assert result.observed == approx(expected.observed, abs=0.06)
    assert result.ici == approx(expected.ici, abs=0.02)

    curve, expected = runs.decision_curve([0.2]), fixed.decision_curve([0.2])
    assert curve.net_benefit == approx(expected.net_benefit, abs=0.02)
    assert curve.treat_all == approx(expected.treat_all, abs=0.02)
    alone = runs.estimate(get_scorer("net_benefit", threshold=0.2))
    assert curve.confidence_intervals[0, 0] == approx(
        alone.confidence_interval, abs=2e-3
    )

    halves = ROWS["patient"] % 2
    for scoring in ("roc_auc", "calibration_slope"):
        result, expected = runs.by(halves, scoring), fixed.by(halves, scoring)
        assert result.estimates == approx(expected.estimates, rel=0.25)
        widths = np.diff(result.confidence_intervals) / np.diff(
            expected.confidence_intervals
        )
        assert np.all((widths > 1) & (widths < 2))


def test_centres_that_repeated_folds_keep_whole_each_get_an_interval():
    result = fitted(ek.FiveByTwoCV(), groups=CENTRE).by(CENTRE, "roc_auc")
    assert result.in_pool.all()
    assert result.estimates == approx(REFERENCE["by_centre"]["centre_auc_a"], abs=0.08)


def test_a_negated_or_wrapped_metric_is_pooled_like_the_plain_one():
    runs, halves = fitted(3), CENTRE < "C"
    plain, negated = runs.by(halves, "brier"), runs.by(halves, "neg_brier_score")
    assert negated.pooled_interval == approx(-np.array(plain.pooled_interval)[::-1])
    own = make_scorer(lambda y, labels: np.mean(y == labels))
    assert runs.by(halves, own).estimates == approx(1 - runs.by(halves).estimates)


def test_a_level_with_one_class_is_listed_and_left_out():
    y = np.where(CENTRE == "F", 0, Y)
    result = given(y=y).by(CENTRE, "roc_auc")
    assert "For 'F': roc_auc is undefined, as there is one class only." in result.notes
    assert (result.n_samples[-1], result.n_events[-1]) == (35, 0)
    assert np.isnan(result.estimates[-1])
    kept = CENTRE != "F"
    assert (
        result.pooled == given(RISK[kept], Y[kept]).by(CENTRE[kept], "roc_auc").pooled
    )
    assert result.estimates[0] == approx(
        roc_auc_score(Y[CENTRE == "A"], RISK[CENTRE == "A"])
    )


def test_labels_and_net_benefit_treat_the_same_rows_in_single_precision():
    runs = given(np.where(Y, 0.7, 0.1).astype("float32"))
    treated = runs.at_threshold(0.7).estimate("sensitivity").estimate * Y.mean()
    assert runs.decision_curve([0.7]).net_benefit[0, 0] == approx(treated)


def test_a_repeat_that_is_given_twice_counts_once():
    a, b = np.arange(600) % 3, np.arange(600) // 200
    twice = given([RISK, RISK, RISK**2], folds=[a, a, b]).estimate("brier")
    once = given([RISK, RISK**2], folds=[a, b]).estimate("brier")
    assert twice.confidence_interval == approx(once.confidence_interval)
    assert "repeat others" in str(twice.notes)


def test_counting_groups_once_is_weighting_rows_by_their_share():
    patient = ROWS["patient"]
    weighted = given(groups=patient, sample_weight=1 / np.bincount(patient)[patient])
    result = given(groups=patient).calibration(estimand="groups")
    assert result.slope == approx(weighted.calibration().slope)
    assert result.band == approx(weighted.calibration().band)


def test_levels_keep_the_order_of_their_categories_and_their_index():
    pandas = pytest.importorskip("pandas")
    bands = pandas.Series(
        pandas.cut(RISK, [0, 0.2, 0.4, 1], labels=["low", "mid", "high"])
    )
    runs = ek.evaluate(GaussianNB(), X, pandas.Series(Y), cv=2)
    result = runs.by(bands, "oe_ratio")
    assert result.levels == ("low", "mid", "high")
    assert result.n_events[2] == Y[RISK > 0.4].sum()
    with pytest.raises(ValueError, match="another order"):
        runs.by(bands[::-1])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: given(X[:, 0]).calibration(), "needs probabilities"),
        (lambda: given(X[:, 0]).decision_curve(), "needs probabilities"),
        (lambda: given(100 * RISK).calibration(), "(?i)percent"),
        (lambda: given(X[:, 0], X[:, 1]).decision_curve(), "needs two classes"),
        (lambda: given(y=0 * Y, classes=[0, 1]).calibration(), "one class only"),
        (lambda: given(y=0 * Y, classes=[0, 1]).decision_curve(), "one class only"),
        (lambda: given().decision_curve([0, 0.5]), "strictly between 0 and 1"),
        (lambda: given().decision_curve([5, 10]), "For 10%, pass 0.1"),
        (lambda: given().at_threshold(1), "strictly between 0 and 1"),
        (lambda: given().by(CENTRE[1:]), "subgroups has 599"),
        (lambda: BOTH.calibration(), "name one with model="),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_results_export_and_draw():
    pytest.importorskip("pandas")
    pyplot = pytest.importorskip("matplotlib.pyplot")
    calibration, curve = given().calibration(), BOTH.decision_curve()
    centres = given().by(CENTRE, "calibration_slope")
    moves = fitted(ek.Bootstrap(10, stratify=False)).instability(confidence_level=0.5)
    for result, n_rows in [(calibration, 4), (curve, 198), (centres, 6), (moves, 600)]:
        assert len(result.to_frame()) == n_rows
        assert json.dumps(result.to_dict(), allow_nan=False)
        assert "<table" in result._repr_html_()

    assert calibration.plot().ax_.lines[1].get_ydata() == approx(calibration.observed)
    low, high = curve.plot().ax_.get_ylim()
    assert -0.1 < low < 0 < curve.treat_all.max() < high < 0.45
    labels = [label.get_text() for label in centres.plot().ax_.get_yticklabels()]
    assert labels[0] == "A (190 rows, 61 events)"
    assert labels[-2:] == ["Pooled", "Prediction interval"]
    assert len(moves.plot().ax_.collections[0].get_segments()) == 600
    points = moves.plot(kind="classification").ax_.collections[0].get_offsets()
    assert np.asarray(points)[:, 1] == approx(moves.classification_index)
    pyplot.close("all")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")
@pytest.mark.filterwarnings("ignore:.*are exactly 0 or 1")
def test_a_model_that_separates_its_training_rows_is_calibrated_out_of_bag():
    forest, cv = RandomForestClassifier(40), ek.Bootstrap(5)
    runs = ek.evaluate(forest, X[:100], Y[:100], cv=cv, random_state=0)
    with pytest.warns(ReliabilityWarning, match="slope cannot be corrected"):
        result = runs.calibration()
    assert np.isnan(result.slope)
    assert np.isfinite([result.oe_ratio, result.ici, *result.band.ravel()]).all()
    with pytest.raises(ValueError, match=r"was fitted on.*separate.*method='oob'"):
        runs.estimate("calibration_slope")
    found = runs.estimate("calibration_slope", method="oob", interval=None)
    assert found.apparent is None
    assert found.estimate == approx(np.nanmean(found.split_scores))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")
def test_resamples_that_the_optimism_leaves_out_are_counted():
    x, y = np.linspace(-2, 2, 40)[:, None], np.repeat([0, 1, 0, 1], [18, 2, 2, 18])
    runs = ek.evaluate(LogisticRegression(), x, y, cv=ek.Bootstrap(30), random_state=0)
    resamples = (train for train, _ in runs["LogisticRegression"].plan)
    apart = sum(x[r][y[r] == 0].max() < x[r][y[r] == 1].min() for r in resamples)
    with pytest.warns(ReliabilityWarning, match=f"undefined on {apart} of the 30 res"):
        runs.estimate("calibration_slope", interval=None)


def test_several_classes_with_only_certain_risks_still_draw():
    pytest.importorskip("matplotlib")
    y = np.arange(60) % 3
    with pytest.warns(ReliabilityWarning, match="undefined|exactly 0 or 1"):
        result = given(
            np.eye(3)[np.arange(60) // 2 % 3], y, response="probabilities"
        ).calibration()
    assert np.isnan(result.observed).all()
    assert result.plot().ax_.get_xlim() == approx((-0.02, 1.02))


def test_the_mean_calibration_is_said_to_show_little_under_cross_validation():
    code = "calibrated_on_average_by_design"
    folds = fitted(5)
    for result in folds.calibration(), folds.estimate("oe_ratio"):
        assert code in [note.code for note in result.notes]
    for result in given().calibration(), folds.estimate("calibration_slope"):
        assert code not in [note.code for note in result.notes]
