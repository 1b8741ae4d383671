"""Scores of items, and several runs of a model on the same items."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit
from sklearn import metrics

from sklearn_evalkit import Evaluation

N = 200
RNG = np.random.default_rng(0)
DIFFICULTY, GROUPS = RNG.normal(size=N), np.arange(N) // 5
TRUTH = (RNG.random(N) < 0.4) * 1


def grades(n_runs, luck, seed):
    rng = np.random.default_rng(seed)
    return DIFFICULTY + rng.normal(size=(n_runs, N)) + rng.normal(0, luck, (n_runs, 1))


def scored(scores, **options):
    return Evaluation.from_scores(scores, **{"greater_is_better": True} | options)


def seeded(predictions, truth=TRUTH, **options):
    pandas = pytest.importorskip("pandas")
    frame = pandas.concat(
        pandas.DataFrame({"model": k, "run": run, "item": range(N), "y": truth, "p": p})
        for k, runs in predictions.items()
        for run, p in enumerate(runs)
    )
    names = {"model": "model", "run": "run", "item": "item", "prediction": "p"}
    return Evaluation.from_frame(frame, truth="y", random_state=0, **names, **options)


RISKS = {
    "a": expit(grades(4, 0.5, 1) + 3 * TRUTH - 1.5),
    "b": expit(grades(3, 0.5, 2) + 2 * TRUTH - 1),
}


def mean_squares(table):
    """Those of the runs and of the residuals, in a two-way analysis of variance."""
    n_runs, n = table.shape
    runs, items = table.mean(axis=1, keepdims=True), table.mean(axis=0)
    residuals = table - runs - items + table.mean()
    return n * runs.var(ddof=1), (residuals**2).sum() / ((n_runs - 1) * (n - 1))


def standard_error(result):
    return result.difference / result.statistic


@pytest.mark.parametrize("options", [{}, {"groups": GROUPS}, {"sample_weight": GROUPS}])
def test_marks_give_the_numbers_of_the_accuracy(options):
    labels = {name: (risks[0] > 0.5) * 1 for name, risks in RISKS.items()}
    ours = scored({name: own == TRUTH for name, own in labels.items()}, **options)
    theirs = Evaluation.from_predictions(TRUTH, labels, **options)
    np.testing.assert_allclose(
        ours.summary().confidence_intervals,
        theirs.summary("accuracy").confidence_intervals,
    )
    a, b = ours.compare("a", "b"), theirs.compare("a", "b", "accuracy")
    assert a.confidence_interval == pytest.approx(b.confidence_interval)
    assert a.pvalue == pytest.approx(b.pvalue)


def test_losses_give_the_numbers_of_the_squared_error():
    predicted = {"a": grades(1, 0, 1)[0], "b": 2 * grades(1, 0, 2)[0]}
    losses = {name: (own - DIFFICULTY) ** 2 for name, own in predicted.items()}
    ours = scored(losses, greater_is_better=False)
    theirs = Evaluation.from_predictions(DIFFICULTY, predicted)
    np.testing.assert_allclose(
        ours.summary().confidence_intervals, theirs.summary("mse").confidence_intervals
    )
    assert ours.compare("a", "b").winner == "a"
    assert scored(losses).compare("a", "b").winner == "b"
    assert scored({k: -v for k, v in losses.items()}).compare_all().best == "a"


def test_a_named_test_takes_the_marks_of_one_run():
    a, b = grades(2, 0, 1) > 0
    found = scored({"a": a, "b": b}).compare("a", "b", method="mcnemar")
    labels = Evaluation.from_predictions(
        TRUTH, {"a": np.where(a, TRUTH, 1 - TRUTH), "b": np.where(b, TRUTH, 1 - TRUTH)}
    )
    assert found.pvalue == labels.compare("a", "b", method="mcnemar").pvalue


def test_the_variance_is_that_of_a_two_way_analysis():
    a, b = grades(6, 0.3, 1), grades(4, 0.2, 2)
    found = scored({"a": a, "b": b}).compare("a", "b")
    of_items = (a.mean(axis=0) - b.mean(axis=0)).var(ddof=1) / N
    between, residual = np.transpose(
        [np.divide(mean_squares(t), t.size) for t in (a, b)]
    )
    total = of_items + (between - residual).sum()
    df = total**2 / (of_items**2 / (N - 1) + np.sum(between**2 / [5, 3]))
    assert found.difference == pytest.approx(a.mean() - b.mean())
    assert standard_error(found) == pytest.approx(np.sqrt(total))
    assert found.df == pytest.approx(df, rel=0.01)
    assert found.pvalue == pytest.approx(2 * stats.t.sf(abs(found.statistic), df), 0.02)
    assert found.variance_shares == pytest.approx(
        {
            "items": max(of_items - residual.sum(), 0) / total,
            "runs": (between - residual).sum() / total,
            "both": min(residual.sum(), of_items) / total,
        }
    )
    assert "more runs would help most" in " ".join(repr(found).split())


def test_two_runs_count_all_of_their_difference():
    a = grades(2, 0.3, 1)
    found = scored({"a": a}).estimate()
    variance = a.mean(axis=0).var(ddof=1) / N + a.mean(axis=1).var(ddof=1) / 2
    assert found.standard_error == pytest.approx(np.sqrt(variance))
    assert [note.code for note in found.notes] == ["two_runs"]


def test_copies_of_a_run_are_no_more_evidence():
    a, b = grades(2, 0, 1) > 0
    one = scored({"a": a, "b": b}).compare("a", "b")
    many = scored({"a": [a] * 5, "b": [b] * 3}).compare("a", "b")
    assert many.confidence_interval == pytest.approx(one.confidence_interval)
    assert many.variance_shares == pytest.approx({"items": 1, "runs": 0, "both": 0})


def test_a_model_is_seldom_called_different_from_itself():
    def rejects(seed, reduce):
        runs = grades(8, 0.3, seed)
        halves = {"a": reduce(runs[:4]), "b": reduce(runs[4:])}
        return scored(halves).compare("a", "b").winner is not None

    assert sum(rejects(seed, lambda runs: runs) for seed in range(40)) <= 5
    assert sum(rejects(seed, lambda runs: runs.mean(0)) for seed in range(40)) >= 15


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(1, 5), st.integers(2, 5), st.integers(0, 99), st.booleans())
def test_the_order_of_runs_and_models_does_not_matter(n_a, n_b, seed, are_marks):
    a, b = grades(n_a, 0.2, seed), grades(n_b, 0.2, seed + 100)
    a, b = (a > 0, b > 0) if are_marks else (a, b)
    found = scored({"a": a, "b": b}).compare("a", "b")
    other = scored({"a": a[::-1], "b": np.roll(b, 1, axis=0)}).compare("b", "a")
    low, high = found.confidence_interval
    assert other.confidence_interval == pytest.approx((-high, -low))
    assert other.pvalue == pytest.approx(found.pvalue, rel=1e-5)
    assert (found.pvalue <= 0.05) == (not low <= 0 <= high)
    assert sum(found.variance_shares.values()) == pytest.approx(1)


def test_one_run_is_said_to_be_that():
    runs = scored({"a": grades(3, 0.1, 1), "b": grades(1, 0, 2)[0]})
    for result in (runs.compare("a", "b"), runs.summary(), runs.compare_all()):
        (note,) = (note for note in result.notes if note.code == "one_run")
        assert note.subjects == ("b",)
    assert runs.estimate(model="b").variance_shares is None


@pytest.mark.parametrize(
    ("scoring", "function"),
    [
        ("roc_auc", metrics.roc_auc_score),
        ("f1", lambda y, risk: metrics.f1_score(y, risk >= 0.5)),
        ("brier", metrics.brier_score_loss),
    ],
)
def test_any_metric_is_averaged_over_the_runs(scoring, function):
    a, b = (np.array([function(TRUTH, run) for run in own]) for own in RISKS.values())
    runs = seeded(RISKS)
    assert runs.summary(scoring).estimates[:, 0] == pytest.approx([a.mean(), b.mean()])
    assert runs["a"].score(scoring, pooled=True) == pytest.approx([a.mean()])
    # By the rule, the variance is never less than that of the runs' own scores.
    welch = np.sqrt(a.var(ddof=1) / 4 + b.var(ddof=1) / 3)
    assert 0.8 * welch < standard_error(runs.compare("a", "b", scoring)) < 4 * welch


def test_a_function_of_ones_own_is_resampled():
    predicted = {"a": grades(3, 0.4, 1), "b": grades(3, 0.4, 2)}
    runs = seeded(predicted, DIFFICULTY)
    own = metrics.make_scorer(
        lambda y, p: np.abs(y - p).mean(), greater_is_better=False
    )
    found, expected = runs.compare("a", "b", own), runs.compare("a", "b", "mae")
    assert standard_error(found) == pytest.approx(standard_error(expected), rel=0.1)
    found, expected = (runs.estimate(metric, model="a") for metric in (own, "mae"))
    assert found.interval_method.startswith("bootstrap t")
    assert found.standard_error == pytest.approx(expected.standard_error, rel=0.1)


def test_too_few_groups_give_no_interval():
    runs = scored({"a": grades(3, 1, 1), "b": grades(3, 1, 2)}, groups=GROUPS % 2)
    with pytest.warns(UserWarning, match="groups"):
        assert runs.compare("a", "b").confidence_interval is None


def test_other_predictions_on_the_same_folds_are_runs():
    folds = np.tile(np.arange(N) % 5, (4, 1))
    runs = Evaluation.from_predictions(TRUTH, {"a": RISKS["a"]}, folds=folds)
    found = runs.estimate("brier")
    assert found.estimate == pytest.approx(np.mean((RISKS["a"] - TRUTH) ** 2))
    assert found.variance_shares["runs"] > 0
    assert [note.code for note in found.notes] == ["repeats_are_runs"]


def test_runs_and_scores_survive_saving(tmp_path):
    scores = scored({"a": grades(3, 0.2, 1), "b": grades(1, 0, 2)}, groups=GROUPS)
    for runs in (scores, seeded(RISKS).at_threshold(0.3)):
        runs.save(tmp_path / "runs")
        loaded = Evaluation.load(tmp_path / "runs")
        assert repr(loaded) == repr(runs)
        assert loaded.compare("a", "b").to_dict() == runs.compare("a", "b").to_dict()
        assert loaded.to_frame().equals(runs.to_frame())


def test_thresholds_apply_to_every_run():
    runs, flagged = seeded(RISKS), RISKS["a"] >= 0.3
    found = runs.at_threshold(0.3).estimate("sensitivity", model="a")
    assert found.estimate == pytest.approx(flagged[:, TRUTH == 1].mean())
    curve = runs.threshold_curve("sensitivity", model="a", thresholds=[0.3, 0.6])
    assert curve.confidence_intervals[0, 0] == pytest.approx(found.confidence_interval)
    benefit = np.mean(flagged * np.where(TRUTH, 1, -3 / 7))
    assert runs.decision_curve([0.3]).net_benefit[0, 0] == pytest.approx(benefit)


def test_plots_show_every_run():
    pyplot = pytest.importorskip("matplotlib.pyplot")
    runs = seeded(RISKS)
    for display in (runs.plot_roc(), runs.plot_precision_recall()):
        assert display.ax_.get_legend().get_title().get_text() == "Mean over the runs"
    counts = [metrics.confusion_matrix(TRUTH, run >= 0.5) for run in RISKS["a"]]
    np.testing.assert_allclose(
        runs.plot_confusion_matrix().counts[0], np.mean(counts, 0)
    )
    pyplot.close("all")


@pytest.mark.parametrize(
    "ask",
    [
        lambda runs: runs.tune_threshold("f1"),
        lambda runs: runs.calibration(model="a"),
        lambda runs: runs.compare("a", "b", method="mcnemar"),
        lambda runs: runs.compare_all(method="bootstrap"),
        lambda runs: runs.estimate(model="a", interval="wald"),
    ],
)
def test_a_question_about_one_run_says_so(ask):
    with pytest.raises(ValueError, match=r"'a' has (4 runs|several)"):
        ask(seeded(RISKS))


@pytest.mark.parametrize(
    "ask",
    [
        lambda runs: runs.summary("roc_auc"),
        lambda runs: runs.at_threshold(0.5),
        lambda runs: runs.tune_threshold("f1"),
        lambda runs: runs.add({}, None, None),
        Evaluation.threshold_curve,
        Evaluation.calibration,
        Evaluation.decision_curve,
        Evaluation.instability,
        Evaluation.plot_roc,
        Evaluation.plot_confusion_matrix,
        Evaluation.plot_confidence,
        Evaluation.plot_residuals,
    ],
)
def test_a_question_that_needs_predictions_says_so(ask):
    with pytest.raises(ValueError, match=r"needs? predictions.*each item's score"):
        ask(scored({"a": TRUTH}))


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        ({"a": [1, 0, 1], "b": [1, 0]}, "3 items, but 'b' of 2"),
        ({"a": [[1, 0, 1], [1, np.nan, 0]]}, "score for item 1 in run 1"),
        ({"a": [1, None, 0]}, "first at position 1"),
        ({"a": [[1, 0, 1], [1, 0]]}, "runs of different lengths"),
        ({"a": np.zeros((2, 2, 2))}, "runs x items"),
        ({"a": ["good", "bad"]}, "must be numbers"),
    ],
)
def test_bad_scores_are_refused(scores, message):
    with pytest.raises(ValueError, match=message):
        scored(scores)


def test_the_direction_must_be_given():
    with pytest.raises(TypeError, match="True for a score or False for a loss"):
        scored({"a": TRUTH}, greater_is_better=None)


def test_named_items_must_be_in_one_order():
    pandas = pytest.importorskip("pandas")
    run = pandas.Series([1.0, 2, 4], index=list("xyz"))
    with pytest.raises(ValueError, match=r"index of 'b' \(run 1\) differs"):
        scored({"a": run, "b": [run, run[::-1]]})
    with pytest.raises(ValueError, match="score for item 'y'"):
        scored({"a": run.where(run != 2)})
    table = pandas.DataFrame([run, 2 * run])
    with pytest.raises(ValueError, match="columns of 'b' differ"):
        scored({"a": table, "b": table[["z", "y", "x"]]})


@pytest.mark.parametrize("folds", [None, np.zeros((4, N))])
def test_seeds_in_from_predictions_point_to_the_calls_that_take_them(folds):
    with pytest.raises(ValueError, match=r"from_frame\(\.\.\., run=.*from_scores"):
        Evaluation.from_predictions(TRUTH, {"a": RISKS["a"]}, folds=folds)


def test_the_callers_scores_are_not_kept():
    scores = grades(3, 0.1, 1)
    runs, mean = scored({"a": scores}), scores.mean()
    scores[:] = 0
    assert runs.estimate().estimate == pytest.approx(mean)


def test_runs_without_an_error_leave_room_for_one():
    perfect = np.ones((3, N))
    many = scored({"a": perfect, "b": perfect}).compare("a", "b")
    one = scored({"a": perfect[0], "b": perfect[0]}).compare("a", "b")
    assert many.confidence_interval == pytest.approx(one.confidence_interval)
    assert many.confidence_interval.high > 1 / N


def test_a_width_that_differs_only_between_runs_gets_their_t_interval():
    pandas, widths = pytest.importorskip("pandas"), np.array([2.0, 2.2, 2.5, 2.1])
    frame = pandas.concat(
        pandas.DataFrame({"item": range(N), "truth": DIFFICULTY, "run": run}).assign(
            model="a", low=-width / 2, high=width / 2
        )
        for run, width in enumerate(widths)
    )
    names = {name: name for name in ("model", "item", "run", "truth")}
    runs = Evaluation.from_frame(
        frame, **names, prediction=["low", "high"], quantiles=[0.1, 0.9]
    )
    expected = stats.ttest_1samp(widths, 0).confidence_interval()
    assert runs.estimate("width").confidence_interval == pytest.approx(tuple(expected))


@pytest.mark.parametrize("design", ["time", "fold"])
def test_runs_widen_the_intervals_of_forecasts_and_of_folds(design):
    pytest.importorskip("pandas")
    frame = scored({"a": grades(4, 0.5, 1), "b": grades(3, 0.5, 2)}).to_frame()
    frame = frame.assign(time=frame["item"], fold=frame["item"] % 4, truth=0.5)
    names = {name: name for name in ("model", "item", "run", "truth", design)}
    found = Evaluation.from_frame(frame, **names, prediction="score").compare("a", "b")
    losses = (frame["score"] - 0.5) ** 2
    means = losses.groupby([frame["model"], frame["run"]]).mean()
    assert found.difference == pytest.approx(means["a"].mean() - means["b"].mean())
    assert standard_error(found) > 0.9 * np.hypot(means["a"].sem(), means["b"].sem())
    assert found.variance_shares["runs"] > 0


def test_the_shares_of_many_models_are_those_of_the_contest_at_the_top():
    rng = np.random.default_rng(0)
    close = rng.normal(size=(2, 1, 200)) + rng.normal(0, 0.05, (2, 4, 200))
    hopeless = rng.normal(size=200) + np.array([[-9], [-5], [-7], [-3]])
    scores = {"a": close[0], "b": close[1], "hopeless": hopeless}
    runs = Evaluation.from_scores(scores, greater_is_better=True)
    shares = runs.compare_all().variance_shares
    assert shares == runs.compare("a", "b").variance_shares
    assert shares["items"] > 0.9
