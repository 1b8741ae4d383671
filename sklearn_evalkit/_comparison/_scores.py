"""What a test reads: one model's scores, and their pairing with another's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .._predictions import Metric, PredictionRecord
from .._splits import Plan, half_means
from .._uncertainty import Estimate, HeldOutScore, PairedResamples, from_split_scores
from ..stats._samples import mean_difference
from ..stats._ties import tied_differences


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ModelScores:
    """One model's predictions or, without `record`, only its `given` split scores.

    `halves` is the record of the conservative Z's further splits.
    """

    name: str
    metric: Metric
    plan: Plan
    record: PredictionRecord | None = None
    halves: PredictionRecord | None = None
    given: np.ndarray | None = None
    seed: int = 0

    @classmethod
    def of(
        cls,
        record: PredictionRecord,
        metric: Metric,
        halves: PredictionRecord | None = None,
        *,
        seed: int = 0,
    ) -> "ModelScores":
        record.require_a_success()
        return cls(
            name=record.name,
            metric=metric,
            plan=record.plan,
            record=record,
            halves=halves,
            seed=seed,
        )

    @classmethod
    def from_records(
        cls, records: Sequence[PredictionRecord], metric_index: int = 0, seed: int = 0
    ) -> "ModelScores":
        """By one of the metrics that a method's records were made for."""
        record, *halves = records
        return cls.of(record, record.metrics[metric_index], *halves, seed=seed)

    @cached_property
    def held_out(self) -> HeldOutScore | None:
        """The score as the default test averages it."""
        return (
            None if self.record is None else HeldOutScore.of(self.record, self.metric)
        )

    @cached_property
    def scores(self) -> np.ndarray:
        """The score of each split; NaN where the fit failed."""
        if self.record is None:
            assert self.given is not None
            return self.given
        return self._checked(self.record, self.record.split_scores(self.metric))

    @cached_property
    def half_scores(self) -> np.ndarray:
        assert self.halves is not None
        return self._checked(self.halves, self.halves.split_scores(self.metric))

    def summary(self, by_default: bool) -> tuple[float, np.ndarray]:
        """The estimate, and the scores to show: of repeats, if splits have none."""
        held_out = self.held_out if by_default else None
        if held_out is None:
            has_score = not np.isnan(self.scores).all()
            return float(np.nanmean(self.scores)) if has_score else np.nan, self.scores
        scores = held_out.split_scores
        if scores is None:
            scores = held_out.record.pooled_scores(self.metric)
        elif not (held_out.pooled or self.plan.design.resamples):
            self._checked(held_out.record, scores)
        return held_out.value, scores

    def on_splits(self, used: np.ndarray) -> "ModelScores":
        if self.record is None or used.all():
            return self
        record = self.record.select_splits(used)
        return replace(self, record=record, plan=record.plan)

    @property
    def failed(self) -> np.ndarray:
        return np.isnan(self.scores) if self.record is None else self.record.failed

    @property
    def failure_notes(self) -> tuple[str, ...]:
        records = filter(None, (self.record, self.halves))
        return tuple(note for record in records for note in record.failure_notes())

    def _checked(self, record: PredictionRecord, scores: np.ndarray) -> np.ndarray:
        undefined = np.flatnonzero(~np.isfinite(scores) & ~record.failed)
        if len(undefined):
            raise ValueError(
                f"{self.metric.name} is NaN or infinite for {self.name} on "
                f"{len(undefined)} of {len(scores)} splits, first on split "
                f"{undefined[0]}, though the fit succeeded. Choose a metric that is "
                "defined on every test set, or a cv with larger test sets."
            )
        return scores


class Pair:
    """Two models' evidence, on the splits that both were fitted on.

    Of a metric that is best at a target, the scores are the distances from that.
    """

    def __init__(
        self, a: ModelScores, b: ModelScores, by_default: bool = False
    ) -> None:
        self.a, self.b, self.by_default = a, b, by_default
        self.metric, self.plan = a.metric, a.plan
        self.used = ~(a.failed | b.failed)

    @cached_property
    def _sides(self) -> list[ModelScores]:
        return [side.on_splits(self.used) for side in (self.a, self.b)]

    @cached_property
    def _summaries(self) -> list[tuple[float, np.ndarray]]:
        return [side.summary(self.by_default) for side in self._sides]

    @property
    def estimates(self) -> tuple[float, float]:
        return self._summaries[0][0], self._summaries[1][0]

    @cached_property
    def scores(self) -> np.ndarray:
        """A line for each model, of the splits that both have a score for."""
        both = np.array([scores for _, scores in self._summaries])
        return self.metric.distance(both[:, ~np.isnan(both).any(axis=0)])

    @property
    def splits(self) -> np.ndarray:
        """The numbers of the splits in `scores`, or of the repeats."""
        defined = ~np.isnan(self._summaries[0][1] + self._summaries[1][1])
        numbers = np.flatnonzero(self.used)
        return (
            numbers[defined]
            if len(numbers) == len(defined)
            else np.flatnonzero(defined)
        )

    @cached_property
    def differences(self) -> np.ndarray:
        return self._tied(*self.scores)

    @property
    def sizes(self) -> dict[str, Any]:
        """The mean numbers of training and test rows."""
        return {
            "n_train": self.plan.train_sizes.mean(),
            "n_test": self.plan.test_sizes.mean(),
        }

    @property
    def by_repeat(self) -> np.ndarray:
        """The differences as (repeats, folds); only when no split is missing."""
        return self.differences.reshape(self.plan.n_repeats, -1)

    @property
    def half_differences(self) -> np.ndarray:
        """The conservative Z's mean difference inside each half."""
        assert self.a.halves is not None
        a, b = (self.metric.distance(side.half_scores) for side in (self.a, self.b))
        return half_means(self.a.halves.plan, self._tied(a, b))

    @cached_property
    def inference(self) -> Estimate:
        """a - b, by the default rule of the design."""
        a, b = (side.held_out for side in self._sides)
        if a is not None and b is not None:
            return a.minus(b)
        gaps = np.full(len(self.plan), np.nan)
        gaps[self.used] = self.differences
        width = self.metric.bounds[1] - self.metric.bounds[0]
        mean = mean_difference(self.differences)
        return from_split_scores(gaps, self.plan, self.metric, mean, (-width, width))

    @cached_property
    def looks_like_a_series(self) -> bool:
        """Whether this is a holdout of the last rows, with dependent errors."""
        a, b = self.a.held_out, self.b.held_out
        return a is not None and b is not None and a.looks_like_a_series(b)

    @cached_property
    def resamples(self) -> PairedResamples:
        """Only on one test set."""
        assert self.a.record is not None
        assert self.b.record is not None
        return PairedResamples(
            (self.a.metric, self.a.record.predictions()),
            (self.b.metric, self.b.record.predictions()),
            difference=float(self.differences[0]),
            scale=float(np.abs(self.scores).max()),
            seed=self.a.seed,
        )

    def _tied(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        # A score near zero, such as 1 - accuracy, carries the rounding of larger ones.
        return tied_differences(a, b, scale=np.abs(self.scores).max(initial=0))
