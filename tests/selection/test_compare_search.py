"""`compare_search`'s default tests predictions, and refits only where it must."""

import pickle
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import model_selection as ms
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.linear_model import Ridge
from sklearn.metrics import make_scorer, mean_absolute_error, r2_score
from sklearn.tree import ExtraTreeClassifier

from sklearn_evalkit import Bootstrap, ModelComparison, ModelSelector, compare_search
from sklearn_evalkit._selection import _compare_search
from sklearn_evalkit.exceptions import ReliabilityWarning
from sklearn_evalkit.simulation import GaussianClasses
from tests.samples import regression
from tests.selection.models import Guesses, coin_flips

X, y = coin_flips(120, 4)
X[:, 0] += 3 * y - 1.5
X[:, 1] = X[:, 0]
GRID = {"column": [0, 1, 2, 3]}
CV = ms.RepeatedStratifiedKFold(n_splits=4, n_repeats=2, random_state=0)
ALPHAS = {"alpha": [0.1, 30, 1000]}


def counting_fits(*arguments, **options):
    Guesses.n_fits = 0
    return compare_search(*arguments, **options), Guesses.n_fits


def codes(result):
    return {note.code for note in result.notes}


def test_models_that_trade_one_class_for_the_other_are_not_called_different():
    # They are equal by symmetry. Their split scores alone differ a quarter of the time.
    grid, n_found = {"priors": [[0.75, 0.25], [0.25, 0.75]]}, 0
    for seed in range(20):
        data = GaussianClasses(n_features=4, distance=0.7)(250, seed)
        search = ModelSelector(LDA(), grid, n_resamples=0, random_state=0).fit(*data)
        n_found += compare_search(search, *data).beats.any()
    assert n_found <= 2


@pytest.mark.parametrize("scoring", ["accuracy", "roc_auc"])
@pytest.mark.parametrize(
    "cv", [CV, ms.TimeSeriesSplit(4), Bootstrap(9, random_state=0)]
)
def test_the_default_is_the_test_of_model_comparison(cv, scoring):
    search = ms.GridSearchCV(Guesses(), GRID, cv=cv, scoring=scoring).fit(X, y)
    models = {f"column={k}": Guesses(k) for k in GRID["column"]}
    expected = ModelComparison(models, cv=cv, scoring=scoring).fit(X, y).result_
    result = compare_search(search, X, y, n_jobs=1)
    assert_allclose(result.pvalues, expected.pvalues, rtol=1e-6)
    assert result.indistinguishable == ("column=1",)


def test_only_candidates_that_may_differ_are_refitted():
    search = ms.GridSearchCV(Guesses(), GRID, cv=CV).fit(X, y)
    result, n_fits = counting_fits(search, X, y, control=0)
    assert n_fits == 3 * 8
    assert result.beats[0].tolist() == [False, False, True, True]
    flat = ms.GridSearchCV(Guesses(), {"column": [2, 3]}, cv=CV).fit(X, y)
    result, n_fits = counting_fits(flat, X, y)
    assert (n_fits, result.beats.any(), codes(result)) == (0, False, {"not_refitted"})


@pytest.mark.parametrize("options", [{"cv": CV}, {"scoring": "f1"}])
def test_a_selector_has_its_predictions_until_it_is_pickled(options):
    selector = ModelSelector(Guesses(), GRID, random_state=0, **options).fit(X, y)
    kept, n_fits = counting_fits(selector, X, y)
    assert n_fits == 0
    assert_allclose(kept.mean_scores, selector.cv_results_["mean_test_score"])
    again, n_fits = counting_fits(pickle.loads(pickle.dumps(selector)), X, y)
    assert n_fits == 3 * selector.n_splits_
    assert_allclose(again.pvalues, kept.pvalues)
    with pytest.raises(ValueError, match="y differs"):
        compare_search(selector, X, y[::-1])


def test_a_selector_remembers_its_groups_weights_and_seed():
    metadata = {"groups": np.arange(120) // 2, "sample_weight": 1 + np.arange(120) % 3}
    selector = ModelSelector(ExtraTreeClassifier(), {"max_depth": [1, None]})
    selector.set_params(scoring="f1", cv="2x4").fit(X, y, **metadata)
    result = compare_search(pickle.loads(pickle.dumps(selector)), X, y)
    assert_allclose(result.mean_scores, selector.cv_results_["mean_test_score"])


def test_a_mean_keeps_the_scores_and_the_best_of_the_search():
    data, loss = regression(), make_scorer(mean_absolute_error, greater_is_better=False)
    search = ms.GridSearchCV(Ridge(), ALPHAS, scoring=loss).fit(*data)
    result = compare_search(search, *data)
    assert_allclose(abs(result.mean_scores), -search.cv_results_["mean_test_score"])
    assert result.models.index(result.best) == search.best_index_
    assert result.beats[0, 2]
    assert "scores_are_pooled" not in codes(result)


def test_a_ratio_is_pooled_unless_the_method_is_named():
    X, y = regression()
    search = ms.GridSearchCV(Ridge(), ALPHAS).fit(X, y)
    result = compare_search(search, X, y)
    pooled = r2_score(y, ms.cross_val_predict(Ridge(1000), X, y))
    assert result.mean_scores[2] == pytest.approx(pooled)
    assert "scores_are_pooled" in codes(result)
    named = compare_search(search, X, y, method="conservative_t")
    assert_allclose(named.mean_scores, search.cv_results_["mean_test_score"])


def test_unseeded_splits_are_drawn_again_for_every_candidate():
    cv = ms.KFold(8, shuffle=True, random_state=1)
    search = ms.GridSearchCV(Guesses(), GRID, cv=cv).fit(X, y)
    cv.random_state = None
    result, n_fits = counting_fits(search, X, y, control=0)
    assert n_fits == 4 * 8
    assert_allclose(result.scores[0], result.scores[1])
    assert "refit_is_not_repeatable" in codes(result)


def test_forgotten_fit_parameters_are_warned_of():
    data, weights = regression(), np.geomspace(0.01, 10, 60)
    scorer = make_scorer(lambda a, b: -np.mean(abs(a - b)))
    search = ms.GridSearchCV(
        Ridge(solver="svd", random_state=0), ALPHAS, scoring=scorer
    )
    with warnings.catch_warnings(action="ignore"):  # that the scorer takes no weights
        search.fit(*data, sample_weight=weights)
    with pytest.warns(ReliabilityWarning, match="sample_weight and params"):
        compare_search(search, *data)
    result = compare_search(search, *data, params={"sample_weight": weights})
    assert_allclose(result.mean_scores, search.cv_results_["mean_test_score"])


def test_choosing_the_best_as_the_control_counts_every_pair(monkeypatch):
    selector = ModelSelector(Guesses(), GRID, cv=CV).fit(X, y)
    fixed, chosen = (
        compare_search(selector, X, y, control=control, correction="bonferroni")
        for control in (0, "best")
    )
    assert_allclose(chosen.pvalues[0, 2:], fixed.pvalues[0, 2:] * 6 / 3)
    monkeypatch.setattr(_compare_search, "_MAX_CANDIDATES_FOR_ALL_PAIRS", 3)
    many = compare_search(selector, X, y, correction="bonferroni")
    assert_allclose(many.pvalues, chosen.pvalues)
    assert "only_against_best" in codes(many)
