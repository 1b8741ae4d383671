"""Nadeau and Bengio's (2003) splits inside disjoint halves, for the conservative Z."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from .._data._dataset import Dataset
from .._utils._memory import check_memory
from ._designs import OTHER
from ._drawing import (
    _MAX_REDRAWS,
    Needs,
    _class_counts,
    _needing_every_class,
    _no_split_found,
    rarest_class,
)
from ._plan import Plan, plan_from_rows

_OTHER_METHOD = "or choose 'conservative_t' or 'corrected_t'"


def halves_plan(
    data: Dataset,
    plan: Plan,
    metrics: Sequence[Needs],
    seed: int,
    *,
    n_halvings: int = 10,
    n_splits: int = 15,
) -> Plan:
    """Halve the data `n_halvings` times, and draw `n_splits` holdouts in each half.

    Their test sets are as large as those of `plan`. Classes stay in proportion and
    groups whole. `repeat` numbers the halves, two for each halving.
    """
    # Another stream than that of `plan`, which the same seed would repeat.
    units, rng = data.units, np.random.default_rng([seed, 1])
    half_size = units.count // 2
    test_size = max(1, round(plan.test_sizes.mean() * units.count / data.n_samples))
    metric = _needing_every_class(metrics)
    if metric is not None:
        test_size = max(test_size, len(np.unique(units.strata)))
        label, count = rarest_class(data, metric)
        if count < 4:
            raise ValueError(
                f"The conservative Z trains and tests inside each half of the data, so "
                f"{metric.name} needs 4 {units.noun}s of every class, but class "
                f"{label!r} has {count}. Add data, {_OTHER_METHOD}."
            )
    if half_size - test_size < 2:
        raise ValueError(
            f"The conservative Z tests on {test_size} of the {half_size} {units.noun}s "
            "in each half of the data, which leaves too few to train on. Pass a cv "
            f"with smaller test sets, such as a tenth of the data, {_OTHER_METHOD}."
        )
    numbers = np.arange(2 * n_halvings * n_splits)
    check_memory(len(numbers), data.n_samples, 3.0 * len(numbers) * data.n_samples)

    def draw_halves() -> tuple[np.ndarray, np.ndarray]:
        for _ in range(_MAX_REDRAWS):
            in_first = units.draw_subset(half_size, rng)
            rest = np.flatnonzero(~in_first)
            # Of an odd number of units, one is left out.
            second = rest[units.subset(rest).draw_subset(half_size, rng)]
            halves = np.flatnonzero(in_first), second
            if metric is None or all(map(has_each_class_twice, halves)):
                return halves
        raise _no_split_found(metric)

    def has_each_class_twice(rows: np.ndarray) -> bool:
        counts = _class_counts(data, units.of_row[rows], units.count, rows)
        return bool(np.count_nonzero(counts, axis=0).min() >= 2)

    def draw_splits(rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        part = units.subset(rows)
        for _ in range(n_splits):
            for _ in range(_MAX_REDRAWS):
                tested = part.draw_subset(test_size, rng, every_stratum=bool(metric))
                if metric is None or _class_counts(data, tested, 2, rows).all():
                    yield rows[~tested].astype(np.int32), rows[tested]
                    break
            else:
                raise _no_split_found(metric)

    halves = (half for _ in range(n_halvings) for half in draw_halves())
    splits = (split for half in halves for split in draw_splits(half))
    trains, tests = zip(*splits, strict=True)
    drawn = plan_from_rows(OTHER, data.n_samples, tests, trains)
    return replace(drawn, repeat=numbers // n_splits, fold=numbers % n_splits)


def half_means(plan: Plan, values: np.ndarray) -> np.ndarray:
    """The (halvings, 2) means of one value per split of a `halves_plan`.

    NaN marks a failed split. A halving is left out if all the splits of a half failed.
    """
    good = ~np.isnan(values)
    totals = np.bincount(plan.repeat, np.where(good, values, 0)).reshape(-1, 2)
    counts = np.bincount(plan.repeat, good).reshape(-1, 2)
    usable = counts.all(axis=1)
    if not usable.any():
        raise ValueError(
            "The conservative Z needs scores from both halves of the data, and too "
            "many fits failed there. Pass error_score='raise' to see why, "
            f"{_OTHER_METHOD}."
        )
    return totals[usable] / counts[usable]
