"""Teams: jobs that have steps in common, and are fitted together split by split."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from .._utils._estimators import is_pairwise
from . import shortcuts
from ._job import Job
from ._worker import WorkerJob

# A team's records are all in memory at once.
_MAX_TEAM_BYTES = 2**28


@dataclass(frozen=True, eq=False, repr=False)
class Member:
    """A job in a team. Equal keys in `steps` or `grid` mean work that can be shared."""

    fit_spec: WorkerJob
    steps: tuple[Hashable, ...] = ()
    grid: Hashable | None = None
    reads_text: bool = False

    @property
    def needs_check(self) -> bool:
        return self.reads_text or self.grid is not None


def form_teams(
    jobs: Sequence[Job], recipes: dict[int, WorkerJob], may_share: bool
) -> list[dict[int, Member]]:
    """Group the jobs that have recipes; one that shares nothing is a team of one."""
    teams: list[dict[int, Member]] = []
    filling: dict[Hashable, dict[int, Member]] = {}
    for index, fit_spec in recipes.items():
        job = jobs[index]
        member = _enlist(job, fit_spec) if may_share else Member(fit_spec)
        root = member.steps[0] if member.steps else member.grid or index
        key = (
            id(job.data),
            id(job.plan),
            job.seed,
            job.all_rows,
            member.reads_text,
            root,
        )
        if key not in filling or len(filling[key]) * job.n_bytes > _MAX_TEAM_BYTES:
            teams.append({})
            filling[key] = teams[-1]
        filling[key][index] = member
    for team in teams:
        for group in groups_by(
            team.items(), lambda item: (item[1].steps, item[1].grid)
        ):
            index, member = group[0]
            if len(group) == 1:
                team[index] = replace(member, grid=None)
    return teams


def _enlist(job: Job, fit_spec: WorkerJob) -> Member:
    estimator = fit_spec.estimator
    params = last_params(fit_spec)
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


def last_params(fit_spec: WorkerJob) -> dict[str, Any] | None:
    """The parameters of the last step's `fit`; None if any may be for another step."""
    estimator, params = fit_spec.estimator, fit_spec.fit_params
    if shortcuts.steps_of(estimator)[-1] is estimator:
        return params
    prefix = f"{estimator.steps[-1][0]}__"
    if not all(name.startswith(prefix) for name in params):
        return None
    return {name.removeprefix(prefix): value for name, value in params.items()}


def groups_by(items: Iterable[Any], key: Any) -> list[list[Any]]:
    groups: dict[Hashable, list[Any]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())
