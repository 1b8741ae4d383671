"""A cell of the study, and the loop that most cells run."""

import math
import warnings
import zlib
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from sklearn_evalkit.exceptions import ReliabilityWarning

ALPHA = 0.05


@dataclass(frozen=True)
class Cell:
    """``measure(n_datasets=, seed=, **settings)`` gives a row a metric and method.

    The name is "<study>/<cell>". A `tuning` cell runs only on request, and stays out
    of the manual. `label` names it there in words, unless the settings have one.
    """

    name: str
    measure: Callable[..., list[dict]]
    n_datasets: int
    settings: dict
    tuning: bool = False
    label: str = ""

    @property
    def seed(self):
        return zlib.crc32(self.name.encode())

    def scaled(self, share):
        return replace(self, n_datasets=max(3, round(share * self.n_datasets)))


def tally(trial, n_datasets, seed):
    """Average the figures of ``trial(rng)``, which yields (metric, method, call).

    Each call returns {figure: number}, with NaN where it has none. One that raises a
    `ValueError` counts as refused.
    """
    found = defaultdict(list)
    for number in range(n_datasets):
        for *key, call in trial(np.random.default_rng([seed, number])):
            with warnings.catch_warnings(record=True) as raised:
                warnings.simplefilter("always", ReliabilityWarning)
                try:
                    figures = call()
                except ValueError:
                    continue
            warned = any(w.category is ReliabilityWarning for w in raised)
            found[tuple(key)].append({"warning_rate": warned} | figures)
    rows = []
    for (metric, method), lines in found.items():
        row = {"metric": metric, "method": method, "n_refused": n_datasets - len(lines)}
        for figure in lines[0]:
            row |= mean_of(figure, [line[figure] for line in lines])
        rows.append(row)
    return rows


def mean_of(figure, values):
    """The mean of the values that are not NaN, and its standard error."""
    values = np.array(values, dtype=float)
    values = values[~np.isnan(values)]
    if not len(values):
        return {}
    error = float(values.std() / math.sqrt(len(values)))
    return {figure: float(values.mean()), f"{figure}_se": error}


def covers(interval, truth):
    """The figures of one interval, which may be None."""
    if interval is None:
        return {"coverage": math.nan, "width": math.nan, "no_interval": True}
    low, high = interval
    return {"coverage": low <= truth <= high, "width": high - low, "no_interval": False}


def rejects(pvalue, figure="type_i_error"):
    """The figure of one test. A p-value of NaN rejects nothing."""
    return {figure: pvalue <= ALPHA}
