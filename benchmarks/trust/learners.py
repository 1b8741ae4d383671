"""The models of the study.

On a hundred rows scikit-learn's checks of the input take most of a fit's time, so the
models without a shortcut are stand-ins that skip them. Their labels are 0 and 1.
"""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

_RANDOM = np.random.RandomState()


class _StandIn(ClassifierMixin, BaseEstimator):
    """`share` is the weight of class 1, and the rest is that of class 0."""

    classes_ = np.array([0, 1])

    def _weights(self, y):
        return (
            None if self.share is None else 2 * np.where(y, self.share, 1 - self.share)
        )

    def predict_proba(self, X):
        risk = self._risk(X)
        return np.column_stack([1 - risk, risk])

    def predict(self, X):
        return (self._risk(X) > 0.5).astype(int)


class Tree(_StandIn):
    """`DecisionTreeClassifier` or, with `n_trees`, `RandomForestClassifier`.

    On these labels the squared error is half the Gini impurity, so the splits are the
    same.
    """

    def __init__(self, depth=None, n_trees=None, share=None):
        self.depth, self.n_trees, self.share = depth, n_trees, share

    def fit(self, X, y):
        # Ties between splits are broken by the data, so a fit is repeatable.
        _RANDOM.seed(int(abs(X.sum()) * 1e6) % 2**32)
        tree = DecisionTreeRegressor(max_depth=self.depth, random_state=_RANDOM)
        weights = [self._weights(y)]
        if self.n_trees:
            tree.max_features, even = "sqrt", np.full(len(y), 1 / len(y))
            weights = _RANDOM.multinomial(len(y), even, self.n_trees).astype(float)
        X = X.astype(np.float32)
        self.trees_ = [tree.fit(X, y, own, check_input=False).tree_ for own in weights]
        return self

    def _risk(self, X):
        X = X.astype(np.float32)
        return sum(tree.predict(X).ravel() for tree in self.trees_) / len(self.trees_)


class Logistic(_StandIn):
    """`LogisticRegression` with its default penalty, by Newton's method."""

    def __init__(self, share=None):
        self.share = share

    def fit(self, X, y):
        X = np.column_stack([X, np.ones(len(X))])
        weights = 1 if self.share is None else self._weights(y)
        penalty = np.diag([1.0] * (X.shape[1] - 1) + [0.0])
        self.coef_, step = np.zeros(X.shape[1]), np.ones(1)
        while step @ step > 1e-6:
            risk = expit(X @ self.coef_)
            curvature = (X.T * (weights * risk * (1 - risk))) @ X + penalty
            slope = X.T @ (weights * (y - risk)) - penalty @ self.coef_
            step = np.linalg.solve(curvature, slope)
            self.coef_ += step
        return self

    def _risk(self, X):
        return expit(X @ self.coef_[:-1] + self.coef_[-1])


class OnHalf(ClassifierMixin, BaseEstimator):
    """Spherical Gaussians, or a vote of neighbours, on one `half` of the features.

    It takes weights, and any number of classes.
    """

    def __init__(self, half=0, n_neighbors=None):
        self.half, self.n_neighbors = half, n_neighbors

    def fit(self, X, y, sample_weight=None):
        self.classes_, codes = np.unique(y, return_inverse=True)
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        self.votes_ = np.eye(len(self.classes_))[codes] * weights[:, None]
        self.rows_ = np.hsplit(X, 2)[self.half]
        return self

    def predict_proba(self, X):
        X, totals = np.hsplit(X, 2)[self.half], self.votes_.sum(axis=0)
        if self.n_neighbors is None:
            means = self.votes_.T @ self.rows_ / totals[:, None]
            return softmax(np.log(totals) - cdist(X, means, "sqeuclidean") / 2, axis=1)
        nearest = np.argpartition(cdist(X, self.rows_), self.n_neighbors, axis=1)
        votes = self.votes_[nearest[:, : self.n_neighbors]].sum(axis=1)
        return votes / votes.sum(axis=1, keepdims=True)

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class BestFeatures(_StandIn):
    """Diagonal LDA on the few features whose class means differ most."""

    def __init__(self, n_features=5):
        self.n_features = n_features

    def fit(self, X, y):
        sizes = np.bincount(y)
        means = np.array([1 - y, y]) @ X / sizes[:, None]
        variances = (np.einsum("ij,ij->j", X, X) - sizes @ means**2) / (len(y) - 2)
        gaps = means[1] - means[0]
        self.kept_ = np.argpartition(gaps**2 / variances, -self.n_features)[
            -self.n_features :
        ]
        self.coef_ = (gaps / variances)[self.kept_]
        middle = means.mean(axis=0)[self.kept_]
        self.intercept_ = np.log(sizes[1] / sizes[0]) - middle @ self.coef_
        return self

    def _risk(self, X):
        return expit(X[:, self.kept_] @ self.coef_ + self.intercept_)


class Dummy(_StandIn):
    """`DummyClassifier`, which predicts the class shares."""

    def fit(self, X, y):
        self.risk_ = y.mean()
        return self

    def _risk(self, X):
        return np.full(len(X), self.risk_)


def learner_named(name, regression=False):
    """Such as "lda", "15nn" or "tree3"; after a colon, class 1's prior or weight.

    LDA on several classes takes all its priors there, as in "lda:0.6,0.2,0.2".
    """
    name, _, share = name.partition(":")
    if "," in share:
        return LinearDiscriminantAnalysis(priors=list(map(float, share.split(","))))
    share = float(share) if share else None
    if name.endswith("nn"):
        kind = KNeighborsRegressor if regression else KNeighborsClassifier
        return kind(int(name[:-2]), algorithm="brute")
    if name.startswith("tree"):
        return Tree(int(name[4:]) if name[4:] else None, share=share)
    if name.startswith("lightgbm"):
        from lightgbm import LGBMClassifier

        n_trees = int(name.removeprefix("lightgbm"))
        return LGBMClassifier(
            n_estimators=n_trees, learning_rate=4 / n_trees, n_jobs=1, verbose=-1
        )
    return {
        "lda": LinearDiscriminantAnalysis(priors=share and [1 - share, share]),
        "bayes": GaussianNB(),
        "ridge": Ridge(),
        "logistic": Logistic(share),
        "stump": Tree(1),
        "sklearn_stump": DecisionTreeClassifier(max_depth=1, random_state=0),
        "forest": Tree(n_trees=10),
        "sklearn_forest": RandomForestClassifier(15, max_samples=0.5),
        "sklearn_logistic": LogisticRegression(),
        "least_squares": LinearRegression(),
        "best_features": BestFeatures(),
        "dummy": Dummy(),
    }[name]
