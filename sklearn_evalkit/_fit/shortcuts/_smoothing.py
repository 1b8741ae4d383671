"""GaussianNB: `var_smoothing` only adds to the variances that one fit finds."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn import clone
from sklearn.utils import check_array

from ._fold import Fold, Reply


def smoothing(models: Sequence[Any], fold: Fold) -> list[Reply]:
    """Answer for candidates that differ in `var_smoothing`, bit for bit."""
    fitted = clone(models[0]).set_params(var_smoothing=0).fit(fold.X, fold.y)
    variances, largest = fitted.var_, np.var(check_array(fold.X), axis=0).max()

    def respond(share: float, name: str, X: Any) -> Any:
        fitted.var_ = variances.copy()
        fitted.var_ += share * largest
        return getattr(fitted, name)(X)

    return [fold.reply(fitted, partial(respond, each.var_smoothing)) for each in models]
