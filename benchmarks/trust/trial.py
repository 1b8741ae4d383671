"""One data set of a `Setting`: one set of fits, and every default's answer from it.

It takes the evaluators' own steps, because each model has features of its own.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn.metrics import make_scorer

from sklearn_evalkit import CVMethod, HoldoutMethod, stats
from sklearn_evalkit._comparison._methods import get_method
from sklearn_evalkit._comparison._verdict import compare_pair
from sklearn_evalkit._estimation._fitting import iter_fits
from sklearn_evalkit._estimation._procedure import plan_procedure
from sklearn_evalkit._fit import Job, prepare, run
from sklearn_evalkit._notes import warnings_in
from sklearn_evalkit._uncertainty import (
    Average,
    HeldOutScore,
    corrected_t,
    from_split_scores,
    with_estimand,
)

from .learners import learner_named
from .populations import Sites
from .truth import fresh_predictions, true_score

# Fresh rows for a truth that is averaged over data sets, and for one model's own.
_FRESH_ROWS, _FRESH_ROWS_FOR_ONE = 500, 4000


class Answer(NamedTuple):
    """An interval for model a's score, or a test of a against b."""

    estimate: float
    interval: tuple[float, float] | None
    truth: float
    warned: bool = False
    pvalue: float = np.nan


def _own_accuracy(y_true, y_pred):
    return float(np.mean(y_true == y_pred))


def _methods(plan, groups):
    """The estimates that the plan serves, under their names in the results."""
    if plan == "bootstrap":
        return {"auto:.632+": ".632+", "auto:optimism": "optimism"}
    if plan == "1holdout":
        return {"auto": "holdout"}
    if plan.endswith("holdout"):
        return {"auto": HoldoutMethod(n_repeats=int(plan.removesuffix("holdout")))}
    if plan == "loo" and groups is None:
        return {"auto": "loo"}
    if plan == "loo":  # as folds, since "loo" takes no AUC
        plan = f"{groups.max() + 1}x1"
    n_folds, n_repeats = map(int, plan.split("x"))
    return {"auto": CVMethod(n_folds=n_folds, n_repeats=n_repeats)}


@dataclass
class Trial:
    setting: object
    rng: np.random.Generator

    def __post_init__(self):
        population, self.groups = self.setting.population, None
        if isinstance(population, Sites):
            *self.views, self.y, self.groups = population(self.rng)
        else:
            *self.views, self.y = population(self.setting.n_samples, self.rng)
        names = self.setting.learner, self.setting.rival or self.setting.learner
        self.models = [learner_named(name, self.y.dtype.kind == "f") for name in names]

    def answers(self, with_intervals=True):
        """Draw splits and fit. Return {(question, metric, method): Answer}."""
        seed = int(self.rng.integers(2**31))
        (data, a), (data_b, b) = map(self._prepare, self.models, self.views)
        shared = {}
        procedures = {
            name: plan_procedure(method, data, a.metrics, seed=seed, shared=shared)
            for name, method in _methods(self.setting.plan, self.groups).items()
        }
        fits = dict(iter_fits([(each, a) for each in procedures.values()]))
        record = fits[0].main
        (rival,) = run([Job(data_b, b, record.plan, seed)])
        truth = self._truth(record.plan) if with_intervals else lambda *_: np.nan

        found = {}
        for name, estimand, pair in self._metrics(a, b):
            metric = pair[0]
            for index, (method, procedure) in enumerate(procedures.items()):
                if not with_intervals:
                    break
                result = procedure.result(fits[index], metric)
                found["interval", name, method] = Answer(
                    result.estimate,
                    result.confidence_interval,
                    truth(0, metric.name, estimand),
                    bool(warnings_in(result.notes)),
                )
            sides = map(HeldOutScore.of, (record, rival), pair)
            test = compare_pair(get_method("auto"), *sides)
            gap = 0.0
            if self.setting.plan == "1holdout":  # its test is of the two fitted models
                gap = truth(0, metric.name, estimand) - truth(1, metric.name, estimand)
            found["test", name, "auto"] = Answer(
                test.difference,
                test.confidence_interval,
                gap,
                bool(warnings_in(test.notes)),
                test.pvalue,
            )
            if estimand == "rows" and record.plan.design.holds_out:
                target = truth(0, metric.name, estimand)
                found |= _from_scores(name, (record, rival), pair, target)
        return found

    def _prepare(self, model, X):
        own = make_scorer(_own_accuracy)
        scoring = {m: own if m == "own_accuracy" else m for m in self.setting.metrics}
        data, (bound,) = prepare(
            {"model": model}, X, self.y, scoring=scoring, groups=self.groups
        )
        return data, bound

    def _metrics(self, a, b):
        for pair in zip(a.metrics, b.metrics, strict=True):
            yield pair[0].name, "rows", pair
            if self.groups is not None and np.ptp(np.bincount(self.groups)):
                by_group = [with_estimand(metric, "groups") for metric in pair]
                yield f"{pair[0].name} by group", "groups", by_group

    def _truth(self, plan):
        """A function for the score on fresh rows of a model of the kind aimed at."""
        setting, rng = self.setting, self.rng
        train = plan.train(rng.integers(len(plan)))
        if setting.plan == "bootstrap":
            train = np.arange(len(self.y))
        if self.groups is None:
            size = _FRESH_ROWS_FOR_ONE if setting.is_of_one_fit else _FRESH_ROWS
            *views, y = setting.population(size, rng)
            weights = {"rows": np.ones(size)}
        else:
            draws = [setting.population(rng) for _ in range(4)]
            *views, y, groups = map(np.concatenate, zip(*draws, strict=True))
            weights = {
                "rows": np.ones(len(y)),
                "groups": 1 / np.bincount(groups)[groups],
            }
        n_sides = 2 if setting.plan == "1holdout" else 1
        predicted = [
            fresh_predictions(model, X[train], self.y[train], fresh)
            for model, X, fresh in zip(
                self.models[:n_sides], self.views, views, strict=False
            )
        ]

        def score(side, metric, estimand):
            columns = y, predicted[side], weights[estimand]
            if metric != "roc_auc" or self.groups is None:
                return true_score(metric, *columns)
            # The AUC ranks the rows of one test set, which may be a single group.
            tests = map(plan.test, range(plan.n_folds))
            return np.nanmean(
                [true_score(metric, *(c[t] for c in columns)) for t in tests]
            )

        return score


def _from_scores(name, records, metrics, truth):
    """On the same fits, the published corrected t and `compare_search`'s rule."""
    plan = records[0].plan
    if len(plan) < 2 or plan.design.one_row_out:
        return {}
    a, b = (Average.of(*side, False) for side in zip(records, metrics, strict=True))
    one = corrected_t(a)
    gaps = a.split_scores - b.split_scores
    test = stats.corrected_ttest(
        gaps,
        n_train=plan.train_sizes.mean(),
        n_test=plan.test_sizes.mean(),
    )
    rule = from_split_scores(gaps, plan, metrics[0], test.difference, (-np.inf, np.inf))
    return {
        ("test", name, "split scores"): Answer(
            rule.estimate, rule.interval(0.95), 0.0, pvalue=rule.pvalue()
        ),
        ("interval", name, "corrected_t"): Answer(a.value, one.interval(0.95), truth),
        ("test", name, "corrected_t"): Answer(
            test.difference, test.confidence_interval, 0.0, pvalue=test.pvalue
        ),
    }
