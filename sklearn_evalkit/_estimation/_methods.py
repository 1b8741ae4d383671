"""The table of methods. A new method is a function for its estimate, and a row."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from .._fit import Job
from .._predictions import Metric, Predictions
from .._splits import (
    AllRows,
    AutoFolds,
    BootstrapSamples,
    Dataset,
    DefaultPlan,
    Holdouts,
    OneOut,
    Plan,
)
from .._uncertainty import Estimate
from .._utils._validation import check_option
from . import _bolstering, _bootstrap, _held_out, _jackknife, _synthetic
from ._base import PlannedMethod
from ._options import (
    BolsteringMethod,
    CVMethod,
    HoldoutMethod,
    MethodOptions,
    ParametricBootstrapMethod,
    Point632Method,
    SmoothedBootstrapMethod,
)


@dataclass(frozen=True)
class MethodSplits:
    """The plans that a method takes.

    Methods with an equal ``default(options)`` share its plan. `wanted` and `fix` go
    into the refusal.
    """

    default: Callable[[Any], DefaultPlan]
    accepts: Callable[[Plan, Dataset], bool]
    wanted: str
    fix: str


def _default_folds(options: CVMethod) -> AutoFolds:
    if options.n_folds is None and options.n_repeats is None:
        return AutoFolds()
    return AutoFolds(options.n_folds or 10, options.n_repeats or 10, by_size=False)


_FOLDS = MethodSplits(
    _default_folds,
    lambda plan, _: plan.design.holds_out,
    "splits that neither repeat nor test their training rows",
    "For a bootstrap, choose method='oob', '.632' or '.632+'.",
)
_HOLDOUTS = MethodSplits(
    lambda options: Holdouts(options.test_size, options.n_repeats),
    lambda plan, _: plan.is_holdout,
    "random holdout splits",
    "Pass cv=None or a ShuffleSplit, or choose method='cv'.",
)
ONE_OUT = MethodSplits(
    lambda _: OneOut(),
    lambda plan, data: plan.design.one_row_out or plan.leaves_one_unit_out(data),
    "splits that each leave out one row or one group",
    "Pass cv=None, or choose method='cv'.",
)
_ALL_ROWS = MethodSplits(
    lambda _: AllRows(),
    lambda plan, _: plan.is_resubstitution,
    "one fit on all rows",
    "Pass cv=None, or choose method='cv'.",
)
_RESAMPLES = MethodSplits(
    lambda _: BootstrapSamples(),
    lambda plan, _: plan.design.resamples,
    "bootstrap resamples",
    "Pass cv=None or cv=Bootstrap(), or choose method='cv'.",
)


@dataclass(frozen=True)
class EstimationMethod:
    """One row. `no_interval` says why an estimate without a held-out score has none."""

    title: str
    splits: MethodSplits
    estimate: Callable[[PlannedMethod, Predictions, Metric], Estimate]
    no_interval: str | None = None
    check: Callable[[PlannedMethod, Sequence[Metric]], None] = lambda *_: None
    adapt_job: Callable[[PlannedMethod, Job], Job] = lambda planned, job: job
    fits_all_rows: bool = False
    options: MethodOptions | None = None
    needs_own_fits: bool = False


def _predict_all_rows(planned: PlannedMethod, job: Job) -> Job:
    return replace(job, all_rows=getattr(planned.options, "resample_averaged", True))


def _of_held_out_rows(
    title: str, splits: MethodSplits, options: MethodOptions | None
) -> EstimationMethod:
    return EstimationMethod(
        title,
        splits,
        _held_out.held_out_estimate,
        check=_held_out.check_held_out,
        options=options,
    )


def _bootstrap_method(
    title: str, estimate: Callable[..., Estimate], **rest: Any
) -> EstimationMethod:
    check = _bootstrap.check_bootstrap
    return EstimationMethod(
        title, _RESAMPLES, estimate, check=check, fits_all_rows=True, **rest
    )


def _bolstering_method(
    title: str, splits: MethodSplits, variant: str
) -> EstimationMethod:
    return EstimationMethod(
        title,
        splits,
        _bolstering.bolstered_estimate,
        "bolstering has no sound one, since its bias is unknown.",
        _bolstering.check_bolstering,
        _bolstering.bolstering_job,
        options=BolsteringMethod(variant=variant),
        needs_own_fits=True,
    )


METHODS = {
    "cv": _of_held_out_rows("cross-validation", _FOLDS, CVMethod()),
    "holdout": _of_held_out_rows("holdout", _HOLDOUTS, HoldoutMethod()),
    "repeated_holdout": _of_held_out_rows(
        "repeated holdout", _HOLDOUTS, HoldoutMethod(n_repeats=50)
    ),
    "loo": _of_held_out_rows("leave-one-out", ONE_OUT, None),
    "resubstitution": EstimationMethod(
        "resubstitution",
        _ALL_ROWS,
        _held_out.resubstitution_estimate,
        "a score on the training rows is optimistic by an unknown amount.",
    ),
    "jackknife": EstimationMethod(
        "jackknife",
        ONE_OUT,
        _jackknife.jackknife_estimate,
        check=_jackknife.check_jackknife,
        adapt_job=_predict_all_rows,
        fits_all_rows=True,
        needs_own_fits=True,
    ),
    "oob": _bootstrap_method("out-of-bag", _bootstrap.out_of_bag_estimate),
    ".632": _bootstrap_method(
        ".632",
        _bootstrap.point632_estimate,
        adapt_job=_predict_all_rows,
        options=Point632Method(),
    ),
    ".632+": _bootstrap_method(".632+", _bootstrap.point632_plus_estimate),
    "optimism": _bootstrap_method(
        "optimism correction", _bootstrap.optimism_estimate, adapt_job=_predict_all_rows
    ),
    "smoothed_bootstrap": _bootstrap_method(
        "smoothed out-of-bag",
        _synthetic.smoothed_estimate,
        adapt_job=_synthetic.smoothed_job,
        options=SmoothedBootstrapMethod(),
        needs_own_fits=True,
    ),
    "parametric_bootstrap": EstimationMethod(
        "parametric optimism correction",
        _RESAMPLES,
        _synthetic.parametric_estimate,
        "simulated rows cannot show how far the generator is from the real data.",
        _synthetic.check_parametric,
        _synthetic.parametric_job,
        fits_all_rows=True,
        options=ParametricBootstrapMethod(),
        needs_own_fits=True,
    ),
    "bolstered": _bolstering_method("bolstered resubstitution", _ALL_ROWS, "bolstered"),
    "semi_bolstered": _bolstering_method(
        "semi-bolstered resubstitution", _ALL_ROWS, "semi_bolstered"
    ),
    "bolstered_loo": _bolstering_method(
        "bolstered leave-one-out", ONE_OUT, "bolstered_loo"
    ),
}


def own_method(plan: Plan, metric: Metric) -> str:
    """The method that suits splits which were fitted before one was named."""
    if plan.design.resamples and (metric.grows_with_rows or metric.n_fitted):
        return "oob"
    if plan.design.resamples:
        return ".632+" if metric.target is None else "optimism"
    if plan.is_resubstitution:
        return "resubstitution"
    return held_out_method(plan)


def held_out_method(plan: Plan) -> str:
    """The usual name of an estimate from these held-out splits."""
    if plan.is_holdout:
        return "holdout" if len(plan) == 1 else "repeated_holdout"
    return "loo" if plan.design.one_row_out else "cv"


def resolve_method(method: Any) -> tuple[str, MethodOptions | None]:
    """The name and the options of a `method` argument."""
    if isinstance(method, MethodOptions):
        return method._name, method
    check_option("method", method, METHODS)
    return method, METHODS[method].options
