"""Refusing work that cannot fit in memory."""

import mmap
import os

from ._validation import MAX_SIMULATED

_SURELY_FITS = 2**26


def fits_in_memory(n_bytes: float) -> bool:
    """Whether the machine has that much memory, and would let this process have it."""
    if n_bytes <= _SURELY_FITS:
        return True
    # Linux and macOS may promise more than they have; Windows, without sysconf, never.
    if hasattr(os, "sysconf") and (
        n_bytes > os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    ):
        return False
    try:
        mmap.mmap(-1, int(n_bytes)).close()  # reserved, but never touched
    except (OSError, OverflowError):
        return False
    return True


def require_memory(work: str, n_bytes: float, fix: str) -> None:
    """Refuse `work`, a plural such as "9 splits", if it needs too much memory."""
    if not fits_in_memory(n_bytes):
        raise ValueError(
            f"{work} need about {n_bytes / 2**30:,.1f} GiB of memory, which is more "
            f"than this process can have. {fix}"
        )


def check_memory(n_splits: int, n_samples: int, n_bytes: float) -> None:
    """Refuse a plan of too many splits, or whose indices or predictions do not fit."""
    work = f"{n_splits:,} splits of {n_samples:,} rows"
    require_memory(work, n_bytes, "Use fewer splits or fewer rows.")
    if n_splits > max(MAX_SIMULATED, n_samples):
        raise ValueError(
            f"{work} are past the limit of {MAX_SIMULATED:,} splits. Use fewer."
        )
