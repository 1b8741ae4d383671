"""Scores of predicted quantiles, and of the interval between the outermost two."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..._utils._validation import check_quantiles
from .._declaration import NON_NEGATIVE, UNIT, Declaration, MeanOf, Use


def pinball(
    y_true: Any, y_pred: Any, *, quantiles: Any = None, sample_weight: Any = None
) -> float:
    """The pinball loss, averaged over the levels (Koenker and Bassett 1978)."""
    return _mean(_pinball, y_true, y_pred, sample_weight, quantiles=quantiles)


def coverage(
    y_true: Any,
    y_pred: Any,
    *,
    quantiles: Any = None,
    level: float | None = None,
    sample_weight: Any = None,
) -> float:
    """The share of rows between the outermost quantiles, ends included.

    For a single quantile, or the one at `level`, it is the share at or below it.
    """
    options = {"quantiles": quantiles, "level": level}
    return _mean(_is_covered, y_true, y_pred, sample_weight, **options)


def width(
    y_true: Any, y_pred: Any, *, quantiles: Any = None, sample_weight: Any = None
) -> float:
    """The mean distance from the lowest quantile up to the highest."""
    return _mean(_width, y_true, y_pred, sample_weight, quantiles=quantiles)


def interval_score(
    y_true: Any, y_pred: Any, *, quantiles: Any = None, sample_weight: Any = None
) -> float:
    """The width plus a penalty for each miss (Gneiting and Raftery 2007, eq. 43)."""
    return _mean(_interval_score, y_true, y_pred, sample_weight, quantiles=quantiles)


# Each of these gives one value per row. `predicted` has a column for each level.


def _pinball(y: np.ndarray, predicted: np.ndarray, levels: np.ndarray) -> np.ndarray:
    excess = predicted - y[:, None]
    return (((excess > 0) - levels) * excess).mean(axis=1)


def _is_covered(y: np.ndarray, predicted: np.ndarray, levels: np.ndarray) -> np.ndarray:
    at_or_below = y <= predicted[:, -1]
    return at_or_below if len(levels) == 1 else at_or_below & (y >= predicted[:, 0])


def _width(y: np.ndarray, predicted: np.ndarray, levels: np.ndarray) -> np.ndarray:
    return predicted[:, -1] - predicted[:, 0]


def _interval_score(
    y: np.ndarray, predicted: np.ndarray, levels: np.ndarray
) -> np.ndarray:
    """A miss is divided by the probability of its tail, which is alpha / 2 if the
    interval is central. The true quantiles then score best whatever their levels."""
    below, above = predicted[:, 0] - y, y - predicted[:, -1]
    misses = np.maximum(below, 0) / levels[0] + np.maximum(above, 0) / (1 - levels[-1])
    return _width(y, predicted, levels) + misses


@dataclass(frozen=True)
class _RowValues:
    """One of the functions above, with its levels and the columns that it reads."""

    function: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
    quantiles: tuple[float, ...]
    columns: slice

    @classmethod
    def of(
        cls, function: Any, quantiles: Any = None, level: Any = None
    ) -> "_RowValues":
        if quantiles is None:
            raise ValueError(
                "This metric scores predicted quantiles, but their levels are unknown. "
                "Pass quantiles=[0.05, 0.95] or the like to evaluate, from_predictions "
                "or metrics.get_scorer."
            )
        levels = check_quantiles(quantiles)
        if function in (_width, _interval_score) and len(levels) < 2:
            raise ValueError(
                "An interval needs a lower and an upper quantile, but only the "
                f"{levels[0]:g} quantile is predicted. Use 'pinball' or 'coverage'."
            )
        if level is None:
            return cls(function, levels, slice(None))
        if level not in levels:
            raise ValueError(f"level={level!r} is not among the quantiles, {levels}.")
        column = levels.index(level)
        return cls(function, levels, slice(column, column + 1))

    @property
    def levels(self) -> np.ndarray:
        return np.array(self.quantiles)[self.columns]

    def __call__(self, y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        if y.size != len(y) or predicted.size != len(y) * len(self.quantiles):
            raise ValueError(
                f"The quantiles {self.quantiles} need one column of y and "
                f"{len(self.quantiles)} of predictions, got the shapes {y.shape} and "
                f"{predicted.shape}."
            )
        table = predicted.reshape(len(y), -1)[:, self.columns].astype(float)
        return self.function(y.ravel(), table, self.levels)


class _OfQuantiles(MeanOf):
    reads_quantiles = True

    def no_information(self, *arrays: np.ndarray) -> None:  # type: ignore[override]
        """Left to permutations: all the pairs of rows would take quadratic time."""


class _Width(_OfQuantiles):
    is_width = True


def _mean(
    function: Any, y_true: Any, y_pred: Any, weights: Any, **options: Any
) -> float:
    values = _RowValues.of(function, **options)(np.asarray(y_true), np.asarray(y_pred))
    return float(np.average(values, weights=weights))


def _formula(function: Any, use: Use) -> MeanOf:
    if use.classes is not None:
        raise ValueError(
            "Quantiles are of numbers, but y has classes. Use a regressor."
        )
    values = _RowValues.of(function, **use.options)
    if function is _width:
        return _Width(values)
    return _OfQuantiles(values, is_proportion=function is _is_covered)


def _nominal_coverage(options: Mapping[str, Any]) -> float:
    chosen = options.get("quantiles"), options.get("level")
    levels = _RowValues.of(_is_covered, *chosen).levels.tolist()
    return levels[0] if len(levels) == 1 else round(levels[-1] - levels[0], 12)


def _declare(function: Any, row_values: Any, **fields: Any) -> Declaration:
    return Declaration(
        function,
        names={function.__name__: {}},
        formula=partial(_formula, row_values),
        checks={"quantiles": check_quantiles},
        **fields,
    )


METRICS = [
    _declare(pinball, _pinball, best="lower", bounds=NON_NEGATIVE, scale="log"),
    _declare(
        coverage,
        _is_covered,
        best=_nominal_coverage,
        vary=lambda use: {"best": _nominal_coverage(use.options)},
        bounds=UNIT,
        scale="logit",
        shown_options=("level",),
    ),
    # Crossed quantiles have a negative width.
    _declare(width, _width, best="lower"),
    _declare(
        interval_score, _interval_score, best="lower", bounds=NON_NEGATIVE, scale="log"
    ),
]
