"""ModelSelector against GridSearchCV, in scikit-learn's tools, and on bad input."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import randint
from sklearn import clone, config_context
from sklearn import model_selection as ms
from sklearn.base import is_classifier, is_regressor
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import HistGradientBoostingRegressor as GradientBoosting
from sklearn.exceptions import FitFailedWarning, NotFittedError
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.metrics import make_scorer, matthews_corrcoef
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.validation import has_fit_parameter

from sklearn_evalkit import (
    Bootstrap,
    CVMethod,
    EarlyStopping,
    ErrorEstimator,
    ForwardCV,
    ModelSelector,
    NestedCV,
    compare_search,
)
from sklearn_evalkit._estimation._methods import METHODS
from sklearn_evalkit._selection import _trials
from sklearn_evalkit.exceptions import ReliabilityWarning
from tests.samples import FailsWithout, NeverFitted, classification, noise, regression
from tests.selection.models import Guesses, KnowsItsGroups

X, y = classification()
KNN, NEIGHBOURS = KNeighborsClassifier(), {"n_neighbors": [1, 5, 15]}
ALPHAS = {"alpha": [0.1, 1, 10, 30, 1000]}
MODELS = Pipeline([("scale", StandardScaler()), ("model", GaussianNB())])
MIXED = [
    {"model": [GaussianNB()], "scale": ["passthrough"]},
    {"model": [SVC()], "model__C": [0.01, 1]},
]


def select(estimator=KNN, grid=NEIGHBOURS, data=(X, y), **options):
    options = {"cv": 3, "random_state": 0, "n_resamples": 10} | options
    return ModelSelector(estimator, grid, **options).fit(*data)


@pytest.mark.parametrize(
    ("estimator", "grid", "data", "options"),
    [
        (KNN, NEIGHBOURS, (X, y), {}),
        (KNN, {"leaf_size": [9, 5, 7]}, (X, y), {}),
        (KNN, NEIGHBOURS, (X, y), {"scoring": make_scorer(matthews_corrcoef)}),
        (KNN, NEIGHBOURS, (X, y), {"scoring": ["f1", "roc_auc"], "refit": "roc_auc"}),
        (Ridge(), ALPHAS, regression(), {"cv": ms.TimeSeriesSplit(3)}),
        (MODELS, MIXED, (X, y), {"scoring": "roc_auc"}),
        (SVC(kernel="precomputed"), {"C": [0.01, 1]}, (X @ X.T, y), {}),
    ],
)
def test_it_gives_the_scores_and_winner_of_grid_search(estimator, grid, data, options):
    ours = select(estimator, grid, data, **options)
    theirs = ms.GridSearchCV(estimator, grid, **{"cv": 3} | options).fit(*data)
    for key, expected in theirs.cv_results_.items():
        if "test" in key:
            assert_allclose(ours.cv_results_[key], expected, atol=1e-12, err_msg=key)
        elif key.startswith("param_"):
            assert ours.cv_results_[key].tolist() == expected.tolist()
    for name in ("best_index_", "best_params_", "n_splits_", "multimetric_"):
        assert getattr(ours, name) == getattr(theirs, name)
    assert ours.best_score_ == pytest.approx(theirs.best_score_)
    assert ours.score(*data) == pytest.approx(theirs.score(*data))
    for name in ("predict", "predict_proba", "decision_function", "transform"):
        assert hasattr(ours, name) == hasattr(theirs, name)
        if hasattr(ours, name):
            assert_allclose(*(getattr(s, name)(data[0]) for s in (ours, theirs)))


@pytest.mark.filterwarnings("ignore::sklearn_evalkit.exceptions.ReliabilityWarning")
@pytest.mark.parametrize("method", METHODS)
def test_each_method_gives_the_error_estimators_scores(method):
    cv = Bootstrap(6) if "bootstrap" in METHODS[method].splits.wanted else None
    cv = {"cv": 3, "repeated_holdout": ms.ShuffleSplit(3)}.get(method, cv)
    options = {"method": method, "cv": cv, "scoring": "error", "random_state": 0}
    data = X[:24], y[:24]
    selector = select(grid={"n_neighbors": [1, 5]}, data=data, **options)
    expected = [
        ErrorEstimator(KNeighborsClassifier(k), **options).fit(*data).result_.estimate
        for k in (1, 5)
    ]
    assert_allclose(selector.cv_results_["mean_test_score"], expected)
    assert selector.best_score_ == min(expected)
    is_blind = "bolstered" in method or method.startswith(("resub", "parametric"))
    assert (selector.result_.estimate is None) == is_blind
    assert ("NestedCV" in repr(selector.result_)) == is_blind


def test_the_632_plus_cures_what_the_632_rewards():
    options = {"data": noise(), "cv": Bootstrap(30), "n_resamples": 200}
    with pytest.warns(ReliabilityWarning, match="memorises"):
        fooled = select(method=".632", **options)
    assert fooled.best_params_ == {"n_neighbors": 1}
    assert fooled.best_score_ > 0.62 > 0.58 > fooled.result_.estimate
    assert select(method=".632+", **options).best_score_ < 0.62


def test_a_loss_is_minimised_and_score_negates_it():
    loss, gain = select(scoring="ber"), select(scoring="balanced_accuracy")
    assert loss.best_index_ == gain.best_index_
    assert_array_equal(*(s.cv_results_["rank_test_score"] for s in (loss, gain)))
    assert loss.score(X, y) == pytest.approx(gain.score(X, y) - 1)
    assert loss.result_.optimism == pytest.approx(gain.result_.optimism)
    assert loss.result_.one_se_threshold > loss.best_score_


def test_the_first_metric_selects_unless_refit_names_another():
    scoring = ["recall", "precision"]
    first, named = (select(scoring=scoring, refit=r) for r in (False, "precision"))
    assert (first.result_.metric, named.result_.metric) == ("recall", "precision")
    assert named.results_["recall"].selected_by == "precision"
    assert named.results_["recall"].one_se_threshold is None
    assert first.result_.estimate == select(scoring="recall").result_.estimate
    assert not hasattr(first, "best_estimator_")
    assert not hasattr(first, "predict")
    with pytest.raises(AttributeError, match="refit=False"):
        first.score(X, y)


def test_a_function_as_refit_picks_the_winner():
    selector = select(refit=lambda table: int(table["mean_test_score"].argmin()))
    assert selector.best_score_ == selector.cv_results_["mean_test_score"].min()
    assert selector.result_.estimate is None
    with pytest.raises(ValueError, match="refit must return the position"):
        select(refit=lambda table: 3)


@pytest.mark.parametrize("pool_bytes", [1, 2**28])
@pytest.mark.parametrize(
    "complexity", ["-alpha", lambda params: (0, 1 / params["alpha"])]
)
def test_one_se_picks_the_simplest_near_the_best(complexity, pool_bytes, monkeypatch):
    monkeypatch.setattr(_trials, "_POOL_BYTES", pool_bytes)
    options = {"data": regression(), "cv": 5, "scoring": "mse"}
    selector = select(Ridge(), ALPHAS, rule="one_se", complexity=complexity, **options)
    table = selector.cv_results_
    means, top = table["mean_test_score"], table["mean_test_score"].argmin()
    best = ErrorEstimator(Ridge(**table["params"][top]), cv=5).fit(*regression())
    threshold = means[top] + best.result_.standard_error
    assert selector.result_.one_se_threshold == pytest.approx(threshold)
    assert top < selector.best_index_ == np.flatnonzero(means <= threshold)[-1] < 4
    assert selector.record_.score("mse").mean() == pytest.approx(selector.best_score_)


@pytest.mark.parametrize(
    "options", [{"cv": ms.TimeSeriesSplit(3)}, {"cv": None, "method": "holdout"}]
)
def test_one_se_takes_no_limit_as_the_most_complex(options):
    grid = {"max_depth": [None, 40, 30]}
    rule = {"rule": "one_se", "complexity": "max_depth"}
    assert select(DecisionTreeClassifier(), grid, **rule, **options).best_index_ == 2


def test_one_se_says_when_the_splits_give_no_error():
    options = {
        "method": "holdout",
        "cv": None,
        "scoring": lambda m, X, y: m.n_neighbors,
    }
    with pytest.warns(ReliabilityWarning, match="no standard error"):
        selector = select(rule="one_se", complexity="n_neighbors", **options)
    assert "needs the fitted model" in " ".join(selector.result_.notes)


@pytest.mark.parametrize(
    ("values", "side"),
    [
        ([1, 2, 3], "highest"),
        ([3, 4, 5], "lowest"),
        ([1, 3, 5], None),
        ([1, 3], None),
        ([1, 2, 3, None], None),
    ],
)
def test_a_winner_on_the_edge_is_noted(values, side):
    def peaks_at_three(model, X, y):
        return -abs((model.max_depth or 9) - 3)

    grid = {"max_depth": values}
    result = select(DecisionTreeClassifier(), grid, scoring=peaks_at_three).result_
    assert result.on_edge == (("max_depth",) if side else ())
    assert (f"max_depth=3 is the {side}" in " ".join(result.notes)) == bool(side)


def test_it_works_in_a_pipeline_and_in_cross_validate():
    selector = ModelSelector(KNN, NEIGHBOURS, cv=2, n_resamples=0)
    scores = [
        ms.cross_val_score(make_pipeline(StandardScaler(), search), X, y, cv=2)
        for search in (selector, ms.GridSearchCV(KNN, NEIGHBOURS, cv=2))
    ]
    assert_array_equal(*scores)
    assert is_classifier(selector)
    with pytest.raises(NotFittedError):
        selector.predict(X)
    reducer = ModelSelector(PLSRegression(), {"n_components": [1, 2]}, cv=2)
    assert is_regressor(reducer)
    assert make_pipeline(reducer, Ridge()).fit(*regression())[-1].n_features_in_ <= 2


def test_routed_weights_and_groups_reach_it_inside_cross_validate():
    params = {"sample_weight": np.linspace(0.1, 3, 60), "groups": np.arange(60) // 2}
    with config_context(enable_metadata_routing=True):
        model = Ridge().set_fit_request(sample_weight=True)
        scorer = make_scorer(
            lambda y, p, sample_weight: -np.average((y - p) ** 2, weights=sample_weight)
        )
        options = {"scoring": scorer.set_score_request(sample_weight=True)}
        options["cv"] = ms.GroupKFold(2)
        ours = ModelSelector(model, ALPHAS, n_resamples=0, **options)
        found = [
            ms.cross_validate(search, *regression(), params=params, **options)
            for search in (ours, ms.GridSearchCV(model, ALPHAS, **options))
        ]
        ours.fit(*regression(), **params)
        weighted = {"sample_weight": params["sample_weight"]}
        expected = scorer(ours.best_estimator_, *regression(), **weighted)
        assert ours.score(*regression(), **weighted) == expected
    assert_allclose(found[0]["test_score"], found[1]["test_score"])


@pytest.mark.parametrize("cv", [None, 2, ms.KFold(2, shuffle=True)])
def test_as_an_evaluated_model_it_keeps_copies_whole_and_its_metric(cv):
    method = CVMethod(n_folds=2, n_repeats=1)
    selector = ModelSelector(
        KnowsItsGroups(), [{}], method=method, cv=cv, scoring="ber", n_resamples=0
    )
    outer = ErrorEstimator(selector, cv=3, scoring=None, random_state=0)
    groups = np.arange(60) % 20
    assert outer.fit(np.c_[groups, X], y, groups=groups).result_.metric == "ber"
    with pytest.raises(AssertionError, match="both sides"):
        outer.fit(np.c_[groups, X], y)


def test_the_correction_adds_no_fit_and_nothing_is_shared_with_the_caller():
    step, Guesses.n_fits = Guesses(), 0
    grid = {"model": [step], "model__column": [1, 2]}
    selector = select(MODELS, grid)
    assert Guesses.n_fits == 2 * 3 + 1
    assert vars(step) == {"column": 0}
    assert_array_equal(
        pickle.loads(pickle.dumps(selector)).predict(X), selector.predict(X)
    )
    assert_array_equal(selector.classes_, [0, 1])
    assert not hasattr(clone(selector), "best_params_")


def test_a_candidate_that_fails_on_one_split_cannot_win():
    grid = {"value": [X[0, 0], X[:, 0]]}
    with pytest.warns(FitFailedWarning, match="1 of 6 fits failed"):
        selector = select(FailsWithout(), grid, error_score=np.nan)
    assert (selector.best_index_, selector.result_.n_failed) == (1, 1)
    assert np.isnan(selector.cv_results_["mean_test_score"][0])
    assert list(selector.cv_results_["rank_test_score"]) == [2, 1]
    assert "a row is missing" in " ".join(selector.result_.notes)
    with (
        pytest.warns(FitFailedWarning),
        pytest.raises(
            ValueError, match=r"(?s)All 2 candidates failed.*a row is missing"
        ),
    ):
        select(FailsWithout(), {"value": [99, 98]}, error_score=np.nan)


def test_a_candidate_without_a_score_has_failed():
    def scorer(model, X, y):
        return np.nan if model.n_neighbors == 1 else 1.0

    with pytest.raises(ValueError, match="NaN on every split"):
        select(scoring=scorer)
    with pytest.warns(FitFailedWarning, match=r"n_neighbors=1\) has no score"):
        assert select(scoring=scorer, error_score=np.nan).best_index_ == 1


ONE_SE = {"rule": "one_se", "complexity": lambda params: 0}


@pytest.mark.parametrize(
    ("grid", "options", "message"),
    [
        ({}, {}, "param_grid is empty"),
        ([], {}, "param_grid is empty"),
        ({"model": []}, {}, r"\['model'\] is empty"),
        ("C", {}, "must be a dict"),
        ({1: [1]}, {}, "must be names"),
        ({"model": "svc"}, {}, "single value in a list"),
        ([{}, {"verbos": [1]}], {}, "Did you mean 'verbose'"),
        ({"model": [SVC()], "C": [1]}, {}, "Did you mean 'model__C'"),
        (
            {"model": [SVC(), NeverFitted()], "model__C": [1]},
            {"search": "random", "max_candidates": 1},
            "Invalid parameter 'model__C'",
        ),
        ({"model": [NeverFitted(), Ridge()]}, {}, "is a regressor"),
        ([{}], {"rule": "1se"}, "Unknown rule"),
        ([{}], {"rule": "one_se"}, "what simpler means"),
        ([{}], ONE_SE | {"complexity": "C"}, "needs a number for 'C'"),
        ([{}], ONE_SE | {"complexity": lambda params: "low"}, "must return a number"),
        ([{}], ONE_SE | {"method": "resubstitution", "cv": None}, "has none"),
        ([{}], ONE_SE | {"refit": len}, "Drop one"),
        ([{}], {"refit": "f1"}, "Unknown refit='f1'"),
        ([{}], {"refit": None}, "refit must be"),
        ([{}], {"search": "bayes"}, "Unknown search"),
        ([{}], {"max_time": 0}, "max_time"),
        ([{}], {"max_candidates": 0}, "max_candidates"),
        ([{}], {"n_resamples": -1}, "n_resamples"),
        (lambda trial: {}, {}, "needs search='optuna'"),
    ],
)
def test_bad_input_is_refused_before_any_fit(grid, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        select(Pipeline([("model", NeverFitted())]), grid, **options)


def test_compare_search_reads_a_selector_in_its_own_direction():
    cv = ms.RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=0)
    selector = select(cv=cv, scoring=["error", "f1"])
    search = ms.GridSearchCV(KNN, NEIGHBOURS, cv=cv).fit(X, y)
    ours, theirs = (compare_search(s, X, y, control="best") for s in (selector, search))
    assert ours.best == theirs.best
    assert_allclose(ours.pvalues, theirs.pvalues)
    assert compare_search(selector, X, y, scoring="f1").greater_is_better
    with pytest.raises(ValueError, match="fitted on 60 rows"):
        compare_search(selector, X[1:], y[1:])
    with pytest.raises(ValueError, match="does not select by those"):
        compare_search(select(method="oob", cv=Bootstrap(3)), X, y)
    with pytest.raises(NotFittedError):
        compare_search(clone(selector), X, y)


def test_no_edge_is_noted_where_it_means_nothing():
    def deeper_is_better(model, X, y):
        return model.max_depth

    def on_edge(values, scoring=deeper_is_better, **options):
        tree, grid = DecisionTreeClassifier(), {"max_depth": values}
        return select(tree, grid, scoring=scoring, **options).result_.on_edge

    assert on_edge([1, 2, 3]) == ("max_depth",)
    assert on_edge([1, 2, 3, 4], max_candidates=3) == ()
    assert on_edge(randint(1, 1000), search="random", max_candidates=4) == ()
    assert on_edge([1, 2, 3], scoring=lambda model, X, y: model.n_classes_) == ()


def test_a_scorer_that_returns_a_dict_may_call_score():
    def both(model, X, y):
        return {"share": model.predict(X).mean(), "own": model.score(X, y)}

    ours = ModelSelector(KNN, NEIGHBOURS, scoring=both, refit="own", cv=3).fit(X, y)
    plain = ModelSelector(KNN, NEIGHBOURS, cv=3).fit(X, y)
    assert ours.best_score_ == pytest.approx(plain.best_score_)


def test_a_candidate_without_probabilities_is_named():
    with pytest.raises(ValueError, match="which the pipeline's SVC does not provide"):
        select(MODELS, MIXED, scoring="log_loss")


def test_the_refit_stops_early_on_the_latest_times():
    if not has_fit_parameter(GradientBoosting, "X_val"):
        pytest.skip("needs scikit-learn 1.7")
    features, target = regression()
    day = np.random.default_rng(0).permutation(60) // 2
    model = EarlyStopping(GradientBoosting(max_iter=2))
    selector = ModelSelector(model, [{}], cv=ForwardCV(2), n_resamples=0)
    winner = selector.fit(features, target, groups=day).best_estimator_
    assert set(day[winner.validation_rows_]) == {27, 28, 29}


def test_pos_label_reaches_the_search_its_score_and_nested_cv():
    words = np.array(["ill", "well"])[y]
    named = select(data=(X, words), scoring="f1", pos_label="ill")
    coded = select(data=(X, 1 - y), scoring="f1", cv=list(named.record_.plan))
    assert named.result_.pos_label == "ill"
    assert named.best_score_ == pytest.approx(coded.best_score_)
    assert named.score(X, words) == pytest.approx(coded.score(X, 1 - y))
    inner = NestedCV(named, cv=2).fit(X, words).result_
    unset = clone(named).set_params(pos_label=None)
    outer = NestedCV(unset, cv=2, pos_label="ill").fit(X, words).result_
    assert inner.pos_label == outer.pos_label == "ill"
    assert inner.inner_estimate == pytest.approx(outer.inner_estimate)
    assert unset.pos_label is None


@pytest.mark.parametrize("scoring", ["r2", "neg_mean_squared_error"])
def test_with_a_given_cv_unequal_groups_keep_the_scores_of_grid_search(scoring):
    options = {"cv": ms.GroupKFold(3), "scoring": scoring}
    ours, theirs = (
        search.fit(*regression(), groups=np.arange(60) ** 2 // 500).cv_results_
        for search in (
            ModelSelector(Ridge(), ALPHAS, n_resamples=0, **options),
            ms.GridSearchCV(Ridge(), ALPHAS, **options),
        )
    )
    assert_allclose(ours["mean_test_score"], theirs["mean_test_score"])


@pytest.mark.parametrize("is_nested", [False, True])
def test_every_warning_of_a_search_is_in_its_notes(is_nested):
    search = ModelSelector(RidgeCV(cv=ms.KFold(2)), [{}], cv=ForwardCV(2))
    search = NestedCV(search, cv=ForwardCV(2)) if is_nested else search
    with pytest.warns(ReliabilityWarning) as raised:
        result = search.fit(*regression()).result_
    notes = [note for note in result.notes if note.severity == "warning"]
    assert notes
    assert all(any(str(w.message).startswith(n) for n in notes) for w in raised)


def test_nested_cv_reports_an_own_loss_as_a_loss():
    loss = make_scorer(lambda a, b: np.abs(a - b).mean(), greater_is_better=False)
    search = ms.GridSearchCV(Ridge(), {"alpha": [1, 2]}, scoring=loss, cv=2)
    result = NestedCV(search, cv=2).fit(*regression()).result_
    assert not result.greater_is_better
    assert min(result.estimate, result.inner_estimate) > 0
