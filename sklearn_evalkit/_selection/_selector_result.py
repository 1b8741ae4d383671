"""The result of selecting a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._utils._result import ConfidenceInterval, MetricResult, format_number
from .._utils._validation import check_option
from ..plot._selection import SelectionDisplay
from ..stats._interval_result import format_estimate
from ._space import brief, candidate_names, describe, is_number

_RULES = {
    "best": "the best {}",
    "one_se": "the simplest within one standard error of the best {}",
    "refit": "the function given as refit",
}
_MAX_NAMED_CANDIDATES = 12


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ModelSelectionResult(MetricResult):
    """What :class:`ModelSelector` found for one metric.

    Attributes
    ----------
    metric : str
        The metric, in whose units all the numbers are.
    greater_is_better : bool or None
        Its direction; None if it is best at `target`.
    pos_label : object or None
        The positive class, if the metric has one.
    target : float or None
        The value at which the metric is best, if it has no direction.
    estimate : float or None
        The winner's score on new data, corrected for the selection. None where there
        are no held-out predictions to resample, which `notes` explains.
    confidence_interval : (low, high) or None
        The winner's usual interval, shifted by the correction. None wherever
        :class:`ErrorEstimator` gives none.
    confidence_level : float
        The level of the interval.
    best_score : float
        The winner's score in the search, which is optimistic.
    optimism : float or None
        By how much `best_score` is better than `estimate`, in either direction of the
        metric. It is negative if the correction finds the winner better.
    best_params : dict
        The winner's parameters.
    best_index : int
        Its position in ``cv_results_``.
    selected_by : str
        The metric that chose it.
    rule : str
        ``"best"``, ``"one_se"``, or ``"refit"`` if a function chose it.
    one_se_threshold : float or None
        The score one standard error worse than the best, for the metric that selects.
    on_edge : tuple of str
        The winner's parameters that have the lowest or highest of three or more values.
    method : str
        The name of the method that evaluated the candidates.
    description : str
        The method and its splits, in words.
    n_candidates : int
        The number of candidates tried.
    n_failed : int
        How many of them failed under ``error_score=np.nan``.
    notes : tuple of str
        What to keep in mind when reading the numbers.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> from sklearn_evalkit import ModelSelector
    >>> selector = ModelSelector(Ridge(), {"alpha": [1, 10, 100]}, cv=5)
    >>> selector.fit(*load_diabetes(return_X_y=True)).result_.on_edge
    ('alpha',)
    """

    estimate: float | None
    confidence_interval: ConfidenceInterval | None
    confidence_level: float
    best_score: float
    optimism: float | None
    best_params: dict[str, Any]
    best_index: int
    selected_by: str
    rule: str
    one_se_threshold: float | None
    on_edge: tuple[str, ...]
    method: str
    description: str
    n_candidates: int
    n_failed: int
    _search: str
    _candidates: tuple[dict[str, Any], ...]
    _scores: np.ndarray

    def plot(
        self, ax: Any = None, *, param_names: str | Sequence[str] | None = None
    ) -> SelectionDisplay:
        """Draw the candidates' scores, the winner and the one-standard-error band.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; a new figure by default.
        param_names : str, or one or two str, default=None
            The parameters to draw the score over, taking the best over any others. By
            default those that vary; if more than two do, the 12 best candidates are
            listed instead, with the winner.

        Returns
        -------
        SelectionDisplay
        """
        values = self._varied_values()
        scores, winner = self._scores, self.best_index
        threshold, name = self.one_se_threshold, self.metric
        if self.target is not None:
            scores = np.abs(scores - self.target)
            threshold = None if threshold is None else abs(threshold - self.target)
            name = f"distance of {name} from {self.target:g}"
        if param_names is not None:
            names = [param_names] if isinstance(param_names, str) else list(param_names)
            for given in names:
                check_option("param_names", given, values)
            values = {name: values[name] for name in names}
        elif len(values) not in (1, 2):
            order = np.argsort(
                -scores if self.greater_is_better else scores, kind="stable"
            )
            shown = list(dict.fromkeys([*order[:_MAX_NAMED_CANDIDATES], winner]))
            labels = candidate_names([self._candidates[index] for index in shown])
            values = {"candidate": list(labels)}
            scores, winner = scores[shown], shown.index(winner)
        return SelectionDisplay(
            param_values=values,
            scores=scores,
            winner=winner,
            threshold=threshold,
            greater_is_better=bool(self.greater_is_better),
            score_name=name,
        ).plot(ax)

    def _varied_values(self) -> dict[str, list[Any]]:
        """Each candidate's number or label for a parameter; None where it has none."""

        def shown(params: dict[str, Any], name: str) -> Any:
            if name not in params:
                return None
            return params[name] if is_number(params[name]) else brief(params[name])

        names = dict.fromkeys(name for params in self._candidates for name in params)
        values = {name: [shown(p, name) for p in self._candidates] for name in names}
        return {name: own for name, own in values.items() if len(set(own)) > 1}

    def _title(self) -> str:
        return f"Selected model: {self._metric_label}"

    def _facts(self) -> list[tuple[str, str]]:
        facts = [("winner", describe(self.best_params))]
        own = format_number(self.best_score)
        if self.estimate is not None and self.optimism is not None:
            answer = format_estimate(
                self.estimate, self.confidence_interval, self.confidence_level
            )
            facts.append(("estimate", f"{answer}, corrected for the selection"))
            own += f", optimism {format_number(self.optimism)}"
        return [
            *facts,
            ("uncorrected", own),
            (
                "search",
                f"{self._search}, for {_RULES[self.rule].format(self.selected_by)}",
            ),
            ("method", self.description),
        ]

    def _columns(self) -> dict[str, Any]:
        params = {f"param_{name}": [value] for name, value in self.best_params.items()}
        return dict(super()._columns()) | params
