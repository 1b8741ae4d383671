"""From `cv` to a plan that does not leak. Every entry point comes through here."""

import re
from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, Protocol

import numpy as np
from sklearn.model_selection import check_cv

from .._data._dataset import Dataset
from .._notes import splits as notes
from .._splitters import ForwardCV
from .._utils._validation import check_count
from ._defaults import AllRows, AutoFolds, DefaultPlan, Folds
from ._drawing import Needs, kfold_plan
from ._forward import groups_are_times, named_times, time_ranks
from ._from_splitter import IGNORE_GROUPS, plan_from_splitter, plan_of_whole_groups
from ._plan import Plan
from ._recognition import plan_from_splits

# A splitter may put this share of its test rows' duplicates in training, as one does
# that cuts a series between two equal neighbours.
_HARMLESS_DUPLICATES = 0.01


class StoredRun(Protocol):
    """What planning needs to know of a checkpoint."""

    @property
    def has_fixed_folds(self) -> bool: ...


def make_plan(
    data: Dataset,
    cv: Any,
    seed: int,
    *,
    default: DefaultPlan | None = None,
    metrics: Sequence[Needs] = (),
    checkpoint: StoredRun | None = None,
    as_given: bool = False,
) -> Plan:
    """Draw the splits for `cv`, and mend or refuse those that leak.

    `default` is drawn if `cv` is None, so that `metrics` can be scored on each test
    set; it is `AutoFolds` unless a method has its own. `as_given` is for splits that
    were fitted elsewhere, and so cannot be mended.
    """
    default = default or AutoFolds()
    if cv is None or isinstance(cv, str):
        wanted = default if cv is None else _read_repeated_folds(cv)
        plan = _default_plan(wanted, data, metrics, seed, checkpoint)
    elif isinstance(cv, Integral):
        plan = _plan_from_number(check_count("cv", cv, minimum=2), data, seed)
    else:
        plan = _plan_as_given(cv, data, seed)
        if plan.is_resubstitution and not isinstance(default, AllRows):
            raise ValueError(
                "cv tests on the very rows that it trains on, which overstates the "
                "score. Use cv=None or, for a training score, "
                "ErrorEstimator(method='resubstitution')."
            )
        plan = _without_group_leak(plan, None if as_given else cv, data, seed)
    if data.groups_are_duplicates:
        plan = replace(plan, adjustment="duplicate rows kept together")
    return plan


def _read_repeated_folds(cv: str) -> Folds:
    if (match := re.fullmatch(r"(\d+)x(\d+)", cv)) is None:
        raise _unknown_cv(cv)
    return Folds(
        check_count("The number of folds in cv", int(match[2]), minimum=2),
        check_count("The number of repeats in cv", int(match[1])),
    )


def _default_plan(
    default: DefaultPlan,
    data: Dataset,
    metrics: Sequence[Needs],
    seed: int,
    checkpoint: StoredRun | None,
) -> Plan:
    are_dates, remarks = data.groups_are_dates, []
    if checkpoint and checkpoint.has_fixed_folds and isinstance(default, AutoFolds):
        fixed = replace(default, by_size=False)
        if not are_dates and fixed.folds_for(data) != default.folds_for(data):
            default, remarks = fixed, [notes.splits_of_the_checkpoint()]
    plan = default.draw(data, metrics, seed)
    if are_dates and not (plan.design.ordered or plan.is_resubstitution):
        remarks.append(notes.random_splits_of_dates())
    return replace(plan, is_default=True, notes=(*plan.notes, *remarks))


def _plan_from_number(n_folds: int, data: Dataset, seed: int) -> Plan:
    if data.groups_are_dates:
        purpose = f"Splitting dates forward in time with cv={n_folds}"
        data.units.require(n_folds + 1, purpose, "Lower cv, or pass finer times.")
        return plan_from_splitter(ForwardCV(n_folds), data, seed)
    data.units.require(n_folds, f"cv={n_folds}", "Pass a cv with fewer folds.")
    if data.groups is not None:
        return kfold_plan(data, n_folds, 1, (), seed)
    splitter = check_cv(n_folds, data.y, classifier=data.codes is not None)
    return plan_from_splitter(splitter, data, seed)


def _plan_as_given(cv: Any, data: Dataset, seed: int) -> Plan:
    if isinstance(cv, type):
        raise TypeError(
            f"cv is the class {cv.__name__}, not a splitter. Pass {cv.__name__}()."
        )
    if hasattr(cv, "split"):
        return plan_from_splitter(cv, data, seed)
    if not hasattr(cv, "__iter__"):
        raise _unknown_cv(cv)
    plan = plan_from_splits(
        cv, data.n_samples, times=time_ranks(data), has_groups=data.groups is not None
    )
    return replace(plan, is_listed=True)


def _unknown_cv(cv: Any) -> ValueError:
    return ValueError(
        "cv must be a number of folds, repeats by folds such as '10x10', a splitter or "
        f"(train, test) pairs of indices, got {cv!r}."
    )


def _without_group_leak(plan: Plan, cv: Any, data: Dataset, seed: int) -> Plan:
    """The plan if it respects the groups; else `cv` applied to whole groups.

    `cv` is None for splits that were fitted elsewhere, which cannot be mended.
    """
    if data.groups is None:
        return plan
    leaked = _share_with_group_in_training(plan, data)
    if data.groups_are_duplicates:
        if leaked > _HARMLESS_DUPLICATES:
            raise _separated_duplicates(plan, leaked, is_fitted=cv is None)
        return plan
    are_dates = data.groups_are_dates
    trains_on_future = (
        plan.design.ordered
        and groups_are_times(data)
        and named_times(plan, data) is None
    )
    ignores_groups = type(cv) in IGNORE_GROUPS
    if leaked or trains_on_future:
        mended = plan_of_whole_groups(cv, data, seed) if ignores_groups else None
        if mended is None:
            raise _separated_groups(plan, trains_on_future, are_dates, cv is None)
        plan = replace(mended, adjustment="applied to whole groups")
    if are_dates and ignores_groups and named_times(plan, data) is None:
        return replace(plan, notes=(*plan.notes, notes.random_splits_of_dates()))
    return plan


def _share_with_group_in_training(plan: Plan, data: Dataset) -> float:
    """The share of the tested rows whose split trains on another row of their group."""
    groups = data.units.of_row
    if data.units.count == data.n_samples:
        return 0.0
    if plan.design.one_row_out:
        return float(np.mean(np.bincount(groups)[groups] > 1))
    n_leaked = 0
    for train, test in plan:
        if len(test) < data.n_samples:  # not a fit on all rows, as Bootstrap632 adds
            trained = np.zeros(data.units.count, dtype=bool)
            trained[groups[train]] = True
            n_leaked += int(trained[groups[test]].sum())
    return n_leaked / len(plan.test_rows)


def _separated_duplicates(plan: Plan, share: float, is_fitted: bool) -> ValueError:
    fix = "Use cv=None or a number of folds, which keep duplicates together,"
    if plan.design.ordered:  # random folds would train on the future instead
        fix = "Drop the duplicates,"
    elif is_fitted:
        fix = "Fit again on splits that keep duplicates together, as evaluate's do,"
    return ValueError(
        f"X has duplicated rows, and cv tests {share:.0%} of its rows on a model that "
        f"was trained on a duplicate. {fix} and do any oversampling inside the "
        "pipeline. If the rows are distinct cases that only look alike, pass "
        "groups=np.arange(len(y))."
    )


def _separated_groups(
    plan: Plan, trains_on_future: bool, are_dates: bool, is_fitted: bool
) -> ValueError:
    fault = "cv puts rows of one group in both the training and the test set"
    if trains_on_future:
        fault = "groups holds times, but cv trains on later ones than it tests"
    fix = "Fit again with" if is_fitted else "Use cv=None, or"
    fix += " a splitter that takes groups, such as GroupKFold."
    if are_dates:
        fix = "Use cv=ForwardCV(), which follows the dates and keeps each one whole."
    elif plan.design.ordered:
        fix = (
            "If the groups are times, use cv=ForwardCV(). To forecast for groups that "
            "the model has seen, such as shops, pass the times as groups instead."
        )
    return ValueError(f"{fault}, which overstates the score. {fix}")
