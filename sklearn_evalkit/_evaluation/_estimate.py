"""One model's estimate, by the code of `ErrorEstimator`."""

from typing import Any

from .._estimation import ErrorEstimateResult
from .._estimation._procedure import procedure_for
from .._predictions import Metric
from .._predictions._holder import Predictions
from .._uncertainty import with_estimand


def estimate(
    runs: Predictions, scoring: Any, model: str | None, **options: Any
) -> ErrorEstimateResult:
    name = runs.pick(model)
    return estimate_metric(runs, name, runs.metric(name, scoring), **options)


def estimate_metric(
    runs: Predictions,
    model: str,
    metric: Metric,
    *,
    method: Any = "auto",
    interval: str | None = "auto",
    estimand: str = "auto",
    confidence_level: float = 0.95,
) -> ErrorEstimateResult:
    """The estimate of a bound metric."""
    record, metric = runs.records[model], with_estimand(metric, estimand)
    record.require_a_success()
    procedure = procedure_for(
        record,
        metric,
        method,
        seed=runs.seed,
        interval=interval,
        confidence_level=confidence_level,
    )
    return procedure.result(runs.only(model), metric)
