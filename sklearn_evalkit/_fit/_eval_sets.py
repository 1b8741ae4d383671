"""Noticing a validation set, fixed by the user, that holds rows under test."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.stats import binom

from .._utils._validation import warn
from ._job import Job
from ._whole_units import row_keys

_BY_CHANCE = 1e-3


def warn_of_tested_eval_sets(jobs: Sequence[Job]) -> None:
    """Warn once for each validation set that shares rows with a test set."""
    found = {
        (name, id(job.model.fit_params[name]), id(job.data)): job
        for job in reversed(jobs)
        for name in job.model.fit_params
        if name.rpartition("__")[2] in ("eval_set", "eval_X", "X_val")
    }
    for (name, *_), job in found.items():
        matrices = _matrices(name, job.model.fit_params[name])
        if n_rows := max((_count_tested(X, job) for X in matrices), default=0):
            warn(
                f"{name} holds {n_rows:,} of the rows that are being tested. A model "
                "that stops early on them has seen its test rows, so its score is too "
                f"good. Drop {name} and wrap the model in EarlyStopping, which takes "
                "the validation rows from each training set."
            )


def _matrices(name: str, value: Any) -> Iterator[Any]:
    if value is None:
        return
    if name.endswith("eval_set"):
        pairs = value if isinstance(value, list) else [value]
        yield from (pair[0] for pair in pairs if isinstance(pair, tuple | list))
    else:
        yield from value if isinstance(value, tuple) else [value]


def _count_tested(validation: Any, job: Job) -> int:
    """The tested rows that are in it, or 0 if rows repeat too often to tell."""
    keys, held = _keys(job.data.X), _keys(validation)
    counts, in_validation = Counter(keys), set(held)
    n_shared = sum(key in counts for key in held)
    # With few distinct rows, a separate sample repeats some of X's by chance.
    chance = np.mean([counts[key] > 1 for key in keys])
    if n_shared < len(held) and binom.sf(n_shared - 1, len(held), chance) > _BY_CHANCE:
        return 0
    return sum(keys[row] in in_validation for row in np.unique(job.plan.test_rows))


def _keys(X: Any) -> list[Any]:
    """In single precision, to which boosting libraries' users often convert."""
    if sparse.issparse(X):
        return row_keys(sparse.csr_array(X, dtype=np.float32).sorted_indices())
    try:
        return row_keys(np.asarray(X, dtype=np.float32))
    except (TypeError, ValueError):
        return row_keys(np.asarray(X, dtype=object))
