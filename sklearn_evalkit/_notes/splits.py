"""Notes on the splits, and on models that split their training rows again."""

from ._note import info, warning


@info
def fewer_folds_for_a_class(
    n_folds: int, n_asked: int, metric: str, label: object, unit: str
) -> str:
    return (
        f"There are {n_folds} folds, not {n_asked}: {metric} needs every class in "
        f"each fold, and class {label!r} has {n_folds} {unit}s."
    )


@info
def one_fold_per_group(n_folds: int, n_asked: int) -> str:
    return f"There are {n_folds} folds, not {n_asked}: one for each group."


@info
def identical_repeats(n_repeats: int, n_folds: int) -> str:
    return (
        f"All {n_repeats} repeats hold the same {n_folds} folds, so only one is used."
    )


@info
def identical_splits(n_left_out: int, n_splits: int) -> str:
    return f"{n_left_out} of the {n_splits} splits repeat others, and are left out."


@info
def unknown_order_within_test_sets() -> str:
    return (
        "The rows are not sorted by time, and cv does not tell their order within a "
        "test set, so each test set counts as one time. Pass each row's time as groups."
    )


@info
def splits_of_the_checkpoint() -> str:
    return (
        "The checkpoint was started by version 0.1, so the run keeps that version's "
        "default splits. A new folder gets the default, which needs fewer fits."
    )


@warning
def random_splits_of_dates() -> str:
    return (
        "groups holds dates, but these splits train on later dates than they test, "
        "which overstates the accuracy of a forecast. For forecasts, use the default "
        "method with cv=None. If the dates only label batches, pass them as text."
    )


@warning
def small_bootstrap_strata(n_strata: int, n_units: int, unit: str) -> str:
    return (
        f"The bootstrap is stratified, and its {n_strata} strata hold only {n_units} "
        f"{unit}s. Too few {unit}s are left out, which biases the estimate. Merge the "
        "strata, or pass cv=Bootstrap(stratify=False)."
    )


@warning
def frozen_model(name: str, is_inside: bool) -> str:
    return (
        f"{name} {'holds' if is_inside else 'is'} a frozen model, which is not "
        "refitted on each split. If it was fitted on these rows, its score is a "
        "training score. Pass it unfitted or, for new rows, use "
        "Evaluation.from_predictions."
    )


_OUTER_IS_SAFE = "The outer test sets are unaffected."


@warning
def inner_split_loses_groups() -> str:
    return (
        "groups cannot follow rows that were both transformed and resampled, as by a "
        "sampler, bagging or another cross-validation, so a split made after that may "
        f"split a group. {_OUTER_IS_SAFE}"
    )


@warning
def inner_split_loses_duplicates() -> str:
    return (
        "The duplicates of a resampled row cannot be told from other rows in a split "
        "that is made after a sampler or inside another cross-validation, so it may "
        f"separate them. {_OUTER_IS_SAFE}"
    )


@warning
def inner_groups_overlap_in_time() -> str:
    return (
        "The groups overlap in time, so the model's own TimeSeriesSplit keeps the rows "
        f"in order and may split a group. {_OUTER_IS_SAFE}"
    )


@warning
def inner_cv_is_fixed(model: str, obstacle: str) -> str:
    return (
        f"{model} {obstacle}, so its own cross-validation may split a group or the "
        f"duplicates of a row. {_OUTER_IS_SAFE}"
    )


@warning
def inner_cv_sees_the_future(model: str) -> str:
    return (
        f"The cross-validation inside {model} trains on rows that come after those it "
        "tests, so it may tune the model for an easier task than forecasting. Give it "
        f"cv=ForwardCV() if it takes a splitter. {_OUTER_IS_SAFE}"
    )
