"""The results of the two audits."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._utils._result import (
    MetricResult,
    format_count,
    format_level,
    format_metric,
    format_number,
)
from ..plot import AuditDisplay

_RATES = {
    "type_i_error": "Type I error",
    "type_ii_error": "Type II error",
    "replicability": "replicability",
}
_ERRORS = {"bias": "bias", "variance": "variance", "rmse": "RMSE"}
_INTERVALS = {"coverage": "coverage", "mean_coverage": "of mean", "width": "width"}
_SE_NOTE = "Monte Carlo standard errors in brackets"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class _AuditResult(MetricResult):
    """Figures with one value, and one standard error, for each method."""

    methods: tuple[str, ...]
    n_samples: int
    n_datasets: int
    source: str
    warning_rate: np.ndarray
    n_refused: np.ndarray

    def _figures(self) -> dict[str, str]:
        """The fields that were measured, with their labels."""
        raise NotImplementedError

    def _data_fact(self) -> tuple[str, str]:
        count = format_count(self.n_datasets, "data set")
        return "data", f"{count} of {self.n_samples:,} rows from {self.source}"

    def _cells(self, name: str) -> list[str]:
        cells = []
        for value, error in zip(*self._with_error(name), strict=True):
            if math.isnan(value):
                cells.append("-")
            elif is_share(name):
                cells.append(f"{value:.1%} ({100 * error:.1f})")
            else:
                # The standard error keeps one digit, or two if it starts with 1 or 2.
                digits = max(0, -math.floor(math.log10(error / 3))) if error else 3
                cells.append(f"{value:.{digits}f} ({error:.{digits}f})")
        return cells

    def _with_error(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return getattr(self, name), getattr(self, f"{name}_se")

    def _text_table(self, figures: dict[str, str]) -> list[tuple[str, ...]]:
        columns = [["method", *self.methods]]
        columns += [[label, *self._cells(name)] for name, label in figures.items()]
        if self.warning_rate.any():
            columns.append(["warned", *(f"{rate:.0%}" for rate in self.warning_rate)])
        return list(zip(*columns, strict=True))

    def _columns(self) -> dict[str, Any]:
        names = [name + end for name in self._figures() for end in ("", "_se")]
        names += ["warning_rate", "n_refused"]
        return {"method": self.methods} | {name: getattr(self, name) for name in names}

    def _display(self, figures: dict[str, str], **labels: Any) -> AuditDisplay:
        values, errors = zip(*map(self._with_error, figures), strict=True)
        return AuditDisplay(
            labels=self.methods,
            names=list(figures.values()),
            values=values,
            standard_errors=errors,
            **labels,
        )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ComparisonAuditResult(_AuditResult):
    """What :func:`audit_test` found.

    Attributes
    ----------
    methods : tuple of str
        The tests, in the order of every array's first axis.
    type_i_error : ndarray of shape (n_methods,) or None
        The share of true null hypotheses rejected; of two nulls, the higher share.
    type_ii_error : ndarray of shape (n_methods,) or None
        The share of comparisons of the two models that found no difference. The power
        is one minus it.
    replicability : ndarray of shape (n_methods,) or None
        The chance that two runs on the same data agree on whether to reject.
    type_i_error_se, type_ii_error_se, replicability_se : ndarray or None
        Their Monte Carlo standard errors.
    true_difference, true_difference_se : float or None
        The mean of a − b on new rows, and its Monte Carlo standard error. Of a metric
        that is best at `target`, a and b are the distances from it, as in the tests.
    null_pvalues : ndarray of shape (n_methods, n_nulls, n_datasets) or None
        The p-values of the first run under each null. NaN marks a refusal.
    pvalues : ndarray of shape (n_methods, n_datasets, n_runs) or None
        The p-values of the comparisons of the two models.
    warning_rate : ndarray of shape (n_methods,)
        The share of runs that raised a `ReliabilityWarning`.
    n_refused : ndarray of shape (n_methods,)
        The number of data sets that the test refused, which are left out.
    metric : str
        The metric.
    greater_is_better : bool or None
        Its direction; None if it is best at `target`.
    pos_label : object or None
        The positive class, if the metric has one.
    target : float or None
        The value at which the metric is best, if it has no direction.
    alpha : float
        The significance level.
    n_samples, n_datasets : int
        The size and the number of the data sets.
    source : str
        Where they came from.
    notes : tuple of str
        What to keep in mind when reading the numbers.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn_evalkit.simulation import GaussianClasses, audit_test
    >>> audit_test(
    ...     GaussianNB(), DummyClassifier(), source=GaussianClasses(distance=4),
    ...     n_samples=100, method="mcnemar", null=None, n_datasets=5, random_state=0,
    ... ).type_ii_error
    array([0.])
    """

    alpha: float
    type_i_error: np.ndarray | None = None
    type_i_error_se: np.ndarray | None = None
    type_ii_error: np.ndarray | None = None
    type_ii_error_se: np.ndarray | None = None
    replicability: np.ndarray | None = None
    replicability_se: np.ndarray | None = None
    true_difference: float | None = None
    true_difference_se: float | None = None
    null_pvalues: np.ndarray | None = None
    pvalues: np.ndarray | None = None

    def plot(self, ax: Any = None) -> AuditDisplay:
        """Draw each test's error rates and replicability.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; a new figure by default.

        Returns
        -------
        AuditDisplay
        """
        return self._display(
            self._figures(),
            bounds=(0, 1),
            reference=self.alpha,
            reference_label=f"alpha = {self.alpha:g}",
            value_label="Probability",
        ).plot(ax)

    def _figures(self) -> dict[str, str]:
        return {k: text for k, text in _RATES.items() if getattr(self, k) is not None}

    def _title(self) -> str:
        title = f"Audit of tests of {self.metric} at alpha = {self.alpha:g}"
        return format_metric(title, None, self.pos_label)

    def _facts(self) -> list[tuple[str, str]]:
        facts = [self._data_fact()]
        if self.true_difference is not None:
            facts.append(("true a - b", format_number(self.true_difference)))
        return [*facts, ("table", _SE_NOTE)]

    def _table(self) -> list[tuple[str, ...]]:
        return self._text_table(self._figures())


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class EstimatorAuditResult(_AuditResult):
    """What :func:`audit_estimator` found.

    Attributes
    ----------
    methods : tuple of str
        The methods, in the order of every array's first axis.
    bias, variance, rmse : ndarray of shape (n_methods,)
        The mean, the variance and the root mean square of the estimate less the truth,
        so that ``rmse**2 == bias**2 + variance``.
    coverage : ndarray of shape (n_methods,)
        The share of intervals that hold the true score of their own data set's model.
        NaN for a method without intervals.
    mean_coverage : ndarray of shape (n_methods,)
        The share that hold the mean of the true scores over all data sets.
    width : ndarray of shape (n_methods,)
        The mean width of the intervals.
    bias_se, variance_se, rmse_se, coverage_se, mean_coverage_se, width_se : ndarray
        Their Monte Carlo standard errors.
    true_scores : ndarray of shape (n_datasets,)
        The score on new rows of the model fitted on each data set.
    estimates : ndarray of shape (n_methods, n_datasets)
        The estimates. NaN marks a refusal.
    confidence_intervals : ndarray of shape (n_methods, n_datasets, 2)
        Their intervals; NaN where there is none.
    warning_rate : ndarray of shape (n_methods,)
        The share of estimates that came with a `ReliabilityWarning`.
    n_refused : ndarray of shape (n_methods,)
        The number of data sets that the method refused, which are left out.
    metric : str
        The metric, in whose units the numbers are.
    greater_is_better : bool or None
        Its direction; None if it is best at `target`.
    pos_label : object or None
        The positive class, if the metric has one.
    target : float or None
        The value at which the metric is best, if it has no direction.
    confidence_level : float
        The level of the intervals.
    n_samples, n_datasets : int
        The size and the number of the data sets.
    source : str
        Where they came from.
    notes : tuple of str
        What to keep in mind when reading the numbers.

    Examples
    --------
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from sklearn_evalkit.simulation import GaussianClasses, audit_estimator
    >>> audit_estimator(
    ...     KNeighborsClassifier(1), source=GaussianClasses(distance=0), n_samples=20,
    ...     method="resubstitution", n_datasets=3, random_state=0,
    ... ).bias.round(1)
    array([-0.5])
    """

    confidence_level: float
    bias: np.ndarray
    bias_se: np.ndarray
    variance: np.ndarray
    variance_se: np.ndarray
    rmse: np.ndarray
    rmse_se: np.ndarray
    coverage: np.ndarray
    coverage_se: np.ndarray
    mean_coverage: np.ndarray
    mean_coverage_se: np.ndarray
    width: np.ndarray
    width_se: np.ndarray
    true_scores: np.ndarray
    estimates: np.ndarray
    confidence_intervals: np.ndarray

    def plot(self, ax: Any = None) -> AuditDisplay:
        """Draw each method's bias and RMSE.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; a new figure by default.

        Returns
        -------
        AuditDisplay
        """
        return self._display(
            {"bias": "bias", "rmse": "RMSE"},
            reference=0,
            value_label=f"Estimate − truth, in {self._metric_label}",
        ).plot(ax)

    def plot_coverage(self, ax: Any = None) -> AuditDisplay:
        """Draw how often each method's interval holds the truth.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; a new figure by default.

        Returns
        -------
        AuditDisplay
        """
        if np.isnan(self.coverage).all():
            raise ValueError("None of these methods gave an interval. Use plot().")
        return self._display(
            {"coverage": "this model's score", "mean_coverage": "mean score"},
            bounds=(0, 1),
            reference=self.confidence_level,
            reference_label=f"nominal {format_level(self.confidence_level)}",
            value_label=f"Coverage of the true {self.metric}",
        ).plot(ax)

    def _figures(self) -> dict[str, str]:
        return _ERRORS | _INTERVALS

    def _title(self) -> str:
        return f"Audit of estimates of {self._metric_label}"

    def _facts(self) -> list[tuple[str, str]]:
        mean, spread = np.nanmean(self.true_scores), np.nanstd(self.true_scores)
        truth = (
            f"mean {format_number(mean)}, standard deviation {format_number(spread)}"
        )
        level = format_level(self.confidence_level)
        table = f"estimate less truth, and {level} intervals; {_SE_NOTE}"
        return [self._data_fact(), ("truth", truth), ("table", table)]

    def _table(self) -> list[tuple[str, ...]]:
        shown = ("bias", "rmse", "coverage", "width")
        return self._text_table({name: self._figures()[name] for name in shown})


def is_share(name: str) -> bool:
    return name in _RATES or name.endswith("coverage")
