"""Random and Optuna searches, their budgets, and the default space."""

import itertools
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.base import clone, is_classifier
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import Ridge
from sklearn.model_selection import ParameterGrid, RandomizedSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline

from sklearn_evalkit import ModelSelector, default_search_space
from sklearn_evalkit._selection import _optimisers
from tests.samples import regression

X, y = regression()
ALPHA = {"alpha": stats.loguniform(1e-3, 1e6)}


def select(grid=ALPHA, estimator=None, **options):
    options = {"cv": 2, "random_state": 0, "n_resamples": 10} | options
    return ModelSelector(estimator or Ridge(), grid, **options).fit(X, y)


@pytest.fixture
def optuna():
    return pytest.importorskip("optuna")


def test_random_search_tries_the_candidates_of_scikit_learn():
    ours = select(search="random", max_candidates=4)
    theirs = RandomizedSearchCV(Ridge(), ALPHA, n_iter=4, cv=2, random_state=0).fit(
        X, y
    )
    assert ours.cv_results_["params"] == theirs.cv_results_["params"]
    assert_allclose(*(s.cv_results_["mean_test_score"] for s in (ours, theirs)))
    assert select({"alpha": [1, 2]}, search="random").result_.n_candidates == 2
    with pytest.raises(ValueError, match="use search='optuna' or search='random'"):
        select()


def test_a_budget_cuts_a_grid_and_says_so(capsys):
    result = select({"alpha": [1, 2, 3]}, max_candidates=2, verbose=1).result_
    assert "2 of 3 candidates" in repr(result)
    assert "budget ran out" in " ".join(result.notes)
    assert "2/2" in capsys.readouterr().err


@pytest.mark.parametrize("search", ["random", "optuna"])
def test_no_candidate_starts_after_the_time_is_up(search, monkeypatch):
    if search == "optuna":
        pytest.importorskip("optuna")
    ticks, now = itertools.count(1), [0]

    def takes_half_a_second(model, X, y):
        if isinstance(model, Ridge):
            now[0] = next(ticks) / 2
        return -model.alpha

    monkeypatch.setattr(_optimisers.Optimiser, "_elapsed", lambda self: now[0])
    selector = select(search=search, max_time=11.5, scoring=takes_half_a_second)
    assert selector.result_.n_candidates == 12


@pytest.mark.parametrize("scoring", ["mse", "r2"])
def test_optuna_homes_in_whatever_the_direction(optuna, scoring):
    sampler = optuna.samplers.TPESampler(n_startup_trials=5, seed=0)
    selector = select(search=sampler, max_candidates=14, scoring=scoring)
    assert np.median(selector.cv_results_["param_alpha"].data[5:]) < 3
    assert "NestedCV" in " ".join(selector.result_.notes)
    again = select(search=sampler, max_candidates=2, scoring=scoring)
    assert again.cv_results_["params"] == selector.cv_results_["params"][:2]


def test_optuna_searches_a_conditional_space_without_repeats(optuna):
    spaces = optuna.distributions
    space = [
        {"m": [Ridge()], "m__alpha": spaces.FloatDistribution(1, 2, step=1)},
        {
            "m": [KNeighborsRegressor()],
            "m__n_neighbors": stats.randint(1, 3),
            "m__p": spaces.IntDistribution(1, 1),
            "m__weights": spaces.CategoricalDistribution(["uniform"]),
        },
    ]
    pipeline = Pipeline([("m", Ridge())])
    selector = select(space, pipeline, search=optuna.samplers.RandomSampler(0))
    table = selector.cv_results_
    assert sorted(table["param_m__alpha"].compressed()) == [1, 2]
    assert sorted(table["param_m__n_neighbors"].compressed()) == [1, 2]
    assert "sampler chose" not in " ".join(selector.result_.notes)
    with pytest.raises(ValueError, match="use search='optuna'"):
        select(space, pipeline, search="random")


@pytest.mark.usefixtures("optuna")
def test_optuna_takes_a_function_and_survives_failures():
    def space(trial):
        return {"alpha": trial.suggest_categorical("choice", [-1.0, 1.0, 1e4])}

    with pytest.warns(FitFailedWarning):
        selector = select(space, search="optuna", max_candidates=3, error_score=np.nan)
    assert (selector.best_params_, selector.result_.n_failed) == ({"alpha": 1}, 1)
    with pytest.raises(TypeError, match="must return a dict"):
        select(lambda trial: None, search="optuna")


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_each_default_learner_takes_a_messy_table(task):
    pandas = pytest.importorskip("pandas")
    target = (np.arange(60) % 3 == 2) * 1  # only a missing word gives it away
    target[0] = 1  # and one error keeps the interval from being degenerate
    table = pandas.DataFrame(X).add_prefix("x").assign(constant=1.0)
    table["word"] = np.array(["a", "b", None])[np.arange(60) % 3]
    table["text"] = table["word"].astype("string")
    table["level"] = pandas.Categorical(np.minimum(np.arange(60), 2))
    table["count"] = pandas.array([None, *range(59)], dtype="Int64")
    table.iloc[::7, 0] = np.nan
    pipeline, space = default_search_space(task)
    assert len(ParameterGrid(space)) == 48
    assert is_classifier(pipeline) == (task == "classification")
    space = [
        {name: values[1:2] or values for name, values in grid.items()} for grid in space
    ]
    space[3]["model__n_estimators"], space[4]["model__max_iter"] = [3], [3]
    selector = ModelSelector(pipeline, space, cv=2, random_state=0).fit(table, target)
    assert selector.result_.estimate > 0.8
    assert "categories__word_a" in selector.best_estimator_[0].get_feature_names_out()


def test_the_default_selection_keeps_the_informative_half():
    pipeline, _ = default_search_space("regression")
    features = np.c_[np.zeros(60), y, X[::-1, 0], y + X[:, 0]]
    pipeline.set_params(select__percentile=50).fit(features, y)
    assert list(pipeline["select"].get_support()) == [False, True, False, True]
    with pytest.raises(ValueError, match="Did you mean 'regression'"):
        default_search_space("regressor")


def test_numbers_stored_as_objects_stay_numbers():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame({"dose": [1.0, pd.NA, 2, 6], "arm": list("abab"), "age": 3})
    encoded = default_search_space("regression")[0]["encode"].fit_transform(frame)
    assert encoded[:, 2:].tolist() == [[1, 3], [2, 3], [2, 3], [6, 3]]


@pytest.mark.parametrize(
    "kind", ["arrow", "sparse", "decimal", "objects", "polars", "arrow table"]
)
def test_numbers_of_any_storage_stay_numbers(kind):
    pd, pa = pytest.importorskip("pandas"), pytest.importorskip("pyarrow")
    frame = pd.DataFrame({"dose": [1.5, None, 2, 6], "arm": list("abab")})
    decimals = frame.astype({"dose": pd.ArrowDtype(pa.decimal128(10, 3))})
    table = {
        "arrow": lambda: frame.convert_dtypes(dtype_backend="pyarrow"),
        "sparse": lambda: frame.astype({"dose": pd.SparseDtype(float, 2)}),
        "decimal": lambda: decimals,
        "objects": lambda: decimals.astype(object),
        "polars": lambda: pytest.importorskip("polars").from_pandas(decimals),
        "arrow table": lambda: pa.table(decimals),
    }[kind]()
    encoded = default_search_space("regression")[0]["encode"].fit_transform(table)
    assert encoded.tolist() == [[1, 0, 1.5], [0, 1, 2], [1, 0, 2], [0, 1, 6]]


def tried(selector, name):
    return sorted(params[name] for params in selector.cv_results_["params"])


@pytest.mark.parametrize("values", [[0.5, 1, 2, 3], np.arange(4), ALPHA["alpha"]])
def test_a_grid_sampler_tries_the_values_that_it_names(optuna, values):
    sampler = optuna.samplers.GridSampler({"alpha": [1, 2]})
    assert tried(select({"alpha": values}, search=sampler), "alpha") == [1, 2]


@pytest.mark.filterwarnings("ignore:.*(experimental|persistent storage)")
def test_a_sampler_may_name_steps_and_fix_a_value_in_every_branch(optuna):
    samplers, pipeline = optuna.samplers, Pipeline([("m", Ridge())])
    steps = {"m": [Ridge(5), KNeighborsRegressor()]}
    selector = select(steps, pipeline, search=samplers.GridSampler(steps))
    assert sorted(map(repr, selector.cv_results_["param_m"])) == sorted(
        map(repr, steps["m"])
    )
    space = [ALPHA | {"tol": [0.1]}, {"alpha": [7, 0.5], "tol": [0.2]}]
    fixed = samplers.PartialFixedSampler({"alpha": 0.5}, samplers.RandomSampler(0))
    selector = select(space, search=fixed)
    assert (tried(selector, "alpha"), tried(selector, "tol")) == ([0.5] * 2, [0.1, 0.2])


@pytest.mark.parametrize(
    ("named", "message"),
    [
        ({"alpha": [7], "tol": [1]}, "alpha=7, which param_grid does not list"),
        ({"alfa": [1]}, "names 'alfa', but"),
        ({"alpha": [1]}, "values for all its names"),
    ],
)
def test_a_sampler_that_does_not_fit_the_space_is_refused(optuna, named, message):
    with pytest.raises(ValueError, match=message):
        select({"alpha": [1, 2], "tol": [1]}, search=optuna.samplers.GridSampler(named))


@pytest.mark.filterwarnings("ignore:.*experimental")
@pytest.mark.parametrize("name", ["NSGAIISampler", "NSGAIIISampler"])
def test_genetic_samplers_are_copied_cloned_and_pickled(optuna, name):
    sampler = getattr(optuna.samplers, name)(population_size=2, seed=0)
    unfitted = ModelSelector(Ridge(), ALPHA, search=sampler, max_candidates=4, cv=2)
    copies = [clone(unfitted), pickle.loads(pickle.dumps(unfitted)), unfitted, unfitted]
    first, *others = (tried(selector.fit(X, y), "alpha") for selector in copies)
    assert len(set(first)) == 4
    assert others == [first] * 3


@pytest.mark.parametrize("values", [[0.1, 0.5, 2.5], [1.0, 2.0, 4.0], [1, 2, 4]])
def test_optuna_keeps_the_values_of_a_discrete_distribution(values, optuna):
    space = {"alpha": stats.rv_discrete(values=(values, [0.3, 0.3, 0.4]))}
    table = select(space, search="optuna", max_candidates=3).cv_results_
    tried = [params["alpha"] for params in table["params"]]
    assert sorted(tried) == values
    assert {type(value) for value in tried} == {type(values[0])}
