"""What `evaluate` adds to the fits, and questions about large test sets."""

from functools import partial

import numpy as np
from scipy.special import expit
from scipy.stats import bootstrap
from sklearn import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import sklearn_evalkit as ek

from ._measure import alone, best_times, in_new_process, side_by_side
from ._tables import table
from ._workloads import load, ten_by_ten

METRICS = ["error", "macro_f", "roc_auc", "brier", "log_loss"]


def _bare(models, X, y, splits):
    for train, test in splits:
        for model in models.values():
            fitted = clone(model).fit(X[train], y[train])
            fitted.predict(X[test])
            fitted.predict_proba(X[test])


def _ask_everything(runs):
    runs.summary(METRICS)
    for metric in METRICS:
        runs.compare_all(metric)


def _overhead(models):
    X, y = load("breast cancer")
    splits = list(ten_by_ten(GaussianNB()).split(X, y))
    fit = partial(ek.evaluate, models, X, y, shortcuts=False, random_state=0)
    calls = [fit, partial(_ask_everything, fit()), partial(_bare, models, X, y, splits)]
    fits, questions, bare = best_times(calls, budget=30)
    return {
        "Bare loop, s": bare,
        "evaluate, s": fits,
        "Questions, s": questions,
        "Times the bare loop": (fits + questions) / bare,
    }


@table()
def evaluate_overhead():
    """Three refitted models on 10 x 10 folds, five metrics and all pairwise tests"""
    logistic = make_pipeline(StandardScaler(), LogisticRegression())
    for label, others in {
        "logistic, tree, forest of 20": [
            DecisionTreeClassifier(random_state=0),
            RandomForestClassifier(20, random_state=0),
        ],
        "logistic, LDA, naive Bayes": [LinearDiscriminantAnalysis(), GaussianNB()],
    }.items():
        models = dict(zip("abc", [logistic, *others], strict=True))
        yield label, partial(_overhead, models)


def _risks(n_rows, n_models):
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=n_rows)
    return truth, [
        expit(2 * truth - 1 + rng.normal(size=n_rows)) for _ in range(n_models)
    ]


def _macro_f_gap(truth, a, b):
    return f1_score(truth, a, average="macro") - f1_score(truth, b, average="macro")


def _compare(truth, a, b, **options):
    runs = ek.Evaluation.from_predictions(truth, {"a": a, "b": b}, **options)
    return runs.compare("a", "b", "macro_f")


@table()
def paired_macro_f():
    """Paired macro-F test, 100,000 rows, against SciPy's 9,999 resamples"""
    truth, risks = _risks(100_000, 2)
    arrays = truth, *((risk > 0.5) * 1 for risk in risks)
    options = {"paired": True, "vectorized": False, "method": "percentile"}
    peer = partial(bootstrap, arrays, _macro_f_gap, n_resamples=33, **options)
    for label, groups in [
        ("independent rows", None),
        ("10,000 groups, which the peer ignores", np.arange(100_000) // 10),
    ]:
        ours = partial(_compare, *arrays, groups=groups)
        yield label, partial(side_by_side, ours, peer, scale=303)


def _summarise(n_rows):
    truth, risks = _risks(n_rows, 3)
    predictions = dict(zip("abc", risks, strict=True))
    ek.Evaluation.from_predictions(truth, predictions).summary(METRICS)


@table()
def large_summary():
    """A summary of five metrics for three models on one test set"""
    for n_rows in (10_000, 100_000, 1_000_000):
        yield f"{n_rows:,} rows", partial(in_new_process, _summarise, n_rows)


def _compare_candidates(n_candidates):
    X, y = load("breast cancer")
    grid = {"var_smoothing": np.geomspace(1e-12, 1, n_candidates)}
    search = GridSearchCV(GaussianNB(), grid, scoring="neg_brier_score").fit(X, y)
    return alone(partial(ek.compare_search, search, X, y))


@table()
def large_search():
    """compare_search on a grid search of naive Bayes, on breast cancer"""
    for n_candidates in (100, 1000):
        yield f"{n_candidates:,} candidates", partial(_compare_candidates, n_candidates)
