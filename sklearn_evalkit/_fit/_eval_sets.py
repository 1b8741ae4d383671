"""Refusing a validation set, fixed by the user, that holds test rows."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from scipy import sparse
from scipy.stats import binom
from sklearn.utils.validation import has_fit_parameter

from .._notes import Note
from .._notes.fitting import eval_set_may_hold_test_rows
from .._splits import Dataset, Plan
from .._utils._arrays import row_keys
from .._utils._estimators import nested_objects
from ._boosters import VALIDATION_PARAMETERS, library_of, stops_early

_BY_CHANCE = 1e-3


def check_eval_set(name: str, value: Any, data: Dataset, plan: Plan) -> None:
    """Refuse a validation set that holds rows that the plan tests."""
    for table in _tables(value):
        rows = _rows_of_X_in(table, data.X) or []
        if n_tested := np.isin(rows, plan.test_rows).sum():
            raise ValueError(
                f"{name} holds {n_tested:,} of the rows that are being tested. A model "
                "that stops early on its own test rows gets a score that is too good. "
                f"Drop {name} and wrap the model in EarlyStopping, which takes the "
                "validation rows from each training set."
            )


def eval_set_notes(
    estimators: Mapping[str, Any], data: Dataset, params: Mapping[str, Any]
) -> tuple[Note, ...]:
    """A warning for each validation set that `check_eval_set` cannot judge."""
    return tuple(
        eval_set_may_hold_test_rows(name)
        for name, value in stopping_sets(list(estimators.values()), params)
        if any(_rows_of_X_in(table, data.X) is None for table in _tables(value))
    )


def stopping_sets(estimator: Any, params: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """The validation sets in `params`, unless boosters only log their loss on them."""
    keywords = {name: name.rpartition("__")[2] for name in params}
    given = [(k, v) for k, v in params.items() if keywords[k] in VALIDATION_PARAMETERS]
    if not given:
        return []
    settings = {keywords[name]: value for name, value in params.items()}
    takers = [
        item
        for item in nested_objects(estimator)
        if any(has_fit_parameter(item, keywords[name]) for name, _ in given)
    ]
    only_log = [library_of(each) and not stops_early(each, settings) for each in takers]
    return [] if takers and all(only_log) else given


def _tables(value: Any) -> Iterator[Any]:
    """The tables in pairs, lists or CatBoost pools; None for one that is unreadable."""
    if library_of(value) == "catboost":
        from catboost import CatBoostError

        try:
            yield value.get_features()
        except CatBoostError:  # a pool does not give back its categories or texts
            yield None
    elif len(getattr(value, "shape", ())) == 2 or _is_list_of_rows(value):
        yield value
    elif isinstance(value, list | tuple):
        for part in value:
            yield from _tables(part)


def _is_list_of_rows(value: Any) -> bool:
    row = value[0] if isinstance(value, list) and value else None
    return isinstance(row, list | tuple | np.ndarray) and any(map(np.isscalar, row))


def _rows_of_X_in(validation: Any, X: Any) -> list[int] | None:
    """The rows of X that a table holds, or None if that cannot be told."""
    if validation is None:
        return None
    keys, held = (_row_keys(table, sparse.issparse(X)) for table in (X, validation))
    counts, held_counts = Counter(keys), Counter(held)
    # With few distinct rows, a separate sample repeats some of X's by chance.
    chance = np.mean([counts[key] > 1 for key in keys])
    n_shared = sum(key in counts for key in held)
    if held == keys or binom.sf(n_shared - 1, len(held), chance) <= _BY_CHANCE:
        return [row for row, key in enumerate(keys) if key in held_counts]
    return None if held_counts <= counts else []


def _row_keys(X: Any, as_sparse: bool) -> list[Any]:
    """Compare rows in single precision, to which boosting libraries convert them."""
    if as_sparse:
        return row_keys(sparse.csr_array(X, dtype=np.float32).sorted_indices())
    try:
        return row_keys(
            np.asarray(X.toarray() if sparse.issparse(X) else X, np.float32)
        )
    except (TypeError, ValueError):
        return row_keys(np.asarray(X, dtype=object))
