"""How much a row's prediction depends on the sample that the model was fitted on."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._notes.bias_variance import too_few_bootstrap_models
from .._predictions._holder import Predictions
from .._utils._result import Result, format_count, format_level, format_number
from .._utils._validation import check_fraction
from ..plot import InstabilityDisplay
from ..stats import _risk
from ..stats._resampler import merge_lone_units
from ._risks import label_of, quantity_of, risk_code, stored_values

# With fewer models than this beyond it, an interval ends at about the extreme value.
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
        Each row's risk or value, from the model fitted on all the rows.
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
                f"classify a row differently is {spread(self.classification_index)}"
            )
            facts.append(("decisions", text))
        models = format_count(self.n_resamples, "bootstrap model")
        return [
            *facts,
            ("method", f"{models}, compared with the model fitted on all rows"),
        ]

    def _columns(self) -> dict[str, Any]:
        low, high = self.intervals.T
        columns = {"prediction": self.predictions, "low": low, "high": high}
        columns["mape"] = self.mapes
        if self.classification_index is not None:
            columns["classification_index"] = self.classification_index
        return columns


def instability(
    runs: Predictions,
    model: str | None,
    threshold: float | None,
    confidence_level: float,
) -> InstabilityResult:
    runs.require_predictions("Instability")
    name = runs.pick(model)
    level = check_fraction("confidence_level", confidence_level)
    if threshold is None:
        threshold = 0.5 if runs.rule is None else runs.rule.thresholds[runs.pick(model)]
    threshold = _risk.check_threshold(threshold)
    if name not in runs.full:
        fix = "Pass cv=Bootstrap(stratify=False) to evaluate."
        if runs.plan.design.ordered:
            fix = "For a time series, see estimate().plot_over_time() instead."
        raise ValueError(
            "Instability needs the model refitted on bootstrap resamples, but these "
            f"predictions are of {runs.plan.describe()}. {fix}"
        )
    if _is_stratified(runs):
        raise ValueError(
            "Instability needs resamples in which the number of rows of each class "
            "varies, as it would in a new sample. These resamples are stratified, "
            "which hides much of the instability. Pass cv=Bootstrap(stratify=False) to "
            "evaluate."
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

    notes = [*record.failure_notes()]
    if len(resampled) < (needed := round(2 * _MODELS_IN_A_TAIL / (1 - level))):
        notes.append(too_few_bootstrap_models(len(resampled), needed))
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


def _is_stratified(runs: Predictions) -> bool:
    """Whether every resample draws as many rows, or groups, from each class."""
    units = runs.data.units
    strata = merge_lone_units(units.strata) if units.noun == "group" else units.strata
    if not runs.data.is_classifier or not np.ptp(strata):
        return False
    # Each row counts for its fraction of its group, so that a drawn group counts once.
    fractions = 1 / np.bincount(units.of_row)[units.of_row]
    sizes = np.bincount(strata)
    return all(
        np.allclose(
            np.bincount(strata[units.of_row[train]], fractions[train], len(sizes)),
            sizes,
        )
        for train, _ in runs.plan
    )
