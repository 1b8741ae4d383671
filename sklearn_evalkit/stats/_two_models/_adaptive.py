"""The adaptive t: a variance for cross-validation, read from the losses of the rows."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.linalg import LinearOperator, lsqr

from ..._utils._arrays import encode
from .._samples import check_sample, mean_difference, spread, standardize
from .._test_result import HypothesisTestResult, location_test

# The constants were chosen on the tuning settings of the manual's study. All are in
# units of the rows' own variance. With one test of each row, little can be measured.
_UNSEEN_FACTOR, _UNSEEN_BASE, _UNSEEN_SHIFT = 2.25, 1.75, 3.0
_ALLOWANCE, _ENOUGH_REPEATS = 2.0, 10
_COUPLING_WEIGHT, _COUPLING_NOISE, _COUPLING_CAP = 0.6, 0.6, 1.25
_LARGEST_EXCESS = 7.0
# One model's labels move least in just those samples where its score is furthest off.
_LONE_MODEL_WEIGHT = 1.5
_MOST_STEPS = 20


class VarianceTerms(NamedTuple):
    """The variance is ``independent * factor``.

    `swing` is the factor that the predictions would add if they all flipped together.
    """

    independent: float
    factor: float
    swing: float = 0.0


def variance_terms(
    deviations: np.ndarray,
    units: np.ndarray,
    splits: np.ndarray,
    n_folds: float,
    labels: Sequence[np.ndarray] = (),
    n_repeats: float | None = None,
    truth: np.ndarray | None = None,
) -> VarianceTerms:
    """The variance if the units were independent, and the factor that allows for CV.

    There is one deviation for each time that a unit was tested: its loss less the mean
    loss, times its share in that mean. `units` and `splits` count from 0. `labels` has
    each model's predicted classes, also from 0, in the same order, and `truth` each
    unit's real one. `n_repeats` is for an estimate that averages more repeats than are
    given here.
    """
    times_tested = np.bincount(units)
    n_units, repeats = np.count_nonzero(times_tested), times_tested[units]
    independent = float(repeats @ deviations**2) * n_units / (n_units - 1)
    weight = _LONE_MODEL_WEIGHT if len(labels) == 1 else 1
    if len(units) < 2 * n_units or not independent:
        shift, swing = 0.0, 0.0
        if independent and labels and truth is not None:
            shift, swing = _shift_in_one_repeat(
                deviations, splits, labels, truth[units]
            )
        factor = _UNSEEN_BASE + min(weight * shift, _LARGEST_EXCESS)
        return VarianceTerms(independent, max(factor, _UNSEEN_FACTOR), swing)

    other_folds, root = n_folds - 1, np.sqrt(np.maximum(repeats - 1, 1))
    hardness = np.bincount(units, deviations)[units]
    moved = (deviations * repeats - hardness) / root
    alone, together = _alone_and_together(moved, splits)
    harm = np.bincount(splits, moved / root) @ np.bincount(splits, hardness)
    # Two rows that each train the other's model, and a hard row that harms the fit.
    coupling = other_folds * (together - alone) - 2 * n_folds * float(harm)
    # It is measured against its own noise, which is large for trees. The cap keeps that
    # ratio from charging a learner that hardly moves.
    noise = math.sqrt(other_folds * alone * independent)
    weighed = _COUPLING_WEIGHT * (coupling / noise - _COUPLING_NOISE) if noise else 0.0
    coupling = max(min(weighed, _COUPLING_CAP * coupling / independent), 0)

    # Off the best threshold, the score follows the share of each class among the
    # predictions, which all the training rows set together.
    shift = swing = 0.0
    for predicted in labels:
        worth = _worth_of_labels(predicted, moved, units, repeats)
        flips = (worth - np.bincount(units, worth)[units] / repeats) / root
        alone, together = _alone_and_together(flips, splits)
        if alone:
            spread_of_share = other_folds * (other_folds * (together - alone) + alone)
            effect = weight * float(moved @ flips) ** 2 / independent
            shift += effect / alone**2 * spread_of_share
            swing += effect * other_folds

    excess = min(coupling + max(shift, 0), _LARGEST_EXCESS)
    allowance = _ALLOWANCE / min(n_repeats or len(units) / n_units, _ENOUGH_REPEATS)
    return VarianceTerms(independent, float(1 + allowance + excess), float(swing))


def _shift_in_one_repeat(
    deviations: np.ndarray,
    splits: np.ndarray,
    labels: Sequence[np.ndarray],
    truth: np.ndarray,
) -> tuple[float, float]:
    """What a moving threshold adds to the factor, and the swing; of two classes only.

    No row is seen to change its label. So the worth of a change comes from the other
    rows of its class, and the share of positive labels is taken to be as unsteady as is
    usual, or more if it differs between the folds.
    """
    n_splits = np.count_nonzero(np.bincount(splits))
    if n_splits < 2 or max(each.max() for each in (truth, *labels)) != 1:
        return 0.0, 0.0
    losses = deviations / np.sqrt(np.mean(deviations**2))
    centred, worth = np.column_stack(labels).astype(float), np.zeros((2, len(labels)))
    for code in np.unique(truth):
        rows = truth == code
        centred[rows] -= centred[rows].mean(axis=0)
        worth[code] = np.linalg.lstsq(centred[rows], losses[rows], rcond=1e-9)[0]

    shift = swing = 0.0
    for predicted, moves, by_class in zip(labels, centred.T, worth.T, strict=True):
        table = np.bincount(2 * truth + predicted, minlength=4).reshape(2, 2)
        # The odds at the threshold lie between those on either side of it.
        at_threshold = np.sqrt((table + 0.5).prod(axis=1))
        movable = min(predicted.var(), np.mean(predicted != truth))
        effect = float(np.average(by_class, weights=at_threshold) ** 2 * movable)
        alone, together = _alone_and_together(moves, splits)
        excess = n_splits * together / alone - (n_splits - 1) if alone else 0.0
        shift += effect * (_UNSEEN_SHIFT + max(excess, 0))
        swing += effect * len(truth) / 3  # a share that is uniform from 0 to 1
    return shift, swing


def _worth_of_labels(
    predicted: np.ndarray, moved: np.ndarray, units: np.ndarray, repeats: np.ndarray
) -> np.ndarray:
    """What each predicted class adds to a loss, on a scale whose range is 1.

    It is the regression of the losses' moves on the labels, within each unit. Of two
    classes, the labels themselves are on that scale.
    """
    n_classes = int(predicted.max()) + 1
    if n_classes <= 2:
        return predicted
    root = np.sqrt(np.maximum(repeats - 1, 1))

    def moves(values: np.ndarray) -> np.ndarray:
        return (values - np.bincount(units, values)[units] / repeats) / root

    design = LinearOperator(
        (len(units), n_classes),
        matvec=lambda worth: moves(worth[predicted]),
        rmatvec=lambda values: np.bincount(predicted, moves(values)),
        dtype=float,
    )
    worth = lsqr(design, moved, iter_lim=_MOST_STEPS)[0]
    return worth[predicted] / (np.ptp(worth) or 1)


def _alone_and_together(moves: np.ndarray, splits: np.ndarray) -> tuple[float, float]:
    """The sums of squares of single moves, and of each split's total."""
    totals = np.bincount(splits, moves)
    return float(moves @ moves), float(totals @ totals)


def adaptive_ttest(
    differences: ArrayLike,
    folds: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    alternative: str = "two-sided",
    confidence_level: float = 0.95,
) -> HypothesisTestResult:
    """The adaptive t-test for k-fold cross-validation, from the losses of single rows.

    This test is sklearn-evalkit's own, and has not been published or peer reviewed.
    Fold scores hide the variance that comes from the class shares, and cannot show how
    unstable a learner is. The rows show both: the variance is theirs, times a factor
    that grows as the rows of a fold move together from one repeat to the next.
    :ref:`trust` has the formula and its measured level. The rows must be independent.

    Parameters
    ----------
    differences : array-like of shape (n_repeats, n_rows) or (n_rows,)
        Each row's held-out loss under model a, less that under model b.
    folds : array-like of the same shape
        The fold in which the row was held out.
    labels : array-like of shape (2, n_repeats, n_rows) or (2, n_rows), default=None
        The two models' predictions, if the loss is of class labels. Without them the
        test rejects too often for models that favour some class far too much. They help
        from two repeats on. For one repeat, :class:`PairedModelTest` is safer, as it
        reads the true classes too.
    alternative : {"two-sided", "greater", "less"}, default="two-sided"
        The alternative hypothesis, about a − b.
    confidence_level : float, default=0.95
        The level of the interval.

    Returns
    -------
    HypothesisTestResult
        With ``n_rows - 1`` degrees of freedom. `details` has "standard_error".

    References
    ----------
    The variance of independent rows, from which it starts:

    P. Bayle, A. Bayle, L. Janson and L. Mackey (2020). Cross-validation confidence
    intervals for test error. NeurIPS 33.

    Examples
    --------
    >>> from sklearn_evalkit import stats
    >>> differences = [0, 1, 0, 0, 1, 1, 0, -1, 1, 0, 1, 0]
    >>> result = stats.adaptive_ttest(differences, [0, 1, 2] * 4)
    >>> round(result.difference, 3), round(result.pvalue, 3)
    (0.333, 0.262)
    """
    values = np.atleast_2d(check_sample("differences", differences, ndim=(1, 2)))
    fold_names = np.atleast_2d(check_sample("folds", folds, ndim=(1, 2)))
    if fold_names.shape != values.shape:
        raise ValueError(
            f"folds has shape {np.shape(folds)} and differences {np.shape(differences)}"
            ". Give the fold of each row in each repeat."
        )
    codes = np.array([np.unique(line, return_inverse=True)[1] for line in fold_names])
    counts = codes.max(axis=1) + 1
    if counts.min() < 2 or np.ptp(counts):
        raise ValueError(
            "Every repeat needs the same number of folds, at least 2, but they have "
            f"{counts.min()} to {counts.max()}. For one test set, use paired_ttest."
        )
    (n_repeats, n_rows), n_folds = values.shape, int(counts[0])
    mean, deviation = mean_difference(values), spread(values)
    independent, factor, _ = variance_terms(
        (values - mean).ravel() / values.size,
        np.tile(np.arange(n_rows), n_repeats),
        (codes + n_folds * np.arange(n_repeats)[:, None]).ravel(),
        n_folds,
        () if labels is None else _as_codes(labels, np.shape(differences)),
    )
    return location_test(
        "Adaptive t-test",
        mean,
        math.sqrt(independent * factor) if deviation else 0.0,
        df=n_rows - 1,
        alternative=alternative,
        confidence_level=confidence_level,
        effect_size=standardize(mean, deviation),
        effect_size_name="Cohen's d of the rows' differences",
    )


def _as_codes(labels: ArrayLike, shape: tuple[int, ...]) -> list[np.ndarray]:
    labels = np.asarray(labels)
    if labels.shape != (2, *shape):
        raise ValueError(
            f"labels needs both models' predicted classes, in the shape {(2, *shape)}, "
            f"but has shape {labels.shape}."
        )
    classes, codes = encode(labels.ravel(), "labels")
    if classes.dtype.kind == "f" and (classes % 1).any():
        raise ValueError(
            "labels holds fractions, not classes. For a loss of probabilities or of a "
            "regression, leave it out."
        )
    return list(codes.reshape(2, -1))
