"""Each fit's predictions of some of its own training rows."""

import json

import numpy as np
import pytest
from sklearn import clone
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.datasets import make_classification
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    KFold,
    LeaveOneOut,
    RepeatedKFold,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_val_predict,
)
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from sklearn_evalkit import Bootstrap, evaluate, record_predictions
from sklearn_evalkit._fit._fit_log import sealed
from sklearn_evalkit._fit._training_sample import sample_mask

X, y = make_classification(80, 6, random_state=0)
WORDS = np.array(["red", "green", "blue", "cyan", "pink", "grey"])
TEXTS = np.array([" ".join(WORDS[row > 0]) + " colour" for row in X], dtype=object)
FORESTS = [RandomForestClassifier(size, random_state=0) for size in (2, 3, 5)]


@pytest.mark.parametrize(
    "cv",
    [
        KFold(4, shuffle=True, random_state=0),
        ShuffleSplit(4, train_size=0.5, random_state=0),
    ],
)
@pytest.mark.parametrize(
    ("models", "features", "path"),
    [
        ([LinearDiscriminantAnalysis()], X, "class scatter"),
        ([LogisticRegression()], X, "solver path"),
        ([KNeighborsClassifier(3), KNeighborsClassifier(7)], X, "neighbo"),
        (FORESTS[:1], X, "refit"),
        (FORESTS, X, ""),
        (
            [make_pipeline(MinMaxScaler(), m) for m in (GaussianNB(), FORESTS[0])],
            X,
            "shared",
        ),
        ([make_pipeline(TfidfVectorizer(), MultinomialNB())], TEXTS, "token"),
    ],
)
def test_the_sample_holds_what_a_plain_fit_predicts(models, features, path, cv):
    named = {str(i): model for i, model in enumerate(models)}
    runs = evaluate(named, features, y, cv=cv)
    assert path in runs["0"].path
    for name, model in named.items():
        for split, (train, _) in enumerate(cv.split(features, y)):
            sample = runs[name].training_sample.segment(split)
            np.testing.assert_array_equal(np.sort(sample.rows), np.sort(train))
            fitted = clone(model).fit(features[train], y[train])
            expected = fitted.predict_proba(features[sample.rows])
            found = sample.responses["predict_proba"]
            np.testing.assert_allclose(found, expected, atol=1e-6)


def test_only_500_rows_and_30_fits_are_sampled():
    data = make_classification(2000, 4, random_state=0)
    cv = RepeatedKFold(n_splits=4, n_repeats=9, random_state=0)
    sample = record_predictions(GaussianNB(), *data, cv=cv).training_sample
    assert len(np.unique(sample.rows)) == 500
    assert np.flatnonzero(np.diff(sample.offsets)).tolist() == list(range(30))
    # A checkpoint relies on these rows.
    assert np.flatnonzero(sample_mask(2000)).sum() == 491796


@pytest.mark.parametrize("cv", [LeaveOneOut(), Bootstrap(4), TimeSeriesSplit(3)])
def test_designs_that_have_no_use_for_a_sample_take_none(cv):
    assert record_predictions(GaussianNB(), X, y, cv=cv).training_sample is None


class RanksItsBatch(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.n_features_in_ = X.shape[1]
        return self

    def predict(self, X):
        return X[:, 0].argsort().argsort() / len(X)


def test_the_sample_does_not_change_the_held_out_predictions():
    record = record_predictions(RanksItsBatch(), X, X[:, 1], cv=4)
    expected = cross_val_predict(RanksItsBatch(), X, X[:, 1], cv=4)
    np.testing.assert_array_equal(record.responses["predict"], expected)


def test_a_checkpoint_keeps_the_sample_and_an_old_log_has_none(tmp_path):
    def record():
        runs = evaluate({"m": FORESTS[0]}, X, y, cv=4, checkpoint=tmp_path)
        return runs["m"]

    first, resumed = record().training_sample, record().training_sample
    np.testing.assert_array_equal(resumed.rows, first.rows)
    np.testing.assert_equal(resumed.responses, first.responses)

    (log,) = tmp_path.glob("fits-*")
    entries = [json.loads(line) for line in log.read_text().splitlines()]
    for entry in entries:
        del entry["samples"], entry["sha256"]
    log.write_text("".join(sealed(log.name, e | {"format": 1}) + "\n" for e in entries))
    assert record().training_sample is None


def test_changed_responses_never_keep_a_stale_sample():
    record = record_predictions(GaussianNB(), X, y, cv=4)
    assert record.replace(responses=dict(record.responses)).training_sample is None
    perfect = record.map_responses(lambda rows, _: {"predict": y[rows]})
    sample = perfect.select_splits([1, 3]).training_sample
    np.testing.assert_array_equal(sample.responses["predict"], y[sample.rows])
    assert not np.isin(sample.segment(0).rows, record.plan.test(1)).any()
