"""Matching a definition to the estimator and the data."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from .._fit import Model
from .._predictions import PredictionRecord, resolve_metrics
from .._splits import Dataset, make_data
from .._utils._estimators import has_method, task_of
from .._utils._validation import check_option
from ..stats._decomposition._definitions import DEFINITIONS, check_class_count


def scoring_for(estimator: Any, method: Any) -> str:
    """Name the metric to check the inputs with; "error" needs a declared task."""
    if isinstance(estimator, type) or task_of(estimator) is not None:
        return "error"
    return "mse" if method in ("auto", "squared_error") else "accuracy"


def settle_task(
    data: Dataset, models: list[Model], method: Any
) -> tuple[Dataset, list[Model]]:
    """Let `method` say what an estimator is, if it does not say so itself."""
    if data.task is not None:
        return data, models
    if method == "auto":
        raise ValueError(
            f"{models[0].name} does not declare itself a classifier or a regressor. "
            "Choose method='kohavi_wolpert' or method='squared_error'."
        )
    data = make_data(
        data.X,
        data.given_y,
        task="regressor" if method == "squared_error" else "classifier",
        groups=data.groups,
        sample_weight=data.sample_weight,
    )
    return data, [rebind(model, data) for model in models]


def rebind(model: Model, data: Dataset) -> Model:
    """The model, with its metric bound to other data."""
    return replace(model, metrics=resolve_metrics("error", model.estimator, data))


def resolve_method(
    method: Any, data: Dataset, models: Iterable[Model | PredictionRecord]
) -> str:
    """The name of the definition, refused if it does not suit the problem."""
    check_option("method", method, ["auto", *DEFINITIONS])
    if not data.is_classifier:
        if method not in ("auto", "squared_error"):
            raise ValueError(
                f"method={method!r} is defined for classifiers, but the estimator is "
                "a regressor. Choose method='squared_error'."
            )
        return "squared_error"
    if data.classes is None:
        raise ValueError(
            "Bias and variance of a classifier are defined for one label per row, but "
            f"y has shape {data.y.shape}. Decompose each column by itself."
        )
    if method == "squared_error":
        raise ValueError(
            "method='squared_error' is defined for regressors, but the estimator is a "
            "classifier. Choose 'kohavi_wolpert', or 'log_loss' for its probabilities."
        )
    check_class_count(method, len(data.classes))
    for model in models:
        if method == "log_loss" and not has_method(model.estimator, "predict_proba"):
            raise ValueError(
                f"method='log_loss' needs probabilities, but {model.name} has no "
                "predict_proba. Wrap it in CalibratedClassifierCV, or choose "
                "method='kohavi_wolpert'."
            )
    return "kohavi_wolpert" if method == "auto" else method


def wants_proba(method: str, model: Model | PredictionRecord) -> bool:
    """Whether the definition reads probabilities; Friedman's can do with votes."""
    return DEFINITIONS[method].uses_proba and has_method(
        model.estimator, "predict_proba"
    )
