"""Method objects: the options that belong to one method alone."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .._utils._validation import (
    MAX_SIMULATED,
    check_count,
    check_option,
    check_rows_or_share,
)
from ..stats._one_model._bolstering import KERNELS


class MethodOptions:
    """Base of the method objects."""

    @property
    def _name(self) -> str:
        """The method's row in the table."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class CVMethod(MethodOptions):
    """k-fold cross-validation; ``method="cv"`` is this with its defaults.

    Parameters
    ----------
    n_folds : int, default=None
        The number of folds, when `cv` is None. If this and `n_repeats` are both None,
        they follow the size of the data; see :ref:`default_splits`. If only one of them
        is given, the other is 10.
    n_repeats : int, default=None
        The number of repetitions, when `cv` is None.
    pooled : bool or None, default=None
        Whether to score the predictions of all test sets together. None does so for the
        metrics that small test sets bias, such as R², RMSE and F, unless an interval is
        named. False gives scikit-learn's mean over the splits. See :ref:`pooling`.

    References
    ----------
    G. Forman and M. Scholz (2010). Apples-to-apples in cross-validation studies.
    SIGKDD Explorations 12, 49-57.

    Examples
    --------
    >>> from sklearn_evalkit import CVMethod
    >>> CVMethod(pooled=True)
    CVMethod(n_folds=None, n_repeats=None, pooled=True)
    """

    n_folds: int | None = None
    n_repeats: int | None = None
    pooled: bool | None = None

    def __post_init__(self) -> None:
        if self.n_folds is not None:
            check_count("n_folds", self.n_folds, minimum=2)
        if self.n_repeats is not None:
            check_count("n_repeats", self.n_repeats)
        check_option("pooled", self.pooled, [True, False, None])

    @property
    def _name(self) -> str:
        return "cv"


@dataclass(frozen=True, kw_only=True)
class HoldoutMethod(MethodOptions):
    """Random holdout; ``method="repeated_holdout"`` is this with 50 repetitions.

    Parameters
    ----------
    test_size : float or int, default=0.25
        The share or the number of rows, or of groups, to test on, when `cv` is None.
    n_repeats : int, default=1
        The number of random splits, when `cv` is None.

    Examples
    --------
    >>> from sklearn_evalkit import HoldoutMethod
    >>> HoldoutMethod(test_size=0.1, n_repeats=15)
    HoldoutMethod(test_size=0.1, n_repeats=15)
    """

    test_size: float = 0.25
    n_repeats: int = 1

    def __post_init__(self) -> None:
        check_rows_or_share("test_size", self.test_size)
        check_count("n_repeats", self.n_repeats)

    @property
    def _name(self) -> str:
        return "holdout" if self.n_repeats == 1 else "repeated_holdout"


@dataclass(frozen=True, kw_only=True)
class Point632Method(MethodOptions):
    """The .632 bootstrap; ``method=".632"`` is this with its defaults.

    Parameters
    ----------
    resample_averaged : bool, default=False
        Average over the resamples 0.368 times each model's score on its own resample
        plus 0.632 times its out-of-bag score. The default is Efron's estimator, whose
        first term comes from one fit on all rows.

    References
    ----------
    B. Efron (1983). Estimating the error rate of a prediction rule: improvement on
    cross-validation. Journal of the American Statistical Association 78, 316-331.

    Examples
    --------
    >>> from sklearn_evalkit import Point632Method
    >>> Point632Method(resample_averaged=True)
    Point632Method(resample_averaged=True)
    """

    resample_averaged: bool = False

    def __post_init__(self) -> None:
        check_option("resample_averaged", self.resample_averaged, [True, False])

    @property
    def _name(self) -> str:
        return ".632"


@dataclass(frozen=True, kw_only=True)
class SmoothedBootstrapMethod(MethodOptions):
    """Fit on resamples with Gaussian noise added; score the untouched rows left out.

    ``method="smoothed_bootstrap"`` is this with its defaults. The noise has the
    widths of :func:`~sklearn_evalkit.stats.bolstering_widths`; for a regressor, all
    rows count as one class.

    Parameters
    ----------
    kernel : {"spherical", "diagonal"}, default="spherical"
        One width for all features, or one for each.

    References
    ----------
    B. Efron (1979). Bootstrap methods: another look at the jackknife. Annals of
    Statistics 7, 1-26.

    Examples
    --------
    >>> from sklearn_evalkit import SmoothedBootstrapMethod
    >>> SmoothedBootstrapMethod(kernel="diagonal")
    SmoothedBootstrapMethod(kernel='diagonal')
    """

    kernel: str = "spherical"

    def __post_init__(self) -> None:
        check_option("kernel", self.kernel, KERNELS)

    @property
    def _name(self) -> str:
        return "smoothed_bootstrap"


@dataclass(frozen=True, kw_only=True)
class ParametricBootstrapMethod(MethodOptions):
    """Correct the apparent error by the optimism measured on simulated data.

    ``method="parametric_bootstrap"`` is this with its defaults. Each round fits on a
    simulated data set as large as the real one, and tests on a fresh one. There are
    200 rounds, or as many as a bootstrap `cv` has resamples.

    Parameters
    ----------
    generator : callable, default=None
        ``generator(n_samples, rng)`` returns simulated ``(X, y)``, where `rng` is a
        :class:`numpy.random.Generator`. By default a classifier gets one Gaussian
        per class, in the observed shares, and a regressor one Gaussian over the
        features and the target together.
    n_test : int, default=1000
        The number of fresh rows that each round tests on.

    References
    ----------
    B. Efron and R. Tibshirani (1993). An Introduction to the Bootstrap. Chapman and
    Hall.

    Examples
    --------
    >>> from sklearn_evalkit import ParametricBootstrapMethod
    >>> def line(n_samples, rng):
    ...     X = rng.uniform(size=(n_samples, 1))
    ...     return X, 2 * X[:, 0] + rng.normal(size=n_samples)
    >>> method = ParametricBootstrapMethod(generator=line)
    """

    generator: Callable[[int, Any], tuple[Any, Any]] | None = None
    n_test: int = 1000

    def __post_init__(self) -> None:
        if not (self.generator is None or callable(self.generator)):
            raise TypeError(
                "generator must be a function (n_samples, rng) -> (X, y), got "
                f"{self.generator!r}."
            )
        check_count("n_test", self.n_test, minimum=2, maximum=MAX_SIMULATED)

    @property
    def _name(self) -> str:
        return "parametric_bootstrap"


@dataclass(frozen=True, kw_only=True)
class BolsteringMethod(MethodOptions):
    """Spread each row into a Gaussian kernel, and count the mass misclassified.

    Parameters
    ----------
    variant : {"bolstered", "semi_bolstered", "bolstered_loo"}, default="bolstered"
        Bolstered resubstitution; the same with misclassified rows as whole errors; or
        bolstered leave-one-out. Each name is also a `method`, with these defaults.
    kernel : {"spherical", "diagonal"}, default="spherical"
        One width for all features, or one for each. Choose ``"diagonal"`` for many
        features, or features on different scales.
    closed_form : bool, default=True
        Integrate exactly when the fitted model is a binary linear classifier, also
        behind scalers in a pipeline. Any other model gets Monte Carlo draws.
    n_draws : int, default=100
        The number of Monte Carlo draws from each kernel.

    References
    ----------
    U. Braga-Neto and E. Dougherty (2004). Bolstered error estimation. Pattern
    Recognition 37, 1267-1281.

    Examples
    --------
    >>> from sklearn_evalkit import BolsteringMethod
    >>> method = BolsteringMethod(variant="semi_bolstered", kernel="diagonal")
    """

    variant: str = "bolstered"
    kernel: str = "spherical"
    closed_form: bool = True
    n_draws: int = 100

    def __post_init__(self) -> None:
        variants = "bolstered", "semi_bolstered", "bolstered_loo"
        check_option("variant", self.variant, variants)
        check_option("kernel", self.kernel, KERNELS)
        check_option("closed_form", self.closed_form, [True, False])
        check_count("n_draws", self.n_draws)

    @property
    def _name(self) -> str:
        return self.variant
