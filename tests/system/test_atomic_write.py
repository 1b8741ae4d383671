"""A file is replaced whole, keeps its permissions, and leaves no drafts."""

import os
import stat
import subprocess
import sys

import pytest

from sklearn_evalkit._utils import _files
from sklearn_evalkit._utils._files import atomic_write

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="POSIX permissions")


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_permissions(mode, tmp_path):
    (path := tmp_path / "file").write_bytes(b"old")
    path.chmod(mode)
    with atomic_write(path) as file:
        assert stat.S_IMODE(os.fstat(file.fileno()).st_mode) == 0o600
        file.write(b"new")
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (b"new", mode)


def test_a_later_write_clears_what_a_killed_one_left(tmp_path):
    killed = (
        "import os, pathlib, runpy, sys\n"
        "with runpy.run_path(sys.argv[1])['atomic_write'](pathlib.Path(sys.argv[2])):\n"
        "    os._exit(1)"
    )
    subprocess.run([sys.executable, "-c", killed, _files.__file__, tmp_path / "file"])
    assert [path.suffix for path in tmp_path.iterdir()] == [".tmp"]
    with atomic_write(tmp_path / "file") as file:
        file.write(b"new")
    assert os.listdir(tmp_path) == ["file"]


def test_a_write_in_progress_is_left_alone(tmp_path):
    with atomic_write(tmp_path / "file") as slow:
        with atomic_write(tmp_path / "file") as quick:
            quick.write(b"quick")
        slow.write(b"slow")
    assert (tmp_path / "file").read_bytes() == b"slow"
