"""What acting on predicted labels costs, and how many rows are acted on."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.utils.multiclass import unique_labels

from ..._utils._arrays import check_same_length
from ..._utils._frames import is_pandas
from ...stats._labels import UNNAMED, positive_class
from .._declaration import UNIT, Declaration, Formula, MeanOf, Use

_PRICES = ("false_positive", "false_negative")


def cost(
    y_true: Any,
    y_pred: Any,
    *,
    false_positive: float | None = None,
    false_negative: float | None = None,
    matrix: Any = None,
    labels: Any = None,
    pos_label: Any = UNNAMED,
    sample_weight: Any = None,
) -> float:
    """The mean cost of a row's label.

    Give the costs of the two errors, each 1 by default, or a `matrix` with a row for
    each true class and a column for each predicted one. Its classes are `labels`, or a
    pandas frame's own names, or else in sorted order.
    """
    check_same_length(y_true=y_true, y_pred=y_pred)
    classes = unique_labels(y_true, y_pred)
    positive = None
    if matrix is None:
        label = positive_class(classes.tolist(), pos_label)
        is_named = pos_label is not UNNAMED and pos_label is not None
        if len(classes) > 2 and not is_named:
            raise _needs_a_matrix(len(classes))
        positive = classes == label
    options = {"false_positive": false_positive, "false_negative": false_negative}
    costs = _cost_table(classes, positive, matrix=matrix, labels=labels, **options)
    truth, predicted = (classes.searchsorted(np.ravel(a)) for a in (y_true, y_pred))
    return float(np.average(costs[truth, predicted], weights=sample_weight))


def selection_rate(
    y_true: Any, y_pred: Any, *, pos_label: Any = UNNAMED, sample_weight: Any = None
) -> float:
    """The share of rows that are labelled positive."""
    label = positive_class(unique_labels(y_true, y_pred).tolist(), pos_label)
    return float(np.average(np.ravel(y_pred) == label, weights=sample_weight))


def _cost_table(
    classes: np.ndarray,
    positive: np.ndarray | None,
    *,
    matrix: Any = None,
    labels: Any = None,
    **prices: float | None,
) -> np.ndarray:
    """The cost of each true class (rows) and label (columns), in `classes`' order."""
    if positive is not None:
        false_positive, false_negative = (
            1.0 if (price := prices.get(name)) is None else _check_price(name, price)
            for name in _PRICES
        )
        missed = np.outer(positive, ~positive)
        return false_negative * missed + false_positive * missed.T
    if any(price is not None for price in prices.values()):
        raise ValueError(
            "The cost takes either a matrix, or false_positive and false_negative, but "
            "both were given. Leave one out."
        )
    costs, present = _check_matrix(matrix), classes.tolist()
    orders = [present if labels is None else list(labels)] * 2
    if (
        labels is None
        and is_pandas(matrix)
        and set(matrix.index) != {*range(len(costs))}
    ):
        orders = [list(matrix.index), list(matrix.columns)]
    if len(costs) != len(orders[0]) or not all({*present} <= {*o} for o in orders):
        raise ValueError(
            f"The cost matrix is {len(costs)} x {len(costs)}, but needs a row and a "
            f"column for each of the classes {present}. If it covers other classes "
            "too, pass their order as labels=."
        )
    return costs[
        np.ix_(*([order.index(label) for label in present] for order in orders))
    ]


def _check_price(name: str, price: Any) -> float:
    if isinstance(price, bool | str) or np.ndim(price) or price is None:
        raise TypeError(f"{name} must be one number, its cost, got {price!r}.")
    if not 0 <= price < np.inf:
        raise ValueError(
            f"{name} is a cost, so it must be finite and not negative, got {price!r}."
        )
    return float(price)


def _check_matrix(matrix: Any) -> np.ndarray:
    costs = np.asarray(matrix, dtype=float)
    if costs.ndim != 2 or costs.shape[0] != costs.shape[1]:
        raise ValueError(
            "The cost matrix must be square, with a row for each true class and a "
            f"column for each predicted one, got shape {costs.shape}."
        )
    if not (np.isfinite(costs) & (costs >= 0)).all():
        raise ValueError(
            "The cost matrix must be finite and not negative. To turn gains into "
            "costs, subtract each from the largest gain in its row."
        )
    return costs


def _needs_a_matrix(n_classes: int) -> ValueError:
    return ValueError(
        f"false_positive and false_negative are costs for two classes, but there are "
        f"{n_classes}. Pass a matrix, or pos_label to take one class against the rest."
    )


def _costs_in(use: Use) -> np.ndarray | None:
    if use.classes is None:
        return None
    if use.options.get("matrix") is not None:
        return _cost_table(use.classes, None, **use.options)
    if use.positive is None:
        return None
    return _cost_table(
        use.classes, np.arange(use.n_classes) == use.positive, **use.options
    )


def _look_up(costs: np.ndarray, y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return costs[y, predicted]


def _cost_formula(use: Use) -> Formula | None:
    costs = _costs_in(use)
    return None if costs is None else MeanOf(partial(_look_up, costs))


def _vary_cost(use: Use) -> dict[str, Any]:
    matrix = use.options.get("matrix")
    prices = [1 if (p := use.options.get(name)) is None else p for name in _PRICES]
    highest = max(prices) if matrix is None else _check_matrix(matrix).max()
    shown = _PRICES if matrix is None else ()
    return {
        "bounds": (0.0, float(highest) or 1.0),
        "has_positive_class": matrix is None,
        "shown_options": shown,
    }


def _is_selected(code: int, y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return predicted == code


def _selection_formula(use: Use) -> Formula | None:
    if use.positive is None:
        return None
    return MeanOf(partial(_is_selected, use.positive), is_proportion=True)


METRICS = [
    Declaration(
        cost,
        "lower",
        names={"cost": {}},
        scale="logit",
        for_classifiers=True,
        formula=_cost_formula,
        vary=_vary_cost,
        checks={name: partial(_check_price, name) for name in _PRICES}
        | {"matrix": _check_matrix},
        shown_options=_PRICES,
    ),
    Declaration(
        selection_rate,
        "higher",
        names={"selection_rate": {}},
        bounds=UNIT,
        scale="logit",
        for_classifiers=True,
        has_positive_class=True,
        formula=_selection_formula,
    ),
]
