"""One file of JSON and plain arrays: a zip of ``evalkit.json`` and ``.npy`` members.

In the JSON, an array stands as ``{"npy": member, "dtype": type}``. Whole numbers are
stored in the narrowest type that holds them. Nothing is compressed, so that a file's
size bounds the memory that opening it takes; and nothing is pickled.
"""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.lib import format as npy

from .._utils._files import atomic_write
from .._utils._memory import fits_in_memory

T = TypeVar("T")

_MANIFEST = "evalkit.json"
# A zip file starts with the header of its first member, whose name is at this offset.
_NAME_OFFSET = 30
# Room for a file that was packed again with compression.
_MAX_EXPANSION = 100
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    RuntimeError,
    TypeError,
    ValueError,
)


class _Refusal(ValueError):
    """An error that already names its cause."""


def write_archive(path: Any, kind: str, version: int, content: dict[str, Any]) -> None:
    """Write the file whole, or leave whatever was there."""
    path = _as_path(path)
    if not path.parent.is_dir():
        raise FileNotFoundError(
            f"Cannot save {path}: there is no folder {path.parent}."
        )
    arrays: dict[str, np.ndarray] = {}
    manifest = {"format": kind, "version": version, **_set_aside(content, "", arrays)}
    text = json.dumps(manifest, allow_nan=False)
    try:
        with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
            archive.writestr(zipfile.ZipInfo(_MANIFEST), text)
            for name, array in arrays.items():
                with archive.open(name, "w", force_zip64=True) as member:
                    npy.write_array(member, _narrowed(array), (1, 0), False)
    except OSError as error:
        raise OSError(
            error.errno, f"Cannot save: {error.strerror}", str(path)
        ) from None


def read_archive(
    path: Any, kind: str, version: int, build: Callable[[dict[str, Any]], T]
) -> T:
    """What `build` makes of the content. Any error in it counts as damage."""
    path = _as_path(path)
    foreign = f"{path} is not a saved {kind}. Pass a file that save wrote."
    with open(path, "rb") as file:
        if not zipfile.is_zipfile(file):
            file.seek(0)
            start = file.read(_NAME_OFFSET + len(_MANIFEST))
            if _MANIFEST.encode().startswith(start[_NAME_OFFSET:]) and (
                b"PK".startswith(start[:2])
            ):
                raise ValueError(
                    f"{path} is {'truncated' if start else 'empty'}: its end is "
                    "missing. Copy or save it again."
                )
            raise ValueError(foreign)
        try:
            with zipfile.ZipFile(file) as archive:
                if _MANIFEST not in archive.namelist():
                    raise _Refusal(foreign)
                _check_size(path, sum(m.file_size for m in archive.infolist()))
                manifest = json.loads(archive.read(_MANIFEST))
                if manifest["format"] != kind:
                    raise _Refusal(foreign)
                if manifest["version"] > version:
                    raise _Refusal(
                        f"{path} has the newer format version {manifest['version']}, "
                        f"and this release reads up to {version}. Upgrade "
                        "sklearn-evalkit."
                    )
                return build(_put_back(manifest, archive, set()))
        except _Refusal as refusal:
            raise ValueError(str(refusal)) from None
        except (*_DAMAGE, OSError) as error:
            raise ValueError(
                f"{path} is damaged ({error}). Copy or save it again."
            ) from error


def _as_path(path: Any) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"path must be a file's path, got {path!r:.60}.")
    return Path(path).expanduser()


def _check_size(path: Path, claimed: int) -> None:
    size = path.stat().st_size
    if claimed > _MAX_EXPANSION * size:
        raise _Refusal(
            f"{path} has a size of {size:,} bytes but claims to hold {claimed:,}, "
            "which is too large for any file that save wrote. It was not unpacked."
        )
    if not fits_in_memory(claimed):
        raise _Refusal(
            f"{path} is too large to open: it holds {claimed / 2**30:,.0f} GiB, which "
            "is more memory than this process can have."
        )


def _narrowed(array: np.ndarray) -> np.ndarray:
    if array.dtype.kind in "iu" and array.size and array.min() >= 0:
        array = array.astype(np.min_scalar_type(array.max()))
    return np.ascontiguousarray(array)


def _set_aside(node: Any, place: str, arrays: dict[str, np.ndarray]) -> Any:
    if isinstance(node, np.ndarray):
        arrays[name := f"{place[1:]}.npy"] = node
        return {"npy": name, "dtype": npy.dtype_to_descr(node.dtype)}
    if isinstance(node, dict):
        return {k: _set_aside(v, f"{place}/{k}", arrays) for k, v in node.items()}
    if isinstance(node, list):
        return [_set_aside(v, f"{place}/{i}", arrays) for i, v in enumerate(node)]
    return node


def _put_back(node: Any, archive: zipfile.ZipFile, seen: set[str]) -> Any:
    if isinstance(node, list):
        return [_put_back(item, archive, seen) for item in node]
    if not isinstance(node, dict):
        return node
    if "npy" not in node:
        return {key: _put_back(item, archive, seen) for key, item in node.items()}
    name, wanted = node["npy"], npy.descr_to_dtype(node["dtype"])
    if name in seen:
        raise ValueError(f"{name} is used twice")
    seen.add(name)
    # NumPy's own reader would allocate whatever shape the header claims.
    stream = io.BytesIO(content := archive.read(name))
    npy.read_magic(stream)
    shape, _, dtype = npy.read_array_header_1_0(stream)
    array = np.frombuffer(content, dtype, offset=stream.tell())
    if array.size != np.prod(shape, dtype=object):
        raise ValueError(f"{name} claims a size of {shape}, but holds {array.size:,}")
    if dtype != wanted and not {dtype.kind, wanted.kind} <= {"i", "u"}:
        raise ValueError(f"{name} holds {dtype}, not {wanted}")
    return array.reshape(shape).astype(wanted, copy=False)
