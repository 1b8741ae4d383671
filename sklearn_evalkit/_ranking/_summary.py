"""From the cells of a benchmark to its table, its tests and its ranking."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from .._notes import gather_notes, warn_of
from .._notes import ranking as say
from .._predictions import Metric
from .._splits import Plan
from .._tables import ScoreTable
from ._benchmark_result import BenchmarkResult
from ._cells import Cell
from ._rank import rank_models
from ._ranking_result import RankingResult
from ._rows import Row


def summarize(
    cells: Mapping[tuple[str, str], Cell],
    rows: Mapping[str, Sequence[Row]],
    plans: Mapping[str, Plan],
    models: tuple[str, ...],
    metrics: Sequence[Metric],
    *,
    control: str | None,
    alpha: float,
    n_resumed: int,
) -> dict[str, BenchmarkResult]:
    """The result of each metric, by name. `rows` has one for each metric."""
    grid = {name: [cells[name, model] for model in models] for name in plans}
    errors = {
        name: {m: cell.error for m, cell in zip(models, row, strict=True) if cell.error}
        for name, row in grid.items()
        if any(cell.error for cell in row)
    }
    results = {}
    for index, metric in enumerate(metrics):
        own = {name: rows[name][index] for name in plans}
        scores = {name: row.split_scores for name, row in own.items()}
        spreads = np.array([_spreads(scores[name], plans[name]) for name in plans])
        table = ScoreTable(
            values=np.array([row.values for row in own.values()]),
            spreads=None if np.isnan(spreads).all() else spreads,
            models=models,
            datasets=list(plans),
            **_runs(scores, plans),
        )
        notes: list[str] = [*gather_notes({repr(k): r.notes for k, r in own.items()})]
        notes += _error_notes(errors)
        pvalues = np.array([row.pvalues for row in own.values()])
        wins = np.sum([row.beats for row in own.values()], axis=0)
        gains = metric.signed_score(table.values)
        ties = np.sum(pvalues > alpha, axis=0) * ~np.eye(len(models), dtype=bool)
        ranked = table
        if metric.target is not None:
            ranked = ScoreTable(values=-gains, models=models, datasets=list(plans))
            notes.append(say.ranked_by_distance(metric.target))
        ranking = _rank(ranked, bool(metric.greater_is_better), control, alpha, notes)
        results[metric.name] = BenchmarkResult(
            **metric.result_fields,
            table=table,
            ranking=ranking,
            split_scores=scores,
            fit_times=np.array([[c.fit_time for c in row] for row in grid.values()]),
            pvalues=pvalues,
            wins=wins,
            ties=ties,
            losses=wins.T,
            control=control,
            alpha=alpha,
            errors=errors,
            n_resumed=n_resumed,
            notes=tuple(notes),
            _designs=tuple(dict.fromkeys(plan.describe() for plan in plans.values())),
        )
    warn_of(note for result in results.values() for note in result.notes)
    return results


def _spreads(scores: np.ndarray, plan: Plan) -> np.ndarray:
    # Bootstrap632 mixes two kinds of split, so their spread means nothing.
    if scores.shape[1] < 2 or plan.tests_training_rows.any():
        return np.full(len(scores), np.nan)
    return scores.std(axis=1, ddof=1)


def _runs(
    scores: Mapping[str, np.ndarray], plans: Mapping[str, Plan]
) -> dict[str, Any]:
    """The score of each split, where these are runs of one kind."""
    n_runs = max(rows.shape[1] for rows in scores.values())
    if n_runs < 2 or any(plan.tests_training_rows.any() for plan in plans.values()):
        return {}
    n_models = len(next(iter(scores.values())))
    runs = np.full((len(scores), n_models, n_runs), np.nan)
    for padded, rows in zip(runs, scores.values(), strict=True):
        padded[:, : rows.shape[1]] = np.where(np.isfinite(rows), rows, np.nan)
    if not all(plan.is_resampled for plan in plans.values()):
        return {"runs": runs}
    sizes = [
        (plan.test_sizes.mean(), plan.train_sizes.mean()) for plan in plans.values()
    ]
    return {"runs": runs, "test_size": [test / (test + train) for test, train in sizes]}


def _error_notes(errors: Mapping[str, Mapping[str, str]]) -> list[str]:
    failed = [(name, model) for name, row in errors.items() for model in row]
    if not failed:
        return []
    return [say.failed_cells(len(failed), *failed[0])]


def _rank(
    table: ScoreTable,
    greater_is_better: bool,
    control: str | None,
    alpha: float,
    notes: list[str],
) -> RankingResult | None:
    """Rank the models that have scores. A refusal must not lose the finished run."""
    scored = ~np.isnan(table.values).all(axis=0)
    try:
        if not scored.all():
            notes.append(say.models_not_ranked(list(compress(table.models, ~scored))))
            if control is not None and not scored[table.models.index(control)]:
                raise ValueError("The control has no scores.")
            if not scored.any():
                return None
            table = replace(
                table,
                values=table.values[:, scored],
                runs=None if table.runs is None else table.runs[:, scored],
                spreads=None if table.spreads is None else table.spreads[:, scored],
                models=list(compress(table.models, scored)),
            )
        is_complete = not np.isnan(table.values).any()
        ranking = rank_models(
            table,
            greater_is_better=greater_is_better,
            omnibus="auto" if is_complete else "skillings_mack",
            control=control,
            alpha=alpha,
        )
    except ValueError as error:
        notes.append(say.no_ranking(str(error)))
        return None
    notes += ranking.notes
    return ranking
