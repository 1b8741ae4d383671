"""From a record's training sample to the effect of the training rows on a score."""

from dataclasses import dataclass, replace

import numpy as np

from .._splits import Dataset, Plan
from .._utils._warnings import capture_warnings
from ..stats._cv_variance import TrainingEffect, training_effect
from ._averaging import Average
from ._jackknife import pseudo_values_of_rows

# With fewer, no row need be in two training sets.
_FEWEST_FITS = 3


@dataclass(frozen=True, eq=False, repr=False)
class TrainingLosses:
    """The loss, or pseudo-value, of each prediction in a training sample."""

    rows: np.ndarray
    splits: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, average: Average) -> "TrainingLosses | None":
        """None if there is no sample, or the metric has no value for single rows."""
        record, metric = average.record, average.metric
        sample = record.training_sample
        if sample is None or not len(sample.rows):
            return None
        if metric.target is not None or metric.n_fitted:
            return None  # calibration on training rows says nothing about new rows
        if metric.pointwise:
            values: np.ndarray | None = metric.row_values(sample)
        else:
            with capture_warnings():
                values = pseudo_values_of_rows(metric, sample.take(slice(None)))
        if values is None or not np.isfinite(values).all():
            return None
        if metric.grows_with_rows:
            plan = record.plan
            n_scored = plan.n_samples if average.pooled else plan.test_sizes.mean()
            values = values * n_scored / len(values)
        splits = np.repeat(np.arange(len(sample)), np.diff(sample.offsets))
        return cls(sample.rows, splits, values)

    def minus(self, other: "TrainingLosses | None") -> "TrainingLosses | None":
        """The differences from another model's, if that predicted the same rows."""
        if other is None or not np.array_equal(self.rows, other.rows):
            return None
        return replace(self, values=self.values - other.values)

    def effect(
        self, plan: Plan, data: Dataset, weights: np.ndarray, deviations: np.ndarray
    ) -> TrainingEffect | None:
        """What these losses show of the variance of the held-out score.

        `weights` and `deviations` are each row's totals in that score.
        """
        # A row of no weight, or one that no holdout tested, has no part in the score.
        kept = weights[self.rows] > 0
        rows, row_of_entry = _renumber(self.rows[kept])
        splits, fit_of_entry = _renumber(self.splits[kept])
        if len(splits) < _FEWEST_FITS:
            return None
        trains = plan.train_counts(0, splits[-1] + 1)[splits].astype(float)
        return training_effect(
            self.values[kept],
            weights[rows][row_of_entry],
            row_of_entry,
            fit_of_entry,
            _renumber(data.units.of_row[rows])[1][row_of_entry],
            held_out=deviations[rows] / weights[rows],
            train_hardness=trains @ deviations / (trains @ weights),
            train_shares=plan.train_sizes[splits] / data.n_samples,
            sampled_share=len(rows) / np.count_nonzero(weights),
        )


def _renumber(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct numbers and the position of each among them, without sorting."""
    is_present = np.bincount(numbers) > 0
    return np.flatnonzero(is_present), (np.cumsum(is_present) - 1)[numbers]
