"""The default plans, as descriptions. Equal descriptions draw equal plans."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from .._data._dataset import Dataset
from .._data._times import holds_dates
from .._splitters import ForwardCV
from ._plan import Plan
from ._planning import (
    Needs,
    bootstrap_plan,
    holdout_plan,
    kfold_plan,
    loo_plan,
    plan_from_cv,
    resubstitution_plan,
)

_IGNORES_DATES = (
    "groups holds dates, but these splits are random, so they train on later dates "
    "than they test. For forecasts, pass cv=ForwardCV()."
)


@dataclass(frozen=True)
class DefaultPlan:
    """The splits that a method takes when `cv` is None."""

    def plan(self, cv: Any, data: Dataset, metrics: Sequence[Needs], seed: int) -> Plan:
        """The plan of `cv`, or this one if that is None."""
        if cv is not None:
            return plan_from_cv(cv, data, seed)
        plan = replace(self._draw(data, metrics, seed), is_default=True)
        if holds_dates(data.groups) and not plan.design.ordered:
            return replace(plan, notes=(*plan.notes, _IGNORES_DATES))
        return plan

    def _draw(self, data: Dataset, metrics: Sequence[Needs], seed: int) -> Plan:
        raise NotImplementedError


@dataclass(frozen=True)
class Folds(DefaultPlan):
    n_folds: int = 10
    n_repeats: int = 10

    def _draw(self, data: Dataset, metrics: Sequence[Needs], seed: int) -> Plan:
        return kfold_plan(data, self.n_folds, self.n_repeats, metrics, seed)


@dataclass(frozen=True)
class Holdouts(DefaultPlan):
    test_size: float
    n_repeats: int

    def _draw(self, data: Dataset, metrics: Sequence[Needs], seed: int) -> Plan:
        return holdout_plan(data, self.test_size, self.n_repeats, metrics, seed)


@dataclass(frozen=True)
class Resamples(DefaultPlan):
    n_resamples: int = 200

    def _draw(self, data: Dataset, metrics: Sequence[Needs], seed: int) -> Plan:
        return bootstrap_plan(data, self.n_resamples, metrics, seed)


@dataclass(frozen=True)
class OneOut(DefaultPlan):
    def _draw(self, data: Dataset, metrics: Sequence[Needs], seed: int) -> Plan:
        return loo_plan(data)


@dataclass(frozen=True)
class Forward(DefaultPlan):
    def _draw(self, data: Dataset, metrics: Sequence[Needs], seed: int) -> Plan:
        return plan_from_cv(ForwardCV(), data, seed)


@dataclass(frozen=True)
class AllRows(DefaultPlan):
    def _draw(self, data: Dataset, metrics: Sequence[Needs], seed: int) -> Plan:
        return resubstitution_plan(data)
