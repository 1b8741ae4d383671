"""The result of estimating a model's error."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._utils._result import ConfidenceInterval, MetricResult, format_number
from ..plot._estimates import ErrorEstimateDisplay
from ..plot._over_time import OverTimeDisplay, over_time_display
from ..stats._interval_result import format_estimate
from ..stats._run_variance import format_shares
from ..stats._time_series import Timeline


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ErrorEstimateResult(MetricResult):
    """What :class:`ErrorEstimator` found for one metric.

    Attributes
    ----------
    metric : str
        The metric, in whose units all the numbers are.
    greater_is_better : bool or None
        Its direction.
    pos_label : object or None
        The positive class, if the metric has one.
    target : float or None
        The value at which the metric is best, if it has no direction.
    estimate : float
        The estimate.
    confidence_interval : (low, high) or None
        Its interval. None if none was asked for or the method has no sound one.
    confidence_level : float
        The level of the interval.
    standard_error : float or None
        The standard error behind the interval, where there is one.
    interval_method : str or None
        How the interval was made.
    covers : str or None
        The quantity that the interval is meant to cover.
    method : str
        The name of the method.
    description : str
        The method and its splits, in words.
    split_scores : ndarray of shape (n_splits,) or None
        Each split's test score; for a bootstrap, its out-of-bag score. NaN marks a
        split that was left out, which `notes` explains. None where single splits
        cannot be scored, as for F under leave-one-out.
    apparent : float or None
        The score of the model fitted on all rows, on those rows, if the method has it.
    out_of_bag : float or None
        For a bootstrap, the score on the rows left out. For a mean of row losses it
        is the leave-one-out bootstrap, and otherwise the mean of `split_scores`.
    no_information : float or None
        For a bootstrap, the score if predictions were unrelated to targets.
    n_failed : int
        The number of fits that failed under ``error_score=np.nan``.
    variance_shares : dict or None
        With several runs, the shares of the variance that come from the "items", from
        the "runs", and from "both", which more of either would reduce.
    notes : tuple of str
        What to keep in mind when reading the numbers.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn_evalkit import ErrorEstimator
    >>> estimator = ErrorEstimator(GaussianNB(), method="resubstitution")
    >>> estimator.fit(*load_iris(return_X_y=True)).result_.estimate
    0.04
    """

    estimate: float
    confidence_interval: ConfidenceInterval | None = None
    confidence_level: float
    standard_error: float | None = None
    interval_method: str | None = None
    covers: str | None = None
    method: str
    description: str
    split_scores: np.ndarray | None = None
    apparent: float | None = None
    out_of_bag: float | None = None
    no_information: float | None = None
    n_failed: int = 0
    variance_shares: dict[str, float] | None = None
    _shown_scores: np.ndarray | None = None
    _timeline: Timeline | None = None

    def plot(self, ax: Any = None) -> ErrorEstimateDisplay:
        """Draw the estimate, its interval and the scores of single splits.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; a new figure by default.

        Returns
        -------
        ErrorEstimateDisplay
            Its `from_results` draws several results side by side.
        """
        return ErrorEstimateDisplay.from_results([self], ax=ax)

    def plot_over_time(self, ax: Any = None) -> OverTimeDisplay:
        """Draw the loss over time, for splits that go forward in it.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; a new figure by default.

        Returns
        -------
        OverTimeDisplay
        """
        return over_time_display(
            self._timeline,
            self.confidence_interval,
            self.confidence_level,
            value_label=self._metric_label,
        ).plot(ax)

    def _title(self) -> str:
        return f"Estimate of {self._metric_label}"

    def _facts(self) -> list[tuple[str, str]]:
        answer = format_estimate(
            self.estimate, self.confidence_interval, self.confidence_level
        )
        facts = [("estimate", answer), ("method", self.description)]
        if self.confidence_interval is not None:
            facts.append(("interval", f"{self.interval_method}, for {self.covers}"))
        if self.variance_shares:
            facts.append(("variance", format_shares(self.variance_shares)))
        terms = {
            "apparent": self.apparent,
            "out-of-bag": self.out_of_bag,
            "no-information": self.no_information,
        }
        shown = [f"{k} {format_number(v)}" for k, v in terms.items() if v is not None]
        if shown and self.method != "resubstitution":
            facts.append(("terms", ", ".join(shown)))
        return facts

    def _columns(self) -> dict[str, Any]:
        columns = dict(super()._columns())
        for name in ("split_scores", "variance_shares"):
            columns.pop(name, None)
        return columns
