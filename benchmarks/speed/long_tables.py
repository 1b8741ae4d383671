"""Reading long tables of one to ten million rows, and comparing their models."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl

import sklearn_evalkit as ek

from ._measure import best_times, traced
from ._tables import table

N_MODELS, N_RUNS = 4, 5


def _frame(n_rows, library, has_scores, has_names):
    """Shuffled rows. Models are named by text, and with `has_names` the items too."""
    rng, n_items = np.random.default_rng(0), n_rows // (N_MODELS * N_RUNS)
    block, item = np.divmod(rng.permutation(n_rows), n_items)
    names = {"model": ([f"model {i}" for i in range(N_MODELS)], block // N_RUNS)}
    columns = {"run": block % N_RUNS}
    if has_names:
        names["item"] = [f"item {i}" for i in range(n_items)], item
    else:
        columns["item"] = item
    if has_scores:
        columns["score"] = rng.random(n_rows) < 0.8
    else:
        columns |= {"truth": item % 2, "prediction": rng.random(n_rows)}
    if library == "polars":
        texts = {k: pl.Series(own).gather(codes) for k, (own, codes) in names.items()}
        return pl.DataFrame(texts | columns)
    texts = {k: np.array(own, dtype=object)[codes] for k, (own, codes) in names.items()}
    return pd.DataFrame(texts | columns)


def _read(n_rows, library, has_scores, has_names):
    frame = _frame(n_rows, library, has_scores, has_names)
    options = {name: name for name in frame.columns}
    options |= {"greater_is_better": True} if has_scores else {}
    read = partial(ek.Evaluation.from_frame, frame, **options)
    (seconds,), (runs, peak) = best_times([read]), traced(read)
    return {
        "Reading, CPU s": seconds,
        "Peak MB": peak,
        "compare_all, CPU s": best_times([runs.compare_all])[0],
    }


@table()
def long_tables():
    """A shuffled long table of 4 models in 5 runs; memory within polars is not seen"""
    cases = {
        "scores, pandas": ("pandas", True, False),
        "probabilities, pandas": ("pandas", False, False),
        "scores, polars": ("polars", True, False),
        "scores of items named by text, pandas": ("pandas", True, True),
        "scores of items named by text, polars": ("polars", True, True),
    }
    for label, case in cases.items():
        for millions in (1, 10):
            yield f"{millions} million {label}", partial(_read, millions * 10**6, *case)
