"""Deciding which candidates to try: a grid, random draws, or an Optuna sampler."""

import copy
import itertools
import math
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from numbers import Real
from typing import Any

import numpy as np
from sklearn.model_selection import ParameterGrid, ParameterSampler

from .._fit import progress_bar
from .._utils._optional import import_optional
from .._utils._result import format_count
from .._utils._validation import check_count, check_option
from ._optuna import allow_copies, check_named_values, is_sampler, named_values, suggest
from ._race import Race
from ._space import (
    Params,
    check_space,
    is_number,
    is_optuna_distribution,
    representatives,
)
from ._trials import Trials

_DEFAULT_CANDIDATES = 50
_MAX_DRAWS = 100_000
# A sampler that only repeats itself has no new candidate to offer.
_MAX_REPEATS = 50


class Optimiser:
    """A search space, the order in which to try it, and a budget."""

    def __init__(
        self,
        search: Any,
        param_grid: Any,
        max_candidates: Any,
        max_time: Any,
        seed: int,
    ) -> None:
        if not is_sampler(search):
            check_option("search", search, ["grid", "random", "optuna", "race"])
        self.search, self.seed = search, seed
        self.name = "optuna" if is_sampler(search) else search
        self.define = param_grid if callable(param_grid) else None
        self.branches = [] if self.define else check_space(param_grid)
        if self.name == "race":
            # A race takes the whole grid, or draws if there are distributions.
            spaces = (values for branch in self.branches for values in branch.values())
            is_grid = all(isinstance(values, list) for values in spaces)
            self.name = "grid" if is_grid else "random"
        self.max_time = _check_time(max_time)
        if max_candidates is not None:
            max_candidates = check_count("max_candidates", max_candidates)
        elif self.name != "grid":
            max_candidates = _DEFAULT_CANDIDATES if max_time is None else _MAX_DRAWS
        if self.define is not None and self.name != "optuna":
            raise ValueError(
                "A function as param_grid needs search='optuna', got "
                f"search={search!r}."
            )
        if self.branches:
            check_named_values(search, self.branches)
        self.size = self._count_points()
        self.limit = int(min(max_candidates or math.inf, self.size))
        if max_time is None:
            check_count("The number of candidates in param_grid", self.limit)

    def _count_points(self) -> float:
        """The size of the space, after refusing values that the search cannot use."""
        ranges = [
            (name, values)
            for branch in self.branches
            for name, values in branch.items()
            if not isinstance(values, list)
        ]
        for name, values in ranges:
            is_optunas = is_optuna_distribution(values)
            usable = {"optuna": is_optunas or hasattr(values, "ppf")}
            usable |= {"random": not is_optunas, "grid": False}
            if not usable[self.name]:
                fix = " or ".join(f"search={k!r}" for k, ok in usable.items() if ok)
                given = "race" if self.search == "race" else self.name
                raise ValueError(
                    f"param_grid[{name!r}] is a distribution that search="
                    f"{given!r} cannot draw from. List its values, or use {fix}."
                )
        if ranges or self.define:
            return math.inf
        return sum(math.prod(map(len, branch.values())) for branch in self.branches)

    def run(self, trials: Trials, verbose: int) -> None:
        """Fill `trials` until the space or the budget is used up."""
        if self.branches:
            trials.check(representatives(self.branches))
        self.start = time.monotonic()
        with self._progress(verbose) as done:
            if self.name == "optuna":
                self._ask_optuna(trials, done)
            elif self.name == "grid":
                self._go_through(ParameterGrid(self.branches), trials, done)
            else:
                draws = ParameterSampler(
                    self.branches, self.limit, random_state=self.seed
                )
                self._go_through(draws, trials, done)

    def describe(self, n_tried: int) -> str:
        """``grid, 12 of 40 candidates``."""
        search = self.search
        name = search if isinstance(search, str) else type(search).__name__
        if n_tried < self.size < math.inf:
            return f"{name}, {n_tried:,} of {format_count(int(self.size), 'candidate')}"
        return f"{name}, {format_count(n_tried, 'candidate')}"

    def stopped_early(self, n_tried: int) -> bool:
        """Whether the budget ran out before the end of a grid."""
        return self.name == "grid" and n_tried < self.size

    @property
    def is_adaptive(self) -> bool:
        """Whether the scores of some candidates decide which others are tried."""
        non_adaptive = (
            "RandomSampler",
            "QMCSampler",
            "GridSampler",
            "BruteForceSampler",
        )
        return self.name == "optuna" and type(self.search).__name__ not in non_adaptive

    def _elapsed(self) -> float:
        return time.monotonic() - self.start

    @contextmanager
    def _progress(self, verbose: int) -> Iterator[Callable[[], Any]]:
        if self.max_time == math.inf:
            if verbose == 0 and self.name != "optuna" and self.search != "race":
                # The engine's own count of fits is finer: candidates that share
                # preprocessing all finish at the end.
                yield lambda: None
                return
            with progress_bar(self.limit, "candidate", verbose) as advance:
                yield lambda: advance(1)
            return
        total, shown = math.ceil(self.max_time), 0

        def catch_up() -> None:
            nonlocal shown
            step = min(int(self._elapsed()), total) - shown
            advance(step)
            shown += step

        with progress_bar(total, "second", verbose) as advance:
            yield catch_up

    def _go_through(
        self, points: Iterable[Params], trials: Trials, done: Callable[[], Any]
    ) -> None:
        evaluate = (Race(trials) if self.search == "race" else trials).evaluate
        remaining = itertools.islice(points, self.limit)
        size = self.limit if self.max_time == math.inf else 1
        while batch := list(itertools.islice(remaining, size)):
            evaluate(batch, done)
            n_tried, elapsed = len(trials.tried), self._elapsed()
            if elapsed >= self.max_time:
                return
            # Batches share work. They shrink near the end, as later ones may be slower.
            affordable = n_tried * (self.max_time - elapsed) / max(elapsed, 1e-9)
            size = max(1, int(min(n_tried, affordable / 4)))

    def _ask_optuna(self, trials: Trials, done: Callable[[], Any]) -> None:
        optuna = import_optional("optuna", "search='optuna'")
        seen: dict[Any, float] = {}
        repeats = 0

        def objective(trial: Any) -> float:
            nonlocal repeats
            params = self._suggest(trial, named)
            # Two quantiles can give one value, so numbers are compared as they are.
            numbers = {name: repr(v) for name, v in params.items() if is_number(v)}
            asked = {
                name: repr(value)
                for name, value in trial.params.items()
                if name.rpartition(":")[2] not in numbers
            }
            key = frozenset((asked | numbers).items())
            repeats = repeats + 1 if key in seen else 0
            if key not in seen:
                trials.evaluate([params], done)
                seen[key] = trials.signed_score(-1)
            is_spent = len(seen) >= self.limit or self._elapsed() >= self.max_time
            if is_spent or repeats >= _MAX_REPEATS:
                trial.study.stop()
            # A sampler ignores a failed trial, but learns to avoid the worst ones.
            return -math.inf if math.isnan(seen[key]) else seen[key]

        allow_copies(self.search)
        sampler = copy.deepcopy(self.search)
        named = named_values(sampler)
        if isinstance(sampler, str):
            sampler = optuna.samplers.TPESampler(seed=self.seed)
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        try:
            study = optuna.create_study(sampler=sampler, direction="maximize")
            study.optimize(objective, n_trials=_MAX_DRAWS)
        finally:
            optuna.logging.set_verbosity(verbosity)

    def _suggest(self, trial: Any, named: dict[str, list[Any]]) -> Params:
        if self.define is not None:
            params = self.define(trial)
            if not isinstance(params, dict):
                raise TypeError(
                    "A function as param_grid must return a dict of the estimator's "
                    f"parameters, got {params!r}."
                )
            return params
        return suggest(trial, self.branches, named)


def _check_time(max_time: Any) -> float:
    if max_time is None:
        return math.inf
    if not isinstance(max_time, Real) or not 0 < float(max_time) < np.inf:
        raise ValueError(
            f"max_time must be a number of seconds above 0, or None, got {max_time!r}."
        )
    return float(max_time)
