import json
import pickle

import numpy as np
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import clone
from sklearn.datasets import load_iris, make_classification, make_regression
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import Lasso, Ridge
from sklearn.metrics import f1_score, make_scorer, r2_score
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    LeaveOneOut,
    ShuffleSplit,
    cross_val_predict,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.tree import DecisionTreeClassifier

from sklearn_evalkit import (
    Benchmark,
    Bootstrap,
    Bootstrap632,
    ModelComparison,
    compare_search,
    rank_models,
)

DATASETS = {
    f"d{seed}": make_classification(60, 4, class_sep=1.5, random_state=seed)
    for seed in range(5)
}
TWO = {name: DATASETS[name] for name in ("d0", "d1")}
MODELS = {
    "bayes": GaussianNB(),
    "tree": DecisionTreeClassifier(random_state=0),
    "guess": DummyClassifier(strategy="uniform", random_state=0),
}
CV = KFold(4, shuffle=True, random_state=0)


@pytest.fixture(scope="module")
def benchmark():
    return Benchmark(MODELS, cv=CV, scoring=["error", "accuracy"]).fit(DATASETS)


def test_matches_cross_val_score(benchmark):
    scores = np.array(
        [
            [cross_val_score(model, X, y, cv=CV) for model in MODELS.values()]
            for X, y in DATASETS.values()
        ]
    )
    result = benchmark.results_["accuracy"]
    assert_allclose(result.table.values, scores.mean(axis=2))
    assert_allclose(result.table.spreads, scores.std(axis=2, ddof=1), atol=1e-12)
    assert_allclose(result.split_scores["d3"], scores[3])
    assert np.all(result.fit_times > 0)
    comparison = ModelComparison(MODELS, cv=CV, scoring="accuracy", correction=None)
    tests = [clone(comparison).fit(*data).result_ for data in DATASETS.values()]
    assert_array_equal(result.pvalues, [test.pvalues for test in tests])
    assert_array_equal(result.wins, sum(test.beats for test in tests))
    assert result.wins[0, 2] == result.losses[2, 0] > 0
    assert_array_equal(result.wins + result.ties + result.losses, 5 - 5 * np.eye(3))
    expected = rank_models(scores.mean(axis=2), greater_is_better=True)
    assert result.ranking.pvalue == pytest.approx(expected.pvalue)


def test_a_loss_gives_the_same_verdicts(benchmark):
    error, accuracy = benchmark.result_, benchmark.results_["accuracy"]
    assert (error.metric, error.greater_is_better) == ("error", False)
    assert_array_equal(error.wins, accuracy.wins)
    assert_allclose(error.ranking.mean_ranks, accuracy.ranking.mean_ranks)


def test_output(benchmark):
    result = pickle.loads(pickle.dumps(benchmark)).result_
    assert "error (lower is better)" in repr(result)
    assert f"0/{result.ties[0, 2]}/{result.wins[0, 2]}" in repr(result)
    assert json.dumps(result.to_dict()["wins"]) == str(result.wins.tolist())
    best = result.table.values.argmin(axis=1)
    n_marks = np.sum(result.pvalues[range(5), best] <= 0.05)
    assert result.to_latex().count("$^{*}$") == n_marks > 0
    assert not hasattr(clone(benchmark), "result_")
    pytest.importorskip("pandas")
    assert_allclose(
        rank_models(result.to_frame(), greater_is_better=False).table.spreads,
        result.table.spreads,
    )
    assert result.plot().models == tuple(MODELS)


def test_a_cell_does_not_depend_on_the_rest_of_the_run():
    models = {"bayes": GaussianNB(), "guess": DummyClassifier(strategy="uniform")}
    options = {"cv": KFold(3, shuffle=True), "random_state": 0}
    with parallel_config(backend="threading"):
        whole = Benchmark(models, n_jobs=2, **options).fit(TWO).result_
    part = Benchmark({"x": models["guess"]}, **options).fit({"d1": TWO["d1"]}).result_
    assert_array_equal(part.split_scores["d1"][0], whole.split_scores["d1"][1])
    assert not hasattr(models["bayes"], "classes_")
    assert part.ranking is None
    assert "There is no ranking" in repr(part)
    assert "Mean rank" not in part.to_markdown()
    with pytest.raises(ValueError, match="at least two models"):
        part.plot()


def test_default_plan_loaders_and_progress(capsys):
    rare = DATASETS["d0"][0], np.arange(60) < 4
    datasets = {"iris": load_iris, "rare": lambda: rare}
    options = {"scoring": "ber", "verbose": 1, "random_state": 0, "shortcuts": False}
    result = Benchmark({"a": GaussianNB()}, **options).fit(datasets).result_
    assert [s.shape for s in result.split_scores.values()] == [(1, 100), (1, 40)]
    assert result.notes[0].startswith("For 'rare': There are 4 folds")
    assert "140/140" in capsys.readouterr().err


def test_groups_reach_the_splitter():
    (X, y), groups, cv = DATASETS["d0"], np.arange(60) // 5, GroupKFold(3)
    result = Benchmark({"a": GaussianNB()}, cv=cv).fit({"d": (X, y, groups)}).result_
    expected = cross_val_score(GaussianNB(), X, y, groups=groups, cv=cv)
    assert_allclose(result.split_scores["d"][0], expected)


def test_leave_one_out_is_pooled():
    X, y = DATASETS["d0"]
    benchmark = Benchmark({"a": GaussianNB()}, cv=LeaveOneOut(), scoring="macro_f")
    table = benchmark.fit({"d": (X, y)}).result_.table
    predictions = cross_val_predict(GaussianNB(), X, y, cv=LeaveOneOut())
    assert_allclose(table.values, f1_score(y, predictions, average="macro"))
    with pytest.raises(ValueError, match=r"Data set 'd': .* leave-one-out"):
        benchmark.set_params(scoring="roc_auc").fit({"d": (X, y)})


@pytest.mark.parametrize("design", ["other", "632"])
def test_other_designs_are_ranked_but_not_tested(design):
    rows = np.arange(60)
    uneven = iter(
        [(rows[40:], rows[:9]), (rows[9:], rows[:9]), (rows[::2], rows[1::2])]
    )
    cv = uneven if design == "other" else Bootstrap632(2)
    result = Benchmark(MODELS, cv=cv, random_state=0).fit(TWO).result_
    assert np.isnan(result.pvalues[:, 0, 1]).all()
    assert (result.table.spreads is None) == (design == "632")
    assert "No test within the data set" in result.notes[0]
    assert "wins" not in repr(result)
    assert "paired test" not in result.to_latex()


def test_the_rows_decide_where_every_split_has_the_same_difference():
    y = np.arange(40) % 2
    models = {"tree": MODELS["tree"], "constant": DummyClassifier()}
    result = Benchmark(models, cv=2).fit({"easy": (y[:, None], y)}).result_
    assert result.wins[0, 1] == 1


def test_a_failing_model_leaves_a_missing_cell():
    datasets = {name: (X + 10, y) for name, (X, y) in DATASETS.items()}
    datasets["d1"][0][0, 0] = -1  # fails all splits but one
    models = {**MODELS, "counts": MultinomialNB(), "bad": GaussianNB(var_smoothing=-1)}
    benchmark = Benchmark(models, cv=CV, control="guess", error_score=np.nan)
    with pytest.warns(FitFailedWarning, match="23 of 100 fits"):
        result = benchmark.fit(datasets).result_
    assert np.argwhere(np.isnan(result.table.values[:, :4])).tolist() == [[1, 3]]
    assert "Negative values" in result.errors["d1"]["counts"]
    assert result.ranking.omnibus == "skillings_mack"
    assert result.ranking.models == (*MODELS, "counts")
    assert "every data set: 'bad'" in result.notes[1]
    assert "& -- \\\\\n\\bottomrule" in result.to_latex()
    assert "differs from guess on that data set" in result.to_markdown()

    for control in ("bad", None):
        benchmark.set_params(estimators={"bad": models["bad"]}, control=control)
        with pytest.warns(FitFailedWarning):
            assert benchmark.fit(TWO).result_.ranking is None
    with pytest.raises(ValueError, match="'counts' on 'd1' on split"):
        Benchmark({"counts": MultinomialNB()}, cv=CV).fit(datasets)


RISKS = make_classification(120, 6, weights=[0.8], flip_y=0.1, random_state=0)
RISK_MODELS = {"bayes": GaussianNB(), "smooth": GaussianNB(var_smoothing=0.3)}


@pytest.mark.filterwarnings("ignore::sklearn_evalkit.exceptions.ReliabilityWarning")
@pytest.mark.parametrize(
    ("scoring", "cv"),
    [
        ("calibration_slope", KFold(8, shuffle=True, random_state=0)),
        ("ici", ShuffleSplit(5, test_size=0.4, random_state=0)),
        ("oe_ratio", ShuffleSplit(5, test_size=0.4, random_state=0)),
    ],
)
def test_a_measure_of_calibration_is_that_of_model_comparison(scoring, cv):
    options = {"scoring": scoring, "cv": cv}
    result = Benchmark(RISK_MODELS, **options).fit({"d": RISKS}).result_
    expected = ModelComparison(RISK_MODELS, **options).fit(*RISKS).result_
    assert_allclose(result.table.values[0], expected.mean_scores)
    assert_allclose(result.pvalues[0], expected.unadjusted_pvalues)
    assert "The score pools" in result.notes[0]


def test_folds_too_small_for_a_pooled_metric_are_quiet_and_resume(tmp_path):
    scoring = ["calibration_slope", "ppv"]
    benchmark = Benchmark(RISK_MODELS, scoring=scoring, checkpoint=tmp_path)
    benchmark.set_params(random_state=0)
    first, second = (benchmark.fit({"d": RISKS}).result_ for _ in range(2))
    assert np.isnan(first.split_scores["d"]).any()
    assert np.isfinite(first.table.values).all()
    assert (first.n_resumed, second.n_resumed) == (0, 2)
    assert second.to_markdown() == first.to_markdown()


def test_a_cell_without_a_real_fit_has_no_time_and_is_saved(tmp_path):
    models = {str(alpha): Lasso(alpha) for alpha in (0.1, 1, 2, 3, 4)}
    datasets = {"d": make_regression(80, 4, noise=20, random_state=0)}
    benchmark = Benchmark(models, scoring="mse", checkpoint=tmp_path, random_state=0)
    first, second = (benchmark.fit(datasets).result_ for _ in range(2))
    assert np.isnan(first.fit_times).any()
    assert second.n_resumed == len(models)
    assert_array_equal(second.table.values, first.table.values)


def test_a_score_of_nan_is_never_silent():
    benchmark = Benchmark(
        {"a": GaussianNB()}, cv=2, scoring=make_scorer(lambda y, p: np.nan)
    )
    with pytest.raises(ValueError, match="NaN or infinite"):
        benchmark.fit(TWO)
    with pytest.warns(FitFailedWarning, match="Scoring 'a' on 'd[01]' failed"):
        benchmark.set_params(error_score=np.nan).fit(TWO)
    assert list(benchmark.result_.errors) == ["d0", "d1"]


@pytest.mark.parametrize(
    ("options", "datasets", "error", "message"),
    [
        ({"estimators": [GaussianNB()]}, TWO, TypeError, "estimators must be a dict"),
        ({}, DATASETS["d0"], TypeError, "datasets must be a dict"),
        ({}, {}, ValueError, "datasets is empty"),
        ({}, {"d": np.eye(3)}, TypeError, r"Data set 'd': expected \(X, y\)"),
        ({}, {**TWO, "d": (np.eye(3), [0, 1])}, ValueError, "Data set 'd': "),
        ({}, {"d": lambda: {}["x"]}, KeyError, "data set 'd'"),
        ({"control": "svm"}, TWO, ValueError, "Unknown control"),
        ({"checkpoint": True}, TWO, TypeError, "folder's path"),
        ({"checkpoint": __file__}, TWO, ValueError, "is a file"),
    ],
)
def test_refusals(options, datasets, error, message):
    with pytest.raises(error, match=message):
        Benchmark(MODELS).set_params(**options).fit(datasets)


def test_ratios_are_pooled_unless_a_cell_has_only_its_scores(tmp_path):
    X, y = make_regression(60, 2, noise=60, random_state=0)
    models = {"loose": Ridge(1), "tight": Ridge(100)}
    run = Benchmark(models, checkpoint=tmp_path, random_state=0)
    pooled = run.fit({"d": (X, y)}).result_
    assert pooled.notes[0].fields == {"pooled": True}
    honest = r2_score(y, cross_val_predict(Ridge(1), X, y, cv=LeaveOneOut()))
    assert pooled.table.values[0, 0] == pytest.approx(honest, abs=0.02)

    next(tmp_path.glob("fits-*")).unlink()
    bare = run.fit({"d": (X, y)}).result_
    assert bare.n_resumed == 2
    assert bare.notes[0].code == "scores_without_predictions"
    assert_array_equal(bare.split_scores["d"], pooled.split_scores["d"])
    assert_allclose(bare.table.values[0], bare.split_scores["d"].mean(axis=1))
    assert bare.table.values[0, 0] < honest - 0.1


def test_scores_alone_get_the_corrected_t(tmp_path):
    X, y = make_regression(60, 2, noise=60, random_state=0)
    cv = KFold(5, shuffle=True, random_state=0)
    run = Benchmark({"a": Ridge(1), "b": Ridge(100)}, cv=cv, checkpoint=tmp_path)
    run.fit({"d": (X, y)})
    for path in tmp_path.glob("fits-*"):
        path.unlink()
    search = GridSearchCV(Ridge(), {"alpha": [1, 100]}, cv=cv).fit(X, y)
    expected = compare_search(
        search, X, y, control=None, method="corrected_t"
    ).unadjusted_pvalues
    assert_allclose(run.fit({"d": (X, y)}).result_.pvalues[0], expected)


@pytest.mark.parametrize("scoring", ["accuracy", "precision", "roc_auc"])
@pytest.mark.parametrize("cv", [3, Bootstrap(8, random_state=0)])
def test_a_row_is_what_model_comparison_gives(scoring, cv):
    X, y = make_classification(90, 5, flip_y=0.3, random_state=0)
    y = np.where(y, "well", "ill")
    models = {"bayes": GaussianNB(), "tree": DecisionTreeClassifier(random_state=0)}
    options = {"cv": cv, "scoring": scoring, "pos_label": "ill", "random_state": 0}
    found = Benchmark(models, **options).fit({"only": (X, y)}).result_
    expected = ModelComparison(models, **options).fit(X, y).result_
    assert found.table.values[0] == pytest.approx(expected.mean_scores)
    assert found.pvalues[0] == pytest.approx(expected.unadjusted_pvalues, nan_ok=True)


def test_stored_scores_are_not_reused_for_another_positive_class(tmp_path):
    data = {"only": make_classification(60, 5, flip_y=0.3, random_state=0)}

    def score(pos_label, checkpoint=None):
        options = {"pos_label": pos_label, "checkpoint": checkpoint, "random_state": 0}
        benchmark = Benchmark({"a": GaussianNB()}, cv=3, scoring="recall", **options)
        return benchmark.fit(data).result_.table.values[0, 0]

    first = score(1, tmp_path)
    for log in tmp_path.glob("fits-*"):
        log.unlink()
    assert score(0, tmp_path) == score(0) != first
