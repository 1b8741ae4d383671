"""A race beside the whole search: its winner, and the bias of its corrected score."""

from functools import partial

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

from sklearn_evalkit import ModelSelector
from sklearn_evalkit.simulation import GaussianClasses

from ..cell import Cell, covers, tally
from ..tables import sizes, table

GRID = {"n_neighbors": range(1, 40, 2)}
SETTINGS = {"Noise": 0, "Weak signal": 1, "Strong signal": 2.5}
SEARCHES = {
    "grid": "Whole grid",
    "grid, other splits": "Whole grid, other splits",
    "auto:race": "Race",
}


def races(*, distance, n_datasets, seed, label):
    """Twenty values of k, on 100 rows of two normal classes in five dimensions."""

    source = GaussianClasses(distance=distance)

    def trial(rng):
        data, new_data = source(100, rng), source(2000, rng)

        def fit(search, random_state):
            model = KNeighborsClassifier()
            options = {
                "search": search,
                "random_state": random_state,
                "n_resamples": 300,
            }
            return ModelSelector(model, GRID, **options).fit(*data)

        def figures(search):
            truth, result = search.score(*new_data), search.result_
            return covers(result.confidence_interval, truth) | {
                "bias": result.estimate - truth,
                "changed": search.best_index_ != whole.best_index_,
                "fits": np.mean(search.cv_results_.get("n_splits", 100)) / 100,
            }

        splits = int(rng.integers(2**31))
        whole = fit("grid", splits)
        yield "accuracy", "grid", partial(figures, whole)
        yield "accuracy", "grid, other splits", lambda: figures(fit("grid", splits + 1))
        yield "accuracy", "auto:race", lambda: figures(fit("race", splits))

    return tally(trial, n_datasets, seed)


CELLS = [
    Cell(f"race/{distance}", races, 60, {"distance": distance, "label": label})
    for label, distance in SETTINGS.items()
]


def tables(rows):
    lines = [
        [
            row["label"],
            SEARCHES[row["method"]],
            f"{100 * row['fits']:.0f}",
            f"{100 * row['changed']:.1f}",
            f"{100 * row['bias']:+.1f} ± {100 * row['bias_se']:.1f}",
            f"{100 * row['coverage']:.0f}",
        ]
        for row in rows
    ]
    headings = ["Data", "Search", "Fits", "Another winner", "Bias", "Coverage"]
    title = f"A search for k on 100 rows, in percent ({sizes(rows)} data sets each)"
    yield table(title, headings, lines)
