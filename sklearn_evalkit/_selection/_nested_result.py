"""The result of nested cross-validation."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._estimation import ErrorEstimateResult
from .._notes import selection as notes
from .._predictions import Metric
from .._utils._result import ConfidenceInterval, MetricResult, format_number
from ..plot._nested_scores import NestedScoresDisplay
from ..stats._interval_result import format_estimate
from ._space import brief, is_number

_UNUSED = "(not set)"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class NestedCVResult(MetricResult):
    """What :class:`NestedCV` found for one metric.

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
    estimate : float
        The score of the search's winners on the outer test sets.
    confidence_interval : (low, high) or None
        Its interval, as :class:`ErrorEstimator` makes it for these splits.
    confidence_level : float
        The level of the interval.
    inner_estimate : float or None
        The mean of the winners' scores inside the search. None if the search did not
        measure this metric, or if it is a total that grows with the number of rows.
    optimism : float or None
        By how much `inner_estimate` is better than `estimate`. It can be negative,
        since the inner fits have fewer rows to learn from.
    outer_scores : ndarray of shape (n_splits,) or None
        Each outer split's test score; NaN where the search failed. None where single
        splits cannot be scored, as for F under leave-one-out.
    inner_scores : ndarray of shape (n_splits,) or None
        Each winner's score inside its search.
    chosen_params : tuple of dict
        The parameters chosen in each outer split; None where the search failed.
    stability : float
        The share of the outer splits that made the most common choice.
    param_stability : dict of str to float
        The same for each parameter alone.
    description : str
        The outer splits, in words.
    n_failed : int
        The number of searches that failed under ``error_score=np.nan``.
    notes : tuple of str
        What to keep in mind when reading the numbers.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> from sklearn_evalkit import ModelSelector, NestedCV
    >>> search = ModelSelector(Ridge(), {"alpha": [0.1, 10]}, cv=3)
    >>> NestedCV(search, cv=3).fit(*load_diabetes(return_X_y=True)).result_.stability
    1.0
    """

    estimate: float
    confidence_interval: ConfidenceInterval | None
    confidence_level: float
    inner_estimate: float | None
    optimism: float | None
    outer_scores: np.ndarray | None
    inner_scores: np.ndarray | None
    chosen_params: tuple[dict[str, Any] | None, ...]
    stability: float
    param_stability: dict[str, float]
    description: str
    n_failed: int

    def plot(self, ax: Any = None) -> NestedScoresDisplay:
        """Draw each split's inner score against its outer score.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; a new figure by default.

        Returns
        -------
        NestedScoresDisplay
        """
        if self.inner_scores is None or self.outer_scores is None:
            raise ValueError(
                f"The plot needs an inner and an outer {self.metric} for each split. "
                "Use a metric that the search measures too, and outer folds of several "
                "rows."
            )
        return NestedScoresDisplay(
            inner_scores=self.inner_scores,
            outer_scores=self.outer_scores,
            estimate=self.estimate,
            confidence_interval=self.confidence_interval,
            score_name=self.metric,
        ).plot(ax)

    def _title(self) -> str:
        return f"Nested estimate of {self._metric_label}"

    def _facts(self) -> list[tuple[str, str]]:
        answer = format_estimate(
            self.estimate, self.confidence_interval, self.confidence_level
        )
        facts = [("estimate", answer)]
        if self.inner_estimate is not None and self.optimism is not None:
            inner, optimism = map(format_number, (self.inner_estimate, self.optimism))
            facts.append(("inner", f"{inner}, optimism {optimism}"))
        n_choices = sum(params is not None for params in self.chosen_params)
        agreed = f"{round(self.stability * n_choices)} of {n_choices}"
        return [
            *facts,
            ("outer", self.description),
            ("stability", f"the most common choice won {agreed} searches"),
        ]

    def _table(self) -> list[list[str]]:
        rows = []
        for name, values in _values_by_name(self.chosen_params).items():
            counts = Counter(values).most_common()
            cells = [f"{brief(value)} ({count})" for value, count in counts[:3]]
            more = [f"and {len(counts) - 3} more"] if len(counts) > 3 else []
            rows.append([name, ", ".join(cells + more)])
        return [["parameter", "values chosen (times)"], *rows] if rows else []

    def _columns(self) -> dict[str, Any]:
        chosen = [params or {} for params in self.chosen_params]
        columns: dict[str, Any] = {"split": np.arange(len(chosen))}
        scores = {"inner_score": self.inner_scores, "outer_score": self.outer_scores}
        columns |= {name: value for name, value in scores.items() if value is not None}
        return columns | {
            f"param_{name}": [params.get(name) for params in chosen]
            for name in self.param_stability
        }


def _values_by_name(chosen: Sequence[dict[str, Any] | None]) -> dict[str, list[Any]]:
    """Each parameter's value in each search, in a form that can be counted."""
    succeeded = [params for params in chosen if params is not None]

    def countable(value: Any) -> Any:
        return value if is_number(value) else brief(value)

    names = sorted({name for params in succeeded for name in params})
    return {
        n: [countable(params.get(n, _UNUSED)) for params in succeeded] for n in names
    }


def _modal_share(values: Sequence[Any]) -> float:
    return max(Counter(values).values()) / len(values) if values else 1.0


def nested_result(
    metric: Metric,
    outer: ErrorEstimateResult,
    inner: np.ndarray | None,
    chosen: Sequence[dict[str, Any] | None],
) -> NestedCVResult:
    """Put the inner scores and the choices beside the outer estimate."""
    inner_estimate = optimism = None
    remarks = outer.notes
    if metric.grows_with_rows:
        remarks += (notes.inner_score_is_a_sum(metric.name),)
    elif inner is not None and np.isfinite(inner).any():
        inner_estimate = float(inner[np.isfinite(inner)].mean())
        optimism = float(
            metric.signed_score(inner_estimate) - metric.signed_score(outer.estimate)
        )
    else:
        remarks += (notes.inner_score_not_measured(outer.metric),)
    values = _values_by_name(chosen)
    return NestedCVResult(
        **metric.result_fields,
        estimate=outer.estimate,
        confidence_interval=outer.confidence_interval,
        confidence_level=outer.confidence_level,
        inner_estimate=inner_estimate,
        optimism=optimism,
        outer_scores=outer.split_scores,
        inner_scores=None if inner_estimate is None else inner,
        chosen_params=tuple(chosen),
        stability=_modal_share(list(zip(*values.values(), strict=True))),
        param_stability={
            name: _modal_share(chosen_values) for name, chosen_values in values.items()
        },
        description=outer.description,
        n_failed=outer.n_failed,
        notes=remarks,
    )
