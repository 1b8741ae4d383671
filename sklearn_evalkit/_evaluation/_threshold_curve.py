"""How a model's rates and costs change with its threshold."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from .._estimation import ErrorEstimateResult, estimate_metric
from .._notes import gather_notes
from .._notes.thresholds import metric_options
from .._predictions import Metric
from .._predictions._holder import Predictions
from .._uncertainty import HeldOutScore
from .._utils._result import Result, format_level, format_number
from .._utils._validation import check_fraction
from .._utils._warnings import capture_warnings
from ..plot import ThresholdCurveDisplay
from ..stats._arrays import finite_array
from ..stats._risk import check_risks
from ._curves import Sweep, label_metrics, score_counts
from ._risks import format_ends, label_of, require_both_classes
from ._threshold import (
    has_risks,
    lowest_flagged,
    positive_scores,
    relabel,
    require_scores,
)

_RATES = ("sensitivity", "specificity", "ppv")
_N_THRESHOLDS, _N_SHOWN = 100, 9


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ThresholdCurveResult(Result):
    """Metrics of one model's labels, at each of several thresholds.

    The intervals hold for each threshold alone. The best point on the curve looks
    better than it is: :meth:`Evaluation.tune_threshold` allows for the choice.

    Attributes
    ----------
    thresholds : ndarray of shape (n_thresholds,)
        The scores at or above which a row is labelled positive.
    metrics : tuple of str
        The metrics' names.
    estimates : ndarray of shape (n_thresholds, n_metrics)
        NaN where a metric is undefined, as precision is with no row labelled positive.
    confidence_intervals : ndarray of shape (n_thresholds, n_metrics, 2)
        Their intervals; NaN where there are none.
    model : str
        The model's name.
    pos_label : object
        The positive class.
    confidence_level : float
        The level of the intervals.
    description : str
        The method and its splits, in words.
    about : str
        Whether the numbers describe a fitted model, or its learning algorithm.
    notes : tuple of str
        What to keep in mind when reading the numbers.

    Examples
    --------
    >>> from sklearn_evalkit import Evaluation
    >>> y, risk = [0, 0, 0, 0, 1, 1], [0.1, 0.2, 0.4, 0.6, 0.5, 0.9]
    >>> runs = Evaluation.from_predictions(y, {"model": risk})
    >>> runs.threshold_curve(["recall", "precision"], thresholds=[0.3, 0.7]).estimates
    array([[1. , 0.5],
           [0.5, 1. ]])
    """

    thresholds: np.ndarray
    metrics: tuple[str, ...]
    estimates: np.ndarray
    confidence_intervals: np.ndarray
    model: str
    pos_label: Any
    confidence_level: float
    description: str
    about: str
    _chosen: float | None = None

    def plot(self, ax: Any = None) -> ThresholdCurveDisplay:
        """Draw each metric against the threshold, with its band.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; a new figure by default.

        Returns
        -------
        ThresholdCurveDisplay
        """
        return ThresholdCurveDisplay(
            thresholds=self.thresholds,
            metrics=self.metrics,
            estimates=self.estimates,
            confidence_intervals=self.confidence_intervals,
            chosen=self._chosen,
            title=self.model,
        ).plot(ax)

    def _title(self) -> str:
        return f"Threshold curve of {self.model}, positive class {self.pos_label!r}"

    def _facts(self) -> list[tuple[str, str]]:
        facts = [("method", self.description), ("about", self.about)]
        shown = f"estimates with {format_level(self.confidence_level)} intervals"
        if (n := len(self.thresholds)) > _N_SHOWN:
            shown += f", at {_N_SHOWN} of {n:,} thresholds; to_frame() has all"
        return [*facts, ("shown", shown)]

    def _table(self) -> list[list[str]]:
        n = len(self.thresholds)
        shown = (
            range(n)
            if n <= _N_SHOWN
            else np.arange(1, _N_SHOWN + 1) * n // (_N_SHOWN + 1)
        )
        rows = [["threshold", *self.metrics]]
        for at in shown:
            cells = zip(self.estimates[at], self.confidence_intervals[at], strict=True)
            rows.append(
                [f"{self.thresholds[at]:.4g}", *(_cell(*cell) for cell in cells)]
            )
        return rows

    def _columns(self) -> dict[str, Any]:
        return {
            "threshold": np.repeat(self.thresholds, len(self.metrics)),
            "metric": list(self.metrics) * len(self.thresholds),
            "estimate": self.estimates.ravel(),
            "ci_low": self.confidence_intervals[..., 0].ravel(),
            "ci_high": self.confidence_intervals[..., 1].ravel(),
        }


def _cell(estimate: float, ends: np.ndarray) -> str:
    if np.isnan(estimate):
        return "undefined"
    if np.isnan(ends[0]):
        return format_number(estimate)
    return f"{estimate:.3g} {format_ends(*(float(f'{end:.3g}') for end in ends))}"


def threshold_curve(
    runs: Predictions,
    scoring: Any,
    model: str | None,
    thresholds: Any,
    confidence_level: float,
) -> ThresholdCurveResult:
    level = check_fraction("confidence_level", confidence_level)
    name, code = runs.pick(model), runs.positive_code("A threshold curve")
    if scoring is None:
        scoring = _default_metrics(runs)
    runs.record(name).require_a_success()
    require_scores(runs, name, "A threshold curve")
    metrics = label_metrics(runs, name, code, scoring)
    tested, label = runs.records[name].held_out_of_all_runs(), label_of(runs, code)
    require_both_classes(
        runs.data.targets[tested.rows] == code, label, "A threshold curve"
    )
    if thresholds is None:
        thresholds = _round_numbers(positive_scores(tested.responses, code))
    check = check_risks if has_risks(runs, name) else finite_array
    at = check("thresholds", np.atleast_1d(thresholds))

    def estimate_at(metric: Metric, threshold: float) -> ErrorEstimateResult:
        cut = lowest_flagged(runs, name, threshold)
        labelled = relabel(runs.only(name), name, code, lambda rows: cut)
        with capture_warnings():
            return estimate_metric(labelled, name, metric, confidence_level=level)

    sweep = Sweep(runs, name, code, at, metrics[0].weights)
    curves = {
        metric.name: sweep.curve(
            partial(score_counts, metric, code) if metric.formula else None,
            partial(estimate_at, metric),
            HeldOutScore.of(runs.records[name], metric).pooled,
            level,
        )
        for metric in metrics
    }
    values = np.stack([curve.values for curve in curves.values()], axis=1)
    low, high = np.transpose([metric.bounds for metric in metrics])[..., None]
    notes = [metric_options(m.name, m.options) for m in metrics if m.options]
    return ThresholdCurveResult(
        thresholds=at,
        metrics=tuple(curves),
        estimates=values[..., 0],
        confidence_intervals=values[..., 1:].clip(low, high),
        model=name,
        pos_label=label,
        confidence_level=level,
        description=min(
            filter(None, (c.description for c in curves.values())), key=len, default=""
        ),
        about=runs.about,
        notes=(*notes, *gather_notes({k: curve.notes for k, curve in curves.items()})),
        _chosen=None if runs.rule is None else runs.rule.thresholds.get(name),
    )


def _default_metrics(runs: Predictions) -> list[str]:
    rule = runs.rule
    return list(_RATES) if rule is None or rule.scorer is None else rule.summary_metrics


def _round_numbers(scores: np.ndarray) -> np.ndarray:
    """Up to 100 evenly spaced thresholds across the scores, such as 0.01, 0.02."""
    low, high = scores.min(), scores.max()
    if low == high:
        return np.array([high])
    exponent = int(np.floor(np.log10((high - low) / _N_THRESHOLDS)))
    steps = (factor * 10.0**exponent for factor in (1, 2, 5, 10))
    step = next(step for step in steps if step * _N_THRESHOLDS >= high - low)
    multiples = np.arange(np.floor(low / step) + 1, np.ceil(high / step))
    return np.round(multiples * step, -exponent)
