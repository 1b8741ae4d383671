"""Calibration and net benefit."""

from functools import cache, partial

import numpy as np
from scipy.special import expit
from sklearn.model_selection import RepeatedStratifiedKFold

import sklearn_evalkit as ek
from sklearn_evalkit.stats import _risk

from ..cell import Cell, covers, tally
from ..learners import Logistic
from ..tables import distinct, sizes, span, table, where

N_FEATURES, N_TRUTH, N_FITS = 8, 40_000, 100
MEASURES = {
    "slope": _risk.logistic_slope,
    "intercept": _risk.logistic_intercept,
    "oe_ratio": _risk.observed_over_expected,
    "ici": _risk.calibration_index,
}
NAMES = {"oe_ratio": "O:E", "ici": "ICI", "net_benefit": "Net benefit"}


def _draw(rng, n_rows, base, visits=1):
    """Two of the features matter. A patient's visits share most of all variance."""
    patient, shared = np.arange(n_rows) // visits, 0.8 if visits > 1 else 1
    X = rng.normal(size=(n_rows, N_FEATURES))
    X = shared**0.5 * X[patient] + (1 - shared) ** 0.5 * rng.normal(size=X.shape)
    logits = base + X[:, 0] + 0.7 * X[:, 1]
    y = (rng.logistic(size=n_rows)[patient] < logits).astype(int)
    return X, y, logits, patient if visits > 1 else None


def _truths(logits, risk, threshold, names):
    """The measures on rows whose true risks are known, as weights of both outcomes."""
    event, risk = np.repeat([True, False], len(risk)), np.tile(risk, 2)
    weights = expit(np.append(logits, -logits))
    found = {name: MEASURES[name](event, risk, weights).value for name in names}
    benefits = _risk.benefit_terms(event, risk >= threshold, threshold)
    return found | {"net_benefit": np.average(benefits, weights=weights)}


def _answers(runs, truths, threshold):
    calibration = cache(runs.calibration)

    def interval(name):
        if name == "net_benefit":
            return runs.decision_curve([threshold]).confidence_intervals[0, 0]
        return calibration().confidence_intervals[name]

    def band():
        result = calibration()
        truth = truths["band"](result.predicted)
        inside = (result.band[:, 0] <= truth) & (truth <= result.band[:, 1])
        return {"coverage": inside.mean()}

    for name, truth in truths.items():
        call = partial(lambda name, truth: covers(interval(name), truth), name, truth)
        yield name, "auto", band if name == "band" else call


def one_test_set(*, n_rows, base, slope, threshold, visits=1, n_datasets, seed, **_):
    """A fixed model, whose logits are the true ones over `slope`."""
    logits = _draw(np.random.default_rng(0), 10 * N_TRUTH, base)[2]
    truths = _truths(logits, expit(logits / slope), threshold, MEASURES)
    truths["ici"] = round(truths["ici"], 6)
    truths["band"] = lambda risk: expit(slope * np.log(risk / (1 - risk)))

    def trial(rng):
        _, y, logits, groups = _draw(rng, n_rows, base, visits)
        risks = {"model": expit(logits / slope)}
        runs = ek.Evaluation.from_predictions(y, risks, groups=groups)
        yield from _answers(runs, truths, threshold)

    return tally(trial, n_datasets, seed)


def resampled(*, n_rows, base, threshold, plan, visits=1, n_datasets, seed, **_):
    """Logistic regression. Folds are to cover its mean at their training size, and the
    bootstrap its fit on all the rows."""
    X_new, _, logits_new, _ = _draw(np.random.default_rng(0), N_TRUTH, base)

    def truths_of(X, y):
        risk = Logistic().fit(X, y).predict_proba(X_new)[:, 1]
        return _truths(logits_new, risk, threshold, ["slope", "oe_ratio"])

    cv = {
        "bootstrap": ek.Bootstrap(40),
        "3x5": RepeatedStratifiedKFold(n_splits=5, n_repeats=3),
        "5x2": ek.FiveByTwoCV(),
        "1x10": 10,
        "default": None,
    }[plan]
    expected = None
    if plan != "bootstrap":
        rng = np.random.default_rng(1)
        n_train = round(n_rows * {"3x5": 0.8, "5x2": 0.5}.get(plan, 0.9))
        fits = [
            truths_of(*_draw(rng, n_train, base, visits)[:2]) for _ in range(N_FITS)
        ]
        expected = {name: np.mean([fit[name] for fit in fits]) for name in fits[0]}

    def trial(rng):
        X, y, _, groups = _draw(rng, n_rows, base, visits)
        runs = ek.evaluate(Logistic(), X, y, cv=cv, groups=groups, random_state=rng)
        for name, truth in (expected or truths_of(X, y)).items():
            if name == "net_benefit":
                yield from _answers(runs, {name: truth}, threshold)
                continue
            found = partial(runs.estimate, name.replace("slope", "calibration_slope"))
            yield name, "auto", partial(_estimate_covers, found, truth)

    return tally(trial, n_datasets, seed)


def _estimate_covers(estimate, truth):
    return covers(estimate().confidence_interval, truth)


def _cells():
    common, rare = {"base": -1, "threshold": 0.3}, {"base": -3.6, "threshold": 0.08}
    patients = common | {"n_rows": 300, "visits": 4}
    for name, title, settings in [
        ("calibrated", "200 rows, calibrated", common | {"n_rows": 200, "slope": 1}),
        ("extreme", "200 rows, slope 0.5", common | {"n_rows": 200, "slope": 0.5}),
        (
            "rare",
            "500 rows, 5% events, slope 0.8",
            rare | {"n_rows": 500, "slope": 0.8},
        ),
        ("patients", "75 patients of 4 rows, slope 0.8", patients | {"slope": 0.8}),
    ]:
        settings = settings | {"setting": f"Test set: {title}"}
        yield Cell(f"risks/test-{name}", one_test_set, 400, settings)
    small, scarce = common | {"n_rows": 120}, rare | {"n_rows": 500}
    for name, title, plan, settings in [
        ("default", "10 x 10 folds: 120 rows", "default", small),
        ("once", "10 folds: 120 rows", "1x10", small),
        ("rare", "3 x 5 folds: 500 rows, 5% events", "3x5", scarce),
        ("patients", "5 x 2 folds: 75 patients of 4 rows", "5x2", patients),
        ("bootstrap", "40 resamples: 120 rows", "bootstrap", small),
        ("bootstrap-rare", "40 resamples: 500 rows, 5% events", "bootstrap", scarce),
        (
            "bootstrap-patients",
            "40 resamples: 75 patients of 4 rows",
            "bootstrap",
            patients,
        ),
    ]:
        settings = settings | {"plan": plan, "setting": title}
        yield Cell(f"risks/fitted-{name}", resampled, 100, settings)


CELLS = list(_cells())


def tables(rows):
    for title, is_fitted in [("One test set", False), ("Refitted models", True)]:
        own = [row for row in rows if ("plan" in row) == is_fitted]
        metrics = distinct(own, "metric")
        lines = [
            [
                name,
                *(
                    span(where(own, setting=name, metric=m), "coverage")
                    for m in metrics
                ),
            ]
            for name in distinct(own, "setting")
        ]
        yield table(
            f"{title}: coverage, in percent ({sizes(own)} data sets each)",
            ["Setting", *(NAMES.get(m, m.capitalize()) for m in metrics)],
            lines,
        )
