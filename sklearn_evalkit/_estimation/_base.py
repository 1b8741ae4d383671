"""A method of estimation with its splits drawn."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar

from .._predictions import Metric
from .._splits import Dataset, Plan

T = TypeVar("T")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PlannedMethod:
    """A method on one data set and one plan, for any model."""

    name: str
    options: Any
    data: Dataset
    plan: Plan
    seed: int
    level: float
    shared: dict[Hashable, Any]
    # Whether to score each repeat's predictions together; None leaves it to the metric.
    pooled: bool | None = None

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute something that other models and methods can use too."""
        if key not in self.shared:
            self.shared[key] = compute()
        return self.shared[key]

    def refuse_a_total(self, metric: Metric) -> None:
        """For a method that adds up scores over different numbers of rows."""
        if metric.grows_with_rows:
            raise ValueError(
                f"{metric.name} is a sum over rows, and method={self.name!r} would "
                "mix sums over different numbers of them. Divide it by that number."
            )
