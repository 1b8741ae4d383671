"""Notes on a ranking over many data sets, and on a benchmark."""

from .._utils._result import format_count
from ._note import info, warning


def _quote(names: list[str]) -> str:
    return ", ".join(map(repr, names))


@info
def missing_cells(n_cells: int) -> str:
    return (
        f"The table has {format_count(n_cells, 'missing cell')}. Each pair is tested "
        "on the data sets that both models have, which is misleading if the missing "
        "scores would have been poor."
    )


@info
def datasets_left_out(datasets: list[str]) -> str:
    return f"Left out for having fewer than two scores: {_quote(datasets)}."


@info
def complete_agreement() -> str:
    return (
        "All data sets rank the models in the same order, so F is infinite. The "
        "p-value is the exact probability of such agreement."
    )


@info
def approximate_omnibus(n_datasets: int) -> str:
    return (
        f"With only {n_datasets} data sets the omnibus p-value is a rough "
        "approximation."
    )


@warning
def omnibus_too_small(n_datasets: int) -> str:
    return (
        f"With only {n_datasets} data sets this test's p-value can be much too small. "
        "Use omnibus='auto' for a permutation p-value."
    )


@info
def too_few_datasets_for_wilcoxon(n_pairs: int, needed: int, n_datasets: int) -> str:
    return (
        f"With {format_count(n_pairs, 'pair')} to test, Wilcoxon's test needs at least "
        f"{needed} data sets to find any difference, and there are {n_datasets}."
    )


@info
def only_posthoc_significant() -> str:
    return (
        "The omnibus test is not significant, though a pair is. The post-hoc test "
        "controls its own error rate, but many authors then report no pairs."
    )


@warning
def aligned_ranks_reject_too_often() -> str:
    return (
        "The published standard error of aligned ranks is too small, especially with "
        "few models, so their post-hoc tests reject too often. 'wilcoxon_holm' does "
        "not."
    )


@warning
def conover_rejects_too_often() -> str:
    return (
        "Conover's test pools the variance of all models' ranks. Where some models are "
        "far from the rest, it separates equal ones much too often. 'wilcoxon_holm' "
        "does not."
    )


@info
def folds_not_used() -> str:
    return (
        "The Bayesian test used the mean scores. With bayesian='hierarchical' it uses "
        "every fold."
    )


@info
def constant_differences(n_datasets: int) -> str:
    return (
        f"On {n_datasets} of the data sets all differences were the same, which the "
        "model cannot fit. They were jittered, keeping their mean."
    )


@warning
def chains_not_converged(r_hat: float, error: float, n_draws: int) -> str:
    return (
        f"The chains have not converged (R-hat {r_hat:.3f}, Monte Carlo error "
        f"{error:.3f}). Pass a larger n_draws than {n_draws:,}."
    )


@info
def scores_without_predictions(models: list[str]) -> str:
    return (
        f"The checkpoint has split scores but no predictions for {_quote(models)}, so "
        "the scores are means over the splits, and the test uses only split scores, "
        "which is less reliable. Delete those cells' files to get the default test."
    )


@info
def no_test_within_dataset(reason: str) -> str:
    return f"No test within the data set. {reason}"


@info
def score_is_not_a_mean(pooled: bool) -> str:
    how = "pools the splits' predictions" if pooled else "is averaged over the rows"
    return f"The score {how}, so it is not the mean of split_scores."


@info
def ranked_by_distance(target: float) -> str:
    return f"The ranking is by the distance from {target:g}."


@info
def failed_cells(n_cells: int, dataset: str, model: str) -> str:
    return (
        f"No score for {format_count(n_cells, 'failed cell')}; the first is {model!r} "
        f"on {dataset!r}. See errors[{dataset!r}][{model!r}] for its traceback."
    )


@info
def models_not_ranked(models: list[str]) -> str:
    return f"Not ranked, for failing on every data set: {_quote(models)}."


@info
def no_ranking(reason: str) -> str:
    return f"There is no ranking. {reason}"
