"""A model's held-out score with its uncertainty, alone or against another's."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from .._notes import Note
from .._notes.estimating import leave_one_out_of_a_tree, mean_over_splits_is_biased
from .._notes.intervals import taken_for_a_series
from .._predictions import Metric, PredictionRecord
from .._splits import FORWARD
from ._averaging import Average
from ._blocks import errors_show_dependence, shows_dependence
from ._contributions import Contributions
from ._difference import paired_difference
from ._estimate import Estimate, no_interval
from ._fold_scores import NO_DESIGN, TOO_FEW_SPLITS, from_split_scores
from ._small_samples import (
    allow_for_few_errors,
    fewest_of_a_class,
    step_of_one_row,
    too_few_rows,
)
from ._test_set import on_test_set
from ._units import independent_units
from ._width import estimate_of_width

_ENOUGH_TESTS_OF_A_ROW, _FEW_PREDICTIONS = 15, 2**18


def infer(
    record: PredictionRecord,
    metric: Metric,
    *,
    pooled: bool | None = None,
    seed: int = 0,
) -> Estimate:
    """One model's held-out score, by the default rule of its design."""
    return ScoreOfRun.of(record, metric, pooled).infer(seed)


def infer_contributions(parts: Contributions) -> Estimate:
    """Apply the variance rule of the independent unit."""
    if parts.plan.design.variance is None:
        return no_interval(NO_DESIGN, parts.estimate)
    return independent_units(parts.plan, parts.data).estimate(parts)


def _is_unstable(record: PredictionRecord) -> bool:
    """Whether the model varies between samples in a way that its fits cannot show."""
    return record.is_one_tree and record.plan.design.one_row_out


def _thinned(average: Average) -> Average:
    """Of many large resamples or holdouts, the first ones tell the variance as well."""
    plan = average.record.plan
    enough = max(_ENOUGH_TESTS_OF_A_ROW * plan.n_samples, _FEW_PREDICTIONS)
    if plan.design.has_folds or len(plan.test_rows) <= enough:
        return average
    first = slice(0, int(np.searchsorted(plan.offsets, enough)))
    return replace(average, record=average.record.select_splits(first))


class ScoreOfRun(Average):
    """One run's average with its uncertainty. `HeldOutScore` allows for several."""

    @cached_property
    def contributions(self) -> Contributions | None:
        """None where only the scores of whole splits can be had."""
        metric = self.metric
        has_classes = len(self.record.plan) == 1 or fewest_of_a_class(metric)[1] >= 2
        has_parts = bool(metric.responses) and has_classes
        if not (has_parts or self.record.plan.design.ordered):
            return None
        parts = replace(Contributions.of(_thinned(self._distinct)), estimate=self.value)
        return parts if np.isfinite(parts.values).all() else None

    def infer(self, seed: int = 0) -> Estimate:
        """This score, by the default rule of its design."""
        if of_width := estimate_of_width(self):
            return of_width
        record, metric = self._distinct.record, self.metric
        if record.plan.design.variance is None:
            return no_interval(NO_DESIGN, self.value)
        if len(record.plan) == 1 and record.plan.design.resamples:
            return no_interval(TOO_FEW_SPLITS, self.value)
        if _is_unstable(record):
            return Estimate(estimate=self.value, notes=(leave_one_out_of_a_tree(),))
        if self.looks_like_a_series():
            return self._over_time.infer(seed).noting(taken_for_a_series())
        if len(record.plan) == 1 and record.plan.is_holdout:
            if not metric.responses:
                reason = f"{metric.name} needs the fitted model, and has one value."
                return no_interval(reason, self.value)
            return on_test_set(record, metric, self.value, seed)
        if self.too_few_rows is not None:
            return Estimate(estimate=self.value, notes=(self.too_few_rows,))
        scores = self._distinct.split_scores
        inferred = self._infer(
            self.contributions, lambda: scores, self.value, metric.bounds
        )
        inferred = allow_for_few_errors(inferred, metric, record.held_out())
        return self._with_pooling_caution(inferred, self.gap_from_pooling())

    def minus(self, other: "ScoreOfRun") -> Estimate:
        """This score less another on the same splits.

        Of a metric with a target, it is the difference of the distances from that.
        """
        if of_width := estimate_of_width(self, other):
            return of_width
        if _is_unstable(self.record) or _is_unstable(other.record):
            mine, theirs = self.metric.distance(np.array([self.value, other.value]))
            notes = (leave_one_out_of_a_tree(),)
            return Estimate(estimate=float(mine - theirs), notes=notes)
        if self.looks_like_a_series(other):
            return self._over_time.minus(other._over_time).noting(taken_for_a_series())
        metric, sides = self.metric, (self, other)
        a, b = (side.contributions for side in sides)
        if a is not None and b is not None and metric.target is not None:
            a, b = a.distance_from(metric.target), b.distance_from(metric.target)
        parts = None
        if a is not None and b is not None and np.array_equal(a.units, b.units):
            parts = a - b

        def differences() -> np.ndarray | None:
            first, second = (side._distinct.split_scores for side in sides)
            if first is None or second is None:
                return None
            return metric.distance(first) - metric.distance(second)

        gap = float(metric.distance(self.value) - metric.distance(other.value))
        width = metric.bounds[1] - metric.bounds[0]
        if (note := self.too_few_rows or other.too_few_rows) is not None:
            return Estimate(estimate=gap, notes=(note,))
        inferred = self._infer(parts, differences, gap, (-width, width))
        if a is not None and b is not None and parts and not parts.is_nonsmooth:
            step = max(self._step, other._step)
            inferred = paired_difference(inferred, a, b, parts, step)
        bias = self.gap_from_pooling() - other.gap_from_pooling()
        return self._with_pooling_caution(inferred, bias)

    def looks_like_a_series(self, other: "ScoreOfRun | None" = None) -> bool:
        """Whether this is a holdout of the last rows, and its losses are dependent.

        Given another model's score, it is their differences that count. A regression's
        signed errors count too, since a loss keeps only part of their dependence.
        """
        plan = self.record.plan
        if plan.times is None or plan.design.ordered:
            return False
        parts = self._over_time.contributions
        if other is not None:
            theirs = other._over_time.contributions
            parts = None if parts is None or theirs is None else parts - theirs
        records = [side._over_time.record for side in (self, other) if side is not None]
        return shows_dependence(parts) or errors_show_dependence(records)

    @cached_property
    def too_few_rows(self) -> Note | None:
        """Why the predictions allow no interval of this metric, if they do not."""
        return too_few_rows(self.metric, self.record.held_out())

    @cached_property
    def _step(self) -> float:
        return step_of_one_row(self.metric, self.record.held_out())

    @cached_property
    def _over_time(self) -> "ScoreOfRun":
        plan = replace(self.record.plan, design=FORWARD)
        return replace(self, record=self.record.replace(plan=plan))

    @property
    def _distinct(self) -> Average:
        """Without copies of earlier repeats, which would pass for more evidence."""
        # Caching `self` would make a cycle, and keep its arrays until a collection.
        return self._without_copies if self.record.plan.copies.any() else self

    @cached_property
    def _without_copies(self) -> Average:
        return replace(self, record=self.record.select_splits(~self.record.plan.copies))

    def _infer(
        self,
        parts: Contributions | None,
        split_scores: Callable[[], np.ndarray | None],
        estimate: float,
        bounds: tuple[float, float],
    ) -> Estimate:
        inferred = None if parts is None else infer_contributions(parts)
        if inferred is not None and parts is not None and not parts.is_nonsmooth:
            return inferred
        plan, metric = self._distinct.record.plan, self.metric
        if (scores := split_scores()) is None:
            reason = f"too few rows, or too few of a class, for {metric.name}."
            return inferred or no_interval(reason, estimate)
        coarse = from_split_scores(scores, plan, metric, estimate, bounds)
        if inferred is None or coarse.standard_error > inferred.standard_error:
            return coarse
        return inferred

    def _with_pooling_caution(self, inferred: Estimate, gap: float) -> Estimate:
        if not abs(gap) > inferred.standard_error / 2 > 0:
            return inferred
        mean = inferred.estimate
        return inferred.noting(
            mean_over_splits_is_biased(self.metric.name, mean, mean - gap)
        )
