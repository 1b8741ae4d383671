"""Time and memory on ten times the rows."""

import itertools
import sys
from functools import partial

import numpy as np
from scipy import sparse
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import KFold, LeaveOneOut
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier

import sklearn_evalkit as ek

from ._measure import best_times, traced
from ._tables import table
from ._workloads import bare_loop, estimate, load, name_of, predictions

N_FEATURES, N_WORDS, WORDS_PER_ROW = 10, 20_000, 10
# Memory may grow this much for ten times the rows; the square would give 100.
MAX_GROWTH = 12


def _grow(calls, fits_alone=None):
    peaks = [traced(call)[1] for call in calls]
    if peaks[1] > MAX_GROWTH * peaks[0]:
        sys.exit(f"Memory grew faster than the rows: {peaks} MB.")
    seconds = best_times(calls)
    figures = {"CPU s": seconds, "Growth": seconds[1] / seconds[0], "MB": peaks}
    if fits_alone:
        figures["Fits alone, s"] = best_times(fits_alone)
        figures["Fits alone, MB"] = [traced(call)[1] for call in fits_alone]
    return figures


@table()
def growth():
    """From 5,000 rows to 50,000"""

    def work(n_samples):
        X, y = load(n_samples)
        linear = RidgeClassifier(), LinearDiscriminantAnalysis(), GaussianNB()
        for model, method in itertools.product(linear, ["loo", "cv", ".632"]):
            yield f"{name_of(model)}, {method}", estimate(model, X, y, method=method)
        neighbors = estimate(KNeighborsClassifier(), X, y, method="loo")
        yield "KNeighborsClassifier, loo", neighbors
        refitting = estimate(GaussianNB(), X, y, method=".632+", shortcuts=False)
        yield "GaussianNB, .632+, refitting", refitting
        truth, scores, labels = predictions(n_samples)
        interval = partial(ek.score_interval, method="percentile", random_state=0)
        for name, predicted in [("macro_f", labels), ("roc_auc", scores)]:
            yield f"{name} interval", partial(interval, truth, predicted, metric=name)

    for (label, small), (_, large) in zip(work(5000), work(50_000), strict=True):
        yield label, partial(_grow, [small, large])


class SparseOnly(MultinomialNB):
    def fit(self, X, y):
        if not sparse.issparse(X):
            sys.exit("A fit was given dense rows of sparse data.")
        return super().fit(X, y)


def _dense(n_samples):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=n_samples)
    return rng.normal(size=(n_samples, N_FEATURES)) + 0.5 * y[:, None], y


def _word_counts(n_samples):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=n_samples)
    words = rng.integers(N_WORDS - 1000, size=(n_samples, WORDS_PER_ROW))
    words = (words + 1000 * y[:, None]).ravel()
    starts = np.arange(n_samples + 1) * WORDS_PER_ROW
    shape = n_samples, N_WORDS
    counts = sparse.csr_matrix((np.ones(len(words)), words, starts), shape)
    counts.sum_duplicates()
    return counts, y


@table()
def scale():
    """From 100,000 rows to 1,000,000"""

    def measure(evaluator, models, make_data):
        def fits_alone(X, y):
            bare_loop(models, X, y, evaluator.cv.split(X, y))

        data = [make_data(n_samples) for n_samples in (100_000, 1_000_000)]
        return _grow(
            [partial(evaluator.fit, *each) for each in data],
            models and [partial(fits_alone, *each) for each in data],
        )

    bayes, other = GaussianNB(), GaussianNB(var_smoothing=0.1)
    folds = KFold(5, shuffle=True, random_state=0)
    resamples = ek.Bootstrap(5, random_state=0)
    pairs = ek.DisjointPairsCV(n_repeats=1, random_state=0)
    refit = {"shortcuts": False, "random_state": 0}
    error = partial(ek.ErrorEstimator, random_state=0)
    out_of_bag = error(bayes, method="oob", cv=resamples, **refit)
    decomposer = ek.BiasVarianceDecomposer(bayes, cv=pairs, **refit)
    test = ek.PairedModelTest(bayes, other, cv=folds, **refit)
    grid = {"var_smoothing": [1e-9, 0.1]}
    search = ek.ModelSelector(bayes, grid, cv=folds, refit=False, **refit)
    sparse_loo = error(MultinomialNB(), method="loo")
    for label, *case in [
        ("5 folds", error(bayes, cv=folds, **refit), [bayes], _dense),
        ("Out of bag, 5 resamples", out_of_bag, [bayes], _dense),
        ("Bias and variance, 10 fits", decomposer, [bayes], _dense),
        ("Paired test, 5 folds", test, [bayes, other], _dense),
        ("Search of 2, 5 folds", search, [bayes, other], _dense),
        (
            "Sparse, 5 folds",
            error(SparseOnly(), cv=folds),
            [SparseOnly()],
            _word_counts,
        ),
        ("Shortcut, 10x10 folds", error(bayes, cv="10x10"), None, _dense),
        ("Shortcut, leave-one-out", error(Ridge(), cv=LeaveOneOut()), None, _dense),
        ("Shortcut, sparse, leave-one-out", sparse_loo, None, _word_counts),
    ]:
        yield label, partial(measure, *case)
