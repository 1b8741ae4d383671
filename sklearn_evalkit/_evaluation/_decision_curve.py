"""Whether acting on a model's risks does more good than treating all, or none."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from .._notes import gather_notes
from .._predictions import Metric, PredictionRecord
from .._predictions._holder import Predictions
from .._uncertainty import should_pool, with_estimand
from .._utils._result import Result, format_level, format_number
from .._utils._validation import check_fraction
from ..metrics import get_scorer
from ..plot import DecisionCurveDisplay
from ..stats import _risk
from ..stats._interval_result import DEGENERATE
from ._risks import (
    counted,
    format_ends,
    label_of,
    pooled_estimate,
    quantity_of,
    require_both_classes,
    risk_code,
    stored_values,
)

_EVERY_PERCENT = np.arange(1, 100) / 100
_SHOWN = (0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 0.9)
_FEW_TREATED = 10


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class DecisionCurveResult(Result):
    """The net benefit of treating the rows whose risk reaches each threshold.

    Net benefit is the share of true positives among all rows, less that of false
    positives times the odds of the threshold. Treating no one has a net benefit of 0.

    Attributes
    ----------
    thresholds : ndarray of shape (n_thresholds,)
        The risks at or above which a row is treated.
    models : tuple of str
        The models' names.
    net_benefit : ndarray of shape (n_models, n_thresholds)
        Each model's net benefit.
    confidence_intervals : ndarray of shape (n_models, n_thresholds, 2)
        Its pointwise intervals; NaN where there are none.
    treat_all : ndarray of shape (n_thresholds,)
        The net benefit of treating everyone.
    interventions_avoided : ndarray of shape (n_models, n_thresholds)
        The net number of treatments saved for each row, against treating everyone.
    pos_label : object
        The class whose risk this is.
    confidence_level : float
        The level of the intervals.
    description : str
        The method and its splits, in words.
    about : str
        Whether the numbers are about fitted models, or about their learners.
    notes : tuple of str
        What to keep in mind when reading the numbers.

    Examples
    --------
    >>> from sklearn_evalkit import Evaluation
    >>> y, risk = [0, 0, 0, 1, 1], [0.1, 0.3, 0.6, 0.7, 0.9]
    >>> runs = Evaluation.from_predictions(y, {"model": risk})
    >>> curve = runs.decision_curve([0.2, 0.5])
    >>> curve.net_benefit, curve.treat_all
    (array([[0.3, 0.2]]), array([ 0.25, -0.2 ]))
    """

    thresholds: np.ndarray
    models: tuple[str, ...]
    net_benefit: np.ndarray
    confidence_intervals: np.ndarray
    treat_all: np.ndarray
    interventions_avoided: np.ndarray
    pos_label: Any
    confidence_level: float
    description: str
    about: str

    def plot(self, ax: Any = None) -> DecisionCurveDisplay:
        """Draw each model's curve and band, with treating all and treating none.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; a new figure by default.

        Returns
        -------
        DecisionCurveDisplay
        """
        return DecisionCurveDisplay(
            thresholds=self.thresholds,
            models=self.models,
            net_benefit=self.net_benefit,
            treat_all=self.treat_all,
            confidence_intervals=self.confidence_intervals,
        ).plot(ax)

    def _title(self) -> str:
        return f"Decision curve: {quantity_of(self.pos_label)}"

    def _facts(self) -> list[tuple[str, str]]:
        facts = [("method", self.description), ("about", self.about)]
        if (n_shown := len(self._shown())) < (n := len(self.thresholds)):
            facts.append(
                ("shown", f"{n_shown} of {n:,} thresholds; to_frame() has all")
            )
        return facts

    def _shown(self) -> np.ndarray:
        n = len(self.thresholds)
        if np.array_equal(self.thresholds, _EVERY_PERCENT):
            return np.flatnonzero(np.isin(self.thresholds, _SHOWN))
        return np.linspace(0, n - 1, min(n, len(_SHOWN))).round().astype(int)

    def _table(self) -> list[list[str]]:
        level = f"{format_level(self.confidence_level)} CI"
        rows = [["threshold", "treat all", "model", "net benefit", level, "avoided"]]
        for at in self._shown():
            lead = [f"{self.thresholds[at]:.4g}", format_number(self.treat_all[at])]
            for index, model in enumerate(self.models):
                cells = [
                    format_number(self.net_benefit[index, at]),
                    format_ends(*self.confidence_intervals[index, at]),
                    format_number(self.interventions_avoided[index, at]),
                ]
                rows.append([*(["", ""] if index else lead), model, *cells])
        return rows

    def _columns(self) -> dict[str, Any]:
        return {
            "model": [name for name in self.models for _ in self.thresholds],
            "threshold": np.tile(self.thresholds, len(self.models)),
            "net_benefit": self.net_benefit.ravel(),
            "ci_low": self.confidence_intervals[..., 0].ravel(),
            "ci_high": self.confidence_intervals[..., 1].ravel(),
            "treat_all": np.tile(self.treat_all, len(self.models)),
            "interventions_avoided": self.interventions_avoided.ravel(),
        }


def decision_curve(
    runs: Predictions,
    thresholds: ArrayLike | None,
    estimand: str,
    confidence_level: float,
) -> DecisionCurveResult:
    level = check_fraction("confidence_level", confidence_level)
    at = _EVERY_PERCENT if thresholds is None else thresholds
    at = _risk.check_thresholds("thresholds", at)
    usable = runs.estimable()
    code, *_ = [risk_code(runs, name, "A decision curve") for name in usable]
    label, first = label_of(runs, code), runs.records[usable[0]]
    event = runs.data.targets[first.held_out().rows] == code
    require_both_classes(event, label, "A decision curve")

    def metric_at(threshold: float) -> Metric:
        scorer = get_scorer("net_benefit", threshold=threshold, pos_label=label)
        return counted(runs.metric(usable[0], scorer), estimand)

    # At even odds, treating all gains the prevalence and loses the rest.
    even = metric_at(0.5)
    everyone = pooled_estimate(
        _treating_all(runs, usable[0]), usable[0], even, interval=None
    )
    prevalence = (1 + everyone.estimate) / 2
    treat_all = prevalence - (1 - prevalence) * at / (1 - at)

    is_plain = runs.data.groups is None and even.weights is None
    is_plain = is_plain and runs.on_one_test_set and runs.plan.is_holdout
    values = np.full((len(runs.models), len(at), 3), np.nan)
    by_threshold: dict[str, list[str]] = {}
    notes = runs.failure_notes() + _pooling_notes(runs, even, estimand)
    for name in usable:
        tested = runs.records[name].held_out()
        risk, lines = (
            stored_values(tested.responses, code),
            values[runs.models.index(name)],
        )
        notes += _few_treated(name, tested.rows, risk, at)
        if is_plain and runs.plan.times is None:
            lines[:] = _of_independent_rows(event, risk, at, level)
            continue
        for line, threshold in zip(lines, at, strict=True):
            found = pooled_estimate(
                runs, name, metric_at(threshold), confidence_level=level
            )
            line[:] = found.estimate, *(found.confidence_interval or (np.nan, np.nan))
            own = by_threshold.setdefault(f"threshold {threshold:g}", [])
            own += (note for note in found.notes if note != DEGENERATE)
    notes += gather_notes(by_threshold)
    return DecisionCurveResult(
        thresholds=at,
        models=runs.models,
        net_benefit=values[..., 0],
        confidence_intervals=values[..., 1:],
        treat_all=treat_all,
        interventions_avoided=_risk.interventions_avoided(
            values[..., 0], treat_all, at
        ),
        pos_label=label,
        confidence_level=level,
        description=everyone.description,
        about=runs.about,
        notes=tuple(notes),
    )


def _treating_all(runs: Predictions, model: str) -> Predictions:
    """A model that is sure of the event, to be averaged as the others are."""

    def sure(record: PredictionRecord) -> PredictionRecord:
        ones = np.broadcast_to(1.0, record.responses["predict_proba"].shape)
        return record.replace(responses={"predict_proba": ones})

    full = {model: sure(runs.full[model])} if runs.full else {}
    return replace(runs, records={model: sure(runs.records[model])}, full=full)


def _pooling_notes(runs: Predictions, metric: Metric, estimand: str) -> list[str]:
    """A note where the other questions' mean over folds gives another net benefit."""
    plan, asked = runs.plan, replace(metric, estimand=estimand)
    if not plan.design.partitions or should_pool(plan, asked):
        return []
    weights = None if metric.weights is None else metric.weights[plan.test_rows]
    sizes = np.bincount(plan.split_of_row, weights)
    if np.ptp(sizes) <= 1.001 * sizes.sum() / len(plan.test_rows):  # by one row
        return []
    fix = "method=CVMethod(pooled=True)"
    if should_pool(plan, with_estimand(metric, "rows")):
        fix = 'estimand="rows"'
    return [
        "The folds differ in size, and are pooled here. After at_threshold each fold "
        f"counts equally, so the net benefit differs unless you pass {fix}."
    ]


def _of_independent_rows(
    event: np.ndarray, risk: np.ndarray, thresholds: np.ndarray, level: float
) -> np.ndarray:
    """The net benefit and its t interval, for all the thresholds in one pass."""
    n = len(risk)
    benefit, variance = _risk.net_benefit_curve(event, risk, np.ones(n), thresholds)
    margin = stdtrit(n - 1, (1 + level) / 2) * np.sqrt(variance / (n - 1))
    return np.column_stack([benefit, benefit - margin, benefit + margin])


def _few_treated(
    model: str, rows: np.ndarray, risk: np.ndarray, thresholds: np.ndarray
) -> list[str]:
    """A note on where the intervals rest on a handful of rows."""
    count = min(
        round(_FEW_TREATED * len(rows) / np.count_nonzero(np.bincount(rows))), len(rows)
    )
    limit = np.partition(risk, -count)[-count]
    if thresholds.max() <= limit:
        return []
    return [
        f"Above a threshold of {limit:.2g}, {model} treats fewer than {_FEW_TREATED} "
        "rows, and its intervals are too narrow."
    ]
