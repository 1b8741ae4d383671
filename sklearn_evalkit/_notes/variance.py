"""Notes on the default interval under cross-validation."""

from ._note import info, warning


@warning
def folds_follow_row_order() -> str:
    return (
        "The folds are not shuffled, and their scores differ by more than chance "
        "allows, so the order of the rows matters. The interval treats each fold as "
        "one observation. Use cv=None for shuffled folds if the order is arbitrary, "
        "cv=ForwardCV() if it is time, or pass groups if related rows lie together."
    )


@info
def few_groups(effective: float) -> str:
    return (
        f"The interval is wide because the effective number of groups is only "
        f"{effective:.2g}. More groups would narrow it."
    )


@warning
def heavy_tail(metric: str) -> str:
    return (
        f"A few rows carry much of the {metric}. New data may hold worse ones, so the "
        "true loss can exceed the interval. Inspect the rows with the largest "
        "errors, and test on more data if you can."
    )
