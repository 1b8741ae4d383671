"""A race spares the fits of clear losers, and is otherwise the plain search."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import RepeatedKFold

from sklearn_evalkit import ModelSelector, compare_search
from sklearn_evalkit._selection import _race, _trials
from sklearn_evalkit.simulation import GaussianClasses

from .models import Guesses, coin_flips

X, y = coin_flips(100, 6)
X[:, :2] += 3 * y[:, None] - 1.5
GRID = {"column": range(6)}
CV = RepeatedKFold(n_splits=5, n_repeats=6, random_state=0)


def select(search, model=None, grid=GRID, target=y, **options):
    options = {"cv": CV, "random_state": 0, "refit": False, **options}
    return ModelSelector(model or Guesses(), grid, search=search, **options).fit(
        X, target
    )


@pytest.mark.parametrize("pool_bytes", [2**28, 1])
def test_losers_are_spared_and_the_rest_is_the_grid_search(pool_bytes, monkeypatch):
    monkeypatch.setattr(_trials, "_POOL_BYTES", pool_bytes)
    grid = select("grid")
    Guesses.n_fits = 0
    race = select("race")
    table, whole = race.cv_results_, grid.cv_results_
    assert table["n_splits"][2:].tolist() == [10] * 4
    assert Guesses.n_fits == table["n_splits"].sum()
    assert (race.best_index_, race.best_score_) == (grid.best_index_, grid.best_score_)
    assert_array_equal(table["split9_test_score"], whole["split9_test_score"])
    assert np.isnan(table["split10_test_score"][2:]).all()
    assert table["rank_test_score"][race.best_index_] == 1
    assert_array_equal(race.record_.score(), grid.record_.score())
    assert "dropped early" in repr(race.result_)


def test_dropped_candidates_still_count_in_the_correction():
    # These predictions are the same in every repeat, so one repeat says it all.
    options = {"target": np.random.default_rng(3).permutation(y), "cv": None}
    race, grid = select("race", **options), select("grid", **options)
    assert race.cv_results_["n_splits"].min() < 100
    assert_allclose(race.result_.estimate, grid.result_.estimate, atol=1e-3)


def test_a_slope_is_raced_on_whole_repeats():
    # A small fold's slope is too large, which favours the model with the smaller one.
    data = GaussianClasses(n_features=8, prevalence=0.35, distance=1.5)(200, 4)
    options = {"scoring": "calibration_slope", "n_resamples": 0, "random_state": 0}
    space = {"C": [0.01, 0.3, 1]}
    race, grid = (
        ModelSelector(LogisticRegression(), space, search=search, **options).fit(*data)
        for search in ("race", "grid")
    )
    assert race.best_params_ == grid.best_params_ == {"C": 0.3}
    assert race.cv_results_["n_splits"].tolist() == [40, 100, 40]


def test_a_loser_is_one_that_scipys_paired_test_rejects():
    scores = (
        np.random.default_rng(0).normal(size=(40, 10)) + np.linspace(0, 2, 40)[:, None]
    )
    leader = scores[scores.mean(axis=1).argmax()]
    with np.errstate(invalid="ignore"):
        test = stats.ttest_rel(leader[None], scores, axis=1, alternative="greater")
    expected = np.flatnonzero(test.pvalue < 0.01).tolist()
    assert 5 < len(expected) < 35
    running = {i: _race.RaceStanding(row.mean(), row) for i, row in enumerate(scores)}
    assert _race._losers(running, _race._NO_SCORE) == expected


def test_draws_from_a_distribution_and_a_loss():
    options = {"max_candidates": 6, "scoring": "rmse", "target": X[:, 0]}
    space = {"alpha": stats.loguniform(1e-2, 1e4)}
    race, drawn = (select(s, Ridge(), space, **options) for s in ("race", "random"))
    assert race.best_params_ == drawn.best_params_
    assert race.best_score_ == pytest.approx(drawn.best_score_)


def test_a_failed_candidate_leaves_at_once():
    with pytest.warns(Warning, match="fits failed"):
        race = select("race", grid={"column": [9, 0, 3]}, error_score=np.nan)
    assert (race.best_index_, race.result_.n_failed) == (1, 1)
    assert race.cv_results_["rank_test_score"].tolist() == [3, 1, 2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cv": 5}, "needs method='cv' on repeated folds"),
        ({"cv": None, "method": ".632"}, "needs method='cv' on repeated folds"),
        ({"rule": "one_se", "complexity": "column"}, "drops them"),
        ({"refit": lambda results: 5}, "lose a race"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        select("race", **options)


def test_the_candidates_of_a_race_are_not_compared():
    with pytest.raises(ValueError, match="not paired"):
        compare_search(select("race"), X, y)


def test_a_race_resumes_from_a_checkpoint(tmp_path):
    first = select("race", checkpoint=tmp_path)
    Guesses.n_fits = 0
    again = select("race", checkpoint=tmp_path)
    # One fit in each lap of each candidate shows that its code is unchanged.
    assert Guesses.n_fits == 4 * 1 + 2 * 3
    assert_array_equal(*(s.cv_results_["mean_test_score"] for s in (first, again)))


def race_and_grid(estimator, space, data, groups=None, **options):
    options = {"random_state": 0, "refit": False, "n_resamples": 0, **options}
    return (
        ModelSelector(estimator, space, search=search, **options).fit(
            *data, groups=groups
        )
        for search in ("race", "grid")
    )


def test_a_race_judges_by_the_pooled_ratio_that_picks_the_winner():
    # The cautious model predicts no positive in many folds, whose PPV counts as 0.
    data = GaussianClasses(n_features=3, prevalence=0.2, distance=1.6)(200, 3)
    space = {"priors": [[0.7, 0.3], [0.95, 0.05]]}
    race, grid = race_and_grid(LDA(), space, data, scoring="ppv")
    folds = [grid.cv_results_[f"split{i}_test_score"] for i in range(10)]
    assert np.mean(folds, axis=0).argmax() != grid.best_index_
    assert (race.best_index_, race.best_score_) == (grid.best_index_, grid.best_score_)


def test_a_race_counts_rows_equally_as_the_winners_score_does():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(40), [400] * 2 + [10] * 38)
    X = rng.normal(size=(len(groups), 1))
    y = np.where(groups < 2, 2, 0) * X[:, 0] + rng.normal(size=len(groups))
    space = {"alpha": [1, 1e5]}
    race, grid = race_and_grid(Ridge(), space, (X, y), groups, scoring="mse")
    assert race.best_params_ == grid.best_params_ == {"alpha": 1}


def test_on_large_data_the_default_makes_at_most_ten_fits_and_can_still_race():
    X, y = coin_flips(2000, 3)
    X[:, 0] += y - 0.5
    race, grid = race_and_grid(Guesses(), {"column": [0, 1, 2]}, (X, y))
    assert grid.n_splits_ == 10
    assert race.cv_results_["n_splits"].tolist() == [10, 5, 5]


def test_the_winners_interval_is_the_same_after_a_race():
    space = {"alpha": [1, 1e5]}
    data = X[:, 1:], np.exp(X[:, 0] / 2)
    options = {"scoring": "mae", "n_resamples": 20}
    race, grid = race_and_grid(Ridge(), space, data, **options)
    assert race.record_.training_sample is not None
    assert_allclose(*(np.ptp(s.result_.confidence_interval) for s in (race, grid)))
