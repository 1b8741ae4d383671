"""The shortcuts for least squares, LDA, naive Bayes and nearest neighbours."""

import itertools
from functools import partial
from statistics import geometric_mean

from mlxtend import evaluate as mlxtend
from sklearn.base import is_classifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import LeaveOneOut, train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import sklearn_evalkit as ek

from ._measure import side_by_side
from ._tables import table
from ._workloads import (
    cross_val_score,
    estimate,
    load,
    name_of,
    path_of,
    shortcut_cases,
    ten_by_ten,
)

_compare = partial(side_by_side, describe=path_of, budget=0.3)


def _mean(what):
    return lambda ratios: [(f"{what}, geometric mean", geometric_mean(ratios.values()))]


@table(summary=_mean("Closed forms, leave-one-out"))
def loo():
    """Leave-one-out, against cross_val_score"""
    for data, model in shortcut_cases():
        X, y = load(data)
        splits = list(itertools.islice(LeaveOneOut().split(X), 25))
        ours = estimate(model, X, y, method="loo")
        peer = cross_val_score(model, X, y, splits)
        scale = len(y) / len(splits)
        yield f"{name_of(model)}, {data}", partial(_compare, ours, peer, scale=scale)


@table(summary=_mean("Closed forms, .632 bootstrap"))
def point632():
    """.632 with 200 resamples, against mlxtend"""
    for data, model in shortcut_cases():
        if isinstance(model, KernelRidge):  # which has no shortcut for the bootstrap
            continue
        X, y = load(data)
        timed = 40 if len(y) < 1000 else 20
        if len(y) == 10_000 and hasattr(model, "n_neighbors"):
            timed = 2
        ours = estimate(model, X, y, method=".632")
        peer = partial(
            mlxtend.bootstrap_point632_score, model, X, y, timed, random_seed=0
        )
        scale = 200 / timed
        yield f"{name_of(model)}, {data}", partial(_compare, ours, peer, scale=scale)


@table(summary=_mean("Closed forms, 10 x 10 folds"))
def cv():
    """10x10 cross-validation, against cross_val_score"""
    for data, model in shortcut_cases():
        X, y = load(data)
        ours = estimate(model, X, y, cv="10x10")
        peer = cross_val_score(model, X, y, ten_by_ten(model, 2))
        yield f"{name_of(model)}, {data}", partial(_compare, ours, peer, scale=5)


@table()
def bias_variance():
    """Bias and variance on 100 resamples of breast cancer, against mlxtend"""
    X, X_test, y, y_test = train_test_split(
        *load("breast cancer"), test_size=1 / 3, random_state=0
    )
    model = GaussianNB()
    decomposer = ek.BiasVarianceDecomposer(model, cv=ek.Bootstrap(100), random_state=0)
    ours = partial(decomposer.fit, X, y, X_test=X_test, y_test=y_test)
    peer = partial(
        mlxtend.bias_variance_decomp, model, X, y, X_test, y_test, num_rounds=100
    )
    yield name_of(model), partial(_compare, ours, peer)


@table()
def curve():
    """k-NN bias-variance curve, k = 1..25, against mlxtend in a loop"""
    ks = range(1, 26)
    for data, kind, n_resamples, timed in [
        ("breast cancer", KNeighborsClassifier, 200, 50),
        ("diabetes", KNeighborsRegressor, 200, 50),
        ("10,000 rows", KNeighborsClassifier, 100, 2),
        ("digits", KNeighborsClassifier, 20, 10),
    ]:
        # The test set is as large as the rows that a resample leaves out.
        X, X_test, y, y_test = train_test_split(
            *load(data), test_size=0.368, random_state=0
        )
        loss = "0-1_loss" if is_classifier(kind()) else "mse"
        decompose = partial(
            mlxtend.bias_variance_decomp, X_train=X, y_train=y, X_test=X_test,
            y_test=y_test, loss=loss, num_rounds=timed, random_seed=0,
        )  # fmt: skip
        ours = partial(
            ek.bias_variance_curve, kind(), X, y, X_test=X_test, y_test=y_test,
            cv=ek.Bootstrap(n_resamples), param_name="n_neighbors", param_range=ks,
            random_state=0,
        )  # fmt: skip

        def peer(decompose=decompose, kind=kind):
            return [decompose(kind(k)) for k in ks[2::5]]

        for extra in (False, True):
            label = f"{data}, {n_resamples} resamples" + ", with training loss" * extra
            call = partial(ours, return_train_loss=extra)
            yield (
                label,
                partial(side_by_side, call, peer, scale=5 * n_resamples / timed),
            )
