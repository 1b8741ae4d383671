"""Several runs on one test set, the size of test set advised, and intervals of ranks.

Each score is a function of a normal variable, which is the sum of the item's
difficulty, the model's own knack for the item, the run's luck, and noise. The sum is
scaled to variance 1, so the true score is known and is the same whatever its parts.
"""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr, ndtri

import sklearn_evalkit as ek

from ..cell import Cell, covers, rejects, tally
from ..tables import sizes, span, table, where

ACCURACY, SKEW = 0.8, 0.8
KINDS = {
    "marks": "Marks of 0 and 1",
    "loss": "A lognormal loss",
    "groups": "Marks in 30 unequal groups",
}


def _items(rng, kind, n_units):
    """The items' groups, if any, and their difficulties."""
    if kind != "groups":
        return None, rng.normal(size=n_units)
    groups = np.repeat(np.arange(n_units), 1 + rng.geometric(0.15, n_units))
    own = rng.normal(size=len(groups))
    return groups, (rng.normal(size=n_units)[groups] + own) / np.sqrt(2)


def _scores(rng, kind, items, n_runs, luck, truth):
    groups, difficulty = items
    n = len(difficulty)
    knack = rng.normal(size=n) if groups is None else rng.normal(size=n)[groups]
    latent = difficulty + 0.4 * knack + 0.5 * rng.normal(size=(n_runs, n))
    latent = (latent + luck * rng.normal(size=(n_runs, 1))) / np.sqrt(1.41 + luck**2)
    if kind == "loss":
        return truth * np.exp(SKEW * latent - SKEW**2 / 2)
    return latent < ndtri(truth)


def _evaluation(scores, kind, items):
    return ek.Evaluation.from_scores(
        scores, greater_is_better=kind != "loss", groups=items[0]
    )


def runs(*, kind, n_runs, luck, label, n_datasets, seed):
    """Equal models, of which the first varies twice as much between runs."""

    def trial(rng):
        items = _items(rng, kind, 30 if kind == "groups" else 300)
        scores = {
            name: _scores(rng, kind, items, count, own, ACCURACY)
            for name, count, own in zip("ab", n_runs, (luck, luck / 2), strict=True)
        }
        found = _evaluation(scores, kind, items)
        means = _evaluation({k: v.mean(axis=0) for k, v in scores.items()}, kind, items)

        def both():
            interval = found.estimate(model="a").confidence_interval
            return rejects(found.compare("a", "b").pvalue) | covers(interval, ACCURACY)

        yield "score", "auto", both
        yield "score", "items alone", lambda: rejects(means.compare("a", "b").pvalue)

    return tally(trial, n_datasets, seed)


def runs_of_predictions(*, metrics, n_runs, label, n_datasets, seed):
    """Equal classifiers, whose runs differ in their skill and their threshold."""
    n = 300

    def trial(rng):
        y, shared, parts = rng.random(n) < 0.2, rng.normal(size=n), []
        for name, count in zip("ab", n_runs, strict=True):
            own = shared + 0.4 * rng.normal(size=n)
            for run in range(count):
                skill, shift = rng.normal([1.5, -1.5], 0.15)
                risk = expit(skill * y + shift + own + 0.5 * rng.normal(size=n))
                columns = {"model": name, "run": run, "item": np.arange(n)}
                parts.append(pd.DataFrame(columns | {"truth": y, "prediction": risk}))
        frame = pd.concat(parts)
        found = ek.Evaluation.from_frame(frame, **{k: k for k in frame}, random_state=0)

        def test(scoring):
            return rejects(found.compare("a", "b", scoring).pvalue)

        for metric in metrics:
            yield metric, "auto", partial(test, metric)

    return tally(trial, n_datasets, seed)


def size(*, kind, n_units, n_runs, luck, gap, label, n_datasets, seed):
    """Ask a first test set how large one is needed, and test on one of that size."""

    def comparison(rng, count):
        items = _items(rng, kind, count)
        truths = {"a": ACCURACY + gap, "b": ACCURACY}
        scores = {
            k: _scores(rng, kind, items, n_runs, luck, t) for k, t in truths.items()
        }
        return _evaluation(scores, kind, items).compare("a", "b")

    def reached(rng):
        count = comparison(rng, n_units).samples_needed(gap)
        return rejects(comparison(rng, count).pvalue, "power") | {"advised": count}

    return tally(
        lambda rng: [("score", "auto", partial(reached, rng))], n_datasets, seed
    )


def ranks(*, kind, steps, n_runs, luck, label, n_datasets, seed):
    """Models that are tied must each have an interval that holds all their ranks."""
    truths = ndtr(ndtri(ACCURACY) + np.array(steps))
    better = -truths if kind == "loss" else truths
    best = 1 + (better[:, None] < better).sum(axis=1)
    worst = (better[:, None] <= better).sum(axis=1)

    def hold(rng):
        items = _items(rng, kind, 30 if kind == "groups" else 300)
        scores = {
            str(place): _scores(rng, kind, items, n_runs, luck, truth)
            for place, truth in enumerate(truths)
        }
        low, high = _evaluation(scores, kind, items).compare_all().rank_intervals.T
        holds = (low <= best).all() and (worst <= high).all()
        return {"coverage": holds, "width": np.mean(high - low + 1)}

    return tally(lambda rng: [("score", "auto", partial(hold, rng))], n_datasets, seed)


def _cell(measure, name, n_datasets, label, **settings):
    name = f"outside/{measure.__name__}-{name}"
    return Cell(name, measure, n_datasets, settings | {"label": label})


RUNS = [[2, 2], [2, 10], [3, 3], [3, 10], [5, 5]]
_TIED, _TIERS = [0] * 6, [0, 0, 0.2, 0.2, 0.6, 0.65]
CELLS = [
    *(
        _cell(
            runs,
            f"{kind}-{a}-{b}-{luck}",
            1000,
            f"{KINDS[kind]}, {a} and {b} runs with a {effect} effect",
            kind=kind,
            n_runs=[a, b],
            luck=luck,
        )
        for a, b in RUNS
        for kind in KINDS
        for effect, luck in [("small", 0.08), ("large", 0.3)]
    ),
    *(
        _cell(
            runs_of_predictions,
            f"{a}-{b}",
            600,
            f"Probabilities, {a} and {b} runs",
            metrics=["roc_auc", "f1"],
            n_runs=[a, b],
        )
        for a, b in RUNS[:4]
    ),
    *(
        _cell(
            size,
            f"{kind}-{n_units}-{n_runs}",
            1000,
            label,
            kind=kind,
            n_units=n_units,
            n_runs=n_runs,
            luck=luck,
            gap=gap,
        )
        for label, kind, n_units, n_runs, luck, gap in [
            ("100 marks, one run", "marks", 100, 1, 0, 0.04),
            ("1,000 marks, one run", "marks", 1000, 1, 0, 0.02),
            ("200 lognormal losses, one run", "loss", 200, 1, 0, 0.06),
            ("20 unequal groups of marks, one run", "groups", 20, 1, 0, 0.05),
            ("300 marks, 5 runs", "marks", 300, 5, 0.03, 0.04),
        ]
    ),
    *(
        _cell(
            ranks,
            f"{kind}-{name}-{n_runs}",
            500,
            f"{KINDS[kind]}, {'one run' if n_runs == 1 else f'{n_runs} runs'}, {name}",
            kind=kind,
            steps=steps,
            n_runs=n_runs,
            luck=0.15 * (n_runs > 1),
        )
        for kind, name, steps, n_runs in [
            ("marks", "tied", _TIED, 1),
            ("marks", "tiers", _TIERS, 1),
            ("loss", "tied", _TIED, 1),
            ("groups", "tied", _TIED, 1),
            ("marks", "tied", _TIED, 3),
            ("marks", "tiers", _TIERS, 3),
        ]
    ),
]


def tables(rows):
    of_scores = [
        row for row in rows if "luck" in row and isinstance(row["n_runs"], list)
    ]
    ours, others = where(of_scores, method="auto"), [r for r in rows if "metrics" in r]
    lines = [
        [
            f"{pair[0]} and {pair[1]}",
            *(span(where(ours, n_runs=pair, kind=k), "type_i_error") for k in KINDS),
            span(where(others, n_runs=pair), "type_i_error"),
            span(where(of_scores, n_runs=pair, method="items alone"), "type_i_error"),
            span(where(ours, n_runs=pair), "coverage"),
        ]
        for pair in RUNS
    ]
    yield table(
        "Equal models called different at the 5% level (%), and the coverage of one "
        f"model's 95% interval (%), of {sizes(ours + others)} data sets",
        ["Runs", *KINDS.values(), "AUC and F1", "Ignoring the runs", "Coverage"],
        lines,
    )
    planned = [row for row in rows if "gap" in row]
    lines = [
        [
            row["label"],
            f"{row['gap']:g}",
            f"{row['advised']:,.0f}",
            span([row], "power"),
            f"{100 * row['n_refused'] / row['n_datasets']:.1f}",
        ]
        for row in planned
    ]
    yield table(
        f"The size advised for 80% power, of {sizes(planned)} data sets",
        [
            "First test set",
            "Difference",
            "Mean size",
            "Power (%)",
            "More runs asked (%)",
        ],
        lines,
    )
    ranked = [row for row in rows if "steps" in row]
    lines = [[r["label"], span([r], "coverage"), f"{r['width']:.1f}"] for r in ranked]
    yield table(
        f"95% intervals of six models' ranks, of {sizes(ranked)} data sets",
        ["Setting", "All six hold (%)", "Mean number of ranks"],
        lines,
    )
