"""The correction of a search whose splits go forward in time."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .._estimation._result import ErrorEstimateResult
from .._predictions import Metric, Predictions
from .._uncertainty import HeldOutScore
from .._utils._warnings import capture_warnings
from ..stats._resampler import Resampler
from ._correction import Corrected, Correction

_N_STRETCHES, _N_RESAMPLES = 5, 1000


class CorrectionOverTime(Correction):
    """Resamples stretches of time, and scores them by their part in each split's score.

    Scoring the rows drawn all together would take a trend across splits for skill.
    """

    def _draw(self, metrics: Sequence[Metric], n_resamples: int | None) -> None:
        plan = self.setup.plan
        assert plan.times is not None
        tested = np.unique(plan.times[plan.test_rows])
        count = min(_N_STRETCHES, len(tested))
        self.starts = tested[np.arange(count) * len(tested) // count]
        rng = np.random.default_rng([self.setup.seed, 2])
        resampler = Resampler(np.zeros(count, dtype=np.intp))
        self.counts = resampler.draw_compact(n_resamples or _N_RESAMPLES, rng)

    def add(
        self,
        index: int,
        fits: Predictions,
        metrics: Sequence[Metric],
        result: ErrorEstimateResult,
    ) -> None:
        if self.criterion in self.obstacles:
            return
        for position, metric in enumerate(metrics):
            with capture_warnings():  # scoring this candidate has raised them once
                parts = HeldOutScore.of(fits.main, metric).contributions
            if parts is None:
                self.obstacles[position] = f"too few rows of a class for {metric.name}"
                continue
            stretch = np.searchsorted(self.starts, parts.units, side="right") - 1
            totals, weights = (
                np.bincount(stretch, values, len(self.starts))
                for values in (parts.deviations, parts.weights)
            )
            with np.errstate(invalid="ignore"):  # a resample may leave nothing out
                drawn, self.left_out[position][index] = (
                    parts.estimate + counts @ totals / (counts @ weights)
                    for counts in (self.counts, self.counts == 0)
                )
            if position == self.criterion:
                self.drawn[index] = metric.signed_score(drawn)

    def _with_interval(
        self,
        selected: np.ndarray,
        position: int,
        winner: Predictions,
        metric: Metric,
        own_score: float,
    ) -> Corrected:
        """The winner's own interval, moved to the corrected estimate."""
        estimate = float(np.clip(selected.mean(), *metric.bounds))
        with capture_warnings():
            found = HeldOutScore.of(winner.main, metric).infer()
        floors = tuple(replace(floor, estimate=estimate) for floor in found.floors)
        interval = replace(found, estimate=estimate, floors=floors).interval(
            self.setup.level
        )
        return Corrected(estimate, interval, found.notes)
