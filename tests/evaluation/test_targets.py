"""The kinds of target, and what is checked of the data behind them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LogisticRegression, PoissonRegressor
from sklearn.metrics import make_scorer
from sklearn.model_selection import KFold, cross_val_score, cross_validate
from sklearn.neighbors import KNeighborsClassifier

import sklearn_evalkit as ek
from sklearn_evalkit._fit import stored_responses
from sklearn_evalkit._splits import make_data
from sklearn_evalkit.exceptions import ReliabilityWarning

RNG = np.random.default_rng(0)
X = RNG.normal(size=(90, 3))
y = (X[:, 0] + RNG.normal(size=90) > 0) * 1
KEEP = {"return_estimator": True, "return_indices": True}
from_predictions = ek.Evaluation.from_predictions
from_cross_validate = ek.Evaluation.from_cross_validate


@pytest.mark.parametrize(
    ("target", "dummy"),
    [
        (np.array(["a", "b", "c"])[X.argmax(axis=1)], DummyClassifier()),
        ((X > [-0.5, 0, 0.5]) * 1, DummyClassifier()),
        (X[:, 0], DummyRegressor()),
        (X, DummyRegressor()),
    ],
)
def test_the_baseline_is_what_scikit_learns_dummy_predicts(target, dummy):
    task = "classifier" if isinstance(dummy, DummyClassifier) else "regressor"
    data, rows, weights = make_data(X, target, task=task), np.arange(60), RNG.random(60)
    dummy.fit(X[rows], target[rows], sample_weight=weights)
    expected = stored_responses(
        dummy, tuple(baseline := data.kind.baseline(rows, weights)), X[:1], data
    )
    assert "predict" in baseline
    for method, values in baseline.items():
        assert_allclose(values, expected[method][0])


class Survival(BaseEstimator):
    def fit(self, X, y):
        self.coef_ = np.linalg.lstsq(X, y["time"], rcond=None)[0]
        return self

    def predict(self, X):
        return -X @ self.coef_


def test_a_target_that_only_the_scorer_understands(tmp_path):
    target = np.rec.fromarrays([y == 1, np.exp(X[:, 0])], names="event,time")
    own = make_scorer(lambda true, risk: -np.corrcoef(risk, true["time"])[0, 1])
    found = ek.evaluate({"m": Survival()}, X, target, cv=3)
    found.save(tmp_path / "saved")
    expected = cross_val_score(Survival(), X, target, cv=KFold(3), scoring=own)
    assert_allclose(ek.Evaluation.load(tmp_path / "saved")["m"].score(own), expected)
    assert found.estimate(own).estimate == pytest.approx(expected.mean(), abs=0.1)
    assert "there is no default metric" in " ".join(repr(found).split())
    assert from_predictions(target, {"m": -X[:, 0]})["m"].score(own) > 0.5


@pytest.mark.parametrize("coding", [(-1, 1), (1, 2)])
def test_rates_of_several_labels_need_zeros_and_ones(coding):
    labels = (X > 0) * 1
    plain, coded = (
        ek.evaluate({"m": KNeighborsClassifier()}, X, target, cv=3)["m"]
        for target in (labels, np.take(coding, labels))
    )
    assert_allclose(coded.score("error"), plain.score("error"))
    with pytest.raises(ValueError, match="coded as 0 and 1"):
        coded.score("macro_f")


@pytest.mark.parametrize("library", [None, "polars"])
def test_one_long_label_does_not_widen_every_row(library):
    labels = ["x" * 2000, *["yes", "no"] * 100]
    given = pytest.importorskip(library).Series(labels) if library else labels
    for data in (
        from_predictions(given, {"m": given})["m"].data,
        make_data(labels, given, task="classifier", groups=given),
    ):
        assert data.y.nbytes <= 8 * len(labels)
    assert data.groups.nbytes <= 8 * len(labels)


def test_weights_that_look_like_counts_are_noted():
    cells = [1, 1, 0, 0], [1, 0, 1, 0]
    found = ek.score_interval(
        *cells, metric="accuracy", sample_weight=[400, 100, 50, 450]
    )
    assert "rest on 4 rows, not on 1,000" in " ".join(found.notes)
    found = ek.score_interval(*cells, metric="accuracy", sample_weight=[1, 2, 1, 2])
    assert "counts" not in " ".join(found.notes)


def test_stacked_repeats_are_told_from_a_leak():
    rows, folds = np.tile(np.arange(90), 2), RNG.permutation(180) % 3
    with pytest.warns(ReliabilityWarning, match="one line for each repeat"):
        found = from_predictions(
            y[rows], {"m": X[rows, 0] > 0}, folds=folds, groups=rows
        )
    assert "2 repeats" in " ".join(found.estimate().notes)


@pytest.mark.parametrize(
    "cv",
    [
        [(np.arange(90) % 3 != k, np.arange(90) % 3 == k) for k in range(3)],
        [(np.arange(end), np.arange(end, end + 20)) for end in (30, 50)],
    ],
)
def test_cross_validate_with_masks_or_windows_that_end_early(cv):
    result = cross_validate(LogisticRegression(), X, y, cv=cv, **KEEP)
    found = from_cross_validate({"m": result}, X, y)
    assert_allclose(found["m"].score("accuracy"), result["test_score"])
    with pytest.raises(ValueError, match="but X has 60"):
        from_cross_validate({"m": result}, X[:60], y[:60])


def test_cross_validate_is_checked_by_a_models_own_score():
    counts = np.random.default_rng(0).poisson(np.exp(X[:, 0]))
    results = {"m": cross_validate(PoissonRegressor(), X, counts, cv=3, **KEEP)}
    assert not from_cross_validate(results, X, counts)["m"].data.notes
    with pytest.warns(ReliabilityWarning, match="could not be checked"):
        found = from_cross_validate(results, X, counts[::-1])
    assert "could not be checked" in " ".join(found.summary("mae").notes)


def test_data_that_give_other_scores_than_cross_validates_are_refused():
    result = cross_validate(KNeighborsClassifier(1), X, y, scoring=["accuracy"], **KEEP)
    for other in (X, 1 - y), (X[::-1], y[::-1]):
        with pytest.raises(ValueError, match="but its test scores have"):
            from_cross_validate({"m": result}, *other)
