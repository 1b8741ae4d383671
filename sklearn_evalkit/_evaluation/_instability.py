"""How much a row's prediction depends on the sample that the model was fitted on."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._notes import as_warning
from .._predictions import PredictionRecord
from .._predictions._holder import Predictions
from .._utils._result import Result, format_count, format_level, format_number
from .._utils._validation import check_fraction
from ..plot import InstabilityDisplay
from ..stats import _risk
from ._risks import label_of, quantity_of, risk_code, stored_values

# With fewer models beyond an interval's end, that end is little but the extreme value.
_MODELS_IN_A_TAIL = 2.5


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class InstabilityResult(Result):
    """How far each row's prediction moves when the model is refitted on resamples.

    Attributes
    ----------
    model : str
        The model's name.
    mape : float
        The mean of `mapes` over the rows, with their weights. It is the "mean absolute
        prediction error" of Riley and Collins, and not a percentage.
    predictions : ndarray of shape (n_samples,)
        Each row's risk or value, from the model of all the rows.
    mapes : ndarray of shape (n_samples,)
        The mean distance of the bootstrap models' predictions from that one.
    intervals : ndarray of shape (n_samples, 2)
        The central range of those predictions. It shows variance alone: a biased
        model's range need not hold the true risk.
    classification_index : ndarray of shape (n_samples,) or None
        The share of bootstrap models that put the row on the other side of
        `threshold`. None for a regression.
    threshold : float or None
        A row is treated if its risk is at least this.
    confidence_level : float
        The share of the bootstrap models inside `intervals`.
    n_resamples : int
        The number of bootstrap models.
    pos_label : object
        The class whose risk this is; None for a regression.
    notes : tuple of str
        What to keep in mind when reading the numbers.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn_evalkit import Bootstrap, evaluate
    >>> X, y = make_classification(random_state=0)
    >>> cv = Bootstrap(100, stratify=False, random_state=0)
    >>> evaluate(LogisticRegression(), X, y, cv=cv).instability().intervals.shape
    (100, 2)
    """

    model: str
    mape: float
    predictions: np.ndarray
    mapes: np.ndarray
    intervals: np.ndarray
    classification_index: np.ndarray | None
    threshold: float | None
    confidence_level: float
    n_resamples: int
    pos_label: Any
    _weights: np.ndarray | None = None

    def plot(self, ax: Any = None, *, kind: str = "intervals") -> InstabilityDisplay:
        """Draw each row's instability against its prediction.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; a new figure by default.
        kind : {"intervals", "mape", "classification"}, default="intervals"
            What to show of each row.

        Returns
        -------
        InstabilityDisplay
        """
        return InstabilityDisplay(
            predictions=self.predictions,
            intervals=self.intervals,
            mapes=self.mapes,
            classification_index=self.classification_index,
            threshold=self.threshold,
        ).plot(ax, kind=kind)

    def _title(self) -> str:
        return f"Instability of {self.model}: {quantity_of(self.pos_label)}"

    def _facts(self) -> list[tuple[str, str]]:
        def spread(values: np.ndarray) -> str:
            mean = format_number(np.average(values, weights=self._weights))
            return f"{mean} on average, and at most {format_number(values.max())}"

        level, widths = format_level(self.confidence_level), np.diff(self.intervals)
        facts = [
            ("MAPE", f"a row's prediction moves by {spread(self.mapes)}"),
            (f"{level} ranges", f"their width is {spread(widths[:, 0])}"),
        ]
        if self.classification_index is not None:
            text = (
                f"at a threshold of {self.threshold:g}, the share of models that "
                f"decide otherwise for a row is {spread(self.classification_index)}"
            )
            facts.append(("decisions", text))
        models = format_count(self.n_resamples, "bootstrap model")
        return [*facts, ("method", f"{models}, against the model of all the rows")]

    def _columns(self) -> dict[str, Any]:
        low, high = self.intervals.T
        columns = {"prediction": self.predictions, "low": low, "high": high}
        columns["mape"] = self.mapes
        if self.classification_index is not None:
            columns["classification_index"] = self.classification_index
        return columns


def instability(
    runs: Predictions, model: str | None, threshold: float, confidence_level: float
) -> InstabilityResult:
    name = runs.pick(model)
    level = check_fraction("confidence_level", confidence_level)
    threshold = _risk.check_threshold(threshold)
    if name not in runs.full:
        fix = "Pass cv=Bootstrap(stratify=False) to evaluate."
        if runs.plan.design.ordered:
            fix = "A series has none: see estimate().plot_over_time() instead."
        raise ValueError(
            "Instability needs the model refitted on bootstrap resamples, but these "
            f"predictions are of {runs.plan.describe()}. {fix}"
        )
    record, full = runs.records[name], runs.full[name]
    record.require_a_success()
    full.require_a_success()
    code = risk_code(runs, name, "Instability") if runs.data.is_classifier else None
    original = stored_values(full.responses, code)
    resampled = stored_values(record.responses, code).reshape(record.n_splits, -1)
    resampled = resampled[~record.failed]
    mapes, intervals = _risk.prediction_spread(original, resampled, level)
    index = _risk.classification_instability(original, resampled, threshold)

    cautions = []
    if len(resampled) < (needed := round(2 * _MODELS_IN_A_TAIL / (1 - level))):
        cautions.append(
            f"{format_count(len(resampled), 'bootstrap model')} give ranges that are "
            f"too narrow. Use at least {needed:,} resamples."
        )
    notes = [
        *map(as_warning, cautions),
        *_fixed_prevalence(record, code),
        *record.failure_notes(),
    ]
    return InstabilityResult(
        model=name,
        mape=float(np.average(mapes, weights=record.weights)),
        predictions=original,
        mapes=mapes,
        intervals=intervals,
        classification_index=None if code is None else index,
        threshold=None if code is None else threshold,
        confidence_level=level,
        n_resamples=len(resampled),
        pos_label=label_of(runs, code),
        notes=tuple(notes),
        _weights=record.weights,
    )


def _fixed_prevalence(record: PredictionRecord, code: int | None) -> list[str]:
    plan, event = record.plan, record.data.targets == code
    counts = {event[plan.train(split)].sum() for split in range(len(plan))}
    if code is None or len(counts) > 1:
        return []
    return [
        "Every resample has as many events, so the risks move less than they would "
        "with a new sample. Pass cv=Bootstrap(stratify=False) to let that number vary."
    ]
