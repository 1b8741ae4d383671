"""Notes on one model's estimate."""

from .._utils._result import format_count, format_number
from ._note import info, warning


@warning
def mean_over_splits_is_biased(metric: str, mean: float, pooled: float) -> str:
    return (
        f"A mean of {metric} over small test sets is biased: it gives "
        f"{format_number(mean)}, and pooling their predictions gives "
        f"{format_number(pooled)}. The default method pools them."
    )


@warning
def too_few_test_rows(metric: str, n_rows: int) -> str:
    return (
        f"On test sets of about {n_rows} rows, {metric} is far too low, since each is "
        "compared with its own mean. The default method and interval pool them."
    )


@warning
def undefined_on_some_splits(metric: str, n_undefined: int, n_splits: int) -> str:
    return (
        f"{metric} is undefined on {n_undefined} of the {n_splits} test sets, which "
        "are left out."
    )


@info
def metric_is_a_sum(metric: str, n_rows: int) -> str:
    return (
        f"{metric} is a sum, here over about {format_count(n_rows, 'row')}. Divide it "
        "by that number before comparing it with a sum over other test sets."
    )


@info
def calibrated_on_average_by_design() -> str:
    return (
        "The O:E ratio and the intercept say little under cross-validation or "
        "resampling. Training and test rows come from the same data, so almost any "
        "model is right on average. Test it on another site or period to judge them."
    )


@warning
def leave_one_out_of_a_tree() -> str:
    return (
        "No interval and no test: leaving out one row hardly changes a decision tree, "
        "though another sample would, so the uncertainty cannot be measured. Pass "
        "cv=None for repeated k-fold cross-validation."
    )


@info
def named_interval_too_narrow(method: str) -> str:
    return (
        f"The {method} interval is probably too narrow: the per-row losses give a much "
        "wider one, which interval='auto' reports."
    )


@warning
def model_memorises(method: str, metric: str, training: float, unseen: float) -> str:
    return (
        f"The training error is near zero ({metric} is {format_number(training)} on "
        f"the training rows and {format_number(unseen)} out of bag). For a model that "
        f"memorises, method={method!r} is too optimistic. Use 'cv' or '.632+'."
    )


@info
def point632_plus_stays_optimistic(metric: str, training: float, unseen: float) -> str:
    return (
        f"The training error is near zero ({metric} is {format_number(training)} on "
        f"the training rows and {format_number(unseen)} out of bag). For a model that "
        "memorises, method='.632+' is still optimistic, by about 5 points of error. "
        "Cross-validation is not."
    )


@warning
def optimism_undefined(metric: str, n_undefined: int, n_resamples: int) -> str:
    return (
        f"The optimism of {metric} is undefined on {n_undefined} of the {n_resamples} "
        "resamples, which are left out. If they are those that overfit most, the "
        "estimate is too optimistic. Use cross-validation."
    )


@warning
def kernels_too_wide(options: str, n_small: int, n_features: int) -> str:
    return (
        f"{n_small} of the {n_features} features are on a much smaller scale than the "
        "spherical kernels, so the estimate can be far too pessimistic. Standardise X, "
        f"or use {options}(kernel='diagonal')."
    )


@warning
def kernels_leave_the_data(method: str) -> str:
    return (
        "The features are strongly correlated, so the kernels reach far outside the "
        f"data, and method={method!r} can be far too pessimistic. Use 'cv' or '.632+'."
    )


@warning
def bolstered_model_memorises(method: str, training_error: float) -> str:
    return (
        f"The training error is near zero ({training_error:.3g}). For a model that "
        f"memorises, method={method!r} is too optimistic. Use 'bolstered_loo' or 'cv'."
    )


@warning
def more_features_than_rows(n_features: int, n_rows: int) -> str:
    return (
        f"With more features ({n_features}) than rows ({n_rows}), spherical kernels "
        "make bolstering too optimistic. Use BolsteringMethod(kernel='diagonal') or "
        "method='cv'."
    )


@warning
def no_group_held_out(method: str) -> str:
    return (
        f"method={method!r} holds no group out, so it does not measure the error on "
        "new groups. Use 'bolstered_loo' or 'cv'."
    )


@info
def metric_left_out(metric: str, reason: str) -> str:
    return f"{metric} is left out. {reason}"


@info
def metric_not_available() -> str:
    return "n/a marks a metric that a model's predictions cannot give."


@info
def no_default_metric(reason: str) -> str:
    return f"No default metric suits these predictions: {reason}"


@info
def only_split_scores() -> str:
    return (
        "Only the scores of whole splits are known. Stratified splits hide the "
        "variance that comes from the class shares, so the uncertainty may be "
        "understated, most of all between models that trade sensitivity for "
        "specificity."
    )
