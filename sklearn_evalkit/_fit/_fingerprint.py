"""A digest of data, estimators and code that is the same in every process.

`joblib.hash` will not do: it knows a function by its name, so an edited function keeps
its hash; it refuses lambdas; and it tells C from Fortran order. Here the user's own
code counts by its content, and installed code by its name and version. This package's
code counts by its bare name, so that a checkpoint outlives an upgrade.
"""

import copyreg
import dis
import hashlib
import os
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import numpy as np
from scipy import sparse

_SCALARS = (type(None), bool, int, float, complex, str, bytes)
_ATTRIBUTE_LOADS = ("LOAD_ATTR", "LOAD_METHOD")
_LOCAL_LOADS = ("LOAD_FAST", "LOAD_DEREF")
_MUTATORS = ("append", "add", "extend", "update", "setdefault")
_BLOCK_BYTES = 2**24
# Parameters that this package's classes have gained, and that change no result. Leaving
# them out keeps the keys of earlier releases.
_LATER_PARAMETERS = {"ModelSelector": {"checkpoint"}}
_LIBRARY_FOLDERS = (
    sysconfig.get_path("stdlib") + os.sep,
    os.path.dirname(os.path.dirname(__file__)) + os.sep,
    "<frozen",
)


def fingerprint(*objects: Any) -> str:
    """64 hexadecimal digits that change whenever the objects do."""
    return _Digester().digest(objects).hex()


def has_unversioned_code(*objects: Any) -> bool:
    """Whether they hold code whose edits a fingerprint may miss, as the user's own."""
    digester = _Digester()
    digester.digest(objects)
    modules = {
        item.__module__
        for item, _ in digester.seen.values()
        if isinstance(item, type | FunctionType)
    }
    return not all(_is_installed(module) and _has_version(module) for module in modules)


def _has_version(module: str) -> bool:
    is_standard = module.partition(".")[0] in sys.stdlib_module_names
    return is_standard or bool(_origin(module)[1])


class _Digester:
    def __init__(self) -> None:
        # The objects are kept, so that their ids are not reused.
        self.seen: dict[int, tuple[Any, bytes]] = {}

    def digest(self, item: Any) -> bytes:
        if type(item) in _SCALARS:
            return hashlib.sha256(ascii(item).encode()).digest()
        if id(item) not in self.seen:
            self.seen[id(item)] = item, b"cycle"
            total = hashlib.sha256(type(item).__name__.encode())
            for part in self._parts(item):
                total.update(self.digest(part))
            self.seen[id(item)] = item, total.digest()
        return self.seen[id(item)][1]

    def _parts(self, item: Any) -> Iterable[Any]:
        """The simpler objects that decide what `item` is."""
        if type(item) in (list, tuple):
            return item
        if type(item) in (dict, MappingProxyType):
            return item.items()
        if isinstance(item, set | frozenset):
            return sorted(map(self.digest, item))
        if type(item) in (np.ndarray, np.memmap):
            return _array_parts(item)
        if sparse.issparse(item):
            matrix = item.tocsr().sorted_indices()
            indices = matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)
            return matrix.shape, matrix.data, *indices
        if isinstance(item, type):
            return _class_parts(item)
        if isinstance(item, FunctionType):
            return _function_parts(item)
        if isinstance(item, CodeType):
            handlers = item.co_exceptiontable
            return (
                item.co_code,
                item.co_consts,
                item.co_names,
                item.co_varnames,
                handlers,
            )
        if isinstance(item, ModuleType):
            return _origin(item.__name__)
        if isinstance(item, staticmethod | classmethod):
            return (item.__func__,)
        if isinstance(item, property | cached_property):
            return (item.fget if isinstance(item, property) else item.func,)
        if type(item).__module__.startswith(("pandas", "polars")) and (
            type(item).__name__ in ("DataFrame", "Series")
        ):
            return _frame_parts(item)
        return _object_parts(item)


def _array_parts(array: np.ndarray) -> Iterator[Any]:
    yield str(array.dtype), array.shape
    if array.dtype.names:  # the padding between fields holds arbitrary bytes
        yield from (array[name] for name in array.dtype.names)
    elif array.dtype.hasobject:
        yield array.ravel().tolist()
    else:
        rows = np.atleast_1d(array)
        step = max(_BLOCK_BYTES // max(rows[:1].nbytes, 1), 1)
        total = hashlib.sha256()
        for start in range(0, len(rows), step):
            total.update(rows[start : start + step].tobytes())
        yield total.digest()


def _frame_parts(frame: Any) -> Iterator[Any]:
    """By value, since equal frames can differ in how they lie in memory."""
    if hasattr(frame, "iloc"):
        yield frame.index.to_numpy()
        columns = (
            [frame] if frame.ndim == 1 else [column for _, column in frame.items()]
        )
    else:
        columns = [frame] if len(frame.shape) == 1 else frame.get_columns()
    for column in columns:
        categories: Any = getattr(column.dtype, "categories", None)
        yield column.name, repr(column.dtype), column.to_numpy()
        yield categories.tolist() if hasattr(categories, "tolist") else None


def _object_parts(item: Any) -> Iterator[Any]:
    """What pickle would store."""
    yield type(item)
    registered = copyreg.dispatch_table.get(type(item))
    reduced: Any
    try:
        reduced = registered(item) if registered else item.__reduce_ex__(4)
    except Exception:  # a lock, an open file or a descriptor: only its type counts
        return
    if isinstance(reduced, str):
        wrapped = getattr(item, "__wrapped__", None)
        yield reduced, _origin(getattr(item, "__module__", None)), wrapped
    else:
        if type(item).__name__ in _LATER_PARAMETERS and len(reduced) > 2:
            reduced = (*reduced[:2], _as_in_format_1(item, reduced[2]), *reduced[3:])
        yield reduced[:3], [list(items or ()) for items in reduced[3:5]]


def _as_in_format_1(item: Any, state: Any) -> Any:
    """An object's state without the later parameters."""
    if type(item).__module__.partition(".")[0] != __name__.partition(".")[0]:
        return state
    later = _LATER_PARAMETERS[type(item).__name__]
    return {name: value for name, value in state.items() if name not in later}


def _class_parts(cls: type) -> Iterator[Any]:
    yield _origin(cls.__module__), cls.__qualname__
    if _is_installed(cls.__module__):
        return
    yield cls.__bases__
    methods = [m.__code__ for m in vars(cls).values() if isinstance(m, FunctionType)]
    written = {name for code in methods for name in _written(code)}
    for name, member in sorted(vars(cls).items()):
        # Python and scikit-learn cache things on a class under special names.
        special = name.startswith("__") and not isinstance(member, FunctionType)
        if not (special or _is_state(name, member, written)):
            yield name, member


def _function_parts(function: FunctionType) -> Iterator[Any]:
    code, module = function.__code__, function.__module__
    yield _origin(module), function.__qualname__
    in_library = _is_library_file(code.co_filename)
    if in_library and _is_installed(module) and "<" not in function.__qualname__:
        return
    yield code, function.__defaults__, function.__kwdefaults__
    read, written = _names(code, ("LOAD_GLOBAL", "LOAD_NAME")), _written(code)
    scope = {} if in_library else function.__globals__
    values = {name: scope[name] for name in read if name in scope}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        try:
            values[name] = cell.cell_contents
        except ValueError:  # not assigned yet
            continue
    for name, value in sorted(values.items()):
        if not _is_state(name, value, written):
            yield name, value
            yield from _module_members(value, _names(code, _ATTRIBUTE_LOADS), ())


def _is_state(name: str, value: Any, written: set[str]) -> bool:
    """A counter or a log changes with every fit, and would prevent any resuming."""
    return name in written and isinstance(value, int | list | dict | set)


def _module_members(value: Any, names: set[str], parents: tuple) -> Iterator[Any]:
    """What code can reach through a module of the user's, as in ``helpers.scale``."""
    own = isinstance(value, ModuleType) and not _is_installed(value.__name__)
    if own and value not in parents:
        for name in sorted(names & vars(value).keys()):
            yield name, vars(value)[name]
            yield from _module_members(vars(value)[name], names, (*parents, value))


def _steps(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _steps(inner)


def _names(code: CodeType, operations: tuple[str, ...]) -> set[str]:
    return {step.argval for step in _steps(code) if step.opname in operations}


def _written(code: CodeType) -> set[str]:
    """The names outside itself that code assigns or appends to."""
    names = _names(code, ("STORE_GLOBAL", "STORE_DEREF"))
    for before, step in pairwise(_steps(code)):
        if step.opname == "STORE_ATTR" and not before.opname.startswith(_LOCAL_LOADS):
            names.add(step.argval)
        elif step.opname in _ATTRIBUTE_LOADS and step.argval in _MUTATORS:
            names.add(before.argval)
    return names


def _is_library_file(path: str) -> bool:
    in_packages = not {"site-packages", "dist-packages"}.isdisjoint(path.split(os.sep))
    return in_packages or path.startswith(_LIBRARY_FOLDERS)


def _is_installed(module: str | None) -> bool:
    package = (module or "").partition(".")[0]
    if package == "__main__":
        return False
    path = getattr(sys.modules.get(module or ""), "__file__", None)
    path = path or getattr(sys.modules.get(package), "__file__", None)
    return _is_library_file(path) if path else package in sys.stdlib_module_names


def _origin(module: str | None) -> tuple[str | None, str]:
    package = (module or "").partition(".")[0]
    if package == __name__.partition(".")[0]:
        return package, ""
    return module, str(getattr(sys.modules.get(package), "__version__", ""))
