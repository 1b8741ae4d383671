"""A benchmark's cell: the scores of one model on one data set."""

import math
import traceback
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import FitFailedWarning

from .._predictions import Metric, PredictionRecord
from .._uncertainty import should_pool
from .._utils._validation import warn
from .._utils._warnings import capture_warnings


class Cell(NamedTuple):
    """One model on one data set: each metric's split scores, or an error."""

    scores: Sequence[Sequence[float]] = ()
    fit_time: float = math.nan
    error: str | None = None


def score_cell(record: PredictionRecord, keep_going: bool) -> Cell:
    # A mean over the splits that happened to work would not compare with the others.
    if record.errors:
        return Cell(error=next(iter(record.errors.values())))
    try:
        scores = np.array([_scores(record, metric) for metric in record.metrics])
    except Exception as error:
        where = f"Scoring {record.name} failed."
        if not keep_going:
            error.add_note(where)
            raise
        warn(f"{where} {error}", FitFailedWarning)
        return Cell(error=traceback.format_exc())
    # A shortcut that serves several models may make no real fit of this one.
    timed = record.fit_times[~np.isnan(record.fit_times)]
    return Cell(scores.tolist(), float(timed.mean()) if len(timed) else math.nan)


def _scores(record: PredictionRecord, metric: Metric) -> np.ndarray:
    """A fold's score may be NaN only where the estimate pools the folds."""
    if record.plan.design.one_row_out:
        scores = needed = record.pooled_scores(metric)
    elif should_pool(record.plan, metric):
        with capture_warnings():  # the estimate does not rest on single folds
            scores = needed = record.split_scores(metric)
        if not np.isfinite(scores).all():
            needed = record.pooled_scores(metric)
    else:
        scores = needed = record.split_scores(metric)
    if not np.isfinite(needed).all():
        raise ValueError("A score is NaN or infinite. Check the model and scoring.")
    return np.where(np.isfinite(scores), scores, np.nan)
