import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn import model_selection as ms
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB

from sklearn_evalkit import (
    Bootstrap,
    Bootstrap632,
    FiveByTwoCV,
    ForwardCV,
    Jackknife,
    _splits,
)
from sklearn_evalkit import _fit as engine
from tests.samples import classification, regression

X, y = classification(40)
ROWS = np.arange(40)


def problem(y=y, scoring="error", **options):
    data, (model,) = engine.prepare(
        {"model": GaussianNB()}, X[: len(y)], y, scoring=scoring, **options
    )
    return data, model.metrics


@pytest.mark.parametrize("as_pairs", [False, True])
@pytest.mark.parametrize(
    ("cv", "design", "n_repeats"),
    [
        (ms.KFold(3), "kfold", 1),
        (ms.RepeatedKFold(n_splits=3, n_repeats=4, random_state=0), "kfold", 4),
        (FiveByTwoCV(random_state=0), "kfold", 5),
        (ms.LeaveOneOut(), "loo", 1),
        (Jackknife(), "loo", 1),
        (ms.ShuffleSplit(1, random_state=0), "holdout", 1),
        (ms.ShuffleSplit(6, test_size=0.5, random_state=0), "holdout", 6),
        (ms.ShuffleSplit(6, train_size=9, test_size=5, random_state=0), "holdout", 6),
        (Bootstrap(7, random_state=0), "bootstrap", 7),
        (Bootstrap632(7, random_state=0), "bootstrap632", 11),
        (ms.TimeSeriesSplit(4), "forward", 1),
        (ms.TimeSeriesSplit(4, max_train_size=5), "forward", 1),
    ],
)
def test_designs_are_recognised_and_splits_kept(cv, design, n_repeats, as_pairs):
    pairs = list(cv.split(X, y))
    plan = _splits.make_plan(problem()[0], iter(pairs) if as_pairs else cv, 0)
    assert (plan.design.name, plan.n_repeats) == (design, n_repeats)
    counts = plan.train_counts(0, len(plan))
    for index, (train, test) in enumerate(pairs):
        assert_array_equal(plan.train(index), train)
        assert_array_equal(plan.test(index), test)
        assert_array_equal(counts[index], np.bincount(train, minlength=40))
        assert_array_equal(plan.subset([index]).train(0), train)
        assert plan.train_sizes[index] == len(train)


@pytest.mark.parametrize(
    ("pairs", "design"),
    [
        ([(ROWS < 30, ROWS >= 30)], "holdout"),
        ([(ROWS[:30], [-1, -2])], "holdout"),
        ([(ROWS[10:], ROWS[:10])] * 5, "other"),
        ([(ROWS[:30], [35, 35])], "other"),
    ],
)
def test_hand_made_designs(pairs, design):
    assert _splits.make_plan(problem()[0], pairs, 0).design.name == design


@pytest.mark.parametrize(
    ("cv", "message"),
    [
        (1, "cv must be at least 2"),
        (41, "at least 41 rows, but n_samples=40"),
        (0.2, "cv must be a number of folds"),
        ([], "gave no splits"),
        ([1, 2], "pairs of indices"),
        ([(ROWS, [])], "empty test set"),
        ([(ROWS + 1, [0])], "positions from 0 to 39"),
        (Bootstrap(10**12), r"1,000,000,000,000 splits of 40 rows need about .* GiB"),
        (ms.LeavePOut(20), "GiB of memory"),
    ],
)
def test_a_bad_cv_is_refused(cv, message):
    with pytest.raises(ValueError, match=message):
        _splits.make_plan(problem()[0], cv, 0)


def test_growing_training_sets_count_towards_the_memory():
    rows = np.arange(2_000_000.0)
    data = _splits.make_data(rows[:, None], rows, task="regressor")
    with pytest.raises(ValueError, match=r"100,000 splits .* GiB"):
        _splits.make_plan(data, ForwardCV(100_000), 0)


def test_leave_one_out_is_stored_in_linear_space():
    data = _splits.make_data(np.zeros((50_000, 1)), np.arange(50_000), task="regressor")
    plan = _splits.make_plan(data, ms.LeaveOneOut(), 0)
    assert plan.trains is None
    assert plan.test_rows.size == 50_000


def test_an_unseeded_splitter_is_seeded_on_a_copy():
    cv, data = ms.KFold(shuffle=True), problem()[0]
    first, same, other = (_splits.make_plan(data, cv, s).test_rows for s in (0, 0, 1))
    assert_array_equal(first, same)
    assert not np.array_equal(first, other)
    assert cv.random_state is None


def test_auto_stratification_follows_the_estimator():
    data, _ = engine.prepare({"model": Ridge()}, X, y, scoring="error")
    plan = _splits.make_plan(data, Bootstrap(9), 0)
    assert len({y[train].sum() for train, _ in plan}) > 1


@given(n_rare=st.integers(2, 12), size=st.integers(1, 2), seed=st.integers(0, 99))
def test_default_plans_give_every_test_set_every_class(n_rare, size, seed):
    groups = ROWS // size
    labels = (groups < n_rare) * 1
    data, metrics = problem(labels, "roc_auc", groups=groups if size > 1 else None)
    kfold = _splits.kfold_plan(data, 10, 2, metrics, seed)
    n_folds = min(10, n_rare, 40 // size - n_rare)
    assert kfold.n_folds == n_folds
    assert bool(kfold.notes) == (n_folds < 10)
    for plan in [
        kfold,
        _splits.holdout_plan(data, 0.05, 3, metrics, seed),
        _splits.bootstrap_plan(data, 3, metrics, seed),
        _splits.bootstrap_plan(data, 8, metrics, seed, balanced=True),
    ]:
        for train, test in plan:
            assert set(labels[train]) == set(labels[test]) == {0, 1}
            assert not set(groups[train]) & set(groups[test])


def test_unscorable_splits_are_refused():
    def check(cv, data, metrics):
        _splits.require_scorable_splits(_splits.make_plan(data, cv, 0), data, metrics)

    with pytest.raises(ValueError, match=r"10 of the 10 .*class 1 has 4 rows"):
        check(ms.KFold(10), *problem((ROWS < 4) * 1, "roc_auc"))
    with pytest.raises(ValueError, match="Class 1 has a single row"):
        check(ms.KFold(10), *problem((ROWS < 1) * 1, "ber"))
    with pytest.raises(ValueError, match="sample_weight is zero"):
        check(ms.KFold(4), *problem(sample_weight=ROWS >= 10))
    data, (model,) = engine.prepare({"model": Ridge()}, *regression(), scoring="r2")
    with pytest.raises(ValueError, match="test set of one row"):
        check(Jackknife(), data, model.metrics)


def test_a_splitters_class_is_refused():
    with pytest.raises(TypeError, match=r"Pass KFold\(\)"):
        _splits.make_plan(problem()[0], ms.KFold, 0)
