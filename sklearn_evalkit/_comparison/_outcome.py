"""One test of one pair, before any threshold. Nothing here fits a model or warns."""

import math
from dataclasses import dataclass, replace

import numpy as np

from .. import stats
from .._notes.intervals import diebold_mariano_caution, rows_are_a_series
from .._uncertainty import Estimate, Given, is_cheap, is_much_narrower
from .._utils._result import ConfidenceInterval
from .._utils._warnings import capture_warnings
from ..stats._samples import mean_difference, spread, standardize
from ..stats._test_result import HypothesisTestResult, location_test
from ..stats._two_models._correlated_t import CorrelatedTResult, student_posterior
from ._holdout import needs_bootstrap
from ._methods import METHODS, Method
from ._scores import Pair


@dataclass(frozen=True, eq=False, repr=False)
class Outcome:
    """`favours` is 1 if the evidence is for a, -1 if for b, and 0 if for neither."""

    method: Method
    test: HypothesisTestResult
    inference: Estimate
    interval: ConfidenceInterval | None
    favours: int

    @property
    def difference(self) -> float:
        return self.inference.estimate

    @property
    def has_no_variance(self) -> bool:
        return math.isinf(self.test.statistic)


def run_test(method: Method, pair: Pair, alternative: str, level: float) -> Outcome:
    """Apply the method, with an interval at the confidence `level`."""
    _require_enough_splits(method, pair)
    if method.name == "auto" and not pair.has_runs and needs_bootstrap(pair):
        method = METHODS["bootstrap"]
    if method.is_default:
        inferred = pair.inference
        test = _default_test(inferred, pair, alternative, level)
    else:
        test = _named_test(method, pair, alternative, level)
        inferred = _as_inference(test, method, pair)
        if method.is_in_time and test.details["standard_error"]:
            inferred = inferred.noting(*map(diebold_mariano_caution, test.notes))
            test = replace(test, notes=())
        elif method.on_one_holdout and pair.looks_like_a_series:
            inferred = inferred.noting(rows_are_a_series(method.name))
    interval = test.confidence_interval
    if interval is not None:
        low, high = np.clip(interval, *inferred.bounds).tolist()
        interval = ConfidenceInterval(low, high)
    sign = int(np.sign(inferred.estimate))
    if np.sign(method.leaning(test) or 0) != sign:
        sign = 0
    return Outcome(method, test, inferred, interval, sign * direction(pair))


def direction(pair: Pair) -> int:
    """1 if a positive difference speaks for a, and otherwise -1."""
    return 1 if pair.metric.greater_is_better else -1


def conservative_test(
    method: Method, pair: Pair, alternative: str
) -> HypothesisTestResult | None:
    """The conservative t on the same fits, where it is a second opinion."""
    cautious = METHODS["conservative_t"]
    if not (method.cross_checked and cautious.splits.accepts(pair.plan)):
        return None
    if len(pair.differences) < max(pair.used.sum(), 2):  # folds cannot be scored alone
        return None
    return _named_test(cautious, pair, alternative, 0.95)


def conservative_pvalue(method: Method, pair: Pair, alternative: str) -> float | None:
    test = conservative_test(method, pair, alternative)
    return None if test is None else test.pvalue


def default_instead(method: Method, pair: Pair, outcome: Outcome) -> Estimate | None:
    """The default's answer, if a named method's standard error is much smaller."""
    is_named = not (method.is_default or method.uncorrected or method.on_one_holdout)
    if (
        not is_named
        or method.is_in_time
        or not pair.has_predictions
        or not is_cheap(pair.metric)
    ):
        return None
    with capture_warnings():  # the named method has raised them
        default = Pair(pair.a, pair.b, by_default=True).inference
    return default if is_much_narrower(outcome.inference, default) else None


def posterior(
    method: Method, pair: Pair, outcome: Outcome, rope: float
) -> CorrelatedTResult | None:
    """The interval of the difference, unless no variance could be estimated."""
    inferred, higher = outcome.inference, direction(pair) > 0
    if outcome.method.on_one_holdout:
        resamples = pair.resamples
        inferred = replace(
            inferred, standard_error=resamples.standard_error, df=resamples.df
        )
    if method.is_default or method.is_in_time:
        error = inferred.standard_error
        if math.isnan(error) or (error == 0 and inferred.estimate != 0):
            return None
        return student_posterior(
            inferred.estimate, error, inferred.df or math.inf, rope, higher
        )
    if np.ptp(pair.differences) == 0 and pair.differences[0] != 0:
        return None
    return stats.bayesian_correlated_ttest(
        pair.differences, **pair.sizes, rope=rope, greater_is_better=higher
    )


def margin_pvalues(pair: Pair, outcome: Outcome, margin: float) -> tuple[float, float]:
    """The p-values of a's non-inferiority, and of equivalence (TOST)."""
    above = outcome.inference.pvalue(-margin, "greater")
    below = outcome.inference.pvalue(margin, "less")
    return above if direction(pair) > 0 else below, max(above, below)


def _default_test(
    inferred: Estimate, pair: Pair, alternative: str, level: float
) -> HypothesisTestResult:
    size = None
    if len(pair.differences) > 1:
        size = standardize(mean_difference(pair.differences), spread(pair.differences))
    test = HypothesisTestResult(
        method=inferred.method or "no test",
        statistic=math.nan,
        pvalue=math.nan,
        difference=inferred.estimate,
    )
    if inferred.method is not None:
        with capture_warnings():  # the result's notes hold them
            test = location_test(
                inferred.method,
                inferred.estimate,
                inferred.standard_error,
                df=inferred.df,
                alternative=alternative,
                confidence_level=level,
            )
    if inferred.standard_error > 0 or inferred.floors:
        # The interval need not be the t's, and the p-value is read from it.
        test = replace(
            test,
            statistic=test.statistic if math.isfinite(test.statistic) else math.nan,
            pvalue=inferred.pvalue(0, alternative),
            confidence_interval=inferred.interval(level, alternative),
            notes=(),
        )
    return replace(
        test,
        alternative=alternative,
        effect_size=size,
        effect_size_name="Cohen's d of the differences",
    )


def _named_test(
    method: Method, pair: Pair, alternative: str, level: float
) -> HypothesisTestResult:
    assert method.formula is not None
    _ = pair.differences  # so that a metric's own warnings are not swallowed below
    with capture_warnings():  # the result's notes hold them
        return method.formula(pair, alternative=alternative, confidence_level=level)


def _as_inference(test: HypothesisTestResult, method: Method, pair: Pair) -> Estimate:
    """A named test speaks through its intervals, which every one of them has."""

    def at_level(level: float) -> ConfidenceInterval:
        interval = _named_test(method, pair, "two-sided", level).confidence_interval
        assert interval is not None
        return interval

    assert test.difference is not None
    width = pair.metric.bounds[1] - pair.metric.bounds[0]
    return Estimate(
        estimate=test.difference,
        standard_error=test.details.get("standard_error", math.nan),
        transform=Given(at_level),
        bounds=(-width, width),
        method=method.label,
    )


def _require_enough_splits(method: Method, pair: Pair) -> None:
    n_splits, n_used = len(pair.plan), int(pair.used.sum())
    if n_used == n_splits or (n_used >= 2 and not method.needs_every_split):
        return
    needs = f"all {n_splits}" if method.needs_every_split else "at least 2"
    other = ', or choose method="auto"' if n_used >= 2 else ""
    raise ValueError(
        f'method="{method.name}" needs {needs} splits, but only {n_used} of '
        f"{n_splits} have a score for both {pair.a.name} and {pair.b.name}. Pass "
        f'error_score="raise" to see why fits failed{other}.'
    )
