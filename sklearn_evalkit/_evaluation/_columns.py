"""Many targets in one fit, for regressors that fit each column of y on its own."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from .._fit import Job, run
from .._predictions import PredictionRecord

_BY_COLUMN = (Ridge, LinearRegression, KernelRidge, KNeighborsRegressor)
_EXACT_SOLVERS = ("auto", "cholesky", "svd")


def fits_by_column(job: Job) -> bool:
    """Whether a fit on several targets predicts what a fit on each one would."""
    estimator = job.model.estimator
    steps = estimator.steps if type(estimator) is Pipeline else [("", estimator)]
    *before, final = (step for _, step in steps)
    return (
        all(type(step) is StandardScaler for step in before)
        and type(final) in _BY_COLUMN
        and getattr(final, "solver", "auto") in _EXACT_SOLVERS
        and np.isscalar(getattr(final, "alpha", 0))
        and job.data.y.ndim == 1
        and not job.model.metrics[0].requires_estimator
    )


def records_by_column(
    job: Job, targets: np.ndarray, **options: Any
) -> Iterator[PredictionRecord]:
    """The record that the job would give with each line of `targets` as its y."""
    columns = np.ascontiguousarray(targets.T)
    data = replace(job.data, y=columns, given_y=columns)
    (record,) = run([replace(job, data=data)], **options)
    predicted = record.responses["predict"].reshape(-1, len(targets)).T
    for y, predictions in zip(targets, predicted, strict=True):
        data = replace(job.data, y=y, given_y=y)
        yield PredictionRecord(
            name=record.name,
            data=data,
            plan=job.plan,
            responses={"predict": predictions},
            metrics=[replace(job.model.metrics[0], data=data)],
        )
