"""One JSON file for each cell: what was run, on what, and a row for each method."""

import json
import math
import time
import warnings
from importlib.metadata import version
from pathlib import Path

from threadpoolctl import threadpool_limits

RESULTS = Path(__file__).parent / "results"
FORMAT_VERSION = 1


def path_of(cell, folder):
    return folder / f"{cell.name}.json"


def _recipe(cell):
    fit_spec = {"seed": cell.seed, "n_datasets": cell.n_datasets, **cell.settings}
    return json.loads(json.dumps(fit_spec, default=repr))


def read(cell, folder=RESULTS):
    path = path_of(cell, folder)
    stored = json.loads(path.read_text(encoding="utf-8"))
    if stored["format_version"] != FORMAT_VERSION:
        raise ValueError(
            f"{path} has format {stored['format_version']}, and this script reads "
            f"format {FORMAT_VERSION}. Run the cell with --again."
        )
    return stored


def is_stored(cell, folder):
    """Whether there is a result, and from the cell as it is defined now."""
    exists = path_of(cell, folder).exists()
    return exists and read(cell, folder)["recipe"] == _recipe(cell)


def run_cell(cell, folder):
    """Run and store a cell. Return its name and its CPU seconds."""
    start = time.process_time()
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the rows count ours
        rows = cell.measure(n_datasets=cell.n_datasets, seed=cell.seed, **cell.settings)
    seconds = time.process_time() - start

    head = {
        "format_version": FORMAT_VERSION,
        "recipe": _recipe(cell),
        "cpu_seconds": round(seconds, 1),
        "versions": {n: version(n) for n in ("scikit-learn", "numpy", "scipy")},
    }
    lines = ",\n".join(json.dumps(_rounded(row)) for row in rows)
    path = path_of(cell, folder)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    partial.write_text(f'{json.dumps(head)[:-1]}, "rows": [\n{lines}\n]}}\n', "utf-8")
    partial.replace(path)
    return cell.name, seconds


def _rounded(row):
    """Four digits, and nothing for what was not measured."""
    return {
        key: float(f"{value:.4g}") if isinstance(value, float) else value
        for key, value in row.items()
        if not (isinstance(value, float) and math.isnan(value))
    }
