"""Whether acting on a model's risks does more good than treating all, or none."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._estimation import ErrorEstimateResult
from .._notes import gather_notes
from .._notes.thresholds import unequal_folds_pooled
from .._predictions import Metric, PredictionRecord
from .._predictions._holder import Predictions
from .._uncertainty import should_pool
from .._utils._result import Result, format_level, format_number
from .._utils._validation import check_fraction
from ..metrics import get_scorer
from ..plot import DecisionCurveDisplay
from ..stats import _risk
from ._curves import Sweep
from ._risks import (
    counted,
    format_ends,
    label_of,
    pooled_estimate,
    quantity_of,
    require_both_classes,
    risk_code,
)
from ._threshold import positive_scores

_EVERY_PERCENT = np.arange(1, 100) / 100
_SHOWN = (0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 0.9)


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
    code = _event_code(runs, usable)
    label, tested = label_of(runs, code), runs.records[usable[0]].held_out_of_all_runs()
    require_both_classes(
        runs.data.targets[tested.rows] == code, label, "A decision curve"
    )

    def metric_at(model: str, threshold: float) -> Metric:
        scorer = get_scorer("net_benefit", threshold=threshold, pos_label=label)
        return counted(runs.metric(model, scorer), estimand)

    def estimate_at(model: str, threshold: float) -> ErrorEstimateResult:
        metric = metric_at(model, threshold)
        return pooled_estimate(runs, model, metric, confidence_level=level)

    values = np.full((len(runs.models), len(at), 3), np.nan)
    treat_all = np.full(values.shape[:2], np.nan)
    notes = {}
    for name in usable:
        even, index = metric_at(name, 0.5), runs.models.index(name)
        curve = Sweep(runs, name, code, at, even.weights).curve(
            partial(_risk.net_benefit_of_counts, thresholds=at),
            partial(estimate_at, name),
            runs.plan.design.partitions,
            level,
        )
        values[index], notes[name] = curve.values, curve.notes
        _narrow_where_untreated(values[index], at, runs.records[name], code)
        # Each model is set against treating all of its own rows, as fits may fail.
        prevalence = _prevalence(runs, name, code, even)
        treat_all[index] = prevalence - (1 - prevalence) * at / (1 - at)
    fewest_failed = min(usable, key=lambda name: len(runs.records[name].errors))
    return DecisionCurveResult(
        thresholds=at,
        models=runs.models,
        net_benefit=values[..., 0],
        confidence_intervals=values[..., 1:],
        treat_all=treat_all[runs.models.index(fewest_failed)],
        interventions_avoided=_risk.interventions_avoided(
            values[..., 0], treat_all, at
        ),
        pos_label=label,
        confidence_level=level,
        description=curve.description,
        about=runs.about,
        notes=(
            *runs.notes,
            *_pooling_notes(runs, even, estimand),
            *gather_notes(notes),
        ),
    )


def _narrow_where_untreated(
    values: np.ndarray, at: np.ndarray, record: PredictionRecord, code: int
) -> None:
    """Give thresholds that no risk reaches the lower end that `estimate` gives."""
    highest_risk = float(
        positive_scores(record.held_out_of_all_runs().responses, code).max()
    )
    untreated = _risk.lowest_treated(at) > highest_risk
    lowest = -values[untreated, 2] * _risk.harm_in_reach(at[untreated], highest_risk)
    values[untreated, 1] = np.maximum(values[untreated, 1], lowest)


def _event_code(runs: Predictions, models: list[str]) -> int:
    """The class whose risk is meant. A yes-or-no test needs no probabilities."""
    purpose = "A decision curve"
    scored = [m for m in models if runs.records[m].responses.keys() != {"predict"}]
    codes = [risk_code(runs, name, purpose) for name in scored]
    return codes[0] if codes else runs.positive_code(purpose)


def _prevalence(
    runs: Predictions, model: str, code: int, at_even_odds: Metric
) -> float:
    """The share of events, averaged over the splits as the net benefit is."""

    def treat_all(rows: np.ndarray, responses: dict) -> dict[str, np.ndarray]:
        return {
            name: np.broadcast_to(code if name == "predict" else 1.0, values.shape)
            for name, values in responses.items()
        }

    own = runs.only(model)
    everyone = Predictions.of(*(r.map_responses(treat_all) for r in own.all_records))
    # At even odds, treating all gains the prevalence and loses the rest.
    return (
        1 + pooled_estimate(everyone, model, at_even_odds, interval=None).estimate
    ) / 2


def _pooling_notes(runs: Predictions, metric: Metric, estimand: str) -> list[str]:
    """A note where the other questions' mean over folds gives another net benefit."""
    plan, asked = runs.plan, replace(metric, estimand=estimand)
    if not plan.design.partitions or should_pool(plan, asked):
        return []
    weights = None if metric.weights is None else metric.weights[plan.test_rows]
    sizes = np.bincount(plan.split_of_row, weights)
    if np.ptp(sizes) <= 1.001 * sizes.sum() / len(plan.test_rows):  # by one row
        return []
    return [unequal_folds_pooled()]
