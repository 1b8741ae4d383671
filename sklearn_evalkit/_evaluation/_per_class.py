"""The classification report with intervals: each class against the rest."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._notes import as_note, gather_notes
from .._predictions import plots, require_poolable
from .._predictions._holder import Predictions
from .._uncertainty._pooling import pools_rows
from .._utils._result import Result, format_level
from .._utils._validation import check_fraction
from ..metrics._declaration import scores_of
from ..plot._layout import shortened
from ..plot._summary import SummaryDisplay
from ._score_of_rows import score_rows
from ._summary_result import format_cells

_DEFAULT_METRICS = ["precision", "recall", "f1"]
_MOST_LINES, _N_CONFUSIONS_SHOWN, _LONGEST_NAME = 120, 5, 24


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PerClassResult(Result):
    """Metrics of each class against the rest, with the classes that are confused.

    Attributes
    ----------
    model : str
        The model's name.
    classes : tuple
        The classes or, of a multilabel target, its columns.
    metrics : tuple of str
        The metrics' names.
    estimates : ndarray of shape (n_classes, n_metrics)
        NaN where one is undefined, such as the precision of a class that is never
        predicted. scikit-learn gives 0 there.
    confidence_intervals : ndarray of shape (n_classes, n_metrics, 2)
        Their intervals; NaN where there is none.
    support : ndarray of shape (n_classes,)
        The number of tested rows of each class.
    confusions : tuple of (class, class, float)
        Each true class with a wrong label that it got, and the number or weight of
        those rows, most frequent first. A row that was tested several times is shared
        equally among its predictions. It is empty for a multilabel target.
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
    >>> y, labels = list("aaaabbbbcc"), list("aabbbbbbca")
    >>> result = Evaluation.from_predictions(y, {"rule": labels}).per_class("recall")
    >>> result.estimates[:, 0]
    array([0.5, 1. , 0.5])
    >>> result.confusions
    (('a', 'b', 2.0), ('c', 'a', 1.0))
    """

    model: str
    classes: tuple[Any, ...]
    metrics: tuple[str, ...]
    estimates: np.ndarray
    confidence_intervals: np.ndarray
    support: np.ndarray
    confusions: tuple[tuple[Any, Any, float], ...]
    confidence_level: float
    description: str
    about: str

    def plot(self, ax: Any = None) -> SummaryDisplay:
        """Draw each class's intervals, in one panel for each metric.

        Parameters
        ----------
        ax : sequence of matplotlib.axes.Axes, default=None
            Where to draw, one for each metric; a new figure by default.

        Returns
        -------
        SummaryDisplay
        """
        level = format_level(self.confidence_level)
        return SummaryDisplay(
            models=[str(label) for label in self.classes],
            metrics=self.metrics,
            estimates=self.estimates,
            confidence_intervals=self.confidence_intervals,
            caption=f"{self.model}, with {level} intervals; {self.description}.",
        ).plot(ax)

    def _title(self) -> str:
        level = format_level(self.confidence_level)
        return f"{self.model} for each class against the rest, with {level} intervals"

    def _facts(self) -> list[tuple[str, str]]:
        pairs = ", ".join(
            f"{true} as {predicted} ({round(count, 1):,g})"
            for true, predicted, count in self.confusions[:_N_CONFUSIONS_SHOWN]
        )
        facts = [("confused", pairs)] if pairs else []
        return [*facts, ("method", self.description), ("about", self.about)]

    def _table(self) -> list[list[str]]:
        columns = [
            ["class", *(shortened(str(own), _LONGEST_NAME) for own in self.classes)],
            ["rows", *(f"{count:,}" for count in self.support)],
        ]
        for index, name in enumerate(self.metrics):
            values = self.estimates[:, index], self.confidence_intervals[:, index]
            columns.append([name, *format_cells(*values, "undefined", most_digits=2)])
        return [list(row) for row in zip(*columns, strict=True)]

    def _shown_table(self) -> tuple[Any, tuple[str, ...]]:
        if len(self.classes) > _MOST_LINES:
            return super()._shown_table()
        return self._table(), self.notes

    def _columns(self) -> dict[str, Any]:
        return {
            "class": [label for label in self.classes for _ in self.metrics],
            "metric": list(self.metrics) * len(self.classes),
            "estimate": self.estimates.ravel(),
            "ci_low": self.confidence_intervals[..., 0].ravel(),
            "ci_high": self.confidence_intervals[..., 1].ravel(),
            "support": np.repeat(self.support, len(self.metrics)),
        }


def per_class(
    runs: Predictions, scoring: Any, model: str | None, confidence_level: float
) -> PerClassResult:
    level = check_fraction("confidence_level", confidence_level)
    runs.require_predictions("per_class")
    name, classes, plan = runs.pick(model), _classes(runs), runs.plan
    record = runs.records[name]
    record.require_a_success()
    scoring = _DEFAULT_METRICS if scoring is None else scoring
    tested = np.bincount(record.each_run()[0].held_out().rows, minlength=plan.n_samples)
    # Every class is scored alike, and the commonest is surely among the rows.
    counts = (
        runs.data.y.sum(axis=0)
        if runs.data.codes is None
        else np.bincount(runs.data.codes)
    )
    metrics = _against_the_rest(runs, name, int(counts.argmax())).bind(name, scoring)
    for metric in metrics:
        require_poolable(plan, metric)
    lines, support, notes = [], [], {}
    for code, label in enumerate(classes):
        own = _against_the_rest(runs, name, code)
        results = []
        for metric in (replace(metric, data=own.data) for metric in metrics):
            # A fold may hold few rows of a class, so the folds are scored together.
            pooled = (len(plan) > 1 and pools_rows(plan, metric)) or None
            results.append(
                score_rows([(own.main, metric)], runs.seed, pooled=pooled).inferred
            )
        lines.append(
            [(f.estimate, *(f.interval(level) or (np.nan, np.nan))) for f in results]
        )
        support.append(np.count_nonzero(own.data.targets * tested))
        notes[f"class {label!r}"] = [
            as_note(note).changed(severity="info") for f in results for note in f.notes
        ]
    values = np.array(lines)
    description = "one test set" if runs.on_one_test_set else plan.describe()
    if plan.design.resamples:
        description = f"out-of-bag predictions of {description}"
    return PerClassResult(
        model=name,
        classes=tuple(classes),
        metrics=tuple(metric.name for metric in metrics),
        estimates=values[..., 0],
        confidence_intervals=values[..., 1:],
        support=np.array(support),
        confusions=_confusions(runs, name, classes),
        confidence_level=level,
        description=description,
        about=runs.about,
        notes=(*runs.only(name).notes, *gather_notes(notes)),
    )


def _classes(runs: Predictions) -> list[Any]:
    data = runs.data
    if data.classes is not None:
        return data.classes.tolist()
    if data.is_classifier and np.isin(data.y, [0, 1]).all():
        return list(data.output_names or range(data.y.shape[1]))
    raise ValueError(
        f"per_class needs one class for each row, or labels of 0 and 1, but "
        f"{data.kind.description}. To score parts of the rows, use by."
    )


def _against_the_rest(runs: Predictions, model: str, code: int) -> Predictions:
    """One model's predictions as those of two classes, of which 1 is this one."""
    is_multilabel = runs.data.classes is None

    def is_own(labels: np.ndarray) -> np.ndarray:
        return (labels[:, code] == 1 if is_multilabel else labels == code) * 1

    def change(rows: np.ndarray, responses: dict[str, np.ndarray]) -> Any:
        by_name = {}
        if "predict" in responses:
            by_name["predict"] = is_own(responses["predict"])
        if "predict_proba" in responses:
            risks = responses["predict_proba"][:, code]
            by_name["predict_proba"] = np.column_stack([1 - risks, risks])
        # One class's decision value ignores its rivals', so probabilities rank better.
        scores = responses.get("decision_function")
        if scores is not None and (scores.ndim == 1 or "predict_proba" not in by_name):
            by_name["decision_function"] = scores_of(scores, code)
        return by_name

    y = is_own(runs.data.targets)
    data = replace(
        runs.data,
        y=y,
        given_y=y,
        codes=y,
        classes=np.array([0, 1]),
        pos_label=1,
        output_names=None,
    )
    record = runs.records[model].map_responses(change).replace(data=data)
    return Predictions.of(record, seed=runs.seed)


def _confusions(
    runs: Predictions, model: str, classes: list[Any]
) -> tuple[tuple[Any, Any, float], ...]:
    record = runs.records[model]
    if runs.data.classes is None or "predict" not in record.responses:
        return ()
    counts = plots.confusion_counts(record)
    np.fill_diagonal(counts, 0)
    true, predicted = np.nonzero(counts)
    confused = counts[true, predicted].round(9)
    return tuple(
        (classes[true[index]], classes[predicted[index]], float(confused[index]))
        for index in np.argsort(-confused, kind="stable")
    )
