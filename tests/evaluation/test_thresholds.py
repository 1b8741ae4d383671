"""Tuning a threshold, and metrics against the threshold."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics as skm
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.svm import LinearSVC

import sklearn_evalkit as ek
from sklearn_evalkit._evaluation import _curves
from sklearn_evalkit.metrics import get_scorer
from tests.samples import classification

COST = get_scorer("cost", false_positive=1, false_negative=4)


def risks(n=200, seed=0):
    rng = np.random.default_rng(seed)
    risk = rng.beta(1, 2, n)
    return (rng.random(n) < risk) * 1, risk


def given_risks(y, risk, **options):
    return ek.Evaluation.from_predictions(y, {"m": risk}, random_state=0, **options)


def cost(y, flagged, weights=None):
    return np.average(4 * (y > flagged) + (y < flagged), weights=weights)


def labels_of(runs):
    """Each row's label, or -1 if it is not scored."""
    tested, labels = runs["m"].held_out(), np.full(runs["m"].data.n_samples, -1)
    labels[tested.rows] = tested.responses["predict"]
    return labels


@settings(max_examples=25, deadline=None, derandomize=True)
@given(seed=st.integers(0, 10**6), digits=st.integers(1, 3), weighted=st.booleans())
def test_the_deployed_threshold_is_the_best_by_brute_force(seed, digits, weighted):
    y, risk = risks(60, seed)
    risk = risk.round(digits)
    weights = np.random.default_rng(seed).uniform(0.5, 2, 60) if weighted else None
    runs = given_risks(y, risk, sample_weight=weights)
    flagged = risk >= runs.tune_threshold(COST).thresholds["m"]
    least = min(cost(y, risk >= t, weights) for t in [*risk, 2])
    assert cost(y, flagged, weights) == pytest.approx(least)


def test_a_constraint_gives_the_operating_point():
    y, risk = risks()
    tuned = given_risks(y, risk).tune_threshold("recall", at_least={"precision": 0.7})
    flagged = risk >= tuned.thresholds["m"]
    precision, recall, _ = skm.precision_recall_curve(y, risk)
    assert skm.precision_score(y, flagged) >= 0.7
    assert skm.recall_score(y, flagged) == recall[precision >= 0.7].max()
    held_out = skm.precision_score(y, labels_of(tuned))
    assert f"precision >= 0.7; on held-out rows: m {held_out:.3g}" in repr(tuned)
    assert tuned.summary().metrics == ("recall", "precision", "specificity")


def test_ones_own_loss_is_tuned_as_the_same_built_in_one():
    runs = given_risks(*risks(80))
    own = runs.tune_threshold(skm.make_scorer(cost, greater_is_better=False))
    assert own.thresholds == runs.tune_threshold(COST).thresholds
    assert own.estimate(interval=None).estimate == pytest.approx(
        runs.tune_threshold(COST).estimate().estimate
    )


@pytest.mark.parametrize("design", ["rows", "groups", "times", "folds"])
def test_no_label_depends_on_its_own_rows_outcome(design):
    y, risk = risks(60)
    units = np.arange(60) // (1 if design in ("rows", "folds") else 3)
    options = {
        "rows": {},
        "groups": {"groups": units},
        "times": {"times": units},
        "folds": {"folds": np.arange(60) % 5},
    }[design]

    def labels(y):
        return labels_of(given_risks(y, risk, **options).tune_threshold(COST))

    before, n_others_moved = labels(y), 0
    for unit in range(8, 18):
        changed = units >= unit if design == "times" else units == unit
        unseen = units <= unit if design == "times" else changed
        after = labels(np.where(changed, 1 - y, y))
        assert_array_equal(after[unseen], before[unseen])
        n_others_moved += (after != before).sum()
    assert n_others_moved


def test_the_earliest_times_are_not_scored(tmp_path):
    y, risk = risks()
    tuned = given_risks(y, risk, times=np.arange(200)).tune_threshold(COST)
    labels = labels_of(tuned)
    assert_array_equal(labels < 0, np.arange(200) < 20)
    assert tuned.estimate().estimate == pytest.approx(cost(y[20:], labels[20:]))
    tuned.save(tmp_path / "tuned")
    assert repr(ek.Evaluation.load(tmp_path / "tuned")) == repr(tuned)
    assert "earliest 20 tested rows" in repr(tuned)


def test_tuning_on_noise_does_not_beat_chance():
    rng = np.random.default_rng(0)
    honest, flattered = [], []
    for _ in range(30):
        runs = given_risks(np.arange(40) % 2, rng.random(40))
        tuned = runs.tune_threshold("accuracy")
        honest.append(tuned["m"].score("accuracy"))
        flattered.append(runs.at_threshold(tuned.thresholds)["m"].score("accuracy"))
    assert np.mean(honest) < 0.53 < 0.57 < np.mean(flattered)


@pytest.mark.parametrize("cv", [3, ek.Bootstrap(10, random_state=0)])
def test_probabilities_and_scores_are_tuned_compared_saved_and_deployed(cv, tmp_path):
    X, y = classification()
    y = np.array(["well", "ill"])[y]
    models = {"logistic": LogisticRegression(), "svm": LinearSVC()}
    runs = ek.evaluate(models, X, y, cv=cv, pos_label="ill", random_state=0)
    tuned = runs.tune_threshold(COST)
    assert runs.thresholds is None
    assert tuned.estimate(model="svm", interval=None).metric == "cost"
    tuned.save(tmp_path / "tuned")
    loaded = ek.Evaluation.load(tmp_path / "tuned")
    assert (loaded.thresholds, repr(loaded)) == (tuned.thresholds, repr(tuned))
    with pytest.raises(ValueError, match="Add models first"):
        tuned.add({"more": LogisticRegression()}, X, y)

    svm, threshold = LinearSVC().fit(X, y), tuned.thresholds["svm"]
    deployed = FixedThresholdClassifier(
        FrozenEstimator(svm), threshold=threshold, pos_label="ill"
    ).fit(X, y)
    given = ek.Evaluation.from_predictions(
        y, {"m": -svm.decision_function(X)}, response="scores", pos_label="ill"
    )
    labels = labels_of(given.at_threshold({"m": threshold}))
    assert_array_equal(np.unique(y)[labels], deployed.predict(X))


def test_a_saved_file_asks_for_ones_own_scorer(tmp_path):
    scorer = skm.make_scorer(cost, greater_is_better=False)
    tuned = given_risks(*risks(40)).tune_threshold({"price": scorer})
    tuned.save(tmp_path / "tuned")
    loaded = ek.Evaluation.load(tmp_path / "tuned")
    assert loaded.summary().metrics == ("sensitivity", "specificity", "ppv")
    with pytest.raises(ValueError, match="Pass that scorer"):
        loaded.estimate()


def test_an_impossible_constraint_gives_the_best_that_can_be_reached():
    runs = given_risks([0, 1, 1, 0] * 5, [0.9, 0.9, 0.8, 0.1] * 5)
    with pytest.raises(
        ValueError, match=r"best that it can reach is precision 0\.6667"
    ):
        runs.tune_threshold("recall", at_least={"precision": 0.9})


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda r: r.tune_threshold("roc_auc"), "does not score labels"),
        (lambda r: r.tune_threshold(["f1", "mcc"]), "for one metric"),
        (lambda r: r.tune_threshold("f1", at_least={"ppv": 80}), "between 0 and 1"),
        (
            lambda r: r.tune_threshold("f1", at_least={"error": 0.1}),
            "better when lower",
        ),
        (lambda r: r.tune_threshold("f1", at_least=0.8), "at_least must map"),
        (lambda r: r.at_threshold({"m": 30}), "from 0 to 1"),
        (lambda r: r.at_threshold({"m": "high"}), "must be a number"),
        (lambda r: r.at_threshold({"other": 0.3}), "Unknown model"),
        (lambda r: r.at_threshold({}), "no threshold for 'm'"),
        (lambda r: r.threshold_curve("brier"), "does not score labels"),
        (lambda r: r.threshold_curve(thresholds=[10, 20]), "divide them by 100"),
    ],
)
def test_bad_arguments_are_refused(ask, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ask(given_risks(*risks(40)))


def test_labels_without_scores_have_no_threshold():
    runs = given_risks([0, 1] * 10, [0, 1, 1, 1] * 5)
    for ask in (lambda: runs.tune_threshold("f1"), runs.threshold_curve):
        with pytest.raises(ValueError, match="'m' has only labels"):
            ask()


DESIGNS = {
    "one test set": {},
    "weights": {"sample_weight": np.arange(600) % 3 + 0.5},
    "groups": {"groups": np.arange(600) // 4},
    "folds": {"folds": np.arange(600) % 5},
    "times": {"times": np.arange(600)},
}


@pytest.mark.parametrize("design", DESIGNS)
def test_a_curve_is_the_estimate_at_each_threshold(design, monkeypatch):
    runs, at = given_risks(*risks(600), **DESIGNS[design]), np.arange(2, 13) / 20
    scoring = {"cost": COST, "ppv": "ppv", "recall": "recall"}
    curve = runs.threshold_curve(scoring, thresholds=at[::-1])
    for index in (0, 4):
        summary = runs.at_threshold(curve.thresholds[index]).summary(scoring)
        assert_allclose(curve.estimates[index], summary.estimates[0])
        assert_allclose(
            curve.confidence_intervals[index], summary.confidence_intervals[0]
        )

    # On large data, most intervals come from the counts.
    monkeypatch.setattr(_curves, "_AFFORDABLE", 0)
    quick = runs.threshold_curve(scoring, thresholds=at[::-1])
    assert_allclose(quick.estimates, curve.estimates)
    widths = [np.ptp(c.confidence_intervals, axis=2) for c in (quick, curve)]
    assert np.median(widths[0] / widths[1]) == pytest.approx(1, abs=0.1)


def test_a_curve_leaves_out_an_undefined_precision():
    y, risk = risks()
    curve = given_risks(y, risk / 2).threshold_curve(thresholds=[0.2, 0.9])
    assert curve.metrics == ("sensitivity", "specificity", "ppv")
    assert curve.estimates[0, 2] == pytest.approx(skm.precision_score(y, risk >= 0.4))
    assert_array_equal(curve.estimates[1], [0, 1, np.nan])
    assert "undefined" in repr(curve)


def test_a_curve_takes_ones_own_metric_and_spans_the_scores():
    y, risk = risks(60)
    runs = given_risks(y, 30 * risk - 10, response="scores")
    at = runs.threshold_curve("recall").thresholds
    assert 40 <= len(at) <= 100
    assert -10 < at.min() < -9 < 10 < at.max() < 20
    own = runs.threshold_curve(
        skm.make_scorer(cost, greater_is_better=False), thresholds=0
    )
    assert own.estimates[0, 0] == pytest.approx(cost(y, risk >= 1 / 3))


def test_the_plots_mark_the_threshold():
    pytest.importorskip("matplotlib")
    y, risk = risks()
    runs = ek.Evaluation.from_predictions(
        y, {"m": risk, "s": 5 * risk - 2, "test": risk > 0.5}, response={"s": "scores"}
    )
    panels = runs.plot_confidence().axes_
    assert [ax.get_title() for ax in panels] == ["m", "s"]
    assert panels[0].lines[0].get_xdata()[0] == 0.5
    assert panels[1].get_xlabel() == "Score of class 1"

    tuned = given_risks(y, risk).tune_threshold(COST)
    curve = tuned.threshold_curve(thresholds=[0.1, 0.9])
    for ax in (tuned.plot_confidence().axes_[0], curve.plot().ax_):
        assert ax.lines[-1].get_xdata()[0] == tuned.thresholds["m"]
    assert len(curve.plot().figure_.axes) == 2  # the cost exceeds 1


@pytest.mark.parametrize(
    ("k", "pos_label", "entries"),
    [(3, None, ["0", "1", "2"]), (3, 2, ["others", "2"]), (12, None, ["any"])],
)
def test_the_scores_of_several_classes_are_drawn(k, pos_label, entries):
    pytest.importorskip("matplotlib")
    runs = given_risks(
        np.arange(48) % k, np.random.default_rng(0).dirichlet([1] * k, 48)
    )
    (ax,) = runs.plot_confidence(pos_label=pos_label).axes_
    assert [text.get_text() for text in ax.get_legend().texts] == entries


def test_a_yes_or_no_test_has_a_decision_curve():
    runs = given_risks([1, 1, 0, 0, 0] * 10, [1, 1, 1, 0, 0] * 10)
    assert_allclose(runs.decision_curve([0.2, 0.5]).net_benefit, [[0.35, 0.2]])


def test_a_net_benefit_of_no_treated_rows_has_an_interval():
    y, risk = risks()
    low, high = (
        given_risks(y, risk / 2).decision_curve([0.6]).confidence_intervals[0, 0]
    )
    assert low < 0 < high
