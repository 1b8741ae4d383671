"""Learning curves."""

from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import model_selection as ms
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression
from sklearn.naive_bayes import GaussianNB

import sklearn_evalkit as ek
from sklearn_evalkit.exceptions import ReliabilityWarning
from tests.samples import NeverFitted

RNG = np.random.default_rng(0)
y = (RNG.permutation(200) < 50).astype(int)
X = RNG.normal(size=(200, 20)) + 0.5 * y[:, None]
ROWS = np.arange(200)


def training_sets(**options):
    """For each size, the rows of each split's training set."""
    seen = []

    class Spy(DummyClassifier):
        def fit(self, X, y):
            seen.append(X[:, 0])
            return super().fit(X, y)

    result = ek.learning_curve(Spy(), ROWS[:, None], y, random_state=0, **options)
    n_splits = len(seen) // len(result.train_sizes)
    return result, [seen[i : i + n_splits] for i in range(0, len(seen), n_splits)]


def test_training_sets_are_nested_and_stratified():
    result, sets = training_sets(cv=2, train_sizes=[41, 12, 100])
    assert_array_equal(result.train_sizes, [12, 41, 100])
    for size, splits in zip(result.train_sizes, sets, strict=True):
        assert all(len(rows) == size >= 4 * y[rows].sum() - 4 for rows in splits)
        assert all(y[rows].sum() >= size / 4 - 1 for rows in splits)
    for smaller, larger in pairwise(sets):
        assert all(np.isin(a, b).all() for a, b in zip(smaller, larger, strict=True))


def test_training_sets_are_whole_groups():
    groups = np.sort(RNG.integers(40, size=200))
    for splits in training_sets(cv=2, groups=groups)[1]:
        assert all(np.isin(groups, groups[rows]).sum() == len(rows) for rows in splits)


def test_forward_training_sets_are_the_latest_times():
    days = ROWS[::-1] // 2
    options = {"cv": ek.ForwardCV(3), "groups": days, "train_sizes": [0.6, 1.0]}
    result, sets = training_sets(**options)
    assert_array_equal(result.train_sizes, [30, 50])
    spans = [(days[rows].min(), days[rows].max()) for rows in sets[0]]
    assert spans == [(10, 24), (35, 49), (60, 74)]


def test_the_last_point_is_the_cross_validated_score():
    cv = ms.StratifiedKFold(3)
    result = ek.learning_curve(LDA(), X, y, cv=cv, scoring="roc_auc", random_state=0)
    expected = ms.cross_validate(
        LDA(), X, y, cv=cv, scoring="roc_auc", return_train_score=True
    )
    assert result.estimates[-1] == pytest.approx(expected["test_score"].mean())
    assert result.train_scores[-1] == pytest.approx(expected["train_score"].mean())
    # A curve's points follow the rule for given predictions.
    folds = np.empty(len(y), dtype=int)
    for number, (_, test) in enumerate(cv.split(X, y)):
        folds[test] = number
    risks = ms.cross_val_predict(LDA(), X, y, cv=cv, method="predict_proba")
    given = ek.Evaluation.from_predictions(y, {"lda": risks}, folds=folds)
    expected = given.estimate("roc_auc").confidence_interval
    assert_allclose(result.confidence_intervals[-1], expected)
    assert result.gain == pytest.approx(np.diff(result.estimates)[-1])


def test_least_squares_follows_its_exact_curve_and_gains_only_while_it_is_steep():
    rng = np.random.default_rng(1)
    A, b, sizes = (
        rng.normal(size=(1000, 10)),
        rng.normal(size=1000),
        np.array([30, 400, 401]),
    )
    steep, flat = (
        ek.learning_curve(LinearRegression(), A, b, train_sizes=s, random_state=0)
        for s in (sizes[:2], sizes[1:])
    )
    exact = (1 + 1 / sizes[:2]) * (sizes[:2] - 2) / (sizes[:2] - 12)
    assert (steep.confidence_intervals[:, 0] < exact).all()
    assert (steep.confidence_intervals[:, 1] > exact).all()
    assert (steep.still_gaining, flat.still_gaining) == (True, False)
    assert steep.gain_interval[0] < exact[0] - exact[1] < steep.gain_interval[1]
    assert "still gaining from 30 to 400 rows" in repr(steep)


def test_several_models_share_their_splits():
    options = {"cv": 3, "random_state": 0}
    both = ek.learning_curve({"lda": LDA(), "$bayes$": GaussianNB()}, X, y, **options)
    one = ek.learning_curve(GaussianNB(), X, y, **options)
    assert both.confidence_intervals.shape == (2, 4, 2)
    assert_array_equal(both.confidence_intervals[1], one.confidence_intervals)
    assert both.pvalue[1] == one.pvalue
    assert both.to_dict()["models"] == ["lda", "$bayes$"]
    pytest.importorskip("pandas")
    assert_array_equal(both.to_frame()["estimate"][4:], one.estimates)
    pytest.importorskip("matplotlib")
    assert_array_equal(both.plot().ax_.lines[2].get_ydata(), one.estimates)


def test_default_sizes_skip_those_too_small_for_a_class():
    rare = (ROWS < 8).astype(int)
    assert ek.learning_curve(DummyClassifier(), X, rare, cv=2).train_sizes[0] == 50


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"train_sizes": [50, 161]}, "have only 160 rows"),
        ({"train_sizes": [0.5, 1.5]}, "shares up to 1.0"),
        ({"train_sizes": [0, 10]}, "train_sizes must list"),
        ({"train_sizes": ["half"]}, "train_sizes must list"),
        ({"train_sizes": [3, 100]}, "3 rows has 1 of class"),
        ({"cv": ek.Bootstrap(5)}, "no row twice"),
    ],
)
def test_bad_input_is_refused_before_any_fit(options, message):
    with pytest.raises(ValueError, match=message):
        ek.learning_curve(NeverFitted(), X, y, **options)


def test_a_total_is_not_shown_beside_its_training_scores_in_silence():
    total = ek.metrics.get_scorer("accuracy", normalize=False)
    with pytest.warns(ReliabilityWarning, match="is a sum"):
        ek.learning_curve(GaussianNB(), X, y, scoring=total, cv=3, random_state=0)


def test_a_checkpoint_resumes_a_curve_of_the_positive_class(tmp_path, monkeypatch):
    words = np.array(["ill", "well", "well"] * 20)
    options = {"scoring": "sensitivity", "pos_label": "well", "checkpoint": tmp_path}
    arguments = DummyClassifier(), np.arange(60)[:, None], words
    first = ek.learning_curve(*arguments, cv=2, **options)
    assert (first.estimates == 1).all()
    monkeypatch.setattr(DummyClassifier, "fit", lambda *_: pytest.fail("fitted"))
    assert repr(ek.learning_curve(*arguments, cv=2, **options)) == repr(first)
