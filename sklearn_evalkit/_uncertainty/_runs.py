"""The held-out score of a model that may have been run several times on the same rows.

The score is the mean over the runs. Runs and rows are crossed, so its variance is that
of a two-way random-effects analysis (Searle, Casella and McCulloch 1992, section 4.3):

    V = v_item + the sum over the models of max(v_run - v_residual, 0)

v_item is what the usual rule gives for each row's value, averaged over the runs. v_run
is the variance of the runs' scores over their number. v_residual is the part of v_run
that the rows' own noise explains, which v_item holds already. Two runs cannot tell the
two apart, so nothing is subtracted then. The degrees of freedom are Satterthwaite's.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from .._notes import Note
from .._notes.data import width_is_constant
from .._notes.runs import two_runs
from ..stats._run_variance import run_variance
from ._contributions import Contributions
from ._estimate import Estimate, no_interval
from ._estimators import ScoreOfRun
from ._jackknife import is_smooth
from ._small_samples import allow_for_few_errors
from ._transforms import Ends, Located, Transform
from ._units import independent_units
from ._width import estimate_of_width

_N_RESAMPLES = 500
_OVER_RUNS = "the mean score on new data over all the runs that could be made"


class HeldOutScore(ScoreOfRun):
    """An average with its uncertainty, alone or against another model's."""

    @cached_property
    def runs(self) -> list[ScoreOfRun]:
        """The score of each run."""
        shared = self.metric, self.pooled, self.by_size, self.seed, self.extra
        return [
            ScoreOfRun(record, *shared, self.within_windows)
            for record in self.record.each_run()
        ]

    @cached_property
    def value(self) -> float:
        if self.record.n_runs == 1:
            return super().value
        return float(np.mean([run.value for run in self.runs]))

    @cached_property
    def pooled_scores(self) -> np.ndarray:
        if self.record.n_runs == 1:
            return super().pooled_scores
        return np.mean([run.pooled_scores for run in self.runs], axis=0)

    @cached_property
    def contributions(self) -> Contributions | None:
        """Each row's part, averaged over the runs, and so without their variance."""
        if self.record.n_runs == 1:
            return super().contributions
        own = [parts for run in self.runs if (parts := run.contributions) is not None]
        if len(own) < len(self.runs):
            return None
        return replace(
            own[0],
            estimate=self.value,
            values=np.mean([parts.values for parts in own], axis=0),
            labels=(),
            bias=float(np.mean([parts.bias for parts in own])),
            is_nonsmooth=any(parts.is_nonsmooth for parts in own),
        )

    @cached_property
    def too_few_rows(self) -> Note | None:
        if self.record.n_runs == 1:
            return super().too_few_rows
        return next(filter(None, (run.too_few_rows for run in self.runs)), None)

    @cached_property
    def _step(self) -> float:
        return super()._step if self.record.n_runs == 1 else self._coarsest._step

    @property
    def _coarsest(self) -> ScoreOfRun:
        """The run whose score moves most with a single row."""
        return max(self.runs, key=lambda run: run._step)

    def infer(self, seed: int = 0) -> Estimate:
        if self.record.n_runs == 1:
            return super().infer(seed)
        if self.too_few_rows is not None:
            return Estimate(estimate=self.value, notes=(self.too_few_rows,))
        parts, metric = self.contributions, self.metric
        inferred = estimate_of_width(self) or self._infer(
            parts, lambda: self.split_scores, self.value, metric.bounds
        )
        if self._needs_resampling:
            inferred = _resampled(inferred, [self], metric.bounds)
        elif parts is not None:
            inferred = replace(inferred, bias=parts.bias)
        inferred = allow_for_few_errors(
            inferred, metric, self._coarsest.record.held_out()
        )
        return _with_runs(inferred, [self], self._needs_resampling)

    def minus(self, other: Any) -> Estimate:
        inferred, sides = super().minus(other), [self, other]
        if self.record.n_runs == other.record.n_runs == 1:
            return inferred
        is_resampled = self._needs_resampling or other._needs_resampling
        if is_resampled and not (self.too_few_rows or other.too_few_rows):
            width = self.metric.bounds[1] - self.metric.bounds[0]
            inferred = _resampled(inferred, sides, (-width, width))
        return _with_runs(inferred, sides, is_resampled)

    @property
    def _needs_resampling(self) -> bool:
        """Whether this is one test set, on which the jackknife may fail."""
        is_test_set = len(self.plan) == 1 and self.plan.is_holdout
        return is_test_set and not (is_smooth(self.metric) and self.contributions)

    @cached_property
    def _resampled_scores(self) -> np.ndarray:
        """Runs x resamples of the units, which are the same for every model."""
        units = independent_units(self.plan, self.metric.data)
        resamples = units.resamples([self.metric], _N_RESAMPLES, self.seed)
        return np.array([resamples.scores(self.metric, r.record) for r in self.runs])

    def _residual_variance(self, is_resampled: bool) -> float:
        """The variance that the runs' noise on single rows gives their mean."""
        n_runs = len(self.runs)
        if is_resampled:
            scores = self._resampled_scores
            scores = scores[:, np.isfinite(scores).all(axis=0)]
            return float((scores - scores.mean(axis=0)).var(axis=1).sum()) / (
                n_runs * (n_runs - 1)
            )
        if self.contributions is None or self.contributions.is_nonsmooth:
            return 0.0
        return self._residual_of_contributions

    @cached_property
    def _residual_of_contributions(self) -> float:
        assert self.contributions is not None
        mean, squares = self.contributions.unit_totals, 0.0
        for run in self.runs:
            assert run.contributions is not None
            squares += float(np.sum((run.contributions.unit_totals - mean) ** 2))
        n_runs, n_units = len(self.runs), len(mean)
        return squares * n_units / max(n_units - 1, 1) / (n_runs * (n_runs - 1))


@dataclass(frozen=True)
class WithRuns(Transform):
    """The interval for the rows alone, widened on each side by the runs' variance."""

    items: Estimate
    variance: float

    def ends(self, inferred: Located, level: float) -> Ends:
        own, both = (
            -float(special.stdtrit(each.df or math.inf, (1 - level) / 2))
            for each in (self.items, inferred)
        )
        below, above = (
            both * math.hypot(margin / own, math.sqrt(self.variance)) if own else 0.0
            for margin in self.items.margins(level)
        )
        return inferred.estimate - below, inferred.estimate + above


def _resampled(inferred: Estimate, sides: list[HeldOutScore], bounds: Ends) -> Estimate:
    """A t with the bootstrap's standard error, for one score or a difference."""
    metric, plan = sides[0].metric, sides[0].plan
    units = independent_units(plan, metric.data)
    weights = None if metric.weights is None else metric.weights[plan.test_rows]
    if note := units.too_few(np.bincount(units.of_row[plan.test_rows], weights)):
        return Estimate(estimate=inferred.estimate, notes=(note,))
    means = [side._resampled_scores.mean(axis=0) for side in sides]
    scores = means[0]
    if len(sides) == 2:
        scores = metric.distance(means[0]) - metric.distance(means[1])
    scores, size = scores[np.isfinite(scores)], units.effective_size(metric)
    if len(scores) < _N_RESAMPLES / 2 or size < 2:
        reason = f"too few {units.noun}s, or too few of a class, for {metric.name}"
        return no_interval(reason, inferred.estimate)
    return Estimate(
        estimate=inferred.estimate,
        standard_error=float(scores.std() * math.sqrt(size / (size - 1))),
        df=size - 1,
        bounds=bounds,
        method="bootstrap t",
    )


def _with_runs(
    items: Estimate, sides: list[HeldOutScore], is_resampled: bool
) -> Estimate:
    """Add the variance between runs to an estimate that allows for the rows."""
    repeated = [side for side in sides if side.record.n_runs > 1]
    scores = [np.array([run.value for run in side.runs]) for side in repeated]
    is_constant = width_is_constant() in items.notes
    if is_constant and not all(np.allclose(own, own[0], 1e-6, 0) for own in scores):
        # A width that is the same for every row may still differ between runs.
        bounds = sides[0].metric.bounds if len(sides) == 1 else items.bounds
        items = replace(items, standard_error=0.0, bounds=bounds, method="t", notes=())
    if items.method is None:
        return items
    variance = run_variance(
        items.standard_error**2,
        items.df or math.inf,
        scores,
        [side._residual_variance(is_resampled) for side in repeated],
    )
    has_two = any(side.record.n_runs == 2 for side in sides)
    inferred = replace(
        items,
        method=f"{items.method} with the variance between runs",
        covers=_OVER_RUNS,
        notes=(*items.notes, *[two_runs()] * has_two),
        runs=variance,
    )
    if not variance.of_runs:
        return inferred
    return replace(
        inferred,
        standard_error=math.sqrt(variance.total),
        df=variance.df,
        transform=WithRuns(items, variance.of_runs),
        bias=0.0,  # the transform holds these two
        floors=(),
    )
