"""What the questions about risks share."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .._estimation import CVMethod, ErrorEstimateResult, estimate_metric
from .._notes import as_note
from .._predictions import Metric
from .._predictions._holder import Predictions
from .._uncertainty import with_estimand
from .._utils._result import ConfidenceInterval, format_interval
from .._utils._warnings import capture_warnings
from ..stats import _risk


def stored_values(responses: Mapping[str, np.ndarray], code: int | None) -> np.ndarray:
    """The risks of one class; with None, a regressor's predictions."""
    if code is not None:
        return _risk.risks_of(responses["predict_proba"], code)
    values = responses["predict"]
    if values.size != len(values):
        raise ValueError(
            "This question needs one prediction for each row, but there are several "
            "outputs or quantiles. Evaluate each on its own."
        )
    return values.astype(float).ravel()


def quantity_of(pos_label: Any) -> str:
    """What is predicted, for a title."""
    return "predicted values" if pos_label is None else f"risk of class {pos_label!r}"


def risk_code(runs: Predictions, model: str, purpose: str) -> int:
    """The class whose risk is meant; of several, a named one against the rest."""
    classes = runs.data.classes
    if classes is not None and runs.pos_label is not None:
        code = classes.tolist().index(runs.pos_label)
    elif classes is not None and len(classes) > 2:
        raise ValueError(
            f"{purpose} is about the risk of one class, but y has {len(classes)}. Pass "
            "pos_label=, to take one against the rest."
        )
    else:
        code = runs.positive_code(purpose)
    runs.require_risks(model, purpose)
    return code


def label_of(runs: Predictions, code: int | None) -> Any:
    classes = runs.data.classes
    return None if code is None or classes is None else classes.tolist()[code]


def counted(metric: Metric, estimand: str) -> Metric:
    """Curves count each row once unless asked otherwise, whatever the splits."""
    return with_estimand(metric, "rows" if estimand == "auto" else estimand)


def pooled_estimate(
    runs: Predictions, model: str, metric: Metric, **options: Any
) -> ErrorEstimateResult:
    """The estimate with each repeat's folds pooled. It warns of nothing."""
    design = runs.plan.design
    has_folds = design.partitions and not design.one_row_out
    method = CVMethod(pooled=True) if has_folds else "auto"
    with capture_warnings():
        result = estimate_metric(runs, model, metric, method=method, **options)
    # What the metric said of single splits was not shown, and is left out.
    kept = (note for note in map(as_note, result.notes) if not note.was_raised)
    return replace(result, notes=(*runs.only(model).notes, *kept))


def require_both_classes(event: np.ndarray, label: Any, purpose: str) -> None:
    if not _risk.has_both_classes(event):
        raise ValueError(
            f"{purpose} needs rows with and without the event, but "
            f"{'every' if event.any() else 'no'} tested row is of class {label!r}. "
            "With one class only, add rows of the other."
        )


def format_ends(low: float, high: float) -> str:
    """An interval for a table's cell."""
    return "none" if np.isnan(low) else format_interval(ConfidenceInterval(low, high))
