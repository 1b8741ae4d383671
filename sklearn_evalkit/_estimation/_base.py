"""What passes between the steps of an estimate."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from .._predictions import Metric, PredictionRecord
from .._splits import Dataset, Plan
from .._uncertainty import HeldOutScore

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


@dataclass(frozen=True, eq=False, repr=False)
class ModelRecords:
    """One model's records: on the plan, on all rows, and on the interval's splits."""

    main: PredictionRecord
    full: PredictionRecord | None = None
    extra: PredictionRecord | None = None

    @property
    def records(self) -> list[PredictionRecord]:
        return [r for r in (self.main, self.full, self.extra) if r is not None]

    @property
    def usable(self) -> bool:
        """False if all the fits of one record failed, so there is no estimate."""
        return not any(record.failed.all() for record in self.records)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PointEstimate:
    """A method's answer."""

    value: float
    held_out: HeldOutScore | None = None
    split_scores: np.ndarray | None = None
    apparent: float | None = None
    out_of_bag: float | None = None
    no_information: float | None = None
    detail: str = ""
    notes: tuple[str, ...] = ()
