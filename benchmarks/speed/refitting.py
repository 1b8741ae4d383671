"""Models that are fitted on every split: what the engine adds to the fits."""

import time
from functools import partial
from statistics import median

import numpy as np
from mlxtend import evaluate as mlxtend
from sklearn import clone
from sklearn.base import is_classifier
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import sklearn_evalkit as ek

from ._measure import best_times, ratio_of, side_by_side
from ._tables import table
from ._workloads import (
    bare_loop,
    cross_val_score,
    estimate,
    load,
    name_of,
    path_of,
    ten_by_ten,
)


@table()
def point632plus():
    """.632+ with 200 resamples, refitting GaussianNB, against mlxtend"""
    # On 5,000 rows mlxtend takes about 3 GB.
    for data, timed in [("breast cancer", 4), (5000, 1)]:
        X, y = load(data)
        ours = estimate(GaussianNB(), X, y, method=".632+", shortcuts=False)
        peer = partial(
            mlxtend.bootstrap_point632_score, GaussianNB(), X, y, timed, ".632+"
        )
        yield f"{len(y):,} rows", partial(side_by_side, ours, peer, scale=200 / timed)


@table()
def eight_metrics():
    """Eight metrics by 10x10 CV, refitting, against cross_validate"""
    X, y = load("breast cancer")
    model = GaussianNB()
    names = ["accuracy", "balanced_accuracy", "f1", "precision", "recall", "roc_auc"]
    options = {
        "scoring": [*names, "neg_log_loss", "neg_brier_score"],
        "cv": ten_by_ten(model),
    }
    ours = estimate(model, X, y, shortcuts=False, **options)
    peer = partial(cross_validate, model, X, y, **options)
    yield "GaussianNB, breast cancer", partial(side_by_side, ours, peer)


@table(
    summary=lambda ratios: [
        ("Refitted models, one metric, median", median(ratios.values()))
    ]
)
def refit():
    """One metric, refitting, against the faster of cross_val_score and mlxtend"""

    def measure(ours, bare, peers):
        times = best_times([ours, bare, *peers], rounds=7, budget=2)
        overhead = {"Ours / bare loop": times[0] / times[1]}
        return ratio_of(times[0], min(times[2:])) | overhead

    for data, model in [
        ("breast cancer", GaussianNB()),
        ("breast cancer", DecisionTreeClassifier(random_state=0)),
        ("breast cancer", make_pipeline(StandardScaler(), SVC())),
        ("diabetes", Ridge()),
    ]:
        for label, *calls in _refitting_jobs(model, *load(data)):
            yield f"{name_of(model)}, {data}, {label}", partial(measure, *calls)


def _refitting_jobs(model, X, y):
    """Yield a label, our call, a bare loop of the same fits, and the peers."""
    options = {"shortcuts": False, "random_state": 0}
    folds = ten_by_ten(model)
    yield (
        "10x10",
        estimate(model, X, y, cv=folds, shortcuts=False),
        partial(bare_loop, [model], X, y, list(folds.split(X, y))),
        [cross_val_score(model, X, y, folds)],
    )
    halves = list(ek.FiveByTwoCV(random_state=0).split(X, y))
    pair = model, GaussianNB() if is_classifier(model) else LinearRegression()
    yield (
        "5x2",
        lambda: ek.PairedModelTest(*pair, method="5x2cv_t", **options).fit(X, y),
        partial(bare_loop, pair, X, y, halves),
        [
            partial(mlxtend.paired_ttest_5x2cv, *map(clone, pair), X, y, random_seed=0),
            lambda: [cross_val_score(each, X, y, halves)() for each in pair],
        ],
    )
    n_train, resampler = len(y) * 2 // 3, ek.Bootstrap(100, random_state=0)
    train, test = (X[:n_train], y[:n_train]), (X[n_train:], y[n_train:])
    splits = [(rows, slice(n_train, None)) for rows, _ in resampler.split(*train)]
    loss = "0-1_loss" if is_classifier(model) else "mse"
    decomposer = ek.BiasVarianceDecomposer(model, cv=resampler, **options)
    yield (
        "bias-variance",
        partial(decomposer.fit, *train, X_test=test[0], y_test=test[1]),
        partial(bare_loop, [model], X, y, splits),
        [partial(mlxtend.bias_variance_decomp, clone(model), *train, *test, loss, 100)],
    )


@table()
def inference():
    """What the default interval or test adds to a refitted 10x10 run"""

    def measure(model, scoring, X, y):
        # Asking a finished evaluation fits nothing, so the two parts are timed apart.
        other = LinearDiscriminantAnalysis() if is_classifier(model) else Ridge(9)
        evaluation = ek.evaluate(
            {"a": model, "b": other}, X, y, cv="10x10", random_state=0
        )
        estimated = partial(evaluation.estimate, scoring, model="a")
        fits, bare, interval, test = best_times(
            [
                estimate(
                    model,
                    X,
                    y,
                    scoring=scoring,
                    cv="10x10",
                    interval=None,
                    shortcuts=False,
                ),
                partial(estimated, interval=None),
                estimated,
                partial(evaluation.compare, "a", "b", scoring),
            ],
            rounds=5,
        )
        return {
            "Without, ms": 1e3 * fits,
            "Interval, %": 100 * (interval - bare) / fits,
            "Test of two, %": 100 * (test - 2 * bare) / (2 * fits),
        }

    tree = DecisionTreeClassifier(random_state=0)
    for data, model, metrics in [
        ("breast cancer", GaussianNB(), ["error", "roc_auc", "f1"]),
        ("breast cancer", tree, ["error"]),
        ("10,000 rows", GaussianNB(), ["error", "roc_auc"]),
        ("diabetes", Ridge(), ["mse", "r2"]),
    ]:
        for scoring in metrics:
            label = f"{name_of(model)}, {data}, {scoring}"
            yield label, partial(measure, model, scoring, *load(data))


@table()
def workers():
    """Two workers against one, on about 10 s of fits (wall time, on two idle cores)"""

    def measure():
        X, y = load("digits")
        forest = RandomForestClassifier(20, random_state=0)
        (seconds,) = best_times([partial(forest.fit, X, y)])
        # Each of the 100 fits sees nine tenths of the rows, and is to take 0.1 s.
        forest = clone(forest).set_params(
            n_estimators=round(20 * 0.1 / (0.9 * seconds))
        )
        calls = (estimate(forest, X, y, n_jobs=n_jobs) for n_jobs in (2, 1))
        return side_by_side(*calls, clock=time.perf_counter, rounds=4, budget=60)

    yield "RandomForestClassifier, digits, 10x10", measure


@table()
def fallbacks():
    """10x10 CV where a shortcut gives up, wholly or in part, against cross_val_score"""
    X, y = load("breast cancer")
    binary = 1.0 * (np.median(X, axis=0) < X)
    neighbors = KNeighborsClassifier()
    for label, model, features in [
        ("k-NN, binary features", neighbors, binary),
        ("scaler + k-NN", make_pipeline(StandardScaler(), neighbors), X),
        ("GaussianNB, float32", GaussianNB(), X.astype(np.float32)),
        ("LinearRegression, a column twice", LinearRegression(), np.c_[X, X[:, 0]]),
        ("LDA, a column of 0.1", LinearDiscriminantAnalysis(), np.c_[X, 0 * y + 0.1]),
    ]:
        ours = estimate(model, features, y)
        peer = cross_val_score(model, features, y, ten_by_ten(model))
        yield label, partial(side_by_side, ours, peer, describe=path_of)
