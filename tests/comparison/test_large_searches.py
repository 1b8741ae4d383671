"""`compare_search` on halving searches, and on many candidates at once."""

import numpy as np
import pytest
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.model_selection import GridSearchCV, HalvingGridSearchCV, RepeatedKFold
from sklearn.neighbors import KNeighborsClassifier

from sklearn_evalkit import compare_search, stats
from sklearn_evalkit._comparison._pair_table import PairTable
from tests.samples import classification

X, y = classification(180, flip_y=0.1)
MODEL = KNeighborsClassifier()


@pytest.fixture(scope="module")
def search():
    """With equal candidates, and one that always fails."""
    grid = {"n_neighbors": [1, 5, 100, 999], "leaf_size": [10, 30]}
    cv = RepeatedKFold(n_splits=3, n_repeats=2, random_state=0)
    with pytest.warns(UserWarning, match="failed|non-finite"):
        return GridSearchCV(MODEL, grid, cv=cv).fit(X, y)


@pytest.mark.filterwarnings("ignore::sklearn_evalkit.exceptions.ReliabilityWarning")
@pytest.mark.parametrize("control", [None, 1])
@pytest.mark.parametrize("method", ["corrected_t", "conservative_t", "kfold_t"])
def test_pairs_in_bulk_get_the_numbers_of_one_at_a_time(
    search, method, control, monkeypatch
):
    tested, test = [], PairTable._test
    monkeypatch.setattr(PairTable, "_test", lambda *a: tested.append(a) or test(*a))
    found = compare_search(search, X, y, method=method, control=control)
    assert len(tested) == 2
    monkeypatch.setattr(PairTable, "_takes_bulk", lambda *_: False)
    expected = compare_search(search, X, y, method=method, control=control)
    for name in ("pvalues", "differences", "confidence_intervals", "beats"):
        np.testing.assert_allclose(
            getattr(found, name), getattr(expected, name), atol=1e-12
        )
    assert found.notes == expected.notes


@pytest.mark.parametrize(("n_candidates", "iteration"), [(6, 1), (9, 1), (2, 0)])
def test_a_halving_search_compares_candidates_of_one_iteration(n_candidates, iteration):
    grid = {"n_neighbors": list(range(1, n_candidates + 1))}
    search = HalvingGridSearchCV(MODEL, grid, cv=3, min_resources=20, random_state=0)
    results = search.fit(X, y).cv_results_
    rows = np.flatnonzero(results["iter"] == iteration)
    found = compare_search(search, X, y, method="corrected_t", control=rows[0])
    names = [f"n_neighbors={k}" for k in results["param_n_neighbors"][rows]]
    assert (list(found.models), found.control) == (names, names[0])
    scores = np.array([results[f"split{i}_test_score"][rows] for i in range(3)])
    expected = stats.corrected_ttest(scores[:, 0] - scores[:, 1], n_train=2, n_test=1)
    assert found.unadjusted_pvalues[0, 1] == pytest.approx(expected.pvalue)
    assert f"candidates of iteration {iteration}" in " ".join(found.notes)
    with pytest.raises(ValueError, match="control must be"):
        compare_search(search, X, y, control=rows[0] - 1)
