"""What a model that ignores X would score on the same splits. It needs no fit."""

from collections.abc import Iterable, Sequence

import numpy as np

from .._predictions import Metric, PredictionRecord
from .._predictions._holder import Predictions
from .._uncertainty import Average, with_estimand
from .._utils._warnings import capture_warnings
from ._threshold import relabel

_NAME = "baseline"
# With more splits than this, each training set is nearly all of the rows.
_MOST_SPLITS = 1000


def baseline_scores(
    runs: Predictions, metrics: Sequence[Metric], estimand: str
) -> np.ndarray:
    """The baseline's value of each metric; NaN where it has none."""
    record = _record(runs, only_labels=all(metric.reads_labels for metric in metrics))
    return np.array([_score(record, with_estimand(m, estimand)) for m in metrics])


def describe_baseline(runs: Predictions) -> str:
    data, what = runs.data, "mean"
    if data.is_classifier:
        has_risk = runs.rule is not None and runs.rule.risk is not None
        what = "class shares" if has_risk else "most frequent class and class shares"
    elif data.quantiles is not None:
        what = "quantiles"
    return f"the {what} of {'the training' if _is_trained(runs) else 'these'} rows"


def _is_trained(runs: Predictions) -> bool:
    """Whether each split's training rows give the baseline, and not all the rows.

    Leaving one row out of equal classes would make the most frequent one always wrong.
    """
    plan = runs.plan
    if runs.features is None or not plan.train_sizes.all():
        return False
    if plan.design.one_row_out and runs.data.is_classifier:
        return False
    return plan.design.ordered or len(plan) <= _MOST_SPLITS


def _record(runs: Predictions, *, only_labels: bool) -> PredictionRecord:
    data, plan, weights = runs.data, runs.plan, runs.data.sample_weight
    trains: Iterable[np.ndarray] = [np.arange(data.n_samples)]
    sizes = np.array([len(plan.test_rows)])
    if _is_trained(runs):
        trains, sizes = map(plan.train, range(len(plan))), plan.test_sizes
    risk = None if runs.rule is None else runs.rule.risk
    by_split = []
    for rows in trains:
        own = None if weights is None or not weights[rows].any() else weights[rows]
        by_split.append(data.kind.baseline(rows, own))
    responses = {
        name: np.repeat([each[name] for each in by_split], sizes, axis=0)
        for name in by_split[0]
        # With thousands of classes, probabilities that no one reads would fill memory.
        if name == "predict" or not only_labels or risk is not None
    }
    record = PredictionRecord(name=_NAME, data=data, plan=plan, responses=responses)
    if risk is not None:
        code = runs.positive_code("A threshold")
        record = relabel(Predictions.of(record), _NAME, code, lambda _: risk).main
    return record


def _score(record: PredictionRecord, metric: Metric) -> float:
    responses = record.responses
    if "decision_function" in metric.responses and "predict_proba" in responses:
        scores = record.data.kind.as_scores(responses["predict_proba"])
        record = record.replace(responses={"decision_function": scores} | responses)
    if not metric.responses or not set(metric.responses) <= set(record.responses):
        return np.nan
    if metric.is_predictive_value and not metric.trials(record.held_out()).any():
        return np.nan
    try:
        with capture_warnings():
            return Average.of(record, metric).value
    except (ValueError, ArithmeticError):  # such as the slope of a constant
        return np.nan
