"""Choosing a threshold so that no row is labelled by one that was chosen on it.

The tested rows are dealt into folds, with groups whole. Each fold is labelled by the
best threshold of the other folds or, over time, of the earlier ones. Scoring those
labels measures the whole procedure, choice included, at the cost of no fit.
"""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from .._notes import Note, gather_notes
from .._notes.thresholds import constraint_missed_in_folds, first_rows_only_tune
from .._predictions import Metric, name_scorers
from .._predictions._decision_rule import DecisionRule
from .._predictions._holder import Predictions
from .._utils._arrays import distinct
from .._utils._result import format_number
from .._utils._warnings import capture_warnings
from ..metrics._samples import tally
from ..stats._operating_points import counts_along_curve
from ._curves import label_metrics, score_counts
from ._risks import label_of, require_both_classes
from ._subset import testing_only
from ._threshold import (
    describe_constraint,
    has_risks,
    positive_scores,
    relabel,
    require_scores,
)

_N_FOLDS = 10
# A scorer without a formula is called once for each threshold that is tried.
_MOST_CALLS = 100
_ROUNDING = 1e-12


def tune_threshold(runs: Predictions, scoring: Any, at_least: Any) -> Predictions:
    at_least = _check_constraints(at_least)
    code = runs.positive_code("Tuning a threshold")
    folds = _deal_into_folds(runs)
    thresholds, fold_thresholds, notes = {}, {}, {}
    for name in runs.estimable():
        require_scores(runs, name, "Tuning a threshold")
        runs.records[name].require_one_run("Tuning a threshold")
        search = _Search(runs, name, code, scoring, at_least)
        thresholds[name] = search.on_all_rows()
        fold_thresholds[name], notes[name] = search.without_each(folds)

    # Over time, the first folds have no past with both classes.
    is_labelled: Any = np.isfinite(list(fold_thresholds.values())).all(axis=0)
    if not is_labelled.any():
        raise ValueError(
            "Each threshold is chosen on earlier times, but only the last ones have "
            "rows of both classes. Test on a longer period."
        )
    for name, own in fold_thresholds.items():
        runs = relabel(runs, name, code, own[folds].take)
    kept = is_labelled[folds]
    n_dropped = len(distinct(runs.plan.test_rows[~kept[runs.plan.test_rows]]))
    (entry,) = name_scorers(scoring).values()
    rule = DecisionRule(
        thresholds=thresholds,
        objective=search.objective.name,
        scorer=entry if runs.rule is None else runs.rule.scorer_for(entry),
        at_least=at_least,
        fold_thresholds={k: tuple(v[is_labelled]) for k, v in fold_thresholds.items()},
        notes=gather_notes(notes),
    )
    if n_dropped:
        runs = testing_only(runs, kept, first_rows_only_tune(n_dropped))
    return replace(runs, rule=rule)


class _Search:
    """One model's held-out scores, sorted once, and the best threshold of any part."""

    def __init__(
        self,
        runs: Predictions,
        model: str,
        code: int,
        scoring: Any,
        at_least: dict[str, float],
    ) -> None:
        self.model, self.code, self.at_least = model, code, at_least
        self.is_risk, self.is_ordered = has_risks(runs, model), runs.plan.design.ordered
        self.objective, *others = label_metrics(runs, model, code, scoring)
        if others or scoring is None:
            raise ValueError(
                "A threshold is tuned for one metric, such as scoring='f1'. Give any "
                "others as constraints, as in at_least={'precision': 0.8}."
            )
        self.constraints = [label_metrics(runs, model, code, k)[0] for k in at_least]
        for metric, value in zip(self.constraints, at_least.values(), strict=True):
            _check_reachable(metric, value)
        self.tested = runs.records[model].held_out()
        rows, weights = self.tested.rows, self.objective.weights
        self.positive = runs.data.targets[rows] == code
        require_both_classes(self.positive, label_of(runs, code), "Tuning a threshold")
        self.weights = np.ones(len(rows)) if weights is None else weights[rows]
        scores = positive_scores(self.tested.responses, code)
        self.level = tally(self.positive, scores, self.weights)[0]
        self.scores = np.empty(self.level.max() + 1)
        self.scores[self.level] = scores

    def on_all_rows(self) -> float:
        threshold, missed = self.best(np.ones(len(self.level), dtype=bool))
        if missed is None:
            return threshold
        pairs = zip(self.at_least, missed, strict=True)
        nearest = " and ".join(
            f"{name} {format_number(value)}" for name, value in pairs
        )
        raise ValueError(
            f"No threshold gives {self.model!r} {describe_constraint(self.at_least)}. "
            f"The best that it can reach is {nearest}, at a threshold of "
            f"{format_number(threshold)}. Lower the constraint, or improve the model."
        )

    def without_each(self, folds: np.ndarray) -> tuple[np.ndarray, list[Note]]:
        """The threshold for each fold; NaN if its past lacks a class."""
        thresholds, n_missed = np.full(folds.max() + 1, np.nan), 0
        own = folds[self.tested.rows]
        for fold in range(len(thresholds)):
            used = (own < fold if self.is_ordered else own != fold) & (self.weights > 0)
            if not used.any() or (
                self.is_ordered and not np.ptp(self.positive[used] * 1)
            ):
                continue
            thresholds[fold], missed = self.best(used)
            n_missed += missed is not None
        if not n_missed:
            return thresholds, []
        counts = n_missed, int(np.isfinite(thresholds).sum())
        constraint = describe_constraint(self.at_least)
        return thresholds, [constraint_missed_in_folds(constraint, *counts)]

    def best(self, used: np.ndarray) -> tuple[float, list[float] | None]:
        """The best threshold and, if it misses the constraints, their values there."""
        weights = self.weights * used
        positives, negatives = (
            np.bincount(self.level, weights * side)
            for side in (self.positive, ~self.positive)
        )
        levels = np.flatnonzero(positives + negatives)
        counts = counts_along_curve(positives[levels], negatives[levels])
        # A place is the number of distinct scores that are flagged.
        places, metrics = np.arange(len(counts)), [self.objective, *self.constraints]
        if any(metric.formula is None for metric in metrics):
            places = np.unique(np.linspace(0, len(levels), _MOST_CALLS).round()).astype(
                int
            )
            counts = counts[places]
        value, *others = (
            self._replay(metric, used, np.append(levels, len(self.scores))[places])
            if metric.formula is None
            else score_counts(metric, self.code, counts)
            for metric in metrics
        )
        shortfall = np.zeros(len(places))
        for values, target in zip(others, self.at_least.values(), strict=True):
            shortfall = np.maximum(shortfall, target - values)
        nearest = _highest(-shortfall, np.arange(len(places)))
        ties = _highest(self.objective.signed_score(value[nearest]), nearest)
        ties = _highest(counts[ties] @ [1, 0, 0, 1], ties)  # the fewest errors
        chosen = ties[len(ties) // 2]
        is_met = shortfall[chosen] <= _ROUNDING
        threshold = self._between(self.scores[levels], places[chosen])
        return threshold, None if is_met else [values[chosen] for values in others]

    def _replay(self, metric: Metric, used: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """The metric where the levels before each of `ends` are flagged."""
        tested, level = self.tested.take(used), self.level[used]
        labels = (np.where(level < end, self.code, 1 - self.code) for end in ends)
        batches = (replace(tested, responses={"predict": own}) for own in labels)
        with capture_warnings():  # many are undefined where no row is flagged
            return np.array([metric.score(batch)[0] for batch in batches])

    def _between(self, scores: np.ndarray, place: int) -> float:
        """Halfway between the last flagged score and the next, in falling `scores`."""
        if place == 0:
            return float(max(1.0, scores[0] + 1e-6) if self.is_risk else scores[0] + 1)
        if place == len(scores):
            return float(0.0 if self.is_risk else scores[-1] - 1)
        above, below = scores[place - 1 : place + 1]
        middle = (above + below) / 2
        return float(middle if middle > below else above)


def _highest(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The places whose value is the highest, up to rounding. NaN is the lowest."""
    values = np.where(np.isnan(values), -np.inf, values)
    top = values.max()
    return places[values >= top - _ROUNDING * max(abs(top), 1)]


def _deal_into_folds(runs: Predictions) -> np.ndarray:
    """Each row's fold. It does not depend on y, so no label can move its own row."""
    plan, units = runs.plan, runs.data.units
    of_row = plan.times if plan.design.ordered else units.of_row
    assert of_row is not None
    tested = np.flatnonzero(np.bincount(of_row[plan.test_rows]))
    if len(tested) < 2:
        noun = "time" if plan.design.ordered else units.noun
        raise ValueError(
            f"A threshold is chosen on some {noun}s and scored on others, but only one "
            f"was tested. Test on more, or choose it beforehand and use at_threshold."
        )
    if not plan.design.ordered:
        tested = np.random.default_rng(runs.seed).permutation(tested)
    folds = np.zeros(of_row.max() + 1, dtype=np.intp)
    folds[tested] = np.arange(len(tested)) * min(_N_FOLDS, len(tested)) // len(tested)
    return folds[of_row]


def _check_constraints(at_least: Any) -> dict[str, float]:
    if at_least is None:
        return {}
    if not isinstance(at_least, Mapping) or not all(
        isinstance(name, str) and isinstance(value, Real)
        for name, value in at_least.items()
    ):
        raise TypeError(
            "at_least must map the names of metrics to numbers, as in "
            f"{{'precision': 0.8}}, got {at_least!r}."
        )
    return {name: float(value) for name, value in at_least.items()}


def _check_reachable(metric: Metric, value: float) -> None:
    if not metric.greater_is_better:
        raise ValueError(
            f"at_least sets a floor, but {metric.name!r} is better when lower. Use a "
            "score, such as 'accuracy' for 'error'."
        )
    low, high = metric.bounds
    if not low < value <= high:
        raise ValueError(
            f"at_least[{metric.name!r}] must lie between {low:g} and {high:g}, got "
            f"{value:g}."
        )
