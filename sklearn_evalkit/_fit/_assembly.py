"""Gathering the outcomes of a job's splits, from fits or a shortcut, into a record."""

from typing import Any

import numpy as np

from .._data._target import Responses
from .._predictions import PredictionRecord
from .._splits import gather_segments
from .._utils._warnings import capture_warnings
from . import shortcuts
from ._job import Job
from ._nested import tunes_itself
from ._training_sample import as_batch, separate, with_sample_tested
from ._worker import SplitOutcome, WorkerJob, fit_splits

_MIN_SHORTCUT_SPLITS = 3


class Assembly:
    """The growing record of one job. `pending` marks the splits still to be fitted."""

    def __init__(self, job: Job) -> None:
        self.job = job
        n_splits = len(job.plan)
        self.pending = np.ones(n_splits, dtype=bool)
        self.fitted = np.zeros(n_splits, dtype=bool)
        self.fit_times = np.full(n_splits, np.nan)
        self.responses: dict[str, np.ndarray] = {}
        self.live_scores: dict[tuple[str, str], np.ndarray] = {}
        self.probed: list[Any] = [None] * n_splits if job.probe else []
        self.samples: list[Responses | None] = [None] * len(job.sampled_rows)
        self.errors: dict[int, str] = {}
        self.twins: dict[int, list[int]] = {}
        # The shortcuts taken and the reasons against others, in order and once each.
        self.paths: dict[str, None] = {}
        self.reasons: dict[str, None] = {}
        self.reason = "shortcuts=False"

    def distinct_pending(self) -> np.ndarray:
        """The splits to fit; a repeat of an earlier split is filled in with it."""
        splits = np.flatnonzero(self.pending)
        if self.job.has_hooks or len(splits) < 2:
            return splits
        first = self.job.plan.first_identical[splits]
        is_twin = (first != splits) & self.pending[first]
        for original, twin in zip(first[is_twin], splits[is_twin], strict=True):
            self.twins.setdefault(int(original), []).append(int(twin))
        return splits[~is_twin]

    def add(self, split: int, outcome: SplitOutcome) -> None:
        self.fitted[split] = outcome.fitted
        self.paths |= dict.fromkeys(outcome.path)
        self.reasons[outcome.reason] = None
        if not outcome.fitted:
            self.reason = ""  # there was a shortcut after all, within the splits
        for index in [split, *self.twins.get(split, ())]:
            self.pending[index] = False
            self.fit_times[index] = outcome.fit_time
            if outcome.error is not None:
                self.errors[index] = outcome.error
            if self.probed:
                self.probed[index] = outcome.probed
            if self.samples:
                self.samples[index] = outcome.sample
            for name, values in outcome.responses.items():
                self._buffer(name, values)[self._span(index)] = values
            for key, value in outcome.live_scores.items():
                if key not in self.live_scores:
                    self.live_scores[key] = np.full(len(self.pending), np.nan)
                self.live_scores[key][index] = value

    def export(self, splits: np.ndarray) -> dict[str, Any]:
        """All that is known of some finished splits, as a checkpoint stores it."""
        places = self._places(splits)
        return {
            "splits": splits,
            "responses": {name: flat[places] for name, flat in self.responses.items()},
            "live_scores": {
                key: all_[splits] for key, all_ in self.live_scores.items()
            },
            "probed": [self.probed[split] for split in splits] if self.probed else [],
            "samples": [self.samples[i] for i in splits] if self.samples else [],
            "fit_times": self.fit_times[splits],
            "fitted": self.fitted[splits],
            "paths": list(self.paths),
            "reasons": [self.reason, *self.reasons],
        }

    def restore(self, entry: dict[str, Any]) -> None:
        """Take back what `export` gave."""
        splits = entry["splits"]
        self.pending[splits] = False
        self.fit_times[splits], self.fitted[splits] = (
            entry["fit_times"],
            entry["fitted"],
        )
        for name, values in entry["responses"].items():
            self._buffer(name, values)[self._places(splits)] = values
        for key, values in entry["live_scores"].items():
            missing = np.full(len(self.pending), np.nan)
            self.live_scores.setdefault(key, missing)[splits] = values
        for split, probed in zip(splits, entry["probed"], strict=False):
            self.probed[split] = probed
        # Version 1 of the log has no training samples.
        for split, sample in zip(splits, entry.get("samples", ()), strict=False):
            if self.samples:
                self.samples[split] = sample
        self.reason, *reasons = entry["reasons"]
        self.paths |= dict.fromkeys(entry["paths"])
        self.reasons |= dict.fromkeys(reasons)

    def try_shortcut(self, peers: list[Any], cache: dict[Any, Any]) -> None:
        """Take a shortcut's predictions, if one real fit agrees with them."""
        job, sampled = self.job, self.job.sampled_rows
        with capture_warnings() as raised:
            proposal = _obstacle(job) or shortcuts.propose(
                job.model.estimator,
                job.data,
                with_sample_tested(job.plan, sampled) if sampled else job.plan,
                responses=job.kept_responses,
                all_rows=job.all_rows,
                peers=peers,
                cache=cache,
                ranked=job.ranked_responses,
                n_ranked=np.diff(job.offsets),
            )
        if raised.has_more_than_deprecations:
            proposal = "a first step raised a warning"
        if isinstance(proposal, str):
            self.reason = proposal
            return
        responses = proposal.responses
        samples: list[Any] = []
        if sampled:
            responses, samples = separate(responses, job.plan, sampled)
        split = int(proposal.exact.argmax())
        with capture_warnings() as raised:
            fit_spec = WorkerJob(job, keep_going=True)
            (outcome,) = fit_splits(job.data, fit_spec, job.plan.subset([split]))
        if outcome.error is not None or raised.has_more_than_deprecations:
            self.reason = "a real fit raised an error or a warning"
        elif not shortcuts.agree(
            {name: flat[self._span(split)] for name, flat in responses.items()},
            outcome.responses,
        ):
            self.reason = f"the {proposal.name} shortcut disagreed with a real fit"
        else:
            self.paths[proposal.name], self.pending = None, ~proposal.exact
            self.reason = proposal.reason if self.pending.any() else ""
            self.responses = {name: responses[name] for name in outcome.responses}
            self.samples = list(samples)
            self.add(split, outcome)
            raised.show()

    def finish(self) -> PredictionRecord:
        for values in self.responses.values():
            values.flags.writeable = False
        reasons = dict.fromkeys([self.reason, *self.reasons])
        is_tuned = tunes_itself(self.job.model.estimator, self.job.data.n_samples)
        return PredictionRecord(
            name=self.job.model.name,
            data=self.job.data,
            metrics=self.job.model.metrics,
            estimator=self.job.model.estimator,
            plan=self.job.plan,
            all_rows=self.job.all_rows,
            responses=self.responses,
            training_sample=None
            if is_tuned
            else as_batch(self.job.sampled_rows, self.samples),
            live_scores=self.live_scores,
            probed=self.probed,
            errors=dict(sorted(self.errors.items())),
            fit_times=self.fit_times,
            n_fits=int(self.fitted.sum()),
            path=" and ".join(self.paths) or "refit",
            path_reason="; ".join(filter(None, reasons)),
        )

    def _span(self, split: int) -> slice:
        return slice(self.job.offsets[split], self.job.offsets[split + 1])

    def _places(self, splits: np.ndarray) -> np.ndarray:
        """Where the splits' predictions lie in the flat arrays."""
        return gather_segments(self.job.offsets, splits)[0]

    def _buffer(self, name: str, values: np.ndarray) -> np.ndarray:
        """The flat array of a response, made or widened to hold `values`."""
        buffer = self.responses.get(name)
        if buffer is None:
            buffer = np.zeros((self.job.offsets[-1], *values.shape[1:]), values.dtype)
        elif buffer.dtype != values.dtype or not buffer.flags.writeable:
            buffer = buffer.astype(np.result_type(buffer, values))
        self.responses[name] = buffer
        return buffer


def _obstacle(job: Job) -> str:
    """Why no shortcut can serve this job, whatever its estimator."""
    if job.has_hooks or any(metric.requires_estimator for metric in job.model.metrics):
        return "the method or the scorer needs each fitted model"
    if job.model.fit_params:
        return "the fit takes weights or other parameters"
    if len(job.plan) < _MIN_SHORTCUT_SPLITS:
        return "there are too few splits to gain anything"
    return ""
