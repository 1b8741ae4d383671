"""The variance of a cross-validated score, from the losses of single rows.

If the held-out losses were independent, their sample variance would give it (Bayle et
al. 2020). They are not, because each row also trains the models that predict the
others. That adds three things, and the splits let us measure each:

- A *direct effect*: a training row makes the model better or worse on all new rows, as
  an outlier does when it drags a regression line away from the median.
- A *pair effect*: two rows each change the prediction of the other, as nearest
  neighbours do.
- Whatever the few fits fail to show. An *allowance* covers it, which grows with the
  learner's instability and shrinks with the number of fits.

This rule is unpublished. Its constants were chosen on the tuning settings of the
manual's study, and the manual's page on the method has the formulas.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ._label_effects import threshold_effect, threshold_effect_in_one_repeat

# Without a training sample, the direct effect on a score that is not of labels cannot
# be seen. One repeat is charged this many times the rows' own variance for it.
_UNSEEN_EFFECT = 1.25
# The degrees of freedom with which the instability counts as known. More repeats on
# the same rows add little beyond the upper one; the lower is for a single repeat.
_FEWEST_DF, _MOST_DF = 2, 50
# From this many units on, a test fold shows a whole fit's luck better than the small
# sample of training rows does.
_MANY_UNITS = 2000


class TrainingEffect(NamedTuple):
    """What the fits' scores on their own training rows show. All are variances.

    `direct` is the direct effect, and `sampling_noise` the error in it that comes from
    scoring only some of the training rows. `instability` stands in for the one that
    repeats would measure.
    """

    direct: float
    sampling_noise: float
    instability: float


def cv_variance(
    deviations: np.ndarray,
    units: np.ndarray,
    splits: np.ndarray,
    n_folds: float,
    *,
    labels: Sequence[np.ndarray] = (),
    truth: np.ndarray | None = None,
    training: TrainingEffect | None = None,
    n_repeats: float | None = None,
) -> tuple[float, float]:
    """The variance if the units were independent, and the one for cross-validation.

    There is one deviation for each time that a unit was tested: its loss less the mean
    loss, times its share in that mean. `units` and `splits` count from 0. `labels` has
    each model's predicted classes, also from 0, in the same order, and `truth` the
    real ones. `n_repeats` is for an estimate that averages more repeats than are given.
    """
    times_tested = np.bincount(units)
    n_units, repeats = int(np.count_nonzero(times_tested)), times_tested[units]
    independent = float(repeats @ deviations**2) * n_units / (n_units - 1)
    if not independent:
        return 0.0, 0.0
    n_given = len(units) / n_units
    if n_given < 2:
        averaged, pairs = independent, 0.0
        instability = 0.0 if training is None else training.instability
        df: float = _FEWEST_DF
        direct = independent * threshold_effect_in_one_repeat(
            deviations, splits, labels, truth
        )
    else:
        totals = np.bincount(units, deviations)
        # Averaging a unit's losses over the repeats removes the luck of the split.
        averaged = float(totals @ totals) * n_units / (n_units - 1)
        # How much worse a unit did in this split than in the others that tested it.
        root = np.sqrt(np.maximum(repeats - 1, 1))
        moves = (deviations * repeats - totals[units]) / root
        # Each fit lacks one fold; a new data set would replace them all.
        of_rows, fold_moves = float(moves @ moves), np.bincount(splits, moves)
        instability = (n_folds - 1) * of_rows
        of_folds = float(fold_moves @ fold_moves)
        pairs = _pair_effect(
            of_folds - of_rows, moves / root, totals[units], splits, n_folds
        )
        # It counts only beyond its own standard error, which is large for trees.
        pairs = max(pairs - 2 * math.sqrt(instability * independent / (n_given - 1)), 0)
        if n_units >= _MANY_UNITS:
            pairs = max(pairs, _luck_of_fits(of_folds, of_rows) / (n_given - 1))
        df = min(n_folds * (n_given - 1), _MOST_DF)
        direct = threshold_effect(moves, units, splits, n_folds, labels)

    allowance = math.sqrt(instability * (instability + independent) / df)
    if training is None:
        allowance += _UNSEEN_EFFECT * independent / (n_repeats or n_given)
    else:
        # On large data, 500 rows say little about an unstable learner. The labels,
        # which tend to overstate the effect, count in full only then.
        trust = (independent / (independent + training.sampling_noise)) ** 2
        direct = max(trust * training.direct, (1 - trust / 2) * direct)
    # Few repeats measure the direct effect roughly, and too small a value costs most.
    return independent, averaged + (1 + 1 / n_given) * direct + pairs + allowance


def _pair_effect(
    agreement: float,
    moves: np.ndarray,
    hardness: np.ndarray,
    splits: np.ndarray,
    n_folds: float,
) -> float:
    """What rows that train each other's models add, as the folds show it.

    Two such rows both lose when they share a fold, so the moves within a fold agree.
    And a fold of hard rows moves against their hardness, if they also harm the fit.
    """
    harm = float(np.bincount(splits, moves) @ np.bincount(splits, hardness))
    return (n_folds - 1) * agreement - 2 * n_folds * harm


def _luck_of_fits(of_folds: float, of_rows: float) -> float:
    """What fits that are better or worse as a whole add to the mean of two repeats.

    A few greedy trees can go one way or another however many rows there are. All the
    rows of a fold then move together. That counts beyond twice what independent moves
    would give, and is doubled because overlapping fits share part of their luck.
    The arguments are the sums of the squared moves, of whole folds and of single rows.
    """
    return 2 * max(of_folds - 2 * of_rows, 0)


def training_effect(
    values: np.ndarray,
    weights: np.ndarray,
    rows: np.ndarray,
    fits: np.ndarray,
    units: np.ndarray,
    *,
    held_out: np.ndarray,
    train_hardness: np.ndarray,
    train_shares: np.ndarray,
    sampled_share: float,
) -> TrainingEffect:
    """The direct effect, by a jackknife that leaves out one fold at a time.

    Held-out losses cannot tell a row's effect on all predictions from its effect on a
    few neighbours. The training rows can: they are the same from fit to fit, so if all
    their losses rise together, the fold that was left out had made the model better.

    The first five arrays have an entry for each prediction of a training row: its
    loss, its row's weight, and the numbers, from 0, of its row, fit and independent
    unit. `held_out` has each row's mean held-out loss. For each fit, `train_hardness`
    is the mean of those over all its training rows less the grand mean, and
    `train_shares` is the share of the data that it trained on. `sampled_share` is the
    share of the training rows that were predicted.
    """
    usual = np.bincount(rows, values) / np.bincount(rows)
    moves = (values - usual[rows]) * weights / np.bincount(fits, weights)[fits]
    shifts = np.bincount(fits, moves)
    # What the squared shifts would be if the units moved independently of each other.
    n_fits, n_units = len(shifts), int(units.max()) + 1
    by_unit = np.bincount(fits * n_units + units, moves, n_fits * n_units)
    noise = (by_unit.reshape(n_fits, n_units) ** 2).sum(axis=1)
    scale = train_shares / (1 - train_shares)  # K - 1, for K equal folds
    alone = float(np.mean(scale * (shifts**2 - noise)))
    # Rows that are hard to predict may be those that harm the fit. If they are those
    # that help it, no credit is taken: that is least certain when it matters most.
    with_hardness = alone + 2 * float(np.mean(scale * shifts * train_hardness))
    total_noise = float(np.mean(scale * noise))

    # A learner that memorises its training rows does not move on them, but it scores
    # them far better than it does when they are held out.
    first = np.empty(len(usual), dtype=np.intp)
    first[rows] = np.arange(len(rows))
    shares = weights[first] / weights[first].sum()
    gaps = held_out - usual
    gap_totals = np.bincount(units[first], shares * (gaps - shares @ gaps))
    return TrainingEffect(
        direct=max(alone, with_hardness, 0),
        sampling_noise=total_noise * (1 - sampled_share),
        instability=(total_noise + float(gap_totals @ gap_totals)) * sampled_share,
    )
