"""How the training data move a score of class labels, by moving the threshold.

A classifier predicts each class more or less often as its training data change. Away
from the best threshold for the metric, the score follows that share of the predictions.
The arguments are those of `cv_variance`, and every result is a part of its variance.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special
from scipy.sparse.linalg import LinearOperator, lsqr

# The variance of the share of positive labels, where one repeat cannot measure it, as a
# multiple of the variance of a mean of that many independent labels.
_USUAL_SHARE_VARIANCE = 1.5
# The most that the class shares move a threshold, in standard deviations of the scores.
_LARGEST_SHIFT = 0.75
_MOST_STEPS = 20


def threshold_effect(
    moves: np.ndarray,
    units: np.ndarray,
    splits: np.ndarray,
    n_folds: float,
    labels: Sequence[np.ndarray],
) -> float:
    """The variance from thresholds that move, measured between repeats.

    For each model it is the variance of the share of each predicted class, by the
    jackknife over folds, times the squared slope of the losses on those labels.
    For groups of rows, a "label" is the group's share of positive ones, as a float.
    """
    repeats = np.bincount(units)[units]
    root, effect = np.sqrt(np.maximum(repeats - 1, 1)), 0.0

    def moves_of(values: np.ndarray) -> np.ndarray:
        return (values - np.bincount(units, values)[units] / repeats) / root

    for predicted in labels:
        costs = predicted
        if predicted.max() > 1:
            # What predicting each class adds to a loss, by regression within units.
            design = LinearOperator(
                (len(units), int(predicted.max()) + 1),
                matvec=lambda cost, codes=predicted: moves_of(cost[codes]),
                rmatvec=lambda v, codes=predicted: np.bincount(codes, moves_of(v)),
                dtype=float,
            )
            costs = lsqr(design, moves, iter_lim=_MOST_STEPS)[0][predicted]
        flips = moves_of(costs)
        alone, together = _alone_and_together(flips, splits)
        if alone:
            of_share = (n_folds - 1) * ((n_folds - 1) * (together - alone) + alone)
            effect += (float(moves @ flips) / alone) ** 2 * of_share
    return max(effect, 0)


def threshold_effect_in_one_repeat(
    deviations: np.ndarray,
    splits: np.ndarray,
    labels: Sequence[np.ndarray],
    truth: np.ndarray | None,
) -> float:
    """The same from one repeat, over the rows' own variance; for two classes only.

    No row is seen to change its label. So the cost of a change comes from the other
    rows of its class, and the share of positive labels is taken to vary as much as is
    usual, or more if it differs between the folds.
    """
    n_splits = np.count_nonzero(np.bincount(splits))
    if truth is None or n_splits < 2 or not _are_binary(truth, labels):
        return 0.0
    losses = deviations / np.sqrt(np.mean(deviations**2))
    centred, costs = _costs_of_positives(losses, labels, truth)
    total = 0.0
    for predicted, moves, cost in zip(labels, centred.T, costs.T, strict=True):
        table = np.bincount(2 * truth + predicted, minlength=4).reshape(2, 2)
        # The odds at the threshold lie between those on either side of it.
        at_threshold = np.sqrt((table + 0.5).prod(axis=1))
        movable = min(predicted.var(), np.mean(predicted != truth))
        effect = float(np.average(cost, weights=at_threshold) ** 2 * movable)
        alone, together = _alone_and_together(moves, splits)
        excess = n_splits * together / alone - (n_splits - 1) if alone else 0.0
        total += effect * (_USUAL_SHARE_VARIANCE + max(excess, 0) / 2)
    return total


def class_share_effect(
    values: np.ndarray,
    weights: np.ndarray,
    units: np.ndarray,
    splits: np.ndarray,
    labels: Sequence[np.ndarray],
    truth: np.ndarray,
    n_repeats: float,
) -> float:
    """The variance from the class shares of the training data; for two classes only.

    Stratified folds all have the same class shares, so no fit shows this. A model that
    learns the shares moves its log odds with theirs. If its scores are normal in each
    class, that moves its threshold by as much over d', the distance between the classes
    that its sensitivity and specificity imply. Weak models therefore move most.

    Each array has an entry for each held-out prediction; `weights` add up to one.
    """
    if not _are_binary(truth, labels):
        return 0.0
    shares = np.bincount(truth, weights)
    if not shares.all():
        return 0.0
    excess = weights * (truth - shares[1])
    of_units, of_splits = np.bincount(units, excess), np.bincount(splits, excess)
    share_error = math.sqrt(of_units @ of_units)
    if not share_error:
        return 0.0
    n_units = np.count_nonzero(np.bincount(units))
    # Folds that are not stratified differ in their shares, and so show the effect.
    shown = n_repeats * float(of_splits @ of_splits) / share_error**2
    hidden = 1 if len(of_splits) == len(truth) else max(1 - shown, 0)  # leave-one-out

    log_odds_error = share_error / shares.prod()
    costs = _costs_of_positives(values, labels, truth)[1]
    half_a_row, through_threshold = 0.5 / n_units, 0.0
    for predicted, cost in zip(labels, costs.T, strict=True):
        called = np.bincount(truth, weights * predicted)
        probits = special.ndtri((called + half_a_row) / (shares + 2 * half_a_row))
        distance = max(probits[1] - probits[0], log_odds_error / _LARGEST_SHIFT)
        # The slope over two standard errors each way, which an interval must span.
        reach = 2 * log_odds_error / distance
        rises = (special.ndtr(probits + reach) - special.ndtr(probits - reach)) / 4
        through_threshold += float(shares * rises @ cost)
    class_means = np.bincount(truth, weights * values) / shares
    # The shares also move the score of a fixed model, and the two effects may add up.
    of_fixed_model = share_error * float(class_means[1] - class_means[0])
    together = max(2 * of_fixed_model * through_threshold, 0)
    return hidden * (through_threshold**2 + together)


def _are_binary(truth: np.ndarray, labels: Sequence[np.ndarray]) -> bool:
    return bool(labels) and truth.max() == 1 and all(own.max() <= 1 for own in labels)


def _costs_of_positives(
    losses: np.ndarray, labels: Sequence[np.ndarray], truth: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The labels less their mean in each true class, and the losses' slopes on them.

    Both have a column for each model. The slopes have a row for each true class.
    """
    centred, slopes = np.column_stack(labels).astype(float), np.zeros((2, len(labels)))
    for code in (0, 1):
        if (rows := truth == code).any():
            own = centred[rows] - centred[rows].mean(axis=0)
            slopes[code] = np.linalg.lstsq(own.T @ own, losses[rows] @ own, 1e-12)[0]
            centred[rows] = own
    return centred, slopes


def _alone_and_together(moves: np.ndarray, splits: np.ndarray) -> tuple[float, float]:
    """The sums of squares of single moves, and of each split's total."""
    totals = np.bincount(splits, moves)
    return float(moves @ moves), float(totals @ totals)
