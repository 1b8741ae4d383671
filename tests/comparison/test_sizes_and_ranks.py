"""What a comparison could detect, the rows that it needs, and intervals of ranks."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.naive_bayes import GaussianNB

from sklearn_evalkit import Evaluation, PairedModelTest
from sklearn_evalkit.plot import LeaderboardDisplay

# The two models disagree on a tenth of 2,000 items.
MARKS = {
    "a": np.repeat([1, 1, 0, 0], [1500, 100, 100, 300]),
    "b": np.repeat([1, 0, 1, 0], [1500, 100, 100, 300]),
}


def scored(scores, **options):
    return Evaluation.from_scores(scores, **{"greater_is_better": True} | options)


def grades(seed, n_runs=1, luck=0.0, mean=0.0):
    rng = np.random.default_rng(seed)
    return mean + rng.normal(size=(n_runs, 400)) + rng.normal(0, luck, (n_runs, 1))


@pytest.mark.parametrize("method", ["auto", "mcnemar", "bootstrap"])
def test_the_size_is_that_of_mcnemars_test(method):
    found = scored(MARKS, random_state=0).compare("a", "b", method=method)
    # statsmodels gives 1,956.
    assert found.samples_needed(0.02) == pytest.approx(1956, rel=0.05)
    assert found.samples_needed(-0.02) == found.samples_needed(0.02)


def test_the_level_the_side_and_the_power_count():
    found = scored(MARKS).compare("a", "b", alpha=0.01, alternative="greater")
    expected = (norm.ppf(0.99) + norm.ppf(0.9)) * np.sqrt(0.1 / 2000)
    assert found.detectable_difference(0.9) == pytest.approx(expected, rel=0.005)
    restored = pickle.loads(pickle.dumps(found))
    assert restored.detectable_difference() == found.detectable_difference()


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 99), st.integers(1, 4), st.floats(0.5, 0.95), st.booleans())
def test_the_two_questions_agree(seed, n_runs, power, has_groups):
    scores = {"a": grades(seed, n_runs, 0.1), "b": grades(seed + 100, n_runs, 0.1)}
    groups = np.arange(400) // 8 if has_groups else None
    found = scored(scores, groups=groups).compare("a", "b")
    least = found.detectable_difference(power)
    assert found.samples_needed(least, power) == (50 if has_groups else 400)
    assert found.samples_needed(2 * least, power) < found.samples_needed(least, power)


def test_more_runs_are_asked_for_where_no_rows_would_do():
    found = scored({"a": grades(0, 5, 0.5), "b": grades(1, 5, 0.5)}).compare("a", "b")
    with pytest.raises(ValueError, match=r"More runs are needed.*times as many runs"):
        found.samples_needed(0.1)


def test_cross_validation_gives_only_the_detectable_difference():
    X, y = make_classification(150, random_state=0)
    models = GaussianNB(), DummyClassifier()
    found = PairedModelTest(*models, cv=5, method="corrected_t").fit(X, y).result_
    # On 4 degrees of freedom, t is 2.776 at 0.975 and 0.941 at 0.8.
    error = found.difference / found.statistic
    assert found.detectable_difference() == pytest.approx(3.717 * error, rel=1e-3)
    with pytest.raises(ValueError, match="more rows would change the models"):
        found.samples_needed(0.05)
    found = PairedModelTest(*models, method="delong", random_state=0).fit(X, y).result_
    assert found.samples_needed(found.detectable_difference()) == 50


def test_sizes_that_cannot_be_told_are_refused():
    found = scored(MARKS).compare("a", "b")
    with pytest.raises(ValueError, match="above 0"):
        found.samples_needed(0)
    with pytest.raises(ValueError, match="too small for any test set"):
        found.samples_needed(1e-30)
    with pytest.raises(ValueError, match="Pass a higher one"):
        found.detectable_difference(0.01)
    with pytest.raises(ValueError, match="no standard error above zero"):
        scored(MARKS).compare("a", "a").detectable_difference()


MEANS = {"second": 1, "last": -1, "first": 2, "third": 1.02}
LEAGUE = {name: grades(i, mean=mean) for i, (name, mean) in enumerate(MEANS.items())}


def test_rank_intervals_show_which_places_are_settled():
    found = scored(LEAGUE).compare_all()
    assert found.rank_intervals.tolist() == [[2, 3], [4, 4], [1, 1], [2, 3]]
    lines = [line.split()[:2] for line in repr(found).splitlines()]
    assert ["first", "1"] in lines
    assert ["second", "2-3"] in lines
    losses = scored(LEAGUE, greater_is_better=False).compare_all()
    assert losses.rank_intervals.tolist() == [[2, 3], [1, 1], [4, 4], [2, 3]]
    controlled = scored(LEAGUE).compare_all(control="first")
    assert controlled.rank_intervals.tolist() == [[2, 4], [2, 4], [1, 1], [2, 4]]


def test_ranks_hold_together_without_a_correction_too():
    runs = scored({str(seed): grades(seed, mean=seed / 50) for seed in range(8)})
    plain, holm = runs.compare_all(correction=None), runs.compare_all()
    assert plain.beats.sum() > holm.beats.sum()
    np.testing.assert_array_equal(plain.rank_intervals, holm.rank_intervals)


def test_the_leaderboard_is_drawn_best_first():
    pyplot = pytest.importorskip("matplotlib.pyplot")
    display = scored(LEAGUE).compare_all().plot_leaderboard()
    assert display.ranks.tolist() == [1, 2, 3, 4]
    assert display.rank_intervals.tolist() == [[1, 1], [2, 3], [2, 3], [4, 4]]
    assert display.ax_.get_yticklabels()[0].get_text().startswith("first (")
    pyplot.close("all")
    with pytest.raises(ValueError, match="must have shapes"):
        LeaderboardDisplay(labels=["a"], ranks=[1], rank_intervals=[1, 1])
