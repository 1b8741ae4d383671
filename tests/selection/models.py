"""Estimators whose behaviour in a search is known beforehand."""

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.naive_bayes import GaussianNB


class Guesses(ClassifierMixin, BaseEstimator):
    """Ignores y: predicts the sign of one feature, so a row's prediction is fixed."""

    n_fits = 0

    def __init__(self, column=0):
        self.column = column

    def fit(self, X, y, sample_weight=None):
        Guesses.n_fits += 1
        self.classes_ = np.unique(y)
        return self

    def decision_function(self, X):
        return X[:, self.column]

    def predict(self, X):
        return (X[:, self.column] > 0).astype(int)


class KnowsItsGroups(GaussianNB):
    """Refuses to test a row whose first feature it was trained on.

    It may be asked for a sample of its own training rows, and nothing else with them.
    """

    def fit(self, X, y):
        self.seen_, self.rows_ = set(X[:, 0]), set(map(tuple, X))
        return super().fit(X[:, 1:], y)

    def predict(self, X):
        if not set(map(tuple, X)) <= self.rows_:
            assert not self.seen_ & set(X[:, 0]), "a group is on both sides"
        return super().predict(X[:, 1:])


def coin_flips(n_rows=100, n_columns=30, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n_rows, n_columns)), rng.permutation(np.arange(n_rows) % 2)
