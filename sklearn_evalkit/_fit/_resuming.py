"""Filling jobs from a checkpoint, once a fresh fit has verified the stored ones."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._utils._estimators import nested_objects
from .._utils._validation import warn
from .._utils._warnings import WarningTally, capture_warnings
from ._assembly import Assembly
from ._checkpoint import Checkpoint, code_of
from ._fingerprint import has_unversioned_code
from ._fit_log import Unstorable
from ._job import Job
from ._nested import has_inner_cv
from ._pool import map_tasks
from ._worker import SplitOutcome, WorkerJob, fit_splits
from .shortcuts import is_close


class Journal:
    """Moves the finished splits of one run's jobs to and from the checkpoint."""

    def __init__(self, store: Checkpoint, jobs: Sequence[Job], n_jobs: Any) -> None:
        self.store = store
        self.logs = {job: store.log_of(job) for job in jobs}
        discard_stale(store, jobs, find_stale(store, jobs, n_jobs))

    def restore(self, assembly: Assembly, raised: WarningTally) -> bool:
        """Fill in the stored fits and their warnings; tell whether there were any."""
        log = self.logs[assembly.job]
        with self.store.naming_errors():
            for entry in log.entries():
                assembly.restore(entry)
                raised.restore(entry.get("warnings", ()))
        log.n_restored = int(np.count_nonzero(~assembly.pending))
        if assembly.pending.any():
            self.store.require_writable()
        return log.n_restored > 0

    def save(self, assembly: Assembly, splits: Any, warnings: list[Any]) -> None:
        """Store finished splits. One that failed is tried again by the next run."""
        splits = np.setdiff1d(splits, list(assembly.errors)).astype(np.int64)
        if not len(splits):
            return
        entry = assembly.export(splits) | {"warnings": warnings}
        try:
            with self.store.naming_errors():
                self.logs[assembly.job].append(entry)
        except Unstorable as kind:
            warn(
                f"A fit of {assembly.job.model.name} is left out of the checkpoint, "
                f"which holds no pickles and so cannot store a {kind}.",
                UserWarning,
            )


def needs_checking(job: Job, *other_code: Any) -> bool:
    """Whether the job's results may have changed though its key has not."""
    model, *rest = code_of(job)
    splits_itself = any(map(has_inner_cv, nested_objects(model[0])))
    return splits_itself or has_unversioned_code(model, rest, other_code)


def find_stale(store: Checkpoint, jobs: Sequence[Job], n_jobs: Any) -> list[Job]:
    """The jobs of which one split, fitted again, differs from what is stored."""
    checked, tasks = [], []
    for job in jobs:
        log = store.log_of(job)
        if log.is_trusted or not needs_checking(job):
            continue
        with store.naming_errors():
            entry = next(log.entries(), None)
        if entry is not None:
            place = int(entry["fitted"].argmax())
            split = int(entry["splits"][place])
            stored = Assembly(job)
            stored.restore(entry)
            checked.append((job, split, stored.export(np.array([split]))))
            fit_spec = WorkerJob(job, keep_going=True)
            tasks.append((job.data, fit_spec, job.plan.subset([split])))
    stale = []
    with capture_warnings():  # the stored fit, or its replacement, repeats them
        outcomes = list(map_tasks(fit_splits, tasks, n_jobs))
    for key, (outcome,) in outcomes:
        job, split, entry = checked[key]
        if _matches_fresh_fit(entry, job, split, outcome):
            store.log_of(job).is_trusted = True
        else:
            stale.append(job)
    return stale


def discard_stale(store: Checkpoint, jobs: Sequence[Job], stale: list[Job]) -> set[Job]:
    """Forget and return every job of a stale model: an edit may not show in all."""
    estimators = {id(job.model.estimator) for job in stale}
    discarded = {job for job in jobs if id(job.model.estimator) in estimators}
    for job in discarded:
        with store.naming_errors():
            store.log_of(job).discard()
    for name in {id(job.model.estimator): job.model.name for job in stale}.values():
        warn(
            f"A fresh fit of {name} differs from the checkpoint's, so that model is "
            "recomputed. Its code has changed, or it draws random numbers that no "
            "random_state controls.",
            UserWarning,
        )
    return discarded


def _matches_fresh_fit(
    stored: Any, job: Job, split: int, outcome: SplitOutcome
) -> bool:
    if outcome.error is not None:
        return False
    assembly = Assembly(job)
    assembly.add(split, outcome)
    fresh = assembly.export(np.array([split]))
    parts = ("responses", "live_scores", "probed")
    return all(agrees(stored[part], fresh[part]) for part in parts)


def agrees(stored: Any, fresh: Any) -> bool:
    """Whether two results are equal, but for rounding."""
    if isinstance(stored, dict) and isinstance(fresh, dict):
        same_keys = stored.keys() == fresh.keys()
        return same_keys and all(agrees(stored[key], fresh[key]) for key in stored)
    if isinstance(stored, list | tuple) and isinstance(fresh, list | tuple):
        return len(stored) == len(fresh) and all(map(agrees, stored, fresh))
    return is_close(np.asarray(stored), np.asarray(fresh), equal_nan=True)
