"""Logistic regression, shared steps, text, and grids, against scikit-learn's loops."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from sklearn import ensemble
from sklearn import model_selection as sk
from sklearn.compose import make_column_transformer
from sklearn.cross_decomposition import PLSRegression
from sklearn.datasets import make_regression
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import (
    ElasticNet,
    ElasticNetCV,
    Lasso,
    LassoCV,
    LogisticRegression,
    LogisticRegressionCV,
    RidgeClassifier,
)
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import sklearn_evalkit as ek

from ._measure import best_times, ratio_of, side_by_side
from ._tables import table
from ._workloads import (
    cross_val_score,
    estimate,
    load,
    name_of,
    path_of,
    scoring_of,
    ten_by_ten,
)

_timed = partial(side_by_side, memory=False)


def _slowest(starts):
    """Summarise the cases whose labels start with each text by the slowest of them."""

    def summary(ratios):
        for start in starts:
            if found := [r for label, r in ratios.items() if label.startswith(start)]:
                yield f"{start}, slowest of {len(found)}", min(found)

    return summary


def _cross_validate(model, X, y, n_timed=3):
    peer = cross_val_score(model, X, y, ten_by_ten(model, n_timed))
    ours = estimate(model, X, y, cv=ten_by_ten(model))
    return _timed(ours, peer, scale=10 / n_timed, describe=path_of)


def _bootstrap(model, X, y):
    ours = estimate(model, X, y, method="oob", cv=ek.Bootstrap(200, random_state=0))
    peer = cross_val_score(model, X, y, ek.Bootstrap(40, random_state=0))
    return _timed(ours, peer, scale=5, describe=path_of)


def _search(model, grid, X, y, *, cv=None, own_search=None):
    """On 10x10 folds unless `cv` is given; the peers then run one repeat of the ten."""
    scale = 1 if cv else 10
    options = {"scoring": scoring_of(model), "refit": False}
    ours = ek.ModelSelector(
        model, grid, cv=cv or ten_by_ten(model), random_state=0, **options
    )
    cv = cv or ten_by_ten(model, 1)
    peer = sk.GridSearchCV(model, grid, cv=cv, **options)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        figures = _timed(partial(ours.fit, X, y), partial(peer.fit, X, y), scale=scale)
        if own_search:
            with warnings.catch_warnings(action="ignore", category=FutureWarning):
                (seconds,) = best_times([partial(own_search(cv=cv).fit, X, y)])
            figures["Own search's ratio"] = figures["Peer, ms"] / (
                1e3 * scale * seconds
            )
    return figures


def _patients(n_rows=500):
    """Six numeric and four text columns, with a twentieth of the values missing."""
    rng = np.random.default_rng(0)
    X, y = load(n_rows)
    frame = pd.DataFrame(50 + 10 * X[:, :6]).add_prefix("number ")
    for column, n_levels in zip(X.T[6:], [2, 3, 5, 8], strict=False):
        levels = pd.cut(column, n_levels, labels=False)
        frame[f"{n_levels} levels"] = [f"level {level}" for level in levels]
    return frame.mask(rng.random(frame.shape) < 0.05), y


def _columns(frame):
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    labels = make_pipeline(
        SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore")
    )
    return make_column_transformer(
        (numbers, list(frame.columns[:6])), (labels, list(frame.columns[6:]))
    )


_LOGISTIC_CASES = (
    "Scaler + logistic, about 500 rows",
    "ColumnTransformer + logistic",
    "Scaler + logistic, 10,000 rows",
    "Ten values of C",
)


@table(summary=_slowest(_LOGISTIC_CASES))
def logistic():
    """Logistic regression, against cross_val_score or GridSearchCV"""
    small, tabular, large, grids = _LOGISTIC_CASES
    scaled = make_pipeline(StandardScaler(), LogisticRegression())
    frame, y = _patients()
    for label, *case in [
        (f"{small}, breast cancer", scaled, *load("breast cancer")),
        (f"{small}, 3 classes", scaled, *load(500, n_classes=3)),
        (f"{small}, 10 digits", scaled, *(part[:500] for part in load("digits"))),
        (tabular, make_pipeline(_columns(frame), LogisticRegression()), frame, y),
        (large, scaled, *load(10_000)),
    ]:
        yield f"{label}, 10x10", partial(_cross_validate, *case)
        yield f"{label}, bootstrap", partial(_bootstrap, *case)
    for name, data, low, high in [
        ("generated", load(500), -4, 4),
        ("breast cancer", load("breast cancer"), -3, 1),
        ("breast cancer", load("breast cancer"), -4, 4),
    ]:
        Cs = np.logspace(low, high, 10)

        def own_search(cv, Cs=Cs):
            search = LogisticRegressionCV(Cs=Cs, cv=cv, scoring="accuracy", refit=False)
            return make_pipeline(StandardScaler(), search)

        grid = {"logisticregression__C": Cs}
        label = f"{grids}, 1e{low} to 1e{high}, {name}"
        yield label, partial(_search, scaled, grid, *data, own_search=own_search)


def _compare(models, X, y):
    cv = ten_by_ten(models["tree"], 2)
    ours = ek.ModelComparison(models, cv=cv, random_state=0)
    peers = [cross_val_score(model, X, y, cv) for model in models.values()]
    return _timed(partial(ours.fit, X, y), lambda: [peer() for peer in peers])


def _documents(n_documents=1000):
    """Texts of about 150 words from 30,000 with Zipf's frequencies, on two topics."""
    rng = np.random.default_rng(0)
    y, shares = rng.integers(2, size=n_documents), 1 / np.arange(1, 30_001)
    ranks = rng.choice(len(shares), (n_documents, 150), p=shares / shares.sum())
    ranks += y[:, None] * (ranks > 50) * (rng.random(ranks.shape) < 0.3)
    return [" ".join(f"word{rank}" for rank in row) for row in ranks], y


@table(summary=_slowest(["Shared steps", "Text"]))
def first_steps():
    """Costly first steps, against GridSearchCV or cross_val_score"""
    frame, y = _patients()
    lasts = {
        "tree": DecisionTreeClassifier(max_depth=4),
        "k-NN": KNeighborsClassifier(),
        "SVC": SVC(),
        "ridge": RidgeClassifier(),
    }
    models = {name: make_pipeline(_columns(frame), m) for name, m in lasts.items()}
    yield (
        "Shared steps, ColumnTransformer + four models",
        partial(_compare, models, frame, y),
    )
    for first, last, name, values, data in [
        (_columns(frame), lasts["tree"], "max_depth", range(1, 7), (frame, y)),
        (
            Nystroem(gamma=1e-3),
            RidgeClassifier(),
            "alpha",
            np.logspace(-3, 2, 6),
            load("digits"),
        ),
        (PCA(20), lasts["k-NN"], "n_neighbors", range(1, 12, 2), load("digits")),
        (PCA(10), LogisticRegression(), "C", np.logspace(-4, 1, 6), load(500)),
    ]:
        model = make_pipeline(first, last)
        grid = {f"{model.steps[-1][0]}__{name}": values}
        label = (
            f"Shared steps, {name_of(first)} + {name_of(last)}, six values of {name}"
        )
        yield label, partial(_search, model, grid, *data, cv=ten_by_ten(last, 1))
    documents = _documents()
    for first, last in [
        (CountVectorizer(), MultinomialNB()),
        (TfidfVectorizer(ngram_range=(1, 2), min_df=2), MultinomialNB()),
        (TfidfVectorizer(), LinearSVC()),
        (TfidfVectorizer(), LogisticRegression()),
    ]:
        pairs = " of word pairs" * (first.ngram_range[1] > 1)
        label = f"Text, {name_of(first)}{pairs} + {name_of(last)}, 10x10"
        yield label, partial(_cross_validate, make_pipeline(first, last), *documents, 1)


@table(summary=_slowest(["Ensemble size", "20 values of alpha", "PLS"]))
def grids():
    """Grids, against GridSearchCV; on 10x10 folds, or on 5 where no peer is marked †"""
    for model, name in [
        (ensemble.RandomForestClassifier(), "n_estimators"),
        (ensemble.GradientBoostingClassifier(max_features="sqrt"), "n_estimators"),
        (ensemble.HistGradientBoostingClassifier(), "max_iter"),
    ]:
        label = f"Ensemble size, {name_of(model)}, 20 to 100 in five steps"
        grid = {name: range(20, 101, 20)}
        yield label, partial(_search, model, grid, *load("breast cancer"), cv=5)
    wide = make_regression(2000, 100, noise=50, random_state=0)
    for model, search, name, data, alphas in [
        (Lasso(), LassoCV, "diabetes", load("diabetes"), np.logspace(-3, 0.5, 20)),
        (Lasso(), LassoCV, "2,000 x 100", wide, np.logspace(-2, 2, 20)),
        (ElasticNet(), ElasticNetCV, "2,000 x 100", wide, np.logspace(-2, 2, 20)),
    ]:
        own_search = partial(search, alphas=alphas)
        case = partial(_search, model, {"alpha": alphas}, *data, own_search=own_search)
        yield f"20 values of alpha, {name_of(model)}, {name}", case
    spectra = make_regression(200, 200, effective_rank=20, noise=0.1, random_state=0)
    grid = {"n_components": range(1, 21)}
    yield (
        "PLS, 1 to 20 components, 200 x 200",
        partial(_search, PLSRegression(), grid, *spectra),
    )


@table(summary=_slowest(["Race"]))
def race():
    """A race of 30 candidates on 10x10 folds, against GridSearchCV"""

    def measure(model, grid, X, y):
        options = {"scoring": scoring_of(model), "refit": False}
        ours = ek.ModelSelector(
            model, grid, search="race", cv=ten_by_ten(model), random_state=0, **options
        )
        peer = sk.GridSearchCV(model, grid, cv=ten_by_ten(model, 1), **options)
        times = best_times([partial(ours.fit, X, y), partial(peer.fit, X, y)])
        share = ours.cv_results_.get("n_splits", np.array(100)).mean()
        return ratio_of(*times, scale=10) | {"Fits made, %": round(share)}

    shapes = {
        "max_depth": [1, 2, 3, 5, 8, None],
        "min_samples_leaf": [1, 3, 10, 30, 100],
    }
    widths = {"svc__C": np.logspace(-2, 3, 6), "svc__gamma": np.logspace(-4, 0, 5)}
    for model, grid, data in [
        (DecisionTreeRegressor(), shapes, "diabetes"),
        (DecisionTreeClassifier(), shapes, "breast cancer"),
        (make_pipeline(StandardScaler(), SVC()), widths, "breast cancer"),
    ]:
        yield (
            f"Race, {name_of(model)}, {data}",
            partial(measure, model, grid, *load(data)),
        )
