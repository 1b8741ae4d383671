"""The engine: the only place that fits a model or starts a worker.

An evaluator's `fit` goes::

    data, (model,) = self._prepare(X, y, groups, sample_weight, params)
    seed = draw_seed(self.random_state)
    plan = make_plan(data, self.cv, seed, metrics=model.metrics)
    (record,) = run([Job(data, model, plan, seed)], **self._run_options())
    return self._store(X, result_=..., record_=record)
"""

from ._checkpoint import Checkpoint, open_checkpoint
from ._delegation import handed_on
from ._early_stopping import EarlyStopping
from ._evaluator import Evaluator
from ._fingerprint import fingerprint, has_fingerprint
from ._job import Job, Split
from ._nested import has_inner_cv
from ._pool import count_workers, map_tasks, shares_this_disk
from ._problem import Model, named_estimators, prepare, requester
from ._progress import progress_bar
from ._record_predictions import record_predictions
from ._responses import stored_response, stored_responses
from ._resuming import agrees, discard_stale, find_stale, needs_checking
from ._run import check_error_score, iter_records, require_memory_for, run

__all__ = [
    "Checkpoint",
    "EarlyStopping",
    "Evaluator",
    "Job",
    "Model",
    "Split",
    "agrees",
    "check_error_score",
    "count_workers",
    "discard_stale",
    "find_stale",
    "fingerprint",
    "handed_on",
    "has_fingerprint",
    "has_inner_cv",
    "iter_records",
    "map_tasks",
    "named_estimators",
    "needs_checking",
    "open_checkpoint",
    "prepare",
    "progress_bar",
    "record_predictions",
    "requester",
    "require_memory_for",
    "run",
    "shares_this_disk",
    "stored_response",
    "stored_responses",
]
