"""What a test reads: two models' scores on the splits that they share."""

from functools import cached_property
from typing import Any

import numpy as np

from .._splits import half_means
from .._uncertainty import Estimate, HeldOutScore, PairedResamples, from_split_scores
from ..stats._samples import mean_difference
from ..stats._ties import tied_differences


def summary(score: HeldOutScore, by_default: bool) -> tuple[float, np.ndarray]:
    """A model's estimate, and its scores on the splits or, if pooled, the repeats.

    A named test keeps the plain mean over the splits, as it was published.
    """
    if not by_default or score.has_only_split_scores:
        scores = _checked(score, score.plain_scores, score.failed)
        return np.nan if np.isnan(scores).all() else float(np.nanmean(scores)), scores
    if score.split_scores is None:
        return score.value, score.pooled_scores
    if not (score.pooled or score.plan.design.resamples):
        _checked(score, score.split_scores, score.failed)
    return score.value, score.split_scores


def _checked(score: HeldOutScore, scores: np.ndarray, failed: np.ndarray) -> np.ndarray:
    undefined = np.flatnonzero(~np.isfinite(scores) & ~failed)
    if len(undefined):
        raise ValueError(
            f"{score.metric.name} is NaN or infinite for {score.name} on "
            f"{len(undefined)} of {len(scores)} splits, first on split "
            f"{undefined[0]}, though the fit succeeded. Choose a metric that is "
            "defined on every test set, or a cv with larger test sets."
        )
    return scores


def _scores_on_halves(score: HeldOutScore) -> np.ndarray:
    assert score.extra is not None
    return _checked(score, score.extra.split_scores(score.metric), score.extra.failed)


class Pair:
    """Two models' evidence, on the splits that both were fitted on.

    Of a metric that is best at a target, the scores are the distances from that.
    """

    def __init__(
        self, a: HeldOutScore, b: HeldOutScore, by_default: bool = False
    ) -> None:
        self.a, self.b, self.by_default = a, b, by_default
        self.metric, self.plan = a.metric, a.plan
        self.used = ~(a.failed | b.failed)
        self.has_runs = max(a.record.n_runs, b.record.n_runs) > 1
        self.has_predictions = not (a.has_only_split_scores or b.has_only_split_scores)

    @cached_property
    def _sides(self) -> list[HeldOutScore]:
        return [side.on_splits(self.used) for side in (self.a, self.b)]

    @cached_property
    def _summaries(self) -> list[tuple[float, np.ndarray]]:
        return [summary(side, self.by_default) for side in self._sides]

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
        assert self.a.extra is not None
        a, b = (
            self.metric.distance(_scores_on_halves(side)) for side in (self.a, self.b)
        )
        return half_means(self.a.extra.plan, self._tied(a, b))

    @cached_property
    def inference(self) -> Estimate:
        """a - b, by the default rule of the design."""
        if self.has_predictions:
            a, b = self._sides
            return a.minus(b)
        gaps = np.full(len(self.plan), np.nan)
        gaps[self.used] = self.differences
        width = self.metric.bounds[1] - self.metric.bounds[0]
        mean = mean_difference(self.differences)
        return from_split_scores(gaps, self.plan, self.metric, mean, (-width, width))

    @cached_property
    def looks_like_a_series(self) -> bool:
        """Whether this is a holdout of the last rows, with dependent errors."""
        return self.has_predictions and self.a.looks_like_a_series(self.b)

    @cached_property
    def resamples(self) -> PairedResamples:
        """Only on one test set."""
        return PairedResamples(
            (self.a.metric, self.a.record),
            (self.b.metric, self.b.record),
            difference=float(self.differences[0]),
            scale=float(np.abs(self.scores).max()),
            seed=self.a.seed,
        )

    def _tied(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        # A score near zero, such as 1 - accuracy, carries the rounding of larger ones.
        return tied_differences(a, b, scale=np.abs(self.scores).max(initial=0))
