"""Running tasks on the dask cluster that joblib was pointed at.

joblib's own dask backend waits for ever when a worker dies holding the only copy of
the data. This talks to its client directly, and sends the data again in that case.
"""

import sys
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError
from typing import Any

_MAX_ROUNDS = 4
_LARGE_BYTES = 10_000


class _Parcel:
    """Hides a value from dask, which would look for tasks inside containers."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __sizeof__(self) -> int:
        return sys.getsizeof(self.value)


def _open_and_call(function: _Parcel, *arguments: _Parcel) -> Any:
    return function.value(*(argument.value for argument in arguments))


def is_dask(backend: Any) -> bool:
    return type(backend).__name__ == "DaskDistributedBackend"


def count_threads(backend: Any) -> int:
    """The cluster's size. joblib would give up on one that has no worker yet."""
    _wait_for_a_worker(backend.client)
    return max(sum(backend.client.nthreads().values()), 1)


def _wait_for_a_worker(client: Any) -> None:
    if not client.nthreads():
        # Only a waiting task makes an adaptive cluster start a worker.
        client.submit(int, pure=False).result()


def run_on_cluster(
    backend: Any, function: Callable[..., Any], calls: Sequence[tuple[Any, ...]]
) -> Generator[Any, None, None]:
    """Yield ``function(*call)`` for every call, in the order that they finish."""
    from distributed import as_completed

    client, pending = backend.client, dict(enumerate(calls))
    for _ in range(_MAX_ROUNDS):
        _wait_for_a_worker(client)
        sent = _send_once(client, list(pending.values()))
        futures = {
            client.submit(
                _open_and_call,
                _Parcel(function),
                *(sent.get(id(argument), _Parcel(argument)) for argument in call),
                **{"pure": False, **backend.submit_kwargs},
            ): index
            for index, call in pending.items()
        }
        try:
            for future in as_completed(futures, loop=client.loop):
                try:
                    result = future.result()
                except CancelledError:
                    continue
                del pending[futures.pop(future)]
                yield result
        finally:
            client.cancel([*futures, *sent.values()])
        if not pending:
            return
    raise RuntimeError(
        f"The cluster lost the data {_MAX_ROUNDS} times, as happens when workers keep "
        "dying. Look in the workers' logs; they may need more memory."
    )


def _send_once(client: Any, calls: list[tuple[Any, ...]]) -> dict[int, Any]:
    """Scatter the arguments that are large or used often; map their ids to futures."""
    uses = Counter(id(argument) for call in calls for argument in call)
    shared = {
        id(argument): argument
        for call in calls
        for argument in call
        if not isinstance(argument, int | float | str | None)
        and (uses[id(argument)] > 1 or sys.getsizeof(argument) > _LARGE_BYTES)
    }
    parcels = [_Parcel(argument) for argument in shared.values()]
    futures = client.scatter(parcels, hash=False) if parcels else []
    return dict(zip(shared, futures, strict=True))
