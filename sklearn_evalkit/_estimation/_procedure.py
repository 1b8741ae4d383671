"""From one model's predictions to its estimate and interval.

`Procedure.result` is where every estimate is made. The method's row in `_methods` gives
the point estimate, and `HeldOutScore.infer`, or a named interval, its uncertainty.

An `Evaluation` has its predictions already, and calls `estimate_metric`. An evaluator
first draws the splits with `plan_procedure`, and fits them with `iter_fits`. Procedures
that were planned with the same `shared` dict share their splits and their fits.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from .._fit import Checkpoint, Job, Model
from .._notes import Note, keeping_warnings, warnings_in
from .._notes import estimating as say
from .._predictions import Metric, Predictions
from .._splits import (
    AllRows,
    Dataset,
    DefaultPlan,
    Plan,
    make_plan,
    resubstitution_plan,
)
from .._uncertainty import (
    Estimate,
    HeldOutScore,
    allow_for_few_errors,
    is_cheap,
    is_much_narrower,
    no_interval,
    with_estimand,
)
from .._utils._result import ConfidenceInterval, format_count
from .._utils._validation import check_fraction, check_option
from ..stats._interval_result import clip
from ..stats._one_model._resampling_intervals import FINAL_MODEL
from ..stats._one_model._test_set_intervals import THIS_MODEL
from ._base import PlannedMethod
from ._intervals import INTERVALS, check_interval
from ._methods import METHODS, ONE_OUT, held_out_method, own_method, resolve_method
from ._result import ErrorEstimateResult

_HOLDOUT_MODEL = "the score on new data of the model fitted on the training part"


@dataclass(frozen=True, eq=False, repr=False)
class Procedure:
    """A method and an interval, with their splits drawn."""

    planned: PlannedMethod
    interval: str | None
    extra_plan: Plan | None

    def jobs(self, model: Model) -> dict[str, Job]:
        """The model's jobs, named as the arguments of `Predictions.of`."""
        planned, method = self.planned, METHODS[self.planned.name]
        job = Job(planned.data, model, planned.plan, planned.seed)
        jobs = {"main": method.adapt_job(planned, replace(job, training_sample=True))}
        if method.fits_all_rows:
            plan = planned.once(AllRows(), lambda: resubstitution_plan(planned.data))
            jobs["full"] = replace(job, plan=plan)
        if self.extra_plan is not None:
            jobs["extra"] = replace(job, plan=self.extra_plan)
        return jobs

    def result(self, fits: Predictions, metric: Metric) -> ErrorEstimateResult:
        """The answer for one of the model's metrics. Raises if all fits failed."""
        for record in fits.all_records:
            record.require_a_success()
        planned = self.planned
        with keeping_warnings() as raised:
            estimate = METHODS[planned.name].estimate(planned, fits, metric)
            inferred = self._infer(fits, metric, estimate)
        ends, name = inferred.interval(planned.level), inferred.name(planned.level)
        recentred = self.interval == "nested_cv" and ends is not None
        value = clip(
            inferred.estimate if recentred else estimate.estimate, metric.bounds
        )
        detail = "bias-corrected by nested CV" if recentred else estimate.detail
        if ends and not ends.low <= value <= ends.high:
            name = f"{name}, extended to the estimate"
            ends = ConfidenceInterval(min(ends.low, value), max(ends.high, value))
        notes = *raised, *fits.notes, *estimate.notes, *inferred.notes
        is_spread = len(planned.plan) > 1 and planned.plan.test_sizes.max() > 1
        error = inferred.standard_error
        return ErrorEstimateResult(
            **metric.result_fields,
            estimate=value,
            confidence_interval=ends,
            confidence_level=planned.level,
            standard_error=None if math.isnan(error) else error,
            interval_method=name,
            covers=inferred.covers if ends else None,
            method=planned.name,
            description=self._describe(detail),
            split_scores=estimate.split_scores,
            apparent=estimate.terms.get("apparent"),
            out_of_bag=estimate.terms.get("out_of_bag"),
            no_information=estimate.terms.get("no_information"),
            n_failed=sum(len(record.errors) for record in fits.all_records),
            notes=(*notes, *_notes_on_metric(planned, metric)),
            _shown_scores=estimate.split_scores if is_spread else None,
            variance_shares=inferred.shares,
            _timeline=inferred.timeline,
        )

    def _infer(self, fits: Predictions, metric: Metric, estimate: Estimate) -> Estimate:
        planned, score = self.planned, estimate.held_out
        if self.interval is None:
            return Estimate()
        if not isinstance(score, HeldOutScore):
            unpooled = f"{metric.name} cannot be pooled over single rows."
            return no_interval(METHODS[planned.name].no_interval or unpooled)
        named = INTERVALS.get(self.interval)
        if named is None or named.compute is None:
            return self._for_design(
                score.infer(planned.seed), metric, estimate.estimate
            )
        inferred = named.compute(score)
        tested = fits.main.held_out()
        inferred = allow_for_few_errors(
            inferred, metric, tested, widen=named.conservative
        )
        if warnings_in(inferred.notes) or not is_cheap(metric):
            return inferred
        if not is_much_narrower(inferred, score.infer(planned.seed)):
            return inferred
        return inferred.noting(say.named_interval_too_narrow(str(inferred.method)))

    def _for_design(
        self, inferred: Estimate, metric: Metric, estimate: float
    ) -> Estimate:
        """The default interval, saying what it covers on a holdout or a bootstrap."""
        plan = self.planned.plan
        if inferred.covers == THIS_MODEL and plan.train_sizes.any():
            inferred = replace(inferred, covers=_HOLDOUT_MODEL)
        if not plan.design.resamples or inferred.method is None:
            return inferred
        # A bootstrap's interval stays centred on the out-of-bag score: the estimates
        # that mix in the training score can be biased by many standard errors.
        method = f"out-of-bag {inferred.method}"
        if metric.target is not None:
            # Fewer distinct rows overfit more, so an out-of-bag slope is low.
            name = "the same around the estimate"
            moved = replace(inferred, estimate=estimate, floors=(), method=name)
            inferred = inferred.widened_to(moved)
        return replace(inferred, method=method, covers=FINAL_MODEL)

    def _describe(self, detail: str) -> str:
        planned, plan = self.planned, self.planned.plan
        # "cv" takes any held-out splits, and they have names of their own.
        method = METHODS[
            held_out_method(plan) if planned.name == "cv" else planned.name
        ]
        splits = plan.describe()
        if plan.design.ordered and not plan.train_sizes.any():
            return f"forecasts in {format_count(len(plan), 'test set')}"
        if plan.is_resubstitution:
            splits = ""
        elif method.splits is ONE_OUT:
            splits = format_count(len(plan), planned.data.units.noun)
        elif planned.name == "parametric_bootstrap":
            splits = format_count(len(plan), "simulated data set")
        elif plan.is_holdout:
            tested = format_count(round(plan.test_sizes.mean()), "test row")
            splits = f"{format_count(len(plan), 'split')} with {tested}"
        return ", ".join(filter(None, [method.title, splits, detail]))


def plan_procedure(
    method: Any,
    data: Dataset,
    metrics: Sequence[Metric],
    *,
    seed: int,
    cv: Any = None,
    interval: str | None = "auto",
    confidence_level: float = 0.95,
    shared: dict[Hashable, Any] | None = None,
    default: DefaultPlan | None = None,
    checkpoint: Checkpoint | None = None,
) -> Procedure:
    """Check the arguments and draw the splits.

    Pass one `shared` dict only for the same data, metrics and seed. `default` replaces
    the method's own default splits.
    """
    name, options = resolve_method(method)
    check_option("interval", interval, ["auto", *INTERVALS, None])
    level = check_fraction("confidence_level", confidence_level)
    row, shared = METHODS[name], {} if shared is None else shared
    default = default or row.splits.default(options)
    key = default if cv is None else ("cv", id(cv))
    if key not in shared:
        shared["keep alive", id(cv)] = cv
        plan = make_plan(
            data, cv, seed, default=default, metrics=metrics, checkpoint=checkpoint
        ).resamples_only()
        # Duplicated splits mislead only an interval, and a search must keep them all.
        keeps_copies = interval is None or cv is None
        shared[key] = plan if keeps_copies else plan.without_copies()
    return _procedure(
        name, options, shared[key], data, metrics, seed, interval, level, shared
    )


def estimate_metric(
    predictions: Predictions,
    model: str,
    metric: Metric,
    *,
    method: Any = "auto",
    interval: str | None = "auto",
    estimand: str = "auto",
    confidence_level: float = 0.95,
) -> ErrorEstimateResult:
    """One model's estimate from the fits at hand; or a refusal, if it needs more."""
    fits, metric = predictions.only(model), with_estimand(metric, estimand)
    fits.main.require_a_success()
    if isinstance(method, str) and method == "auto":
        method = own_method(fits.plan, metric)
    name, options = resolve_method(method)
    check_option("interval", interval, ["auto", *INTERVALS, None])
    level = check_fraction("confidence_level", confidence_level)
    if METHODS[name].needs_own_fits:
        raise _needs_further_fits(f"method={name!r}")
    if interval in INTERVALS and INTERVALS[interval].extra_plan is not None:
        raise _needs_further_fits(f"interval={interval!r}")
    is_named = interval in INTERVALS and INTERVALS[interval].compute is not None
    if is_named and fits.main.n_runs > 1:
        raise ValueError(
            f"interval={interval!r} ignores the variance between runs, and {model!r} "
            "has several. Use interval='auto'."
        )
    procedure = _procedure(
        name, options, fits.plan, metric.data, [metric], fits.seed, interval, level, {}
    )
    return procedure.result(fits, metric)


def _needs_further_fits(asked: str) -> ValueError:
    return ValueError(
        f"{asked} needs further fits, and only predictions are kept here. Use 'auto', "
        "or ErrorEstimator."
    )


def _procedure(
    name: str,
    options: Any,
    plan: Plan,
    data: Dataset,
    metrics: Sequence[Metric],
    seed: int,
    interval: str | None,
    level: float,
    shared: dict[Hashable, Any],
) -> Procedure:
    row = METHODS[name]
    if not row.splits.accepts(plan, data):
        raise plan.refusal(f"method={name!r} needs {row.splits.wanted}", row.splits.fix)
    pooled = True if row.splits is ONE_OUT else getattr(options, "pooled", None)
    if pooled is None and getattr(INTERVALS.get(interval or ""), "compute", None):
        pooled = False  # a named interval is about the mean over the splits
    planned = PlannedMethod(
        name=name,
        options=options,
        data=data,
        plan=plan,
        seed=seed,
        level=level,
        shared=shared,
        pooled=pooled,
    )
    row.check(planned, metrics)
    extra_plan = None
    if interval in INTERVALS:
        check_interval(interval, planned, metrics)
        if (draw := INTERVALS[interval].extra_plan) is not None:
            extra_plan = planned.once((draw, plan), lambda: draw(planned, metrics))
    return Procedure(planned, interval, extra_plan)


def _notes_on_metric(planned: PlannedMethod, metric: Metric) -> tuple[Note, ...]:
    plan = planned.plan
    is_resampled = len(plan) > 1 and plan.design.exchangeable
    if (
        is_resampled
        and metric.formula is not None
        and metric.formula.is_mean_calibration
    ):
        return (say.calibrated_on_average_by_design(),)
    if not metric.grows_with_rows:
        return ()
    n_rows = round(plan.test_sizes.mean())
    if planned.pooled or plan.design.one_row_out or planned.name == "optimism":
        n_rows = planned.data.n_samples
    return (say.metric_is_a_sum(metric.name, n_rows),)
