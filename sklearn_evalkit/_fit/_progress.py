"""Showing progress: tqdm's bar, or without tqdm a line for each tenth of the work."""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def progress_bar(total: int, unit: str, verbose: int) -> Iterator[Callable[[int], Any]]:
    """Yield a function that counts finished work, which is shown only if `verbose`."""
    if not verbose:
        yield lambda count: None
        return
    try:
        # Without widgets tqdm warns, then draws its text bar all the same.
        with warnings.catch_warnings(action="ignore"):
            from tqdm.auto import tqdm
    except ImportError:
        pass
    else:
        with tqdm(total=total, unit=unit) as bar:
            yield bar.update
        return
    done = 0

    def advance(count: int) -> None:
        nonlocal done
        done += count
        if count and 10 * done // total > 10 * (done - count) // total:
            print(f"{done}/{total} {unit}s done", file=sys.stderr, flush=True)

    yield advance
