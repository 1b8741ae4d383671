"""A benchmark's cell: the scores of one model on one data set."""

import math
import traceback
from collections.abc import Sequence
from contextlib import nullcontext
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import FitFailedWarning

from .._predictions import Metric, PredictionRecord
from .._uncertainty import HeldOutScore
from .._utils._validation import warn
from .._utils._warnings import capture_warnings


class Cell(NamedTuple):
    """One model on one data set: each metric's split scores, or an error."""

    scores: Sequence[Sequence[float]] = ()
    fit_time: float = math.nan
    error: str | None = None


def score_cell(record: PredictionRecord, keep_going: bool) -> Cell:
    # A mean over the splits that happened to work is not comparable to the others.
    if record.errors:
        return Cell(error=next(iter(record.errors.values())))
    try:
        scores = np.array([_split_scores(record, metric) for metric in record.metrics])
    except Exception as error:
        where = f"Scoring {record.name} failed."
        if not keep_going:
            error.add_note(where)
            raise
        warn(f"{where} {error}", FitFailedWarning)
        return Cell(error=traceback.format_exc())
    # A shortcut that serves several models may never really fit this one.
    timed = record.fit_times[~np.isnan(record.fit_times)]
    return Cell(scores.tolist(), float(timed.mean()) if len(timed) else math.nan)


def _split_scores(record: PredictionRecord, metric: Metric) -> np.ndarray:
    """Each split's score, which may be NaN only if the estimate pools the splits."""
    average = HeldOutScore.of(record, metric)
    if record.plan.design.one_row_out:
        return np.array([average.value])
    # A pooled estimate does not depend on single folds, so their warnings are dropped.
    with capture_warnings() if average.pooled else nullcontext():
        scores = average.plain_scores
    is_finite = np.isfinite(scores)
    if not is_finite.all() and not (average.pooled and math.isfinite(average.value)):
        raise ValueError("A score is NaN or infinite. Check the model and scoring.")
    return np.where(is_finite, scores, np.nan)
