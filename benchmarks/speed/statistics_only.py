"""Statistics that fit no model."""

from functools import partial

import numpy as np
from scipy.stats import bootstrap
from sklearn.metrics import f1_score, roc_auc_score

import sklearn_evalkit as ek

from ._measure import alone, side_by_side
from ._tables import table
from ._workloads import predictions


@table()
def intervals():
    """Percentile interval, 10,000 rows, 2,000 resamples, against SciPy's bootstrap"""
    truth, scores, labels = predictions(10_000)
    options = {"method": "percentile", "random_state": 0}
    pairs = {"paired": True, "vectorized": False, "n_resamples": 200, **options}
    for name, function, predicted in [
        ("macro_f", partial(f1_score, average="macro"), labels),
        ("roc_auc", roc_auc_score, scores),
    ]:
        ours = partial(ek.score_interval, truth, predicted, metric=name, **options)
        peer = partial(bootstrap, (truth, predicted), function, **pairs)
        yield name, partial(side_by_side, ours, peer, scale=10)


@table()
def bergmann_hommel():
    """The exact Bergmann-Hommel procedure on 30 data sets"""
    for n_models in (9, 12, 15, 18):
        means = np.linspace(0, 2, n_models)
        scores = np.random.default_rng(0).normal(means, size=(30, n_models))
        call = partial(
            ek.rank_models, scores, greater_is_better=True, posthoc="bergmann_hommel"
        )
        yield f"{n_models} models", partial(alone, call)
