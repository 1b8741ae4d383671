"""Writing a file whole or not at all."""

import os
import stat
import sys
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Open a draft that replaces `path` if the block ends without an error.

    A file that is replaced keeps its permissions. Drafts of the same file that a
    killed process left behind are removed.
    """
    target = path.resolve()
    prefix = f".evalkit-{zlib.crc32(os.fsencode(target.name)):08x}-"
    for leftover in target.parent.glob(f"{prefix}*.tmp"):
        _remove_unless_in_use(leftover)
    old = target.stat() if target.exists() else None
    # The draft is private from the start, until it has the old file's permissions.
    mode = 0o666 if old is None else 0o600
    draft = target.with_name(f"{prefix}{uuid.uuid4().hex}.tmp")
    try:
        with open(draft, "xb", opener=partial(os.open, mode=mode)) as file:
            with suppress(OSError):  # some network file systems have no locks
                _lock(file)
            yield file
            file.flush()
            os.fsync(file.fileno())
            if old is not None:
                _copy_permissions(old, draft)
            if sys.platform == "win32":
                file.close()  # Windows renames no open file
            os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)


def _copy_permissions(old: os.stat_result, draft: Path) -> None:
    mode = stat.S_IMODE(old.st_mode)
    if sys.platform != "win32" and draft.stat().st_gid != old.st_gid:
        try:
            os.chown(draft, -1, old.st_gid)
        except PermissionError:  # another group must not inherit this one's rights
            mode &= ~stat.S_IRWXG
    draft.chmod(mode)


def _remove_unless_in_use(draft: Path) -> None:
    with suppress(OSError):
        with open(draft, "rb") as file:
            _lock(file)
        draft.unlink()


def _lock(file: BinaryIO) -> None:
    """Mark a draft as in use, or raise `OSError` if it is.

    Windows needs no lock, because it refuses to remove an open file.
    """
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
