"""From two models' evidence to a verdict. Nothing here fits a model or warns."""

from collections.abc import Sequence
from typing import Any

from .._notes import Note, as_note
from .._notes import comparing as say
from .._predictions import Metric, notes_on
from .._uncertainty import HeldOutScore, small_class_notes
from .._utils._result import format_count
from ._methods import Method
from ._outcome import (
    Outcome,
    conservative_pvalue,
    default_instead,
    margin_pvalues,
    posterior,
    run_test,
)
from ._paired_result import PairedTestResult
from ._scores import Pair
from ._size import Precision


def check_margin(margin: float | None, metric: Metric) -> None:
    """Refuse a margin within which any two models would be equivalent."""
    low, high = metric.bounds
    if margin is not None and margin >= high - low:
        raise ValueError(
            f"margin={margin:g} spans all of {metric.name}, which runs from {low:g} to "
            f"{high:g}. For {margin:g} in a hundred, pass {margin / 100:g}."
        )


def compare_pair(
    method: Method,
    a: HeldOutScore,
    b: HeldOutScore,
    *,
    alternative: str = "two-sided",
    alpha: float = 0.05,
    rope: float | None = None,
    margin: float | None = None,
) -> PairedTestResult:
    """The full result of one test."""
    pair = Pair(a, b, method.is_default)
    outcome = run_test(method, pair, alternative, 1 - alpha)
    test, inferred = outcome.test, outcome.inference
    winner = {1: "a", -1: "b", 0: None}[outcome.favours * (test.pvalue <= alpha)]
    second_opinion = conservative_pvalue(method, pair, alternative)

    notes = [*method_notes(method, pair.metric), *_reading_notes(outcome, alpha)]
    notes += map(as_note, (*inferred.notes, *test.notes))
    if (default := default_instead(method, pair, outcome)) is not None:
        pvalue = default.pvalue(0, alternative)
        note = say.standard_error_too_small(method.label, pvalue)
        is_overturned = winner and pvalue > alpha
        notes.append(note.changed(severity="warning") if is_overturned else note)
    elif winner and not method.is_default and (second_opinion or 0) > alpha:
        notes.append(say.conservative_t_disagrees(method.label, second_opinion or 0))
    bayes = None if rope is None else posterior(method, pair, outcome, rope)
    if rope is not None and bayes is None and inferred.method is not None:
        notes.append(say.no_posterior())
    within: dict[str, Any] = {}
    if margin is not None:
        no_worse, equivalent = margin_pvalues(pair, outcome, margin)
        within = {
            "non_inferior": no_worse <= alpha,
            "equivalent": equivalent <= alpha,
            "non_inferiority_pvalue": no_worse,
            "equivalence_pvalue": equivalent,
        }

    return PairedTestResult(
        **pair.metric.result_fields,
        difference=outcome.difference,
        confidence_interval=outcome.interval,
        pvalue=test.pvalue,
        effect_size=test.effect_size,
        effect_size_name=test.effect_size_name,
        winner=winner,
        posterior=bayes._posterior if bayes else None,
        statistic=test.statistic,
        df=test.df,
        conservative_pvalue=second_opinion,
        estimate_a=pair.estimates[0],
        estimate_b=pair.estimates[1],
        scores_a=pair.scores[0],
        scores_b=pair.scores[1],
        splits=pair.splits,
        name_a=a.name.removesuffix(" (a)"),
        name_b=b.name.removesuffix(" (b)"),
        method=method_name(outcome),
        alternative=alternative,
        alpha=alpha,
        rope=rope,
        margin=margin,
        **within,
        variance_shares=inferred.shares,
        notes=(*notes, *shared_notes(method, (a, b))),
        _procedure=describe(outcome, pair, int(pair.used.sum())),
        _bayes=bayes,
        _precision=Precision.of(
            pair, outcome, alpha / (1 + (alternative == "two-sided"))
        ),
        _n_runs=(a.record.n_runs, b.record.n_runs),
        _timeline=None if pair.plan.times is None else pair.inference.timeline,
    )


def method_notes(method: Method, metric: Metric) -> list[Note]:
    """What to warn of, whatever the scores: the method, or a class of a few rows."""
    notes = [say.uncorrected_test(method.name)] if method.uncorrected else []
    return notes if method.is_default else notes + small_class_notes(metric)


def shared_notes(method: Method, models: Sequence[HeldOutScore]) -> list[Note]:
    """The notes on the plan, on the method's reach and on failed fits."""
    plan, metric = models[0].plan, models[0].metric
    records = [r for model in models for r in (model.record, model.extra) if r]
    notes = [*notes_on(*records)]
    if metric.target is not None:
        notes.append(say.compared_by_distance(metric.target))
    if len(plan) == 1 and not any(record.run_names for record in records):
        notes.append(say.compares_fitted_models())
    if plan.design.resamples:
        notes.append(say.compares_out_of_bag())
    if any(record.errors for record in records):
        notes.append(say.failed_splits_may_be_hard())
    return notes


def method_name(outcome: Outcome) -> str:
    """The name under which the test can be asked for."""
    is_adaptive = outcome.method.is_default and outcome.inference.method == "adaptive t"
    return "adaptive_t" if is_adaptive else outcome.method.name


def describe(outcome: Outcome, pair: Pair, n_used: int) -> str:
    """The test and its splits, in words."""
    plan, is_averaged = pair.plan, pair.by_default and pair.has_predictions
    text = f"{outcome.inference.method or 'no test'} on {plan.describe()}"
    if len(plan) == 1:
        text += f" of {format_count(len(plan.test_rows), 'test row')}"
    if n_used < len(plan):
        text += f", with {len(plan) - n_used} dropped for both models"
    return ", ".join(filter(None, [text, pair.a.describe() if is_averaged else ""]))


def _reading_notes(outcome: Outcome, alpha: float) -> list[Note]:
    """Explain a result whose parts seem to contradict each other."""
    if outcome.interval is None:
        return []
    test, (low, high) = outcome.test, outcome.interval
    rejects = test.pvalue <= alpha
    if rejects and not outcome.favours:
        return [say.rejects_against_the_mean()]
    if "r_plus" in test.details and not test.notes:
        n_ranked = int(test.details["n"])
        if (1 + (test.alternative == "two-sided")) * 0.5**n_ranked > alpha:
            return [say.too_few_to_rank(n_ranked, alpha)]
    if rejects == (low <= 0 <= high):
        return [say.interval_and_pvalue_disagree()]
    return []
