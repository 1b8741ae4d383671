"""One split as a grid's shortcut sees it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from ..._predictions import RESPONSES
from ..._splits import Dataset
from .._responses import stored_responses
from ._problem import Declined, as_double, as_features

# A candidate's stored responses, or the reason why it must be fitted.
Reply = dict[str, np.ndarray] | str


@dataclass(frozen=True, eq=False, repr=False)
class Fold:
    """The rows that reach the last step, which must be left unchanged.

    `queries` are the features of `queried`, which are rows of `data`. `largest` is the
    fitted candidate that holds the others, for a grid that has a `size`.
    """

    data: Dataset
    X: Any
    y: Any
    queries: Any
    queried: np.ndarray
    responses: tuple[str, ...]
    ranked: Collection[str]
    largest: Any = None

    def dense(self) -> tuple[np.ndarray, np.ndarray]:
        """`X` and `queries` as plain arrays of finite float64; else decline."""
        if sparse.issparse(self.X):
            raise Declined("X is sparse")
        return as_features(self.X), as_features(self.queries)

    def target(self) -> np.ndarray:
        """A regression's one target, as float64; else decline."""
        if np.ndim(self.y) != 1:
            raise Declined("y is not a single column")
        return as_double("y", np.asarray(self.y))

    def reply(
        self, model: Any, respond: Callable[[str, Any], Any]
    ) -> dict[str, np.ndarray]:
        """The responses of `model`, if its methods were ``respond(name, X)``."""
        stand_in = _StandIn(model, respond)
        return stored_responses(stand_in, self.responses, self.queries, self.data)


class _StandIn:
    def __init__(self, model: Any, respond: Callable[[str, Any], Any]) -> None:
        self._model, self._respond = model, respond

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._model, name)
        return partial(self._respond, name) if name in RESPONSES else value
