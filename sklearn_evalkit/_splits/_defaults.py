"""The default splits, as descriptions. Equal descriptions draw equal plans."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .._data._dataset import Dataset
from .._splitters import ForwardCV
from ._drawing import (
    Needs,
    bootstrap_plan,
    holdout_plan,
    kfold_plan,
    loo_plan,
    resubstitution_plan,
    units_per_class,
)
from ._from_splitter import plan_from_splitter
from ._plan import Plan


class FoldRule(NamedTuple):
    """The folds for data of at least these sizes."""

    min_rows: int
    min_groups: int
    # Counted in groups where there are any, and otherwise in rows.
    min_rarest_class: int
    n_folds: int
    n_repeats: int


# The first rule that the data meet applies; smaller data get 10 repeats of 10 folds.
# Repeats average out the luck of the split, which matters less as the data grow.
FOLDS_BY_SIZE = (
    FoldRule(2_000, 100, 100, n_folds=5, n_repeats=2),
    FoldRule(1_000, 50, 50, n_folds=5, n_repeats=5),
)


@dataclass(frozen=True)
class DefaultPlan:
    """The splits that a method takes when `cv` is None."""

    def draw(self, data: Dataset, metrics: Sequence[Needs], seed: int) -> Plan:
        raise NotImplementedError


@dataclass(frozen=True)
class Folds(DefaultPlan):
    """Shuffled folds whatever the data, as a published method prescribes them."""

    n_folds: int = 10
    n_repeats: int = 10

    def draw(self, data: Dataset, metrics: Sequence[Needs], seed: int) -> Plan:
        return kfold_plan(data, self.n_folds, self.n_repeats, metrics, seed)


@dataclass(frozen=True)
class AutoFolds(Folds):
    """Folds that follow the data: forward in time for dates, and fewer on large data.

    `n_folds` and `n_repeats` are for small data. `FOLDS_BY_SIZE` replaces them where it
    asks for no more fits, unless `by_size` is False.
    """

    by_size: bool = True

    def draw(self, data: Dataset, metrics: Sequence[Needs], seed: int) -> Plan:
        if data.groups_are_dates:
            if data.strata is not None:
                raise ValueError(
                    "groups holds dates, so the splits go forward in time and cannot "
                    "be stratified. Leave out stratify or, if the dates only label "
                    "batches, pass them as text."
                )
            return Forward().draw(data, metrics, seed)
        return self.folds_for(data).draw(data, metrics, seed)

    def folds_for(self, data: Dataset) -> Folds:
        n_groups = data.units.count
        n_rarest = n_groups if data.codes is None else units_per_class(data).min()
        for rule in FOLDS_BY_SIZE if self.by_size else ():
            if (
                data.n_samples >= rule.min_rows
                and n_groups >= rule.min_groups
                and n_rarest >= rule.min_rarest_class
                and rule.n_folds * rule.n_repeats <= self.n_folds * self.n_repeats
            ):
                return Folds(rule.n_folds, rule.n_repeats)
        return Folds(self.n_folds, self.n_repeats)


@dataclass(frozen=True)
class Holdouts(DefaultPlan):
    test_size: float
    n_repeats: int

    def draw(self, data: Dataset, metrics: Sequence[Needs], seed: int) -> Plan:
        return holdout_plan(data, self.test_size, self.n_repeats, metrics, seed)


@dataclass(frozen=True)
class BootstrapSamples(DefaultPlan):
    n_resamples: int = 200

    def draw(self, data: Dataset, metrics: Sequence[Needs], seed: int) -> Plan:
        return bootstrap_plan(data, self.n_resamples, metrics, seed)


@dataclass(frozen=True)
class OneOut(DefaultPlan):
    def draw(self, data: Dataset, metrics: Sequence[Needs], seed: int) -> Plan:
        return loo_plan(data)


@dataclass(frozen=True)
class Forward(DefaultPlan):
    """Five splits forward in time, or as many as the distinct times allow."""

    def draw(self, data: Dataset, metrics: Sequence[Needs], seed: int) -> Plan:
        data.units.require(
            2, "Splitting forward in time", "Pass finer times as groups."
        )
        return plan_from_splitter(ForwardCV(min(5, data.units.count - 1)), data, seed)


@dataclass(frozen=True)
class AllRows(DefaultPlan):
    def draw(self, data: Dataset, metrics: Sequence[Needs], seed: int) -> Plan:
        return resubstitution_plan(data)
