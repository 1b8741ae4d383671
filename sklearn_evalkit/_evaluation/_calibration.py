"""Whether predicted risks, or predicted values, can be taken at their word."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit

from .._estimation import ErrorEstimateResult
from .._estimation._held_out import UndefinedOnTrainingRows
from .._notes import calibration as say
from .._notes import gather_notes
from .._predictions import PredictionRecord
from .._predictions._holder import Predictions
from .._uncertainty import Contributions, infer_contributions
from .._utils._result import ConfidenceInterval, Result, format_level, format_number
from .._utils._validation import check_fraction
from ..plot import CalibrationCurveDisplay
from ..stats import _risk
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

_MOST_CLASSES_IN_FULL = 10
_N_POINTS, _N_BINS = 41, 50
# Beyond these quantiles of the predictions the curve rests on too few rows to draw.
_DRAWN = (0.005, 0.995)


class _Measure(NamedTuple):
    metric: str
    ideal: str
    of_risks: Any
    of_values: Any = None


_MEASURES = {
    "intercept": _Measure(
        "calibration_intercept", "0", _risk.logistic_intercept, _risk.mean_error
    ),
    "slope": _Measure(
        "calibration_slope", "1", _risk.logistic_slope, _risk.linear_slope
    ),
    "oe_ratio": _Measure("oe_ratio", "1", _risk.observed_over_expected),
    "ici": _Measure("ici", "0", _risk.calibration_index),
}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CalibrationResult(Result):
    """The calibration of one model.

    With more than two classes and no `pos_label`, each is taken against the rest: every
    measure, interval and curve then gains a first axis, in the order of `classes`.

    For predicted quantiles, `predicted` holds their levels, `observed` the share of
    rows at or below each, and `band` its interval. The four measures are None.

    Attributes
    ----------
    model : str
        The model's name.
    intercept : float
        Calibration-in-the-large, on the logit scale with the slope held at 1; above 0,
        the risks are too low. For a regression, the mean of y minus the prediction.
    slope : float
        Under 1 the predictions are too extreme, and above 1 too timid.
    oe_ratio : float or None
        Observed over expected events. None for a regression.
    ici : float or None
        The integrated calibration index: the mean distance of the risks from the
        curve. Noise alone keeps it above 0. None for a regression.
    confidence_intervals : dict of str to (low, high)
        The interval of each of those, by its name; NaN where there is none.
    predicted, observed : ndarray of shape (n_points,)
        The smooth curve: a restricted cubic spline with 4 knots, of the logit of the
        risk or of the predicted value. It spans the middle 99% of the predictions.
    band : ndarray of shape (n_points, 2)
        The pointwise interval of `observed`.
    classes : tuple
        The classes whose risks these are; empty for a regression.
    confidence_level : float
        The level of the intervals.
    description : str
        The method and its splits, in words.
    about : str
        Whether the numbers are about a fitted model, or about its algorithm.
    notes : tuple of str
        What to keep in mind when reading the numbers.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_evalkit import Evaluation
    >>> risk = np.linspace(0.05, 0.95, 2000)
    >>> y = np.random.default_rng(0).random(2000) < risk / 2
    >>> result = Evaluation.from_predictions(y, {"twice": risk}).calibration()
    >>> round(result.oe_ratio, 1)
    0.5
    """

    model: str
    intercept: Any
    slope: Any
    oe_ratio: Any
    ici: Any
    confidence_intervals: dict[str, Any]
    predicted: np.ndarray
    observed: np.ndarray
    band: np.ndarray
    classes: tuple[Any, ...]
    confidence_level: float
    description: str
    about: str
    _histogram: tuple[Any, Any] = (None, None)

    def plot(self, ax: Any = None) -> CalibrationCurveDisplay:
        """Draw the curve with its band, the diagonal and the predictions' histogram.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; a new figure by default.

        Returns
        -------
        CalibrationCurveDisplay
        """
        labels = [f"Class {label}" for label in self.classes]
        if len(labels) < 2:
            level = format_level(self.confidence_level)
            has_band = np.isfinite(self.band).any()
            labels = [
                f"{self.model}, with its {level} band" if has_band else self.model
            ]
        return CalibrationCurveDisplay(
            predicted=self.predicted,
            observed=self.observed,
            band=self.band,
            bin_edges=self._histogram[0],
            counts=self._histogram[1],
            labels=labels,
            risks=bool(self.classes),
            distances=self.ici if len(self.classes) > 1 else None,
        ).plot(ax)

    def _title(self) -> str:
        subject = quantity_of(self.classes[0] if self.classes else None)
        subject = "each class against the rest" if len(self.classes) > 1 else subject
        return f"Calibration of {self.model}: {subject}"

    def _facts(self) -> list[tuple[str, str]]:
        return [("method", self.description), ("about", self.about)]

    def _columns(self) -> dict[str, Any]:
        names, n_classes = list(self.confidence_intervals), max(len(self.classes), 1)
        values = np.array([getattr(self, name) for name in names])
        ends = np.reshape(list(self.confidence_intervals.values()), (-1, 2))
        columns = {"class": list(self.classes) * len(names)} if n_classes > 1 else {}
        return columns | {
            "measure": [name for name in names for _ in range(n_classes)],
            "estimate": values.ravel(),
            "ci_low": ends[:, 0],
            "ci_high": ends[:, 1],
        }

    def _table_of_classes(self) -> list[list[str]]:
        """One line for each class, with the largest ICI first."""
        level = f"ICI's {format_level(self.confidence_level)} CI"
        values = np.array([getattr(self, name) for name in self.confidence_intervals])
        return [["class", *self.confidence_intervals, level]] + [
            [
                str(self.classes[index]),
                *(f"{value:.3g}" for value in values[:, index]),
                format_ends(*self.confidence_intervals["ici"][index]),
            ]
            for index in np.argsort(-self.ici, kind="stable")
        ]

    def _table(self) -> list[list[str]]:
        if len(self.classes) > _MOST_CLASSES_IN_FULL:
            return self._table_of_classes()
        columns = self._columns()
        level = f"{format_level(self.confidence_level)} CI"
        rows = [[*list(columns)[:-2], level, "ideal"]]
        for *label, name, value, low, high in zip(*columns.values(), strict=True):
            shown = "mean error" if name == "intercept" and not self.classes else name
            cells = [
                format_number(value),
                format_ends(low, high),
                _MEASURES[name].ideal,
            ]
            rows.append([*map(str, label), shown, *cells])
        return rows


@dataclass(frozen=True)
class _OneClass:
    """All that is found for the risk of one class, or for a regression."""

    estimates: dict[str, ErrorEstimateResult | None]
    curve: np.ndarray
    histogram: tuple[np.ndarray, np.ndarray]
    notes: list[str]


def calibration(
    runs: Predictions, model: str | None, estimand: str, confidence_level: float
) -> CalibrationResult:
    name = runs.pick(model)
    level = check_fraction("confidence_level", confidence_level)
    record, classes = runs.records[name], runs.data.classes
    record.require_a_success()
    runs.require_predictions("Calibration")
    record.require_one_run("A calibration curve")
    codes: Any = [None]
    if classes is not None and len(classes) > 2 and runs.pos_label is None:
        runs.require_risks(name, "Calibration")
        codes = range(len(classes))
    elif runs.data.is_classifier:
        codes = [risk_code(runs, name, "Calibration")]
    by_class = [_calibrate(runs, name, code, estimand, level) for code in codes]

    values: dict[str, Any] = dict.fromkeys(_MEASURES)
    intervals: dict[str, Any] = {}
    for measure in by_class[0].estimates:
        numbers = np.array([_numbers(one.estimates[measure]) for one in by_class])
        values[measure], intervals[measure] = numbers[:, 0], numbers[:, 1:]
        if len(by_class) == 1:
            values[measure], *ends = numbers[0].tolist()
            intervals[measure] = ConfidenceInterval(*ends)
    curves = (
        np.array([one.curve for one in by_class])
        if len(by_class) > 1
        else by_class[0].curve
    )

    results = [r for one in by_class for r in one.estimates.values() if r is not None]
    notes: list[str] = [
        *gather_notes(
            {
                f"class {label_of(runs, code)!r}": one.notes
                for code, one in zip(codes, by_class, strict=True)
            }
        )
    ]
    if runs.plan.design.resamples:
        notes.append(say.corrected_for_optimism())
    return CalibrationResult(
        model=name,
        **values,
        confidence_intervals=intervals,
        predicted=curves[..., 0],
        observed=curves[..., 1],
        band=curves[..., 2:],
        classes=tuple(label_of(runs, code) for code in codes if code is not None),
        confidence_level=level,
        description=results[0].description if results else runs.plan.describe(),
        about=runs.about,
        notes=tuple(notes),
        _histogram=by_class[0].histogram if len(by_class) == 1 else (None, None),
    )


def _numbers(result: ErrorEstimateResult | None) -> tuple[float, ...]:
    if result is None:
        return (np.nan,) * 3
    return result.estimate, *(result.confidence_interval or (np.nan, np.nan))


def _calibrate(
    runs: Predictions, model: str, code: int | None, estimand: str, level: float
) -> _OneClass:
    record, label = runs.records[model], label_of(runs, code)
    tested = record.held_out()
    given, y = stored_values(tested.responses, code), runs.data.targets[tested.rows]
    metrics = {
        name: counted(record.bind(m.metric, pos_label=label)[0], estimand)
        for name, m in _MEASURES.items()
        if code is not None or m.of_values
    }
    weights = metrics["slope"].weights
    shares = 1 / np.bincount(tested.rows)[tested.rows]
    shares *= 1 if weights is None else weights[tested.rows]
    y, kept = y if code is None else y == code, shares > 0
    notes: list[str] = []
    if code is not None:
        require_both_classes(y[kept], label, "Calibration")
        notes += filter(None, [_risk.describe_certain_risks(y[kept], given[kept])])

    estimates: dict[str, ErrorEstimateResult | None] = dict.fromkeys(metrics)
    band_level: float | None = level
    for name, metric in metrics.items():
        measure = (
            _MEASURES[name].of_values if code is None else _MEASURES[name].of_risks
        )
        if reason := measure(y[kept], given[kept], shares[kept]).undefined:
            notes.append(say.measure_undefined(name, reason))
            band_level = None if name == "slope" else band_level
            continue
        try:
            estimates[name] = pooled_estimate(
                runs, model, metric, confidence_level=level
            )
        except UndefinedOnTrainingRows:
            notes.append(say.optimism_cannot_be_corrected(name))
    notes += (
        note for measured in estimates.values() if measured for note in measured.notes
    )

    span = (given.min(), given.max()) if code is None else (0, given.max() or 1)
    sides = [shares] if code is None else [shares * y, shares * ~y]
    counts = [np.histogram(given, _N_BINS, span, weights=side) for side in sides]
    histogram = counts[0][1], np.array([count for count, _ in counts])
    curve = _curve(record, y, given, shares, weights, band_level)
    return _OneClass(estimates, curve, histogram, notes)


def _curve(
    record: PredictionRecord,
    y: np.ndarray,
    given: np.ndarray,
    shares: np.ndarray,
    weights: np.ndarray | None,
    level: float | None,
) -> np.ndarray:
    """For each point: the prediction, the mean outcome, and the ends of its band."""
    of_risks, table = y.dtype == bool, np.full((_N_POINTS, 4), np.nan)
    kept = (shares > 0) & (_risk.has_logit(given) if of_risks else True)
    if of_risks and not _risk.has_both_classes(y[kept]):
        return table
    low, high = np.quantile(given[kept], _DRAWN)
    points = table[:, 0] = np.linspace(low, high, _N_POINTS)
    if of_risks:
        curve = _risk.logit_curve(y[kept], logit(given[kept]), shares[kept])
        points = logit(points)
    else:
        curve = _risk.mean_curve(y[kept], given[kept], shares[kept])
    for line, point in zip(table, points, strict=True):
        line[1], shifts = curve.at(point)
        if level is not None:
            pulls = _risk.spread_out(shifts * shares.sum() / shares[kept], kept)
            parts = Contributions.of_values(record, pulls, weights)
            if ends := infer_contributions(parts).interval(level):
                line[2:] = line[1] + np.subtract(ends, parts.estimate)
    if of_risks:
        table[:, 1:] = expit(table[:, 1:])
    return table
