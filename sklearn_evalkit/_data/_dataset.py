"""The data set, checked once and sliced for every split."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import indexable

from .._notes import Note
from .._notes.data import weights_are_not_counts
from .._utils._arrays import as_labels, check_same_length, count_rows, encode, take_rows
from .._utils._column_names import match_columns
from .._utils._frames import given_names, is_frame, is_lazy, is_pandas
from .._utils._validation import check_quantiles
from ._index import common_index, digest_of, require_index
from ._items import by_item
from ._target import Classes, ItemScores, Quantiles, SeveralLabels, TargetKind, Values
from ._times import encode_groups, holds_dates, ordered_categories
from ._units import Units

# Whole weights below this on average are more likely priorities than counts.
_LARGE_MEAN_WEIGHT = 10


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """`X` and `given_y` as the caller holds them, and plain arrays made from the rest.

    `classes` and `codes` are set for a classifier with one label per row. `pos_label`
    is the positive class, where the user named it. `strata` are codes that a plan keeps
    in proportion, within each class.

    `groups_are_ordered` is set for ordered categories, whose order `group_codes` keep.
    `groups_are_duplicates` is set where each set of duplicated rows was made a group.

    `output_names` are the names of the columns of a `y` that has several. `index` is
    the pandas index that the inputs share; a saved file keeps only its digest, a
    string. `quantiles` are the levels that the models predict, if they predict
    quantiles. `notes` were warned of when the inputs were checked, and belong in the
    notes of every result.

    `item_scores` is set where the rows were scored elsewhere: whether a greater score
    is better, and the range that the scores keep to. `items` names the rows of a long
    table, and `items_were_sorted` is set if it listed them in another order.
    """

    X: Any
    given_y: Any
    y: np.ndarray
    task: str | None
    classes: np.ndarray | None
    codes: np.ndarray | None
    groups: np.ndarray | None
    group_codes: np.ndarray | None
    sample_weight: np.ndarray | None
    pos_label: Any = None
    strata: np.ndarray | None = None
    groups_are_ordered: bool = False
    groups_are_duplicates: bool = False
    output_names: tuple[str, ...] | None = None
    index: Any = None
    quantiles: tuple[float, ...] | None = None
    notes: tuple[Note, ...] = ()
    pickles_features: bool = False
    item_scores: tuple[bool, str] | None = None
    items: np.ndarray | None = None
    items_were_sorted: bool = False

    @property
    def n_samples(self) -> int:
        return len(self.y)

    @property
    def is_classifier(self) -> bool:
        return self.task == "classifier"

    @property
    def class_labels(self) -> list[Any]:
        """`classes` as Python's own values; empty unless each row has one class."""
        return [] if self.classes is None else self.classes.tolist()

    @property
    def n_classes(self) -> int:
        return 0 if self.classes is None else len(self.classes)

    @cached_property
    def empty_classes(self) -> tuple[Any, ...]:
        """The classes that no row has, such as one that is only ever predicted."""
        if self.classes is None:
            return ()
        counts = np.bincount(self.targets, minlength=self.n_classes)
        return tuple(self.classes[counts == 0].tolist())

    @cached_property
    def groups_are_dates(self) -> bool:
        """Whether the groups are dates or timestamps, and not text that spells them."""
        return self.groups is not None and holds_dates(self.groups)

    @cached_property
    def kind(self) -> TargetKind:
        """The kind of target, which knows its responses, metrics and baseline."""
        if self.item_scores is not None:
            return ItemScores(self.y)
        if self.classes is not None:
            return Classes(self.targets, self.classes)
        if self.is_classifier:
            return SeveralLabels(self.y)
        if self.quantiles is not None:
            return Quantiles(self.y, self.quantiles)
        return Values(self.y) if self.y.dtype.kind in "biuf" else TargetKind(self.y)

    @property
    def targets(self) -> np.ndarray:
        """The targets in the form that stored predictions have."""
        return self.y if self.codes is None else self.codes

    @cached_property
    def units(self) -> Units:
        """What the default plans draw: stratified for a classifier, groups whole."""
        codes = self.codes if self.strata is None else self.strata
        if self.codes is not None and self.strata is not None:
            codes = self.codes * (self.strata.max() + 1) + self.strata
        return Units(self.n_samples, codes, self.group_codes)

    @cached_property
    def is_finite(self) -> bool:
        """True if `X` is a plain array that is known to hold no NaN or infinity."""
        plain = isinstance(self.X, np.ndarray) and self.X.dtype.kind in "biuf"
        return plain and bool(np.isfinite(self.X).all())

    @property
    def index_digest(self) -> str | None:
        """What a saved file keeps of the index. Pass it as `index` to restore it."""
        if self.index is None or isinstance(self.index, str):
            return self.index
        return digest_of(self.index)

    def aligned(self, name: str, values: Any) -> Any:
        """A later argument in the rows' order, if the rows are named items."""
        if self.items is None:
            return values
        return by_item(name, values, self.items, not self.items_were_sorted)

    def check_rows(self, name: str, values: Any) -> None:
        """Require one entry for each row and, of a pandas object, the rows' index."""
        check_same_length(**{"y": self.y, name: values})
        require_index(name, values, self.index)

    def by_output(self, name: str, values: Any) -> Any:
        """A later table with its columns in the order of `y`'s, if both name them."""
        names = given_names(values) if is_frame(values) else []
        if not (names and self.output_names):
            return values
        return np.asarray(values)[:, match_columns(names, self.output_names, name)]

    def with_pos_label(self, pos_label: Any) -> "Dataset":
        """The same data with this positive class. None changes nothing."""
        if pos_label is None:
            return self
        if self.classes is None:
            raise ValueError(
                f"pos_label={pos_label!r} names a class, but {self.kind.description}. "
                "Leave it out."
            )
        classes = self.classes.tolist()
        if pos_label not in classes:
            raise ValueError(
                f"pos_label={pos_label!r} is not among the classes of y, {classes}."
            )
        return replace(self, pos_label=classes[classes.index(pos_label)])

    def with_quantiles(self, quantiles: Any) -> "Dataset":
        """The same data, for predictions of the quantiles at these levels."""
        levels = check_quantiles(quantiles)
        if self.y.ndim > 1 or not isinstance(self.kind, Values):
            actual = "y has several" if self.y.ndim > 1 else self.kind.description
            raise ValueError(
                f"quantiles are for a regression with one output, but {actual}. Leave "
                "them out."
            )
        y = self.y.astype(float, copy=False)
        return replace(self, y=y, task="regressor", quantiles=levels)

    def features(self, rows: np.ndarray, columns: np.ndarray | None = None) -> Any:
        """Some rows of `X`; for a precomputed kernel, pass the training rows too."""
        if self.X is None:
            return None
        if columns is None:
            return take_rows(self.X, rows)
        if is_pandas(self.X):
            block = take_rows(self.X, rows).iloc[:, columns]
            # A resample repeats columns, and scikit-learn refuses repeated names.
            return block if block.columns.is_unique else block.to_numpy()
        kernel = self.X if sparse.issparse(self.X) else np.asarray(self.X)
        return kernel[np.ix_(rows, columns)]

    def slice_params(self, params: dict[str, Any], rows: np.ndarray) -> dict[str, Any]:
        """Slice the parameters that have one entry per row, and keep the others."""
        return {
            name: take_rows(indexable(value)[0], rows)
            if _has_rows(value, self.n_samples)
            else value
            for name, value in params.items()
        }

    @cached_property
    def for_workers(self) -> "Dataset":
        """A copy whose pickle keeps `X`, to send to a worker. Others drop it."""
        return replace(self, pickles_features=True)

    def __getstate__(self) -> dict[str, Any]:
        # People share pickled results and models, and X may be private.
        state = {k: v for k, v in vars(self).items() if k != "for_workers"}
        return state if self.pickles_features else state | {"X": None}

    def __sizeof__(self) -> int:
        # `_fit/_cluster.py` reads this, to send large data to the workers only once.
        return self.y.nbytes + getattr(self.X, "nbytes", sys.getsizeof(self.X))


def make_data(
    X: Any,
    y: Any,
    *,
    task: str | None,
    groups: Any = None,
    sample_weight: Any = None,
    pos_label: Any = None,
    others: Mapping[str, Any] | None = None,
) -> Dataset:
    """Check and encode the data of a call.

    `others` are its further inputs by name, such as fit parameters. Those with one
    entry per row must have the same pandas index as the rest.
    """
    if y is None:
        raise ValueError(
            "Evaluating a model requires y to be passed, but the target y is None."
        )
    if is_lazy(X):
        raise TypeError("X is a lazy frame, which cannot be sliced. Pass X.collect().")
    n_samples = check_same_length(X=X, y=y, groups=groups, sample_weight=sample_weight)
    if n_samples < 2:
        raise ValueError(
            f"At least 2 rows are needed to test a model, but n_samples={n_samples}."
        )
    columns = {"y": y, "groups": groups, "sample_weight": sample_weight}
    columns |= {k: v for k, v in (others or {}).items() if _has_rows(v, n_samples)}
    index = common_index(columns, X)
    X, y = indexable(X)[0], indexable(y)[0]
    if getattr(getattr(y, "dtype", None), "names", None):
        task = None  # records, such as survival times, whatever the model declares
    targets = _check_targets(y, task)
    classes = codes = group_codes = None
    if task == "classifier" and targets.ndim == 1:
        classes, codes = _check_classes(targets)
    groups_are_ordered = ordered_categories(groups) is not None
    if groups is not None:
        labels, group_codes = encode_groups(groups)
        groups = labels[group_codes]
    return Dataset(
        X=X,
        given_y=y,
        y=targets,
        task=task,
        classes=classes,
        codes=codes,
        groups=groups,
        group_codes=group_codes,
        groups_are_ordered=groups_are_ordered,
        sample_weight=None if sample_weight is None else check_weights(sample_weight),
        output_names=output_names(y, targets),
        index=index,
    ).with_pos_label(pos_label)


def output_names(given_y: Any, y: np.ndarray) -> tuple[str, ...] | None:
    """The names of the target's columns, if it has several and they are named."""
    names = given_names(given_y) if y.ndim == 2 else []
    return tuple(map(str, names)) or None


def notes_on_weights(weights: np.ndarray | None) -> tuple[Note, ...]:
    """A note if the weights look like the counts of a table of frequencies."""
    if weights is None or (weights % 1).any() or weights.mean() < _LARGE_MEAN_WEIGHT:
        return ()
    return (weights_are_not_counts(len(weights), float(weights.sum())),)


def _has_rows(value: Any, n_samples: int) -> bool:
    if isinstance(value, str | dict) or not hasattr(value, "__len__"):
        return False
    shape = getattr(value, "shape", None)
    return shape != () and count_rows(value) == n_samples


def check_weights(sample_weight: Any) -> np.ndarray:
    """A float copy of valid row weights."""
    weights = np.array(sample_weight, dtype=float)
    if weights.ndim != 1:
        raise ValueError(
            f"sample_weight must have one number per row, got shape {weights.shape}."
        )
    if not np.isfinite(weights).all() or (weights < 0).any():
        raise ValueError(
            "sample_weight has negative, missing or infinite values. Every weight "
            "must be a finite number, zero or above."
        )
    if not weights.any():
        raise ValueError("Every sample_weight is zero. Some must be above zero.")
    return weights


def _check_targets(y: Any, task: str | None) -> np.ndarray:
    targets = y.toarray() if sparse.issparse(y) else as_labels(y, "y").copy()
    if targets.ndim == 2 and targets.shape[1] == 1:
        targets = targets[:, 0]
    if targets.ndim > 2:
        raise ValueError(f"y must have 1 or 2 dimensions, got shape {targets.shape}.")
    if targets.dtype.kind == "c":
        raise ValueError("Complex data not supported: y must be real.")
    if task == "regressor":
        try:
            targets = targets.astype(float, copy=False)
        except (TypeError, ValueError):
            raise ValueError(
                "The estimator is a regressor, but y has text or missing values. Use a "
                "classifier for labels, and drop rows without a target."
            ) from None
    if targets.dtype.kind == "f" and not np.isfinite(targets).all():
        raise ValueError("Input y contains NaN or infinity. Drop those rows.")
    return targets


def _check_classes(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    classes, codes = encode(y, "y")
    if classes.dtype.kind == "f" and np.any(classes != np.round(classes)):
        raise ValueError(
            "Unknown label type: the estimator is a classifier, but y is continuous. "
            "Use a regressor, or turn y into class labels."
        )
    if len(classes) < 2:
        raise ValueError(
            f"y holds only one class, {classes.tolist()[0]!r}, and a classifier needs "
            "at least two. Check how y was made or filtered."
        )
    return classes, codes
