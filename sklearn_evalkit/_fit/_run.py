"""Running jobs as one pool of tasks."""

import math
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from sklearn.exceptions import FitFailedWarning

from .._predictions import PredictionRecord
from .._utils._memory import check_memory, require_memory
from .._utils._validation import check_option, warn
from .._utils._warnings import WarningTally, capture_warnings
from ._assembly import Assembly
from ._checkpoint import Checkpoint
from ._early_stopping import check_early_stopping
from ._eval_sets import check_eval_set, stopping_sets
from ._job import Job
from ._pool import count_workers, map_tasks, runs_here
from ._progress import progress_bar
from ._resuming import Journal
from ._shared_steps import Member, fit_group, group_pipelines
from ._worker import SplitOutcome, WorkerJob

# Enough chunks to even out slow splits and show progress, few enough to be cheap.
_CHUNKS_PER_WORKER = 10
_MAX_ROWS_PER_CHUNK = 1_000_000
# Each chunk checks its shortcuts against a real fit, so it should not be too short.
_SPLITS_PER_CHECK = 20


def run(jobs: Sequence[Job], **options: Any) -> list[PredictionRecord]:
    """The records of the jobs, in their order; the options are `iter_records`'s."""
    require_memory_for(jobs)
    records = dict(iter_records(jobs, **options))
    return [records[index] for index in range(len(jobs))]


def require_memory_for(jobs: Sequence[Job]) -> None:
    """Refuse jobs whose records cannot all be held at once."""
    if len(jobs) > 1:
        n_models = len({id(job.model) for job in jobs})
        require_memory(
            f"The predictions of {n_models:,} model{'s' * (n_models > 1)}",
            sum(job.n_bytes for job in jobs),
            "Use fewer models, splits or rows.",
        )


def iter_records(
    jobs: Sequence[Job],
    *,
    n_jobs: int | None = None,
    verbose: int = 0,
    shortcuts: bool = True,
    error_score: Any = "raise",
    checkpoint: Checkpoint | None = None,
) -> Generator[tuple[int, PredictionRecord], None, None]:
    """Yield each job's position and record as soon as it is complete.

    `checkpoint` comes from `open_checkpoint`. It supplies the fits that it holds, and
    receives each other one as soon as that is made.
    """
    keep_going = check_error_score(error_score)
    check_option("shortcuts", shortcuts, [True, False])
    n_workers = count_workers(n_jobs)
    for job in jobs:
        check_memory(len(job.plan), job.data.n_samples, job.n_bytes)
        check_early_stopping(job.model.estimator)
    _check_eval_sets(jobs)
    journal = Journal(checkpoint, jobs, n_jobs) if checkpoint else None
    peers: dict[tuple[int, ...], tuple[list[Any], dict[Any, Any]]] = {}
    for job in jobs:
        peers.setdefault(_data_and_plan(job), ([], {}))[0].append(job.model.estimator)

    raised = WarningTally()
    unfinished: dict[int, Assembly] = {}
    for index, job in enumerate(jobs):
        assembly = Assembly(job)
        is_resumed = journal is not None and journal.restore(assembly, raised)
        if shortcuts and not is_resumed:
            with capture_warnings() as tally:
                assembly.try_shortcut(*peers[_data_and_plan(job)])
            raised.merge(tally)
            if journal:
                done = np.flatnonzero(~assembly.pending)
                journal.save(assembly, done, tally.export_new())
        if assembly.pending.any():
            unfinished[index] = assembly
        else:
            yield index, assembly.finish()
    peers.clear()

    waiting = {index: each.distinct_pending() for index, each in unfinished.items()}
    fit_specs = {index: WorkerJob(jobs[index], keep_going) for index in waiting}
    groups = group_pipelines(jobs, fit_specs, shortcuts)
    is_local = runs_here(n_jobs)
    # A worker can hand a fit to the checkpoint only by ending its task.
    one_by_one = journal is not None and not is_local
    chunks = list(_cut(jobs, groups, waiting, n_workers, one_by_one))
    failures: Counter[str] = Counter()
    with progress_bar(sum(map(len, waiting.values())), "fit", verbose) as advance:

        def receive(index: int, splits: Iterator[int], outcome: SplitOutcome) -> None:
            assembly, split = unfinished[index], next(splits)
            assembly.add(split, outcome)
            if journal:
                same = [split, *assembly.twins.get(split, ())]
                journal.save(assembly, same, outcome.warnings)
            advance(1)

        if is_local:  # each outcome is received as soon as it is made
            for index, splits in waiting.items():
                fit_specs[index].report = partial(receive, index, iter(splits.tolist()))
        tasks = [chunk.task for chunk in chunks]
        for key, outcomes in map_tasks(fit_group, tasks, n_jobs, raised):
            chunk = chunks[key]
            for index, splits, made in zip(
                chunk.jobs, chunk.splits, outcomes, strict=True
            ):
                if not is_local:
                    in_turn = iter(splits.tolist())
                    for outcome in made:
                        receive(index, in_turn, outcome)
                if made and not unfinished[index].pending.any():
                    record = unfinished.pop(index).finish()
                    failures.update(
                        f"{record.name}: {e}" for e in record.error_summaries()
                    )
                    yield index, record
    _warn_of_failures(failures, sum(len(job.plan) for job in jobs))


def _check_eval_sets(jobs: Sequence[Job]) -> None:
    distinct = {
        (id(value), _data_and_plan(job)): (name, value, job.data, job.plan)
        for job in jobs
        for name, value in stopping_sets(job.model.estimator, job.model.fit_params)
    }
    for arguments in distinct.values():
        check_eval_set(*arguments)


def check_error_score(error_score: Any) -> bool:
    """Whether to go on after a failed fit."""
    if isinstance(error_score, Real) and math.isnan(error_score):
        return True
    if isinstance(error_score, str) and error_score == "raise":
        return False
    raise ValueError(
        f"error_score must be 'raise' or np.nan, got {error_score!r}. A made-up score "
        "for a failed fit would bias every estimate and test."
    )


def _data_and_plan(job: Job) -> tuple[int, ...]:
    """Jobs on the same data and plan can share a shortcut's work."""
    return id(job.data), id(job.plan), job.training_sample


class _Chunk(NamedTuple):
    """A task, with the jobs that it serves and the splits that it fits for each."""

    jobs: list[int]
    splits: list[np.ndarray]
    task: tuple[Any, ...]


def _cut(
    jobs: Sequence[Job],
    groups: list[dict[int, Member]],
    waiting: dict[int, np.ndarray],
    n_workers: int,
    one_by_one: bool,
) -> Iterator[_Chunk]:
    """Cut each group's splits into tasks of about equal size."""
    n_tasks = _CHUNKS_PER_WORKER * n_workers if n_workers > 1 else 1
    n_fits = sum(map(len, waiting.values()))
    for group in groups:
        job, members = jobs[next(iter(group))], tuple(group.values())
        wanted = np.zeros((len(group), len(job.plan)), dtype=bool)
        for row, index in zip(wanted, group, strict=True):
            row[waiting[index]] = True
        splits = np.flatnonzero(wanted.any(axis=0))
        n_chunks = n_tasks * wanted.sum() / n_fits
        if any(member.needs_check for member in members):
            n_chunks = min(n_chunks, max(n_workers, len(splits) // _SPLITS_PER_CHECK))
        n_rows = wanted.sum() * job.offsets[-1] / len(job.plan)
        n_chunks = math.ceil(max(n_chunks, n_rows / _MAX_ROWS_PER_CHUNK))
        n_chunks = len(splits) if one_by_one else min(n_chunks, len(splits))
        for part in np.array_split(splits, n_chunks):
            plan = job.plan if len(part) == len(job.plan) else job.plan.subset(part)
            task = job.data, members, plan, wanted[:, part]
            yield _Chunk(list(group), [part[row] for row in wanted[:, part]], task)


def _warn_of_failures(failures: Counter[str], n_splits: int) -> None:
    if not failures:
        return
    lines = [f"  {count} x {text}" for text, count in failures.most_common(5)]
    if len(failures) > len(lines):
        lines.append(f"  and {len(failures) - len(lines)} other errors")
    warn(
        f"{failures.total()} of {n_splits} fits failed and have no score. Pass "
        "error_score='raise' to see the traceback.\n" + "\n".join(lines),
        FitFailedWarning,
    )
