"""The result of comparing two models."""

import re
import textwrap
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._utils._result import (
    ConfidenceInterval,
    MetricResult,
    format_level,
    format_number,
)
from ..plot import DifferencePosteriorDisplay, PairedScoresDisplay
from ..plot._over_time import OverTimeDisplay, over_time_display
from ..stats._interval_result import format_estimate
from ..stats._run_variance import format_shares
from ..stats._test_result import format_pvalue
from ..stats._time_series import Timeline
from ..stats._two_models._correlated_t import (
    CorrelatedTResult,
    Posterior,
)
from ._size import Precision

_TICK_WIDTH = 20


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PairedTestResult(MetricResult):
    """What :class:`PairedModelTest` found.

    Attributes
    ----------
    difference : float
        The estimate of a − b, in the units of `metric`.
    confidence_interval : (low, high) or None
        Its interval at the level ``1 - alpha``; one-sided for a one-sided test. None
        where there are too few groups for one.
    pvalue : float
        The p-value. It is 1 when no variance could be estimated, and NaN without an
        interval.
    effect_size : float or None
        The size of the difference, free of units; None where it would be infinite.
        Cohen's d of fold differences depends on the number of folds, so prefer
        `difference` in a report.
    effect_size_name : str
        Which measure `effect_size` is.
    winner : {"a", "b"} or None
        The better model, whichever way the metric points. None means that no
        difference was detected, which is not to say that the models are equal.
    posterior : (a_better, equivalent, b_better) or None
        With `rope`, the probabilities under a Student posterior. It has the default
        test's standard error, or for a named method the Bayesian correlated t-test's.
    non_inferior : bool or None
        With `margin`, whether a was shown to be no worse than b by more than that.
    equivalent : bool or None
        With `margin`, whether the two were shown to differ by less than that.
    non_inferiority_pvalue : float or None
        The one-sided p-value behind `non_inferior`.
    equivalence_pvalue : float or None
        The larger p-value of the two one-sided tests behind `equivalent`.
    statistic : float
        The statistic, as the test's function in :mod:`sklearn_evalkit.stats` gives it.
    df : float, tuple of two floats or None
        The degrees of freedom, where the test has them.
    conservative_pvalue : float or None
        The conservative t's p-value on the same fits, as a second opinion on the
        default, the corrected t and the sorted runs tests of k-fold cross-validation.
    estimate_a : float
        The score of a: the mean of `scores_a`, unless the predictions were pooled.
    estimate_b : float
        The same for b.
    scores_a : ndarray of shape (n_used,)
        The score of a on each split that was used; on each repeat, where single splits
        are too small to be scored.
    scores_b : ndarray of shape (n_used,)
        The score of b on the same splits.
    splits : ndarray of shape (n_used,)
        The numbers of those splits: all but the ones where either model failed.
    name_a : str
        The name of model a; by default its class, or that of its last step.
    name_b : str
        The same for model b.
    metric : str
        The name of the metric.
    greater_is_better : bool or None
        Its direction.
    pos_label : object or None
        The positive class, if the metric has one.
    target : float or None
        The value at which the metric is best, if it has no direction. Differences are
        then between the models' distances from it.
    method : str
        The test.
    alternative : {"two-sided", "greater", "less"}
        The alternative hypothesis, about a − b.
    alpha : float
        The significance level.
    rope : float or None
        Half the width of the region of practical equivalence.
    margin : float or None
        The margin of non-inferiority and equivalence.
    variance_shares : dict or None
        With several runs, the shares of the difference's variance that come from the
        "items", from the "runs", and from "both", which more of either would reduce.
    notes : tuple of str
        What to keep in mind when reading the numbers.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.dummy import DummyClassifier
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn_evalkit import PairedModelTest
    >>> test = PairedModelTest(GaussianNB(), DummyClassifier(), cv=5)
    >>> result = test.fit(*load_iris(return_X_y=True)).result_
    >>> result.winner, round(result.difference, 2)
    ('a', 0.62)
    """

    difference: float
    confidence_interval: ConfidenceInterval | None
    pvalue: float
    effect_size: float | None
    effect_size_name: str | None
    winner: str | None
    posterior: Posterior | None
    statistic: float
    df: float | tuple[float, float] | None
    conservative_pvalue: float | None
    estimate_a: float
    estimate_b: float
    scores_a: np.ndarray
    scores_b: np.ndarray
    splits: np.ndarray
    name_a: str
    name_b: str
    method: str
    alternative: str
    alpha: float
    rope: float | None
    margin: float | None = None
    non_inferior: bool | None = None
    equivalent: bool | None = None
    non_inferiority_pvalue: float | None = None
    equivalence_pvalue: float | None = None
    variance_shares: dict[str, float] | None = None
    _procedure: str
    _precision: Precision
    _n_runs: tuple[int, int] = (1, 1)
    _bayes: CorrelatedTResult | None
    _timeline: Timeline | None = None

    def detectable_difference(self, power: float = 0.8) -> float:
        """Return the smallest true difference that this test would probably detect.

        It is (t[1 - alpha/2] + t[power]) standard errors, with the test's `alpha` and
        `alternative`. It does not depend on the difference that was observed.

        Parameters
        ----------
        power : float, default=0.8
            The chance of a significant result if the models differ by that much.

        Returns
        -------
        float
            In the units of `metric`.
        """
        return self._precision.detectable_difference(power)

    def samples_needed(self, difference: float, power: float = 0.8) -> int:
        """Return the size of a test set on which this test would detect a difference.

        The new rows are taken to be like these, and the runs to be as many. If no size
        would do, a `ValueError` says that more runs are needed. Cross-validation is
        refused, since more rows would change the models too. See :ref:`outside`.

        Parameters
        ----------
        difference : float
            The smallest true difference that matters, in the units of `metric`.
        power : float, default=0.8
            The chance of a significant result if the models differ by that much.

        Returns
        -------
        int
            The number of test rows in all; of groups if there are groups, and of times
            for forecasts.
        """
        return self._precision.samples_needed(difference, power)

    def plot(self, ax: Any = None) -> PairedScoresDisplay:
        """Draw the paired scores, with the difference and its interval.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; a new figure by default.

        Returns
        -------
        PairedScoresDisplay
        """
        low, high = self.confidence_interval or (np.nan, np.nan)
        estimates = np.array([self.estimate_a, self.estimate_b])
        if self.target is not None:
            estimates = np.abs(estimates - self.target)
        # An open end lies at the metric's limit, which would dwarf the scores.
        low = -np.inf if self.alternative == "less" else low
        high = np.inf if self.alternative == "greater" else high
        return PairedScoresDisplay(
            scores_a=self.scores_a,
            scores_b=self.scores_b,
            confidence_interval=(low, high),
            names=(f"a\n{_wrapped(self.name_a)}", f"b\n{_wrapped(self.name_b)}"),
            estimates=tuple(estimates),
            score_label=self._score_label,
            interval_label=f"{format_level(1 - self.alpha)} CI",
        ).plot(ax)

    def plot_posterior(self, ax: Any = None) -> DifferencePosteriorDisplay:
        """Draw the posterior of the difference, with the rope.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; a new figure by default.

        Returns
        -------
        DifferencePosteriorDisplay
        """
        if self._bayes is None:
            raise ValueError(
                "This result has no posterior. That needs differences that vary, and "
                "a rope, as in PairedModelTest(a, b, rope=0.01)."
            )
        return DifferencePosteriorDisplay(
            difference=self._bayes.difference,
            scale=self._bayes.scale,
            df=self._bayes.df,
            rope=self._bayes.rope,
            greater_is_better=self._bayes.greater_is_better,
            difference_label=self._difference_label,
        ).plot(ax)

    def plot_over_time(self, ax: Any = None) -> OverTimeDisplay:
        """Draw the difference over time, for splits that go forward in it.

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
            1 - self.alpha,
            value_label=self._difference_label,
            reference=0,
        ).plot(ax)

    @property
    def _score_label(self) -> str:
        if self.target is None:
            return self._metric_label
        return f"distance of {self.metric} from {self.target:g}"

    @property
    def _difference_label(self) -> str:
        lines = f"{self.name_a} (a) − {self.name_b} (b)", f"in {self._score_label}"
        return "\n".join(textwrap.fill(line, 40) for line in lines)

    def _title(self) -> str:
        return f"Comparison of {self._metric_label}"

    @property
    def _names(self) -> tuple[str, str]:
        """The models' names, told apart if they are the same."""
        a, b = self.name_a, self.name_b
        return (f"{a} (a)", f"{b} (b)") if a == b else (a, b)

    def _facts(self) -> list[tuple[str, str]]:
        (a, b), interval = self._names, self.confidence_interval
        difference = format_estimate(self.difference, interval, 1 - self.alpha)
        facts = [("verdict", self._verdict())]
        facts.append(("difference", f"{difference}, for {a} minus {b}"))
        if interval is None:
            return [*facts, ("method", self._procedure)]
        pvalue = format_pvalue(self.pvalue, self.statistic, self.df, self.alternative)
        facts.append(("p-value", pvalue))
        if self.variance_shares:
            facts.append(
                ("runs", f"{self._n_runs[0]} of {a}, {self._n_runs[1]} of {b}")
            )
            facts.append(("variance", format_shares(self.variance_shares)))
        if self.margin is not None:
            size = format_number(self.margin)
            claims = {
                "non-inferior": (
                    f"{a} is at most {size} worse",
                    self.non_inferiority_pvalue,
                ),
                "equivalent": (
                    f"they differ by at most {size}",
                    self.equivalence_pvalue,
                ),
            }
            for label, (claim, p) in claims.items():
                assert p is not None
                shown = "shown" if p <= self.alpha else "not shown"
                facts.append((label, f"{shown} that {claim} (p = {format_number(p)})"))
        if self.posterior is not None and self.rope is not None:
            first, equal, second = self.posterior
            facts.append(
                (
                    "posterior",
                    f"{a} better {first:.1%}, within ±{format_number(self.rope)} "
                    f"{equal:.1%}, {b} better {second:.1%}",
                )
            )
        return [*facts, ("method", self._procedure)]

    def _verdict(self) -> str:
        """The answer in a sentence. A negated loss is given as the loss itself."""
        metric = self.metric.removeprefix("neg_")
        sign = 1 if metric == self.metric else -1
        values = (format_number(sign * v) for v in (self.estimate_a, self.estimate_b))
        sides = list(zip(self._names, values, strict=True))
        (a, of_a), (b, of_b) = sides[::-1] if self.winner == "b" else sides
        if self.winner is not None:
            return f"{a} is better than {b}: {metric} {of_a} against {of_b}."
        both = f"{a} and {b}: {metric} {of_a} against {of_b}."
        if self.confidence_interval is None:
            return f"No test is possible between {both}"
        low, high = self.confidence_interval
        if self.alternative != "two-sided":
            return f"The one-sided test finds no difference between {both}"
        if not low < 0 < high:
            return f"No clear difference between {both}"
        for_a, for_b = (high, -low) if self.greater_is_better else (-low, high)
        return (
            f"No clear difference between {both} {a} could be better by up to "
            f"{format_number(for_a)}, or worse by up to {format_number(for_b)}."
        )

    def _columns(self) -> dict[str, Any]:
        row = {"df": self.df, "mean_a": self.estimate_a}
        row["mean_b"] = self.estimate_b
        columns = dict(super()._columns())
        for name in ("posterior", "estimate_a", "estimate_b", "variance_shares"):
            columns.pop(name, None)
        # The posterior has a column "equivalent" too.
        columns["equivalent_within_margin"] = columns.pop("equivalent")
        if self.margin is None:
            columns = {
                k: v
                for k, v in columns.items()
                if not re.search("margin|inferior|equivalen", k)
            }
        row |= self.posterior._asdict() if self.posterior else {}
        return columns | {key: [value] for key, value in row.items()}


def _wrapped(name: str) -> str:
    """Break a long name between its words, or a class's, to fit under a tick."""
    lines = [""]
    for word in re.split(r"(?<=[a-z])(?=[A-Z])|(?<=[ _])", name):
        if lines[-1] and len(lines[-1] + word.rstrip()) > _TICK_WIDTH:
            lines.append("")
        lines[-1] += word
    return "\n".join(textwrap.fill(line, _TICK_WIDTH) for line in lines)
