"""The columns of a long table, and its lines sorted by model, run, repeat and item."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from .._utils._arrays import encode
from .._utils._column_names import shortened
from .._utils._frames import is_frame, is_lazy, is_pandas


class LongTable:
    """`lines[block, repeat, item]` is a line's position, where a block is one run.

    Every line of the frame is there exactly once, or the table is refused.
    """

    def __init__(
        self, frame: Any, *, model: Any, item: Any, run: Any, repeat: Any
    ) -> None:
        if not is_frame(frame):
            fix = "frame.collect()" if is_lazy(frame) else "a pandas or polars frame"
            raise TypeError(f"frame is a {type(frame).__name__}. Pass {fix}.")
        self.frame = nw.from_native(frame, eager_only=True)
        self.keys = {"model": model, "item": item, "run": run, "repeat": repeat}
        if not len(self.frame):
            raise ValueError("frame has no rows. Check how it was filtered.")

    def columns(self, argument: str, names: Any) -> list[Any]:
        """The columns that an argument names: none, one or a list."""
        is_listed = hasattr(names, "__len__") and not isinstance(names, str)
        listed = [] if names is None else list(names) if is_listed else [names]
        if (is_listed and not listed) or len(listed) == len(self.frame) > 100:
            raise ValueError(
                f"{argument} takes the name of a column or a list of names, and not "
                "the column's values."
            )
        for name in listed:
            if name not in self.frame.columns:
                raise ValueError(
                    f"{argument}={name!r:.60} is not a column of frame, which has "
                    f"{shortened(self.frame.columns)}."
                )
        return listed

    def arrange(self) -> None:
        """Find each line's place, refusing an item that is absent or listed twice."""
        self.items, item = self._encode("item")
        self.models, model = self._encode("model")
        self.runs, run = self._encode("run")
        self.repeats, repeat = self._encode("repeat")
        self.blocks, place = _renumber(model * len(self.runs) + run)
        shape = len(self.blocks), len(self.repeats), len(self.items)
        place = (place * shape[1] + repeat) * shape[2] + item
        if len(place) == np.prod(shape, dtype=object):
            lines = np.full(len(place), -1)
            lines[place] = np.arange(len(place))
            if lines.min() >= 0:
                self.lines = lines.reshape(shape)
                return
        raise self._fault(place, shape)

    @cached_property
    def runs_of_models(self) -> dict[str, dict[Any, int]]:
        """Each run's block, with the models in the order in which they first appear."""
        by_model: dict[str, dict[Any, int]] = {}
        names = [self._model(block) for block in range(len(self.blocks))]
        for block in np.argsort(self.lines.min(axis=(1, 2))):
            by_model.setdefault(names[block], {})
        if len(by_model) < len(self.models):
            raise ValueError("Two models' names read the same as text. Rename one.")
        for block, name in enumerate(names):
            by_model[name][_label(self.runs, self.blocks[block] % len(self.runs))] = (
                block
            )
        return by_model

    @property
    def lists_items_in_order(self) -> bool:
        """Whether an array without names can only mean the items in sorted order."""
        items = self.items
        are_counted = items.dtype.kind in "iu" and items[0] in (0, 1)
        are_counted = are_counted and items[-1] - items[0] == len(items) - 1
        is_sorted = bool((np.diff(self.lines[0, 0]) > 0).all())
        return is_sorted or bool(are_counted and self.lines.size > len(items))

    def shared(self, argument: str, name: Any, *, by_repeat: bool = False) -> Any:
        """A column's value for each item, on which all the item's lines must agree."""
        column = self.frame.get_column(name)
        self.require_values(argument, name, self.lines)
        is_numeric = column.dtype.is_numeric() or column.dtype == nw.Boolean
        keys = column.to_numpy() if is_numeric else _factorize(column)[1]
        first = self.lines[0] if by_repeat else self.lines[0, :1]
        expected = keys[first]
        for lines in self.lines:
            if (differs := keys[lines] != expected).any():
                pair = (
                    np.broadcast_to(first, lines.shape)[differs][0],
                    lines[differs][0],
                )
                one, other = (
                    f"{column[int(line)]} for {self._describe(line)[1]}"
                    for line in pair
                )
                raise ValueError(
                    f"The {argument} of item {self._describe(pair[0])[0]} differs "
                    f"between rows: {name!r} is {one}, but {other}. Each item has one "
                    f"{argument}; if these are different items, list the columns that "
                    "tell them apart in item=."
                )
        if by_repeat:
            return expected
        return nw.maybe_reset_index(column[first[0]]).to_native()

    def values(self, names: Sequence[Any], block: int) -> np.ndarray:
        """One run's values of these columns, as repeats x items (x columns)."""
        lines = self.lines[block]
        arrays = [self.frame.get_column(n)[lines.ravel()].to_numpy() for n in names]
        values = arrays[0] if len(arrays) == 1 else np.column_stack(arrays)
        return values.reshape(*lines.shape, *values.shape[1:])

    def missing(self, name: Any, lines: np.ndarray) -> np.ndarray:
        """A mask of those of the lines that have no value in this column."""
        column = self.frame.get_column(name)
        if lines.size < len(column):
            return _missing(column[lines.ravel()]).reshape(lines.shape)
        return _missing(column)[lines]

    def require_values(self, argument: str, name: Any, lines: np.ndarray) -> None:
        if (missing := self.missing(name, lines)).any():
            item, source = self._describe(lines[missing].min())
            raise ValueError(
                f"The {argument} of item {item} is missing or infinite for {source}, "
                f"in the column {name!r}. Fill it in, or drop that item for every "
                "model."
            )

    def _encode(self, argument: str) -> tuple[np.ndarray, np.ndarray]:
        """A key's sorted labels, as tuples for several columns, and their codes."""
        parts = []
        for name in self.columns(argument, self.keys[argument]):
            column = self.frame.get_column(name)
            distinct, codes = _factorize(column)
            if (missing := codes < 0).any():
                raise ValueError(
                    f"The {argument} is missing in row {missing.argmax()} of frame, in "
                    f"the column {name!r}. Give every row one."
                )
            if distinct.dtype.kind == "M":  # nanoseconds would turn into whole numbers
                coarse = distinct.astype("M8[us]")
                distinct = coarse if (coarse == distinct).all() else distinct
            labels, ranks = encode(distinct, f"The column {name!r}")
            parts.append((labels, ranks[codes]))
        if len(parts) < 2:
            return parts[0] if parts else (np.zeros(1, int), np.zeros(1, np.intp))
        joint = parts[0][1]
        for labels, codes in parts[1:]:
            present, joint = _renumber(joint * len(labels) + codes)
        line = np.empty(len(present), np.intp)
        line[joint] = np.arange(len(joint))
        tuples = zip(*(own[codes[line]].tolist() for own, codes in parts), strict=True)
        return np.fromiter(tuples, dtype=object, count=len(line)), joint

    def _model(self, block: int) -> str:
        label = _label(self.models, self.blocks[block] // len(self.runs))
        return " ".join(map(str, label)) if isinstance(label, tuple) else str(label)

    def _describe(self, line: int) -> tuple[str, str]:
        return self._name(*np.argwhere(self.lines == line)[0])

    def _name(self, block: Any, repeat: Any, item: Any) -> tuple[str, str]:
        """An item, and the model that it is listed for, in words."""
        source = repr(self._model(block))
        if self.keys["run"] is not None:
            run = _label(self.runs, self.blocks[block] % len(self.runs))
            source += f" in run {run!r}"
        if self.keys["repeat"] is not None:
            source += f" in repeat {_label(self.repeats, repeat)!r}"
        return repr(_label(self.items, item)), source

    def _fault(self, place: np.ndarray, shape: tuple[int, ...]) -> ValueError:
        filled, first = np.unique(place, return_index=True)
        if len(filled) < len(place):
            line = np.setdiff1d(np.arange(len(place)), first, assume_unique=True)[0]
            item, source = self._name(*np.unravel_index(place[line], shape))
            return ValueError(
                f"Item {item} is listed twice for {source}. Name the column that tells "
                "those rows apart: run= for seeds, repeat= for repeats of a "
                "cross-validation, or one more column in item=[...]."
            )
        gaps = np.flatnonzero(filled != np.arange(len(filled)))
        empty = gaps[0] if len(gaps) else len(filled)
        item, source = self._name(*np.unravel_index(empty, shape))
        return ValueError(
            f"Item {item} has no row for {source}. Models are compared on the same "
            "items, each tested once in every run and repeat, so add that row or drop "
            "the item for every model."
        )


def _label(labels: np.ndarray, position: Any) -> Any:
    return labels[position : position + 1].tolist()[0]


def _missing(column: Any) -> np.ndarray:
    if column.dtype.is_float():
        return ~np.isfinite(column.to_numpy())
    return column.is_null().to_numpy()


def _factorize(column: Any) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values in any order, and each line's position, or -1 if missing."""
    if is_pandas(native := column.to_native()):
        codes, distinct = native.factorize()  # narwhals cannot hash Python objects
        return np.asarray(distinct), codes
    if (missing := _missing(column)).any():
        return np.empty(0), -missing.astype(int)
    if column.dtype in (nw.Categorical, nw.Enum):
        column = column.cast(nw.String)
    if column.dtype != nw.String:
        return _renumber(column.to_numpy())
    names = column.unique().to_list()
    codes = column.replace_strict(names, range(len(names)), return_dtype=nw.Int64)
    return np.array(names, dtype=object), codes.to_numpy()


def _renumber(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """``np.unique`` with the inverse, without a sort where these are small counts."""
    if values.dtype.kind not in "iu" or values.min() < 0 or values.max() > len(values):
        return np.unique(values, return_inverse=True)
    is_present = np.bincount(values.astype(np.intp, copy=False)) > 0
    return np.flatnonzero(is_present), (is_present.cumsum() - 1)[values]
