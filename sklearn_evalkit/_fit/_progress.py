"""Showing how far a run has got, and how long it will still take."""

import multiprocessing
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from time import monotonic
from typing import Any

_QUIET_SECONDS = 3.0
_REDRAW_SECONDS = 0.5

_thread = threading.local()


@contextmanager
def progress_bar(total: int, unit: str, verbose: int) -> Iterator[Callable[[int], Any]]:
    """Yield a function that counts finished work.

    A positive `verbose` always shows it; False or a negative one never does. With 0
    it is shown in a terminal or notebook, if the run is long and not part of another.
    """
    is_nested = getattr(_thread, "is_running", False)
    display: Any = None
    if total and verbose and verbose > 0:
        display = _tqdm_bar(total, unit) or _Lines(total, unit)
    elif not (verbose or verbose is False or is_nested) and _is_watched():
        display = _PassingLine(total, unit)
    _thread.is_running = True
    try:
        if display is None:
            yield lambda count: None
        else:
            with closing(display):
                yield display.update
    finally:
        _thread.is_running = is_nested


def _is_watched() -> bool:
    """Whether this is the main thread, and it writes to a terminal or a notebook."""
    if threading.current_thread() is not threading.main_thread():
        return False
    if multiprocessing.current_process().name != "MainProcess":
        return False
    in_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    return in_notebook or (hasattr(sys.stderr, "isatty") and sys.stderr.isatty())


def _tqdm_bar(total: int, unit: str) -> Any:
    try:
        # Without widgets tqdm warns, then draws its text bar all the same.
        with warnings.catch_warnings(action="ignore"):
            from tqdm.auto import tqdm
    except ImportError:
        return None
    return tqdm(total=total, unit=unit)


class _Lines:
    """A line for each tenth of the work, which reads well in a log."""

    def __init__(self, total: int, unit: str) -> None:
        self.total, self.unit, self.done = total, unit, 0
        self.start = monotonic()

    def update(self, count: int) -> None:
        before, self.done = self.done, self.done + count
        if 10 * self.done // self.total > 10 * before // self.total:
            print(self.status(), file=sys.stderr, flush=True)

    def status(self) -> str:
        text = f"{self.done:,}/{self.total:,} {self.unit}s done"
        if self.done >= self.total:
            return text
        seconds = (monotonic() - self.start) * (self.total - self.done) / self.done
        return f"{text}, about {_duration(seconds)} left"

    def close(self) -> None:
        pass


class _PassingLine(_Lines):
    """One line that appears after a few seconds, is redrawn, and is then erased."""

    def __init__(self, total: int, unit: str) -> None:
        super().__init__(total, unit)
        self.next_time, self.width = self.start + _QUIET_SECONDS, 0

    def update(self, count: int) -> None:
        self.done += count
        if 0 < self.done < self.total and (now := monotonic()) >= self.next_time:
            self.next_time = now + _REDRAW_SECONDS
            self._draw(self.status())

    def close(self) -> None:
        if self.width:
            self._draw("", end="\r")

    def _draw(self, text: str, end: str = "") -> None:
        self.width = max(self.width, len(text))
        print(f"\r{text:<{self.width}}", end=end, file=sys.stderr, flush=True)


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
