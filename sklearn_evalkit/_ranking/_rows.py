"""A benchmark's row: all models on one data set, with the test of each pair."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from .._comparison._family import compare_family
from .._comparison._methods import SCORED_ALONE, get_method
from .._fit import Job
from .._notes import ranking as say
from .._predictions import PredictionRecord
from .._uncertainty import HeldOutScore
from ._cells import Cell


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Row:
    """One metric on one data set; ``beats[i, j]`` if i is significantly better."""

    split_scores: np.ndarray
    values: np.ndarray
    pvalues: np.ndarray
    beats: np.ndarray
    notes: tuple[str, ...]


def compare_on_dataset(
    jobs: Mapping[str, Job],
    cells: Mapping[str, Cell],
    records: Mapping[str, PredictionRecord],
    index: int,
    alpha: float,
) -> Row:
    """Score and test by the metric at `index`. Each mapping is by the model's name."""
    first, k = next(iter(jobs.values())), len(jobs)
    plan = first.plan
    # The notes on the data were raised as warnings before the fitting.
    on_data = (note.changed(was_raised=True) for note in first.data.notes)
    scores = [math.nan if cells[m].error else cells[m].scores[index] for m in jobs]
    split_scores = np.vstack(np.broadcast_arrays(*scores))
    row = Row(
        split_scores=split_scores,
        values=split_scores.mean(axis=1),
        pvalues=np.where(np.eye(k), 1.0, np.nan),
        beats=np.zeros((k, k), dtype=bool),
        notes=(*on_data, *plan.notes),
    )
    scored = {m: place for place, m in enumerate(jobs) if not cells[m].error}
    scores_only = [model for model in scored if model not in records]
    metrics = {model: jobs[model].model.metrics[index] for model in scored}
    models = [
        HeldOutScore.of_split_scores(model, split_scores[place], plan, metrics[model])
        if scores_only
        else HeldOutScore.of(records[model], metrics[model], seed=jobs[model].seed)
        for model, place in scored.items()
    ]
    method, places = get_method("auto"), list(scored.values())
    if scores_only:
        method = replace(method, splits=SCORED_ALONE)
        row = _noting(row, say.scores_without_predictions(scores_only))
    try:
        if not scores_only:
            row = _with_estimates(row, models, places)
        if not method.splits.accepts(plan):
            reason = f"The test needs {method.splits.needs}."
            return _noting(row, say.no_test_within_dataset(reason))
        if len(models) < 2:
            return row
        family = compare_family(method, models, None, None, alpha)
    except ValueError as error:  # a refusal must not lose the finished run
        return _noting(row, say.no_test_within_dataset(str(error)))
    row.pvalues[np.ix_(places, places)] = family.pvalues
    row.beats[np.ix_(places, places)] = family.beats
    return _noting(row, *family.notes)


def _with_estimates(row: Row, models: list[HeldOutScore], places: list[int]) -> Row:
    """Put in the table the estimates that the test compares."""
    values = row.values.copy()
    values[places] = [model.value for model in models]
    if np.allclose(values, row.values, rtol=1e-9, atol=0, equal_nan=True):
        return row
    note = say.score_is_not_a_mean(models[0].pooled)
    return _noting(replace(row, values=values), note)


def _noting(row: Row, *notes: str) -> Row:
    return replace(row, notes=tuple(dict.fromkeys((*row.notes, *notes))))
