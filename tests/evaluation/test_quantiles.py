import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pytest import approx  # noqa: PT013
from scipy.stats import uniform
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import GradientBoostingRegressor, HistGradientBoostingRegressor
from sklearn.linear_model import QuantileRegressor, Ridge
from sklearn.metrics import make_scorer, mean_pinball_loss
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    RandomizedSearchCV,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sklearn_evalkit as ek
from sklearn_evalkit._fit._quantile_levels import levels_of
from sklearn_evalkit.metrics import get_scorer

RNG = np.random.default_rng(0)
X = RNG.normal(size=(200, 2))
y = 2 * X[:, 0] + np.exp(0.7 * X[:, 1]) * RNG.normal(size=200)
LEVELS, ENDS = (0.05, 0.5, 0.95), (0.05, 0.95)
BOUNDS = 2 * X[:, :1] + np.exp(0.7 * X[:, 1:]) * [-1.645, 1.645]
CV = KFold(4, shuffle=True, random_state=0)
from_predictions = ek.Evaluation.from_predictions

# The noise in y has heavy tails.
pytestmark = pytest.mark.filterwarnings("ignore:.*A few rows carry")


class Ranges(RegressorMixin, BaseEstimator):
    """Least squares, plus the quantiles of its residuals times `scale`."""

    def __init__(self, scale=1.0):
        self.scale = scale

    def fit(self, X, y, sample_weight=None):
        self.coef_ = np.linalg.lstsq(X, y, rcond=None)[0]
        self.offsets_ = self.scale * np.quantile(y - X @ self.coef_, LEVELS)
        return self

    def predict(self, X):
        return (X @ self.coef_)[:, None] + self.offsets_


class NeverFitted(QuantileRegressor):
    def fit(self, X, y):
        raise AssertionError("The input should have been refused first.")


def constant(level):
    return DummyRegressor(strategy="quantile", quantile=level)


def score(name, y, predicted, levels, **options):
    found = from_predictions(y, {"m": predicted}, quantiles=levels, **options)
    return found["m"].score(name)[0]


@pytest.fixture(scope="module")
def ranges():
    models = {"right": Ranges(), "narrow": Ranges(0.4)}
    return ek.evaluate(models, X, y, quantiles=LEVELS, cv="3x5", random_state=0)


def test_the_scores_are_those_of_mapie():
    """The constants are from MAPIE 1.6, whose bounds have a third axis."""
    rng = np.random.default_rng(0)
    true = rng.normal(size=50)
    centre, half = true + rng.normal(size=50), rng.uniform(0.5, 2, 50)
    bounds = np.column_stack([centre - half, centre + half])[..., None]
    assert score("coverage", true, bounds, ENDS) == approx(0.7)
    assert score("width", true, bounds, ENDS) == approx(2.529189488515953)
    assert score("interval_score", true, bounds, ENDS) == approx(5.175686512673852)
    by_hand = [[-1, 1], [1.5, 2.5], [1, 3], [1, 3]]
    assert score("interval_score", [0, 1, 2, 5], by_hand, ENDS) == approx(14.25)


@given(st.integers(0, 999), st.sets(st.integers(1, 99), min_size=2, max_size=4))
def test_pinball_is_scikit_learns_and_gives_the_interval_score(seed, percents):
    rng, levels = np.random.default_rng(seed), np.sort(list(percents)) / 100
    true, weights = rng.normal(size=12), {"sample_weight": rng.random(12)}
    predicted = rng.normal(size=(12, len(levels)))
    losses = [
        mean_pinball_loss(true, column, alpha=level, **weights)
        for column, level in zip(predicted.T, levels, strict=True)
    ]
    assert score("pinball", true, predicted, levels, **weights) == approx(
        np.mean(losses)
    )
    found = score("interval_score", true, predicted, levels, **weights)
    assert found == approx(losses[0] / levels[0] + losses[-1] / (1 - levels[-1]))


def test_one_quantile_covers_the_rows_at_or_below_it():
    assert score("coverage", [1, 2, 3, 4], [2, 2, 2, 2], 0.8) == 0.5
    with pytest.raises(ValueError, match="needs a lower and an upper quantile"):
        score("width", [1, 2, 3, 4], [2, 2, 2, 2], 0.8)


def test_the_default_summary_and_comparison(ranges):
    summary = ranges.summary()
    assert summary.metrics[:4] == ("pinball", "coverage", "width", "interval_score")
    assert summary.estimates[0, 1] == approx(0.9, abs=0.03)
    assert "0.05, 0.5, 0.95" in repr(summary)
    comparison = ranges.compare("right", "narrow")
    assert comparison.metric == "pinball"
    assert comparison.difference < 0
    assert ranges.estimate("coverage", model="right").target == 0.9


def test_by_shows_where_coverage_fails(ranges):
    calm, noisy = ranges.by(X[:, 1] > 0, "coverage", model="right").estimates
    assert calm > 0.95 > 0.87 > noisy


@pytest.mark.parametrize(
    "options",
    [
        {"cv": CV, "sample_weight": 1 + X[:, 1] ** 2},
        {"cv": 4, "groups": np.arange(200) // 4},
        {"cv": ek.ForwardCV(3)},
        {"cv": ek.Bootstrap(5)},
        {"cv": [(np.arange(100), np.arange(100, 200))]},
    ],
)
def test_every_design_gives_all_four_scores(options):
    found = ek.evaluate(Ranges(), X, y, quantiles=LEVELS, random_state=0, **options)
    summary = found.summary()
    assert summary.estimates.shape == (1, 4)
    low, high = summary.confidence_intervals[0, 1]
    assert low < 0.9 < high


def test_the_width_varies_as_it_does_between_training_sets(ranges):
    rng, widths = np.random.default_rng(1), []
    for _ in range(300):
        noise = np.exp(0.7 * rng.normal(size=200)) * rng.normal(size=200)
        widths.append(np.ptp(np.quantile(noise, ENDS)))
    found = ranges.estimate("width", model="right")
    assert found.standard_error == approx(np.std(widths), rel=0.5)
    gap = ranges.compare("right", "narrow", "width").confidence_interval
    assert np.ptp(gap) == approx(0.6 * np.ptp(found.confidence_interval))


def test_a_constant_width_needs_no_interval():
    found = from_predictions(y, {"m": X[:, :1] + [-2, 2]}, quantiles=ENDS).estimate(
        "width"
    )
    assert (found.estimate, found.confidence_interval) == (approx(4), None)


def test_scorers_work_in_scikit_learn():
    found = ek.evaluate(Ranges(), X, y, quantiles=LEVELS, cv=CV)["Ranges"]
    for name in ("pinball", "coverage", "width", "interval_score"):
        scorer = pickle.loads(pickle.dumps(get_scorer(name, quantiles=LEVELS)))
        ours = found.score(name)
        expected = -np.abs(ours - 0.9) if name == "coverage" else -ours
        assert_allclose(
            cross_val_score(Ranges(), X, y, cv=CV, scoring=scorer), expected
        )


def test_calibration_gives_each_levels_share_with_wilsons_interval():
    found = from_predictions(y, {"m": BOUNDS}, quantiles=ENDS).calibration()
    counts = (y[:, None] <= BOUNDS).sum(axis=0)
    assert_allclose(found.predicted, ENDS)
    assert_allclose(found.observed, counts / 200)
    wilson = [ek.stats.wilson_interval(k, 200).confidence_interval for k in counts]
    assert_allclose(found.band, wilson)
    assert "nominal  observed" in repr(found)
    pytest.importorskip("matplotlib")
    points = found.plot().ax_.lines[-1].get_xydata()
    assert_allclose(points, np.column_stack([ENDS, counts / 200]))
    with pytest.raises(ValueError, match="one number for each quantile"):
        ek.plot.QuantileCalibrationDisplay(nominal=ENDS, observed=LEVELS)


def test_saving_and_adding_keep_the_levels(ranges, tmp_path):
    ranges.save(tmp_path / "ranges.evalkit")
    loaded = ek.Evaluation.load(tmp_path / "ranges.evalkit")
    more = loaded.add({"again": Ranges()}, X, y)
    assert_allclose(more["again"].score("pinball"), ranges["right"].score("pinball"))
    with pytest.raises(ValueError, match=r"is set to predict \(0.9,\)"):
        loaded.add(NeverFitted(quantile=0.9), X, y)


def test_the_baseline_is_the_training_rows_quantiles(ranges):
    kind, rows = ranges["right"].data.kind, np.arange(5, 150)
    counts = rows % 3
    expected = np.quantile(y[rows].repeat(counts), LEVELS, method="inverted_cdf")
    assert_allclose(kind.baseline(rows, 1.0 * counts)["predict"], expected)


@pytest.mark.parametrize(
    ("model", "levels"),
    [
        (QuantileRegressor(quantile=0.2, alpha=0.3), (0.2,)),
        (GradientBoostingRegressor(loss="quantile", alpha=0.2), (0.2,)),
        (GradientBoostingRegressor(loss="huber", alpha=0.2), None),
        (HistGradientBoostingRegressor(loss="quantile", quantile=0.2), (0.2,)),
        (ek.EarlyStopping(make_pipeline(StandardScaler(), constant(0.2))), (0.2,)),
        (GridSearchCV(QuantileRegressor(quantile=0.2), {"alpha": [0, 1]}), (0.2,)),
        (RandomizedSearchCV(constant(0.2), {"quantile": uniform()}), None),
        (ek.ModelSelector(constant(0.2), [{"quantile": [0.2, 0.3]}]), None),
        (GridSearchCV(constant(0.2), {"unknown": [1]}), None),
        (GridSearchCV(Ridge(), {"alpha": [0.2]}), None),
        (constant(1.0), None),
        (Ridge(alpha=0.2), None),
    ],
)
def test_levels_are_read_from_scikit_learns_models(model, levels):
    assert levels_of(model) == levels


def test_levels_are_read_from_lightgbm_and_xgboost():
    light = pytest.importorskip("lightgbm").LGBMRegressor
    extreme = pytest.importorskip("xgboost").XGBRegressor
    assert levels_of(light(objective="quantile", alpha=0.2)) == (0.2,)
    assert levels_of(light(objective="quantile")) == (0.9,)
    assert levels_of(light(objective="huber", alpha=0.2)) is None
    model = extreme(objective="reg:quantileerror", quantile_alpha=np.array(ENDS))
    found = ek.evaluate({"m": model.set_params(n_estimators=2, n_jobs=1)}, X, y, cv=2)
    assert found.estimate("coverage").target == 0.9


def test_only_models_that_agree_are_taken_for_quantiles():
    def default(**models):
        return ek.evaluate(models, X, y, cv=CV).estimate(model="a")

    assert default(a=constant(0.8), b=constant(0.8)).metric == "pinball"
    median = default(a=constant(0.5), b=Ridge())
    assert (median.metric, median.notes) == ("mse", ())
    mixed = default(a=Ridge(), b=constant(0.8))
    assert mixed.metric == "mse"
    assert "b predicts the quantiles (0.8,)" in " ".join(mixed.notes)
    alone = ek.ErrorEstimator(constant(0.8), scoring="coverage", cv=CV).fit(X, y)
    assert alone.result_.estimate == approx(0.8, abs=0.05)


def test_several_columns_without_levels_work_with_ones_own_scorer():
    own = make_scorer(
        lambda true, ends: np.mean((ends[:, 0] < true) & (true < ends[:, -1]))
    )
    found = ek.evaluate({"m": Ranges()}, X, y, cv=CV)
    assert_allclose(
        found["m"].score(own), cross_val_score(Ranges(), X, y, cv=CV, scoring=own)
    )
    with pytest.raises(ValueError, match="pass their levels"):
        found.estimate()
    bounds = from_predictions(y, {"m": BOUNDS})["m"]
    assert bounds.score(own) == score("coverage", y, BOUNDS, ENDS)


def test_ones_own_function_is_told_the_levels(ranges):
    def outer_loss(true, predicted, quantiles):
        return mean_pinball_loss(true, predicted[:, 0], alpha=quantiles[0])

    own = make_scorer(outer_loss, greater_is_better=False)
    tested = ranges["right"].predictions()
    expected = mean_pinball_loss(
        y[tested.rows], tested.responses["predict"][:, 0], alpha=0.05
    )
    assert ranges.estimate(own, model="right").estimate == approx(expected)


def test_crossed_quantiles_are_scored_as_given_and_counted():
    crossed = np.where(np.arange(200)[:, None] < 7, BOUNDS[:, ::-1], BOUNDS)
    found = from_predictions(y, {"m": crossed}, quantiles=ENDS).estimate("width")
    assert found.estimate == approx(np.diff(crossed).mean())
    assert "In 7 of 200 predictions" in " ".join(found.notes)


def test_columns_named_by_their_levels_go_by_name():
    frame = pytest.importorskip("pandas").DataFrame(BOUNDS, columns=["q0.05", "q0.95"])
    expected = score("pinball", y, BOUNDS, ENDS)
    assert score("pinball", y, frame.iloc[:, ::-1], ENDS) == expected
    bounds = frame.set_axis(["Lower", "Upper"], axis=1).iloc[:, ::-1]
    assert score("pinball", y, bounds, ENDS) == expected
    with pytest.raises(ValueError, match="Give both the same levels"):
        score("pinball", y, frame, (0.1, 0.9))
    columns = from_predictions(y, {"m": frame}, quantiles=ENDS)["m"].to_frame().columns
    assert list(columns[-2:]) == ["y_pred_0.05", "y_pred_0.95"]


def test_score_interval_takes_the_levels_of_its_scorer():
    found = ek.score_interval(y, BOUNDS, metric=get_scorer("coverage", quantiles=ENDS))
    same = from_predictions(y, {"m": BOUNDS}, quantiles=ENDS).estimate("coverage")
    assert found.confidence_interval == same.confidence_interval


@pytest.mark.parametrize(
    ("model", "target", "levels", "message"),
    [
        (NeverFitted(), y, [5, 95], "strictly between 0 and 1"),
        (NeverFitted(), y, [0.9, 0.1], "rising order"),
        (NeverFitted(), y, [0.1, 0.1], "rising order"),
        (NeverFitted(), y, [], "rising order"),
        (NeverFitted(quantile=0.8), y, 0.9, r"set to predict \(0.8,\)"),
        (NeverFitted(), X, 0.5, "y has several"),
        (DummyClassifier(), y > 0, 0.5, "y has 2 classes"),
        (Ranges(), y, ENDS, "need 2 predictions for each row, got 3"),
    ],
)
def test_bad_levels_are_refused(model, target, levels, message):
    with pytest.raises(ValueError, match=message):
        ek.evaluate(model, X, target, quantiles=levels)


def test_questions_without_a_meaning_are_refused(ranges):
    for scoring, message in [
        ("rmse", "the predictions are 3 quantiles"),
        (get_scorer("pinball", quantiles=ENDS), "Leave quantiles out"),
        (get_scorer("coverage", level=0.3), "not among the quantiles"),
    ]:
        with pytest.raises(ValueError, match=message):
            ranges.estimate(scoring, model="right")
    with pytest.raises(ValueError, match="Residuals need one prediction"):
        ranges.plot_residuals()
    with pytest.raises(ValueError, match="levels are unknown"):
        from_predictions(y, {"m": y + 1}).estimate("pinball")
    with pytest.raises(ValueError, match="have 2 columns"):
        from_predictions(y, {"m": BOUNDS}, quantiles=LEVELS)
    with pytest.raises(ValueError, match="cannot go with classes"):
        from_predictions(y, {"m": BOUNDS}, quantiles=ENDS, response="scores")
