"""Stored predictions, from a fit or from anywhere, and the metrics that read them."""

from . import _plots as plots
from ._archive import read_archive, write_archive
from ._batch import RESPONSES, PredictionBatch, Replay, offered_responses
from ._holder import Predictions, notes_on
from ._metric import Metric, as_number
from ._own_score import criterion_of, name_scorers, own_score
from ._record import PredictionRecord, require_poolable
from ._saving import (
    restore_data,
    restore_plan,
    restore_record,
    store_data,
    store_plan,
    store_record,
)
from ._scoring import (
    resolve_metrics,
    takes_keyword,
)

__all__ = [
    "RESPONSES",
    "Metric",
    "PredictionBatch",
    "PredictionRecord",
    "Predictions",
    "Replay",
    "as_number",
    "criterion_of",
    "name_scorers",
    "notes_on",
    "offered_responses",
    "own_score",
    "plots",
    "read_archive",
    "require_poolable",
    "resolve_metrics",
    "restore_data",
    "restore_plan",
    "restore_record",
    "store_data",
    "store_plan",
    "store_record",
    "takes_keyword",
    "write_archive",
]
