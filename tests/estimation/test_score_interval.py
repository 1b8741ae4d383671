import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013
from scipy.stats import bootstrap
from sklearn import metrics

from sklearn_evalkit import Evaluation, score_interval, stats
from sklearn_evalkit._uncertainty._resampler import Resamples
from sklearn_evalkit.exceptions import ReliabilityWarning
from sklearn_evalkit.metrics import get_scorer
from tests.reference import load_csv, load_json

RNG = np.random.default_rng(0)
TRUE = RNG.integers(2, size=200)
SCORE = RNG.normal(TRUE - 0.5)
PREDICTED, PROBABILITY = (SCORE > 0).astype(int), 1 / (1 + np.exp(-SCORE))
WORDS = np.array(["well", "ill"])
THREE, SHARES = np.arange(200) % 3, RNG.dirichlet(np.ones(3), size=200)


@pytest.mark.parametrize(
    ("name", "counted"),
    [
        ("accuracy", TRUE >= 0),
        ("sensitivity", TRUE == 1),
        ("specificity", TRUE == 0),
        ("ppv", PREDICTED == 1),
        ("npv", PREDICTED == 0),
    ],
)
def test_proportions_get_wilson_on_their_own_denominator(name, counted):
    expected = stats.wilson_interval((TRUE == PREDICTED)[counted].sum(), counted.sum())
    options = {} if name == "accuracy" else {"pos_label": "ill"}
    result = score_interval(WORDS[TRUE], WORDS[PREDICTED], metric=name, **options)
    assert result.estimate == approx(expected.estimate)
    assert result.confidence_interval == approx(expected.confidence_interval)


def test_numbers_are_in_the_units_asked_for():
    error = score_interval(TRUE, PREDICTED, metric="error")
    negated = score_interval(TRUE, PREDICTED, metric=get_scorer("error"))
    assert (error.greater_is_better, negated.greater_is_better) == (False, True)
    assert error.confidence_interval == approx(-np.flip(negated.confidence_interval))


@pytest.mark.parametrize("method", ["auto", "delong"])
def test_auc_gets_delong(method):
    table, expected = load_csv("delong_scores"), load_json("delong")["ci95_a"]
    labels = WORDS[table["y"]]
    result = score_interval(
        labels, table["score_a"], metric="roc_auc", method=method, pos_label="ill"
    )
    assert result.confidence_interval == approx(expected)


@pytest.mark.parametrize(
    ("metric", "function", "y_true", "y_pred"),
    [
        ("brier", metrics.brier_score_loss, TRUE, PROBABILITY),
        ("log_loss", metrics.log_loss, THREE, SHARES),
        ("average_precision", metrics.average_precision_score, TRUE, SCORE),
        ("error", metrics.mean_squared_error, THREE, 3 * PROBABILITY),
        ("error", metrics.mean_squared_error, PROBABILITY, TRUE),
        ("error", metrics.zero_one_loss, WORDS[TRUE], WORDS[PREDICTED]),
        ("r2", metrics.r2_score, SHARES, SHARES**2),
        ("roc_auc", metrics.roc_auc_score, SHARES > 0.3, SHARES[::-1]),
        (
            "balanced_accuracy",
            lambda a, b: np.mean([np.mean(b[a == c] == c) for c in (0, 1)]),
            TRUE,
            THREE,
        ),
        (metrics.roc_auc_score, metrics.roc_auc_score, TRUE, SCORE),
        (metrics.log_loss, metrics.log_loss, TRUE, PROBABILITY),
        (metrics.cohen_kappa_score, metrics.cohen_kappa_score, TRUE, PREDICTED),
    ],
)
def test_any_metric(metric, function, y_true, y_pred):
    result = score_interval(
        y_true,
        y_pred,
        metric=metric,
        method="percentile",
        n_resamples=20,
        random_state=0,
    )
    assert result.estimate == approx(function(y_true, y_pred))
    low, high = result.confidence_interval
    assert low < result.estimate < high < low + 0.6


def f_score(true, predicted, axis=-1):
    return 2 * (true & predicted).sum(axis) / (true + predicted).sum(axis)


def mean_square(true, predicted, axis=-1):
    return np.mean((true - predicted) ** 2, axis)


@pytest.mark.parametrize("method", ["percentile", "bca"])
@pytest.mark.parametrize(
    ("name", "function", "data"),
    [
        ("f1", f_score, (TRUE, PREDICTED)),
        ("mse", mean_square, (np.zeros(60), SCORE[:60] ** 2)),
        ("mse", mean_square, (np.zeros(600), np.tile(SCORE, 3) ** 2)),
    ],
)
def test_bootstrap_intervals_match_scipy(method, name, function, data):
    # The upper end for 60 skewed losses lies far out among the resamples.
    n_resamples = 40_000 if len(data[0]) == 60 else 6000
    options = {"method": method, "n_resamples": n_resamples, "random_state": 0}
    expected = bootstrap(data, function, paired=True, **options).confidence_interval
    found = score_interval(*data, metric=name, **options).confidence_interval
    assert found == approx(tuple(expected), abs=0.04 * np.ptp(expected))


@given(st.lists(st.integers(0, 6), min_size=4, max_size=30))
def test_merging_rows_into_cells_keeps_the_auc(values):
    scores, true = np.array(values), np.arange(len(values)) % 3 == 0
    given = Evaluation.from_predictions(true, {"m": scores}, response="scores")["m"]
    (metric,), predictions = given.bind("roc_auc"), given.predictions()
    rows = predictions.rows
    resamples = Resamples.of_units(rows, rows, [metric], 1, 0, [(metric, predictions)])
    merged, columns = resamples.entries(predictions)
    found = metric.score_reweighted(merged, resamples.sizes[None, columns])
    assert found == approx(metric.score(predictions))


@pytest.mark.parametrize(
    ("name", "y_pred"), [("accuracy", PREDICTED), ("roc_auc", SCORE)]
)
def test_whole_groups_are_resampled(name, y_pred):
    once = score_interval(TRUE, y_pred, metric=name)
    true, predicted, groups = (np.tile(a, 4) for a in (TRUE, y_pred, np.arange(200)))
    grouped = score_interval(
        true, predicted, metric=name, groups=groups, random_state=0
    )
    assert grouped.confidence_interval == approx(once.confidence_interval, abs=0.012)


def test_weights_and_the_users_own_function():
    def mean_gap(true, predicted, sample_weight):
        return np.average(np.abs(true - predicted), weights=sample_weight)

    options = {"sample_weight": 1 + THREE, "n_resamples": 50, "random_state": 0}
    own = score_interval(TRUE, SCORE, metric=mean_gap, method="bca", **options)
    named = score_interval(TRUE, SCORE, metric="mae", method="bca", **options)
    assert own.confidence_interval == approx(named.confidence_interval)
    assert repr(own).startswith("Test-set score: mean_gap\n")


def test_a_perfect_ranking_stays_in_range_and_says_it_is_degenerate():
    with pytest.warns(ReliabilityWarning, match="degenerate"):
        result = score_interval(
            TRUE, TRUE + PROBABILITY, metric="roc_auc", method="delong"
        )
    assert 0.9 < result.confidence_interval.low < result.confidence_interval.high == 1
    with pytest.warns(ReliabilityWarning, match="degenerate"):
        score_interval(SCORE, SCORE, metric="mse", n_resamples=10)


def test_ppv_rests_on_the_rows_predicted_positive():
    rows = np.arange(200)
    three = score_interval(rows < 100, rows < 3, metric="ppv", groups=rows)
    assert three.confidence_interval == approx(
        stats.wilson_interval(3, 3).confidence_interval
    )


def test_small_test_sets():
    assert not score_interval(np.arange(200) < 2, PREDICTED, metric="ber").notes
    options = {"metric": "mse", "random_state": 0}
    widened = score_interval(TRUE[:8], SCORE[:8], **options)
    with pytest.warns(ReliabilityWarning, match="only 8 rows"):
        plain = score_interval(TRUE[:8], SCORE[:8], method="bca", **options)
    assert np.ptp(widened.confidence_interval) > np.ptp(plain.confidence_interval)
    rows = np.arange(200)
    options = {"metric": "roc_auc", "method": "bca", "random_state": 0}
    sparse = score_interval(rows < 8, SCORE, groups=rows // 4, **options)
    assert "are left out" in sparse.notes[0]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")
@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((TRUE, PROBABILITY), {"metric": "error"}, "y_pred like scores"),
        ((np.arange(200), THREE), {"metric": "error"}, "200 different whole numbers"),
        ((TRUE, 0 * TRUE), {"metric": "ppv"}, "no row is predicted to be of the class"),
        ((TRUE, SCORE), {"metric": "auc"}, "Unknown metric"),
        ((TRUE, SCORE[1:]), {"metric": "mse"}, "y_true has 200, y_pred has 199"),
        ((TRUE, SCORE), {"metric": "accuracy"}, "must hold class labels"),
        ((TRUE, WORDS[TRUE]), {"metric": "accuracy"}, "Encode both"),
        ((TRUE, np.nan * SCORE), {"metric": "mse"}, "finite"),
        ((SHARES, SHARES[:, :2]), {"metric": "mse"}, "has shape"),
        ((TRUE, SCORE), {"metric": "brier"}, "probabilities lie in"),
        ((TRUE, SHARES), {"metric": "log_loss"}, "3 columns"),
        ((WORDS[TRUE], SCORE), {"metric": "roc_auc"}, "Set pos_label"),
        ((WORDS[TRUE], WORDS[TRUE]), {"metric": "f1"}, "pos_label"),
        ((0 * TRUE, SCORE), {"metric": "roc_auc"}, "only one class"),
        ((TRUE, TRUE), {"metric": "accuracy", "pos_label": 1}, "no positive class"),
        ((TRUE, TRUE), {"metric": lambda a, b: np.nan}, "undefined on this test set"),
        ((TRUE, TRUE), {"metric": "f1", "method": "wilson"}, "needs a proportion"),
        (
            (TRUE, SCORE),
            {"metric": "roc_auc", "method": "delong", "groups": THREE},
            "without groups",
        ),
    ],
)
def test_bad_input_is_refused(arguments, options, message):
    with pytest.raises(ValueError, match=message):
        score_interval(*arguments, **options)


def test_a_test_set_may_lack_the_positive_class():
    assert score_interval([0] * 20, [0] * 20, metric="specificity").estimate == 1


def test_a_metric_of_the_wrong_type_is_refused():
    with pytest.raises(TypeError, match="metric must be"):
        score_interval(TRUE, TRUE, metric=["f1"])
