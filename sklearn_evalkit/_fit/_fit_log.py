"""The file in which a job's finished fits are kept: one line of JSON for each."""

import base64
import hashlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from .._utils._validation import warn

# Version 2 adds the responses on the training sample.
LOG_VERSION = 2

_PLAIN = (type(None), bool, int, str)


class FitLog:
    """Entries are appended, so a kill can spoil only the last; each has a checksum.

    `is_trusted` is set once the entries are known to come from the model as it is now.
    """

    def __init__(self, path: Path, seed: int) -> None:
        self.path, self.seed = path, seed
        self.is_trusted = not path.exists()
        self.n_restored = 0

    def append(self, entry: dict[str, Any]) -> None:
        """Store an entry, or raise `Unstorable` and store nothing."""
        content = {"format": LOG_VERSION, "seed": self.seed, **_encode_values(entry)}
        with open(self.path, "ab") as file:
            file.write(sealed(self.path.name, content).encode("ascii") + b"\n")

    def entries(self) -> Iterator[dict[str, Any]]:
        """The entries up to the first damaged one, where the file is then cut."""
        if not self.path.exists():
            return
        with open(self.path, "rb") as file:
            intact = 0
            for line in file:
                content = unsealed(self.path, line, LOG_VERSION)
                if content is None or not line.endswith(b"\n"):
                    break
                intact += len(line)
                yield {name: _decode(value) for name, value in content.items()}
            else:
                return
        if line.endswith(b"\n"):  # otherwise a kill cut the last write short
            warn_of_damage(self.path)
        os.truncate(self.path, intact)

    def discard(self) -> None:
        self.path.unlink(missing_ok=True)
        self.is_trusted, self.n_restored = True, 0


def sealed(name: str, content: dict[str, Any]) -> str:
    """The JSON text of `content`, with its checksum."""
    return json.dumps({**content, "sha256": _checksum(name, content)}, allow_nan=False)


def unsealed(path: Path, text: bytes, version: int) -> dict[str, Any] | None:
    """What `sealed` was given, or None if the text is damaged."""
    try:
        content = json.loads(text)
        newer = content["format"] > version
    except (ValueError, KeyError, TypeError):
        return None
    if newer:
        raise ValueError(
            f"{path} has checkpoint format {content['format']}, and this version of "
            f"sklearn-evalkit reads up to {version}. Upgrade it, or pass another "
            "folder."
        )
    checksum = content.pop("sha256", None)
    return content if checksum == _checksum(path.name, content) else None


def warn_of_damage(path: Path) -> None:
    warn(f"The checkpoint file {path} is damaged and is recomputed.", UserWarning)


def _checksum(name: str, content: dict[str, Any]) -> str:
    """The name counts too, so that one file cannot pass for another."""
    text = name + json.dumps(content, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()


class Unstorable(TypeError):
    """A value that only a pickle could hold."""


def _encode_values(entry: dict[str, Any]) -> dict[str, Any]:
    return {name: _encode(value) for name, value in entry.items()}


def _encode(value: Any) -> Any:
    """JSON's own types as they are, and others as an object that names their kind."""
    kind = type(value)
    if kind in _PLAIN or (kind is float and np.isfinite(value)):
        return value
    if kind is list:
        return list(map(_encode, value))
    if kind is float:
        return {"float": repr(value)}
    if kind is tuple:
        return {"tuple": _encode(list(value))}
    if kind is dict:
        return {"dict": [_encode(list(pair)) for pair in value.items()]}
    if isinstance(value, np.generic):
        return {"scalar": _encode(np.asarray(value))}
    if kind is np.ndarray and value.dtype.kind == "O":
        return {"objects": _encode(value.ravel().tolist()), "shape": list(value.shape)}
    if kind is np.ndarray and value.dtype.kind != "V":
        data = base64.b64encode(value.tobytes()).decode()
        return {"array": data, "dtype": value.dtype.str, "shape": list(value.shape)}
    raise Unstorable(kind.__name__)


def _decode(value: Any) -> Any:
    match value:
        case list():
            return list(map(_decode, value))
        case {"float": text}:
            return float(text)
        case {"tuple": items}:
            return tuple(_decode(items))
        case {"dict": pairs}:
            return dict(_decode(pairs))
        case {"scalar": array}:
            return _decode(array)[()]
        case {"objects": items, "shape": shape}:
            return np.fromiter(_decode(items), dtype=object).reshape(shape)
        case {"array": data, "dtype": dtype, "shape": shape}:
            return np.frombuffer(base64.b64decode(data), dtype).reshape(shape).copy()
    return value
