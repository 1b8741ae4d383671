"""P-values adjusted so that the family-wise error rate is controlled."""

from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from ..._utils._validation import check_option

GENERAL_METHODS = ("bonferroni", "holm", "hochberg", "hommel")
PAIRWISE_METHODS = (*GENERAL_METHODS, "shaffer", "bergmann_hommel")
# The work triples with every further model.
MAX_BERGMANN_HOMMEL_MODELS = 18


def adjust_pvalues(pvalues: ArrayLike, *, method: str) -> np.ndarray:
    """Adjust a family of p-values for multiple testing.

    Rejecting the hypotheses whose adjusted p-value is at most alpha keeps the
    chance of any false rejection at or below alpha.

    Parameters
    ----------
    pvalues : array-like of shape (n_hypotheses,)
        The unadjusted p-values, in any order.
    method : {"bonferroni", "holm", "hochberg", "hommel"}
        From least to most powerful. The first two hold under any dependence; the
        others need independent or positively dependent tests.

    Returns
    -------
    ndarray of shape (n_hypotheses,)
        The adjusted p-values, in the order given.

    See Also
    --------
    adjust_pairwise_pvalues : More powerful procedures for all pairs of models.

    References
    ----------
    Holm (1979), Scandinavian Journal of Statistics 6:65-70. Hochberg (1988),
    Biometrika 75:800-802. Hommel (1988), Biometrika 75:383-386.

    Examples
    --------
    >>> from sklearn_evalkit.stats import adjust_pvalues
    >>> adjust_pvalues([0.01, 0.04, 0.03], method="holm")
    array([0.03, 0.06, 0.06])
    """
    check_option("method", method, GENERAL_METHODS)
    raw = np.asarray(pvalues, dtype=float)
    if raw.ndim != 1:
        raise ValueError(
            f"pvalues must be one-dimensional, got shape {raw.shape}. For a matrix of "
            "all pairs, use adjust_pairwise_pvalues."
        )
    _check_probabilities(raw)
    order = np.argsort(raw)
    ascending, remaining = raw[order], np.arange(raw.size, 0, -1)
    if method == "bonferroni":
        bounds = raw.size * ascending
    elif method == "holm":
        bounds = remaining * ascending
    elif method == "hochberg":
        bounds = np.minimum.accumulate((remaining * ascending)[::-1])[::-1]
    else:
        bounds = _hommel_bounds(ascending)
    return _step_down(bounds, order)


def adjust_pairwise_pvalues(pvalues: ArrayLike, *, method: str) -> np.ndarray:
    """Adjust the p-values of all pairs of models for multiple testing.

    If A equals B and B equals C, then A equals C: not every set of pairwise
    hypotheses can be true at once. Shaffer's static procedure and Bergmann and
    Hommel's use that to reject more than Holm's, at the same family-wise error rate.

    Parameters
    ----------
    pvalues : array-like of shape (n_models, n_models)
        Symmetric matrix of unadjusted two-sided p-values. The diagonal is ignored.
    method : str
        ``"shaffer"``, ``"bergmann_hommel"`` or any method of :func:`adjust_pvalues`.
        Bergmann-Hommel is exact, and takes at most 18 models.

    Returns
    -------
    ndarray of shape (n_models, n_models)
        The adjusted p-values, with ones on the diagonal.

    References
    ----------
    Shaffer (1986), Journal of the American Statistical Association 81:826-831.
    Bergmann and Hommel (1988), in Multiple Hypotheses Testing, Springer, 100-115.
    García and Herrera (2008), Journal of Machine Learning Research 9:2677-2694.

    Examples
    --------
    >>> from sklearn_evalkit.stats import adjust_pairwise_pvalues
    >>> pvalues = [[1, 0.01, 0.03], [0.01, 1, 0.04], [0.03, 0.04, 1]]
    >>> adjust_pairwise_pvalues(pvalues, method="shaffer")
    array([[1.  , 0.03, 0.03],
           [0.03, 1.  , 0.04],
           [0.03, 0.04, 1.  ]])
    """
    check_option("method", method, PAIRWISE_METHODS)
    matrix = np.asarray(pvalues, dtype=float)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"pvalues must be a square matrix, got shape {matrix.shape}.")
    n_models = len(matrix)
    check_pairwise_size(method, n_models)
    upper = np.triu_indices(n_models, 1)
    raw = matrix[upper]
    _check_probabilities(raw)
    if not np.allclose(raw, matrix.T[upper], atol=0):
        raise ValueError(
            "pvalues must be symmetric: put each pair's two-sided p-value on both "
            "sides of the diagonal."
        )
    order = np.argsort(raw)
    if method == "shaffer":
        adjusted = _step_down(_shaffer_multipliers(n_models) * raw[order], order)
    elif method == "bergmann_hommel":
        adjusted = _step_down(_bergmann_hommel_bounds(raw, n_models)[order], order)
        # Tied pairs share their largest value, or the models' order would matter.
        adjusted = adjusted[order][np.searchsorted(raw[order], raw, side="right") - 1]
    else:
        adjusted = adjust_pvalues(raw, method=method)
    result = np.ones_like(matrix)
    result[upper] = result.T[upper] = adjusted
    return result


def check_pairwise_size(method: str, n_models: int) -> None:
    """Refuse more models than `method` can adjust, so callers can ask before a fit."""
    if method == "bergmann_hommel" and n_models > MAX_BERGMANN_HOMMEL_MODELS:
        raise ValueError(
            f"'bergmann_hommel' takes at most {MAX_BERGMANN_HOMMEL_MODELS} models, got "
            f"{n_models}: its work triples with each one. Use 'shaffer', which is "
            "nearly as powerful and has no limit."
        )


def _check_probabilities(pvalues: np.ndarray) -> None:
    invalid = pvalues[~((pvalues >= 0) & (pvalues <= 1))]
    if invalid.size:
        raise ValueError(f"pvalues must lie between 0 and 1, got {invalid[0]}.")


def _step_down(bounds: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Cap the running maximum of `bounds` at one, and undo the sort by `order`."""
    adjusted = np.empty(len(bounds))
    adjusted[order] = np.minimum(np.maximum.accumulate(bounds), 1)
    return adjusted


def _hommel_bounds(ascending: np.ndarray) -> np.ndarray:
    """The largest Simes p-value among the subsets that hold each hypothesis."""
    bounds = ascending.copy()
    for size in range(2, len(ascending) + 1):
        # Of each size, the worst subset adds the largest other p-values.
        simes = np.min(size * ascending[-size:] / np.arange(1, size + 1))
        others = np.min(size * ascending[1 - size :] / np.arange(2, size + 1))
        worst = np.minimum(size * ascending, others)
        worst[-size:] = simes
        bounds = np.maximum(bounds, worst)
    return bounds


def _shaffer_multipliers(n_models: int) -> np.ndarray:
    """At each step, the most hypotheses that can still be true together."""
    # Bit t of possible[k] says that exactly t pairs of k models can be equal.
    possible = [1]
    for k in range(1, n_models + 1):
        possible.append(0)
        for block in range(1, k + 1):
            possible[k] |= possible[k - block] << (block * (block - 1) // 2)
    n_pairs = n_models * (n_models - 1) // 2
    counts = [t * (possible[-1] >> t & 1) for t in range(1, n_pairs + 1)]
    return np.maximum.accumulate(counts)[::-1]


def _bergmann_hommel_bounds(raw: np.ndarray, n_models: int) -> np.ndarray:
    """For each pair, the largest |I| min p(I) over the exhaustive sets I that hold it.

    An exhaustive set is the within-block pairs of a partition of the models. Instead
    of listing the Bell(k) partitions, admit the pairs by falling p-value and keep
    `most[S]`, the most admitted pairs in any partition of the subset S. Each block
    becomes usable once and then updates only its supersets: 3**k steps in all.
    """
    subsets = np.arange(2**n_models, dtype=np.int32)
    bits = (1 << np.arange(n_models)).astype(np.int32)
    members = (subsets[:, None] & bits) > 0
    sizes = members.sum(axis=1, dtype=np.int16)
    n_pairs = sizes * (sizes - 1) // 2
    holders = [
        members[:, a] & members[:, b] for a, b in combinations(range(n_models), 2)
    ]

    waiting = n_pairs.copy()  # pairs of each block not yet admitted
    most = np.zeros_like(n_pairs)
    block_bounds = np.zeros(len(subsets))
    for pair in np.argsort(-raw):
        waiting -= holders[pair]
        usable = waiting == 0
        new = subsets[usable & holders[pair]]
        for size in np.unique(sizes[new]):
            blocks = new[sizes[new] == size]
            outside = bits[np.nonzero(~members[blocks])[1]].reshape(len(blocks), -1)
            rests = np.zeros((1, len(blocks)), dtype=np.int32)
            for bit in outside.T:
                rests = np.concatenate([rests, rests | bit])
            totals = most[rests] + n_pairs[blocks]
            np.maximum.at(most, (rests | blocks).ravel(), totals.ravel())
        # Reversing `most` takes each subset to its complement.
        bounds = raw[pair] * (n_pairs + most[::-1])
        np.maximum(block_bounds, bounds, out=block_bounds, where=usable)
    return np.array([block_bounds[holds].max() for holds in holders])
