"""The size of a study that validates a risk model."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, logit, ndtri

from ..._utils._result import Result, format_level, format_number
from ..._utils._validation import check_fraction
from ._calibration import has_logit
from ._checks import check_risks, check_threshold

_NORMAL_POINTS = np.linspace(-8, 8, 40_001)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ValidationSizeResult(Result):
    """The rows and events that a validation study needs.

    Attributes
    ----------
    n_samples : int
        The rows that meet every criterion.
    n_events : int
        The events expected among them.
    criterion : str
        The metric that needs the most rows.
    sizes : dict of str to int
        The rows that each metric needs.
    widths : dict of str to float
        The full width wanted of each metric's interval.
    prevalence : float
        The anticipated share of events.
    confidence_level : float
        The level of the intervals.
    notes : tuple of str
        What was assumed.

    Examples
    --------
    >>> from sklearn_evalkit.stats import validation_size
    >>> validation_size(0.2, auc=0.8).criterion
    'calibration_slope'
    """

    n_samples: int
    n_events: int
    criterion: str
    sizes: dict[str, int]
    widths: dict[str, float]
    prevalence: float
    confidence_level: float

    def _title(self) -> str:
        return "Size of a validation study"

    def _facts(self) -> list[tuple[str, str]]:
        needs = f"{self.n_samples:,} rows, with {self.n_events:,} events"
        return [("needs", needs), ("driven by", self.criterion)]

    def _columns(self) -> dict[str, Any]:
        return {
            "criterion": list(self.sizes),
            "width": list(self.widths.values()),
            "n_samples": list(self.sizes.values()),
            "n_events": [_round_up(n * self.prevalence) for n in self.sizes.values()],
        }

    def _table(self) -> list[list[str]]:
        width = f"width of {format_level(self.confidence_level)} CI"
        return [["criterion", width, "rows", "events"]] + [
            [name, format_number(wanted), f"{rows:,}", f"{events:,}"]
            for name, wanted, rows, events in zip(
                *self._columns().values(), strict=True
            )
        ]


def validation_size(
    prevalence: float,
    *,
    auc: float,
    risks: ArrayLike | None = None,
    logit_mean: float | None = None,
    logit_sd: float | None = None,
    oe_ratio: float = 1.0,
    threshold: float | None = None,
    sensitivity: float | None = None,
    specificity: float | None = None,
    oe_width: float = 0.2,
    slope_width: float = 0.2,
    auc_width: float = 0.1,
    net_benefit_width: float = 0.2,
    confidence_level: float = 0.95,
) -> ValidationSizeResult:
    """The rows and events needed to validate a risk model precisely.

    Each criterion asks that one interval be no wider than a given width, on one test
    set of independent rows. The largest of the sizes is needed.

    Parameters
    ----------
    prevalence : float
        The anticipated share of rows with the event.
    auc : float
        The anticipated area under the ROC curve, above 0.5.
    risks : array-like of shape (n_risks,), default=None
        Risks like those that the study will see, such as the development data's. The
        slope's precision depends on their spread.
    logit_mean, logit_sd : float, default=None
        In place of `risks`: the mean and standard deviation of their logits, taken to
        be normal. With neither, the logits are normal within each class, as
        `prevalence` and `auc` imply.
    oe_ratio : float, default=1.0
        The anticipated ratio of observed to expected events.
    threshold : float, default=None
        A risk at which one would act. It adds the criterion of the standardised net
        benefit, which is the net benefit over the prevalence.
    sensitivity, specificity : float, default=None
        Their anticipated values at `threshold`; by default those of calibrated risks.
    oe_width, slope_width, auc_width, net_benefit_width : float
        The full widths wanted of the intervals; by default 0.2, and 0.1 for the AUC.
    confidence_level : float, default=0.95
        The level of the intervals.

    Returns
    -------
    ValidationSizeResult

    References
    ----------
    R. D. Riley, T. P. A. Debray, G. S. Collins et al. (2021). Minimum sample size for
    external validation of a clinical prediction model with a binary outcome.
    Statistics in Medicine 40.

    Examples
    --------
    >>> from sklearn_evalkit.stats import validation_size
    >>> validation_size(0.018, auc=0.8, logit_mean=-5, logit_sd=2.5, oe_width=1).sizes
    {'oe_ratio': 906, 'calibration_slope': 4554, 'roc_auc': 4252}
    """
    prevalence = check_fraction("prevalence", prevalence)
    level = check_fraction("confidence_level", confidence_level)
    if check_fraction("auc", auc) <= 0.5:
        raise ValueError(f"auc must be above 0.5, which is chance, got {auc!r}.")
    widths = {
        "oe_ratio": _check_positive("oe_width", oe_width),
        "calibration_slope": _check_positive("slope_width", slope_width),
        "roc_auc": _check_positive("auc_width", auc_width),
    }
    logits, shares, notes = _anticipated(prevalence, auc, risks, logit_mean, logit_sd)
    z = ndtri((1 + level) / 2)
    log_error = math.asinh(oe_width / 2 / _check_positive("oe_ratio", oe_ratio)) / z
    needed = {
        "oe_ratio": (1 - prevalence) / prevalence / log_error**2,
        "calibration_slope": _slope_variance(logits, shares)
        / (slope_width / 2 / z) ** 2,
        "roc_auc": _rows_for_auc(prevalence, auc, auc_width / 2 / z),
    }
    if threshold is not None:
        threshold = check_threshold(threshold)
        implied = _rates_at(threshold, logits, shares)
        given = {"sensitivity": sensitivity, "specificity": specificity}
        rates = [
            default if rate is None else check_fraction(name, rate)
            for (name, rate), default in zip(given.items(), implied, strict=True)
        ]
        widths["net_benefit"] = _check_positive("net_benefit_width", net_benefit_width)
        variance = _benefit_variance(prevalence, threshold, *rates)
        needed["net_benefit"] = variance / (net_benefit_width / 2 / z) ** 2
    elif sensitivity is not None or specificity is not None:
        raise ValueError(
            "sensitivity and specificity serve the net benefit at a threshold. Pass "
            "the threshold too."
        )
    sizes = {name: _round_up(rows) for name, rows in needed.items()}
    criterion = max(sizes, key=sizes.__getitem__)
    return ValidationSizeResult(
        n_samples=sizes[criterion],
        n_events=_round_up(sizes[criterion] * prevalence),
        criterion=criterion,
        sizes=sizes,
        widths=widths,
        prevalence=prevalence,
        confidence_level=level,
        notes=notes,
    )


def _round_up(value: float) -> int:
    return math.ceil(round(value, 9))


def _check_positive(name: str, value: Any) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise ValueError(f"{name} must be a number above 0, got {value!r}.")
    return float(value)


def _anticipated(
    prevalence: float,
    auc: float,
    risks: ArrayLike | None,
    mean: float | None,
    sd: float | None,
) -> tuple[NDArray, NDArray, tuple[str, ...]]:
    """The logits of the risks, the share of rows at each, and what was assumed."""
    if (mean is None) != (sd is None) or (risks is not None and mean is not None):
        raise ValueError(
            "Describe the anticipated risks by `risks`, or by both logit_mean and "
            "logit_sd."
        )
    normal = np.exp(-(_NORMAL_POINTS**2) / 2)
    normal /= normal.sum()
    if risks is not None:
        values = check_risks("risks", risks)
        if not has_logit(values).all() or np.ptp(values) == 0:
            raise ValueError(
                "risks must vary, and none may be exactly 0 or 1, which has no logit. "
                "Leave those out, or pass logit_mean and logit_sd."
            )
        logits, shares = logit(values), np.full(len(values), 1 / len(values))
    elif mean is not None:
        if not isinstance(mean, Real) or not abs(float(mean)) < 30:
            raise ValueError(f"logit_mean must be the logit of a risk, got {mean!r}.")
        logits = mean + _check_positive("logit_sd", sd) * _NORMAL_POINTS
        shares = normal
    else:
        # Calibrated logits that are normal in each class lie `gap` SDs apart.
        gap = math.sqrt(2) * ndtri(auc)
        sides = np.array([[-0.5], [0.5]]) * gap + _NORMAL_POINTS
        note = (
            "The logits of the risks are taken to be normal within each class. Pass "
            "`risks` if you have some: the slope's size depends on their spread."
        )
        shares = np.outer([1 - prevalence, prevalence], normal).ravel()
        return logit(prevalence) + gap * sides.ravel(), shares, (note,)
    average = float(shares @ expit(logits))
    if 0.8 < prevalence / average < 1.25:
        return logits, shares, ()
    note = (
        f"The anticipated risks average {format_number(average)}, but the prevalence "
        f"is {format_number(prevalence)}. The slope's size takes the risks to be right."
    )
    return logits, shares, (note,)


def _slope_variance(logits: NDArray, shares: NDArray) -> float:
    """The variance of a calibrated model's slope, times the number of rows."""
    information = shares * expit(logits) * expit(-logits)
    return 1 / (information @ (logits - np.average(logits, weights=information)) ** 2)


def _rows_for_auc(prevalence: float, auc: float, error: float) -> float:
    """Newcombe's (2006) variance, solved for the number of rows."""
    overlap = (1 - auc) / (2 - auc) + auc / (1 + auc)
    scale = auc * (1 - auc) / (prevalence * (1 - prevalence) * error**2)
    half = scale * overlap / 4
    return half + math.sqrt(half**2 + scale * (1 - overlap))


def _rates_at(threshold: float, logits: NDArray, shares: NDArray) -> list[float]:
    """The sensitivity and specificity of calibrated risks."""
    risks = expit(logits)
    return [
        float(np.average(risks >= threshold, weights=shares * risks)),
        float(np.average(risks < threshold, weights=shares * (1 - risks))),
    ]


def _benefit_variance(
    prevalence: float, threshold: float, sensitivity: float, specificity: float
) -> float:
    """The variance of the standardised net benefit, times the number of rows."""
    harm = threshold / (1 - threshold) * (1 - prevalence) / prevalence
    false = 1 - specificity
    of_harm = (specificity * false + false**2 / prevalence) / (1 - prevalence)
    return sensitivity * (1 - sensitivity) / prevalence + harm**2 * of_harm
