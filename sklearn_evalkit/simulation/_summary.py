"""From the trials' answers to rates and means, with Monte Carlo standard errors."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._notes import Note
from .._notes import simulation as say
from .._utils._result import format_count
from ..stats import replicability
from ._results import ComparisonAuditResult, EstimatorAuditResult, is_share
from ._trials import TRUTH, Trial, fields_of, tabulate, usable_methods


def _means(name: str, lines: Iterable[np.ndarray]) -> dict[str, Any]:
    """The mean and its standard error, over the data sets that have a value."""
    means = []
    for line in lines:
        line = line[~np.isnan(line)]
        if len(line) < 2:
            means.append((math.nan, math.nan))
            continue
        error = line.std(ddof=1) / math.sqrt(len(line))
        if is_share(name) and not error:
            error = 1 / len(line)  # as if it had happened once: never is not proven
        means.append((line.mean(), error))
    return dict(zip([name, f"{name}_se"], np.transpose(means), strict=True))


def _indicator(holds: np.ndarray, basis: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(basis), np.nan, holds)


def summarise_tests(
    nulls: list[list[Trial]],
    rivals: list[Trial] | None,
    methods: Iterable[str],
    *,
    metric: str,
    alpha: float,
    source_notes: tuple[Note, ...],
    **facts: Any,
) -> ComparisonAuditResult:
    settings = nulls if rivals is None else [*nulls, rivals]
    tables = {m: [tabulate(trials, metric, m) for trials in settings] for m in methods}
    names, notes = usable_methods(tables)
    # For each setting, (methods, data sets, runs).
    answers = [
        np.array([tables[name][index].values for name in names])
        for index in range(len(settings))
    ]
    pvalues = [values[..., 0::2] for values in answers]
    rejects = [_indicator(p <= alpha, p) for p in pvalues]
    warned = np.concatenate([values[..., 1::2] for values in answers], axis=2)

    figures: dict[str, Any] = {}
    if nulls:
        rates = np.stack([r.mean(axis=2) for r in rejects[: len(nulls)]], axis=1)
        highest = np.nanmean(rates, axis=2).argmax(axis=1)
        figures |= _means("type_i_error", rates[np.arange(len(names)), highest])
        figures["null_pvalues"] = np.stack(
            [p[..., 0] for p in pvalues[: len(nulls)]], 1
        )
    if rivals is not None:
        figures |= _means("type_ii_error", 1 - rejects[-1].mean(axis=2))
        gaps = _means("gap", tabulate(rivals, metric, TRUTH).values.T)
        gap, error = float(gaps["gap"][0]), float(gaps["gap_se"][0])
        figures |= {"true_difference": gap, "true_difference_se": error}
        figures["pvalues"] = pvalues[-1]
        if not abs(gap) > 2 * error:
            notes.append(say.true_difference_unclear(metric))
    if rejects[-1].shape[2] > 1:
        agreement = [
            np.array([np.nan if np.isnan(r[0]) else replicability(r) for r in runs])
            for runs in rejects[-1]
        ]
        figures |= _means("replicability", agreement)
    return ComparisonAuditResult(
        methods=tuple(names),
        **fields_of(settings[-1], metric),
        alpha=alpha,
        n_datasets=len(settings[0]),
        warning_rate=np.nanmean(warned, axis=(1, 2)),
        n_refused=np.array([sum(len(t.refusals) for t in tables[m]) for m in names]),
        notes=(*source_notes, *notes),
        **figures,
        **facts,
    )


def summarise_estimates(
    trials: list[Trial],
    methods: Iterable[str],
    *,
    metric: str,
    level: float,
    source_notes: tuple[Note, ...],
    **facts: Any,
) -> EstimatorAuditResult:
    tables = {name: [tabulate(trials, metric, name)] for name in methods}
    names, notes = usable_methods(tables)
    (truth,) = tabulate(trials, metric, TRUTH).values.T
    answers = np.array([tables[name][0].values for name in names])
    estimates, low, high, warned = np.moveaxis(answers, 2, 0)

    errors = estimates - truth
    figures = _means("bias", errors)
    figures |= _means("variance", (errors - figures["bias"][:, None]) ** 2)
    squares = _means("mse", errors**2)
    figures["rmse"] = rmse = np.sqrt(squares["mse"])
    figures["rmse_se"] = squares["mse_se"] / (2 * np.where(rmse > 0, rmse, 1))
    for name, target in [("coverage", truth), ("mean_coverage", np.nanmean(truth))]:
        figures |= _means(name, _indicator((low <= target) & (target <= high), low))
    figures |= _means("width", high - low)
    for name, lacking in zip(names, np.isnan(low) & ~np.isnan(estimates), strict=True):
        if lacking.any() and not np.isnan(figures["width"][names.index(name)]):
            count = format_count(lacking.sum(), "data set")
            notes.append(
                f"{name} gave no interval on {count}, which its coverage leaves out."
            )
    return EstimatorAuditResult(
        methods=tuple(names),
        **fields_of(trials, metric),
        confidence_level=level,
        n_datasets=len(trials),
        true_scores=truth,
        estimates=estimates,
        confidence_intervals=np.stack([low, high], axis=2),
        warning_rate=np.nanmean(warned, axis=1),
        n_refused=np.array([len(tables[name][0].refusals) for name in names]),
        notes=(*source_notes, *notes),
        **figures,
        **facts,
    )
