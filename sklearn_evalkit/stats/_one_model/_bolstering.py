"""Bolstering: each row is spread into a Gaussian kernel before it is classified."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial import KDTree
from scipy.special import gammaincinv, ndtr

from ..._utils._validation import check_option
from .._arrays import finite_array, matching_arrays

KERNELS = ("spherical", "diagonal")
_MAX_TREE_FEATURES = 10  # beyond this, a k-d tree is slower than trying every pair
_BLOCK_SIZE = 2**21


def _chi_median(df: int) -> float:
    return float(np.sqrt(2 * gammaincinv(df / 2, 0.5)))


def _gaps_to_nearest(X: NDArray) -> NDArray:
    """Each row's absolute difference, feature by feature, from its nearest other."""
    rows = np.arange(len(X))
    if X.shape[1] <= _MAX_TREE_FEATURES:
        # The second hit can be the row itself only if it has a copy, at no distance.
        return np.abs(X - X[KDTree(X).query(X, k=2)[1][:, 1]])
    centred = X - X.mean(axis=0)
    half_norms = np.einsum("ij,ij->i", centred, centred) / 2
    nearest = np.empty_like(rows)
    for block in np.array_split(rows, 1 + len(X) ** 2 // _BLOCK_SIZE):
        distances = half_norms - centred[block] @ centred.T
        distances[np.arange(len(block)), block] = np.inf
        nearest[block] = distances.argmin(axis=1)
    return np.abs(X - X[nearest])


def _row_widths(X: NDArray, kernel: str) -> NDArray:
    gaps = _gaps_to_nearest(X)
    if kernel == "diagonal":
        return gaps / _chi_median(1)
    return np.linalg.norm(gaps, axis=1, keepdims=True) / _chi_median(X.shape[1])


def bolstering_widths(
    X: ArrayLike, y: ArrayLike | None = None, *, kernel: str = "spherical"
) -> NDArray[np.float64]:
    """The standard deviations of each row's bolstering kernel.

    Half of a kernel's mass lies within the distance to the nearest neighbour. The
    widths depend on the scale of the features.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_features)
        The features.
    y : array-like of shape (n_rows,), default=None
        The classes. Neighbours are then found within each class, and its rows share
        their mean distance, as bolstered resubstitution needs. Without `y`, each row
        has its own distance to the nearest of all rows, for bolstered leave-one-out.
    kernel : {"spherical", "diagonal"}, default="spherical"
        One width for all features, or one for each.

    Returns
    -------
    ndarray of shape (n_rows, n_features)
        The widths.

    References
    ----------
    U. Braga-Neto and E. Dougherty (2004). Bolstered error estimation. Pattern
    Recognition 37, 1267-1281.

    X. Jiang and U. Braga-Neto (2014). A naive-Bayes approach to bolstered error
    estimation in high-dimensional spaces. IEEE GlobalSIP.

    Examples
    --------
    >>> from sklearn_evalkit.stats import bolstering_widths
    >>> bolstering_widths([[0], [1], [4], [6]], [0, 0, 1, 1]).ravel().round(3)
    array([1.483, 1.483, 2.965, 2.965])
    """
    check_option("kernel", kernel, KERNELS)
    X = finite_array("X", X, ndim=2, min_length=2)
    widths = np.empty_like(X)
    if y is None:
        widths[:] = _row_widths(X, kernel)
        return widths
    classes, codes = np.unique(y, return_inverse=True)
    matching_arrays(X=X[:, 0], y=codes)
    for code, label in enumerate(classes.tolist()):
        members = codes == code
        if members.sum() < 2:
            raise ValueError(
                "Kernel widths come from distances within each class, but class "
                f"{label!r} has only 1 row. Drop or merge it, or use cross-validation."
            )
        widths[members] = _row_widths(X[members], kernel).mean(axis=0)
    return widths


def positive_mass(
    X: NDArray, coef: NDArray, intercept: float, widths: NDArray
) -> NDArray:
    """The share of each row's kernel in which ``coef @ x + intercept > 0``."""
    margin = X @ coef + intercept
    spread = np.linalg.norm(widths * coef, axis=1)
    step = np.where(margin > 0, np.inf, -np.inf)  # for kernels of no width
    return ndtr(np.divide(margin, spread, out=step, where=spread > 0))


def bolstered_error(
    X: ArrayLike,
    y: ArrayLike,
    *,
    coef: ArrayLike,
    intercept: float,
    kernel: str = "spherical",
    semi: bool = False,
) -> float:
    """Bolstered resubstitution error of a binary linear rule, in closed form.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_features)
        The rows that the rule was fitted on.
    y : array-like of shape (n_rows,)
        Their two classes.
    coef : array-like of shape (n_features,)
        The rule predicts the later class, in sorted order, where
        ``coef @ x + intercept > 0``.
    intercept : float
        The rule's intercept.
    kernel : {"spherical", "diagonal"}, default="spherical"
        One kernel width for all features, or one for each.
    semi : bool, default=False
        Count misclassified rows as whole errors: semi-bolstering.

    Returns
    -------
    float
        The mean share of a row's kernel that lies on the wrong side.

    References
    ----------
    U. Braga-Neto and E. Dougherty (2004). Bolstered error estimation. Pattern
    Recognition 37, 1267-1281.

    Examples
    --------
    >>> from sklearn_evalkit.stats import bolstered_error
    >>> X, y = [[0], [1], [4], [6]], [0, 0, 1, 1]
    >>> round(bolstered_error(X, y, coef=[1], intercept=-2.5), 3)
    0.157
    """
    X = finite_array("X", X, ndim=2)
    coef = finite_array("coef", np.ravel(coef))
    offset = finite_array("intercept", np.ravel(intercept)).item()
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) != 2 or len(coef) != X.shape[1]:
        raise ValueError(
            f"The closed form needs 2 classes and {X.shape[1]} coefficients, got "
            f"{len(classes)} and {len(coef)}. For any other classifier, use "
            'ErrorEstimator(method="bolstered").'
        )
    mass = positive_mass(X, coef, offset, bolstering_widths(X, y, kernel=kernel))
    wrong = np.where(codes == 1, 1 - mass, mass)
    if semi:
        wrong[(X @ coef + offset > 0) != codes] = 1
    return float(wrong.mean())
