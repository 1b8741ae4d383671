"""Running tasks, here or on joblib's workers."""

import threading
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from functools import partial
from numbers import Integral
from typing import Any

from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from joblib.parallel import get_active_backend
from sklearn import config_context, get_config

from .._splits import Dataset
from .._utils._validation import check_count
from .._utils._warnings import WarningTally, capture_warnings
from ._cluster import count_threads, is_dask, run_on_cluster

_MAX_WORKERS = 10_000
_Finished = tuple[int, Any, WarningTally]


def count_workers(n_jobs: int | None) -> int:
    """How many tasks run at a time."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ValueError(
            f"n_jobs must be None, a number of workers, or -1 for all, got {n_jobs!r}."
        )
    if n_jobs is not None and n_jobs > 1:
        check_count("n_jobs", n_jobs, maximum=_MAX_WORKERS)
    if n_jobs == 1:
        return 1
    backend = get_active_backend()[0]
    return count_threads(backend) if is_dask(backend) else effective_n_jobs(n_jobs)


def runs_here(n_jobs: int | None) -> bool:
    """Whether tasks run one after another, in the calling thread."""
    on_cluster = n_jobs != 1 and is_dask(get_active_backend()[0])
    return not on_cluster and count_workers(n_jobs) == 1


def shares_this_disk(n_jobs: int | None) -> bool:
    """Whether tasks run on this machine, as they do on joblib's own backends."""
    return n_jobs == 1 or type(get_active_backend()[0]).__module__.startswith(
        "joblib._parallel_backends"
    )


def map_tasks(
    function: Callable[..., Any],
    tasks: Sequence[tuple[Any, ...]],
    n_jobs: int | None,
    raised: WarningTally | None = None,
) -> Iterator[tuple[int, Any]]:
    """Yield ``(i, function(*tasks[i]))`` as each finishes; then show their warnings.

    `raised` holds earlier warnings, which are counted and shown with theirs.

    Pass a large object as an argument of its own, the same object in every task, so
    that a cluster receives it once.
    """
    backend, config = get_active_backend()[0], get_config()
    calls: list[Any] = [(function, key, *task) for key, task in enumerate(tasks)]
    if not runs_here(n_jobs):
        calls = [tuple(map(_with_features, call)) for call in calls]
    finished: Generator[_Finished, None, None]
    if n_jobs != 1 and is_dask(backend):
        finished = run_on_cluster(backend, partial(_call_in_worker, config), calls)
    elif count_workers(n_jobs) > 1 and len(calls) > 1:
        finished = _run_on_workers(backend, config, calls, n_jobs)
    else:
        finished = (_call(*call) for call in calls)
    raised = raised or WarningTally()
    with closing(finished):
        for key, result, tally in finished:
            raised.merge(tally)
            yield key, result
    raised.show()


def _with_features(argument: Any) -> Any:
    return argument.for_workers if isinstance(argument, Dataset) else argument


def _run_on_workers(
    backend: Any, config: dict[str, Any], calls: list[Any], n_jobs: int | None
) -> Generator[_Finished, None, None]:
    streams = backend.supports_return_generator
    pool = Parallel(
        n_jobs, return_as="generator_unordered" if streams else "list", batch_size=1
    )
    # joblib ends its processes after an error, but cannot end a thread.
    threads = _Threads()
    uses_threads = getattr(backend, "uses_threads", False)
    task = partial(threads.call, _call_in_worker) if uses_threads else _call_in_worker
    results = None
    try:
        results = pool(delayed(task)(config, *call) for call in calls)
        # Not "yield from", which would close the results outside the block below.
        for finished in results:  # noqa: UP028
            yield finished
    finally:
        threads.abandon()
        if streams and results is not None:
            # joblib remarks on the tasks that an error or an interrupt cut short.
            with warnings.catch_warnings(action="ignore"):
                results.close()


class _Abandoned(Exception):
    """Ends a task whose result nobody waits for any more."""


class _Threads:
    """The tasks of one pool that run on threads of this process."""

    current = threading.local()

    def __init__(self) -> None:
        self.is_abandoned = False
        self.n_running = 0
        self.changed = threading.Condition()

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        with self.changed:
            self.n_running += 1
        outer, self.current.pool = getattr(self.current, "pool", None), self
        try:
            stop_if_abandoned()
            return function(*arguments)
        finally:
            self.current.pool = outer
            with self.changed:
                self.n_running -= 1
                self.changed.notify_all()

    def abandon(self) -> None:
        """Start no more fits, and wait for those under way."""
        with self.changed:
            self.is_abandoned = True
            self.changed.wait_for(lambda: not self.n_running)


def stop_if_abandoned() -> None:
    """Called between fits, so that a thread stops once its run has ended."""
    pool = getattr(_Threads.current, "pool", None)
    if pool is not None and pool.is_abandoned:
        raise _Abandoned


def _call(function: Callable[..., Any], key: int, *arguments: Any) -> _Finished:
    with capture_warnings() as tally:
        return key, function(*arguments), tally


def _call_in_worker(config: dict[str, Any], *arguments: Any) -> _Finished:
    # The cores are taken, so an estimator's own n_jobs must not multiply them.
    with config_context(**config), parallel_config(backend="sequential"):
        return _call(*arguments)
