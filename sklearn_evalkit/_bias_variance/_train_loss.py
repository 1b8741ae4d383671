"""The loss of a plan's fits on their own training rows."""

from dataclasses import replace

import numpy as np

from .._predictions import PredictionRecord
from .._splits import OTHER, Plan, offsets_of
from ..stats._decomposition._definitions import (
    log_probabilities,
    squared_loss,
    zero_one_loss,
)


class TrainingRows:
    """A plan in which each fit predicts its training rows after its test rows.

    A fit trains on 40% of the data and is tested on 20% by default, so this is much
    less work than predicting every row. `is_test` marks the test entries.
    """

    def __init__(self, plan: Plan) -> None:
        rows, copies = [], []
        for train, test in plan:
            counts = np.bincount(train)
            distinct = np.flatnonzero(counts)
            rows.append(np.concatenate([test, distinct]))
            copies += [np.zeros(len(test)), counts[distinct]]
        self._copies = np.concatenate(copies)
        self.is_test = self._copies == 0
        self.plan = replace(
            plan,
            design=OTHER,
            test_rows=np.concatenate(rows),
            offsets=offsets_of([len(part) for part in rows]),
            trains=tuple(train.astype(np.int32) for train, _ in plan),
        )

    def loss(self, record: PredictionRecord, method: str, splits: np.ndarray) -> float:
        """The mean loss over the training rows of the splits in a mask."""
        data, rows = record.data, self.plan.test_rows
        responses, y = record.predictions().responses, data.targets[rows]
        predicted = responses["predict"]
        if method == "log_loss":
            log_proba = log_probabilities(responses["predict_proba"])
            losses = -log_proba[np.arange(len(y)), y]
        elif method == "squared_error":
            losses = squared_loss(y.reshape(len(y), -1), predicted.reshape(len(y), -1))
        else:
            losses = zero_one_loss(y, predicted)
        weights = self._copies
        if not splits.all():
            weights = weights * splits[self.plan.split_of_row]
        if data.sample_weight is not None:
            weights = weights * data.sample_weight[rows]
        return float(weights @ losses / weights.sum())
