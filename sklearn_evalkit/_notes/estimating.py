"""Notes on one model's estimate."""

from .._utils._result import format_number
from ._note import warning


@warning
def mean_over_splits_is_biased(metric: str, mean: float, pooled: float) -> str:
    return (
        f"A mean of {metric} over small test sets is biased: it gives "
        f"{format_number(mean)}, and pooling their predictions gives "
        f"{format_number(pooled)}. The default method pools them."
    )
