"""Bootstrap bias-corrected CV, gathered one candidate at a time.

A candidate leaves two numbers for each resample, its criterion on the rows drawn and
its score on the others, so its predictions need not be kept.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .._estimation._base import PlannedMethod
from .._estimation._result import ErrorEstimateResult
from .._predictions import Metric, PredictionBatch, Predictions
from .._uncertainty import Estimate, Given, Transform, allow_for_few_errors
from .._uncertainty._reweighting import score_counts
from .._utils._result import ConfidenceInterval, format_number
from .._utils._warnings import capture_warnings
from ..stats._one_model._bootstrap_error import point632_error, point632_plus_error
from ..stats._one_model._selection_bias import (
    BBC,
    choose,
    mean_and_quantiles,
)
from ..stats._one_model._test_set_intervals import percentile_bounds
from ..stats._resampler import Resampler, merge_lone_units

_N_RESAMPLES, _N_COSTLY_RESAMPLES = 1000, 200
_MANY_UNITS = 20_000
_FEW_UNITS = 10
_MAX_COUNTS_AS_FLOATS = 2**24
_HELD_OUT_METHODS = (
    *("cv", "holdout", "repeated_holdout", "loo", "jackknife"),
    *("oob", ".632", ".632+", "optimism", "smoothed_bootstrap"),
)


@dataclass(frozen=True)
class Corrected:
    """The winner's corrected score, or only a note on why there is none."""

    estimate: float | None = None
    interval: ConfidenceInterval | None = None
    notes: tuple[str, ...] = ()


def uncorrected(reason: str) -> Corrected:
    return Corrected(
        notes=(
            f"No corrected estimate: {reason}. The winner's own score is flattered by "
            "the selection; NestedCV estimates what it is worth.",
        )
    )


class Correction:
    """The resamples of one search. `criterion` is the position of its metric."""

    def __init__(
        self,
        setup: PlannedMethod,
        metrics: Sequence[Metric],
        criterion: int,
        n_resamples: int | None,
        *,
        best_wins: bool,
    ) -> None:
        self.setup, self.criterion, self.best_wins = setup, criterion, best_wins
        self.drawn: dict[int, np.ndarray] = {}
        self.left_out: list[dict[int, np.ndarray]] = [{} for _ in metrics]
        # Why a metric, by position, has no estimate.
        self.obstacles: dict[int, str] = {}
        if n_resamples == 0:
            self.obstacles[criterion] = "n_resamples=0"
        elif setup.name not in _HELD_OUT_METHODS:
            reason = f"method={setup.name!r} leaves no held-out predictions to resample"
            self.obstacles[criterion] = reason
        else:
            self._draw(metrics, n_resamples)

    def _draw(self, metrics: Sequence[Metric], n_resamples: int | None) -> None:
        plan, units = self.setup.plan, self.setup.data.units
        self.tested = np.flatnonzero(np.bincount(plan.test_rows))
        # A bootstrap's criterion may also use the apparent score, of every row.
        in_play = np.unique(
            units.of_row if plan.design.resamples else units.of_row[self.tested]
        )
        self.units = np.searchsorted(in_play, units.of_row)
        if n_resamples is None:
            costly = any(m.formula is None or m.ranks_rows for m in metrics)
            costly = costly or len(in_play) > _MANY_UNITS
            n_resamples = _N_COSTLY_RESAMPLES if costly else _N_RESAMPLES
        strata = np.zeros_like(in_play)
        if any(metric.needs_every_class for metric in metrics):
            strata = merge_lone_units(units.strata[in_play])
        # Another stream than the plan's, whose resamples the same seed would repeat.
        rng = np.random.default_rng([self.setup.seed, 2])
        counts = Resampler(strata).draw_compact(n_resamples, rng)
        kind = float if counts.size <= _MAX_COUNTS_AS_FLOATS else np.uint8
        self.counts = counts.astype(kind, copy=False)
        self.undrawn = (counts == 0).view(np.uint8).astype(kind, copy=False)
        self.leading = np.full(n_resamples, -np.inf)

    def add(
        self,
        index: int,
        fits: Predictions,
        metrics: Sequence[Metric],
        result: ErrorEstimateResult,
    ) -> None:
        """Take in a candidate that did not fail, with its result for the criterion."""
        if self.criterion in self.obstacles:
            return
        predictions = self._held_out(fits)
        metric = metrics[self.criterion]
        drawn = self._score(self.criterion, metric, predictions, self.counts)
        if self.criterion in self.obstacles:
            return
        drawn = metric.signed_score(self._as_criterion(drawn, fits, metric, result))
        self.drawn[index], self.leading = drawn, np.fmax(self.leading, drawn)
        for position, metric in enumerate(metrics):
            lines: np.ndarray | slice = slice(None)
            if self.best_wins and metric.formula is None:
                # A scorer is slow, so it is spared the resamples that are already lost.
                lines = drawn == self.leading
            scores = np.full(len(drawn), np.nan)
            if len(undrawn := self.undrawn[lines]):
                scores[lines] = self._score(position, metric, predictions, undrawn)
            self.left_out[position][index] = scores

    def _held_out(self, fits: Predictions) -> PredictionBatch:
        predictions, plan = fits.main.predictions(), fits.main.plan
        if getattr(self.setup.options, "pooled", False):
            return replace(predictions, offsets=plan.offsets[:: plan.n_folds])
        return predictions

    def _score(
        self,
        position: int,
        metric: Metric,
        predictions: PredictionBatch,
        counts: np.ndarray,
    ) -> np.ndarray:
        if not metric.responses:
            reason = f"{metric.name} needs the fitted model, and not only predictions"
            self.obstacles[position] = reason
        if position not in self.obstacles:
            try:
                # What a metric says of a resample tells nothing of the user's data.
                with capture_warnings():
                    columns = self.units[predictions.rows]
                    return score_counts(metric, predictions, counts, columns)
            except Exception as error:  # a scorer's failure here must not cost the fits
                cause = f"{type(error).__name__}: {str(error).rstrip('.')}"
                self.obstacles[position] = (
                    f"{metric.name} failed on a resample ({cause})"
                )
        return np.full(len(counts), np.nan)

    def _as_criterion(
        self,
        held_out: np.ndarray,
        fits: Predictions,
        metric: Metric,
        own: ErrorEstimateResult,
    ) -> np.ndarray:
        """Mix in the apparent score on the rows drawn, where the method does."""
        name = self.setup.name
        if name not in (".632", ".632+", "optimism"):
            return held_out
        assert own.apparent is not None
        on_training = fits.on_all_rows.predictions()
        apparent = self._score(self.criterion, metric, on_training, self.counts)
        if name == "optimism":
            return apparent + (own.estimate - own.apparent)
        mixed = np.full(len(held_out), np.nan)
        for line in np.flatnonzero(np.isfinite(apparent + held_out)):
            terms = float(apparent[line]), float(held_out[line])
            if name == ".632":
                mixed[line] = point632_error(*terms)
            else:
                assert own.no_information is not None
                mixed[line] = point632_plus_error(
                    *terms, own.no_information, greater_is_better=metric.sign > 0
                )
        return mixed

    def correct(
        self,
        position: int,
        winner: Predictions,
        metric: Metric,
        own_score: float,
        complexity: np.ndarray | None,
        tolerance: float,
    ) -> Corrected:
        """Repeat the selection on each resample, and score it by one metric."""
        for needed in (self.criterion, position):
            if needed in self.obstacles:
                return uncorrected(self.obstacles[needed])
        if metric.grows_with_rows:
            return uncorrected(
                f"{metric.name} is a total that grows with the number of rows, and "
                "resamples differ in size from the test sets; score with a mean instead"
            )
        order = sorted(self.drawn)
        drawn, left_out = (
            np.column_stack([scores[index] for index in order])
            for scores in (self.drawn, self.left_out[position])
        )
        ranks = None if complexity is None else complexity[order]
        picked = np.arange(len(drawn)), choose(drawn, ranks, tolerance)
        selected = left_out[picked][np.isfinite(drawn[picked] + left_out[picked])]
        if len(selected) < max(2, len(drawn) / 4):
            return uncorrected(
                f"too few {self.noun}s were tested, or too few of a class, to "
                f"resample {metric.name}"
            )
        return self._with_interval(selected, position, winner, metric, own_score)

    @property
    def noun(self) -> str:
        """What is resampled."""
        return "time" if self.setup.plan.design.ordered else self.setup.data.units.noun

    def _with_interval(
        self,
        selected: np.ndarray,
        position: int,
        winner: Predictions,
        metric: Metric,
        own_score: float,
    ) -> Corrected:
        """The mean of the `selected` candidates' scores on the units left out."""
        noun = self.noun
        estimate, ends = mean_and_quantiles(selected, self.setup.level)
        notes = self._notes(position, winner, metric, own_score, ends)
        if not self.setup.plan.design.exchangeable:
            if notes:
                return uncorrected(
                    "these splits form no standard design, and scoring their test sets "
                    f"together would change the meaning of {metric.name}"
                )
            note = (
                "No interval: these splits form no standard design, so the dependence "
                f"between the tested {noun}s is unknown."
            )
            return Corrected(estimate, None, (note,))
        found = Estimate(
            estimate=estimate,
            standard_error=float(selected.std()),
            transform=Given(partial(percentile_bounds, selected)),
            bounds=metric.bounds,
            method=BBC,
            notes=notes,
        )
        if (n_units := self.counts.shape[1]) < _FEW_UNITS:
            # Quantiles cannot reach beyond the scores of these few units.
            student = replace(found, transform=Transform(), df=n_units - 1)
            found = found.widened_to(student).noting(
                f"With only {n_units} {noun}s tested, the interval is rough, and is "
                "widened to a t interval."
            )
        found = allow_for_few_errors(found, metric, winner.main.held_out())
        interval = found.interval(self.setup.level)
        return Corrected(estimate, interval, found.notes)

    def _notes(
        self,
        position: int,
        winner: Predictions,
        metric: Metric,
        own_score: float,
        ends: ConfidenceInterval,
    ) -> tuple[str, ...]:
        """Say when something other than the selection separates the two scores."""
        once = np.ones_like(self.counts[:1])
        (pooled,) = self._score(position, metric, self._held_out(winner), once)
        if not abs(pooled - own_score) > max(0.05 * np.ptp(ends), 1e-9 * abs(pooled)):
            return ()
        how = "the predictions of all test sets together"
        if self.setup.plan.design.resamples:
            how = "the out-of-bag predictions alone"
        return (
            f"The estimate scores {how}, which give the winner {format_number(pooled)} "
            "before the correction. The optimism includes that gap.",
        )
