"""Turning the test predictions of one record, or of several, into displays."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from .._splits import Dataset, Plan
from .._utils._result import format_count
from ..plot._base import get_axes
from ..plot._confidence import ConfidenceDisplay
from ..plot._confusion import ConfusionMatricesDisplay, draw_confusion, panel_size
from ..plot._layout import make_room_for_legend, wrapped
from ..plot._residuals import ResidualsDisplay
from ..plot._roc import PrecisionRecallSpreadDisplay, RocSpreadDisplay
from ..stats._labels import positive_class
from ._batch import PredictionBatch

_MAX_POINTS = 50_000


class Plottable(Protocol):
    """What the plots read of a `PredictionRecord`."""

    name: str
    data: Dataset
    plan: Plan
    responses: dict[str, np.ndarray]

    @property
    def failed(self) -> np.ndarray: ...

    @property
    def weights(self) -> np.ndarray | None: ...

    @property
    def n_runs(self) -> int: ...

    def held_out_of_all_runs(self) -> PredictionBatch: ...

    def require_a_success(self) -> None: ...


def plot_roc(
    records: Sequence[Plottable], ax: Any, pos_label: Any, *, named: bool
) -> Any:
    curves = [RocSpreadDisplay(**_curves("AUC", r, pos_label)) for r in records]
    names = [record.name if named else None for record in records]
    return _draw_together(curves, names, ax, _parts(records, "splits"))


def plot_precision_recall(
    records: Sequence[Plottable], ax: Any, pos_label: Any, *, pooled: bool
) -> Any:
    parts = _parts(records, "repeats" if pooled else "splits")
    curves = [
        PrecisionRecallSpreadDisplay(**_curves("AP", r, pos_label, pooled), parts=parts)
        for r in records
    ]
    return _draw_together(curves, [record.name for record in records], ax, parts)


def plot_confusion_matrix(record: Plottable, ax: Any, normalize: str | None) -> Any:
    counts, classes = confusion_counts(record), _classes(record, "This plot")
    width, height = panel_size(classes)
    own_figure, ax = ax is None, get_axes(ax, figsize=(width + 1.5, height + 0.6))
    display = draw_confusion(ax, counts, classes, normalize, colorbar=True)
    if own_figure:
        ax.set_aspect("auto")
    ax.set_title(wrapped(_what_is_counted([record]), 44), size="small")
    return display


def plot_confusion_matrices(
    records: Sequence[Plottable], ax: Any, normalize: str | None, remark: str
) -> ConfusionMatricesDisplay:
    return ConfusionMatricesDisplay(
        models=[record.name for record in records],
        counts=[confusion_counts(record) for record in records],
        classes=_classes(records[0], "This plot"),
        normalize=normalize,
        caption=". ".join(filter(None, [_what_is_counted(records), remark])),
    ).plot(ax)


def plot_confidence(record: Plottable, ax: Any) -> ConfidenceDisplay:
    method, held_out = (
        _method(record, "This plot", "predict_proba"),
        record.held_out_of_all_runs(),
    )
    return ConfidenceDisplay(
        y_true=record.data.targets[held_out.rows],
        probabilities=held_out.responses[method],
        classes=_classes(record, "This plot"),
    ).plot(ax)


def plot_residuals(
    records: Sequence[Plottable], ax: Any, kind: str
) -> ResidualsDisplay:
    data = records[0].data
    if data.item_scores is not None:
        raise ValueError(f"Residuals need predictions, but {data.kind.description}.")
    if data.is_classifier or data.y.ndim > 1:
        raise ValueError(
            "Residuals need a regressor with one output. For a classifier, use "
            "plot_confusion_matrix."
        )
    true, predicted, caption = [], [], ""
    for record in records:
        record.require_a_success()
        held_out = record.held_out_of_all_runs()
        if held_out.responses["predict"].ndim > 1:
            raise ValueError(
                f"Residuals need one prediction for each row, but {record.name!r} has "
                "several. For quantiles, use calibration().plot()."
            )
        # The mean of a row's predictions would be an ensemble's, and look too good.
        first = np.unique(held_out.rows, return_index=True)[1]
        caption = f"{format_count(len(first), 'row')}, {_where(record)}"
        if len(first) < len(held_out.rows):
            caption += "; the first prediction of each"
        if len(first) > _MAX_POINTS:
            first = np.random.default_rng(0).choice(first, _MAX_POINTS, replace=False)
            caption = f"A random {_MAX_POINTS:,} of {caption}"
        true.append(data.y[held_out.rows[first]])
        predicted.append(held_out.responses["predict"][first])
    names = [record.name for record in records]
    return ResidualsDisplay(
        models=names, y_true=true, y_pred=predicted, kind=kind, caption=caption
    ).plot(ax)


def _classes(record: Plottable, picture: str) -> list[Any]:
    if record.data.item_scores is not None:
        raise ValueError(
            f"{picture} needs predictions, but {record.data.kind.description}."
        )
    if not record.data.n_classes:
        raise ValueError(f"{picture} needs a classifier with one label per row.")
    return record.data.class_labels


def _method(record: Plottable, picture: str, *methods: str) -> str:
    """The first of `methods` that the record holds."""
    _classes(record, picture)
    record.require_a_success()
    for method in methods:
        if method in record.responses:
            return method
    raise ValueError(
        f"{picture} needs {' or '.join(methods)}, which the record of {record.name!r} "
        "does not hold. evaluate keeps every response that a model has."
    )


def _parts(records: Sequence[Plottable], of_one_run: str) -> str:
    """What the curves of a mean are of."""
    if not any(record.n_runs > 1 for record in records):
        return of_one_run
    return "runs" if len(records[0].plan) == 1 else f"runs and {of_one_run}"


def _where(record: Plottable) -> str:
    if record.plan.is_resubstitution:
        return "in training"
    return "held out" if record.plan.design.holds_out else "out of bag"


def _draw_together(
    displays: list[Any], names: Sequence[str | None], ax: Any, parts: str
) -> Any:
    own_figure = ax is None
    for name, display in zip(names, displays, strict=True):
        ax = display.plot(ax, name=name).ax_
    if ax.collections:  # the band of several splits
        ax.get_legend().set_title(f"Mean over the {parts}")
    if own_figure:
        make_room_for_legend(ax, names)
    return displays[-1]


def _curves(
    area: str, record: Plottable, pos_label: Any, pooled: bool = False
) -> dict[str, Any]:
    """A display's arguments: a curve for each split or, if `pooled`, each repeat."""
    classes = _classes(record, "The curve")
    methods = ["decision_function", "predict_proba"]
    if len(classes) > 2:
        # One class's decision value ignores its rivals', so it ranks rows differently.
        methods.reverse()
    method = _method(record, "The curve", *methods)
    pos_label = record.data.pos_label if pos_label is None else pos_label
    if pos_label is None and (len(classes) > 2 or 1 not in classes):
        raise ValueError(f"Name the positive class with pos_label=, one of {classes}.")
    code, held_out = (
        classes.index(positive_class(classes, pos_label)),
        record.held_out_of_all_runs(),
    )
    scores, cuts = held_out.responses[method], held_out.offsets[1:-1]
    if pooled:
        repeats = record.plan.repeat[~record.failed]
        starts = np.tile(np.diff(repeats, prepend=-1) != 0, record.n_runs)
        cuts = cuts[starts[1:]]
    scores = scores[:, code] if scores.ndim == 2 else scores * (1 if code else -1)
    weights = record.weights
    prefix = {"in training": "apparent ", "out of bag": "out-of-bag "}
    return {
        "y_true": np.split(record.data.targets[held_out.rows] == code, cuts),
        "y_score": np.split(scores, cuts),
        "pos_label": classes[code],
        "sample_weight": None
        if weights is None
        else np.split(weights[held_out.rows], cuts),
        "score_name": prefix.get(_where(record), "") + area,
    }


def confusion_counts(record: Plottable) -> np.ndarray:
    """Each tested row counts once, shared equally among its predictions."""
    method, held_out = (
        _method(record, "This plot", "predict"),
        record.held_out_of_all_runs(),
    )
    rows, k = held_out.rows, len(_classes(record, "This plot"))
    shares = 1 / np.bincount(rows)[rows]
    if record.weights is not None:
        shares *= record.weights[rows]
    cells = record.data.targets[rows] * k + held_out.responses[method]
    return np.bincount(cells, shares, k * k).reshape(k, k)


def _what_is_counted(records: Sequence[Plottable]) -> str:
    times = [np.bincount(record.held_out_of_all_runs().rows) for record in records]
    counts = {int(np.count_nonzero(tested)) for tested in times}
    rows = format_count(min(counts), "row") if len(counts) == 1 else "The tested rows"
    text = f"{rows}, {_where(records[0])}"
    if records[0].weights is not None:
        text += ", counted by their weights"
    if max(tested.max() for tested in times) > 1:
        text += "; each is shared equally among its predictions"
    return text
