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

    setup: PlannedMethod
    interval: str | None
    extra_plan: Plan | None

    def jobs(self, model: Model) -> dict[str, Job]:
        """The model's jobs, named as the arguments of `Predictions.of`."""
        setup, method = self.setup, METHODS[self.setup.name]
        job = Job(setup.data, model, setup.plan, setup.seed)
        jobs = {"main": method.adapt_job(setup, replace(job, training_sample=True))}
        if method.fits_all_rows:
            plan = setup.once(AllRows(), lambda: resubstitution_plan(setup.data))
            jobs["full"] = replace(job, plan=plan)
        if self.extra_plan is not None:
            jobs["extra"] = replace(job, plan=self.extra_plan)
        return jobs

    def result(self, fits: Predictions, metric: Metric) -> ErrorEstimateResult:
        """The answer for one of the model's metrics. Raises if all fits failed."""
        for record in fits.all_records:
            record.require_a_success()
        setup = self.setup
        with keeping_warnings() as raised:
            estimate = METHODS[setup.name].estimate(setup, fits, metric)
            found = self._infer(fits, metric, estimate)
        ends, name = found.interval(setup.level), found.name(setup.level)
        recentred = self.interval == "nested_cv" and ends is not None
        value = clip(found.estimate if recentred else estimate.estimate, metric.bounds)
        detail = "bias-corrected by nested CV" if recentred else estimate.detail
        if ends and not ends.low <= value <= ends.high:
            name = f"{name}, extended to the estimate"
            ends = ConfidenceInterval(min(ends.low, value), max(ends.high, value))
        notes = *raised, *fits.notes, *estimate.notes, *found.notes
        is_spread = len(setup.plan) > 1 and setup.plan.test_sizes.max() > 1
        error = found.standard_error
        return ErrorEstimateResult(
            **metric.result_fields,
            estimate=value,
            confidence_interval=ends,
            confidence_level=setup.level,
            standard_error=None if math.isnan(error) else error,
            interval_method=name,
            covers=found.covers if ends else None,
            method=setup.name,
            description=self._describe(detail),
            split_scores=estimate.split_scores,
            apparent=estimate.terms.get("apparent"),
            out_of_bag=estimate.terms.get("out_of_bag"),
            no_information=estimate.terms.get("no_information"),
            n_failed=sum(len(record.errors) for record in fits.all_records),
            notes=(*notes, *_notes_on_metric(setup, metric)),
            _shown_scores=estimate.split_scores if is_spread else None,
            variance_shares=found.shares,
            _timeline=found.timeline,
        )

    def _infer(self, fits: Predictions, metric: Metric, estimate: Estimate) -> Estimate:
        setup, score = self.setup, estimate.held_out
        if self.interval is None:
            return Estimate()
        if not isinstance(score, HeldOutScore):
            unpooled = f"{metric.name} cannot be pooled over single rows."
            return no_interval(METHODS[setup.name].no_interval or unpooled)
        named = INTERVALS.get(self.interval)
        if named is None or named.compute is None:
            return self._for_design(score.infer(setup.seed), metric, estimate.estimate)
        found = named.compute(score)
        tested = fits.main.held_out()
        found = allow_for_few_errors(found, metric, tested, widen=named.conservative)
        if warnings_in(found.notes) or not is_cheap(metric):
            return found
        if not is_much_narrower(found, score.infer(setup.seed)):
            return found
        return found.noting(say.named_interval_too_narrow(str(found.method)))

    def _for_design(self, found: Estimate, metric: Metric, estimate: float) -> Estimate:
        """The default interval, saying what it covers on a holdout or a bootstrap."""
        plan = self.setup.plan
        if found.covers == THIS_MODEL and plan.train_sizes.any():
            found = replace(found, covers=_HOLDOUT_MODEL)
        if not plan.design.resamples or found.method is None:
            return found
        # A bootstrap's interval stays centred on the out-of-bag score: the estimates
        # that mix in the training score can be biased by many standard errors.
        method = f"out-of-bag {found.method}"
        if metric.target is not None:
            # Fewer distinct rows overfit more, so an out-of-bag slope is low.
            name = "the same around the estimate"
            moved = replace(found, estimate=estimate, floors=(), method=name)
            found = found.widened_to(moved)
        return replace(found, method=method, covers=FINAL_MODEL)

    def _describe(self, detail: str) -> str:
        setup, plan = self.setup, self.setup.plan
        # "cv" takes any held-out splits, and they have names of their own.
        method = METHODS[held_out_method(plan) if setup.name == "cv" else setup.name]
        splits = plan.describe()
        if plan.design.ordered and not plan.train_sizes.any():
            return f"forecasts in {format_count(len(plan), 'test set')}"
        if plan.is_resubstitution:
            splits = ""
        elif method.splits is ONE_OUT:
            splits = format_count(len(plan), setup.data.units.noun)
        elif setup.name == "parametric_bootstrap":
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
    setup = PlannedMethod(
        name=name,
        options=options,
        data=data,
        plan=plan,
        seed=seed,
        level=level,
        shared=shared,
        pooled=pooled,
    )
    row.check(setup, metrics)
    extra_plan = None
    if interval in INTERVALS:
        check_interval(interval, setup, metrics)
        if (draw := INTERVALS[interval].extra_plan) is not None:
            extra_plan = setup.once((draw, plan), lambda: draw(setup, metrics))
    return Procedure(setup, interval, extra_plan)


def _notes_on_metric(setup: PlannedMethod, metric: Metric) -> tuple[Note, ...]:
    plan = setup.plan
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
    if setup.pooled or plan.design.one_row_out or setup.name == "optimism":
        n_rows = setup.data.n_samples
    return (say.metric_is_a_sum(metric.name, n_rows),)
