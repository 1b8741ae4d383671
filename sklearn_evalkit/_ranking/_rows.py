"""A benchmark's row: all models on one data set, with the test of each pair."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from .._comparison._family import compare_family
from .._comparison._methods import SCORED_ALONE, get_method
from .._comparison._verdict import ONLY_SCORES
from .._fit import Job
from .._predictions import PredictionRecord
from .._uncertainty import HeldOutScore
from ._cells import Cell

_NO_PREDICTIONS = (
    "The checkpoint has split scores but no predictions for {}, so this data set is "
    "scored by means over the splits and tested as in compare_search. Delete those "
    "cells' files for the sounder test."
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Row:
    """By one metric. ``beats[i, j]`` says that model i is significantly the better."""

    split_scores: np.ndarray
    values: np.ndarray
    pvalues: np.ndarray
    beats: np.ndarray
    notes: tuple[str, ...]


def judge_row(
    jobs: Mapping[str, Job],
    cells: Mapping[str, Cell],
    records: Mapping[str, PredictionRecord],
    index: int,
    alpha: float,
) -> Row:
    """Score and test by the metric at `index`. Each mapping is by the model's name."""
    plan, k = next(iter(jobs.values())).plan, len(jobs)
    scores = [math.nan if cells[m].error else cells[m].scores[index] for m in jobs]
    split_scores = np.vstack(np.broadcast_arrays(*scores))
    row = Row(
        split_scores=split_scores,
        values=split_scores.mean(axis=1),
        pvalues=np.where(np.eye(k), 1.0, np.nan),
        beats=np.zeros((k, k), dtype=bool),
        notes=plan.notes,
    )
    scored = {m: place for place, m in enumerate(jobs) if not cells[m].error}
    bare = [repr(model) for model in scored if model not in records]
    metrics = {model: jobs[model].model.metrics[index] for model in scored}
    models = [
        HeldOutScore.of_split_scores(model, split_scores[place], plan, metrics[model])
        if bare
        else HeldOutScore.of(records[model], metrics[model], seed=jobs[model].seed)
        for model, place in scored.items()
    ]
    method, places = get_method("auto"), list(scored.values())
    if bare:
        method = replace(method, splits=SCORED_ALONE)
        row = _noting(row, _NO_PREDICTIONS.format(", ".join(bare)))
    try:
        row = _as_by_default(row, models, places)
        if not method.splits.accepts(plan):
            needs = method.splits.needs
            return _noting(row, f"No test within the data set: that needs {needs}.")
        if len(models) < 2:
            return row
        family = compare_family(method, models, None, None, alpha)
    except ValueError as error:  # a refusal must not lose the finished run
        return _noting(row, f"No test within the data set. {error}")
    row.pvalues[np.ix_(places, places)] = family.pvalues
    row.beats[np.ix_(places, places)] = family.beats
    notes = [note for note in family.notes if note != ONLY_SCORES]
    return _noting(row, *notes)


def _as_by_default(row: Row, models: list[HeldOutScore], places: list[int]) -> Row:
    """With the estimates that the test compares, where they are not plain means."""
    averages = [model for model in models if not model.has_only_split_scores]
    if not any(a.pooled or a.by_size or a.within_windows for a in averages):
        return row
    values = row.values.copy()
    values[places] = [average.value for average in averages]
    if np.allclose(values, row.values, rtol=1e-9, atol=0, equal_nan=True):
        return row
    how = "weights the splits by size"
    if averages[0].pooled:
        how = "pools each repeat"
    elif averages[0].within_windows:
        how = "pools the test sets"
    note = f"The score {how}, so it is not the mean of split_scores."
    return _noting(replace(row, values=values), note)


def _noting(row: Row, *notes: str) -> Row:
    return replace(row, notes=tuple(dict.fromkeys((*row.notes, *notes))))
