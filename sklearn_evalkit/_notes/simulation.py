"""Notes on simulations and on the replicability of a test."""

from ._note import info, warning


@warning
def samples_overlap(n_samples: int, n_rows: int, least_ratio: int) -> str:
    return (
        f"Samples of {n_samples} from only {n_rows} rows overlap, and a lucky sample "
        "leaves an unlucky rest, so these figures are rough. Use a source with at "
        f"least {least_ratio} times n_samples rows."
    )


@warning
def true_difference_unclear(metric: str) -> str:
    return (
        f"The two models' true difference in {metric} cannot be told from zero, so "
        "finding none may be no error. Raise n_datasets, or compare models that differ."
    )


@info
def no_run_has_a_pvalue() -> str:
    return "No run has a p-value, so their agreement shows nothing."


@warning
def runs_share_their_splits() -> str:
    return (
        "Every run had the same splits, so their agreement shows little. Pass cv=None, "
        "or a splitter that shuffles and has no random_state."
    )
