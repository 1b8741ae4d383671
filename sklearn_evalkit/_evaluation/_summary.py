"""Every model on every metric, in one table."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._estimation import ErrorEstimateResult, estimate_metric
from .._notes import Note, gather_notes
from .._notes.estimating import metric_left_out, metric_not_available, no_default_metric
from .._notes.thresholds import metric_options
from .._predictions._holder import Predictions
from .._splits import named_times
from .._utils._result import Result, format_count
from .._utils._validation import check_fraction
from .._utils._warnings import capture_warnings
from ..stats._run_variance import format_shares
from ._baseline import baseline_scores, describe_baseline
from ._summary_result import SummaryResult
from ._threshold import describe_threshold, threshold_facts


def summarise(runs: Predictions, scoring: Any, **options: Any) -> SummaryResult:
    """One estimate for each model and metric, by `estimate_metric`."""
    level = check_fraction("confidence_level", options["confidence_level"])
    usable = runs.estimable()
    if scoring is None:
        cells, notes = _default_cells(runs, options)
        bound = {name: runs.metric(model, name) for model, name in cells}
    else:
        metrics = {name: runs.bind(name, scoring) for name in usable}
        cells = {
            (name, metric.name): estimate_metric(runs, name, metric, **options)
            for name in usable
            for metric in metrics[name]
        }
        bound, notes = {m.name: m for own in metrics.values() for m in own}, []
    columns = {name: cell for (_, name), cell in cells.items()}
    options_shown = [
        metric_options(k, c._options) for k, c in columns.items() if c._options
    ]
    notes += [*options_shown, *(runs.rule.notes if runs.rule else ())]
    names = list(columns)
    values = np.full((len(runs.models), len(names), 3), np.nan)
    for (model, name), cell in cells.items():
        ends = cell.confidence_interval or (np.nan, np.nan)
        values[runs.models.index(model), names.index(name)] = cell.estimate, *ends

    estimand = options.get("estimand", "auto")
    baseline = baseline_scores(runs, [bound[name] for name in names], estimand)
    context = [*_context(runs, columns.values()), *_constraint_facts(runs, cells)]
    if np.isfinite(baseline).any():
        context.insert(1, ("baseline", describe_baseline(runs)))
    context += _variance_facts(runs, cells, names[0])
    failures = runs.failure_notes()
    first = next(iter(cells.values()))
    return SummaryResult(
        models=runs.models,
        metrics=tuple(names),
        estimates=values[..., 0],
        confidence_intervals=values[..., 1:],
        baseline=baseline,
        fit_times=np.array([_mean_time(r.fit_times) for r in runs.records.values()]),
        greater_is_better=tuple(cell.greater_is_better for cell in columns.values()),
        _labels=tuple(cell._metric_label for cell in columns.values()),
        confidence_level=level,
        method=first.method,
        description=_description(columns),
        about=runs.about,
        notes=(*notes, *failures, *_notes_of_cells(cells, failures)),
        _context=tuple(context),
        _conditions=(*_conditions(runs, columns.values()), *options_shown),
    )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class _NoSummary(Result):
    models: tuple[str, ...]

    def _title(self) -> str:
        return f"Evaluation of {', '.join(self.models)}"


def overview(runs: Predictions) -> Result:
    """The default summary, for a `repr`, which may neither raise nor warn."""
    try:
        with capture_warnings():
            return summarise(runs, None, confidence_level=0.95)
    except ValueError as error:
        note = no_default_metric(str(error))
        return _NoSummary(models=runs.models, notes=(note,))


def _context(
    runs: Predictions, cells: Iterable[ErrorEstimateResult]
) -> list[tuple[str, str]]:
    """What the numbers rest on: the rows, and how predictions were read."""
    data = runs.data
    rows = format_count(data.n_samples, "row")
    if runs.plan.design.ordered and named_times(runs.plan, data) is not None:
        rows += f" at {format_count(data.units.count, 'time')}"
    elif data.groups is not None:
        rows += f" in {format_count(data.units.count, 'group')}"
    if data.sample_weight is not None:
        rows += ", weighted"
    if runs.plan.source is not None:
        rows += f", a subset of {runs.plan.source.n_samples:,}"
    facts = [("data", rows)]
    if data.quantiles is not None:
        facts.append(("levels", _levels(data.quantiles)))
    if positive := _positive_classes(cells):
        facts.append(("positive", positive))
    readings = [f"{name}: {reading}" for name, reading in runs.readings.items()]
    if len(readings) == len(runs.models) and len({*runs.readings.values()}) == 1:
        readings = [runs.readings[runs.models[0]]]
    if readings:
        facts.append(("read as", "; ".join(readings)))
    return facts + threshold_facts(runs)


def _variance_facts(
    runs: Predictions, cells: "_Cells", metric: str
) -> list[tuple[str, str]]:
    """For each model with several runs, where the first metric's variance lies."""
    return [
        (
            "runs",
            f"{model} has {runs.records[model].n_runs}; the variance of its {metric} "
            f"is {format_shares(cell.variance_shares)}",
        )
        for (model, name), cell in cells.items()
        if name == metric and cell.variance_shares
    ]


def _constraint_facts(runs: Predictions, cells: "_Cells") -> list[tuple[str, str]]:
    """How well a tuned threshold's constraints hold on held-out rows."""
    facts = []
    for name, value in runs.rule.at_least.items() if runs.rule else ():
        reached = [
            f"{model} {cell.estimate:.3g}"
            for (model, own), cell in cells.items()
            if own == name
        ]
        if reached:
            text = f"{name} >= {value:g}; on held-out rows: {', '.join(reached)}"
            facts.append(("constraint", text))
    return facts


def _conditions(runs: Predictions, cells: Iterable[ErrorEstimateResult]) -> list[str]:
    """What a reader of an exported table needs, and cannot see in its headings."""
    sentences = ["Rows are weighted."] if runs.data.sample_weight is not None else []
    if runs.data.quantiles is not None:
        sentences.append(f"The quantiles are {_levels(runs.data.quantiles)}.")
    if rule := describe_threshold(runs):
        sentences.append(f"{rule}.")
    elif positive := _positive_classes(cells):
        sentences.append(f"The positive class is {positive}.")
    return sentences


def _levels(quantiles: tuple[float, ...]) -> str:
    return ", ".join(f"{level:g}" for level in quantiles)


def _positive_classes(cells: Iterable[ErrorEstimateResult]) -> str:
    by_class: dict[str, list[str]] = {}
    for cell in cells:
        if cell.pos_label is not None and not cell.metric.endswith("]"):
            by_class.setdefault(repr(cell.pos_label), []).append(cell.metric)
    return "; ".join(f"{k} in {', '.join(names)}" for k, names in by_class.items())


_Cells = dict[tuple[str, str], ErrorEstimateResult]


def _default_metrics(runs: Predictions) -> list[str]:
    if runs.rule is not None:
        return runs.rule.summary_metrics
    runs.data.kind.require_default_metric()
    return list(runs.data.kind.summary_metrics)


def _default_cells(
    runs: Predictions, options: dict[str, Any]
) -> tuple[_Cells, list[str]]:
    """The default metrics that all the models have; for a model with none, its own."""
    cells, refusals = {}, {}
    wanted, models = _default_metrics(runs), runs.estimable()
    for name in wanted:
        for model in models:
            try:
                metric = runs.metric(model, name)
            except ValueError as refusal:
                refusals[model, name] = refusal, False
                continue
            try:
                cells[model, name] = estimate_metric(runs, model, metric, **options)
            except ValueError as refusal:
                refusals[model, name] = refusal, True
    if not cells:
        raise next(iter(refusals.values()))[0]
    shared = [name for name in wanted if all((m, name) in cells for m in models)]
    if shared:
        cells = {key: cell for key, cell in cells.items() if key[1] in shared}
        notes = [
            metric_left_out(name, str(error))
            for (_, name), (error, by_plan) in refusals.items()
            if by_plan
        ]
        return cells, [*notes]
    return cells, [metric_not_available()]


def _notes_of_cells(cells: _Cells, skip: Collection[str]) -> tuple[Note, ...]:
    """Each note once, naming its models and metrics unless it holds for all."""
    by_metric: dict[str, dict[str, list[str]]] = {}
    for (model, metric), cell in cells.items():
        own = [note for note in cell.notes if note not in skip]
        by_metric.setdefault(model, {})[metric] = own
    return gather_notes({model: gather_notes(own) for model, own in by_metric.items()})


def _description(columns: dict[str, ErrorEstimateResult]) -> str:
    """The method in words, with what differs for some of the metrics."""
    common = min((cell.description for cell in columns.values()), key=len)
    others: dict[str, list[str]] = {}
    for name, cell in columns.items():
        if cell.description != common:
            others.setdefault(cell.description.removeprefix(f"{common}, "), []).append(
                name
            )
    details = (f"; {', '.join(names)}: {text}" for text, names in others.items())
    return common + "".join(details)


def _mean_time(times: np.ndarray) -> float:
    timed = times[np.isfinite(times)]
    return float(timed.mean()) if len(timed) else math.nan
