"""The arguments of `Evaluation.compare` and `compare_all`, checked and bound."""

from collections.abc import Sequence
from typing import Any

from .._comparison import ModelComparisonResult, PairedTestResult, _compare
from .._comparison._methods import Method, get_method
from .._predictions import Metric, Predictions
from .._uncertainty import with_estimand


def compare(
    runs: Predictions,
    a: str,
    b: str,
    scoring: Any,
    *,
    method: str,
    estimand: str,
    **options: Any,
) -> PairedTestResult:
    test = _get_test(method)
    test.check_options(**options)
    names = runs.record(a).name, runs.record(b).name
    metrics = _metrics(runs, names, scoring, test, estimand)
    return _compare.compare(runs, (a, metrics[a]), (b, metrics[b]), test, **options)


def compare_all(
    runs: Predictions, scoring: Any, *, method: str, estimand: str, **options: Any
) -> ModelComparisonResult:
    test = _get_test(method)
    test.check_options("two-sided", options["alpha"], options["rope"])
    metrics = _metrics(runs, runs.usable, scoring, test, estimand)
    return _compare.compare_all(runs, metrics, test, **options)


def _get_test(method: str) -> Method:
    test = get_method(method)
    if test.uses_halves:
        raise ValueError(
            f"method={method!r} needs further fits, and only predictions are kept "
            "here. Use 'auto', or PairedModelTest."
        )
    return test


def _metrics(
    runs: Predictions, names: Sequence[str], scoring: Any, test: Method, estimand: str
) -> dict[str, Metric]:
    if not test.is_default and (
        several := [n for n in names if runs.record(n).n_runs > 1]
    ):
        raise ValueError(
            f"method={test.name!r} ignores the variance between runs, and "
            f'{several[0]!r} has several. Use method="auto".'
        )
    scoring = test.scoring if scoring is None and test.name == "delong" else scoring
    metrics = {n: with_estimand(runs.metric(n, scoring), estimand) for n in names}
    test.check_plan(runs.plan, runs.data, list(metrics.values()))
    return metrics
