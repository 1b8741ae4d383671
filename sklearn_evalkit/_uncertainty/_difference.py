"""The interval of a difference, built from the intervals of its two scores.

A plain t interval fails where the standard error moves with the estimate: a sample in
which a model was lucky shows both a small gap and little spread. Two steps mend that.

1. Each score has an interval on its own scale, and `subtract` combines the two (MOVER).
2. Two models on the same rows can differ by much only if their predictions do. So the
   variance grows with the distance from zero, as a count's does (`Counts`).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .._predictions import Metric
from ._adaptive_t import has_long_tail
from ._contributions import Contributions
from ._estimate import Estimate
from ._transforms import Counts, Ends, Located, Transform, scale_of

# The training rows' effects on a fit count as this many times as skewed as the losses.
_SKEW_OF_EFFECTS = 3


def subtract(a: Estimate, b: Estimate, correlation: float = 0.0) -> Estimate:
    """The estimate of a - b, given the correlation between the two estimates.

    That is 0 for scores of different rows. The interval inherits the asymmetry and the
    floors of a's and b's own, and there is none if either has none.
    """
    difference, notes = a.estimate - b.estimate, (*a.notes, *b.notes)
    if a.method is None or b.method is None:
        return Estimate(estimate=difference, notes=notes)
    return Estimate(
        estimate=difference,
        standard_error=_combine(a.standard_error, b.standard_error, correlation),
        df=min((df for df in (a.df, b.df) if df is not None), default=None),
        transform=Mover(a, b, correlation),
        bounds=(a.bounds[0] - b.bounds[1], a.bounds[1] - b.bounds[0]),
        method="MOVER",
        covers=a.covers,
        notes=notes,
    )


def paired_difference(
    inferred: Estimate,
    a: Contributions,
    b: Contributions,
    difference: Contributions,
    row_step: float,
) -> Estimate:
    """Give its shape to `found`, the plain t of the `difference` a - b.

    `row_step` is how far a score moves if one row goes from right to wrong.
    """
    metric = a.metric
    if metric is None or inferred.method is None:  # None for distances from a target
        return inferred
    own = a.unit_totals, b.unit_totals
    totals = own[0] - own[1] if inferred.standard_error else np.zeros(1)
    variances = [float(each @ each) for each in own]
    variance, df = float(totals @ totals), inferred.df
    if variance and df is not None:
        df = min(df, _degrees_of_freedom(totals))
    # What the unit's rule adds for cross-validation or time, it adds to both scores.
    inflation = inferred.standard_error**2 / variance if variance else 1.0
    scores = [
        Estimate(
            estimate=parts.estimate,
            standard_error=math.sqrt(inflation * own_variance),
            df=df,
            transform=scale_of(metric),
            bounds=metric.bounds,
            method=inferred.method,
        )
        for parts, own_variance in zip((a, b), variances, strict=True)
    ]
    covariance = (sum(variances) - variance) / 2
    correlation = covariance / math.sqrt(math.prod(variances)) if all(variances) else 0
    step = max(_typical_step(totals), _unseen_step(inferred, scores, metric, row_step))
    if not (metric.counts_events or len(a.plan) == 1 or a.plan.design.ordered):
        # Refitted models can come out alike by chance, as when a weak feature's
        # coefficient happens to be 0. They may truly differ by steps as large as their
        # own scores', but not by more than refitting is seen to move them apart.
        refits = _spread_of_refits(difference) or inferred.standard_error
        step = max(step, min(max(map(_step_of_score, scores)), refits))
        if has_long_tail(metric) and all(variances):
            step = max(step, _step_of_an_outlier(difference, own))
    plain = replace(inferred, df=df, bias=a.bias - b.bias, notes=())
    shaped = replace(plain, notes=inferred.notes)
    if variance:
        shaped = replace(shaped, transform=Mover(scores[0], scores[1], correlation))
    return (
        shaped.widened_to(replace(plain, transform=Counts((step, step))))
        if step
        else shaped
    )


@dataclass(frozen=True)
class Mover(Transform):
    """The method of variance estimates recovery (Zou and Donner 2008)."""

    a: Estimate
    b: Estimate
    correlation: float

    def ends(self, inferred: Located, level: float) -> Ends:
        a, b = self.a.margins(level), self.b.margins(level)
        correlation = min(max(self.correlation, -1), 1)
        return (
            inferred.estimate - _largest_gain(b, a, correlation),
            inferred.estimate + _largest_gain(a, b, correlation),
        )


def _largest_gain(first: Ends, second: Ends, correlation: float) -> float:
    """How far the first score may gain on the second, given each one's two margins.

    MOVER lets the first rise and the second fall. Highly correlated scores rise and
    fall together, and its formula then leaves two identical models an interval as wide
    as their own is lopsided. So this takes the largest gain on the scores' confidence
    ellipse, moving each by its margin in the direction that it takes there. Where they
    move apart, which includes every correlation up to 0, that is MOVER's formula.
    """
    (fall_a, rise_a), (fall_b, rise_b) = first, second
    if correlation <= 0:
        return _combine(rise_a, fall_b, correlation)
    # The best that can be had with one score still, and in each pair of directions.
    gains = [max(rise_a, fall_b) * math.sqrt(1 - correlation**2)]
    if min(rise_a, fall_b) >= correlation * max(rise_a, fall_b):
        gains.append(_combine(rise_a, fall_b, correlation))
    if correlation * rise_a > rise_b:
        gains.append(_combine(rise_a, rise_b, correlation))
    if correlation * fall_b > fall_a:
        gains.append(_combine(fall_a, fall_b, correlation))
    return max(gains)


def _combine(first: float, second: float, correlation: float) -> float:
    """The spread of a difference, from the spreads of its two terms."""
    shared = math.sqrt(2 * (1 - correlation) * first) * math.sqrt(second)
    return math.hypot(first - second, shared)


def _degrees_of_freedom(totals: np.ndarray) -> float:
    """Few if a few units carry the variance, as with a rare class or an outlier.

    It is twice Satterthwaite's number for the sum of squares: a large square comes
    with a large estimate, so his own is too cautious. For two classifiers that differ
    on a few rows, the p-value is then close to McNemar's mid-p.
    """
    squares = (totals / np.abs(totals).max()) ** 2
    scatter = float(np.sum((squares - squares.mean()) ** 2))
    return 4 * float(squares.sum()) ** 2 / scatter if scatter else math.inf


def _typical_step(totals: np.ndarray) -> float:
    """How far a unit moves the score, of those that make up its variance."""
    squares = totals**2
    return float(squares @ np.abs(totals) / squares.sum()) if squares.any() else 0.0


def _unseen_step(
    inferred: Estimate, scores: list[Estimate], metric: Metric, row_step: float
) -> float:
    """The step of a disagreement between the models that this sample did not show."""
    own_error = min(score.standard_error for score in scores)
    if metric.counts_events or not own_error:
        return row_step  # one more row could go either way, however alike they seem
    if not metric.ranks_rows:
        return 0.0
    # A good ranking loses most by a few rows. Two models are taken to share those as
    # far as they share their variance, so that near copies keep a narrow interval.
    return row_step * min(inferred.standard_error / own_error, 1)


def _step_of_score(score: Estimate) -> float:
    """The step of a count with this variance, at this distance from a bound."""
    distance = min(abs(score.estimate - bound) for bound in score.bounds)
    return score.standard_error**2 / distance if distance else 0.0


def _step_of_an_outlier(parts: Contributions, own: Sequence[np.ndarray]) -> float:
    """How far one outlier among the training rows moves the difference.

    A sample that drew few outliers shows both a small gap and a small direct effect.
    `own` has each model's unit totals, which show how few units carry the variance.
    """
    if (effect := parts.training_effect) is None:
        return 0.0
    share = max(_typical_step(totals) / math.sqrt(totals @ totals) for totals in own)
    return min(_SKEW_OF_EFFECTS * share, 1) * math.sqrt(effect.direct)


def _spread_of_refits(parts: Contributions) -> float:
    """The standard error that new training rows alone would give; 0 if unknown.

    It is the jackknife over folds of each unit's value, so it needs repeats.
    """
    deviations, units, _ = parts.by_unit_and_split()
    n_tests = np.bincount(units)[units]
    moves = deviations * n_tests - np.bincount(units, deviations)[units]
    other_folds = parts.plan.n_samples / parts.plan.test_sizes.mean() - 1
    return math.sqrt(other_folds * np.sum(moves**2 / np.maximum(n_tests - 1, 1)))
