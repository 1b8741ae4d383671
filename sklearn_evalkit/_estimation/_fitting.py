"""Making the fits of many procedures in one pool, each of them once."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from .._fit import Job, Model, iter_records
from .._predictions import PredictionRecord, Predictions
from . import _jackknife
from ._procedure import Procedure


def iter_fits(
    work: Sequence[tuple[Procedure, Model]], **run_options: Any
) -> Iterator[tuple[int, Predictions]]:
    """Run everything in one pool. Yield each pair's position and fits when complete."""
    distinct: dict[Hashable, Job] = {}
    users: dict[Hashable, list[tuple[int, str]]] = {}
    n_wanted = []
    for index, (procedure, model) in enumerate(work):
        wanted = procedure.jobs(model)
        n_wanted.append(len(wanted))
        for role, job in wanted.items():
            key: Hashable = job.model, job.plan, job.seed, job.resample, job.probe
            if job.all_rows or key not in distinct:
                distinct[key] = job
            users.setdefault(key, []).append((index, role))

    keys: list[Hashable] = []
    jobs: list[Job] = []
    parts: dict[Hashable, dict[int, PredictionRecord | None]] = {}
    for key, job in distinct.items():
        is_jackknife = job.all_rows and not job.plan.design.resamples
        pieces = _jackknife.cut_job(job) if is_jackknife else [job]
        parts[key] = dict.fromkeys(range(len(jobs), len(jobs) + len(pieces)))
        keys += [key] * len(pieces)
        jobs += pieces

    finished: dict[int, dict[str, PredictionRecord]] = {}
    for position, record in iter_records(jobs, **run_options):
        key = keys[position]
        if len(parts[key]) > 1:
            parts[key][position] = _jackknife.condense(record)
            done = [part for part in parts[key].values() if part is not None]
            if len(done) < len(parts[key]):
                continue
            record = _jackknife.join(done, distinct[key].plan)
            del parts[key]
        for index, role in users[key]:
            finished.setdefault(index, {})[role] = record
            if len(finished[index]) == n_wanted[index]:
                seed = work[index][0].planned.seed
                yield index, Predictions.of(**finished.pop(index), seed=seed)
