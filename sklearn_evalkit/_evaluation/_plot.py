"""Plots of all the models, or of one."""

from typing import Any

from .._predictions import PredictionRecord, plots
from .._predictions._holder import Predictions
from .._uncertainty import pools_ranks
from ._threshold import describe_threshold


def plot_roc(runs: Predictions, ax: Any, model: str | None, pos_label: Any) -> Any:
    return plots.plot_roc(_records(runs, model), ax, pos_label, named=True)


def plot_precision_recall(
    runs: Predictions, ax: Any, model: str | None, pos_label: Any
) -> Any:
    pooled = pools_ranks(runs.plan, runs.data)
    return plots.plot_precision_recall(
        _records(runs, model), ax, pos_label, pooled=pooled
    )


def plot_confusion_matrix(
    runs: Predictions, ax: Any, model: str | None, normalize: str | None
) -> Any:
    rule = describe_threshold(runs)
    return plots.plot_confusion_matrices(_records(runs, model), ax, normalize, rule)


def plot_residuals(runs: Predictions, ax: Any, model: str | None, kind: str) -> Any:
    return plots.plot_residuals(_records(runs, model), ax, kind)


def _records(runs: Predictions, model: str | None) -> list[PredictionRecord]:
    return [runs.record(name) for name in (runs.usable if model is None else [model])]
