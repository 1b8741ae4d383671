"""Where the study's data sets come from.

``population(n_samples, rng)`` gives ``(X_a, X_b, y)``: the features of each of two
models, and the target. Labels are drawn at random, never in fixed shares.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import expit
from sklearn import datasets
from sklearn.preprocessing import scale

from sklearn_evalkit.simulation import (
    ExchangeableFeatures,
    GaussianClasses,
    GaussianRegression,
    SmoothedPopulation,
)


@dataclass(frozen=True)
class Classes:
    """Gaussian classes. Each model has features of its own, unless they are `shared`.

    The two sets are independent given the class, and equally good unless b's class
    means are a `weaker` distance apart.
    """

    n_features: int = 5
    distance: float = 2
    prevalence: float = 0.5
    skew: float = 0
    weaker: float | None = None
    shared: bool = False

    def __call__(self, n_samples, rng):
        d = self.n_features
        X, y = GaussianClasses(
            n_features=2 * d,
            distance=self.distance * math.sqrt(2),
            prevalence=self.prevalence,
            skew=self.skew,
        )(n_samples, rng)
        if self.weaker is not None:
            X[:, d:] -= (self.distance - self.weaker) / d**0.5 * (y[:, None] - 0.5)
        return X[:, :d], X[:, :d] if self.shared else X[:, d:], y


@dataclass(frozen=True)
class SeveralClasses:
    """Gaussian classes with these `shares`, each a `distance` from every other.

    There is a feature for each class. Each model has its own, unless they are `shared`.
    """

    shares: tuple[float, ...]
    distance: float = 2
    shared: bool = False

    def __call__(self, n_samples, rng):
        n_classes = len(self.shares)
        y = rng.choice(n_classes, n_samples, p=np.divide(self.shares, sum(self.shares)))
        means = np.eye(n_classes)[y] * self.distance / math.sqrt(2)
        X_a, X_b = means + rng.standard_normal((2, *means.shape))
        return X_a, X_a if self.shared else X_b, y


@dataclass(frozen=True)
class Linear:
    """A linear regression, of whose features each model sees one half."""

    n_features: int = 5
    noise: float = 1
    tails: str = "normal"

    def __call__(self, n_samples, rng):
        X, y = GaussianRegression(
            n_features=2 * self.n_features, noise=self.noise, tails=self.tails
        )(n_samples, rng)
        return *np.hsplit(X, 2), y


@dataclass(frozen=True)
class Skewed:
    """A lognormal target. Both models see all features, unless each has its `own`."""

    slopes: tuple[float, ...]
    noise: float
    own: bool = False

    def __call__(self, n_samples, rng):
        X = rng.standard_normal((n_samples, len(self.slopes)))
        y = np.exp(X @ self.slopes + self.noise * rng.standard_normal(n_samples))
        return *(np.hsplit(X, 2) if self.own else (X, X)), y


@dataclass(frozen=True)
class Nested:
    """A linear regression. Model a lacks one feature, whose t is about `strength`."""

    n_features: int
    strength: float
    n_samples: int

    def __call__(self, n_samples, rng):
        X = rng.standard_normal((n_samples, self.n_features))
        y = X[:, 1:].mean(axis=1) + rng.standard_normal(n_samples)
        return X[:, 1:], X, y + self.strength / math.sqrt(self.n_samples) * X[:, 0]


@dataclass(frozen=True)
class Sparse:
    """Two classes that a few of many features separate. Each model has its own."""

    n_features: int
    n_useful: int
    shift: float

    def __call__(self, n_samples, rng):
        y = rng.integers(2, size=n_samples)
        X = rng.standard_normal((2, n_samples, self.n_features))
        X[:, :, : self.n_useful] += self.shift * y[:, None]
        return *X, y


@dataclass(frozen=True)
class Curved:
    """Two classes whose log odds are not linear. Both models see all features."""

    base: float = 0

    def __call__(self, n_samples, rng):
        X = rng.standard_normal((n_samples, 4))
        log_odds = self.base + X[:, 0] + X[:, 1] * X[:, 2] + 0.5 * np.abs(X[:, 3])
        return X, X, (rng.logistic(size=n_samples) < log_odds).astype(int)


@dataclass(frozen=True)
class Published:
    """A simulated process from the benchmark of Schulz-Kümpel et al. (2024)."""

    name: str

    def __call__(self, n_samples, rng):
        if self.name == "friedman1":
            seed = int(rng.integers(2**31))
            X, y = datasets.make_friedman1(n_samples, noise=1, random_state=seed)
        elif self.name.startswith("chen_10"):
            X, y = _chen(n_samples, rng, self.name.endswith("null"))
        else:
            _, task, n_features = self.name.split("_")
            X = rng.standard_normal((n_samples, int(n_features)))
            y = X[:, :5].sum(axis=1)
            if task == "regr":
                y += rng.standard_normal(n_samples)
            else:
                y = (rng.logistic(size=n_samples) < y).astype(int)
        return X, X, y


def _chen(n_samples, rng, is_null):
    """Ten ever noisier readings of each of six hidden variables."""
    hidden = rng.random((n_samples, 6))
    noise = rng.normal(0.3, 1, (n_samples, 6, 10)) * np.linspace(0.01, 0.51, 10)
    u, v, w = rng.normal(0.2, 1, (3, n_samples)) if is_null else hidden.T[:3]
    y = np.exp(4 * u) / 4 + 4 * expit(20 * v - 10) + 3 * w
    X = (hidden[..., None] + noise).reshape(n_samples, -1)
    return X, y + rng.normal(0, 0.2, n_samples)


@dataclass(frozen=True)
class Real:
    """A data set of scikit-learn's, smoothed. Each model sees a row of its own."""

    name: str

    def __call__(self, n_samples, rng):
        return _exchangeable(self.name)(n_samples, rng)


@cache
def _exchangeable(name):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    if name == "digits":  # odd or even, from the middle of the image
        X, y = X.reshape(-1, 8, 8)[:, 2:6, 2:6].reshape(-1, 16), y % 2
    elif name == "wine":
        X, y = X[:, 1:7], (y == 1).astype(int)
    elif name == "breast_cancer":  # malignant or not, from the mean measurements
        X, y = X[:, :10], 1 - y
    return ExchangeableFeatures(SmoothedPopulation(scale(X), y))


@dataclass(frozen=True)
class Sites:
    """Rows in groups of the given `sizes`, each with its own shift and noise.

    ``sites(rng)`` gives ``(X_a, X_b, y, groups)``. The groups hold `share` of the
    variance of the features and the noise. The noise grows as a group's size to the
    power `informative`, so that the two estimands differ. With `cuts`, the target is
    cut there into classes; `classes` cuts it at 0.
    """

    sizes: tuple[int, ...]
    share: float = 0.3
    informative: float = 0
    classes: bool = False
    cuts: tuple[float, ...] = ()

    def __call__(self, rng):
        sizes = np.array(self.sizes)
        groups = np.repeat(np.arange(len(sizes)), sizes)
        between = rng.standard_normal((len(sizes), 7))[groups]
        within = rng.standard_normal((len(groups), 7))
        values = math.sqrt(self.share) * between + math.sqrt(1 - self.share) * within
        spread = (sizes / sizes.mean()) ** self.informative
        spread = 0.7 * spread * rng.lognormal(0, 0.25, len(sizes))
        y = values[:, :6].sum(axis=1) / math.sqrt(6) + spread[groups] * values[:, 6]
        if self.classes or self.cuts:
            y = np.digitize(y, self.cuts or [0])
        return values[:, :3], values[:, 3:6], y, groups


@dataclass(frozen=True)
class Subgroups:
    """`SeveralClasses` in subgroups of 60%, 30% and 10% of the rows, each noisier.

    ``population(n_samples, rng)`` gives ``(X, y, weights, subgroups)``; each half of X
    is one model's. "survey" `weights` make the three subgroups count alike.
    """

    shares: tuple[float, ...]
    distance: float = 2
    weights: str | None = None

    def __call__(self, n_samples, rng):
        *halves, y = SeveralClasses(self.shares, self.distance)(n_samples, rng)
        sizes = np.array([0.6, 0.3, 0.1])
        subgroups = rng.choice(3, n_samples, p=sizes)
        X = np.hstack(halves)
        X += 0.5 * subgroups[:, None] * rng.standard_normal(X.shape)
        weights = {
            None: None,
            "survey": 1 / (3 * sizes[subgroups]),
            "lognormal": rng.lognormal(size=n_samples),
        }[self.weights]
        return X, y, weights, subgroups
