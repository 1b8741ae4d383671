"""Labels from risks, at a threshold of the user's choice."""

import inspect
from dataclasses import replace
from typing import Any

import numpy as np

from .._predictions import PredictionRecord, name_scorers
from .._predictions._holder import Predictions
from .._utils._compat import scorer_parts
from ..metrics import get_scorer
from ..metrics._families._risks import net_benefit
from ..stats._risk import check_threshold, lowest_treated, risks_of
from ._risks import label_of

_DEFAULT_THRESHOLD = inspect.signature(net_benefit).parameters["threshold"].default


def describe_threshold(runs: Predictions) -> str:
    """How the labels were made; nothing if they are the models' own."""
    if runs.threshold is None:
        return ""
    label = label_of(runs, runs.positive_code("A threshold"))
    return f"Class {label!r} is predicted where its risk is at least {runs.threshold:g}"


def net_benefit_notes(runs: Predictions, scoring: Any) -> list[str]:
    """Where a net benefit has a threshold of its own, which its name does not show."""
    notes = []
    for name, entry in name_scorers(scoring).items():
        if entry == "net_benefit":
            entry = get_scorer(entry, threshold=runs.threshold or _DEFAULT_THRESHOLD)
        parts = scorer_parts(entry)
        if parts and parts.function is net_benefit:
            own = parts.options.get("threshold", _DEFAULT_THRESHOLD)
            if own != runs.threshold:
                notes.append(f"{name or 'net_benefit'} is at a threshold of {own:g}.")
    return notes


def with_threshold_note(result: Any, runs: Predictions, scoring: Any) -> Any:
    """The result of one metric, with a note on the threshold that it rests on."""
    notes = net_benefit_notes(runs, scoring)
    if not notes and (rule := describe_threshold(runs)):
        notes = [f"{rule}."]
    return replace(result, notes=(*notes, *result.notes)) if notes else result


def at_threshold(runs: Predictions, threshold: float) -> Predictions:
    threshold = check_threshold(threshold)
    code = runs.positive_code("A threshold")
    for name, record in runs.records.items():
        if not record.failed.all():
            runs.require_risks(name, "A threshold")

    def relabel(record: PredictionRecord) -> PredictionRecord:
        if record.failed.all():
            return record
        risks = risks_of(record.responses["predict_proba"], code)
        labels = np.where(risks >= lowest_treated(threshold), code, 1 - code)
        return record.replace(responses=record.responses | {"predict": labels})

    return replace(
        runs,
        records={name: relabel(record) for name, record in runs.records.items()},
        full={name: relabel(record) for name, record in runs.full.items()},
        threshold=threshold,
    )
