"""The metrics of risks, wherever `scoring` is taken."""

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.svm import LinearSVC

import sklearn_evalkit as ek
from sklearn_evalkit.exceptions import ReliabilityWarning
from sklearn_evalkit.metrics import get_scorer
from tests.metrics.test_formulas import bound, by_function
from tests.reference import load_csv, load_json

approx = pytest.approx
ROWS, REFERENCE = load_csv("risks"), load_json("risks")
X, Y = ROWS["risk_a"][:, None], ROWS["y"]
NAMES = ["calibration_slope", "calibration_intercept", "oe_ratio", "ici"]
NAMES += ["scaled_brier", "net_benefit"]


class Stretched(ClassifierMixin, BaseEstimator):
    """Gives its one feature as the risk, with the logit multiplied by `factor`."""

    def __init__(self, factor=1):
        self.factor = factor

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, X):
        risk = X[:, 0] if self.factor == 1 else expit(self.factor * logit(X[:, 0]))
        return np.column_stack([1 - risk, risk])

    def predict(self, X):
        return self.classes_[(X[:, 0] >= 0.5).astype(int)]


def score(name, X=X, y=Y, **options):
    return get_scorer(name, **options)(Stretched().fit(X, y), X, y)


def test_scorers_give_minus_the_distance_from_a_target():
    calibration = REFERENCE["calibration"]
    assert score("calibration_slope") == approx(calibration["slope_a"] - 1)
    assert score("calibration_intercept") == approx(-calibration["intercept_a"])
    assert score("oe_ratio") == approx(1 - REFERENCE["observed_expected"]["oe_a"])
    assert score("ici") == approx(-REFERENCE["spline"]["spline_ici_a"])
    assert score("scaled_brier") == approx(REFERENCE["brier"]["scaled_brier_a"])
    benefit = REFERENCE["net_benefit"]["net_benefit_a"][2]
    assert score("net_benefit", threshold=0.2) == approx(benefit)


@pytest.mark.parametrize("name", NAMES)
def test_the_positive_class_can_be_any_label(name):
    labels = np.where(Y == 1, "died", "lived")
    assert score(name, 1 - X, labels, pos_label="died") == approx(score(name))


def test_a_slope_of_nine_wins_no_search():
    grid, scoring = {"factor": [0.085, 0.75, 3]}, get_scorer("calibration_slope")
    search = GridSearchCV(Stretched(), grid, scoring=scoring, cv=3).fit(X, Y)
    assert search.best_params_ == {"factor": 0.75}
    selector = ek.ModelSelector(
        Stretched(), grid, scoring="calibration_slope", cv=3, n_resamples=20
    )
    assert selector.fit(X, Y).best_params_ == {"factor": 0.75}


def test_a_regressor_has_a_slope_and_a_mean_error():
    y, model = ROWS["risk_b"], Ridge(alpha=20).fit(X, ROWS["risk_b"])
    slope = LinearRegression().fit(model.predict(X)[:, None], y).coef_[0]
    assert get_scorer("calibration_slope")(model, X, y) == approx(1 - slope)
    assert get_scorer("calibration_intercept")(model, X, y + 3) == approx(-3)


@pytest.mark.parametrize(
    ("name", "k"), [(name, k) for name in NAMES for k in (2, 3)] + [(NAMES[0], 0)]
)
def test_a_formula_equals_its_function_under_weights(name, k):
    scoring = get_scorer(name, pos_label=0) if k else name
    metric, predictions = bound(scoring, k, np.arange(90) % 5 / 3, n=90)
    if k:
        risks = predictions.responses["predict_proba"]
        risks.clip(0.05, 0.95, out=risks)
    assert metric.score(predictions) == approx(by_function(metric, predictions))
    if name != "ici":  # whose knots jump between these tied risks
        exact = metric.score_reweighted(predictions, 1 - np.eye(90))
        assert np.corrcoef(metric.leave_one_out(predictions), exact)[0, 1] > 0.99


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: score("oe_ratio", 100 * X), "divide them by 100"),
        (lambda: score("ici", logit(X)), "Turn scores into probabilities"),
        (lambda: get_scorer("ici")(Stretched().fit(X, Y), X, 0 * Y), "only one class"),
        (lambda: get_scorer("net_benefit", threshold=20), "For 20%, pass 0.2"),
        (lambda: get_scorer("net_benefit", threshold=1), "strictly between 0 and 1"),
        (lambda: bound("oe_ratio", 3), "Name one to take against the rest"),
        (lambda: bound("oe_ratio", 0), "is a regressor"),
        (
            lambda: ek.ErrorEstimator(LinearSVC(), scoring=NAMES[0]).fit(X, Y),
            "needs predict_proba",
        ),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_certain_risks_and_separation_are_warned_of():
    def recorded(risks):
        given = ek.Evaluation.from_predictions(Y, {"model": risks})
        return given["model"].score("calibration_slope")[0]

    for slope_of in (lambda risks: score(NAMES[0], risks[:, None]), recorded):
        with pytest.warns(
            ReliabilityWarning, match="1 of 600 risks are exactly 0 or 1"
        ):
            assert abs(slope_of(np.append(1 - Y[0], X[1:, 0]))) < 1
        with pytest.warns(UndefinedMetricWarning, match="separate the classes"):
            assert np.isnan(slope_of(0.4 * X[:, 0] + 0.5 * Y))


@pytest.mark.parametrize("name", NAMES)
def test_score_interval_takes_given_risks(name):
    options = {"method": "percentile", "n_resamples": 50, "random_state": 0}
    result = ek.score_interval(Y, X[:, 0], metric=name, **options)
    given = ek.Evaluation.from_predictions(Y, {"model": X[:, 0]})
    assert result.estimate == approx(given["model"].score(name)[0])


def test_the_optimism_of_the_slope_is_the_bootstrap_shrinkage_of_rms():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(120, 6))
    y = (features[:, 0] + rng.logistic(size=120) > 0).astype(int)
    model, cv = LogisticRegression(C=1e9, tol=1e-9), ek.Bootstrap(8, random_state=0)
    slopes = []
    for train, _ in cv.split(features, y):
        logits = model.fit(features[train], y[train]).decision_function(features)
        slopes.append(model.fit(logits[:, None], y).coef_[0, 0])
    options = {"method": "optimism", "scoring": "calibration_slope", "interval": None}
    result = ek.ErrorEstimator(model, cv=cv, **options).fit(features, y).result_
    assert result.estimate == approx(np.mean(slopes), rel=1e-4)
    assert result.estimate < 0.95
    assert result.greater_is_better is None
    runs = ek.evaluate(model, features, y, cv=cv)
    corrected, out_of_bag = (runs.estimate(NAMES[0], method=m) for m in ("auto", "oob"))
    assert corrected.estimate == approx(result.estimate)
    low, high = out_of_bag.confidence_interval
    moved = corrected.estimate - out_of_bag.estimate
    assert corrected.confidence_interval == approx(
        (low + min(moved, 0), high + max(moved, 0))
    )
