"""The result of every hypothesis test, and the steps that tests share."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from scipy import special

from .._notes.comparing import no_variance
from .._utils._result import (
    ConfidenceInterval,
    Result,
    format_interval,
    format_level,
    format_metric,
    format_number,
)
from .._utils._validation import check_fraction, check_option, warn

ALTERNATIVES = ("two-sided", "greater", "less")

NO_DIFFERENCE = (
    "The two sets of scores never differ. An interval of no width describes these "
    "data only, and does not show that the models are equal."
)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class HypothesisTestResult(Result):
    """The outcome of a hypothesis test in :mod:`sklearn_evalkit.stats`.

    Attributes
    ----------
    method : str
        The name of the test.
    statistic : float
        The test statistic. It is infinite when no variance could be estimated.
    pvalue : float
        The p-value.
    df : float, tuple of two floats or None
        The degrees of freedom, where the null distribution has them.
    alternative : {"two-sided", "greater", "less"}
        The alternative hypothesis, about a − b.
    difference : float or None
        The estimate of a − b. None for a test of more than two models.
    confidence_interval : (low, high) or None
        The interval of `difference`, one-sided for a one-sided test.
    confidence_level : float or None
        The level of the interval.
    effect_size : float or None
        The size of the effect, free of the scores' units.
    effect_size_name : str or None
        Which measure `effect_size` is.
    pos_label : object or None
        The positive class, if the result depends on it.
    details : dict
        Intermediate quantities, which each test lists.
    notes : tuple of str
        What to keep in mind when reading the numbers.

    Examples
    --------
    >>> from sklearn_evalkit import stats
    >>> result = stats.sign_test([3, 1, 2, 4, 2, 1])
    >>> result.pvalue, result.details["wins"]
    (0.03125, 6)
    """

    method: str
    statistic: float
    pvalue: float
    df: float | tuple[float, float] | None = None
    alternative: str = "two-sided"
    difference: float | None = None
    confidence_interval: ConfidenceInterval | None = None
    confidence_level: float | None = None
    effect_size: float | None = None
    effect_size_name: str | None = None
    pos_label: Any = None
    details: Mapping[str, float] = field(default_factory=dict)

    def _title(self) -> str:
        return format_metric(self.method, None, self.pos_label)

    def _facts(self) -> list[tuple[str, str]]:
        facts = []
        if self.difference is not None:
            text = format_number(self.difference)
            if self.confidence_interval and self.confidence_level:
                level = format_level(self.confidence_level)
                text += f", {level} CI {format_interval(self.confidence_interval)}"
            facts.append(("a - b", text))
        pvalue = format_pvalue(self.pvalue, self.statistic, self.df, self.alternative)
        facts.append(("p-value", pvalue))
        if self.effect_size is not None:
            size = format_number(self.effect_size)
            facts.append(("effect size", f"{size} ({self.effect_size_name})"))
        return facts

    def _columns(self) -> dict[str, Any]:
        details = {name: [value] for name, value in self.details.items()}
        return {**super()._columns(), "df": [self.df], **details}


def format_pvalue(pvalue: float, statistic: float, df: Any, alternative: str) -> str:
    """``0.03 (statistic 2.5, df 9)``."""
    parts = [f"statistic {format_number(statistic)}"]
    if df is not None:
        numbers = df if isinstance(df, tuple) else (df,)
        parts.append(f"df {' and '.join(map(format_number, numbers))}")
    if alternative != "two-sided":
        parts.append(f"one-sided: a {'>' if alternative == 'greater' else '<'} b")
    return f"{format_number(pvalue)} ({', '.join(parts)})"


def check_alternative(alternative: str) -> None:
    """Refuse an unknown alternative hypothesis."""
    check_option("alternative", alternative, ALTERNATIVES)


def pvalue_from_tails(lower: float, upper: float, alternative: str) -> float:
    """Choose among P(statistic <= observed) and P(statistic >= observed)."""
    tails = {"less": lower, "greater": upper, "two-sided": 2 * min(lower, upper)}
    return min(float(tails[alternative]), 1.0)


def symmetric_pvalue(statistic: float, df: float | None, alternative: str) -> float:
    """The p-value of a Student statistic, or of a normal one if `df` is None."""
    both = (statistic, -statistic)
    lower, upper = special.ndtr(both) if df is None else special.stdtr(df, both)
    return pvalue_from_tails(lower, upper, alternative)


def symmetric_interval(
    centre: float,
    standard_error: float,
    df: float | None,
    alternative: str,
    confidence_level: float,
    limit: float = math.inf,
) -> ConfidenceInterval:
    """A Student or normal interval, cut to ±`limit`; one-sided if the test is."""
    level = check_fraction("confidence_level", confidence_level)
    if alternative == "two-sided":
        level = (1 + level) / 2
    quantile = special.ndtri(level) if df is None else special.stdtrit(df, level)
    margin = float(quantile) * standard_error
    if standard_error == 0 and centre != 0:
        margin = math.inf
    return ConfidenceInterval(
        -limit if alternative == "less" else max(centre - margin, -limit),
        limit if alternative == "greater" else min(centre + margin, limit),
    )


def location_test(
    method: str,
    difference: float,
    standard_error: float,
    *,
    df: float | None,
    alternative: str,
    confidence_level: float,
    effect_size: float | None = None,
    effect_size_name: str | None = None,
    limit: float = math.inf,
    details: Mapping[str, float] | None = None,
) -> HypothesisTestResult:
    """Refer difference / standard_error to Student's t, or to the normal."""
    check_alternative(alternative)
    difference, standard_error = float(difference), float(standard_error)
    interval = symmetric_interval(
        difference, standard_error, df, alternative, confidence_level, limit
    )
    notes: tuple[str, ...] = ()
    if standard_error > 0:
        statistic = difference / standard_error
        pvalue = symmetric_pvalue(statistic, df, alternative)
    elif difference == 0:
        statistic, pvalue, notes = 0.0, 1.0, (NO_DIFFERENCE,)
    else:
        warn(no_variance())
        statistic = math.copysign(math.inf, difference)
        pvalue, notes = 1.0, (no_variance(),)
    return HypothesisTestResult(
        method=method,
        statistic=statistic,
        pvalue=pvalue,
        df=df,
        alternative=alternative,
        difference=difference,
        confidence_interval=interval,
        confidence_level=confidence_level,
        effect_size=effect_size,
        effect_size_name=effect_size_name,
        details={"standard_error": standard_error, **(details or {})},
        notes=notes,
    )
