"""Metrics of labels at many thresholds, from one pass over the scores.

Such a metric is a function of the four counts TN, FP, FN and TP, and one cumulative sum
gives those at every threshold. The intervals are those that `estimate` gives. Where
that would take long, it is asked at a few thresholds only, and the rest are intervals
from the counts, widened by as much as the groups, repeats or times widened those few.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtri

from .._estimation import ErrorEstimateResult
from .._notes import Note, gather_notes, warnings_in
from .._predictions import Metric
from .._predictions._holder import Predictions
from ..metrics._samples import Reweightings
from ._risks import label_of
from ._threshold import lowest_flagged, positive_scores, relabel

# Up to this many predictions times thresholds, every threshold gets its own inference.
_AFFORDABLE = 1_000_000
_FEWEST_INFERENCES = 5


def label_metrics(
    runs: Predictions, model: str, code: int, scoring: Any
) -> list[Metric]:
    """The metrics of `scoring`, which a threshold must be able to change."""
    record = runs.record(model)
    record.require_a_success()
    if "predict" not in record.responses:
        runs = relabel(runs, model, code, lambda rows: 0.0)
    metrics = runs.about_class(label_of(runs, code)).bind(model, scoring)
    for metric in metrics:
        if not metric.reads_labels:
            raise ValueError(
                f"{metric.name!r} does not score labels, so no threshold changes it. "
                "Use a metric such as 'f1', 'cost' or 'sensitivity'. For a constraint, "
                "tune with at_least={'specificity': 0.9}; for net benefit, use "
                "decision_curve."
            )
    return metrics


def score_counts(metric: Metric, code: int, counts: np.ndarray) -> np.ndarray:
    """The metric's formula on counts of shape (..., 4); NaN where it is undefined."""
    assert metric.formula is not None
    truth, labels = np.array([1 - code, code])[[[0, 0, 1, 1], [0, 1, 0, 1]]]
    with np.errstate(invalid="ignore", divide="ignore"):
        samples = Reweightings(counts.reshape(-1, 4))
        values, undefined = metric.formula(truth, labels, samples)
    values = np.where(undefined, np.nan, metric.formula_sign * values)
    return values.reshape(counts.shape[:-1])


@dataclass(frozen=True, eq=False)
class Curve:
    """One metric of one model: `values` holds (estimate, low, high) by threshold."""

    values: np.ndarray
    notes: tuple[Note, ...]
    description: str


class Sweep:
    """One model's held-out predictions, counted at each of the thresholds."""

    def __init__(
        self,
        runs: Predictions,
        model: str,
        code: int,
        thresholds: np.ndarray,
        weights: np.ndarray | None,
    ) -> None:
        self.thresholds, self.plan = thresholds, runs.plan
        record = runs.records[model]
        # Of several runs, these counts only show where a metric is defined.
        tested, self.has_runs = record.each_run()[0].held_out(), record.n_runs > 1
        self.n_entries = len(tested.rows)
        self.has_plain_rows = (
            runs.on_one_test_set
            and runs.plan.is_holdout
            and runs.data.groups is None
            and weights is None
        )
        cuts, places = np.unique(
            lowest_flagged(runs, model, thresholds), return_inverse=True
        )
        reached = cuts.searchsorted(positive_scores(tested.responses, code), "right")
        # Folds are counted apart unless they are so small that they must be pooled.
        self.repeat = runs.plan.repeat[~(record.failed | runs.plan.tests_training_rows)]
        part = np.repeat(np.arange(len(tested)), np.diff(tested.offsets))
        if runs.plan.design.one_row_out:
            part, self.repeat = 0 * part, self.repeat[:1]
        shape = len(self.repeat), 2, len(cuts) + 1
        cells = (2 * part + (runs.data.targets[tested.rows] == code)) * shape[
            2
        ] + reached
        own = None if weights is None else weights[tested.rows]
        below = np.bincount(cells, own, np.prod(shape)).reshape(shape).cumsum(axis=2)
        unflagged = below[..., places]
        counts = np.stack([unflagged, below[..., -1:] - unflagged], axis=-1)
        self.counts = (
            counts.transpose(0, 2, 1, 3).reshape(shape[0], len(places), 4) * 1.0
        )
        self.n_rows = np.count_nonzero(np.bincount(tested.rows))

    def curve(
        self,
        of_counts: Callable[[np.ndarray], np.ndarray] | None,
        estimate_at: Callable[[float], ErrorEstimateResult],
        pooled: bool,
        level: float,
    ) -> Curve:
        """`of_counts` scores (..., thresholds, 4); None if there is no formula."""
        places = np.argsort(self.thresholds)
        values = np.full((len(places), 3), np.nan)
        if of_counts is not None:
            values = self._from_counts(of_counts, pooled, level)
            places = places[np.isfinite(values[places, 0])]
        if not len(places):
            return Curve(values, (), "")
        n_asked = max(_AFFORDABLE // self.n_entries, _FEWEST_INFERENCES)
        if of_counts is not None and n_asked < len(places) and not self.has_runs:
            n_asked = 1 if self.has_plain_rows else n_asked
            # The middles of equal ranges, since the ends rest on few rows.
            asked = places[
                ((np.arange(n_asked) + 0.5) * len(places) / n_asked).astype(int)
            ]
            inferred = self._infer(estimate_at, asked)
            if np.allclose(
                inferred.values[:, 0], values[asked, 0], rtol=1e-9, atol=1e-12
            ):
                if not self.has_plain_rows:
                    self._widen(values, asked, inferred.values)
                return Curve(values, inferred.notes, inferred.description)
        inferred = self._infer(estimate_at, places)
        values[places] = inferred.values
        return Curve(values, inferred.notes, inferred.description)

    def _infer(
        self, estimate_at: Callable[[float], ErrorEstimateResult], places: np.ndarray
    ) -> Curve:
        results = [estimate_at(float(t)) for t in self.thresholds[places]]
        values = [
            (r.estimate, *(r.confidence_interval or [np.nan] * 2)) for r in results
        ]
        # A remark on a single point is noise beside a curve, unless it is a warning.
        shared = set.intersection(*(set(result.notes) for result in results))
        notes = {
            f"threshold {threshold:g}": [*shared, *warnings_in(result.notes)]
            for threshold, result in zip(self.thresholds[places], results, strict=True)
        }
        return Curve(np.array(values), gather_notes(notes), results[0].description)

    def _from_counts(
        self, of_counts: Callable[[np.ndarray], np.ndarray], pooled: bool, level: float
    ) -> np.ndarray:
        """Estimates, with the intervals that independent rows would have.

        Each count moves to its Poisson score limits in turn, and the changes in the
        metric add in squares (Zou and Donner 2008). For a rate with no error this is
        Wilson's interval, so the width is never zero.
        """
        counts = self.counts
        if pooled:
            repeats = self.repeat if self.plan.design.partitions else 0 * self.repeat
            counts = np.add.reduceat(counts, np.unique(repeats, return_index=True)[1])
        estimates = of_counts(counts).mean(axis=0)
        total = counts.sum(axis=0) * self.n_rows / counts[:, 0].sum()
        z, centre = ndtri((1 + level) / 2), of_counts(total)
        reach = np.zeros((2, len(estimates)))
        for cell in np.eye(4):
            count = total @ cell
            steps = z**2 / 2 + np.outer([-z, z], np.sqrt(count + z**2 / 4))
            moved = np.nan_to_num(of_counts(total + steps[..., None] * cell) - centre)
            reach += np.maximum([-moved.min(axis=0), moved.max(axis=0)], 0) ** 2
        down, up = np.sqrt(reach)
        return np.column_stack([estimates, estimates - down, estimates + up])

    def _widen(
        self, values: np.ndarray, asked: np.ndarray, inferred: np.ndarray
    ) -> None:
        ratios = np.ptp(inferred[:, 1:], axis=1) / np.ptp(values[asked, 1:], axis=1)
        ratios = np.interp(self.thresholds, self.thresholds[asked], ratios)
        values[:, 1:] = values[:, :1] + ratios[:, None] * (
            values[:, 1:] - values[:, :1]
        )
        values[asked] = inferred
