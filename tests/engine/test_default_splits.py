"""The default splits follow the size of the data."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.dummy import DummyClassifier

import sklearn_evalkit as ek
from sklearn_evalkit._splits import AutoFolds, kfold_plan, make_data, make_plan

MODEL = DummyClassifier()


def table(n_rows, n_rare=None):
    y = np.arange(n_rows) < (n_rare or n_rows // 2)
    return np.random.default_rng(0).normal(size=(n_rows, 2)), y.astype(int)


def dataset(n_rows, n_rare=None, n_groups=None):
    groups = n_groups and np.arange(n_rows) % n_groups
    return make_data(*table(n_rows, n_rare), task="classifier", groups=groups)


@pytest.mark.parametrize(
    ("sizes", "fewest", "most"),
    [
        ((999,), 100, 100),
        ((1500,), 11, 99),
        ((2000,), 6, 10),
        ((5000, 30), 100, 100),
        ((5000, None, 30), 100, 100),
        ((5000, None, 500), 6, 10),
    ],
)
def test_the_number_of_fits_follows_rows_groups_and_the_rarest_class(
    sizes, fewest, most
):
    data = dataset(*sizes)
    plan = make_plan(data, None, 0)
    assert fewest <= len(plan) <= most
    for train, test in plan:
        assert not np.isin(data.units.of_row[test], data.units.of_row[train]).any()
        assert data.y[test].mean() == pytest.approx(data.y.mean(), abs=0.01)


def test_ten_by_ten_draws_the_folds_that_small_data_get_by_default():
    for data, cv in (dataset(200), None), (dataset(3000, n_groups=600), "10x10"):
        plan = make_plan(data, cv, 7)
        assert plan.is_default
        assert_array_equal(plan.test_rows, kfold_plan(data, 10, 10, (), 7).test_rows)
    assert make_plan(data, "3x5", 0).describe() == "3 repeats of 5 folds"
    for cv, message in ("ten", "such as '10x10'"), ("2x1", "at least 2"):
        with pytest.raises(ValueError, match=message):
            make_plan(data, cv, 0)


def test_a_default_never_gets_more_fits_than_on_small_data():
    data = dataset(2000)
    assert len(make_plan(data, None, 0, default=AutoFolds(5, 1))) == 5


def test_every_default_follows_the_data_and_named_methods_do_not():
    X, y = table(2000)
    n_fits = len(make_plan(dataset(2000), None, 0))
    other, grid = DummyClassifier(strategy="uniform"), {"strategy": ["prior"]}
    assert ek.evaluate({"m": MODEL}, X, y)["m"].n_splits == n_fits
    assert ek.ErrorEstimator(MODEL).fit(X, y).record_.n_splits == n_fits
    assert ek.ModelSelector(MODEL, grid).fit(X, y).n_splits_ == n_fits
    for method, expected in ("auto", n_fits), ("corrected_t", 100):
        test = ek.PairedModelTest(MODEL, other, method=method).fit(X, y)
        assert {record.n_splits for record in test.record_.values()} == {expected}
    fixed = ek.ErrorEstimator(MODEL, method=ek.CVMethod(n_repeats=2)).fit(X, y)
    assert fixed.record_.n_splits == 20


def test_a_new_checkpoint_keeps_the_splits_that_follow_the_data(tmp_path):
    X, y = table(2000)
    for _ in range(2):
        record = ek.evaluate({"m": MODEL}, X, y, checkpoint=tmp_path)["m"]
        assert record.n_splits <= 10
