"""Notes on thresholds, and on the options of metrics."""

from .._utils._result import format_count
from ._note import info


@info
def labels_from_threshold(rule: str) -> str:
    return f"{rule}."


@info
def metric_options(metric: str, options: str) -> str:
    return f"{metric} is for {options}."


@info
def first_rows_only_tune(n_rows: int) -> str:
    return (
        f"The earliest {format_count(n_rows, 'tested row')} have no past to choose a "
        "threshold on. They help to choose the later ones, and are not scored."
    )


@info
def constraint_missed_in_folds(constraint: str, n_missed: int, n_folds: int) -> str:
    return (
        f"No threshold gave {constraint} in {n_missed} of the {n_folds} folds, where "
        "the nearest was used. The constraint is at the limit of what the model can do."
    )


@info
def unequal_folds_pooled() -> str:
    return (
        "The folds differ in size, and are pooled here. After at_threshold each fold "
        "counts equally, so the net benefit differs unless you pass "
        "method=CVMethod(pooled=True)."
    )
