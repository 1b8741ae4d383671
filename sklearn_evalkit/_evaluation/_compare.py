"""Paired tests, by the code of `PairedModelTest` and `ModelComparison`."""

from collections.abc import Sequence
from typing import Any

from .._comparison import ModelComparisonResult, PairedTestResult
from .._comparison._family import check_correction, compare_family
from .._comparison._methods import Method, get_method
from .._comparison._scores import ModelScores
from .._comparison._verdict import check_margin, compare_pair
from .._predictions._holder import Predictions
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
    first, second = _evidence(runs, names, scoring, test, estimand)
    check_margin(options["margin"], first.metric)
    return compare_pair(test, first, second, **options)


def compare_all(
    runs: Predictions,
    scoring: Any,
    *,
    control: str | None,
    method: str,
    estimand: str,
    correction: str | None,
    alpha: float,
    rope: float | None,
) -> ModelComparisonResult:
    test = _get_test(method)
    test.check_options("two-sided", alpha, rope)
    names = runs.usable
    if control is not None:
        runs.record(control).require_a_success()
    if len(names) < 2:
        raise ValueError(
            f"A comparison needs at least 2 models, but there is only {names[0]!r}. "
            "Add another, or use estimate."
        )
    check_correction(correction, len(names), control is not None)
    models = _evidence(runs, names, scoring, test, estimand)
    position = None if control is None else names.index(control)
    cautions = [
        f"{name} is left out, since all its fits failed."
        for name in runs.models
        if name not in names
    ]
    return compare_family(test, models, correction, position, alpha, cautions, rope)


def _get_test(method: str) -> Method:
    test = get_method(method)
    if test.uses_halves:
        raise ValueError(
            f"method={method!r} needs further fits, and only predictions are kept "
            "here. Use 'auto', or PairedModelTest."
        )
    return test


def _evidence(
    runs: Predictions, names: Sequence[str], scoring: Any, test: Method, estimand: str
) -> list[ModelScores]:
    scoring = test.scoring if scoring is None and test.name == "delong" else scoring
    metrics = [with_estimand(runs.metric(name, scoring), estimand) for name in names]
    test.check_plan(runs.plan, runs.data, metrics)
    return [
        ModelScores.of(runs.records[name], metric, seed=runs.seed)
        for name, metric in zip(names, metrics, strict=True)
    ]
