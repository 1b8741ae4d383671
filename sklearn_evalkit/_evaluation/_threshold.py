"""Labels from scores at a threshold, and the words for how they were made."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from .._notes.thresholds import labels_from_threshold
from .._predictions._decision_rule import DecisionRule
from .._predictions._holder import Predictions
from .._utils._result import format_number
from ..metrics._declaration import scores_of
from ..stats._risk import check_threshold, lowest_treated, risks_of
from ._risks import label_of

Responses = Mapping[str, np.ndarray]


def at_threshold(runs: Predictions, threshold: Any) -> Predictions:
    """Label every model at one risk, or each at its own threshold."""
    risk = None
    if isinstance(threshold, Mapping):
        thresholds = _check_own_thresholds(runs, threshold)
    else:
        risk = check_threshold(threshold)
        thresholds = dict.fromkeys(runs.usable, risk)
    code = runs.positive_code("A threshold")
    for name in runs.usable:
        require_scores(runs, name, "A threshold")
        if risk is not None and not has_risks(runs, name):
            raise ValueError(
                f"One threshold for all models needs probabilities, and {name!r} has "
                f"none. For its own scores, pass a dict such as {{{name!r}: 0.0}}."
            )
        cut = lowest_flagged(runs, name, thresholds[name])
        runs = relabel(runs, name, code, lambda rows, cut=cut: cut)  # type: ignore[misc]
    return replace(runs, rule=DecisionRule(thresholds=thresholds, risk=risk))


def relabel(
    runs: Predictions, model: str, code: int, cut: Callable[[np.ndarray], Any]
) -> Predictions:
    """Give a model the label `code` where its score is at least ``cut(rows)``."""

    def change(rows: np.ndarray, responses: Responses) -> dict[str, np.ndarray]:
        flagged = positive_scores(responses, code) >= cut(rows)
        return {**responses, "predict": np.where(flagged, code, 1 - code)}

    records, full = (
        {
            name: own.map_responses(change) if name == model and own.responses else own
            for name, own in records.items()
        }
        for records in (runs.records, runs.full)
    )
    return replace(runs, records=records, full=full)


def positive_scores(responses: Responses, code: int) -> np.ndarray:
    """What a threshold applies to, as in scikit-learn: probabilities if there are any.

    A yes-or-no test has only labels, which count as risks of 0 and 1.
    """
    if "predict_proba" in responses:
        return risks_of(responses["predict_proba"], code)
    if "decision_function" in responses:
        return scores_of(responses["decision_function"], code).astype(float)
    return (responses["predict"] == code).astype(float)


def has_risks(runs: Predictions, model: str) -> bool:
    return "predict_proba" in runs.records[model].responses


def lowest_flagged(runs: Predictions, model: str, threshold: Any) -> Any:
    """The threshold, lowered for the rounding of probabilities."""
    if "decision_function" in runs.records[model].responses and not has_risks(
        runs, model
    ):
        return threshold
    return lowest_treated(threshold)


def require_scores(runs: Predictions, model: str, purpose: str) -> None:
    if runs.records[model].responses.keys() <= {"predict"}:
        raise ValueError(
            f"{purpose} needs probabilities or scores, and {model!r} has only labels. "
            "Use a model with predict_proba or decision_function, or pass its scores."
        )


def _check_own_thresholds(runs: Predictions, given: Mapping) -> dict[str, float]:
    for name, value in given.items():
        runs.record(name)
        if isinstance(value, bool) or not isinstance(value, Real):
            raise TypeError(
                f"The threshold of {name!r} must be a number, got {value!r}."
            )
        # Tuning flags no row by a threshold just above the highest risk.
        if not np.isfinite(float(value)) or (
            has_risks(runs, name) and not 0 <= float(value) < 1.001
        ):
            kind = "a probability, from 0 to 1" if has_risks(runs, name) else "finite"
            raise ValueError(
                f"The threshold of {name!r} must be {kind}, got {value!r}."
            )
    if missing := [name for name in runs.usable if name not in given]:
        raise ValueError(
            f"There is no threshold for {missing[0]!r}. Give one for every model."
        )
    return {name: float(given[name]) for name in runs.usable}


def describe_constraint(at_least: Mapping[str, float]) -> str:
    return " and ".join(f"{name} >= {value:g}" for name, value in at_least.items())


def describe_threshold(runs: Predictions) -> str:
    """How the labels were made, as a sentence; nothing if they are the models' own."""
    if (rule := runs.rule) is None:
        return ""
    start = f"Class {label_of(runs, runs.positive_code('A threshold'))!r} is predicted"
    if rule.risk is not None:
        return f"{start} where its risk is at least {rule.risk:g}"
    if rule.objective is None:
        return f"{start} where its score is at least {_list(rule.thresholds)}"
    return f"{start} at a threshold that was {_describe_tuning(runs, rule)}"


def threshold_facts(runs: Predictions) -> list[tuple[str, str]]:
    """The thresholds for a summary's heading, and how much tuned ones vary."""
    if (rule := runs.rule) is None:
        return []
    if rule.risk is not None:
        return [("labels", f"positive where risk >= {rule.risk:g}")]
    if rule.objective is None:
        return [("labels", f"positive where score >= {_list(rule.thresholds)}")]
    spreads = (
        f"{name}: {format_number(rule.thresholds[name])} "
        f"({format_number(min(own))} to {format_number(max(own))} over {len(own)} "
        "folds)"
        for name, own in rule.fold_thresholds.items()
    )
    return [
        ("labels", f"at a threshold {_describe_tuning(runs, rule)}"),
        ("threshold", "; ".join(spreads)),
    ]


def with_threshold_note(result: Any, runs: Predictions) -> Any:
    """The result of one metric, with a note on the threshold that it rests on."""
    if runs.rule is None:
        return result
    notes = labels_from_threshold(describe_threshold(runs)), *runs.rule.notes
    return replace(result, notes=(*notes, *result.notes))


def _describe_tuning(runs: Predictions, rule: DecisionRule) -> str:
    constraint = f" with {describe_constraint(rule.at_least)}" if rule.at_least else ""
    rows = (
        "earlier times"
        if runs.plan.design.ordered
        else f"other {runs.data.units.noun}s"
    )
    return f"tuned for {rule.objective}{constraint}, on {rows} only"


def _list(thresholds: Mapping[str, float]) -> str:
    return ", ".join(f"{format_number(t)} for {name}" for name, t in thresholds.items())
