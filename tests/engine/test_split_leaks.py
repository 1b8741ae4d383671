"""No split trains on the groups, the duplicates or the future of its test rows."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn import model_selection as ms
from sklearn.datasets import load_digits, load_iris
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.neighbors import KNeighborsClassifier

import sklearn_evalkit as ek
from sklearn_evalkit._data._duplicates import group_duplicates
from sklearn_evalkit._splits import make_data, make_plan
from sklearn_evalkit.exceptions import ReliabilityWarning

RNG = np.random.default_rng(0)
X, y = RNG.normal(size=(100, 25)), np.arange(100) % 2
ROWS, TWICE = np.arange(100), np.tile(np.arange(100), 2)
DAYS = RNG.permutation(100) // 4
DATES = np.datetime64("2024-01-01") + DAYS


def plan_of(cv, groups=None, **options):
    data = make_data(X, y, task="classifier", groups=groups)
    return make_plan(data, cv, 0, **options)


def has_duplicates(X, y):
    return group_duplicates(make_data(X, y, task="classifier")).groups_are_duplicates


@given(
    st.sampled_from(
        [
            ms.KFold(3),
            ms.StratifiedKFold(3, shuffle=True),
            ms.RepeatedKFold(n_splits=2, n_repeats=2),
            ms.ShuffleSplit(3, test_size=20),
            ms.StratifiedShuffleSplit(3, test_size=0.3),
            ms.LeaveOneOut(),
        ]
    ),
    st.integers(10, 40),
)
def test_a_splitter_that_ignores_groups_is_applied_to_whole_groups(cv, n_groups):
    groups = ROWS % n_groups
    plan = plan_of(cv, groups)
    assert plan.describe().endswith("applied to whole groups")
    assert plan.design.exchangeable
    for train, test in plan:
        assert not set(groups[train]) & set(groups[test])
        assert len(train) + len(test) == 100


def test_splits_that_keep_groups_whole_are_left_as_they_are():
    for cv in (ms.KFold(5), ms.GroupKFold(), ms.TimeSeriesSplit(4)):
        given = ms.check_cv(cv).split(X, y, ROWS // 5 if "Group" in repr(cv) else None)
        tests = np.concatenate([test for _, test in given])
        assert_array_equal(plan_of(cv, ROWS // 5).test_rows, tests)
    assert not plan_of(ek.Bootstrap632(3), ROWS // 5).adjustment


@pytest.mark.parametrize(
    ("cv", "options", "message"),
    [
        (list(ms.KFold().split(X)), {}, "rows of one group.*GroupKFold"),
        (ms.PredefinedSplit(ROWS // 50), {}, "rows of one group"),
        (ms.KFold(), {"as_given": True}, "rows of one group"),
        (ms.TimeSeriesSplit(), {}, "pass the times as groups instead"),
        (ms.KFold(10), {}, "applied to the 7 whole groups"),
    ],
)
def test_splits_that_cut_groups_and_cannot_be_mended_are_refused(cv, options, message):
    with pytest.raises(ValueError, match=message):
        plan_of(cv, ROWS % 7, **options)


@pytest.mark.parametrize(
    ("cv", "n_splits"), [(None, 5), (3, 3), (ms.TimeSeriesSplit(), 5)]
)
def test_dates_as_groups_are_split_forward_in_time(cv, n_splits):
    plan = plan_of(cv, DATES)
    assert plan.describe().startswith(f"{n_splits} splits forward in time")
    assert not plan.notes
    assert all(DAYS[train].max() < DAYS[test].min() for train, test in plan)


def test_forward_splits_cannot_be_stratified():
    with pytest.raises(ValueError, match="Leave out stratify"):
        ek.evaluate(DummyClassifier(), X, y, groups=DATES, stratify=ROWS % 3)


def test_three_nearly_equal_groups_get_an_interval():
    estimator = ek.ErrorEstimator(KNeighborsClassifier(1), random_state=0)
    result = estimator.fit(X, y, groups=ROWS % 3).result_
    assert "few_groups" in [note.code for note in result.notes]
    assert result.confidence_interval is not None


def test_few_dates_get_as_many_forward_splits_as_they_allow():
    assert len(plan_of(None, np.datetime64("2024") + ROWS % 3)) == 2


def test_a_gap_in_rows_is_kept_between_whole_times():
    for train, test in plan_of(ms.TimeSeriesSplit(3, gap=5), ROWS // 3):
        assert train.max() // 3 < test.min() // 3
        assert test.min() - train.max() > 5


def test_listed_splits_that_go_forward_against_the_dates_are_refused():
    with pytest.raises(ValueError, match=r"trains on later ones.*ForwardCV"):
        plan_of(list(ms.TimeSeriesSplit().split(X)), DATES)


def test_random_splits_of_dates_are_warned_of_unless_a_group_splitter_is_named():
    assert not plan_of(ms.GroupKFold(), DATES).notes
    for options in ({"cv": ms.KFold()}, {"method": "holdout"}):
        estimator = ek.ErrorEstimator(DummyRegressor(), interval=None, **options)
        with pytest.warns(ReliabilityWarning, match="train on later dates"):
            estimator.fit(X, X[:, 0], groups=DATES)


def test_splits_that_test_their_training_rows_are_refused():
    halves, same = (ROWS[:50], ROWS[50:]), (ROWS, ROWS)
    for pairs in ([(ROWS[:51], ROWS[50:])], [halves, same], [same]):
        with pytest.raises(ValueError, match="trains on, which overstates"):
            plan_of(pairs)
    assert len(plan_of(ek.Bootstrap632(3))) > 3
    named = ek.ErrorEstimator(
        KNeighborsClassifier(1), method="resubstitution", cv=[same]
    )
    assert named.fit(X, y).result_.estimate == 0


def of_unequal_lengths(A):
    return [row[: 20 + 2 * (row[0] > 0)].reshape(2, -1) for row in A]


@pytest.mark.parametrize(
    "container",
    [
        np.asarray,
        sparse.csr_array,
        np.ndarray.tolist,
        lambda A: list(map(str, A)),
        lambda A: A.view(np.matrix),
        lambda A: np.where(A > 2, np.nan, A),
        lambda A: pytest.importorskip("pandas").DataFrame(A).astype({0: str}),
        lambda A: pytest.importorskip("polars").DataFrame(A),
        of_unequal_lengths,
    ],
)
def test_duplicates_stay_on_one_side(container):
    record = ek.record_predictions(
        DummyClassifier(), container(X[TWICE]), y[TWICE], cv=2
    )
    assert "duplicate rows kept together" in repr(record)
    assert all(not set(TWICE[a]) & set(TWICE[b]) for a, b in record.plan)


def test_duplicating_the_rows_changes_neither_the_estimate_nor_its_interval():
    estimator = ek.ErrorEstimator(KNeighborsClassifier(1), random_state=0)
    once = estimator.fit(X, y).result_
    twice = estimator.fit(X[TWICE], y[TWICE]).result_
    assert twice.estimate == pytest.approx(once.estimate, abs=0.02)
    assert twice.confidence_interval == pytest.approx(
        once.confidence_interval, abs=0.03
    )


def test_a_splitter_that_separates_duplicates_is_refused_unless_groups_differ():
    arguments = DummyClassifier(), X[TWICE], y[TWICE]
    with pytest.raises(ValueError, match=r"100% of its rows.*groups=np.arange"):
        ek.record_predictions(*arguments, cv=ms.KFold())
    record = ek.record_predictions(*arguments, cv=ms.KFold(), groups=np.arange(200))
    assert_array_equal(record.plan.test_rows, np.arange(200))


def test_equal_neighbours_in_a_series_do_not_disturb_forward_splits():
    rows = ROWS.repeat(2)
    record = ek.record_predictions(
        DummyClassifier(), X[rows], y[rows], cv=ek.ForwardCV(4)
    )
    assert_array_equal(record.plan.times, np.arange(200))


def test_oversampled_rows_of_coarse_features_are_duplicates():
    images, digit = load_digits(return_X_y=True)
    rows = np.r_[np.arange(300), np.flatnonzero(digit[:300] == 3)]
    assert has_duplicates(images[rows], digit[rows] == 3)


def test_few_duplicates_and_rows_equal_by_chance_are_left_alone():
    coarse, route = RNG.integers(3, size=(500, 4)), RNG.integers(150, size=3000)
    flights = np.c_[route, 200 + 13 * route, RNG.integers(6, size=3000)]
    is_late = RNG.random(3000) < 0.005
    for data in [
        (X[TWICE[:104]], y[TWICE[:104]]),
        (coarse, coarse[:, 0] > 0),
        (np.eye(3)[coarse].reshape(500, -1), coarse[:, 0] > 0),
        (np.round(X[TWICE, :1], 2), y[TWICE]),
        (X[TWICE], RNG.integers(2, size=200)),
        (flights, is_late),
        (flights[:, :2], is_late),
        (flights, route < 40),
        load_iris(return_X_y=True),
    ]:
        assert not has_duplicates(*data)


def test_a_saved_evaluation_still_says_that_duplicates_were_kept_together(tmp_path):
    ek.evaluate({"m": DummyClassifier()}, X[TWICE], y[TWICE], cv=2).save(tmp_path / "a")
    printed = repr(ek.Evaluation.load(tmp_path / "a"))
    assert "duplicate rows kept together" in " ".join(printed.split())


@pytest.mark.parametrize("days", [ROWS[::-1] // 4, DAYS])
def test_a_time_series_split_follows_dates_that_are_written_as_text(days):
    text = (np.datetime64("2024-01-01") + days).astype(str)
    plan = plan_of(ms.TimeSeriesSplit(4), text)
    assert [(days[a].max(), days[b].min()) for a, b in plan] == [
        (last, last + 1) for last in (4, 9, 14, 19)
    ]
    assert not plan_of(None, text).design.ordered
    durations = plan_of(ms.TimeSeriesSplit(4), days * np.timedelta64(1, "D"))
    assert_array_equal(durations.test_rows, plan.test_rows)


def test_a_refusal_gives_advice_that_suits_the_call():
    with pytest.raises(ValueError, match=r"cv=30 needs at least 31 .* Lower cv"):
        plan_of(30, DATES)
    data = group_duplicates(make_data(X[TWICE], y[TWICE], task="classifier"))
    with pytest.raises(ValueError, match="Drop the duplicates"):
        make_plan(data, ms.TimeSeriesSplit(), 0)
    with pytest.raises(ValueError, match="Fit again on splits"):
        make_plan(data, ms.KFold(), 0, as_given=True)
