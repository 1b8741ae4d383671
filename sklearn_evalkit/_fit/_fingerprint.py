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
_PANDAS_SCALARS = ("Interval", "NAType", "NaTType", "Period", "Timedelta", "Timestamp")
_BLOCK_BYTES = 2**24
_LIBRARY_FOLDERS = (
    sysconfig.get_path("stdlib") + os.sep,
    os.path.dirname(os.path.dirname(__file__)) + os.sep,
    "<frozen",
)


def fingerprint(*objects: Any, version: int = 2) -> str:
    """64 hexadecimal digits that change whenever the objects do.

    Version 1 is for digests that release 0.1 stored. It takes a frame's null for NaN,
    can depend on pandas' version, and reads `CVMethod`'s default as 10 x 10 folds.
    """
    return _Digester(version).digest(objects).hex()


def has_fingerprint(item: Any, stored: str) -> bool:
    """Whether a stored digest, of any version, is that of `item`."""
    return any(fingerprint(item, version=version) == stored for version in (2, 1))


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
    def __init__(self, version: int = 2) -> None:
        self.version = version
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
        library, name = type(item).__module__.partition(".")[0], type(item).__name__
        if library in ("pandas", "polars") and name in ("DataFrame", "Series"):
            return _frame_parts(item, self.version)
        if library == "pandas" and self.version > 1:
            if hasattr(item, "to_numpy") and hasattr(item, "dtype"):
                return _pandas_values(item)
            if name in _PANDAS_SCALARS:
                return (str(item),)
        return _object_parts(item, self.version)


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


def _frame_parts(frame: Any, version: int) -> Iterator[Any]:
    """By value, since equal frames can differ in how they lie in memory."""
    if is_pandas := hasattr(frame, "iloc"):
        index = frame.index
        yield index.to_numpy() if version == 1 else _pandas_values(index)[1]
        columns = [frame] if frame.ndim == 1 else [each for _, each in frame.items()]
    else:
        columns = [frame] if len(frame.shape) == 1 else frame.get_columns()
    for column in columns:
        if is_pandas and version > 1:
            dtype, values, more = _pandas_values(column)
        else:
            dtype, values = repr(column.dtype), column.to_numpy()
            categories: Any = getattr(column.dtype, "categories", None)
            more = categories.tolist() if hasattr(categories, "tolist") else None
            if version > 1 and column.null_count():  # to_numpy turns nulls into NaN
                more = column.is_null().to_numpy()
        yield column.name, dtype, values
        yield more


def _pandas_values(column: Any) -> tuple[str, np.ndarray, Any]:
    """The type, the values and any further facts, alike in every version of pandas.

    pandas 3 reads text as "str" and not as objects, and times in microseconds.
    """
    dtype = column.dtype
    if dtype.name == "category":
        codes = np.asarray(getattr(column, "array", column).codes)
        categories = _pandas_values(dtype.categories)
        labels = np.append(categories[1].astype(object), np.array([None]))[codes]
        return dtype.name, labels, (categories, dtype.ordered)
    if dtype.kind in "mM" and hasattr(dtype, "base"):
        times = column.to_numpy(dtype.base)
        coarse = times.astype(f"{dtype.kind}8[us]")
        is_same = np.array_equal(times, coarse, equal_nan=True)
        return dtype.kind, coarse if is_same else times, str(getattr(dtype, "tz", ""))
    if isinstance(dtype, np.dtype):
        return repr(dtype), column.to_numpy(), None
    if dtype.kind in "biuf" and hasattr(dtype, "numpy_dtype"):
        values = column.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0))
        return dtype.name, values, np.asarray(column.isna())
    name = repr(np.dtype(object)) if dtype.name == "str" else dtype.name
    return name, column.to_numpy(object), None


def _object_parts(item: Any, version: int) -> Iterator[Any]:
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
        if _origin(type(item).__module__) == _origin(__name__) and len(reduced) > 2:
            reduced = (
                *reduced[:2],
                _own_state(item, reduced[2], version),
                *reduced[3:],
            )
        yield reduced[:3], [list(items or ()) for items in reduced[3:5]]


def _own_state(item: Any, state: Any, version: int) -> Any:
    """The state of one of this package's objects, as that version of digest saw it."""
    match type(item).__name__:
        case "ModelSelector":
            ignored = {"checkpoint"}  # it changes no result
            if state.get("pos_label") is None:  # release 0.1 had no such parameter
                ignored.add("pos_label")
            return {name: value for name, value in state.items() if name not in ignored}
        case "CVMethod" if version == 1:
            return state | {
                name: state[name] or 10 for name in ("n_folds", "n_repeats")
            }
    return state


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
