"""Collecting warnings, in any thread or process, to show each once with a count."""

import re
import sys
import threading
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any

from sklearn.exceptions import UndefinedMetricWarning

from ..exceptions import ReliabilityWarning

_NUMBER = re.compile(r"[-+]?\d[\d.]*(e[-+]?\d+)?")
_DEPRECATIONS = (DeprecationWarning, FutureWarning, PendingDeprecationWarning)

# The warnings that are about a result, and so belong in its notes.
ABOUT_A_RESULT = (ReliabilityWarning, UndefinedMetricWarning)
# The lists in which `_notes.keeping_warnings` collects this package's warnings.
RAISED_WARNINGS: ContextVar[tuple[list[str], ...]] = ContextVar("raised", default=())


class WarningTally:
    """Warnings from one place whose texts differ only in numbers count as one."""

    def __init__(self) -> None:
        self.counts: Counter[tuple[type[Warning], str, int, str]] = Counter()
        self.texts: dict[Any, str] = {}
        self._exported: Counter[Any] = Counter()

    def __bool__(self) -> bool:
        return bool(self.counts)

    def add(
        self, text: str, category: type[Warning], file: str, line: int, count: int = 1
    ) -> None:
        key = (category, file, line, _NUMBER.sub("#", text))
        self.texts.setdefault(key, text)
        self.counts[key] += count

    def merge(self, other: "WarningTally") -> None:
        self.counts.update(other.counts)
        self.texts = other.texts | self.texts

    @property
    def has_more_than_deprecations(self) -> bool:
        """Whether any warning may be about the data or the fit, and not the API."""
        return not all(issubclass(key[0], _DEPRECATIONS) for key in self.counts)

    def export_new(self) -> list[list[Any]]:
        """The warnings added since the last call, as plain values to store."""
        new, self._exported = self.counts - self._exported, self.counts.copy()
        return [
            [key[0].__module__, key[0].__name__, *key[1:3], self.texts[key], count]
            for key, count in new.items()
        ]

    def restore(self, exported: Iterable[list[Any]]) -> None:
        """Add what `export_new` gave. A stored name never causes an import."""
        for module, name, file, line, text, count in exported:
            category = getattr(sys.modules.get(module), "__dict__", {}).get(name)
            if not (isinstance(category, type) and issubclass(category, Warning)):
                category, text = UserWarning, f"{name}: {text}"
            self.add(text, category, file, line, count)

    def drop(self, start: str) -> None:
        """Forget the warnings whose text starts so."""
        for key in [key for key in self.counts if self.texts[key].startswith(start)]:
            del self.counts[key]

    def show(self) -> None:
        """Raise each warning under the user's filters, or pass it to an outer tally."""
        ours = [self.texts[key] for key in self.counts if key[0] in ABOUT_A_RESULT]
        for raised in RAISED_WARNINGS.get():
            raised += ours
        outer = getattr(_thread, "tally", None)
        if outer is not None:
            outer.merge(self)
            return
        for key, count in self.counts.items():
            category, file, line, _ = key
            text = self.texts[key] + (f" [raised {count} times]" if count > 1 else "")
            try:
                warning = category(text)
            except TypeError:  # a category with a constructor of its own
                warning = UserWarning(f"{category.__name__}: {text}")
            module = _module_of(file)
            warnings.warn_explicit(warning, type(warning), file, line, module)


_thread = threading.local()
_lock = threading.Lock()
_active: list[WarningTally] = []
_filters = ExitStack()


@contextmanager
def capture_warnings() -> Iterator[WarningTally]:
    """Tally this thread's warnings in place of showing them.

    `catch_warnings` is global, so overlapping captures share one: the first thread
    in opens it and the last one out closes it.
    """
    tally, outer = WarningTally(), getattr(_thread, "tally", None)
    with _lock:
        if not _active:
            _filters.enter_context(warnings.catch_warnings())
            warnings.simplefilter("always")
            warnings.showwarning = _record
        _active.append(tally)
    _thread.tally, token = tally, RAISED_WARNINGS.set(())
    try:
        yield tally
    finally:
        RAISED_WARNINGS.reset(token)
        _thread.tally = outer
        with _lock:
            _active.remove(tally)
            if not _active:
                _filters.close()


@contextmanager
def counted_warnings() -> Iterator[None]:
    """Show the block's warnings when it ends, once each."""
    with capture_warnings() as tally:
        yield
    tally.show()


def new_warnings() -> list[list[Any]]:
    """`WarningTally.export_new` of this thread's innermost capture, if it has one."""
    tally = getattr(_thread, "tally", None)
    return tally.export_new() if tally else []


def _record(
    message: Any,
    category: type[Warning],
    filename: str,
    lineno: int,
    *_: Any,
    **__: Any,
) -> None:
    own = getattr(_thread, "tally", None)
    # A thread that an estimator started has no tally of its own.
    for tally in _active[-1:] if own is None else [own]:
        tally.add(str(message), category, filename, lineno)


def _module_of(file: str) -> str:
    """The module's name, so that filters on it still apply."""
    for name, module in list(sys.modules.items()):
        if getattr(module, "__dict__", {}).get("__file__") == file:
            return name
    return file.removesuffix(".py")
