"""Peak memory of the evaluators that keep the most."""

from functools import partial

import numpy as np
from sklearn.datasets import make_classification, make_regression
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import ExtraTreeClassifier

import sklearn_evalkit as ek

from ._measure import in_new_process, traced
from ._tables import table


@table()
def bias_variance_memory():
    """Peak MB of a decomposition, with a model that takes none"""

    def measure(n_rows, fits_per_row, n_classes):
        X = np.random.default_rng(0).normal(size=(n_rows, 2))
        y = np.arange(n_rows) % n_classes
        cv = ek.DisjointPairsCV(n_repeats=fits_per_row // 2, random_state=0)
        methods = ["kohavi_wolpert", "domingos"]
        # Log loss stores rows x fits x classes numbers: gigabytes at the last size.
        methods += ["log_loss"] * (n_rows * fits_per_row * n_classes < 1e8)
        decomposer = partial(ek.BiasVarianceDecomposer, DummyClassifier(), cv=cv)
        return {
            f"``{method}``": traced(partial(decomposer(method=method).fit, X, y))[1]
            for method in methods
        }

    for size in [
        (5000, 10, 20),
        (50_000, 10, 20),
        (5000, 100, 20),
        (5000, 10, 200),
        (5000, 100, 200),
    ]:
        label = "{:,} rows, {} fits per row, {} classes".format(*size)
        yield label, partial(measure, *size)


def _estimate(method, n_rows, shortcuts):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=n_rows)
    X = rng.normal(y[:, None] / 3, size=(n_rows, 20))
    ek.ErrorEstimator(
        GaussianNB(), method=method, shortcuts=shortcuts, random_state=0
    ).fit(X, y)


@table()
def estimation_memory():
    """GaussianNB on 20 features; .632+ takes 200 resamples"""
    runs = [(".632+", n, s) for s in (True, False) for n in (10_000, 100_000)]
    runs += [("jackknife", n, True) for n in (1000, 5000)]
    for method, n_rows, shortcuts in runs:
        label = f"{method}, {n_rows:,} rows" + ", refitting" * (not shortcuts)
        yield label, partial(in_new_process, _estimate, method, n_rows, shortcuts)


def _select(selector, make_data):
    selector.set_params(random_state=0).fit(*make_data(10_000, 10, random_state=0))


@table()
def selection_memory():
    """Selecting among 1,000 candidates on 10,000 rows"""
    alphas = {"alpha": np.logspace(-2, 5, 1000)}
    smoothings = {"var_smoothing": np.logspace(-9, 1, 1000)}
    shapes = {"max_depth": range(1, 11), "min_samples_leaf": range(1, 101)}
    for label, selector, make_data in [
        (
            "Ridge, R², one standard error, 10x10 folds",
            ek.ModelSelector(
                Ridge(), alphas, rule="one_se", complexity="-alpha", cv="10x10"
            ),
            partial(make_regression, noise=50),
        ),
        (
            "GaussianNB, four classes, log loss, 10x10 folds",
            ek.ModelSelector(GaussianNB(), smoothings, scoring="log_loss", cv="10x10"),
            partial(make_classification, n_informative=5, n_classes=4),
        ),
        (
            "ExtraTreeClassifier, AUC, 5 folds",
            ek.ModelSelector(ExtraTreeClassifier(), shapes, scoring="roc_auc", cv=5),
            make_classification,
        ),
    ]:
        yield label, partial(in_new_process, _select, selector, make_data)
