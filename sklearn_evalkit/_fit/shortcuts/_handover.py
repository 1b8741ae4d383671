"""A family's shortcut on one split, for the rows that other steps have transformed."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from ..._splits import HOLDOUT, plan_from_rows
from ._fold import Fold, Reply
from ._problem import as_features
from ._propose import propose


def hand_over(models: Sequence[Any], fold: Fold) -> list[Reply]:
    """Answer for candidates of one family, as a holdout from the rows put together."""
    data, blocks = fold.data, [as_features(fold.X), as_features(fold.queries)]
    X = sparse.vstack(blocks) if sparse.issparse(blocks[0]) else np.vstack(blocks)
    y = np.concatenate([fold.y, np.asarray(data.given_y)[fold.queried]])
    flat = y.reshape(len(y), *data.y.shape[1:])
    codes = None if data.classes is None else data.classes.searchsorted(flat)
    data = replace(data, X=X, given_y=y, y=flat, codes=codes)
    plan = plan_from_rows(HOLDOUT, len(y), [np.arange(len(fold.y), len(y))])
    cache: dict[Any, Any] = {}
    proposals = (
        propose(
            model,
            data,
            plan,
            responses=fold.responses,
            all_rows=False,
            peers=models,
            cache=cache,
            ranked=fold.ranked,
        )
        for model in models
    )
    return [each if isinstance(each, str) else each.responses for each in proposals]
