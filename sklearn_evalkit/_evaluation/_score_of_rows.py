"""The score of a subgroup or of a class, which may be too small to have one."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._comparison._scores import Pair
from .._notes import subgroups as say
from .._predictions import Metric, PredictionRecord
from .._uncertainty import Contributions, Estimate, HeldOutScore, unscorable
from .._uncertainty._pooling import pools_rows
from .._utils._warnings import capture_warnings


@dataclass(frozen=True, eq=False, repr=False)
class Scored:
    """One model's score on some rows, or one less another's; NaN if it is undefined.

    `rows` are their positions in the evaluation.
    """

    inferred: Estimate
    sides: tuple[HeldOutScore, ...] = ()
    rows: np.ndarray | None = None

    @cached_property
    def contributions(self) -> Contributions | None:
        with capture_warnings():
            first, *others = (side.contributions for side in self.sides)
        if first is None or not others:
            return first
        second, target = others[0], self.sides[0].metric.target
        if second is None or not np.array_equal(first.rows, second.rows):
            return None
        if target is not None:
            return first.distance_from(target) - second.distance_from(target)
        return first - second

    @cached_property
    def n_trials(self) -> float:
        """The effective number of rows that a rate counts, or that an AUC rests on."""
        metric, sizes = self.sides[0].metric, []
        for run in self.sides[0].record.each_run():
            tested = run.held_out()
            shares = 1 / np.bincount(tested.rows)[tested.rows]
            weights = np.ones(len(shares))
            if metric.weights is not None:
                weights = metric.weights[tested.rows]
            if metric.is_proportion:
                parts = [metric.trials(tested)]
            elif metric.needs_every_class:
                truth = metric.data.targets[tested.rows]
                parts = [truth == code for code in np.unique(truth[weights > 0])]
            else:
                parts = [weights > 0]
            counted = [shares * part for part in parts]
            inverses = [own @ weights**2 / (own @ weights) ** 2 for own in counted]
            sizes.append(len(parts) ** 2 / sum(inverses))
        return float(np.mean(sizes))


def score_rows(
    models: list[tuple[PredictionRecord, Metric]],
    seed: int,
    *,
    pooled: bool | None = None,
    with_interval: bool = True,
) -> Scored:
    """The first model's score, less the second's if there is one. Nothing warns."""
    with capture_warnings():
        sides = []
        for record, metric in models:
            if reason := _why_undefined(record, metric):
                return undefined(metric, reason)
            if metric.is_proportion:  # a sensitivity needs no row of the other class
                metric = replace(metric, needs_every_class=_has_every_class(metric))
            side = HeldOutScore.of(record, metric, pooled, seed=seed)
            lacking = unscorable(record.plan, metric)
            if lacking.any() and pools_rows(record.plan, metric):
                side = HeldOutScore.of(record, metric, True, seed=seed)
            if not side.pooled and lacking.all():
                return undefined(metric, "every test set has too few of these rows")
            try:
                _ = side.value
            except ValueError:
                where = metric.formula and metric.formula.undefined_where
                return undefined(metric, where or "its value is NaN or infinite")
            sides.append(side)
        if len(sides) == 1:
            inferred = sides[0].infer(seed) if with_interval else Estimate()
            return Scored(replace(inferred, estimate=sides[0].value), (sides[0],))
        if (sides[0].failed | sides[1].failed).all():
            return undefined(metric, "no row was tested by both models")
        pair = Pair(sides[0], sides[1], by_default=True)
        if with_interval:
            return Scored(pair.inference, tuple(sides))
        first, second = metric.distance(np.array(pair.estimates))
        return Scored(Estimate(estimate=float(first - second)), tuple(sides))


def undefined(metric: Metric, reason: str) -> Scored:
    return Scored(Estimate(notes=(say.undefined_here(metric.name, reason),)))


def _has_every_class(metric: Metric) -> bool:
    classes = metric.data.classes
    return bool(
        metric.needs_every_class
        and classes is not None
        and np.bincount(metric.data.targets, minlength=len(classes)).all()
    )


def _why_undefined(record: PredictionRecord, metric: Metric) -> str | None:
    """The cases in which scikit-learn would give a stand-in value, or raise."""
    if record.failed.all():
        return "no row was tested"
    data, runs = record.data, record.each_run()
    rows = runs[0].held_out().rows
    weights = None if metric.weights is None else metric.weights[rows]
    if weights is not None and not weights.any():
        return "every weight is 0"
    if metric.is_proportion:
        if all(metric.trials(run.held_out()).any() for run in runs):
            return None
        verb = "predicted to be" if metric.is_predictive_value else "truly"
        return f"no row is {verb} of the class that it counts"
    if metric.needs_every_class and data.classes is not None:
        n_classes = np.count_nonzero(np.bincount(data.targets[rows], weights))
        if n_classes < len(data.classes):
            return "there is one class only" if n_classes == 1 else "a class is absent"
    if metric.needs_two_rows and not np.ptp(data.targets[rows], axis=0).any():
        return "y does not vary"
    return None
