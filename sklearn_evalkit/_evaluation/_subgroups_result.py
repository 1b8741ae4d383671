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
from ..plot._layout import shortened
from ..stats._interval_result import format_estimate
from ._summary_result import format_cells

# Fewer subgroups say too little about a population of centres to print its mean.
FEWEST_CENTRES = 5
_LONGEST_NAME, _MOST_LINES = 36, 40


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SubgroupResult(MetricResult):
    """One metric overall and in each subgroup, with the gaps between subgroups.

    The fields from `in_pool` to `scale` treat the subgroups as a sample of centres.
    They are printed from 5 subgroups on. They are NaN or None for a frame, and where
    subgroups share groups or times.

    Attributes
    ----------
    model : str
        The model's name.
    against : str or None
        If set, every score here is that of `model` minus that of this model.
    metric : str
        The metric's name; `greater_is_better`, `target` and `pos_label` describe it.
    overall : float
        The metric on all the rows.
    overall_interval : (low, high) or None
        Its confidence interval.
    levels : tuple
        The subgroups: sorted, or in the order of their categories. Those of a frame are
        ``(column, value)`` pairs, with the worst first.
    estimates : ndarray of shape (n_levels,)
        The metric in each; NaN where it is undefined.
    confidence_intervals : ndarray of shape (n_levels, 2)
        Their intervals; NaN where there is none.
    gaps : ndarray of shape (n_levels,)
        Each estimate minus that of all the other rows, or of the `reference`.
    gap_intervals : ndarray of shape (n_levels, 2)
        Their intervals, each at `confidence_level` on its own. NaN for a reference.
    gap_pvalues : ndarray of shape (n_levels,)
        The p-value against a gap of 0, with Holm's adjustment for all the gaps here.
    reference : object or None
        The subgroup from which gaps are measured, as it was given.
    margin : float or None
        The largest gap that does not matter.
    equivalent : ndarray of bool, of shape (n_levels,), or None
        Which gaps are shown to lie within the `margin`, by two one-sided tests. It is
        True for a reference, so ``equivalent.all()`` is the test of parity.
    n_samples : ndarray of shape (n_levels,)
        The rows that were tested.
    n_events : ndarray of shape (n_levels,) or None
        The rows of the positive class, if there is one.
    in_pool : ndarray of bool, of shape (n_levels,)
        Which subgroups are pooled by random effects.
    pooled : float
        The mean of the subgroups' true values, on `scale` and transformed back. NaN
        with fewer than 2 subgroups.
    pooled_interval : (low, high) or None
        Its interval: Hartung and Knapp's, or for a rate the binomial-normal model's.
    prediction_interval : (low, high) or None
        Where the true value of a new centre is expected, allowing for the uncertainty
        of `tau2`. It needs 3 subgroups.
    tau2 : float
        The variance of the true values on `scale`.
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
        Whether the numbers are about a fitted model, or about its algorithm.
    notes : tuple of str
        What to keep in mind when reading the numbers.

    Examples
    --------
    >>> from sklearn_evalkit import Evaluation
    >>> y, labels = [0, 1] * 10, [0, 1, 1, 1] * 3 + [0, 1, 1, 0] * 2
    >>> runs = Evaluation.from_predictions(y, {"rule": labels})
    >>> result = runs.by(["north"] * 12 + ["south"] * 8, "error")
    >>> result.overall, result.levels
    (0.35, ('north', 'south'))
    >>> result.estimates, result.gaps
    (array([0.25, 0.5 ]), array([-0.25,  0.25]))
    """

    model: str
    against: str | None
    overall: float
    overall_interval: ConfidenceInterval | None
    levels: tuple[Any, ...]
    estimates: np.ndarray
    confidence_intervals: np.ndarray
    gaps: np.ndarray
    gap_intervals: np.ndarray
    gap_pvalues: np.ndarray
    reference: Any
    margin: float | None
    equivalent: np.ndarray | None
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
    _references: tuple[Any, ...] = ()
    _is_scan: bool = False

    def plot(self, ax: Any = None) -> SubgroupDisplay:
        """Draw each subgroup's interval, and the overall score as a line.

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
        pairs = zip(map(self._name, self.levels), counts, strict=True)
        pooling = ("pooled", "pooled_interval", "prediction_interval")
        metric = self.metric + f", {self._subject}" * (self.against is not None)
        return SubgroupDisplay(
            labels=[f"{name} ({count})" for name, count in pairs],
            estimates=self.estimates,
            confidence_intervals=self.confidence_intervals,
            overall=self.overall,
            **{name: getattr(self, name) for name in pooling if self._shows_pool},
            reference=self.target if self.against is None else 0,
            metric=f"{metric} ({format_level(self.confidence_level)} intervals)",
        ).plot(ax)

    @property
    def _subject(self) -> str:
        return self.model + f" minus {self.against}" * (self.against is not None)

    @property
    def _shows_pool(self) -> bool:
        return self.pooled_interval is not None and self.in_pool.sum() >= FEWEST_CENTRES

    def _name(self, level: Any) -> str:
        return "{}: {}".format(*level) if self._is_scan else str(level)

    def _short_name(self, level: Any) -> str:
        """The value says more than its column's name, which is shortened first."""
        if not self._is_scan:
            return shortened(str(level), _LONGEST_NAME)
        value = shortened(str(level[1]), _LONGEST_NAME - 8)
        return (
            f"{shortened(str(level[0]), max(_LONGEST_NAME - len(value), 12))}: {value}"
        )

    def _shown_table(self) -> tuple[Any, tuple[str, ...]]:
        if (n_hidden := len(self.levels) - _MOST_LINES) <= 0:
            return self._table(), self.notes
        cut = (
            f"to_frame() also holds the {format_count(n_hidden, 'subgroup')} not shown."
        )
        return self._table()[: _MOST_LINES + 1], (cut, *self.notes)

    def _title(self) -> str:
        return f"{self._subject} by subgroup: {self._metric_label}"

    def _facts(self) -> list[tuple[str, str]]:
        overall, level = format_number(self.overall), self.confidence_level
        if self.overall_interval is not None:
            overall = format_estimate(self.overall, self.overall_interval, level)
        facts = [("overall", overall), ("gaps", self._describe_gaps())]
        if self.against is not None and self.target is not None:
            facts.append(
                ("estimates", f"differences in the distance from {self.target:g}")
            )
        if self.equivalent is not None:
            facts.append(("parity", self._describe_parity(self.equivalent)))
        if self._shows_pool:
            facts += self._describe_pool()
        return [*facts, ("method", self.description), ("about", self.about)]

    def _describe_gaps(self) -> str:
        other = "all other rows"
        if self._references:
            other = ", ".join(map(self._name, self._references))
            if self._is_scan and len(dict(self.levels)) > len(self._references):
                other += " (in other columns, minus all other rows)"
        order = ", worst gap first" * self._is_scan
        return f"each subgroup minus {other}{order}; p is adjusted for all of them"

    def _describe_parity(self, equivalent: np.ndarray) -> str:
        margin = f"±{self.margin:g}"
        if equivalent.all():
            return f"shown: every gap is within {margin}"
        n_gaps = len(equivalent) - len(self._references)
        return f"not shown: {np.sum(~equivalent)} of {n_gaps} gaps may exceed {margin}"

    def _describe_pool(self) -> list[tuple[str, str]]:
        level, count = self.confidence_level, int(self.in_pool.sum())
        pooled = format_estimate(self.pooled, self.pooled_interval, level)
        facts = [("pooled", f"{pooled}, by random effects over {count} subgroups")]
        if self.prediction_interval is None:
            return facts
        ends = format_interval(self.prediction_interval)
        scale = "" if self.scale == "linear" else f" ({self.scale} scale)"
        spread = f"tau² {self.tau2:.3g}{scale}, I² {self.i2:.0%}, Q {self.q:.3g}"
        return [
            *facts,
            ("a new one", f"{format_level(level)} prediction interval {ends}"),
            ("variation", f"{spread}, p = {self.pvalue:.2g}"),
        ]

    def _table(self) -> list[list[str]]:
        level = format_level(self.confidence_level)
        scores = format_cells(self.estimates, self.confidence_intervals, "undefined")
        gaps = format_cells(self.gaps, self.gap_intervals, "", sign="+")
        columns = {
            "subgroup": [self._short_name(own) for own in self.levels],
            "rows": [f"{count:,}" for count in self.n_samples],
            f"estimate [{level} CI]": scores,
            f"gap [{level} CI]": [
                "reference" if own in self._references else gap
                for own, gap in zip(self.levels, gaps, strict=True)
            ],
            "p": [_format_pvalue(pvalue) for pvalue in self.gap_pvalues],
        }
        if self.equivalent is not None:
            columns["within"] = [
                "yes" if own else "not shown" for own in self.equivalent
            ]
        return [list(columns), *map(list, zip(*columns.values(), strict=True))]

    def _columns(self) -> dict[str, Any]:
        columns: dict[str, Any] = {"level": list(self.levels)}
        if self._is_scan:
            names, values = zip(*self.levels, strict=True)
            columns = {"column": list(names), "level": list(values)}
        columns |= {
            "n_samples": self.n_samples,
            "n_events": self.n_events,
            "estimate": self.estimates,
            "ci_low": self.confidence_intervals[:, 0],
            "ci_high": self.confidence_intervals[:, 1],
            "gap": self.gaps,
            "gap_low": self.gap_intervals[:, 0],
            "gap_high": self.gap_intervals[:, 1],
            "gap_pvalue": self.gap_pvalues,
            "equivalent": self.equivalent,
            "in_pool": None if self._is_scan else self.in_pool,
        }
        return {name: values for name, values in columns.items() if values is not None}


def _format_pvalue(pvalue: float) -> str:
    if math.isnan(pvalue):
        return ""
    return "<0.001" if pvalue < 0.001 else f"{pvalue:.2g}"
