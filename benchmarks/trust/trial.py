"""One data set of a `Setting`: one set of fits, and every default's answer from it.

It takes the evaluators' own steps, because each model may have features of its own.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn.metrics import make_scorer

from sklearn_evalkit import CVMethod, HoldoutMethod, stats
from sklearn_evalkit._estimation._fitting import iter_fits
from sklearn_evalkit._estimation._procedure import plan_procedure
from sklearn_evalkit._fit import Job, prepare, run
from sklearn_evalkit._notes import warnings_in
from sklearn_evalkit._uncertainty import HeldOutScore, corrected_t, with_estimand

from .learners import learner_named
from .populations import Sites
from .truth import fresh_predictions, true_score

# Fresh rows for a truth that is averaged over data sets, and for one model's own.
_FRESH_ROWS, _FRESH_ROWS_FOR_ONE = 500, 4000


class Answer(NamedTuple):
    """A 95% interval for model a's score, or for a's less b's.

    The ends of `narrow`, the 90% interval, are those of the two one-sided 5% tests.
    """

    estimate: float
    interval: tuple[float, float] | None
    truth: float
    warned: bool = False
    narrow: tuple[float, float] | None = None


class Outcome(NamedTuple):
    """Both models' records, and their true scores under (metric, estimand)."""

    records: list
    full: dict
    truths: dict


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
    if plan == "default":
        return {"auto": "cv"}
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
        setting, self.groups = self.setting, None
        if isinstance(setting.population, Sites):
            *self.views, self.y, self.groups = setting.population(self.rng)
        else:
            *self.views, self.y = setting.population(setting.n_samples, self.rng)
        names = [setting.learner, setting.rival or setting.learner][: 2 - setting.alone]
        self.models = [learner_named(name, self.y.dtype.kind == "f") for name in names]
        self.seed = int(self.rng.integers(2**31))
        self.sides = list(map(self._prepare, self.models, self.views))
        (data, a), shared = self.sides[0], {}
        self.procedures = {
            name: plan_procedure(method, data, a.metrics, seed=self.seed, shared=shared)
            for name, method in _methods(setting.plan, self.groups).items()
        }

    def fit(self):
        """Make the fits, and score one of each model's on fresh rows."""
        (_, a), *others = self.sides
        fits = dict(iter_fits([(each, a) for each in self.procedures.values()]))
        plan = fits[0].main.plan
        jobs = [Job(*side, plan, self.seed, training_sample=True) for side in others]
        full = fits if self.setting.plan == "bootstrap" else {}
        return Outcome([fits[0].main, *run(jobs)], full, self._truths(plan))

    def answers(self, outcome):
        """Return {(question, metric, method): Answer}."""
        found = {}
        for name, estimand, metrics in self._metrics():
            truths = outcome.truths[metrics[0].name, estimand]
            for method, records in self._variants(outcome.records).items():
                scores = list(map(HeldOutScore.of, records, metrics))
                if not outcome.full:
                    found["score", name, method] = _answer(scores[0].infer(), truths[0])
                if len(scores) == 2:
                    difference = scores[0].minus(scores[1])
                    found["difference", name, method] = _answer(
                        difference, truths[0] - truths[1]
                    )
            for index, fits in outcome.full.items():
                method, procedure = list(self.procedures.items())[index]
                result = procedure.result(fits, metrics[0])
                warned = bool(warnings_in(result.notes))
                found["score", name, method] = Answer(
                    result.estimate, result.confidence_interval, truths[0], warned
                )
            if estimand == "rows":
                found |= _corrected_t(name, outcome.records, metrics, truths)
        return found

    def _variants(self, records):
        """The default on these records, and on what less of them would show."""
        variants = {"auto": records}
        if self.setting.also_given and records[0].training_sample is not None:
            variants["auto:given"] = [r.replace(training_sample=None) for r in records]
        if self.setting.also_once:
            variants["five fits"] = [r.select_splits(slice(0, 5)) for r in records]
        return variants

    def _prepare(self, model, X):
        own = make_scorer(_own_accuracy)
        scoring = {m: own if m == "own_accuracy" else m for m in self.setting.metrics}
        data, (bound,) = prepare(
            {"model": model}, X, self.y, scoring=scoring, groups=self.groups
        )
        return data, bound

    def _metrics(self):
        for metrics in zip(*(model.metrics for _, model in self.sides), strict=True):
            yield metrics[0].name, "rows", metrics
            if self.groups is not None and np.ptp(np.bincount(self.groups)):
                by_group = [with_estimand(metric, "groups") for metric in metrics]
                yield f"{metrics[0].name} by group", "groups", by_group

    def _truths(self, plan):
        """Each model's score on fresh rows, when fitted as its intervals suppose."""
        setting, rng = self.setting, self.rng
        train = plan.train(rng.integers(len(plan)))
        if setting.plan == "bootstrap":
            train = np.arange(len(self.y))
        if self.groups is None:
            size = _FRESH_ROWS_FOR_ONE if setting.is_of_one_fit else _FRESH_ROWS
            *views, y = setting.population(max(size, len(self.y)), rng)
            weights = {"rows": np.ones(len(y))}
        else:
            draws = [setting.population(rng) for _ in range(4)]
            *views, y, groups = map(np.concatenate, zip(*draws, strict=True))
            weights = {
                "rows": np.ones(len(y)),
                "groups": 1 / np.bincount(groups)[groups],
            }
        predicted = [
            fresh_predictions(model, X[train], self.y[train], fresh)
            for model, X, fresh in zip(self.models, self.views, views, strict=False)
        ]

        def score(metric, *columns):
            if metric != "roc_auc" or self.groups is None or setting.plan != "loo":
                return true_score(metric, *columns)
            # The AUC then ranks the rows of one group at a time.
            tests = map(plan.test, range(plan.n_folds))
            return np.nanmean(
                [true_score(metric, *(c[t] for c in columns)) for t in tests]
            )

        return {
            (metric, estimand): [score(metric, y, own, w) for own in predicted]
            for metric in setting.metrics
            for estimand, w in weights.items()
        }


def _answer(found, truth):
    warned = bool(warnings_in(found.notes))
    intervals = found.interval(0.95), found.interval(0.9)
    return Answer(found.estimate, intervals[0], truth, warned, intervals[1])


def _corrected_t(name, records, metrics, truths):
    """The published corrected t, on the same fits."""
    plan = records[0].plan
    if len(plan) < 2 or plan.design.one_row_out or not plan.design.holds_out:
        return {}
    a, *others = map(HeldOutScore.of, records, metrics, [False, False])
    found = {("score", name, "corrected_t"): _answer(corrected_t(a), truths[0])}
    for b in others:
        test = stats.corrected_ttest(
            a.split_scores - b.split_scores,
            n_train=plan.train_sizes.mean(),
            n_test=plan.test_sizes.mean(),
        )
        found["difference", name, "corrected_t"] = Answer(
            test.difference, test.confidence_interval, truths[0] - truths[1]
        )
    return found
