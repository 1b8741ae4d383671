"""Forecasts: one model's interval and the test of two, on dependent losses.

Least squares predicts a series from two autocorrelated features. Each model sees its
own noisy copy of the first, so that two copies with equal noise make a true null.
"""

from functools import partial
from itertools import product

import numpy as np
from scipy.signal import lfilter
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score

import sklearn_evalkit as ek

from ..cell import Cell, covers, rejects, tally
from ..tables import distinct, span, table, where

NOISES = {"a": 0.7, "b": 0.7, "worse": 1.1}
N_SHOPS = 10
N_DATASETS = 300


def _ar(rng, correlation, shape):
    shocks = rng.standard_normal(shape)
    shocks[0] /= np.sqrt(1 - correlation**2)
    return lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], shocks, axis=0)


def _overlapping(rng, horizon, shape):
    shocks = rng.standard_normal((shape[0] + horizon, shape[1]))
    return lfilter(np.ones(horizon) / np.sqrt(horizon), [1], shocks, axis=0)[horizon:]


def _garch(rng, _, shape):
    errors, variance = rng.standard_normal(shape[0] + 100).tolist(), 1.0
    for t, shock in enumerate(errors):
        errors[t] = shock * variance**0.5
        variance = 0.05 + 0.1 * errors[t] ** 2 + 0.85 * variance
    return np.reshape(errors[100:], shape)


def _drift(rng, correlation, shape):
    return 0.6 * _ar(rng, correlation, shape) + 0.8 * rng.standard_normal(shape)


def _shared(rng, correlation, shape):
    daily = _ar(rng, correlation, (shape[0], 1))
    return (daily + rng.standard_normal(shape)) / np.sqrt(2)


# name: how the errors are drawn, with what parameter, and the features' autocorrelation
PROCESSES = {
    "white": (_ar, 0, 0.3),
    "lagged outcome": (_ar, 0, 0.3),
    "AR 0.5": (_ar, 0.5, 0.7),
    "AR 0.9": (_ar, 0.9, 0.8),
    "AR 0.97": (_ar, 0.97, 0.97),
    "GARCH": (_garch, None, 0.3),
    "horizon 5": (_overlapping, 5, 0.7),
    "horizon 12": (_overlapping, 12, 0.9),
    "drift under noise": (_drift, 0.98, 0.85),
    "panel, daily shocks": (_shared, 0.5, 0.5),
}
# The smallest effective sample size that gets an interval was chosen on these.
TUNING = {
    "iid": (_ar, 0, 0.2),
    "AR 0.8": (_ar, 0.8, 0.8),
    "AR 0.95": (_ar, 0.95, 0.95),
    "AR 0.99": (_ar, 0.99, 0.98),
    "horizon 20": (_overlapping, 20, 0.95),
}
ERRORS = {
    "white": "Independent errors",
    "lagged outcome": "The last outcome as a feature",
    "AR 0.5": "Autocorrelation 0.5",
    "AR 0.9": "Autocorrelation 0.9",
    "AR 0.97": "Autocorrelation 0.97",
    "GARCH": "Clustered volatility (GARCH)",
    "horizon 5": "Forecasts 5 steps ahead",
    "horizon 12": "Forecasts 12 steps ahead",
    "drift under noise": "A slow drift under noise",
    "panel, daily shocks": "10 shops with shared daily shocks",
}
PLANS = {
    "expanding": "Expanding windows",
    "sliding": "Sliding windows",
    "holdout": "One test period",
    "undeclared holdout": "A holdout not declared a series",
    "search": "The winner of a search",
}


def _draw(rng, process, n_times):
    """Three noisy copies of the first feature and the second; y; each row's time."""
    errors, parameter, memory = (PROCESSES | TUNING)[process]
    shape = n_times, N_SHOPS if errors is _shared else 1
    series = partial(_shared if errors is _shared else _ar, rng, memory, shape)
    first, second = series(), series()
    y = first + 0.5 * second + errors(rng, parameter, shape)
    if process == "lagged outcome":
        y = lfilter([1], [1, -0.6], y - 0.5 * second, axis=0)
        second = np.concatenate([[[0]], y[:-1]])
    columns = [first + noise * series() for noise in NOISES.values()]
    X = np.column_stack([column.ravel() for column in (*columns, second)])
    return X, y.ravel(), np.arange(n_times).repeat(shape[1])


def _splits(plan, process, times):
    n_times = times[-1] + 1
    gap = (PROCESSES | TUNING)[process][1] - 1 if process.startswith("horizon") else 0
    if plan == "holdout":
        start = 3 * n_times // 4
        return [(np.flatnonzero(times < start - gap), np.flatnonzero(times >= start))]
    window = n_times // 6 if plan == "sliding" else None
    return list(ek.ForwardCV(gap=gap, window=window).split(times, groups=times))


def _forecast(X, y, splits, column):
    X = np.column_stack([np.ones(len(X)), X[:, [column, -1]]])
    return np.concatenate(
        [X[b] @ np.linalg.solve(X[a].T @ X[a], X[a].T @ y[a]) for a, b in splits]
    )


def _expected(score, process, n_times, splits, seed):
    """The mean score of the first model, over other series."""
    rng, tested, scores = np.random.default_rng(seed), _tested(splits), []
    for _ in range(1000):
        X, y, _ = _draw(rng, process, n_times)
        scores.append(score(y[tested], _forecast(X, y, splits, 0)))
    return np.mean(scores)


def _tested(splits):
    return np.concatenate([test for _, test in splits])


def _mse(y, forecasts):
    return np.mean((y - forecasts) ** 2)


def _mean_r2(y, forecasts):
    return r2_score(y.reshape(5, -1).T, forecasts.reshape(5, -1).T)


def forecasts(*, process, n_times, plan, n_datasets, seed):
    """The models are fitted by NumPy, and their forecasts given with their times."""
    times = _draw(np.random.default_rng(0), process, n_times)[2]
    splits = _splits(plan, process, times)
    tested = _tested(splits)
    folds = None if len(splits) == 1 else np.arange(5).repeat(len(tested) // 5)
    truths = {"mse": _expected(_mse, process, n_times, splits, seed)}
    if plan == "expanding":
        truths["r2"] = _expected(_mean_r2, process, n_times, splits, seed)
    horizon = (PROCESSES | TUNING)[process][1] if process.startswith("horizon") else 1

    def trial(rng):
        X, y, _ = _draw(rng, process, n_times)
        given = {name: _forecast(X, y, splits, i) for i, name in enumerate(NOISES)}
        found = ek.Evaluation.from_predictions(
            y[tested], given, response="values", folds=folds, times=times[tested]
        )
        for metric, truth in truths.items():
            yield metric, "auto interval", partial(_covers, found, metric, truth)
        yield "mse", "auto", partial(_rejects, found, "b", "type_i_error")
        if plan == "expanding":
            yield "mse", "auto power", partial(_rejects, found, "worse", "power")
            losses = [
                np.bincount(
                    times[tested] - times[tested[0]], (y[tested] - given[m]) ** 2
                )
                for m in "ab"
            ]
            test = partial(ek.stats.diebold_mariano_test, *losses, horizon=horizon)
            yield "mse", "diebold_mariano", lambda: rejects(test().pvalue)

    return tally(trial, n_datasets, seed)


def _covers(found, metric, truth):
    return covers(found.estimate(metric, model="a").confidence_interval, truth)


def _rejects(found, other, figure):
    pvalue = found.compare("a", other, "mse").pvalue
    return rejects(pvalue, figure) | {"no_interval": np.isnan(pvalue)}


class _OneCopy(LinearRegression):
    def __init__(self, column=0):
        super().__init__()
        self.column = column

    def fit(self, X, y):
        return super().fit(X[:, [self.column, -1]], y)

    def predict(self, X):
        return super().predict(X[:, [self.column, -1]])


def undeclared_holdout(*, process, n_times, plan, n_datasets, seed):
    """The last quarter is held out, and nothing says that the rows are a series."""
    splits = _splits("holdout", process, np.arange(n_times))
    truth = _expected(_mse, process, n_times, splits, seed)

    def trial(rng):
        X, y, _ = _draw(rng, process, n_times)
        models = {"a": _OneCopy(0), "b": _OneCopy(1)}
        found = ek.evaluate(models, X, y, cv=splits, random_state=0)
        yield "mse", "auto interval", partial(_covers, found, "mse", truth)
        yield "mse", "auto", partial(_rejects, found, "b", "type_i_error")

    return tally(trial, n_datasets, seed)


def search(*, process, n_times, plan, n_datasets, seed):
    """The corrected estimate of the winner of two equal models."""
    splits = _splits("expanding", process, np.arange(n_times))
    truth = _expected(_mse, process, n_times, splits, seed)
    options = {"scoring": "mse", "cv": splits, "refit": False, "random_state": 0}
    selector = ek.ModelSelector(_OneCopy(), {"column": [0, 1]}, **options)

    def trial(rng):
        fit = partial(selector.fit, *_draw(rng, process, n_times)[:2])
        yield (
            "mse",
            "auto interval",
            lambda: covers(fit().result_.confidence_interval, truth),
        )

    return tally(trial, n_datasets, seed)


def _cells():
    def cell(measure, process, n_times, plan):
        name = f"{process}-{n_times}-{plan}".replace(",", "").replace(" ", "_").lower()
        settings = {"process": process, "n_times": n_times, "plan": plan}
        if process in TUNING:
            return Cell(f"tuning-time_series/{name}", measure, 600, settings, True)
        label = f"{ERRORS[process]}; {n_times:,} time points; {PLANS[plan].lower()}"
        return Cell(f"time_series/{name}", measure, N_DATASETS, settings, label=label)

    plans = ("expanding", "sliding", "holdout")
    for settings in product(PROCESSES, (200, 1000), plans):
        yield cell(forecasts, *settings)
    for process, n_times in product(("white", "AR 0.5", "AR 0.9"), (200, 1000)):
        yield cell(undeclared_holdout, process, n_times, "undeclared holdout")
    for process in TUNING:
        for n_times, plan in [(120, "holdout"), (300, "holdout"), (400, "expanding")]:
            yield cell(forecasts, process, n_times, plan)
    for process in ("white", "AR 0.9"):
        yield cell(search, process, 600, "search")


CELLS = list(_cells())


def tables(rows):
    columns = {
        "Type I error": ("auto", "mse", "type_i_error"),
        "Coverage, MSE": ("auto interval", "mse", "coverage"),
        "Withheld": ("auto interval", "mse", "no_interval"),
        "Coverage, R²": ("auto interval", "r2", "coverage"),
        "Power": ("auto power", "mse", "power"),
        "Type I error, Diebold-Mariano": ("diebold_mariano", "mse", "type_i_error"),
    }

    def lines(plan, n_columns):
        for process, n_times in product(PROCESSES, distinct(rows, "n_times")):
            if own := where(rows, plan=plan, process=process, n_times=n_times):
                figures = (
                    span(where(own, method=method, metric=metric), figure)
                    for method, metric, figure in list(columns.values())[:n_columns]
                )
                yield [ERRORS[process], f"{n_times:,}", *figures]

    for plan, title in PLANS.items():
        n_columns = len(columns) if plan == "expanding" else 3
        yield table(
            f"{title} ({N_DATASETS} series each), in percent",
            ["Series", "Time points", *list(columns)[:n_columns]],
            lines(plan, n_columns),
        )
