"""Imputers, one-hot encoders and scalers, as a linear map for each split.

Their output is ``(values + missing * fill) * factor + shift``, where only `fill`,
`factor` and `shift` depend on the training rows. A linear model can take those into
its coefficients, so the transformed rows are never made. A category that a training
set lacks leaves a column of zeros, whose coefficient stays zero.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import clone
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from ..._utils._compat import safe_indexing
from ._parameters import (
    Test,
    anything,
    at_least,
    check_parameters,
    flag,
    one_of,
    steps_of,
)
from ._problem import Declined, as_features, row_chunks, typical_row

_MAX_CELLS = 2**24
_MAX_CATEGORIES = 500
_FREE: dict[type, dict[str, Test]] = {
    ColumnTransformer: {
        "transformers": anything,
        "remainder": anything,
        "sparse_threshold": at_least(0, 1),
        "n_jobs": anything,
        "verbose_feature_names_out": anything,
        "force_int_remainder_cols": anything,
    },
    SimpleImputer: {
        "missing_values": anything,
        "strategy": one_of("median", "most_frequent", "constant"),
        "fill_value": anything,
        "keep_empty_features": flag,
    },
    OneHotEncoder: {
        "handle_unknown": one_of("ignore", "infrequent_if_exist"),
        "drop": one_of("first", "if_binary"),
        "sparse_output": flag,
    },
    StandardScaler: {"with_mean": flag, "with_std": flag},
}


@dataclass(frozen=True, eq=False)
class _Part:
    """Some output columns, made from all the rows."""

    values: Any
    # The rows of one input column that are missing, and what takes their place given
    # how often each split trains on each row.
    missing: np.ndarray | None = None
    fill: Callable[[np.ndarray], np.ndarray] | None = None
    # Sets of rows, as columns. A training set that lacks one is refitted.
    needed: np.ndarray | None = None
    centred: bool = False
    scaled: bool = False
    may_be_sparse: bool = False


@dataclass(frozen=True, eq=False)
class Maps:
    """For each split, how the base's columns add up to the transformed ones."""

    factor: np.ndarray
    shift: np.ndarray
    # The largest root mean square of a transformed column.
    largest: np.ndarray
    accurate: np.ndarray


class Table:
    """The output of a pipeline's first steps, on any split.

    `base` has a column for each output, then one for each output with missing values
    (listed in `gapped`), then a column of ones.
    """

    def __init__(self, steps: Sequence[Any], X: Any) -> None:
        try:
            self.parts = parts = _read(steps, X)
        except Declined:
            raise
        except Exception:  # if the data is at fault, the real fits will say how
            raise Declined("a first step raised an error") from None
        widths = [part.values.shape[1] for part in parts]
        self.width = sum(widths)
        self.centred = np.repeat([part.centred for part in parts], widths)
        self.scaled = np.repeat([part.scaled for part in parts], widths)
        has_gaps = np.repeat([part.missing is not None for part in parts], widths)
        self.gapped = np.flatnonzero(has_gaps)
        self.origin = np.zeros(self.width)
        ones = np.ones((parts[0].values.shape[0], 1))
        if sparse.issparse(parts[0].values):
            self.base = sparse.csr_array(sparse.hstack([parts[0].values, ones]))
            return
        gaps = [
            np.repeat(part.missing[:, None], width, axis=1)
            for part, width in zip(parts, widths, strict=True)
            if part.missing is not None
        ]
        self.base = np.hstack([*(part.values for part in parts), *gaps, ones])
        values = self.base[:, : self.width]
        self.origin = typical_row(values) * (self.centred | self.scaled)
        values -= self.origin
        values[:, self.gapped] *= 1 - self.base[:, self.width : -1]

    def maps(self, counts: np.ndarray) -> Maps:
        """Given how often each split trains on each row."""
        width, gapped, origin = self.width, self.gapped, self.origin
        fills = [part.fill(counts) for part in self.parts if part.fill]
        fill = np.hstack([counts[:, :0], *fills]) - origin[gapped]
        sums, squares = np.zeros((2, len(counts), self.base.shape[1]))
        sizes = counts.sum(axis=1, keepdims=True)
        for rows, base in row_chunks(self.base, self.base.shape[1]):
            shares = counts[:, rows] / sizes
            sums += shares @ base
            squares += shares @ (base * base)
        mean, square = sums[:, :width], squares[:, :width]
        mean[:, gapped] += sums[:, width:-1] * fill
        square[:, gapped] += sums[:, width:-1] * fill**2
        variance = square - mean**2

        flat = square == 0
        factor = 1 / np.sqrt(np.where(self.scaled & ~flat, variance, 1))
        shift = np.where(self.centred, -mean, origin) * factor
        # A scaler loses digits in a column that is far from zero for its spread.
        well_scaled = variance > 1e-3 * square + 1e-8 * origin**2 + 1e-200
        if flat.any():
            reach = 1 + np.sqrt((self.base * self.base).sum(axis=0))[:width]
            well_scaled |= flat & (np.abs(origin) * reach < 1e6)
        accurate = (well_scaled | ~(self.scaled | self.centred)).all(axis=1)
        for part in self.parts:
            if part.needed is not None:
                accurate &= (counts @ part.needed).all(axis=1)
        largest = np.sqrt(variance * factor**2 + (mean * factor + shift) ** 2)
        factor = np.hstack([factor, factor[:, gapped] * fill])
        return Maps(factor, shift, largest.max(axis=1), accurate)

    def to_base(self, coef: np.ndarray, maps: Maps, splits: Any) -> np.ndarray:
        """Turn (fits, outputs, features and intercept) into coefficients of `base`."""
        result = np.concatenate(
            [coef[:, :, :-1], coef[:, :, self.gapped], coef[:, :, -1:]], axis=2
        )
        result[:, :, :-1] *= maps.factor[splits, None]
        result[:, :, -1] += np.einsum("fkp,fp->fk", coef[:, :, :-1], maps.shift[splits])
        return result

    def from_base(self, gradient: np.ndarray, maps: Maps, splits: Any) -> np.ndarray:
        """The transpose of `to_base`."""
        constant = gradient[:, :, -1:]
        gradient = gradient[:, :, :-1] * maps.factor[splits, None]
        result = gradient[:, :, : self.width] + constant * maps.shift[splits, None]
        result[:, :, self.gapped] += gradient[:, :, self.width :]
        return np.concatenate([result, constant], axis=2)


def check_steps(steps: Sequence[Any]) -> None:
    """Decline steps that a `Table` cannot stand for, without looking at data."""
    kinds = [type(step) for step in steps]
    if kinds[-1:] == [StandardScaler]:
        kinds.pop()
    known = [SimpleImputer], [OneHotEncoder], [SimpleImputer, OneHotEncoder]
    if kinds and kinds not in (*known, [ColumnTransformer]):
        names = " and ".join(type(step).__name__ for step in steps)
        raise Declined(f"there is no shortcut through {names}")
    for step in steps:
        check_parameters(step, _FREE[type(step)])
    if kinds == [ColumnTransformer]:
        remainder = (None, steps[0].remainder, None)
        try:
            branches = [(b, c) for _, b, c in [*steps[0].transformers, remainder]]
        except (TypeError, ValueError):
            raise Declined("transformers is not a list of triples") from None
        for branch, columns in branches:
            if callable(columns) and type(columns) is not make_column_selector:
                raise Declined("a function chooses the columns")
            check_steps(_branch_steps(branch))


def _branch_steps(branch: Any) -> list[Any]:
    return [] if branch in ("drop", "passthrough") else steps_of(branch)


def _read(steps: Sequence[Any], X: Any) -> list[_Part]:
    if not steps:
        return [_Part(as_features(X))]
    *before, step = steps
    if type(step) is StandardScaler:
        parts = _read(before, X)
        if any(sparse.issparse(part.values) for part in parts):
            raise Declined("X is sparse")
        if step.with_mean and any(part.may_be_sparse for part in parts):
            raise Declined("a scaler may be given sparse columns")
        return [
            replace(
                part,
                centred=part.centred or step.with_mean,
                scaled=part.scaled or step.with_std,
            )
            for part in parts
        ]
    if sparse.issparse(X):
        raise Declined("X is sparse")
    if type(step) is ColumnTransformer:
        return _branches(step, X)
    if type(steps[0]) is OneHotEncoder:
        return _one_hot(step, X, np.zeros(np.shape(X), dtype=bool))
    return _imputed(steps[0], step if before else None, X)


def _imputed(imputer: Any, encoder: Any, X: Any) -> list[_Part]:
    missing = _missing_cells(imputer, X)
    if missing.all(axis=0).any():
        raise Declined("a column has no values")
    # An imputer drops a column in which its training set has no values.
    parts = [_Part(np.empty((len(missing), 0)), needed=1.0 * ~missing)]
    X = clone(imputer).fit_transform(X)
    if imputer.strategy == "constant":
        missing = np.zeros_like(missing)
    if encoder is not None:
        if missing.any() and imputer.strategy != "most_frequent":
            raise Declined("the imputer makes categories of its own")
        return parts + _one_hot(encoder, X, missing)
    for column, gaps in zip(as_features(X).T, missing.T, strict=True):
        fill = partial(_statistic, imputer.strategy, column, gaps)
        values = (column * ~gaps)[:, None]
        parts.append(_Part(values, gaps, fill) if gaps.any() else _Part(values))
    return parts


def _missing_cells(imputer: Any, X: Any) -> np.ndarray:
    """As the imputer itself finds them: under some strategies, None is missing too."""
    marker = clone(imputer).set_params(add_indicator=True)
    marked = marker.set_output(transform="default").fit_transform(X)
    gapped = marker.indicator_.features_
    missing = np.zeros((len(marked), marker.n_features_in_), dtype=bool)
    missing[:, gapped] = marked[:, marked.shape[1] - len(gapped) :]
    return missing


def _branches(step: Any, X: Any) -> list[_Part]:
    given = {name: branch for name, branch, _ in step.transformers}
    given["remainder"] = step.remainder
    # A fit that only drops columns finds out which ones each branch gets.
    blank = [(name, "drop", columns) for name, _, columns in step.transformers]
    finder = ColumnTransformer(blank).fit(X)
    parts = []
    for name, _, columns in finder.transformers_:
        if given[name] != "drop":
            chosen = safe_indexing(X, getattr(columns, "data", columns), axis=1)
            if np.shape(chosen)[1]:
                parts += _read(_branch_steps(given[name]), chosen)
    if not parts:
        raise Declined("no column is left")
    return parts


def _one_hot(step: Any, X: Any, missing: np.ndarray) -> list[_Part]:
    encoder = OneHotEncoder().set_output(transform="default")
    encoded = encoder.fit_transform(X)
    if encoded.shape[1] > min(_MAX_CATEGORIES, _MAX_CELLS / encoded.shape[0]):
        raise Declined("refitting is cheaper with so many categories")
    labels = [label for each in encoder.categories_ for label in each]
    if missing.any() and any(label is None or label != label for label in labels):
        raise Declined("the imputer leaves some missing values in place")
    edges = np.cumsum([len(each) for each in encoder.categories_])[:-1]
    parts = []
    for block, gaps in zip(np.hsplit(encoded.toarray(), edges), missing.T, strict=True):
        block = block * ~gaps[:, None]
        drops = step.drop == "first" or (step.drop and block.shape[1] == 2)
        kept = slice(1 if drops else 0, None)
        # Otherwise an unseen category is an error, or changes which one is dropped.
        is_lenient = step.handle_unknown != "error" and step.drop is None
        needed = None if is_lenient else block
        part = _Part(block[:, kept], needed=needed, may_be_sparse=step.sparse_output)
        if gaps.any():
            part = replace(part, missing=gaps, fill=partial(_commonest, block, kept))
        parts.append(part)
    return parts


def _commonest(block: np.ndarray, kept: slice, counts: np.ndarray) -> np.ndarray:
    """The encoding of each split's commonest category; the first, of equals."""
    return np.eye(block.shape[1])[(counts @ block).argmax(axis=1), kept]


def _statistic(
    strategy: str, column: np.ndarray, gaps: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """What an imputer learns of a column from each training set."""
    rows = np.flatnonzero(~gaps)
    rows = rows[np.argsort(column[rows])]
    values, counts = column[rows], counts[:, rows]
    total = counts.sum(axis=1, keepdims=True)
    if strategy == "mean":
        return counts @ values[:, None] / total
    if strategy == "median":
        below = 2 * counts.cumsum(axis=1)
        lower, upper = (below >= total).argmax(axis=1), (below > total).argmax(axis=1)
        medians = (values[lower] + values[upper]) / 2
    else:
        distinct, starts = np.unique(values, return_index=True)
        medians = distinct[np.add.reduceat(counts, starts, axis=1).argmax(axis=1)]
    return medians[:, None]
