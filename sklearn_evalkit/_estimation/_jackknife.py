"""The jackknife's correction, which scores each of n models on all n rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .._fit import Job
from .._predictions import Metric, PredictionBatch, PredictionRecord, Predictions
from .._splits import Plan, offsets_of, rarest_class
from .._uncertainty import Estimate, HeldOutScore, mean_score, undefined_notes
from ._base import PlannedMethod
from ._held_out import apparent_score

_MAX_ENTRIES_PER_JOB = 2**21


def check_jackknife(planned: PlannedMethod, metrics: Sequence[Metric]) -> None:
    for metric in metrics:
        planned.refuse_a_total(metric)
        if metric.needs_every_class:
            rarest_class(planned.data, metric)  # refuses a class of one row


def jackknife_estimate(
    planned: PlannedMethod, fits: Predictions, metric: Metric
) -> Estimate:
    record, apparent = fits.main, apparent_score(fits, metric)
    if record.all_rows:
        gaps = _gaps(record, metric)
    else:
        gaps = record.live_scores[metric.name, "gap"]
    # Leave-one-out gives the interval, since the two estimates nearly agree.
    score = HeldOutScore.of(record, metric, pooled=True)
    return Estimate(
        held_out=None if metric.ranks_rows or not metric.responses else score,
        estimate=apparent + (record.n_splits - 1) * mean_score(gaps, metric),
        split_scores=score.split_scores,
        terms={"apparent": apparent},
        notes=undefined_notes(gaps, record, metric),
    )


def _gaps(record: PredictionRecord, metric: Metric) -> np.ndarray:
    """Each model's score on all rows, less that on its training rows."""
    on_all = record.split_scores(metric, "all")
    if not metric.pointwise or metric.weights is not None:
        return on_all - record.split_scores(metric, "train")
    # A mean over the training rows follows from those over all rows and the test rows.
    plan = record.plan
    return (record.split_scores(metric) - on_all) * plan.test_sizes / plan.train_sizes


def cut_job(job: Job) -> list[Job]:
    """Jobs on runs of splits, so that n x n predictions are never held at once."""
    size = max(8, _MAX_ENTRIES_PER_JOB // job.data.n_samples)
    if len(job.plan) <= size:
        return [job]
    runs = np.array_split(np.arange(len(job.plan)), -(-len(job.plan) // size))
    return [replace(job, plan=job.plan.subset(splits)) for splits in runs]


def condense(record: PredictionRecord) -> PredictionRecord:
    """Keep a part's test predictions and its gaps, and let the rest go."""
    gaps = {(m.name, "gap"): _gaps(record, m) for m in record.metrics}
    return record.replace(
        responses=record.predictions().responses,
        all_rows=False,
        live_scores=record.live_scores | gaps,
    )


def join(parts: Sequence[PredictionRecord], plan: Plan) -> PredictionRecord:
    """The record of the whole plan, from its condensed parts in order."""
    # A part whose fits all failed has stored nothing.
    responses = {k: v for part in parts for k, v in part.responses.items()}
    scored = {key for part in parts for key in part.live_scores}

    def response(part: PredictionRecord, name: str) -> np.ndarray:
        shape = len(part.plan.test_rows), *responses[name].shape[1:]
        return part.responses.get(name, np.zeros(shape, responses[name].dtype))

    def scores(part: PredictionRecord, key: tuple[str, str]) -> np.ndarray:
        return part.live_scores.get(key, np.full(part.n_splits, np.nan))

    paths = dict.fromkeys(part.path for part in parts)
    reasons = dict.fromkeys(part.path_reason for part in parts if part.path_reason)
    return parts[0].replace(
        plan=plan,
        training_sample=_join_samples(parts),
        responses={
            k: np.concatenate([response(p, k) for p in parts]) for k in responses
        },
        live_scores={k: np.concatenate([scores(p, k) for p in parts]) for k in scored},
        errors={
            int(part.plan.numbers[split]): error
            for part in parts
            for split, error in part.errors.items()
        },
        fit_times=np.concatenate([part.fit_times for part in parts]),
        n_fits=sum(part.n_fits for part in parts),
        path=next((path for path in paths if path != "refit"), "refit"),
        path_reason="; ".join(reasons),
    )


def _join_samples(parts: Sequence[PredictionRecord]) -> PredictionBatch | None:
    samples = [p.training_sample for p in parts if p.training_sample is not None]
    if not samples:
        return None
    sizes = [
        np.zeros(part.n_splits, dtype=np.intp)
        if part.training_sample is None
        else np.diff(part.training_sample.offsets)
        for part in parts
    ]
    return PredictionBatch(
        np.concatenate([sample.rows for sample in samples]),
        offsets_of(np.concatenate(sizes)),
        {
            name: np.concatenate([sample.responses[name] for sample in samples])
            for name in samples[0].responses
        },
    )
