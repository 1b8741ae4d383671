"""Candidates that a grid's shortcut answers get what their own fits would give."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import clone, ensemble
from sklearn.base import is_classifier
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNet, Lasso, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sklearn_evalkit._fit.shortcuts._grids import GRIDS
from sklearn_evalkit._fit.shortcuts._propose import FAMILIES

from .refit import make_pairs, same_as_refitting, together
from .test_exactness import HAZARDS, make_case

rng = np.random.default_rng(0)
X = rng.gamma(3, size=(60, 4))
VALUES = X[:, 0] + rng.normal(size=60)
LABELS = np.digitize(VALUES, [2, 4])

FOREST = {"max_samples": [None, 0.6], "bootstrap": [True], "max_features": [1]}
BOOSTING = {"subsample": [1.0, 0.7], "n_iter_no_change": [None, 1], "tol": [0.3]}
HISTOGRAM = {"early_stopping": [False, True], "n_iter_no_change": [1], "tol": [0.3]}
HISTOGRAM |= {"min_samples_leaf": [3], "max_features": [1.0, 0.5]}
WEIGHTS = {"class_weight": [None, "balanced"]}
ENSEMBLES = {
    ensemble.RandomForestClassifier: FOREST
    | {"class_weight": [None, "balanced_subsample"]},
    ensemble.RandomForestRegressor: FOREST,
    ensemble.ExtraTreesClassifier: FOREST | WEIGHTS,
    ensemble.ExtraTreesRegressor: FOREST,
    ensemble.GradientBoostingClassifier: BOOSTING,
    ensemble.GradientBoostingRegressor: BOOSTING | {"loss": ["squared_error", "huber"]},
    ensemble.HistGradientBoostingClassifier: HISTOGRAM | WEIGHTS,
    ensemble.HistGradientBoostingRegressor: HISTOGRAM,
}


def vary(model, name, values):
    return [clone(model).set_params(**{name: value}) for value in values]


def target(model):
    return LABELS if is_classifier(model) else VALUES


@pytest.mark.parametrize(
    "kind",
    [
        k
        for k, g in GRIDS.items()
        if g.name == "first members" and not isinstance(k, str)
    ],
)
@settings(max_examples=2)
@given(seed=st.integers(0, 2**32 - 1))
def test_first_members_equal_a_smaller_ensemble(kind, seed):
    rng = np.random.default_rng(seed)
    options = {k: v[rng.integers(len(v))] for k, v in ENSEMBLES[kind].items()}
    model = kind(**options, random_state=rng.choice([None, 0]))
    y = target(model) > 1 if is_classifier(model) and rng.integers(2) else target(model)
    weights = rng.choice([None, 1]) and 1 + rng.random(60)
    models = vary(model, GRIDS[kind].size, [3, 4, 1])
    cv = make_pairs("kfold", 60, rng, 2)
    records = same_as_refitting(models, X, y, cv=cv, sample_weight=weights)
    assert [record.n_fits for record in records] == [0, 2, 1]
    assert (records[0].path, records[0].path_reason) == ("first members", "")


@pytest.mark.parametrize(
    ("package", "name", "options", "applies"),
    [
        ("lightgbm", "LGBMClassifier", {"subsample": 0.7, "subsample_freq": 1}, True),
        ("lightgbm", "LGBMRegressor", {}, True),
        ("lightgbm", "LGBMRegressor", {"boosting_type": "dart"}, False),
        ("lightgbm", "LGBMRegressor", {"boosting": "dart"}, False),
        ("xgboost", "XGBClassifier", {"subsample": 0.7}, True),
        ("xgboost", "XGBRegressor", {"num_parallel_tree": 2}, True),
        ("xgboost", "XGBRegressor", {"rate_drop": 0.5}, False),
    ],
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_other_libraries(package, name, options, applies):
    kind = getattr(pytest.importorskip(package), name)
    quiet = {"verbose": -1, "min_child_samples": 3} if package == "lightgbm" else {}
    models = vary(kind(n_jobs=1, **quiet, **options), "n_estimators", [2, 3, 5])
    records = same_as_refitting(models, X, target(models[0]), cv=2)
    assert records[1].n_fits == (0 if applies else 2)
    assert ("later trees" in records[1].path_reason) != applies


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_lightgbm_rounds_that_add_no_tree_still_count():
    options = {"colsample_bytree": 0.25, "min_split_gain": 20, "min_child_samples": 3}
    kind = pytest.importorskip("lightgbm").LGBMRegressor
    model = kind(n_jobs=1, verbose=-1, random_state=0, **options)
    models = vary(model, "n_estimators", [1, 4, 9, 30])
    assert "added no tree" in same_as_refitting(models, X, VALUES)[1].path_reason


def test_a_shortcut_that_a_real_fit_belies_is_dropped(monkeypatch):
    kind = ensemble.ExtraTreesRegressor
    wrong = lambda models, fold: [{"predict": 0.0 * fold.queried}] * len(models)  # noqa: E731
    monkeypatch.setitem(GRIDS, kind, replace(GRIDS[kind], answer=wrong))
    records = same_as_refitting(vary(kind(), "n_estimators", [1, 2, 3]), X, VALUES)
    assert [record.n_fits for record in records] == [3, 3, 3]
    assert "disagreed with a real fit" in records[1].path_reason


@settings(max_examples=15)
@given(
    kind=st.sampled_from([kind for kind in FAMILIES if kind in GRIDS]),
    hazards=st.lists(st.sampled_from(HAZARDS), max_size=2, unique=True),
    seed=st.integers(0, 2**32 - 1),
)
@pytest.mark.filterwarnings("ignore")
def test_a_family_takes_over_from_any_first_step(kind, hazards, seed):
    rng = np.random.default_rng(seed)
    model, features, y = make_case(kind, hazards, rng)
    models = [
        make_pipeline(
            FunctionTransformer(np.abs),
            clone(model[-1] if hasattr(model, "steps") else model),
        )
    ] * GRIDS[kind].least
    cv = make_pairs("bootstrap", len(y), rng, 2)
    same_as_refitting(models, features, y, cv=cv, error_score=np.nan)


def test_a_grid_behind_any_step_needs_one_fit():
    model = make_pipeline(PCA(2), KNeighborsRegressor())
    models = vary(model, "kneighborsregressor__n_neighbors", [1, 3, 9])
    records = same_as_refitting(models, X, VALUES)
    assert [record.n_fits for record in records] == [1, 0, 0]
    assert records[0].path == "shared steps and neighbour ordering"


SOLVERS = {
    Lasso: (
        "alpha",
        [1e-3, 0.03, 1.0, 1e3],
        {"positive": [False, False, True], "fit_intercept": [True, True, False]},
    ),
    ElasticNet: (
        "alpha",
        [1e-3, 0.03, 1.0],
        {"l1_ratio": [0.01, 0.5], "tol": [1e-4, 1e-7], "max_iter": [1000, 5]},
    ),
    PLSRegression: ("n_components", [1, 2, 3, 4], {"scale": [True, False]}),
}


def make_grid_case(kind, hazards, rng):
    name, values, options = SOLVERS[kind]
    _, features, y = make_case(Ridge, hazards, rng)
    model = kind(**{k: v[rng.integers(len(v))] for k, v in options.items()})
    if kind is PLSRegression:
        values = values[: features.shape[1]]
        y = np.column_stack([y, rng.normal(size=len(y))]) if rng.integers(2) else y
    return vary(model, name, values), features, y


@pytest.mark.parametrize("kind", SOLVERS)
@settings(max_examples=10)
@given(
    hazards=st.lists(st.sampled_from(HAZARDS), max_size=3, unique=True),
    design=st.sampled_from(["kfold", "bootstrap"]),
    seed=st.integers(0, 2**32 - 1),
)
@pytest.mark.filterwarnings("ignore")
def test_a_solver_grid_equals_refitting(kind, hazards, design, seed):
    rng = np.random.default_rng(seed)
    models, features, y = make_grid_case(kind, hazards, rng)
    cv = make_pairs(design, len(y), rng, 2)
    options = {"scoring": "error" if y.ndim == 1 else "r2", "error_score": np.nan}
    records = same_as_refitting(models, features, y, cv=cv, **options)
    assert not any("disagreed" in record.path_reason for record in records)


@pytest.mark.parametrize("kind", SOLVERS)
def test_ordinary_data_needs_only_the_check(kind):
    models = vary(kind(), *SOLVERS[kind][:2])
    records = same_as_refitting(models, X, target(kind()))
    assert [record.n_fits for record in records[:2]] == [1, 0]
    assert records[1].path == GRIDS[kind].name


@pytest.mark.parametrize(
    ("shape", "n_fits"), [((300, 140), 0), ((30, 50), 0), ((90, 600), 3)]
)
def test_a_lasso_grid_on_many_features(shape, n_fits):
    features = np.random.default_rng(0).normal(size=shape)
    features[:, 1], features[:, 2] = features[:, 0] + features[:, 3], 0
    models = vary(Lasso(), "alpha", [1, 0.1])
    records = same_as_refitting(models, features, features[:, :6].sum(axis=1))
    assert records[1].n_fits == n_fits


def test_a_penalty_that_does_not_converge_is_fitted_and_warns():
    models = vary(Lasso(max_iter=3), "alpha", [99, 50, 1e-3])
    with pytest.warns(ConvergenceWarning):
        records = together(models, np.c_[X, X + np.sin(X) / 9], VALUES)
    assert [record.n_fits for record in records] == [1, 0, 3]
    assert "does not converge" in records[2].path_reason


@pytest.mark.parametrize("alpha", [0.003, 0.01, 0.03])
def test_a_penalty_that_only_just_stops_is_fitted(alpha):
    features = np.c_[X, X + np.sin(X)]
    first, second = np.split(np.arange(60), 2)

    def rounds(tol):
        return Lasso(alpha, tol=tol).fit(features[second], VALUES[second]).n_iter_

    tight, loose = 1e-3, 1e-2
    for _ in range(40):
        middle = (tight + loose) / 2
        is_tight = rounds(middle) > rounds(loose)
        tight, loose = (middle, loose) if is_tight else (tight, middle)
    models = vary(Lasso(tol=loose), "alpha", [1, alpha])
    cv = [(first, second), (second, first)]
    records = same_as_refitting(models, features, VALUES, cv=cv)
    assert records[1].n_fits == 1
    assert "another round" in records[1].path_reason


def test_no_grid_draws_from_the_global_generator():
    before = np.random.get_state()[2]  # noqa: NPY002
    assert together(vary(Lasso(), *SOLVERS[Lasso][:2]), X, VALUES)[1].n_fits == 0
    assert np.random.get_state()[2] == before  # noqa: NPY002


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.FitFailedWarning")
def test_test_rows_with_other_columns_fail_as_in_a_real_fit():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"dose": X[:, 0], "site": [*"ab" * 20, *"ac" * 10]})
    model = make_pipeline(FunctionTransformer(pandas.get_dummies), Lasso())
    first, second, third = np.split(np.arange(60), 3)
    options = {"cv": [(first, second), (first, third)], "error_score": np.nan}
    models = vary(model, "lasso__alpha", [0.1, 0.2])
    records = same_as_refitting(models, frame, VALUES, **options)
    assert list(records[1].errors) == [1]
