"""Notes on the data of a call, and on predictions made elsewhere."""

from ._note import info, warning


@warning
def folds_split_groups() -> str:
    return (
        "folds puts rows of one group in different folds, so each model was tested on "
        "groups that it was trained on, and its score is too good. Split by group."
    )


@warning
def folds_may_be_stacked_repeats(n_repeats: int) -> str:
    return (
        f"Every group has {n_repeats} rows with the same y_true, in different folds. "
        f"If these are {n_repeats} repeats of a cross-validation, pass folds and "
        "predictions with one line for each repeat, or use Evaluation.from_frame with "
        "item= and repeat=. Otherwise each model was tested on groups that it was "
        "trained on, and its score is too good: split by group."
    )


@info
def repeats_are_runs(n_repeats: int) -> str:
    return (
        f"All {n_repeats} repeats hold the same folds but other predictions, so they "
        "are taken for runs with different seeds."
    )


@info
def weights_are_not_counts(n_rows: int, total: float) -> str:
    return (
        f"The weights are whole numbers, but are not taken as counts: intervals rest "
        f"on {n_rows:,} rows, not on {total:,.0f}. If they are counts, repeat each row "
        "that many times, as np.repeat does."
    )


@warning
def positive_class_is_assumed(classes: list[object], chosen: object) -> str:
    return (
        f"The labels are {classes} and no positive class is named, so it is taken to "
        f"be {chosen!r}. Set pos_label to be sure; a metric's name takes it as in "
        "metrics.get_scorer(name, pos_label=...)."
    )


@warning
def metric_is_ill_defined(metric: str, n_sets: int, total: int, where: str) -> str:
    return f"{metric} is ill-defined on {n_sets} of {total} test sets, where {where}"


@warning
def scores_not_reproduced(model: str) -> str:
    return (
        f"The test scores of {model!r} are not those of any metric that has a name, so "
        "X and y could not be checked. If their rows differ from those that "
        "cross_validate had, or are in another order, every result is wrong. To have "
        "them checked, add a named metric to the scoring list of cross_validate."
    )


@info
def models_differ_in_quantile(model: str, levels: tuple[float, ...]) -> str:
    return (
        f"{model} predicts the quantiles {levels}, but not all the models do, so the "
        "predictions are scored as plain values. To score quantiles, evaluate only "
        "models with the same levels."
    )


@info
def quantiles_cross(n_crossed: int, n_predictions: int) -> str:
    return (
        f"In {n_crossed:,} of {n_predictions:,} predictions, a quantile lies above "
        "that of a higher level. They are scored as given. To mend them, sort each row."
    )


@info
def width_is_constant() -> str:
    return "No interval is needed: the value is the same for every row."


@info
def width_is_refitted_over_time() -> str:
    return (
        "No interval: each refit over time changes the width, and the refits share "
        "their training rows."
    )
