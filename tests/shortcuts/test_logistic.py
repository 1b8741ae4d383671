"""Logistic regression on tables as people have them, against real fits."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.datasets import load_breast_cancer
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from sklearn_evalkit import record_predictions
from sklearn_evalkit._fit.shortcuts import _logistic

from .refit import check, make_pairs, run

X, y = load_breast_cancer(return_X_y=True)
X, y = X[::4], y[::4]
FOLDS = make_pairs("kfold", len(y), np.random.default_rng(0))


def make_frame(rng, n=60, n_classes=2, gaps=0.2, rare=1):
    pandas = pytest.importorskip("pandas")
    y = rng.permutation(n) % n_classes
    frame = pandas.DataFrame(
        {
            "age": np.round(50 + 10 * rng.normal(size=n) + 5 * y),
            "dose": rng.gamma(1 + y),
            "visits": rng.poisson(1, size=n),
            "site": rng.choice(list("abc"), size=n).astype(object),
            "sex": pandas.Categorical(rng.choice(["f", "m"], size=n)),
        }
    )
    frame.loc[: rare - 1, "site"] = "rare"
    for name in ("age", "dose", "site"):
        frame.loc[rng.random(n) < gaps, name] = np.nan
    return frame, y


def make_table_case(rng):
    def pick(*values):
        return values[rng.integers(len(values))]

    frame, y = make_frame(rng, 60, pick(2, 3), pick(0, 0.2, 0.2, 0.93), pick(0, 1, 4))
    frame.index = rng.permutation(60)
    scaler = StandardScaler(
        with_mean=pick(True, True, False), with_std=pick(True, True, False)
    )
    strategy = pick("mean", "median", "most_frequent", "constant")
    numbers = make_pipeline(
        SimpleImputer(strategy=strategy), pick(scaler, scaler, None)
    )
    encoder = OneHotEncoder(
        handle_unknown=pick("ignore", "ignore", "error"),
        drop=pick(None, None, "first", "if_binary"),
        sparse_output=pick(True, False),
    )
    imputer = SimpleImputer(strategy=pick("most_frequent", "constant"))
    labels = pick(make_pipeline(imputer, encoder), encoder)
    selector = make_column_selector(dtype_include=float)
    columns = ColumnTransformer(
        [
            ("numbers", numbers, pick(["age", "dose"], [0, 1], slice(0, 2), selector)),
            ("labels", labels, ["site", "sex"]),
        ],
        remainder=pick("drop", "passthrough", scaler),
    )
    if not encoder.sparse_output and pick(True, False):
        columns.set_output(transform="pandas")
    model = LogisticRegression(class_weight=pick(None, "balanced"))
    return make_pipeline(columns, pick(None, None, scaler), model), frame, y


@given(
    design=st.sampled_from(["loo", "kfold", "bootstrap", "subsample"]),
    all_rows=st.booleans(),
    seed=st.integers(0, 2**32 - 1),
)
def test_a_column_transformer_equals_refitting(design, all_rows, seed):
    rng = np.random.default_rng(seed)
    model, frame, y = make_table_case(rng)
    pairs = make_pairs(design, len(y), rng, n_splits=2)
    check(model, frame, y, pairs, responses=("decision_function",), all_rows=all_rows)


@pytest.mark.parametrize("design", ["kfold", "bootstrap"])
def test_unseen_categories_and_missing_values_are_not_handed_back(design):
    rng = np.random.default_rng(0)
    frame, y = make_frame(rng)
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    labels = make_pipeline(
        SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore")
    )
    columns = ColumnTransformer([("a", numbers, [0, 1, 2]), ("b", labels, [3, 4])])
    model = make_pipeline(columns, LogisticRegression())
    assert check(model, frame, y, make_pairs(design, len(y), rng)) == 1


def test_a_category_that_a_real_fit_would_refuse_is_handed_back():
    labels = np.arange(len(y))[:, None] % 3
    labels[FOLDS[1][1][0]] = 7
    proposal = run(
        make_pipeline(OneHotEncoder(), LogisticRegression()), labels, y, FOLDS
    )
    assert proposal.exact.tolist() == [True, False, True, True]
    assert "lacks a category" in proposal.reason


def test_declines_where_refitting_is_cheaper(monkeypatch):
    monkeypatch.undo()
    assert "so few splits" in run(LogisticRegression(), X, y, FOLDS)
    assert "so many" in run(LogisticRegression(), sparse.eye(len(y), 3000), y, FOLDS)


@pytest.mark.parametrize("labels", [y, y + (X[:, 0] > 13)])
def test_sparse_rows(labels):
    features = sparse.csr_matrix(np.maximum(StandardScaler().fit_transform(X), 0))
    assert check(LogisticRegression(C=0.3), features, labels, FOLDS) == 1


def test_a_small_plan_solves_the_values_of_c_together(monkeypatch):
    sizes, minimize = [], _logistic.minimize
    monkeypatch.setattr(
        _logistic, "minimize", lambda *a: sizes.append(len(a[1])) or minimize(*a)
    )
    models = [LogisticRegression(C=C) for C in (0.001, 0.01, 0.1)]
    models.append(LogisticRegression(C=0.01, class_weight="balanced"))
    peers, cache = [make_pipeline(StandardScaler(), m) for m in models], {}
    for model in peers:
        assert check(model, X, y, FOLDS, peers=peers, cache=cache) == 1
    assert sizes == [12, 4]


@pytest.mark.parametrize(
    "model",
    [
        LogisticRegression(),
        make_pipeline(StandardScaler(), LogisticRegression(max_iter=5)),
    ],
)
def test_a_fit_that_does_not_converge_is_made_and_warns(model):
    with pytest.warns(ConvergenceWarning):
        record = record_predictions(model, X, y, cv=3)
    assert (record.path, record.n_fits) == ("refit", 3)
    assert "path is too long" in record.path_reason


@pytest.mark.parametrize("strategy", ["mean", "median"])
def test_none_among_numbers_is_imputed_from_each_training_set(strategy):
    features = (X[:, :2] / 10).astype(object)
    features[::5, 0] = None
    model = make_pipeline(SimpleImputer(strategy=strategy), LogisticRegression())
    assert check(model, features, y, FOLDS) == 1


@pytest.mark.parametrize("n_classes", [2, 3])
def test_many_rows_are_summed_in_chunks(n_classes):
    rng = np.random.default_rng(0)
    features = rng.normal(3, 2, size=(20_000, 4))
    y = np.digitize(features[:, 0] + rng.normal(size=20_000), [2, 4][: n_classes - 1])
    model = make_pipeline(StandardScaler(), LogisticRegression())
    assert check(model, features, y, make_pairs("kfold", 20_000, rng, 5)) == 1
