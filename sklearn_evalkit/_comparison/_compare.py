"""The two questions that compare models, asked of their predictions."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from .._notes import keeping_warnings
from .._notes.comparing import all_fits_failed
from .._predictions import Metric, Predictions
from .._uncertainty import HeldOutScore
from ._family import check_correction, compare_family
from ._many_result import ModelComparisonResult
from ._methods import Method
from ._paired_result import PairedTestResult
from ._verdict import check_margin, compare_pair


def compare(
    predictions: Predictions,
    a: tuple[str, Metric],
    b: tuple[str, Metric],
    method: Method,
    **options: Any,
) -> PairedTestResult:
    """Test two models, each given by its name and its metric."""
    check_margin(options["margin"], a[1])
    with keeping_warnings() as raised:
        scores = _score(predictions, *a), _score(predictions, *b)
        result = compare_pair(method, *scores, **options)
    return replace(result, notes=(*raised, *result.notes))


def compare_all(
    predictions: Predictions,
    metrics: Mapping[str, Metric],
    method: Method,
    *,
    control: str | None,
    correction: str | None,
    alpha: float,
    rope: float | None,
) -> ModelComparisonResult:
    """Test the models that `metrics` names, leaving out any whose fits all failed."""
    names = [name for name in predictions.usable if name in metrics]
    if control is not None:
        predictions.record(control).require_a_success()
    failed = [name for name in predictions.models if name not in names]
    if len(names) < 2:
        for name in failed:
            predictions.record(name).require_a_success()
        raise ValueError(
            f"A comparison needs at least 2 models, but there is only {names[0]!r}. "
            "Add another, or use estimate."
        )
    check_correction(correction, len(names), control is not None)
    position = None if control is None else names.index(control)
    with keeping_warnings() as raised:
        scores = [_score(predictions, name, metrics[name]) for name in names]
        result = compare_family(method, scores, correction, position, alpha, rope=rope)
    left_out = (all_fits_failed().about(name) for name in failed)
    return replace(result, notes=(*left_out, *raised, *result.notes))


def _score(predictions: Predictions, model: str, metric: Metric) -> HeldOutScore:
    record, extra = predictions.record(model), predictions.extra.get(model)
    record.require_a_success()
    return HeldOutScore.of(record, metric, seed=predictions.seed, extra=extra)
