"""Plots of all the models, or of one."""

from typing import Any

import numpy as np

from .._predictions import PredictionRecord, plots
from .._predictions._holder import Predictions
from .._uncertainty import pools_ranks
from ..plot import ClassScoresDisplay
from ._threshold import describe_threshold, has_risks, positive_scores, require_scores

_MOST_HISTOGRAMS = 7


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


def plot_confidence(runs: Predictions, ax: Any, model: str | None) -> Any:
    runs.require_predictions("This plot")
    if runs.data.classes is None:
        raise ValueError(f"This plot needs classes, but {runs.data.kind.description}.")
    records = _records(runs, model)
    records = [r for r in records if r.responses.keys() - {"predict"}] or records
    panels = [_class_scores(runs, record) for record in records]
    scores, names, thresholds, weights = zip(*panels, strict=True)
    return ClassScoresDisplay(
        models=[record.name for record in records],
        scores=scores,
        score_names=names,
        thresholds=thresholds,
        weights=weights,
    ).plot(ax)


def _class_scores(runs: Predictions, record: PredictionRecord) -> tuple[Any, ...]:
    """One panel: the scores by true class, their name, the threshold, the weights."""
    record.require_a_success()
    require_scores(runs, record.name, "This plot")
    assert runs.data.classes is not None
    classes, tested = runs.data.classes.tolist(), record.held_out_of_all_runs()
    truth, is_risk = runs.data.targets[tested.rows], has_risks(runs, record.name)
    kind, threshold = "Probability" if is_risk else "Score", None
    rows = {str(label): truth == code for code, label in enumerate(classes)}
    if len(classes) > 2 and runs.pos_label is None:
        columns = tested.responses["predict_proba" if is_risk else "decision_function"]
        scores, name = (
            columns[np.arange(len(truth)), truth],
            f"{kind} of the true class",
        )
        rows = rows if len(classes) <= _MOST_HISTOGRAMS else {"any": truth >= 0}
    else:
        # Either class's scores make the same picture, so two need no positive one.
        named = 1 if runs.pos_label is None and 1 in classes else runs.pos_label
        code = 1 if named is None else classes.index(named)
        scores, name = (
            positive_scores(tested.responses, code),
            f"{kind} of class {classes[code]!r}",
        )
        if len(classes) > 2:
            rows = {"others": truth != code, str(classes[code]): truth == code}
        elif runs.rule is not None:
            threshold = runs.rule.thresholds.get(record.name)
        elif "predict" in tested.responses:
            usual, flagged = 0.5 * is_risk, tested.responses["predict"] == code
            # A model may have a threshold of its own, which its scores do not show.
            threshold = (
                usual if (flagged == (scores > usual))[scores != usual].all() else None
            )
    weights = (
        np.ones(len(truth)) if record.weights is None else record.weights[tested.rows]
    )
    by_class = (
        {k: values[mask] for k, mask in rows.items()} for values in (scores, weights)
    )
    return next(by_class), name, threshold, next(by_class)


def plot_residuals(runs: Predictions, ax: Any, model: str | None, kind: str) -> Any:
    return plots.plot_residuals(_records(runs, model), ax, kind)


def _records(runs: Predictions, model: str | None) -> list[PredictionRecord]:
    return [runs.record(name) for name in (runs.usable if model is None else [model])]
