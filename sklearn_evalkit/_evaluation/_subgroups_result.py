"""The result of a metric by centre or subgroup."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._utils._result import (
    ConfidenceInterval,
    MetricResult,
    format_count,
    format_interval,
    format_level,
    format_number,
)
from ..plot import SubgroupDisplay
from ..stats._interval_result import format_estimate
from ._risks import format_ends


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SubgroupResult(MetricResult):
    """One metric in each level of a factor, and pooled by random effects.

    Attributes
    ----------
    model : str
        The model's name.
    metric : str
        The metric's name; `greater_is_better`, `target` and `pos_label` describe it.
    levels : tuple
        The centres or subgroups: sorted, or in the order of their categories.
    estimates : ndarray of shape (n_levels,)
        The metric in each; NaN where it is undefined.
    confidence_intervals : ndarray of shape (n_levels, 2)
        Their intervals; NaN where there is none.
    n_samples : ndarray of shape (n_levels,)
        The rows that were tested.
    n_events : ndarray of shape (n_levels,) or None
        Those of the positive class, if there is one.
    in_pool : ndarray of bool, of shape (n_levels,)
        Which levels are pooled. `notes` says why any other is not.
    pooled : float
        The mean of the levels' true values, on `scale` and transformed back. It is
        not the metric of all the rows together. NaN with fewer than 2 levels.
    pooled_interval : (low, high) or None
        Its Hartung-Knapp interval.
    prediction_interval : (low, high) or None
        Where the true value of a new centre is expected. It needs 3 levels.
    tau2 : float
        The variance of the true values on `scale`, by restricted maximum likelihood.
    i2 : float
        The share of the estimates' variance that is due to `tau2`, from 0 to 1.
    q, pvalue : float
        Cochran's test that all the true values are equal.
    scale : {"linear", "log", "logit"}
        The scale of the pooling.
    confidence_level : float
        The level of the intervals.
    description : str
        The splits, in words.
    about : str
        Whether the numbers are about a fitted model, or about its learner.
    notes : tuple of str
        What to keep in mind when reading the numbers.

    Examples
    --------
    >>> from sklearn_evalkit import Evaluation
    >>> y, labels = [0, 1] * 10, [0, 1, 1, 1] * 3 + [0, 1, 1, 0] * 2
    >>> runs = Evaluation.from_predictions(y, {"rule": labels})
    >>> result = runs.by(["north"] * 12 + ["south"] * 8, "error")
    >>> result.levels, result.estimates
    (('north', 'south'), array([0.25, 0.5 ]))
    """

    model: str
    levels: tuple[Any, ...]
    estimates: np.ndarray
    confidence_intervals: np.ndarray
    n_samples: np.ndarray
    n_events: np.ndarray | None
    in_pool: np.ndarray
    pooled: float = math.nan
    pooled_interval: ConfidenceInterval | None = None
    prediction_interval: ConfidenceInterval | None = None
    tau2: float = math.nan
    i2: float = math.nan
    q: float = math.nan
    pvalue: float = math.nan
    scale: str
    confidence_level: float
    description: str
    about: str

    def plot(self, ax: Any = None) -> SubgroupDisplay:
        """Draw a forest plot, with the pooled value and the prediction interval.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; a new figure by default.

        Returns
        -------
        SubgroupDisplay
        """
        counts = [format_count(n, "row") for n in self.n_samples]
        if self.n_events is not None:
            pairs = zip(counts, self.n_events, strict=True)
            counts = [f"{rows}, {format_count(n, 'event')}" for rows, n in pairs]
        return SubgroupDisplay(
            labels=[f"{a} ({b})" for a, b in zip(self.levels, counts, strict=True)],
            estimates=self.estimates,
            confidence_intervals=self.confidence_intervals,
            pooled=self.pooled,
            pooled_interval=self.pooled_interval,
            prediction_interval=self.prediction_interval,
            reference=self.target,
            metric=f"{self.metric} ({format_level(self.confidence_level)} intervals)",
        ).plot(ax)

    def _title(self) -> str:
        return f"{self.model} by subgroup: {self._metric_label}"

    def _facts(self) -> list[tuple[str, str]]:
        facts, level = [], self.confidence_level
        if self.pooled_interval is not None:
            pooled = format_estimate(self.pooled, self.pooled_interval, level)
            levels = format_count(int(self.in_pool.sum()), "level")
            facts.append(("pooled", f"{pooled}, by random effects over {levels}"))
            if self.prediction_interval is not None:
                ends = format_interval(self.prediction_interval)
                facts.append(
                    ("new level", f"{format_level(level)} prediction interval {ends}")
                )
            scale = "" if self.scale == "linear" else f" ({self.scale} scale)"
            spread = (
                f"tau² {self.tau2:.3g}{scale}, I² {self.i2:.0%}, Q {self.q:.3g}, "
                f"p = {self.pvalue:.2g}"
            )
            facts.append(("variation", spread))
        return [*facts, ("method", self.description), ("about", self.about)]

    def _counts(self) -> dict[str, np.ndarray]:
        events = {} if self.n_events is None else {"n_events": self.n_events}
        return {"n_samples": self.n_samples} | events

    def _table(self) -> list[list[str]]:
        counts = list(self._counts().values())
        level = f"{format_level(self.confidence_level)} CI"
        return [["level", *["rows", "events"][: len(counts)], "estimate", level]] + [
            [
                str(name),
                *(f"{count[index]:,}" for count in counts),
                format_number(self.estimates[index]).replace("nan", "undefined"),
                format_ends(*self.confidence_intervals[index]),
            ]
            for index, name in enumerate(self.levels)
        ]

    def _columns(self) -> dict[str, Any]:
        return {
            "level": list(self.levels),
            **self._counts(),
            "estimate": self.estimates,
            "ci_low": self.confidence_intervals[:, 0],
            "ci_high": self.confidence_intervals[:, 1],
            "in_pool": self.in_pool,
        }
