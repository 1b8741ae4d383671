"""ForwardCV, and the times that it reads."""

from datetime import UTC, date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit

from sklearn_evalkit import Evaluation, ForwardCV, evaluate

DAYS = np.random.default_rng(0).permutation(np.arange(36) // 3)
START = datetime(2024, 3, 25)


def splits(times, **options):
    cv = ForwardCV(**{"n_splits": 3, **options})
    return [(a.tolist(), b.tolist()) for a, b in cv.split(times, groups=times)]


@given(
    st.integers(2, 5),
    st.integers(0, 3),
    st.none() | st.integers(1, 9),
    st.lists(st.integers(1, 3), min_size=24, max_size=40),
)
def test_the_times_are_split_as_time_series_split_splits_rows(n, gap, window, sizes):
    times = np.random.default_rng(0).permutation(np.arange(len(sizes)).repeat(sizes))
    cv = ForwardCV(n, gap=gap, window=window)
    expected = list(TimeSeriesSplit(n, gap=gap, max_train_size=window).split(sizes))
    assert cv.get_n_splits() == n
    for plain, panel, wanted in zip(
        cv.split(sizes), cv.split(times, groups=times**2 / 7), expected, strict=True
    ):
        for side in (0, 1):
            assert_array_equal(plain[side], wanted[side])
            in_panel = np.flatnonzero(np.isin(times, wanted[side]))
            assert_array_equal(np.sort(panel[side]), in_panel)
            assert (np.diff(times[panel[side]]) >= 0).all()


@pytest.mark.parametrize(
    "write",
    [
        lambda time: time,
        datetime.date,
        datetime.isoformat,
        np.datetime64,
        lambda time: time.replace(tzinfo=UTC),
        lambda time: time - START,
    ],
)
def test_every_way_to_write_a_time_gives_the_same_splits(write):
    times = [write(START + timedelta(int(day))) for day in DAYS]
    assert splits(times) == splits(DAYS)


def test_columns_of_frames_give_the_same_splits():
    pandas, polars = pytest.importorskip("pandas"), pytest.importorskip("polars")
    days = pandas.Series(pandas.Timestamp(START) + pandas.to_timedelta(DAYS, "D"))
    across_summer_time = days.dt.tz_localize("Europe/Paris")
    for times in (
        days,
        days.to_frame(),
        days.dt.to_period("D"),
        days.astype("category"),
        across_summer_time,
        list(across_summer_time),
        polars.Series(days.to_numpy()).dt.replace_time_zone("Europe/Paris"),
    ):
        assert splits(times) == splits(DAYS)
    for missing in (
        across_summer_time.shift(),
        [pandas.NA, *days],
        [pandas.NaT, *days],
    ):
        with pytest.raises(ValueError, match="missing times"):
            splits(missing)


@pytest.mark.parametrize("routing", [False, True])
def test_it_works_in_a_grid_search(routing):
    X, y = np.random.default_rng(0).normal(size=(2, 36, 1))
    grid = {"alpha": [0.1, 10]}
    expected = GridSearchCV(Ridge(), grid, cv=splits(DAYS)).fit(X, y)
    with config_context(enable_metadata_routing=routing):
        search = GridSearchCV(Ridge(), grid, cv=ForwardCV(3)).fit(X, y, groups=DAYS)
    assert_allclose(search.best_score_, expected.best_score_)


@pytest.mark.parametrize(
    ("times", "options", "message"),
    [
        ([1, 2, np.nan, 4, 5], {}, r"missing times \(1, the first in row 2\)"),
        ([date(2024, 1, 1), None], {}, "missing times"),
        (["2024-01-01", np.nan, ""], {}, r"missing times \(2"),
        (np.array(["2024-01-01", "NaT"], "datetime64[D]"), {}, "missing times"),
        ([START, START.replace(tzinfo=UTC)], {}, "that have a time zone"),
        (["1/10/2024", "2/9/2024"], {}, "not a date such as"),
        ([START, 3], {}, "cannot be put in order"),
        (np.zeros((6, 2)), {}, "one time per row"),
        ([1, 1, 2, 2, 3, 3], {}, "at least 4 distinct times, but the data have 3"),
        (DAYS, {"gap": 3}, "gap=3 leaves no training rows"),
        (DAYS, {"gap": -1}, "gap must be at least 0"),
        (DAYS, {"window": 0}, "window must be at least 1"),
    ],
)
def test_bad_input_is_refused(times, options, message):
    with pytest.raises(ValueError, match=message):
        splits(times, **options)


@pytest.mark.parametrize("kind", "UST" if hasattr(np.dtypes, "StringDType") else "US")
def test_numbers_in_any_kind_of_text_are_ordered_as_numbers(kind):
    assert splits(DAYS.astype(str).astype(kind)) == splits(DAYS)


def rows_tested(times):
    splitter = ForwardCV(len(times) - 1)
    return [test.item() for _, test in splitter.split(times, groups=times)]


def test_zoned_times_are_ordered_by_their_instants():
    start = datetime(2024, 10, 26, 23, 30, tzinfo=UTC)
    instants = [start + timedelta(minutes=30 * i) for i in range(7)]
    clocks_go_back = [each.astimezone(ZoneInfo("Europe/Berlin")) for each in instants]
    assert rows_tested(clocks_go_back) == [1, 2, 3, 4, 5, 6]
    ever_earlier = [
        start.replace(tzinfo=timezone(timedelta(hours=h))) for h in range(3)
    ]
    assert rows_tested(ever_earlier) == [1, 0]


def test_zoned_times_may_lie_beyond_the_nanosecond_range():
    pd = pytest.importorskip("pandas")
    years = np.array(["2200", "2250", "2270", "2300"], dtype="datetime64[s]")
    assert rows_tested(pd.Series(years).dt.tz_localize("UTC")) == [1, 2, 3]


@pytest.mark.parametrize(
    "months", [[10, 11, 12, 1, 2, 3], ["Nov", "Dec", "Jan", "Feb"]]
)
def test_ordered_categories_keep_their_order(months):
    pd, pl = pytest.importorskip("pandas"), pytest.importorskip("polars")
    ordered, names = (
        pd.Categorical(months, months, ordered=True),
        list(map(str, months)),
    )
    for times in (
        ordered,
        pd.Series(ordered),
        pd.DataFrame({"month": ordered}),
        pl.Series(names, dtype=pl.Enum(names)),
    ):
        assert rows_tested(times) == list(range(1, len(months)))


@pytest.mark.parametrize("kind", ["zoned", "ordered"])
def test_times_stay_times_in_an_evaluation_and_after_loading(kind, tmp_path):
    pd = pytest.importorskip("pandas")
    times = pd.date_range("2024-03-01", periods=60, tz="Europe/Paris")
    if kind == "ordered":
        names = [f"week {number}" for number in range(60)]
        times = pd.Categorical(names, names, ordered=True)
    X = np.random.default_rng(0).normal(size=(120, 2))
    groups = pd.Series(times.repeat(2))
    fitted = evaluate(
        {"m": DummyRegressor()}, X, X[:, 0], cv=ForwardCV(), groups=groups
    )
    assert all(train.max() < test.min() for train, test in fitted["m"].plan)
    fitted.save(tmp_path / "saved")
    for evaluation in (fitted, Evaluation.load(tmp_path / "saved")):
        assert "at 60 times" in repr(evaluation)
