"""Where simulated data sets come from.

A source is a generator, ``source(n_samples, rng)``, or a large data set. Either is a
tuple ``(X, y)``, or ``(X_a, X_b, y)`` if each of two models has features of its own.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr
from sklearn.utils import check_array, indexable

from .._notes import Note
from .._notes import simulation as say
from .._utils._arrays import as_labels, check_same_length, count_rows, take_rows
from .._utils._frames import is_pandas
from .._utils._memory import fits_in_memory
from .._utils._validation import check_count, check_fraction, check_option
from ..stats._samples import check_size

# Rows are paired inside a pool so much larger than the sample that the pairs drawn
# from it are as good as independent.
_POOL_PER_ROW = 40
_MIN_POPULATION_PER_ROW = 10
# Each has mean 0 and variance 1.
_NOISES: dict[str, Callable[[np.random.Generator, int], np.ndarray]] = {
    "normal": lambda rng, size: rng.standard_normal(size),
    "t5": lambda rng, size: rng.standard_t(5, size) / math.sqrt(5 / 3),
    "t3": lambda rng, size: rng.standard_t(3, size) / math.sqrt(3),
    "lognormal": lambda rng, size: (
        (rng.lognormal(-0.5, 1, size) - 1) / math.sqrt(math.e - 1)
    ),
}


@dataclass(frozen=True, kw_only=True)
class GaussianClasses:
    """Two spherical Gaussian classes, whose Bayes error is known.

    Call it as ``source(n_samples, rng)`` for ``(X, y)``. Each label is drawn
    independently, so the class counts vary as they do in a real sample.

    Parameters
    ----------
    n_features : int, default=5
        The number of features. Each has unit variance and an equal part of the signal.
    distance : float, default=2.0
        The distance between the class means. At 0 there is nothing to learn.
    prevalence : float, default=0.5
        The probability of class 1.
    skew : float, default=0.0
        Above 0, each feature x becomes ``(exp(skew * x) - 1) / skew``, which has a long
        right tail. The Bayes error stays the same.

    Examples
    --------
    >>> from sklearn_evalkit.simulation import GaussianClasses
    >>> source = GaussianClasses(distance=2.0)
    >>> X, y = source(100, 0)
    >>> X.shape, round(source.bayes_error, 4)
    ((100, 5), 0.1587)
    """

    n_features: int = 5
    distance: float = 2.0
    prevalence: float = 0.5
    skew: float = 0.0

    def __post_init__(self) -> None:
        check_count("n_features", self.n_features)
        check_size("distance", self.distance, allow_zero=True)
        check_fraction("prevalence", self.prevalence)
        check_size("skew", self.skew, allow_zero=True)

    @property
    def bayes_error(self) -> float:
        """The lowest 0-1 error that any classifier can reach."""
        share, half = self.prevalence, self.distance / 2
        if not half:
            return min(share, 1 - share)
        shift = math.log(share / (1 - share)) / self.distance
        return float(share * ndtr(-half - shift) + (1 - share) * ndtr(shift - half))

    def __call__(self, n_samples: int, rng: Any) -> tuple[np.ndarray, np.ndarray]:
        _check_draw(n_samples, self.n_features)
        rng = np.random.default_rng(rng)
        y = (rng.random(n_samples) < self.prevalence).astype(int)
        step = self.distance / math.sqrt(self.n_features)
        X = rng.standard_normal((n_samples, self.n_features))
        X += step * (y[:, None] - 0.5)
        return (np.expm1(self.skew * X) / self.skew if self.skew else X), y


@dataclass(frozen=True, kw_only=True)
class GaussianRegression:
    """A linear signal of unit variance in Gaussian features, plus noise.

    Call it as ``source(n_samples, rng)`` for ``(X, y)``.

    Parameters
    ----------
    n_features : int, default=5
        The number of features. They are independent and have equal coefficients.
    noise : float, default=1.0
        The standard deviation of the noise.
    tails : {"normal", "t5", "t3", "lognormal"}, default="normal"
        The shape of the noise: Gaussian, Student's t with 5 or 3 degrees of freedom,
        or a centred lognormal. Under "t3" the squared error has no finite variance.

    Examples
    --------
    >>> from sklearn_evalkit.simulation import GaussianRegression
    >>> GaussianRegression(noise=0.5).bayes_error
    0.25
    """

    n_features: int = 5
    noise: float = 1.0
    tails: str = "normal"

    def __post_init__(self) -> None:
        check_count("n_features", self.n_features)
        check_size("noise", self.noise, allow_zero=True)
        check_option("tails", self.tails, _NOISES)

    @property
    def bayes_error(self) -> float:
        """The lowest mean squared error that any regressor can reach."""
        return float(self.noise**2)

    def __call__(self, n_samples: int, rng: Any) -> tuple[np.ndarray, np.ndarray]:
        _check_draw(n_samples, self.n_features)
        rng = np.random.default_rng(rng)
        X = rng.standard_normal((n_samples, self.n_features))
        signal = X.sum(axis=1) / math.sqrt(self.n_features)
        return X, signal + self.noise * _NOISES[self.tails](rng, n_samples)


class SmoothedPopulation:
    """An endless population that looks like a real data set, however small that is.

    Call it as ``source(n_samples, rng)`` for ``(X, y)``. Rows are drawn with
    replacement and their features are jittered, so that they are independent and no
    two are equal. A model that memorises does better here than on real new rows,
    because it meets near copies of its training rows.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_features)
        Dense numeric features.
    y : array-like of shape (n_rows,)
        The target, which is not jittered.
    jitter : float, default=0.3
        The standard deviation of the Gaussian jitter, as a share of each feature's.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn_evalkit.simulation import SmoothedPopulation
    >>> X, y = SmoothedPopulation(*load_wine(return_X_y=True))(1000, 0)
    >>> X.shape
    (1000, 13)
    """

    def __init__(self, X: Any, y: Any, *, jitter: float = 0.3) -> None:
        check_same_length(X=X, y=y)
        check_size("jitter", jitter, allow_zero=True)
        self.X = check_array(X, dtype=float, input_name="X", copy=True)
        self.y, self.jitter = np.array(y), jitter
        self._spread = jitter * self.X.std(axis=0)

    def __call__(self, n_samples: int, rng: Any) -> tuple[np.ndarray, np.ndarray]:
        _check_draw(n_samples, self.X.shape[1])
        rng = np.random.default_rng(rng)
        rows = rng.integers(len(self.y), size=n_samples)
        return rng.normal(self.X[rows], self._spread), self.y[rows]

    def __repr__(self) -> str:
        return f"SmoothedPopulation({len(self.y):,} rows, jitter={self.jitter})"


class ExchangeableFeatures:
    """An exact null: two sets of features on which any one learner does equally well.

    Call it as ``null(n_samples, rng)`` for ``(X_a, X_b, y)``. Each row joins two rows
    of `source` that are neighbours in the order of `y`, and so have the same class or
    nearly the same target. A coin decides which is a's and another whose target is
    kept. Swapping the two sets therefore leaves the distribution unchanged.

    The two models' errors are independent given `y`. Real rivals share their features,
    so theirs tend to be correlated.

    Parameters
    ----------
    source : callable or (X, y)
        A generator ``source(n_samples, rng) -> (X, y)``, or a large data set.

    Examples
    --------
    >>> from sklearn_evalkit.simulation import ExchangeableFeatures, GaussianClasses
    >>> X_a, X_b, y = ExchangeableFeatures(GaussianClasses())(30, 0)
    >>> X_a.shape, X_b.shape
    ((30, 5), (30, 5))
    """

    def __init__(self, source: Any) -> None:
        self.source = check_source(source)

    def __call__(self, n_samples: int, rng: Any) -> tuple[Any, Any, Any]:
        rng = np.random.default_rng(rng)
        *views, y = draw(self.source, _POOL_PER_ROW * n_samples, rng)
        targets = as_labels(y, "y")
        if len(views) > 1 or targets.size > len(targets):
            raise ValueError(
                "The exchangeable null needs a source with one X and one column of y. "
                "Pass a null of your own, or null=None."
            )
        if len(targets) < 2 * n_samples:
            raise ValueError(
                f"The exchangeable null joins two rows into one, so {n_samples} rows "
                f"need {2 * n_samples}, but the source has {len(targets)}. Lower "
                "n_samples."
            )
        order = np.argsort(targets.ravel(), kind="stable")
        first = 2 * rng.choice(len(targets) // 2, n_samples, replace=False)
        side, kept = rng.integers(2, size=(2, n_samples))
        parts = (
            take_rows(views[0], order[first + side]),
            take_rows(views[0], order[first + 1 - side]),
            take_rows(y, order[first + kept]),
        )
        # A joined row is new, so the labels of its two sources no longer apply.
        X_a, X_b, y = (p.reset_index(drop=True) if is_pandas(p) else p for p in parts)
        return X_a, X_b, y

    def __repr__(self) -> str:
        return f"ExchangeableFeatures({describe(self.source)})"


def _check_draw(n_samples: int, n_features: int) -> None:
    n_samples = check_count("n_samples", n_samples, minimum=0, maximum=None)
    # An audit holds the draw, a shuffled copy and a model's own copy.
    if not fits_in_memory(3 * 8 * n_samples * n_features):
        raise ValueError(
            f"{n_samples:,} simulated rows of {n_features:,} features do not fit in "
            "this machine's memory. Lower n_samples, n_test or n_features."
        )


def check_source(source: Any, n_samples: int = 0) -> Any:
    """Return a generator as it is, and a data set in a form that can be sliced."""
    if callable(source):
        return source
    source = _as_columns(source, "A source must be a function (n_samples, rng), or")
    if count_rows(source[-1]) < n_samples + 2:
        raise ValueError(
            f"The source has {count_rows(source[-1])} rows, too few to draw "
            f"n_samples={n_samples} and test on the rest. Lower n_samples."
        )
    return source


def size_notes(source: Any, n_samples: int) -> tuple[Note, ...]:
    """A warning if the subsamples of a data set are far from independent."""
    if isinstance(source, ExchangeableFeatures):
        source = source.source
    if callable(source):
        return ()
    size = count_rows(source[-1])
    if size >= _MIN_POPULATION_PER_ROW * n_samples:
        return ()
    return (say.samples_overlap(n_samples, size, _MIN_POPULATION_PER_ROW),)


def draw(source: Any, size: int, rng: np.random.Generator) -> tuple[Any, ...]:
    """`size` rows in random order, or all the rows of a smaller data set."""
    if callable(source):
        source = _as_columns(source(size, rng), "A generator must return")
        if count_rows(source[-1]) != size:
            raise ValueError(
                f"The generator was asked for {size} rows and returned "
                f"{count_rows(source[-1])}. It must return n_samples rows."
            )
    available = count_rows(source[-1])
    return take(source, rng.choice(available, min(size, available), replace=False))


def take(columns: tuple[Any, ...], rows: np.ndarray) -> tuple[Any, ...]:
    return tuple(take_rows(part, rows) for part in columns)


def describe(source: Any) -> str:
    if not callable(source):
        return f"a data set of {count_rows(source[-1]):,} rows"
    return getattr(source, "__name__", None) or repr(source)


def _as_columns(parts: Any, demand: str) -> tuple[Any, ...]:
    if not isinstance(parts, tuple | list) or len(parts) not in (2, 3):
        raise TypeError(
            f"{demand} a tuple (X, y) or (X_a, X_b, y), got {type(parts).__name__}."
        )
    names = ("X", "y") if len(parts) == 2 else ("X_a", "X_b", "y")
    check_same_length(**dict(zip(names, parts, strict=True)))
    return tuple(indexable(*parts))
