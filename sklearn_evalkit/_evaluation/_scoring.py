"""Scoring a plan by one metric, for the questions that refit."""

from .._predictions import Metric, require_poolable
from .._splits import Plan, require_scorable_splits
from .._uncertainty import should_pool


def check_scorable(question: str, plan: Plan, metric: Metric) -> None:
    """Refuse splits that hold nothing out, or on which the metric is undefined."""
    if not plan.design.holds_out:
        raise plan.refusal(
            f"{question} needs training sets with no row twice and no test row",
            "Pass cv=None or a k-fold splitter.",
        )
    if should_pool(plan, metric):
        require_poolable(plan, metric)
    else:
        require_scorable_splits(plan, metric.data, [metric])
