"""Recognising splits that go forward in time."""

from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn import model_selection as ms

import sklearn_evalkit as ek
from sklearn_evalkit._fit._checkpoint import splits_key
from sklearn_evalkit._splits import (
    HOLDOUT,
    OTHER,
    make_data,
    make_plan,
    plan_from_splits,
)

N = 120
ROWS = np.arange(N)
BY_DATE = np.random.default_rng(0).permutation(N)
TIMES = np.argsort(BY_DATE)


def plan_of(cv, groups=None):
    data = make_data(ROWS[:, None], 1.0 * ROWS, task="regressor", groups=groups)
    return make_plan(data, cv, 0)


@given(
    st.integers(3, 6),
    st.integers(0, 12),
    st.none() | st.integers(15, 40),
    st.sampled_from([1, -1]),
)
def test_windows_are_recognised_on_rows_in_any_order(n_splits, gap, window, step):
    splitter = ms.TimeSeriesSplit(n_splits, gap=gap, max_train_size=window)
    windows = list(splitter.split(ROWS))[::step]
    assert_array_equal(plan_of(windows).times, ROWS)

    listed = plan_of([(BY_DATE[train], BY_DATE[test]) for train, test in windows])
    assert listed.design.name == "forward"
    tested = listed.test_rows
    assert_array_equal(np.argsort(listed.times[tested]), np.argsort(TIMES[tested]))

    masks = [(np.isin(TIMES, train), np.isin(TIMES, test)) for train, test in windows]
    masked = plan_of(masks)
    assert "each test set counts as one time" in masked.notes[0]
    of_splits = [np.unique(masked.times[test]).item() for _, test in masked]
    assert (step * np.diff(of_splits) > 0).all()
    assert_array_equal(plan_of(masks, groups=TIMES).times, TIMES)


def test_overlapping_test_sets_and_rows_from_the_latest_are_forward():
    overlapping = [(ROWS[:t], ROWS[t : t + 20]) for t in range(40, 100, 5)]
    assert plan_of(overlapping).design.name == "forward"
    latest_first = [(N - 1 - train, N - 1 - test) for train, test in overlapping]
    assert_array_equal(plan_of(latest_first).times, ROWS[::-1])


@pytest.mark.parametrize(
    "cv",
    [
        *(
            ms.ShuffleSplit(2, test_size=5, train_size=9, random_state=s)
            for s in range(20)
        ),
        ms.ShuffleSplit(3, test_size=1),
        ms.KFold(2),
        ek.KohaviWolpertCV(),
        ek.DisjointPairsCV(),
        [(ROWS[start:60:2], ROWS[60:]) for start in (0, 1)],
    ],
)
def test_random_splits_have_no_time(cv):
    assert plan_of(cv).times is None


def test_one_split_is_forward_only_by_the_users_word():
    holdout = plan_of([(ROWS[:90], ROWS[90:])])
    assert holdout.is_holdout
    assert_array_equal(holdout.times, ROWS)
    assert (
        plan_of(ek.ForwardCV(1), groups=TIMES).describe() == "1 split forward in time"
    )


@pytest.mark.parametrize(
    ("odd_one", "message"),
    [
        (None, "missing times"),
        (datetime(2024, 1, 1, tzinfo=UTC), "that have a time zone"),
    ],
)
def test_bad_times_are_named_as_times(odd_one, message):
    times = [datetime(1900 + row, 1, 1) for row in range(N - 1)]
    with pytest.raises(ValueError, match=message):
        plan_of(ek.ForwardCV(), [*times, odd_one])


def test_a_checkpoints_key_does_not_depend_on_recognising_time():
    data = make_data(ROWS[:, None], 1.0 * ROWS, task="regressor")
    sliding = list(ms.TimeSeriesSplit(max_train_size=20).split(ROWS))
    unsorted = [(BY_DATE[train], BY_DATE[test]) for train, test in sliding]
    for splits, stored_as in ((sliding, OTHER), (unsorted, HOLDOUT)):
        plans = plan_of(splits), plan_from_splits(splits, N, stored_as)
        assert plans[0].design.ordered
        assert splits_key(data, plans[0], 0, 1) == splits_key(data, plans[1], 0, 1)
