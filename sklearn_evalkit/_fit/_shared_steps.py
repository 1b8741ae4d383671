"""Fitting several pipelines together, so that no step is fitted twice on a split.

Pipelines that start with equal steps form a tree, which branches where their steps
differ. It is walked depth first, so a worker holds the transformed rows of only one
split and one branch. At the leaves, one grid shortcut may answer several last steps.
"""

import time
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn import config_context

from .._splits import Dataset, Plan
from .._utils._arrays import copy_rows
from .._utils._estimators import is_pairwise
from .._utils._frames import column_names
from .._utils._warnings import capture_warnings
from . import shortcuts
from ._job import Job, Split
from ._responses import stored_responses
from ._worker import Fitter, SplitOutcome, WorkerJob, fit_splits, splits_of

_MIN_TEXT_SPLITS = 3
# A group's records are all in memory at once.
_MAX_GROUP_BYTES = 2**28


@dataclass(frozen=True, eq=False, repr=False)
class Member:
    """A job in a group. Equal keys in `steps` or `grid` mark work to share."""

    fit_spec: WorkerJob
    steps: tuple[Hashable, ...] = ()
    grid: Hashable | None = None
    reads_text: bool = False

    @property
    def needs_check(self) -> bool:
        return self.reads_text or self.grid is not None


def group_pipelines(
    jobs: Sequence[Job], fit_specs: dict[int, WorkerJob], may_share: bool
) -> list[dict[int, Member]]:
    """Group the jobs that can share work. A job that shares nothing is alone."""
    groups: list[dict[int, Member]] = []
    filling: dict[Hashable, dict[int, Member]] = {}
    for index, fit_spec in fit_specs.items():
        job = jobs[index]
        member = _describe(job, fit_spec) if may_share else Member(fit_spec)
        root = member.steps[0] if member.steps else member.grid or index
        key = (
            id(job.data),
            id(job.plan),
            job.seed,
            job.all_rows,
            job.training_sample,
            member.reads_text,
            root,
        )
        if key not in filling or len(filling[key]) * job.n_bytes > _MAX_GROUP_BYTES:
            groups.append({})
            filling[key] = groups[-1]
        filling[key][index] = member
    for group in groups:
        for alike in _group_by(
            group.items(), lambda item: (item[1].steps, item[1].grid)
        ):
            index, member = alike[0]
            if len(alike) == 1:
                group[index] = replace(member, grid=None)
    return groups


def _describe(job: Job, fit_spec: WorkerJob) -> Member:
    estimator = fit_spec.estimator
    params = _last_params(fit_spec)
    if job.has_hooks or params is None or is_pairwise(estimator):
        return Member(fit_spec)
    *first, _ = shortcuts.steps_of(estimator)
    keys = tuple(map(shortcuts.identity, first))
    if fit_spec.live_scorers:
        return Member(fit_spec, keys)
    grid = shortcuts.grid_key(estimator, params)
    return Member(
        fit_spec,
        keys,
        grid and (grid, fit_spec.responses, frozenset(fit_spec.ranked)),
        reads_text=bool(first) and shortcuts.is_vectorizer(first[0]),
    )


def _last_params(fit_spec: WorkerJob) -> dict[str, Any] | None:
    """The parameters of the last step's `fit`; None if any may be for another step."""
    estimator, params = fit_spec.estimator, fit_spec.fit_params
    if shortcuts.steps_of(estimator)[-1] is estimator:
        return params
    prefix = f"{estimator.steps[-1][0]}__"
    if not all(name.startswith(prefix) for name in params):
        return None
    return {name.removeprefix(prefix): value for name, value in params.items()}


def _group_by(items: Iterable[Any], key: Any) -> list[list[Any]]:
    groups: dict[Hashable, list[Any]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


def fit_group(
    data: Dataset, members: Sequence[Member], plan: Plan, wanted: np.ndarray
) -> list[list[SplitOutcome]]:
    """Each member's outcomes, on the splits that its line of `wanted` marks."""
    if len(members) == 1 and not members[0].reads_text:
        return [fit_splits(data, members[0].fit_spec, plan)]
    fitters = [_StepFitter(data, member, plan) for member in members]
    tree = _PipelineTree(
        reads_text=members[0].reads_text and len(plan) >= _MIN_TEXT_SPLITS
    )
    splits = splits_of(data, members[0].fit_spec, plan)
    for split, marks in zip(splits, wanted.T, strict=True):
        present = [each for each, mark in zip(fitters, marks, strict=True) if mark]
        tree.start(present, split)
    return [fitter.outcomes for fitter in fitters]


@dataclass(frozen=True, eq=False, repr=False)
class _Rows:
    """A split's rows after some fitted `steps`, which took `seconds` to fit.

    `queries` are the rows to predict, and `sample` the training sample, if any.
    """

    X: Any
    y: Any
    queries: Any
    steps: tuple[Any, ...] = ()
    seconds: float = 0.0
    path: tuple[str, ...] = ()
    reason: str = ""
    sample: Any = None

    def copy(self) -> "_Rows":
        """For a step that may change its input in place."""
        X, y, queries = map(copy_rows, (self.X, self.y, self.queries))
        sample = None if self.sample is None else copy_rows(self.sample)
        return replace(self, X=X, y=y, queries=queries, sample=sample)


class _StepFitter(Fitter):
    """Fits a member's model one step at a time."""

    def __init__(self, data: Dataset, member: Member, plan: Plan) -> None:
        super().__init__(data, member.fit_spec, plan)
        self.member, self.params = member, _last_params(member.fit_spec) or {}
        self.outcomes: list[SplitOutcome] = []
        estimator = member.fit_spec.estimator
        self.last = shortcuts.steps_of(estimator)[-1]
        steps = [] if self.last is estimator else estimator.steps
        self.places = [
            i for i, (_, s) in enumerate(steps) if s not in (None, "passthrough")
        ]
        self._fresh: Any = None

    def _model(self, split: Split) -> Any:
        # Made whole, so that each step gets the seed that it would in a plain fit.
        if self._fresh is None:
            self._fresh = self.fresh_model(split)
        return self._fresh

    def record(self, outcome: SplitOutcome) -> None:
        self.outcomes.append(self.fit_spec.reported(outcome))
        self._fresh = None

    def transform(self, split: Split, rows: _Rows) -> _Rows:
        """Fit the next step, as a pipeline does."""
        step = self._model(split).steps[self.places[len(rows.steps)]][1]
        start, y = time.perf_counter(), rows.y
        is_sampler = not hasattr(step, "transform")
        if is_sampler:
            X, y = step.fit_resample(rows.X, y)
        elif hasattr(step, "fit_transform"):
            X = step.fit_transform(rows.X, y)
        else:
            X = step.fit(rows.X, y).transform(rows.X)
        seconds = rows.seconds + time.perf_counter() - start
        if not is_sampler:
            rows = replace(rows, queries=step.transform(rows.queries))
            if rows.sample is not None:
                rows = replace(rows, sample=step.transform(rows.sample))
        return replace(rows, X=X, y=y, steps=(*rows.steps, step), seconds=seconds)

    def finish(
        self, split: Split, rows: _Rows, keep: list[Any] | None = None
    ) -> SplitOutcome:
        """Fit the last step, and add it to `keep`."""
        model, self._fresh = self._model(split), None
        last = model.steps[-1][1] if self.places else model
        params = self.data.slice_params(self.params, split.train)
        start = time.perf_counter()
        last.fit(rows.X, rows.y, **params)
        seconds = rows.seconds + time.perf_counter() - start
        self.has_fitted = True
        responses = stored_responses(
            last, self.fit_spec.responses, rows.queries, self.data
        )
        outcome = SplitOutcome(
            responses, fit_time=seconds, path=rows.path, reason=rows.reason
        )
        if rows.sample is not None:
            names = self.fit_spec.responses
            outcome.sample = stored_responses(last, names, rows.sample, self.data)
        if self.fit_spec.live_scorers:
            for place, step in zip(self.places, rows.steps, strict=False):
                model.steps[place] = model.steps[place][0], step
            self.examine(model, split, outcome)
        if keep is not None:
            keep.append(last)
        return outcome


class _PipelineTree:
    """Walks the tree, and remembers which shortcuts a real fit has verified."""

    def __init__(self, reads_text: bool) -> None:
        self.reads_text = reads_text
        self.tokens: shortcuts.Tokens | None = None
        self.text_seconds, self.text_reason = 0.0, ""
        self.agreed: dict[Hashable, bool] = {}

    def start(self, fitters: list[_StepFitter], split: Split) -> None:
        first = fitters[0]
        X, y = first.rows(split.train, split)
        queried, sampled = first.queried(split), first.sampled(split)
        rows = self._count_tokens(split, y, queried, sampled)
        if rows is None:
            queries = split.data.features(queried)
            sample = split.data.features(sampled) if len(sampled) else None
            rows = _Rows(X, y, queries, reason=self.text_reason, sample=sample)
        self._descend(fitters, split, rows)

    def _count_tokens(
        self, split: Split, y: Any, queried: np.ndarray, sampled: np.ndarray
    ) -> _Rows | None:
        if self.tokens is not None:
            with suppress(ValueError):  # no term is left; the real step reports it
                X, both = self.tokens.transform(split.train, np.r_[queried, sampled])
                queries = both[: len(queried)]
                sample = both[len(queried) :] if len(sampled) else None
                seconds, path = self.text_seconds, ("token counts",)
                return _Rows(X, y, queries, (None,), seconds, path, sample=sample)
        return None

    def _check_tokens(self, split: Split, queried: np.ndarray, real: _Rows) -> None:
        """Tokenise all documents, once the real step has been fitted on one split."""
        self.reads_text, self.text_seconds = False, real.seconds
        # A document that cannot be read is left for the real step to refuse.
        with suppress(Exception), capture_warnings():
            tokens = shortcuts.Tokens(real.steps[0], split.data.X, type(real.X))
            if tokens.gives(split.train, queried, (real.X, real.queries)):
                self.tokens = tokens
        if self.tokens is None:
            self.text_reason = "the token counts shortcut disagreed with a real fit"

    def _descend(self, fitters: list[_StepFitter], split: Split, rows: _Rows) -> None:
        depth = len(rows.steps)
        if depth and len(fitters) > 1 and not rows.path:
            rows = replace(rows, path=("shared steps",))
        leaves = [each for each in fitters if len(each.member.steps) == depth]
        for group in _group_by(leaves, lambda each: each.member.grid):
            self._finish(group, split, rows)
        others = (each for each in fitters if len(each.member.steps) > depth)
        for branch in _group_by(others, lambda each: each.member.steps[depth]):
            first, own = branch[0], rows if len(branch) == len(fitters) else rows.copy()
            after = first.attempt(first.transform, split, own)
            if isinstance(after, SplitOutcome):
                for fitter in branch:
                    fitter.record(after)
                continue
            if self.reads_text:
                self._check_tokens(split, first.queried(split), after)
            self._descend(branch, split, after)
            del own, after

    def _finish(self, group: list[_StepFitter], split: Split, rows: _Rows) -> None:
        """Give each fitter an outcome, from the grid's shortcut or else by a fit."""
        first = group[0]
        grid = None if first.member.grid is None else shortcuts.grid_of(first.last)
        replies: list[Any] = [""] * len(group)
        if grid is not None and len(group) >= grid.least:
            group, replies = self._try_grid(grid, group, split, rows)
        for fitter, reply in zip(group, replies, strict=True):
            if isinstance(reply, str):
                own = replace(rows.copy(), reason=reply or rows.reason)
                reply = fitter.attempt(fitter.finish, split, own)
            fitter.record(reply)

    def _try_grid(
        self,
        grid: shortcuts.GridShortcut,
        group: list[_StepFitter],
        split: Split,
        rows: _Rows,
    ) -> tuple[list[_StepFitter], list[SplitOutcome | str]]:
        """Return the fitters left, each with an outcome or a reason to fit it."""
        first, kept = group[0], [None]
        key = first.member.steps, first.member.grid
        wrong = f"the {grid.name} shortcut disagreed with a real fit"
        if not self.agreed.get(key, True):
            return group, [wrong] * len(group)
        if size := grid.size:
            *group, largest = sorted(group, key=lambda each: getattr(each.last, size))
            largest.record(largest.attempt(largest.finish, split, rows.copy(), kept))
            if kept[-1] is None:
                return group, [""] * len(group)
        if column_names(rows.X) != column_names(rows.queries):
            return group, ["the test rows have other columns"] * len(group)
        fit_spec = first.fit_spec
        fold = shortcuts.Fold(
            split.data, rows.X, rows.y, rows.queries, first.queried(split),
            fit_spec.responses, fit_spec.ranked, kept[-1],
        )  # fmt: skip
        try:
            with capture_warnings(), config_context(skip_parameter_validation=True):
                models = [each.last for each in group]
                replies: list[Any] = grid.answer(models, fold)
                samples: list[Any] = [None] * len(group)
                if rows.sample is not None:
                    sampled = first.sampled(split)
                    fold = replace(
                        fold, queries=rows.sample, queried=sampled, ranked=()
                    )
                    samples = grid.answer(models, fold)
        except shortcuts.Declined as reason:
            return group, [str(reason)] * len(group)
        except Exception:  # if the data is at fault, the real fits will say how
            return group, [f"the {grid.name} shortcut raised an error"] * len(group)
        path = (*rows.path, grid.name)
        unfitted = SplitOutcome(fitted=False, path=path, reason=rows.reason)
        outcomes: list[SplitOutcome | str] = []
        for reply, sample in zip(replies, samples, strict=True):
            reasons = [each for each in (reply, sample) if isinstance(each, str)]
            answered = replace(unfitted, responses=reply, sample=sample)
            outcomes.append(reasons[0] if reasons else answered)
        for fitter, outcome in zip(group, outcomes, strict=True):
            if key not in self.agreed and isinstance(outcome, SplitOutcome):
                real = fitter.attempt(fitter.finish, split, rows.copy())
                agrees = shortcuts.agree(outcome.responses, real.responses)
                self.agreed[key] = agrees and real.error is None
                outcome.fitted, outcome.fit_time = True, real.fit_time
        return group, outcomes if self.agreed.get(key, True) else [wrong] * len(group)
