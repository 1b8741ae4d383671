"""What the one-standard-error rule needs: an order of simplicity, and the error."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from .._estimation._methods import METHODS
from .._estimation._procedure import Procedure
from .._predictions import Metric, Predictions
from .._utils._validation import check_option
from .._utils._warnings import capture_warnings
from ._space import Params, describe, is_number

Complexity = Callable[[Params], Any]


def check_rule(rule: Any, complexity: Any) -> Complexity | None:
    """The measure of complexity, or None if the best score wins."""
    check_option("rule", rule, ["best", "one_se"])
    if rule == "best":
        return None
    if callable(complexity):
        return complexity
    if not isinstance(complexity, str):
        raise ValueError(
            f"rule='one_se' must be told what simpler means, got complexity="
            f"{complexity!r}. Pass a parameter that makes the model more complex, as "
            "in complexity='max_depth', one that makes it simpler, as in '-alpha', or "
            "a function of a candidate's parameters."
        )
    name, sign = complexity.removeprefix("-"), -1 if complexity[:1] == "-" else 1

    def measure(params: Params) -> float:
        value = params.get(name, "absent")
        # As in max_depth=None, which sets no limit.
        if value is None or value == np.inf:
            return sign * np.inf
        if not is_number(value):
            raise ValueError(
                f"complexity={complexity!r} needs a number for {name!r} in every "
                f"candidate, but one has {describe(params)}. Name another parameter, "
                "or pass a function of a candidate's parameters."
            )
        return sign * value

    return measure


def complexity_ranks(measure: Complexity, tried: Sequence[Params]) -> np.ndarray:
    """Rank the candidates from the simplest; ties share a rank."""
    values = [measure(dict(params)) for params in tried]
    try:
        table = np.array(values, dtype=float).reshape(len(values), -1)
    except (TypeError, ValueError):
        table = np.array(np.nan)
    if np.isnan(table).any():
        raise ValueError(
            "complexity must return a number, or a tuple of numbers of one length, for "
            f"every candidate, got {values[:5]}."
        )
    return np.unique(table, axis=0, return_inverse=True)[1].ravel()


def require_standard_error(procedure: Procedure) -> None:
    """Refuse the rule for a method that gives no standard error."""
    name = procedure.planned.name
    if METHODS[name].no_interval is not None:
        raise ValueError(
            f"rule='one_se' needs a standard error, and method={name!r} has none. Use "
            "rule='best', or a method that holds rows out, such as 'cv'."
        )


def standard_error(
    procedure: Procedure, fits: Predictions, metric: Metric
) -> float | None:
    """The standard error of a candidate's score, as `ErrorEstimator` reports it."""
    with capture_warnings():  # scoring this candidate has raised them once already
        result = replace(procedure, interval="auto").result(fits, metric)
    if result.standard_error is not None:
        return result.standard_error
    if result.confidence_interval is not None:
        width = np.ptp(result.confidence_interval)
        return float(width / (2 * special.ndtri((1 + result.confidence_level) / 2)))
    scores = result.split_scores
    if (
        not procedure.planned.plan.design.exchangeable
        and scores is not None
        and len(scores) > 1
    ):
        return float(np.nanstd(scores, ddof=1) / np.sqrt(len(scores)))
    return None
