"""What a variance estimator reads: each held-out prediction's part in an estimate."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._predictions import Metric, PredictionRecord
from .._splits import Dataset, Plan
from .._utils._arrays import distinct
from ..stats._cv_variance import TrainingEffect
from ..stats._interval_result import UNBOUNDED, Bounds
from ._averaging import Average
from ._jackknife import influence_on
from ._over_time import influence_over_time
from ._training_effect import TrainingLosses

_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Contributions:
    """To first order, `estimate` varies as the mean of `values` under `weights`.

    Each array has one entry for each held-out prediction. A value is its loss, or its
    pseudo-value; `weights` add up to one. `units` numbers what is
    independent. `metric` is None for a difference, and for values of the caller's own.
    `labels` holds each model's predicted classes, where the metric reads them.
    `training` holds the values of the training sample, where there is one.
    """

    data: Dataset
    plan: Plan
    estimate: float
    values: np.ndarray
    weights: np.ndarray
    rows: np.ndarray
    splits: np.ndarray
    units: np.ndarray
    metric: Metric | None = None
    bounds: Bounds = UNBOUNDED
    labels: tuple[np.ndarray, ...] = ()
    training: TrainingLosses | None = None
    splits_merged: bool = False
    is_nonsmooth: bool = False
    bias: float = 0.0

    @classmethod
    def of(cls, average: Average) -> "Contributions":
        """Those of one model. Except over time, the metric must be replayable."""
        record, metric = average.record, average.metric
        data, plan = metric.data, record.plan
        ordered = plan.design.ordered
        influence = (
            influence_over_time(average) if ordered else influence_on(record, metric)
        )
        rows, values = influence.predictions.rows, influence.values
        weights = np.ones(len(rows)) if metric.weights is None else metric.weights[rows]
        if average.is_by_row:
            weights = weights / np.bincount(rows)[rows]
        elif not (average.pooled or average.by_size):
            totals = np.bincount(influence.splits, weights)[influence.splits]
            weights = weights / np.where(totals > 0, totals, 1)
        if metric.grows_with_rows and not (average.pooled or ordered):
            # The jackknife saw the total of a repeat, or of all the test sets.
            values = values / (plan.n_folds if plan.design.partitions else len(plan))
        reads_classes = metric.reads_labels and data.classes is not None
        return cls(
            data=data,
            plan=plan,
            estimate=average.value,
            values=values,
            weights=weights / weights.sum(),
            rows=rows,
            splits=influence.splits,
            units=data.units.of_row[rows]
            if influence.units is None
            else influence.units,
            metric=metric,
            training=TrainingLosses.of(average) if influence.units is None else None,
            bounds=metric.bounds,
            labels=(influence.predictions.responses["predict"],)
            if reads_classes
            else (),
            splits_merged=influence.splits_merged,
            is_nonsmooth=influence.is_nonsmooth,
            bias=influence.bias,
        )

    @classmethod
    def of_values(
        cls,
        record: PredictionRecord,
        values: np.ndarray,
        weights: np.ndarray | None = None,
    ) -> "Contributions":
        """The mean of one value for each of ``record.held_out()``'s entries.

        `weights` has one entry for each row of the data.
        """
        plan = record.plan
        tested = ~record.failed[plan.split_of_row]
        rows = plan.test_rows[tested]
        shares = 1 / np.bincount(rows)[rows] * (1 if weights is None else weights[rows])
        shares /= shares.sum()
        units = plan.times if plan.design.ordered else record.data.units.of_row
        assert units is not None
        return cls(
            data=record.data,
            plan=plan,
            estimate=float(shares @ values),
            values=values,
            weights=shares,
            rows=rows,
            splits=plan.split_of_row[tested],
            units=units[rows],
        )

    def __sub__(self, other: "Contributions") -> "Contributions":
        """Those of a - b, for two models on the same splits."""
        values, width = self.values - other.values, self.bounds[1] - self.bounds[0]
        noise = _ROUNDING * np.maximum(np.abs(self.values), np.abs(other.values))
        gap = self.estimate - other.estimate
        is_tie = abs(gap) <= _ROUNDING * max(abs(self.estimate), abs(other.estimate))
        return replace(
            self,
            estimate=0.0 if is_tie else gap,
            values=np.where(np.abs(values) <= noise, 0, values),
            metric=None,
            bounds=(-width, width),
            labels=self.labels + other.labels,
            training=self.training and self.training.minus(other.training),
            is_nonsmooth=self.is_nonsmooth or other.is_nonsmooth,
        )

    def distance_from(self, target: float) -> "Contributions":
        """Those of the distance between the estimate and a target."""
        side = 1 if self.estimate >= target else -1
        gap, values = abs(self.estimate - target), side * self.values
        return replace(self, estimate=gap, values=values, metric=None, bounds=UNBOUNDED)

    def without_weightless(self) -> "Contributions":
        """Without the entries of weight zero, which are no evidence."""
        if (kept := self.weights != 0).all():
            return self
        names = "values", "weights", "rows", "splits", "units"
        arrays = {name: getattr(self, name)[kept] for name in names}
        return replace(self, labels=tuple(each[kept] for each in self.labels), **arrays)

    @property
    def deviations(self) -> np.ndarray:
        """Each value less their mean, times its weight; zeros if they never differ."""
        if np.ptp(self.values) <= _ROUNDING * np.abs(self.values).max():
            return np.zeros(len(self.values))
        return self.weights * (self.values - self.weights @ self.values)

    @cached_property
    def unit_totals(self) -> np.ndarray:
        """The sum of the deviations of each unit that counts."""
        counts = np.bincount(self.units, self.weights) > 0
        return np.bincount(self.units, self.deviations)[counts]

    @cached_property
    def training_effect(self) -> TrainingEffect | None:
        """What the training sample shows of the variance, if there is one."""
        if self.training is None:
            return None
        totals = (
            np.bincount(self.rows, values, self.data.n_samples)
            for values in (self.weights, self.deviations)
        )
        return self.training.effect(self.plan, self.data, *totals)

    def by_unit_and_split(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The deviations summed for each unit in each split, with these two."""
        if self.splits_merged:
            units = distinct(self.units)
            return np.bincount(self.units, self.deviations)[units], units, 0 * units
        if np.array_equal(self.units, self.rows):
            return self.deviations, self.units, self.splits
        n_units = int(self.units.max()) + 1
        cells, cell = np.unique(self.splits * n_units + self.units, return_inverse=True)
        return np.bincount(cell, self.deviations), cells % n_units, cells // n_units
