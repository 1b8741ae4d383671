"""Correcting the winner's score for the luck that made it win.

Bootstrap bias-corrected cross-validation (Tsamardinos et al. 2018) repeats the
selection on resamples of the held-out predictions, and scores each resample's winner
on the units that the resample left out. The paper reports the mean of those scores.

Here the real winner is scored on the same left-out units, and only the mean gap between
the two is used: it shifts the winner's usual estimate and interval. For a mean over
rows that is the paper's estimate with less Monte Carlo error. For a ratio such as RMSE
or R², it also cancels the bias of scoring few units. With one candidate the gap is
zero, and the answer is `ErrorEstimator`'s.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .._estimation._base import PlannedMethod
from .._estimation._result import ErrorEstimateResult
from .._notes import selection as notes
from .._predictions import Metric, PredictionRecord, Predictions
from .._uncertainty import Estimate, Given, HeldOutScore, independent_units
from .._utils._result import ConfidenceInterval
from .._utils._warnings import capture_warnings
from ..stats._interval_result import clip
from ..stats._one_model._bootstrap_error import point632_error, point632_plus_error
from ..stats._one_model._selection_bias import choose

_N_RESAMPLES, _N_SLOW_RESAMPLES = 1000, 200
_HELD_OUT_METHODS = (
    *("cv", "holdout", "repeated_holdout", "loo", "jackknife"),
    *("oob", ".632", ".632+", "optimism", "smoothed_bootstrap"),
)


def no_estimate(reason: str) -> Estimate:
    return Estimate(notes=(notes.no_corrected_estimate(reason),))


class Correction:
    """The resamples of one search, to which candidates are added one at a time.

    A candidate leaves only its scores on each resample, so its predictions need not be
    kept. `criterion` is the position of the metric that selects. `best_wins` is False
    under the one-standard-error rule.
    """

    def __init__(
        self,
        planned: PlannedMethod,
        metrics: Sequence[Metric],
        criterion: int,
        n_resamples: int | None,
        *,
        best_wins: bool,
    ) -> None:
        self.planned, self.criterion, self.best_wins = planned, criterion, best_wins
        # By candidate: the criterion on the units drawn, and each metric on the others.
        self.drawn_scores: dict[int, np.ndarray] = {}
        self.left_out_scores: list[dict[int, np.ndarray]] = [{} for _ in metrics]
        # By a metric's position: why it has no corrected estimate.
        self.obstacles: dict[int, str] = {}
        if n_resamples == 0:
            self.obstacles[criterion] = "n_resamples=0"
            return
        if planned.name not in _HELD_OUT_METHODS:
            reason = (
                f"method={planned.name!r} leaves no held-out predictions to resample"
            )
            self.obstacles[criterion] = reason
            return
        if n_resamples is None:
            is_slow = any(
                not m.formula or m.ranks_rows or m.n_fitted or m.target is not None
                for m in metrics
            )
            n_resamples = _N_SLOW_RESAMPLES if is_slow else _N_RESAMPLES
        self.units = independent_units(planned.plan, planned.data)
        self.resamples = self.units.resamples(metrics, n_resamples, planned.seed)
        self.left_out = (self.resamples.counts == 0).astype(float)
        self.best_so_far = np.full(n_resamples, -np.inf)

    def add(
        self,
        index: int,
        fits: Predictions,
        metrics: Sequence[Metric],
        result: ErrorEstimateResult,
    ) -> None:
        """Score a candidate on the resamples. `result` is for the criterion."""
        if self.criterion in self.obstacles:
            return
        drawn = self._criterion_scores(fits, metrics[self.criterion], result)
        self.drawn_scores[index] = drawn
        self.best_so_far = np.fmax(self.best_so_far, drawn)
        for position, metric in enumerate(metrics):
            lines: np.ndarray | slice = slice(None)
            if self.best_wins and metric.formula is None:
                # The user's scorer is slow, so skip the resamples that are lost.
                lines = drawn == self.best_so_far
            scores = np.full(len(drawn), np.nan)
            if len(counts := self.left_out[lines]):
                scores[lines] = self._score(position, metric, fits.main, counts)
            self.left_out_scores[position][index] = scores

    def estimate(
        self,
        position: int,
        index: int,
        winner: PredictionRecord,
        metric: Metric,
        complexity: np.ndarray | None,
        tolerance: float,
    ) -> Estimate:
        """The winner's corrected score by one metric; NaN and a note if it has none.

        `index` is its position. `complexity` and `tolerance` are those of the
        one-standard-error rule.
        """
        for needed in (self.criterion, position):
            if needed in self.obstacles:
                return no_estimate(self.obstacles[needed])
        if metric.grows_with_rows:
            return no_estimate(
                f"{metric.name} is a sum over rows, and resamples differ in size from "
                "the test sets; score with a mean instead"
            )
        candidates = sorted(self.drawn_scores)
        drawn, left_out = (
            np.column_stack([scores[index] for index in candidates])
            for scores in (self.drawn_scores, self.left_out_scores[position])
        )
        ranks = None if complexity is None else complexity[candidates]
        chosen = np.arange(len(drawn)), choose(drawn, ranks, tolerance)
        own = self.left_out_scores[position][index].copy()
        if (skipped := np.isnan(own)).any():
            own[skipped] = self._score(position, metric, winner, self.left_out[skipped])
        gaps = left_out[chosen] - own
        gaps = gaps[np.isfinite(drawn[chosen] + gaps)]
        if len(gaps) < max(2, len(drawn) / 4):
            return no_estimate(
                f"too few {self.units.noun}s were tested, or too few of one class, to "
                f"resample {metric.name}"
            )
        with capture_warnings():  # the search raised them when it scored the winner
            score = HeldOutScore.of(winner, metric, self.planned.pooled)
            usual = score.infer(self.planned.seed)
        return _shifted(replace(usual, held_out=score), float(gaps.mean()), metric)

    def _score(
        self,
        position: int,
        metric: Metric,
        record: PredictionRecord,
        counts: np.ndarray,
    ) -> np.ndarray:
        """The score under each line of counts; NaN if it cannot be resampled."""
        # Over time, the resamples can make do with the scores of whole splits.
        if not (metric.responses or record.plan.design.ordered):
            reason = f"{metric.name} needs the fitted model, not only its predictions"
            self.obstacles[position] = reason
        if position not in self.obstacles:
            pooled = bool(self.planned.pooled)
            try:
                # A metric's warnings about a resample say nothing of the user's data.
                with capture_warnings():
                    return self.resamples.scorer(metric, record, pooled=pooled)(counts)
            except Exception as error:  # a scorer's failure here must not cost the fits
                cause = f"{type(error).__name__}: {str(error).rstrip('.')}"
                reason = f"{metric.name} failed on a resample ({cause})"
                self.obstacles[position] = reason
        return np.full(len(counts), np.nan)

    def _criterion_scores(
        self, fits: Predictions, metric: Metric, result: ErrorEstimateResult
    ) -> np.ndarray:
        """What the search would maximise on each resample.

        Some bootstrap methods mix the training score into their estimate.
        """
        name, counts = self.planned.name, self.resamples.counts
        held_out = self._score(self.criterion, metric, fits.main, counts)
        if name not in (".632", ".632+", "optimism"):
            return metric.signed_score(held_out)
        apparent = self._score(self.criterion, metric, fits.on_all_rows, counts)
        if name == "optimism":
            assert result.apparent is not None
            return metric.signed_score(apparent + result.estimate - result.apparent)
        mixed = np.full(len(counts), np.nan)
        for line in np.flatnonzero(np.isfinite(apparent + held_out)):
            terms = float(apparent[line]), float(held_out[line])
            if name == ".632":
                mixed[line] = point632_error(*terms)
            else:
                assert result.no_information is not None
                mixed[line] = point632_plus_error(
                    *terms, result.no_information, greater_is_better=metric.sign > 0
                )
        return metric.signed_score(mixed)


def _shifted(usual: Estimate, shift: float, metric: Metric) -> Estimate:
    """The estimate and its interval at any level, all moved by `shift`."""

    def interval(level: float) -> ConfidenceInterval:
        ends = usual.interval(level)
        assert ends is not None
        return ConfidenceInterval(ends.low + shift, ends.high + shift)

    value = clip(usual.estimate + shift, metric.bounds)
    return replace(usual, estimate=value, transform=Given(interval), floors=())
